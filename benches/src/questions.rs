//! Sweeps, `limit`, `shrink`, shards and Dask.

use std::fs;
use std::process::Stdio;
use std::thread;
use std::time::Instant;

use serde_json::Value;

use crate::bench::{Bench, milliseconds, root, time};
use crate::figure::{beside, heading, median, of_peer};
use crate::{Result, python};

/// Each run takes 4 s of virtual time, unless `seconds` is set.
const SCENARIO: &str = r#"version: 0
name: bench
seed: 1
duration: "{seconds}"
params: { seconds: 4s, delay: 20ms, loss: 0.5% }
topology:
  nodes: [a, b]
  links: [{ id: line, between: [a, b], both: { delay: "{delay}", rate: 10mbit, loss: "{loss}" } }]
workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 2mbit, packet-size: 1200b }]
"#;

/// Prints the seconds of a set on a cluster. Arguments: a file, and the number of workers.
const DASK: &str = "
import sys, time, distributed, wiretrial
if __name__ == '__main__':
    with distributed.Client(n_workers=int(sys.argv[2]), threads_per_worker=1, dashboard_address=None) as client:
        wiretrial.run(sys.argv[1], repetitions=20, executor=client)
        start = time.perf_counter()
        wiretrial.run(sys.argv[1], params={'seconds': '400s'}, repetitions=2000, jobs=1, executor=client)
        print(time.perf_counter() - start)
";

pub(crate) fn run(bench: &Bench) -> Result<()> {
    heading("Beside");
    bench.write("flow.yaml", SCENARIO)?;
    let axis = |value: fn(u32) -> String| Vec::from_iter((1..=20).map(value)).join(",");
    let (delays, losses) =
        (axis(|n| format!("{}ms", 10 + n)), axis(|n| format!("0.{:02}%", 40 + n)));
    let sweep = format!("run flow.yaml --repetitions 100 -m delay={delays} -m loss={losses}");
    let sweep = milliseconds(5, &mut bench.wiretrial(&sweep))?;
    let set = milliseconds(5, &mut bench.wiretrial("run flow.yaml --repetitions 40000"))?;
    let work = "a 20 × 20 sweep of 100 repetitions, beside a set of 40,000";
    beside(work, "ms", "at most 1.2 ×", sweep, Some(set));

    limit(bench)?;
    shrink(bench)?;

    let (one, two) = (median(3, || shards(bench, 1))?, median(3, || shards(bench, 2))?);
    beside("two shards with `--jobs 1`, beside one", "runs/s", "at least 1.8 ×", two, Some(one));
    if let Some(python) = of_peer("Dask", python::environment("distributed")) {
        let (script, file) = (bench.write("cluster.py", DASK)?, bench.path("flow.yaml"));
        let rate = |workers| -> Result<f64> {
            let mut command = python::command(bench, &python);
            let printed = time(command.arg(&script).arg(&file).arg(workers))?.succeeded()?.output;
            Ok(2000.0 / printed.trim().parse::<f64>()?)
        };
        beside(
            "two Dask workers, beside one",
            "runs/s",
            "at least 1.8 ×",
            rate("2")?,
            Some(rate("1")?),
        );
    }
    let (many, few) = (merge(bench, 1000)?, merge(bench, 100)?);
    beside("merging 1,000 shards of 10 runs, beside 100", "ms", "in proportion", many, Some(few));
    Ok(())
}

fn answer(bench: &Bench, words: &str) -> Result<Value> {
    Ok(serde_json::from_str(&time(bench.wiretrial(words).arg("--json"))?.succeeded()?.output)?)
}

fn runs_of(record: &Value) -> Result<f64> {
    Ok(record["runs"].as_f64().ok_or("the record has no count of runs")?)
}

/// The grid has 101 values, each with the runs that the closest verdict of the search needed.
fn limit(bench: &Bench) -> Result<()> {
    fs::copy(root().join("examples/three-tries.yaml"), bench.path("tries.yaml"))?;
    let found = answer(bench, "limit tries.yaml --vary loss=0%..50%")?;
    let points = found["points"].as_array().ok_or("the record has no points")?;
    let decided = points.iter().filter(|point| point["outcome"] != "undecided");
    let most = decided.filter_map(|point| point["runs"].as_f64()).fold(0.0, f64::max);
    let work = "`limit` to 1% of its range, beside the grid";
    beside(work, "runs", "at most 0.2 ×", runs_of(&found)?, Some(101.0 * most));
    Ok(())
}

/// Of the frames that are lost, only two are neighbours.
fn shrink(bench: &Bench) -> Result<()> {
    let frames = Vec::from_iter((1..1000).map(|n| 5 * n).chain([1236]));
    let planted = SCENARIO.replace(r#"loss: "{loss}""#, &format!("drop: {frames:?}"))
        + "expect: { checks: [{ metric: flow.loss_runs.longest, value: '< 2' }] }\n";
    bench.write("planted.yaml", &planted)?;
    time(&mut bench.wiretrial("run planted.yaml -p seconds=30s --out planted"))?;
    let shrunk = answer(bench, "shrink planted --out small.yaml")?;
    let work = "`shrink` from 1,000 lost frames to a cause of 2";
    beside(work, "runs", "at most 300", runs_of(&shrunk)?, None);
    Ok(())
}

/// Runs a second, of 2,000 runs of 400 s in that many shards at once, with their merging.
fn shards(bench: &Bench, count: usize) -> Result<f64> {
    fs::remove_dir_all(bench.path("parts")).ok();
    let start = Instant::now();
    let shard = |number| {
        let set = "run flow.yaml -p seconds=400s --repetitions 2000 --jobs 1";
        let mut shard =
            bench.wiretrial(&format!("{set} --shard {number}/{count} --out parts/{number}"));
        shard.stdout(Stdio::null()).status().is_ok_and(|status| status.success())
    };
    thread::scope(|scope| (1..=count).for_each(|number| drop(scope.spawn(move || shard(number)))));
    // It refuses unless every shard has finished.
    time(&mut bench.wiretrial("merge parts"))?.succeeded()?;
    Ok(2000.0 / start.elapsed().as_secs_f64())
}

fn merge(bench: &Bench, count: usize) -> Result<f64> {
    for number in 1..=count {
        let set = format!("run flow.yaml --repetitions {}", 10 * count);
        let words = format!("{set} --shard {number}/{count} --out of-{count}/{number}");
        time(&mut bench.wiretrial(&words))?.succeeded()?;
    }
    milliseconds(5, &mut bench.wiretrial(&format!("merge of-{count}")))
}
