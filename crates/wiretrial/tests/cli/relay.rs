//! `wiretrial relay`, in front of the test's own sockets.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::rig::{Ended, Rig, assert_contains};

/// With its first line.
fn start(rig: &Rig, flags: &str) -> (Child, String) {
    let mut command = rig.command(&format!("relay {flags}"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::with_capacity(1, child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (child, line)
}

#[test]
fn it_prints_its_address_delays_a_stream_and_ends_with_its_counts() {
    let (rig, server) = (Rig::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let to = server.local_addr().unwrap();
    let (child, line) = start(&rig, &format!("--to {to} --network 4g --delay 50ms --for 3"));
    let address: SocketAddr = line.trim().parse().unwrap();
    assert!(address.ip().is_loopback());

    let (began, mut heard) = (Instant::now(), String::new());
    TcpStream::connect(address).unwrap().write_all(b"hello").unwrap();
    server.accept().unwrap().0.read_to_string(&mut heard).unwrap();
    assert_eq!(heard, "hello");
    // The profile's jitter is 8 ms.
    assert!(began.elapsed() >= Duration::from_millis(42));

    let output = child.wait_with_output().unwrap();
    let told = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{told}");
    assert_contains(&told, "it loses no TCP segments");
    assert_contains(&told, "1 received, 1 forwarded, 5 B, 1 connection");
}

#[test]
fn jitter_keeps_datagrams_in_order() {
    let rig = Rig::new();
    let [server, client] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    server.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    let flags = "--udp --delay 20ms --jitter 20ms --for 3 --json --frames frames.jsonl";
    let (child, line) = start(&rig, &format!("--to {} {flags}", server.local_addr().unwrap()));
    let started: Value = serde_json::from_str(&line).unwrap();
    client.connect(started["listen"].as_str().unwrap()).unwrap();
    (0..50).for_each(|number| assert_eq!(client.send(&[number]).unwrap(), 1));
    for number in 0..50 {
        let mut datagram = [0];
        server.recv(&mut datagram).unwrap();
        assert_eq!(datagram, [number]);
    }

    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let summary: Value = serde_json::from_str(output.lines().last().unwrap()).unwrap();
    assert_eq!(summary["impairments"][0]["counts"]["forwarded"], 50);
    assert_contains(&output, "\"type\":\"counts\"");
    assert_contains(&rig.read("frames.jsonl"), "client→target");
}

#[test]
fn a_wrong_call_is_refused_before_anything_is_opened() {
    let (rig, own) = (Rig::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = own.local_addr().unwrap().port();
    for (flags, code, phrase) in [
        ("--loss 2%", 2, "wiretrial link"),
        ("--udp --stall 2%", 2, "`--stall` has no meaning in a udp relay"),
        ("--udp --down reset", 2, "--down blackhole"),
        ("--delay 1ms --jitter 5ms", 2, "below zero"),
        (&format!("--listen {port}"), 2, "impair.loop"),
    ] {
        let Ended { stdout, stderr, .. } =
            rig.call(&format!("relay --to {port} --for 1 {flags}"), code);
        assert_contains(&stderr, phrase);
        assert_eq!(stdout, "");
    }
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let call = format!("relay --to {port} --for 1 --listen {}", taken.local_addr().unwrap());
    assert_contains(&rig.call(&call, 3).stderr, "already in use");
}

#[cfg(unix)]
#[test]
fn a_relay_without_descriptors_ends_its_experiment_as_this_machines_fault() {
    let (rig, server) = (Rig::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let listen = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let to = server.local_addr().unwrap();
    let nodes = format!(
        "[{{ id: start, type: start }},
          {{ id: path, type: impairment, protocol: tcp, listen: '{listen}', target: '{to}' }},
          {{ id: long, type: delay, ms: 60000 }}, {{ id: end, type: end }}]"
    );
    rig.write("held.yaml", &format!("version: 9\nname: held\nnodes: {nodes}"));
    let mut command = rig.program("sh");
    command.args(["-c", "ulimit -n 48; exec \"$0\" run held.yaml --json", crate::rig::EXECUTABLE]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.next();
    let _clients = Vec::from_iter((0..40).map(|_| TcpStream::connect(listen)));
    let ended = lines.find(|line| line.contains("\"type\":\"ended\"")).unwrap();
    let ended: Value = serde_json::from_str(&ended).unwrap();
    assert_eq!([&ended["error"]["code"], &ended["error"]["node"]], ["impair.overloaded", "path"]);
    assert!(ended["elapsed_ns"].as_u64().unwrap() < 60_000_000_000);
    lines.for_each(drop);
    assert_eq!(child.wait().unwrap().code(), Some(3));
}
