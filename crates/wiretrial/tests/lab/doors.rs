//! `forward` and `expose`, between the lab and sockets of the test's own.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use crate::lab::{Lab, Run, assert_within, await_file, pair, until_client};
use crate::rig::assert_contains;

pub(crate) const PATIENCE: Option<Duration> = Some(Duration::from_secs(30));

/// A loopback address of this process alone, so that a port found free on it stays free.
pub(crate) fn own_address() -> (Ipv4Addr, u16) {
    (Ipv4Addr::from_bits(0x7f40_0000 | std::process::id()), 0)
}

/// Does `visit` while `listen` leads into the lab at `a`, across 20 ms, and out at `b` to `service`.
fn through(
    lab: &Lab,
    protocol: &str,
    [listen, service]: [SocketAddr; 2],
    visit: impl FnOnce(),
) -> Run {
    let doors = [
        format!(
            "{{ id: in, kind: expose, node: a, to: 'b:7000', listen: '{listen}', protocol: {protocol} }}"
        ),
        format!(
            "{{ id: out, kind: forward, node: b, port: 7000, to: '{service}', protocol: {protocol} }}"
        ),
    ];
    let client =
        until_client(&[&doors[0], &doors[1]], &format!("touch open; {}", await_file("done")));
    let running = lab.start(&[&pair("both: { delay: 20ms, rate: 20mbit, drop: [3] }"), &client]);
    lab.wait_for_file("open");
    visit();
    lab.write("done", "");
    running.wait().with_code(0);
    lab.kept()
}

#[test]
fn a_stream_goes_in_and_out_and_each_half_closes_by_itself() {
    let Some(lab) = Lab::with(&[]) else { return };
    let service = TcpListener::bind(own_address()).unwrap();
    let listen = TcpListener::bind(own_address()).unwrap().local_addr().unwrap();
    let request = Vec::from_iter((0..25_000).flat_map(u32::to_le_bytes));
    let run = through(&lab, "tcp", [listen, service.local_addr().unwrap()], || {
        thread::spawn(move || {
            let (mut stream, mut all) = (service.accept().unwrap().0, Vec::new());
            stream.read_to_end(&mut all).unwrap();
            stream.write_all(&all[..50_000]).unwrap();
        });
        let (start, mut answer) = (Instant::now(), Vec::new());
        let mut stream = TcpStream::connect(listen).unwrap();
        stream.set_read_timeout(PATIENCE).unwrap();
        stream.write_all(&request).unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        stream.read_to_end(&mut answer).unwrap();
        assert!(answer == request[..50_000], "{} bytes came back", answer.len());
        // Two round trips, and 150 kB at 20 Mbit/s.
        assert_within("the exchange", start.elapsed().as_secs_f64(), 0.14..);
    });
    for door in ["in", "out"] {
        run.assert_is(&format!("{door}.bytes_sent"), 100e3);
        run.assert_is(&format!("{door}.bytes_received"), 50e3);
        run.assert_is(&format!("{door}.failed_connections"), 0.0);
    }
}

#[test]
fn datagrams_go_in_and_out_and_meet_the_links_losses() {
    let Some(lab) = Lab::with(&[]) else { return };
    let [service, client] = [(); 2].map(|()| UdpSocket::bind(own_address()).unwrap());
    let listen = UdpSocket::bind(own_address()).unwrap().local_addr().unwrap();
    let run = through(&lab, "udp", [listen, service.local_addr().unwrap()], || {
        let receive = |socket: &UdpSocket| {
            let mut number = [0];
            socket.set_read_timeout(PATIENCE).unwrap();
            let (_, from) = socket.recv_from(&mut number).unwrap();
            (number[0], from)
        };
        let start = Instant::now();
        for number in 1..=5 {
            client.send_to(&[number], listen).unwrap();
        }
        for expected in [1, 2, 4, 5] {
            let (number, from) = receive(&service);
            assert_eq!(number, expected);
            service.send_to(&[number], from).unwrap();
        }
        assert_eq!([(); 3].map(|()| receive(&client)), [1, 2, 5].map(|number| (number, listen)));
        assert_within("the round trip", start.elapsed().as_secs_f64(), 0.04..);
    });
    for (path, bytes) in
        [("in.bytes_sent", 5.0), ("out.bytes_sent", 4.0), ("in.bytes_received", 3.0)]
    {
        run.assert_is(path, bytes);
    }
}

#[test]
fn a_port_that_is_taken_is_the_machines_fault() {
    let Some(lab) = Lab::with(&[]) else { return };
    let holder = TcpListener::bind(own_address()).unwrap();
    let listen = holder.local_addr().unwrap();
    let door = format!("{{ id: in, kind: expose, node: a, to: 'b:7000', listen: '{listen}' }}");
    lab.describe(&[&pair(""), &until_client(&[&door], "touch started")]);
    assert_contains(&lab.call("run lab.yaml", 3).stderr, &listen.to_string());
    assert!(!lab.path("started").exists());
}
