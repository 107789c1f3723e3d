//! Real packets on the `kernel` backend, beside Rattan.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use crate::Result;
use crate::bench::{Bench, time};
use crate::figure::{beside, heading, median, of_peer};
use crate::labs::{Lab, scenario};
use crate::server::usage;

const RATTAN: &str = "Rattan (it needs root and `cargo install --locked rattan@0.1.1`)";
const PLAIN: Lab = Lab::Ours("");
const IPERF_SERVER: &str = "exec timeout 20 iperf3 -s -1 > /dev/null";

type Measure = fn(&Bench, Lab) -> Result<f64>;

pub(crate) fn run(bench: &Bench) -> Result<()> {
    heading("Rattan");
    let has_peer = of_peer(RATTAN, Lab::Rattan.run(bench, "true", "true")).is_some();
    let rows: [(_, _, _, Measure); 3] = [
        ("one iperf3 TCP flow", "Gbit/s", "at least 5 ×", |bench, lab| {
            median(3, || tcp(bench, lab))
        }),
        ("64-byte UDP without loss", "thousand packets/s", "at least 2 ×", small_udp),
        ("set-up and tear-down", "ms", "at most 0.2 ×", |bench, lab| {
            median(5, || Ok(1e3 * lab.run(bench, "true", "true")?.seconds))
        }),
    ];
    for (work, unit, target, measure) in rows {
        beside(
            work,
            unit,
            target,
            measure(bench, PLAIN)?,
            has_peer.then(|| measure(bench, Lab::Rattan)).transpose()?,
        );
    }
    let (ours, peer) = (
        delay_error(bench, PLAIN)?,
        has_peer.then(|| delay_error(bench, Lab::Rattan)).transpose()?,
    );
    for (index, work) in
        ["round trip too long by, p50", "round trip too long by, p99"].into_iter().enumerate()
    {
        beside(work, "µs", "at most 0.5 ×", ours[index], peer.map(|peer| peer[index]));
    }

    let limited = median(3, || tcp(bench, Lab::Ours("rate: 1gbit")))?;
    beside("one TCP flow at `rate: 1gbit`", "% of the rate", "at least 93%", 100.0 * limited, None);
    beside(
        "set-up and tear-down, 250 nodes with a program each",
        "ms",
        "in proportion",
        1e3 * median(3, || many_nodes(bench))?,
        None,
    );
    beside(
        "50 TCP transfers of 4 s at 10 Mbit/s",
        "× real time",
        "at least 20 ×",
        200.0 / set(bench)?,
        None,
    );
    let (percent, megabytes) = idle(bench)?;
    beside("an idle lab, processor", "% of a core", "under 2%", percent, None);
    beside("an idle lab, memory with its keeper", "MB", "under 30 MB", megabytes, None);
    Ok(())
}

/// Goodput in Gbit/s over 5 s, after a second of slow start. An invalid run counts as none.
fn tcp(bench: &Bench, lab: Lab) -> Result<f64> {
    let ran = lab.run(bench, "sleep 0.3; iperf3 -c $SERVER -t 5 -O 1 -J", IPERF_SERVER)?;
    let goodput = ran.printed["end"]["sum_received"]["bits_per_second"]
        .as_f64()
        .ok_or("iperf3 gave no goodput")?;
    Ok(if ran.valid { goodput / 1e9 } else { 0.0 })
}

/// The most thousands of packets a second that arrive without one loss in 2 s. The rate rises until
/// three in a row lose some, or the sender cannot keep up.
fn small_udp(bench: &Bench, lab: Lab) -> Result<f64> {
    let (mut best, mut misses) = (0.0_f64, 0);
    for thousands in [10, 25].into_iter().chain((50..=2000).step_by(50)) {
        let ran = lab.run(
            bench,
            &format!("sleep 0.3; iperf3 -c $SERVER -u -l 64 -w 4M -t 2 -J -b {}K", thousands * 512),
            IPERF_SERVER,
        )?;
        let sum = &ran.printed["end"]["sum"];
        let reached = sum["packets"].as_f64().unwrap_or(0.0) / 2e3;
        let is_clean = ran.valid && sum["lost_packets"] == 0;
        best = best.max(if is_clean { reached } else { 0.0 });
        misses = if is_clean && reached > 0.9 * f64::from(thousands) { 0 } else { misses + 1 };
        if misses == 3 {
            break;
        }
    }
    Ok(best)
}

/// The median and the 99th percentile, in microseconds. They include both programs' wake-ups.
fn delay_error(bench: &Bench, lab: Lab) -> Result<[f64; 2]> {
    let this = std::env::current_exe()?.display().to_string();
    let ran = lab.run(
        bench,
        &format!("sleep 0.3; '{this}' probe $SERVER"),
        &format!("exec '{this}' echo"),
    )?;
    Ok(serde_json::from_value::<[f64; 2]>(ran.printed)?.map(|micros| micros - 20_000.0))
}

fn many_nodes(bench: &Bench) -> Result<f64> {
    let leaves: Vec<_> = (0..250).map(|leaf| format!("n{leaf}")).collect();
    let programs: String = leaves
        .iter()
        .map(|leaf| format!("- {{ id: {leaf}, kind: command, node: {leaf}, run: ['true'] }}\n"))
        .collect();
    let topology = format!("star: {{ hub: hub, leaves: [{}] }}", leaves.join(", "));
    let scenario = format!(
        "version: 0\nname: bench\nduration: 60s\nuntil: n249\ntopology: {{ {topology} }}\nworkloads:\n{programs}"
    );
    let timed = time(bench.command(&scenario)?.stderr(Stdio::null()))?;
    bench.result::<serde::de::IgnoredAny>()?;
    Ok(timed.seconds)
}

/// A set passes only if all its runs are valid.
fn set(bench: &Bench) -> Result<f64> {
    let scenario = "version: 0\nname: bench\nduration: 4s\n\
        topology: { nodes: [a, b], links: [{ id: l, between: [a, b], both: { delay: 10ms, rate: 10mbit, queue: { limit: 40p } } }] }\n\
        workloads: [{ id: t, kind: tcp-bulk, from: a, to: b }]\n";
    Ok(time(bench.command(scenario)?.args(["--repetitions", "50"]))?.succeeded()?.seconds)
}

/// Percent of a core over 3 s, and resident megabytes, of the engine and its keeper.
fn idle(bench: &Bench) -> Result<(f64, f64)> {
    let mut command = bench.command(&scenario("", "sleep 5", "exec sleep 5"))?;
    let mut engine = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    sleep(Duration::from_secs(1));
    let before = usage(&engine.id().to_string());
    sleep(Duration::from_secs(3));
    let after = usage(&engine.id().to_string());
    engine.wait()?;
    Ok(((after.0 - before.0) / 3e7, after.1 / 1e3))
}
