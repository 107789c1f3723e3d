//! Relays on loopback, beside HAProxy and socat.

use serde_json::Value;

use crate::Result;
use crate::bench::{Bench, time};
use crate::figure::{beside, heading, median, of_peer};
use crate::server::{Server, client, free_port, server};

pub(crate) fn run(bench: &Bench) -> Result<()> {
    heading("Peer");
    let exit = free_port()?;
    let (clean, slow) = (ours(bench, exit, &[])?, ours(bench, exit, &["--delay", "10ms"])?);
    let haproxy = of_peer("HAProxy", haproxy(bench, exit));
    let peer = haproxy.as_ref().map(|it| throughput(it, exit)).transpose()?;
    let work = "clean TCP relay, beside HAProxy";
    beside(work, "Gbit/s", "at least 1.5 ×", throughput(&clean, exit)?, peer);
    let work = "TCP relay at 10 ms, beside HAProxy without delay";
    beside(work, "Gbit/s", "at least 0.7 ×", throughput(&slow, exit)?, peer);

    // Each try has its own time without a relay, since that wanders by more than a relay adds.
    let added = |relay: &Server, tries| {
        median(tries, || Ok(round_trip(relay.port, exit)? - round_trip(exit, exit)?))
    };
    let peer = haproxy.map(|it| added(&it, 15)).transpose()?;
    beside("added to a round trip, beside HAProxy", "µs", "at most 1 ×", added(&clean, 15)?, peer);
    let late = added(&slow, 1)? / 2.0 - 10_000.0;
    beside("a delay of 10 ms is too long by, p50", "µs", "under 100 µs", late, None);

    let rate = datagrams(&ours(bench, exit, &["--udp"])?, exit)?;
    let peer = of_peer("socat", socat(exit).and_then(|it| datagrams(&it, exit)));
    beside("UDP relay, beside socat", "thousand/s", "at least 2 ×", rate, peer);
    Ok(())
}

fn ours(bench: &Bench, exit: u16, flags: &[&str]) -> Result<Server> {
    let port = free_port()?;
    let mut command = server(&bench.binary);
    command.args(["relay", "--listen", &port.to_string(), "--to", &format!("127.0.0.1:{exit}")]);
    Server::start(command.args(flags), port)
}

fn haproxy(bench: &Bench, exit: u16) -> Result<Server> {
    let port = free_port()?;
    let settings = format!(
        "global\n nbthread 1\n maxconn 100\nlisten relay\n mode tcp\n timeout connect 5s\n \
         timeout client 1m\n timeout server 1m\n bind 127.0.0.1:{port}\n server exit 127.0.0.1:{exit}\n"
    );
    Server::start(server("haproxy").arg("-f").arg(bench.write("haproxy.cfg", &settings)?), port)
}

fn socat(exit: u16) -> Result<Server> {
    let port = free_port()?;
    let from = format!("UDP4-LISTEN:{port},bind=127.0.0.1");
    Server::start(server("socat").args([from, format!("UDP4:127.0.0.1:{exit}")]), port)
}

/// Gbit/s. Both ends of iperf3 share the clients' core.
fn throughput(relay: &Server, exit: u16) -> Result<f64> {
    median(5, || {
        let mut sink = client("iperf3");
        let _sink =
            Server::start(sink.args(["-s", "-B", "127.0.0.1", "-p", &exit.to_string()]), exit)?;
        let mut source = client("iperf3");
        source.args([
            "-c",
            "127.0.0.1",
            "-p",
            &relay.port.to_string(),
            "-t",
            "2",
            "-l",
            "1M",
            "-J",
        ]);
        let printed: Value = serde_json::from_str(&time(&mut source)?.succeeded()?.output)?;
        let bits = printed["end"]["sum_received"]["bits_per_second"].as_f64();
        Ok(bits.ok_or("iperf3 gave no goodput")? / 1e9)
    })
}

/// What this binary prints as the traffic from `entry` to `exit`.
fn probe(kind: &str, entry: u16, exit: u16) -> Result<Value> {
    let mut probe = client(std::env::current_exe()?);
    probe.args([kind, &entry.to_string(), &exit.to_string()]);
    Ok(serde_json::from_str(&time(&mut probe)?.succeeded()?.output)?)
}

/// The median, in microseconds.
fn round_trip(entry: u16, exit: u16) -> Result<f64> {
    Ok(probe("round-trips", entry, exit)?[0].as_f64().ok_or("no median")?)
}

/// socat serves only its first client, so there is one try.
fn datagrams(relay: &Server, exit: u16) -> Result<f64> {
    Ok(probe("flood", relay.port, exit)?.as_f64().ok_or("no rate")?)
}
