//! UDP and TCP in virtual time, beside ns-3.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use crate::Result;
use crate::bench::{Bench, Timed, root, time};
use crate::figure::{median_by, of_peer};

/// The link and the flow of `peers/ns3_cbr.cc`. The flow sends 10 million packets in 48,000 s.
const LINK: &str = "delay: 20ms, rate: 10mbit, loss: 0.5%";
const FLOW: &str = "kind: udp-cbr, rate: 2mbit, packet-size: 1200b";
const TEN_MILLION: u64 = 48_000;

#[derive(Deserialize)]
struct Record {
    directions: Vec<Direction>,
}

#[derive(Deserialize)]
struct Direction {
    sent: u64,
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    let set = |runs: &str| {
        bench.run(&one_link(4, &format!("both: {{ {LINK} }}")), &["--repetitions", runs])
    };
    let plain = |seconds| one_link(seconds, &format!("both: {{ {LINK} }}"));
    let (small_set, large_set) = (set("1000")?, set("100000")?);
    let long = bench.run(&plain(10 * TEN_MILLION), &[])?;

    heading();
    let ns3 = of_peer("ns-3 (Debian: g++ and libns3-dev)", build_ns3(bench));
    let peer = ns3.as_deref().map(|program| time_ns3(program, "udp")).transpose()?;
    if let Some((timed, rate)) = &peer {
        row(
            "ns-3, one flow of 83,333 packets",
            timed,
            format!("{:.2} million packets/s", rate / 1e6),
            "",
        );
    }
    let (first, first_cost) = per_hop(bench, &plain(TEN_MILLION))?;
    let ratio = peer
        .map_or_else(String::new, |(_, rate)| format!(", {:.0} × ns-3", 1e9 / first_cost / rate));
    row(
        "one flow of 10 million packets",
        &first,
        format!("{:.1} million packets/s{ratio}", 1e3 / first_cost),
        "100 × ns-3",
    );
    row(
        "1,000 runs of 4 s",
        &small_set,
        format!("{:.0} × real time", 4000.0 / small_set.seconds),
        "10,000 ×",
    );

    std::fs::write(bench.path("cell.mahimahi"), opportunities())?;
    let variants = [
        ("1,000 nodes and 1,000 flows", many_flows()),
        (
            "normal jitter of 4 ms",
            one_link(
                TEN_MILLION,
                &format!("both: {{ {LINK}, jitter: {{ amount: 4ms, distribution: normal }} }}"),
            ),
        ),
        ("FQ-CoDel, overloaded by 8 flows", fair_queue()),
        (
            "a Mahimahi trace",
            one_link(
                TEN_MILLION,
                "both: { delay: 20ms, loss: 0.5% }, model: { kind: trace, forward: { file: cell.mahimahi, format: mahimahi } }",
            ),
        ),
    ];
    for (work, scenario) in variants {
        let (timed, cost) = per_hop(bench, &scenario)?;
        row(
            work,
            &timed,
            format!("{cost:.0} ns a packet-hop, {:.1} × one flow's", cost / first_cost),
            "at most 5 ×",
        );
    }

    let growth = |large: &Timed, small: &Timed, of: &str| {
        format!("{:.1} × the time of {of}", large.seconds / small.seconds)
    };
    row(
        "one flow of 100 million packets",
        &long,
        growth(&long, &first, "10 million"),
        "under 100 MB; in proportion",
    );
    row(
        "100,000 runs of 4 s",
        &large_set,
        growth(&large_set, &small_set, "1,000"),
        "under 100 MB; in proportion",
    );
    tcp(bench, ns3.as_deref())
}

fn tcp(bench: &Bench, ns3: Option<&Path>) -> Result<()> {
    let peer = ns3.map(|program| time_ns3(program, "tcp")).transpose()?;
    if let Some((timed, _)) = &peer {
        row("ns-3, CUBIC at 100 Mbit/s for 20 s", timed, String::new(), "");
    }
    let bulk = |seconds, loss: &str, connections: u32| {
        let link = "delay: 20ms, rate: 100mbit, queue: { limit: 334p }";
        let flow = format!("kind: tcp-bulk, from: a, to: b, connections: {connections}");
        scenario(
            seconds,
            &two_nodes(&format!("forward: {{ {link}, loss: {loss} }}, reverse: {{ {link} }}")),
            [flow].into_iter(),
        )
    };
    let (first, first_cost) = per_hop(bench, &bulk(20, "0%", 1))?;
    let ratio = peer.map_or_else(String::new, |(timed, _)| {
        format!(", {:.0} × ns-3", timed.seconds / first.seconds)
    });
    row(
        "CUBIC at 100 Mbit/s for 20 s",
        &first,
        format!("{first_cost:.0} ns a packet{ratio}"),
        "50 × ns-3",
    );
    // The lossy flow is slow, so it gets the time to send as many packets.
    for (work, scenario) in [
        ("the same at 2% loss, for 800 s", bulk(800, "2%", 1)),
        ("1,000 competing flows", bulk(20, "0%", 1000)),
    ] {
        let (timed, cost) = per_hop(bench, &scenario)?;
        row(
            work,
            &timed,
            format!("{cost:.0} ns a packet, {:.1} × one flow's", cost / first_cost),
            "at most 3 ×",
        );
    }
    let idle = (0..10).map(|_| "kind: request-response, from: a, to: b, connections: 1000, request: 1b, response: 1b, interval: 1h".to_owned());
    let timed = bench.run(&scenario(60, &two_nodes("both: { delay: 20ms }"), idle), &[])?;
    row("10,000 idle connections", &timed, String::new(), "under 50 MB");
    Ok(())
}

pub(crate) fn heading() {
    println!("| Work | Time | Memory | Figure | Target |\n|---|---|---|---|---|");
}

pub(crate) fn row(work: &str, timed: &Timed, figure: String, target: &str) {
    println!(
        "| {work} | {:.3} s | {:.0} MB | {figure} | {target} |",
        timed.seconds, timed.megabytes
    );
}

/// The timing, and the nanoseconds for each frame that was offered to a link.
fn per_hop(bench: &Bench, scenario: &str) -> Result<(Timed, f64)> {
    let timed = bench.run(scenario, &[])?;
    let hops: u64 =
        bench.result::<Record>()?.directions.iter().map(|direction| direction.sent).sum();
    let cost = timed.seconds * 1e9 / hops as f64;
    Ok((timed, cost))
}

fn build_ns3(bench: &Bench) -> Result<PathBuf> {
    let program = bench.path("ns3_cbr");
    let libraries =
        ["core", "network", "internet", "point-to-point", "applications", "traffic-control"]
            .map(|name| format!("-lns3-{name}"));
    time(
        Command::new("g++")
            .args(["-O2", "-std=c++17", "-o"])
            .arg(&program)
            .arg(root().join("benches/peers/ns3_cbr.cc"))
            .args(libraries),
    )?
    .succeeded()?;
    Ok(program)
}

/// Its timing, and its packets a second by its own clock, which leaves out its start-up.
fn time_ns3(program: &Path, mode: &str) -> Result<(Timed, f64)> {
    let run = || time(Command::new(program).arg(format!("--mode={mode}")))?.succeeded();
    let timed = median_by(5, |it: &Timed| it.seconds, run)?;
    let rate = timed
        .output
        .split_whitespace()
        .find_map(|field| field.strip_prefix("sent_per_wall_s="))
        .ok_or("no rate")?
        .parse()?;
    Ok((timed, rate))
}

fn scenario(seconds: u64, topology: &str, flows: impl Iterator<Item = String>) -> String {
    let flows: String =
        flows.zip(0..).map(|(flow, number)| format!("  - {{ id: f{number}, {flow} }}\n")).collect();
    format!(
        "version: 0\nname: bench\nbackend: sim\nseed: 1\nduration: {seconds}s\ntopology: {{ {topology} }}\nworkloads:\n{flows}"
    )
}

fn two_nodes(link: &str) -> String {
    format!("nodes: [a, b], links: [{{ id: l, between: [a, b], {link} }}]")
}

fn one_link(seconds: u64, link: &str) -> String {
    scenario(seconds, &two_nodes(link), [format!("from: a, to: b, {FLOW}")].into_iter())
}

/// A hub and 999 leaves, with 10 million packets of two hops each. The flows start apart.
fn many_flows() -> String {
    let leaves: Vec<_> = (0..999).map(|leaf| format!("n{leaf}")).collect();
    let topology = format!(
        "star: {{ hub: hub, leaves: [{}], link: {{ both: {{ {LINK} }} }} }}",
        leaves.join(", ")
    );
    let flows = (0..1000).map(|flow| {
        format!(
            "from: n{}, to: n{}, start: {}us, {FLOW}",
            flow % 999,
            (flow + 500) % 999,
            flow * 997 % 4800
        )
    });
    scenario(TEN_MILLION / 1000, &topology, flows)
}

/// 16 Mbit/s into 10.
fn fair_queue() -> String {
    let topology = two_nodes(&format!("both: {{ {LINK}, queue: {{ discipline: fq-codel }} }}"));
    scenario(TEN_MILLION / 8, &topology, (0..8).map(|_| format!("from: a, to: b, {FLOW}")))
}

/// Two minutes of about 3 Mbit/s at uneven gaps, with a stall of 300 ms now and then.
fn opportunities() -> String {
    let (mut text, mut millisecond) = (String::new(), 0);
    for number in 1..=40_000_u64 {
        millisecond +=
            if number % 2500 == 0 { 300 } else { number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 61 };
        writeln!(text, "{millisecond}").ok();
    }
    text
}
