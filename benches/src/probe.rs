//! This binary as the traffic that crosses a lab or a relay.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

#[cfg(target_os = "linux")]
use nix::sys::socket::{setsockopt, sockopt};

use crate::Result;

const PORT: u16 = 7007;
const ROUND_TRIPS: usize = 400;

pub(crate) fn echo() -> Result<()> {
    let socket = UdpSocket::bind(("0.0.0.0", PORT))?;
    socket.set_read_timeout(Some(Duration::from_secs(2)))?;
    let mut datagram = [0; 64];
    while let Ok((length, from)) = socket.recv_from(&mut datagram) {
        socket.send_to(&datagram[..length], from)?;
    }
    Ok(())
}

/// Prints the median and the 99th percentile, in microseconds.
pub(crate) fn time(host: &str) -> Result<()> {
    let socket = UdpSocket::bind("0.0.0.0:0")?;
    socket.connect((host, PORT))?;
    socket.set_read_timeout(Some(Duration::from_secs(1)))?;
    time_round_trips(|| socket.send(&[0; 64]).and_then(|_| socket.recv(&mut [0; 64])).map(drop))
}

/// As [`time`], over a connection to `entry` that comes back to this process at `exit`.
/// It never sleeps, so its own wake-ups are not in the figure.
pub(crate) fn time_stream(entry: u16, exit: u16) -> Result<()> {
    let listener = TcpListener::bind(("127.0.0.1", exit))?;
    let mut near = TcpStream::connect(("127.0.0.1", entry))?;
    near.write_all(&[0])?;
    let (mut far, _) = listener.accept()?;
    far.read_exact(&mut [0])?;
    for stream in [&near, &far] {
        stream.set_nodelay(true).and_then(|()| stream.set_nonblocking(true))?;
    }
    let pass = |mut from: &TcpStream, mut to: &TcpStream| {
        from.write_all(&[0; 64])?;
        let start = Instant::now();
        while to.peek(&mut [0]).is_err() && start.elapsed().as_secs() < 1 {}
        to.read_exact(&mut [0; 64])
    };
    time_round_trips(|| pass(&near, &far).and_then(|()| pass(&far, &near)))
}

fn time_round_trips(mut round_trip: impl FnMut() -> std::io::Result<()>) -> Result<()> {
    let mut timed = || {
        let start = Instant::now();
        round_trip().map(|()| start.elapsed().as_micros())
    };
    let mut times = (0..ROUND_TRIPS).map(|_| timed()).collect::<std::io::Result<Vec<_>>>()?;
    times.sort_unstable();
    println!("[{}, {}]", times[ROUND_TRIPS / 2], times[ROUND_TRIPS * 99 / 100 - 1]);
    Ok(())
}

/// Prints how many thousands of 64-byte datagrams a second, sent to `entry`, come back at `exit`.
/// Reading them would slow the sender, so the kernel counts those that find the socket full.
pub(crate) fn flood(entry: u16, exit: u16) -> Result<()> {
    const SECONDS: f64 = 2.0;
    let (sink, source) = (UdpSocket::bind(("127.0.0.1", exit))?, UdpSocket::bind("127.0.0.1:0")?);
    source.connect(("127.0.0.1", entry))?;
    // One datagram a call would be slower than a relay. The relay still gets them one by one.
    #[cfg(target_os = "linux")]
    setsockopt(&source, sockopt::UdpGsoSegment, &64)?;
    let start = Instant::now();
    while start.elapsed().as_secs_f64() < SECONDS {
        source.send(&[0; 64 * 32])?;
    }
    let (sockets, address) = (std::fs::read_to_string("/proc/net/udp")?, format!(":{exit:04X}"));
    let mut rows = sockets.lines().map(|row| Vec::from_iter(row.split_whitespace()));
    let row = rows.find(|row| row[1].ends_with(&address)).ok_or("the sink is not listed")?;
    drop(sink);
    println!("{}", row[row.len() - 1].parse::<f64>()? / SECONDS / 1e3);
    Ok(())
}
