//! This binary as a program inside a lab: one end echoes, the other times round trips.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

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
    let round_trip = |_| {
        let start = Instant::now();
        socket.send(&[0; 64])?;
        socket.recv(&mut [0; 64])?;
        Ok(start.elapsed().as_micros())
    };
    let mut times = (0..ROUND_TRIPS).map(round_trip).collect::<Result<Vec<_>>>()?;
    times.sort_unstable();
    println!("[{}, {}]", times[ROUND_TRIPS / 2], times[ROUND_TRIPS * 99 / 100 - 1]);
    Ok(())
}
