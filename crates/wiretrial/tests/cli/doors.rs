//! `exec` and `link`, against servers on loopback. Times are only bounded from below.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::rig::{Ended, Rig, assert_contains};

const PATIENCE: Duration = Duration::from_secs(30);

/// Returns what each connection sends, until the tests end.
fn echo_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || std::io::copy(&mut &stream, &mut &stream));
        }
    });
    port
}

fn udp_echo_server() -> u16 {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = socket.local_addr().unwrap().port();
    thread::spawn(move || {
        let mut buffer = [0; 1500];
        while let Ok((length, from)) = socket.recv_from(&mut buffer) {
            socket.send_to(&buffer[..length], from).ok();
        }
    });
    port
}

/// A script that sends a line to the port and prints the answer.
fn greet(port: u16) -> String {
    format!("exec 3<>/dev/tcp/localhost/{port}; echo hello >&3; head -n 1 <&3")
}

fn exec(rig: &Rig, flags: &str, script: &str) -> Ended {
    Ended::of(rig.command(&format!("exec {flags} -- bash -c")).arg(script))
}

/// A `link` that has printed its address.
struct Open {
    child: Child,
    address: SocketAddr,
}

impl Open {
    fn link(rig: &Rig, flags: &str) -> Self {
        let mut command = rig.command(&format!("link {flags}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { child, address: line.trim().parse().unwrap() }
    }

    /// Gives its standard error.
    fn end(mut self, rig: &Rig) -> String {
        Ended::of(rig.program("sh").args(["-c", &format!("kill {}", self.child.id())]))
            .with_code(0);
        let mut stderr = String::new();
        self.child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        assert_eq!(self.child.wait().unwrap().code(), Some(143), "{stderr}");
        stderr
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

#[test]
fn wrong_calls_are_refused_without_pointing_into_a_file() {
    let rig = Rig::new();
    for (call, cause) in [
        ("exec -- true", "--forward"),
        ("exec --forward 80", "<COMMAND>"),
        ("exec --forward localhost:80 -- true", "PORT:HOST:PORT"),
        ("exec --forward 80 --forward 80:8080 -- true", "forwarded twice"),
        ("exec --forward 80 --network 4G -- true", "4g"),
        ("exec --forward 80 --loss 0.5 -- true", "50%"),
        ("exec --forward 80 --jitter 5ms -- true", "delay"),
        ("link --to localhost", "host:port"),
        ("link --to 80 --listen 0.0.0.0:8080", "only this machine"),
        ("link --to localhost:8080 --listen 8080", "leads back to itself"),
    ] {
        let stderr = rig.call(call, 2).stderr;
        assert_contains(&stderr, cause);
        assert!(!stderr.contains("-->"), "{stderr}");
    }
}

#[test]
fn a_command_reaches_a_forwarded_port_across_the_link() {
    let Some(rig) = Rig::with_lab() else { return };
    let (port, began) = (echo_server(), Instant::now());
    let flags = format!("--delay 100ms --seed 7 --forward 80:127.0.0.1:{port}");
    let ended = exec(&rig, &flags, &greet(80)).with_code(0);
    // One round trip for the handshake, and one for the line.
    assert!(began.elapsed() >= Duration::from_millis(400));
    assert_eq!(ended.stdout, "hello\n");
    assert_contains(&ended.stderr, "server → client");
    assert_contains(&ended.stderr, "seed 7");
    assert_eq!(rig.list(""), ["lossy.yaml"]);
}

#[test]
fn arguments_input_and_the_exit_code_pass_through() {
    let Some(rig) = Rig::with_lab() else { return };
    let port = echo_server();
    let script = format!("{}; cat; printf '[%s]' \"$@\"; exit 42", greet(port));
    rig.write("input", "typed\n");
    let mut command = rig.command(&format!("exec --forward {port} bash -c"));
    command.args([&script, "bash", "{server.addr}", "{{", "", "--loss", "a b"]);
    let input = std::fs::File::open(rig.path("input")).unwrap();
    let ended = Ended::of(command.stdin(input)).with_code(42);
    assert_eq!(ended.stdout, "hello\ntyped\n[{server.addr}][{{][][--loss][a b]");

    let killed = format!("{}; kill -KILL $$", greet(port));
    exec(&rig, &format!("--forward {port}"), &killed).with_code(128 + 9);
    let missing = rig.call(&format!("exec --forward {port} -- ./no-such-program"), 4);
    assert_contains(&missing.stderr, "no-such-program");
}

#[test]
fn a_command_that_goes_round_the_link_fails() {
    let Some(rig) = Rig::with_lab() else { return };
    let flags = format!("--forward {}", echo_server());
    assert_contains(&exec(&rig, &flags, "true").with_code(1).stderr, "Unix socket");
    let elsewhere = exec(&rig, &flags, &format!("({}) || exit 7", greet(echo_server())));
    assert_contains(&elsewhere.with_code(7).stderr, "carried nothing");
}

#[test]
fn a_link_loses_frames_and_tcp_loses_no_byte() {
    let Some(rig) = Rig::with_lab() else { return };
    let link = Open::link(&rig, &format!("--to 127.0.0.1:{} --loss 3% --seed 1", echo_server()));
    let sent: Vec<_> = (0..300_000_u32).map(|at| (at % 251) as u8).collect();
    let stream = TcpStream::connect(link.address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut received = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| (&stream).write_all(&sent).and_then(|()| stream.shutdown(Shutdown::Write)));
        (&stream).read_to_end(&mut received).unwrap();
    });
    assert!(received == sent, "{} bytes came back", received.len());
    assert_contains(&link.end(&rig), "lost (");
}

#[test]
fn a_link_delays_datagrams_both_ways() {
    let Some(rig) = Rig::with_lab() else { return };
    let link =
        Open::link(&rig, &format!("--udp --to 127.0.0.1:{} --delay 50ms", udp_echo_server()));
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    let (began, mut answer) = (Instant::now(), [0; 100]);
    socket.send_to(b"12345678", link.address).unwrap();
    assert_eq!(socket.recv_from(&mut answer).unwrap(), (8, link.address));
    assert!(began.elapsed() >= Duration::from_millis(100));
    // Eight bytes and 42 of headers.
    assert_eq!(link.end(&rig).matches("1 frame  50 B  none lost").count(), 2);
}

#[test]
fn a_port_in_use_is_this_machines_fault() {
    let Some(rig) = Rig::with_lab() else { return };
    let (service, taken) = (echo_server(), echo_server());
    let ended = rig.call(&format!("link --to 127.0.0.1:{service} --listen {taken}"), 3);
    assert_contains(&ended.stderr, &taken.to_string());
    assert_eq!(ended.stdout, "");
}
