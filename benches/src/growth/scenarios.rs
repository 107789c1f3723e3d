//! Scenarios that are large in one way each.

use std::fs;

use super::{Case, case, each, listed};
use crate::Result;

pub(super) const CASES: &[Case] = &[
    case("`validate` a timeline of N events", 40_000, |n| timeline(n, "validate s.yaml")),
    case("`expand` the same", 40_000, |n| timeline(n, "expand s.yaml")),
    case("`validate` N events that repeat 10,000 times", 90, repeats),
    case("`validate` N params, each used twice", 20_000, params),
    case("`validate` N included files", 4000, includes),
    Case {
        exit_code: 2,
        ..case("`validate` N workloads with two mistakes each", 20_000, mistakes)
    },
    case("`show` N parallel links, each with a route", 4000, parallel_links),
    case("`run` a star of N nodes and N flows", 1000, |n| star(n, "run s.yaml")),
    case("`run` a mesh of N routers while its links fail", 1000, failing_mesh),
    case("`run` N TCP workloads", 1000, tcp_workloads),
    case("`run` N checks, each on a span of 500 s", 200, spans),
    case("`run` a CSV trace of N rows", 500_000, csv_trace),
    case("`run` with a series of N bins", 200_000, bins),
    case("`run` N packets with a capture and a packet log", 500_000, packets),
    case("`run` N files, with one report", 500, files),
    case("`run` a set of N runs, with its journal", 50_000, |n| set(n, "")),
    case("`run` a sweep of N points", 2000, |n| sweep(n, "--csv points.csv")),
    case("`run` a sweep of N points on one trace of 200,000 lines", 100, sweep_on_trace),
    Case { exit_code: 1, ..case("`run` a set that is undecided after N runs", 50_000, undecided) },
    case("`limit` with N runs at each value", 10_000, limit),
    case("`run` N TCP connections on `kernel`", 1000, real_connections),
];

pub(super) const LOSSY: &str = "both: { delay: 7ms, rate: 80mbit, loss: 0.7% }";
const VOICE: &str = "kind: udp-cbr, rate: 64kbit, packet-size: 160b";

pub(super) struct Scenario {
    pub seconds: usize,
    pub topology: String,
    pub workloads: String,
    /// Any other keys.
    pub rest: String,
}

impl Default for Scenario {
    fn default() -> Self {
        let workloads = flows(1, |_| ["a".into(), "b".into()]);
        Self { seconds: 2, topology: one_link(LOSSY), workloads, rest: String::new() }
    }
}

impl Scenario {
    /// As `s.yaml`. It hands `words` on.
    pub(super) fn write(self, words: impl Into<String>) -> Result<String> {
        let Self { seconds, topology, workloads, rest } = self;
        let head = format!("version: 0\nname: growth\nbackend: sim\nseed: 1\nduration: {seconds}s");
        fs::write(
            "s.yaml",
            format!("{head}\ntopology: {{ {topology} }}\nworkloads:\n{workloads}{rest}"),
        )?;
        Ok(words.into())
    }
}

pub(super) fn one_link(keys: &str) -> String {
    format!("nodes: [a, b], links: [{{ id: l, between: [a, b], {keys} }}]")
}

pub(super) fn flows(count: usize, ends: impl Fn(usize) -> [String; 2]) -> String {
    each(count, |n| {
        let [from, to] = ends(n);
        format!("  - {{ id: f{n}, from: {from}, to: {to}, {VOICE} }}\n")
    })
}

pub(super) fn events(count: usize, keys: impl Fn(usize) -> String) -> String {
    format!("timeline:\n{}", each(count, |n| format!("  - {{ {} }}\n", keys(n))))
}

pub(super) fn timeline(count: usize, words: &str) -> Result<String> {
    let rest = events(count, |n| match n % 2 {
        0 => format!("at: {}ms, link: l, set: {{ both: {{ delay: {}ms }} }}", 100 * n, 1 + n % 50),
        _ => format!("at: {}ms, link: l, outage: 20ms", 100 * n),
    });
    Scenario { seconds: count / 10 + 1, rest, ..Scenario::default() }.write(words)
}

fn repeats(count: usize) -> Result<String> {
    let rest = events(count, |n| format!("at: {n}ms, link: l, outage: 100us, every: 100ms"));
    Scenario { seconds: 1000, rest, ..Scenario::default() }.write("validate s.yaml")
}

fn params(count: usize) -> Result<String> {
    let set = |n| format!("at: '{{p{n}}}', link: l, set: {{ both: {{ delay: '{{2 * p{n}}}' }} }}");
    let declared = each(count, |n| format!("  p{n}: {}us\n", n + 1));
    let rest = format!("params:\n{declared}{}", events(count, set));
    Scenario { rest, ..Scenario::default() }.write("validate s.yaml")
}

fn includes(count: usize) -> Result<String> {
    for n in 0..count {
        let event = format!("content: {{ at: {}us, link: l, outage: 10us }}", 100 * n);
        fs::write(format!("{n}.yaml"), event)?;
    }
    let rest = events(count, |n| format!("include: {n}.yaml"));
    Scenario { rest, ..Scenario::default() }.write("validate s.yaml")
}

fn mistakes(count: usize) -> Result<String> {
    let workloads = flows(count, |n| [format!("x{n}"), "b".into()]).replace("rate", "rat");
    Scenario { workloads, ..Scenario::default() }.write("validate s.yaml")
}

fn parallel_links(count: usize) -> Result<String> {
    let links = listed(count, |n| format!("{{ id: l{n}, between: [a, b], {LOSSY} }}"));
    let routes = listed(count, |n| format!("{{ node: a, to: b, via: l{n}, metric: {} }}", n + 1));
    let topology = format!("nodes: [a, b], links: [{links}], routes: [{routes}]");
    Scenario { topology, ..Scenario::default() }.write("show s.yaml")
}

pub(super) fn star(count: usize, words: &str) -> Result<String> {
    let leaves = listed(count, |n| format!("n{n}"));
    let topology = format!("star: {{ hub: hub, leaves: [{leaves}], link: {{ {LOSSY} }} }}");
    let workloads = flows(count, |n| [format!("n{n}"), format!("n{}", (n + 1) % count)]);
    Scenario { topology, workloads, ..Scenario::default() }.write(words)
}

/// A ring in which each router also reaches the tenth from it.
fn failing_mesh(count: usize) -> Result<String> {
    let link = |id, from, to| format!("{{ id: {id}, between: [{from}, {to}], {LOSSY} }}");
    let ring = |step| {
        listed(count, |n| {
            link(format!("l{step}-{n}"), format!("r{n}"), format!("r{}", (n + step) % count))
        })
    };
    let routers = listed(count, |n| format!("{{ id: r{n}, role: router }}"));
    let [near, far] = [("a", 0), ("b", count / 2)]
        .map(|(host, router)| link(format!("to-{host}"), host.into(), format!("r{router}")));
    let topology =
        format!("nodes: [a, b, {routers}], links: [{near}, {far}, {}, {}]", ring(1), ring(10));
    let rest = events(count, |n| {
        format!("at: {n}ms, link: l10-{}, {}: true", n / 2, if n % 2 == 0 { "down" } else { "up" })
    });
    Scenario { topology, rest, ..Scenario::default() }.write("run s.yaml")
}

fn tcp_workloads(count: usize) -> Result<String> {
    let asking = "kind: request-response, request: 100b, response: 2kb, interval: 200ms";
    let workloads = each(count, |n| format!("  - {{ id: t{n}, from: a, to: b, {asking} }}\n"));
    Scenario { workloads, ..Scenario::default() }.write("run s.yaml")
}

fn spans(count: usize) -> Result<String> {
    let check =
        |n| format!("{{ metric: f0.delay.p99, value: < 1s, from: {n}s, to: {}s }}", n + 500);
    let rest = format!("expect: {{ checks: [{}] }}", listed(count, check));
    Scenario { seconds: 1000, rest, ..Scenario::default() }.write("run s.yaml")
}

fn csv_trace(rows: usize) -> Result<String> {
    let row = |n| format!("{n}ms,{}kbit,{}ms,0.{}%\n", 1000 + n * 7919 % 5000, 10 + n % 17, n % 9);
    fs::write("t.csv", format!("time,rate,delay,loss\n{}", each(rows, row)))?;
    let topology = one_link("model: { kind: trace, both: { file: t.csv } }");
    Scenario { seconds: rows / 1000, topology, ..Scenario::default() }.write("run s.yaml")
}

fn bins(count: usize) -> Result<String> {
    Scenario { seconds: count / 100, ..Scenario::default() }.write("run s.yaml --bin 10ms")
}

fn packets(count: usize) -> Result<String> {
    Scenario { seconds: count / 50, ..Scenario::default() }
        .write("run s.yaml --packets --capture l")
}

fn files(count: usize) -> Result<String> {
    Scenario::default().write("")?;
    (0..count).try_for_each(|n| fs::copy("s.yaml", format!("{n}.yaml")).map(drop))?;
    Ok(format!("run --junit all.xml --report all.html{}", each(count, |n| format!(" {n}.yaml"))))
}

/// `flags` each follow a space.
pub(super) fn set(runs: usize, flags: &str) -> Result<String> {
    let checks = "[{ metric: f0.loss_ratio, value: < 3%, share: '>= 50%' }]";
    let rest = format!("expect: {{ repetitions: {runs}, checks: {checks} }}");
    Scenario { seconds: 1, rest, ..Scenario::default() }.write(format!("run s.yaml{flags}"))
}

pub(super) fn sweep(points: usize, flags: &str) -> Result<String> {
    let topology = one_link("both: { delay: '{delay}', loss: '{loss}' }");
    let rest = "params: { delay: 1ms, loss: 1% }".to_owned();
    let delays = listed(points / 10, |n| format!("{}us", n + 1));
    let losses = listed(10, |n| format!("{}%", n + 1));
    Scenario { seconds: 1, topology, rest, ..Scenario::default() }
        .write(format!("run s.yaml --repetitions 5 -m delay={delays} -m loss={losses} {flags}"))
}

fn sweep_on_trace(points: usize) -> Result<String> {
    fs::write("t.down", each(200_000, |n| format!("{}\n", 1 + n * 3 / 2)))?;
    let trace = "model: { kind: trace, forward: { file: t.down, format: mahimahi } }";
    let topology = one_link(&format!("both: {{ delay: '{{delay}}' }}, {trace}"));
    let delays = listed(points, |n| format!("{}ms", n + 1));
    Scenario { topology, rest: "params: { delay: 1ms }".to_owned(), ..Scenario::default() }
        .write(format!("run s.yaml --repetitions 5 -m delay={delays}"))
}

/// The bound is the true mean.
fn undecided(runs: usize) -> Result<String> {
    let rest = "expect: { checks: [{ metric: f0.loss_ratio, ci95-high: < 0.7% }] }".to_owned();
    Scenario { seconds: 1, rest, ..Scenario::default() }
        .write(format!("run s.yaml --repetitions auto --max-repetitions {runs}"))
}

fn limit(runs: usize) -> Result<String> {
    let topology = one_link("both: { delay: 7ms, loss: '{loss}' }");
    let checks = "[{ metric: f0.loss_ratio, ci95-high: < 13.3% }]";
    let rest = format!("params: {{ loss: 1% }}\nexpect: {{ checks: {checks} }}");
    Scenario { seconds: 1, topology, rest, ..Scenario::default() }.write(format!(
        "limit s.yaml --vary loss=0%..90% --repetitions {runs} --max-repetitions {runs}"
    ))
}

fn real_connections(count: usize) -> Result<String> {
    let asking = "kind: request-response, request: 100b, response: 2kb";
    let keys = format!("{asking}, connections: {count}, interval: {}us", 1_000_000 / count);
    let workloads = format!("  - {{ id: t, from: a, to: b, {keys} }}\n");
    Scenario { workloads, ..Scenario::default() }.write("run s.yaml --backend kernel")
}
