//! Commands on results that are large, or many.

use std::fs;

use super::experiments::loops;
use super::scenarios::{Scenario, events, flows, set, star, sweep, timeline};
use super::{Case, PYTHON_FILE, beforehand, case};
use crate::Result;

pub(super) const CASES: &[Case] = &[
    case("`report` as HTML, N flows", 1000, |n| report(star(n, "run s.yaml")?, "html")),
    case("`report` as Markdown, N loops of 500 steps", 200, |n| report(loops(n)?, "md")),
    case("`report` as JUnit, a set of N runs", 50_000, |n| report(set(n, "")?, "xml")),
    case("`report` as JSON, a sweep of N points", 1000, |n| report(sweep(n, "--json")?, "json")),
    case("`runs` among N results", 10_000, |n| history(n, "runs")),
    case("`report last` among the same", 10_000, |n| history(n, "report last")),
    case("`replay` a timeline of N events", 40_000, replay),
    case("`compare` two sets of N runs", 50_000, compare),
    case("`merge` two shards of N runs", 50_000, merge),
    case("`shrink` N flows and N outages", 100, shrink),
    case("Python: every metric of a run of N flows", 1000, python_metrics),
    case("Python: N packets as dicts", 300_000, python_packets),
    case("Python: the runs of a set of N as dicts", 10_000, python_runs),
    case("Python: each point of a sweep of N by its values", 2000, python_points),
];

fn report(words: String, extension: &str) -> Result<String> {
    beforehand(&words, 0)?;
    Ok(format!("report last --out report.{extension}"))
}

fn history(count: usize, words: &str) -> Result<String> {
    beforehand(&Scenario::default().write("run s.yaml --out one")?, 0)?;
    for n in 0..count {
        let time = format!("{:02}{:02}{:02}", n / 3600, n / 60 % 60, n % 60);
        let folder = format!(".wiretrial/runs/growth-20260101T{time}Z");
        fs::create_dir_all(&folder)?;
        fs::hard_link("one/result.json", format!("{folder}/result.json"))?;
    }
    Ok(words.into())
}

fn replay(count: usize) -> Result<String> {
    beforehand(&timeline(count, "run s.yaml --out one")?, 0)?;
    Ok("replay one".into())
}

fn compare(runs: usize) -> Result<String> {
    beforehand(&set(runs, " --out one")?, 0)?;
    beforehand(&set(runs, " --out other --seed 2")?, 0)?;
    Ok("compare one other".into())
}

fn merge(runs: usize) -> Result<String> {
    (1..=2)
        .try_for_each(|n| beforehand(&set(runs, &format!(" --shard {n}/2 --out parts/{n}"))?, 0))?;
    Ok("merge parts".into())
}

fn shrink(count: usize) -> Result<String> {
    let workloads = flows(count, |_| ["a".into(), "b".into()]);
    let rest = events(count, |n| format!("at: {}ms, link: l, outage: 2ms", 90 * n + 1))
        + "expect: { checks: [{ metric: f0.lost, value: < 1 }] }";
    let scenario = Scenario { seconds: 10, workloads, rest, ..Scenario::default() };
    beforehand(&scenario.write("run s.yaml --out one")?, 1)?;
    Ok("shrink one".into())
}

/// `code` has the result in `one`, opened as the class `kind`.
fn python(kind: &str, code: &str) -> Result<String> {
    fs::write(
        PYTHON_FILE,
        format!("import wiretrial\nresult = wiretrial.{kind}('one')\n{code}\n"),
    )?;
    Ok(PYTHON_FILE.into())
}

fn python_metrics(count: usize) -> Result<String> {
    beforehand(&star(count, "run s.yaml --out one")?, 0)?;
    python(
        "Result",
        "assert [result.metric(it) for it in result.metrics] and [it.delay.p99 for it in result]",
    )
}

fn python_packets(count: usize) -> Result<String> {
    let scenario = Scenario { seconds: count / 50, ..Scenario::default() };
    beforehand(&scenario.write("run s.yaml --packets --out one")?, 0)?;
    python("Result", &format!("assert len(result['f0'].packets_table().to_dicts()) == {count}"))
}

fn python_runs(runs: usize) -> Result<String> {
    beforehand(&set(runs, " --out one")?, 0)?;
    python("RunSet", &format!("assert len(result.runs_table().to_dicts()) > {runs}"))
}

fn python_points(points: usize) -> Result<String> {
    beforehand(&sweep(points, "--out one")?, 0)?;
    python("Sweep", "assert all(result.at(**it.params) is it for it in result)")
}
