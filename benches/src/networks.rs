//! Experiments on a network, in virtual time.

use std::fs::File;
use std::io::BufReader;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::Result;
use crate::bench::Bench;
use crate::experiments::{BODY, in_order};
use crate::sim::{heading, row};

pub(crate) fn run(bench: &Bench) -> Result<()> {
    heading();
    let request = json!({ "method": "GET", "url": "http://shop:8080/" });
    let five =
        (0..5).map(|n| json!({ "id": format!("get{n}"), "type": "http", "request": request }));
    let five = scenario(in_order(five));
    let small = bench.run(&five, &["--repetitions", "1000"])?;
    let figure = format!("{:.0} × real time", 1000.0 * mean_elapsed(bench)? / small.seconds);
    row("1,000 runs of five HTTP requests", &small, figure, "1,000 ×");
    let large = bench.run(&five, &["--repetitions", "100000"])?;
    let figure = format!("{:.1} × the time of 1,000", large.seconds / small.seconds);
    row("100,000 such runs", &large, figure, "under 200 MB; in proportion");

    let load = json!({ "profile": { "shape": "constant", "rate": 1000, "duration_ms": 60_000 } });
    let step = json!({ "id": "press", "type": "http", "request": request, "load": load });
    let pressed = bench.run(&scenario(in_order([step])), &[])?;
    let figure = format!("{:.0} × real time", 60.0 / pressed.seconds);
    row("a load of 1,000 requests/s for a minute", &pressed, figure, "50 ×");
    Ok(())
}

/// `experiment` and an HTTP emulator, a round trip of 90 ms and 2% of loss each way apart.
fn scenario(experiment: Value) -> String {
    let routes = json!([{ "path": "/", "responses": [{ "body": BODY }] }]);
    let emulator =
        json!({ "name": "shop", "protocol": "http", "bind": "0.0.0.0:8080", "routes": routes });
    let both = json!({ "delay": "45ms", "rate": "10mbit", "loss": "2%" });
    let scenario = json!({
        "version": 0, "name": "bench", "backend": "sim", "seed": 1, "duration": "120s", "until": "steps",
        "topology": {
            "nodes": ["phone", "shop"],
            "links": [{ "id": "radio", "between": ["phone", "shop"], "both": both }],
        },
        "workloads": [
            { "id": "api", "kind": "emulator", "node": "shop", "emulator": emulator },
            { "id": "steps", "kind": "experiment", "node": "phone", "experiment": experiment },
        ],
        // Now and then a request loses so many frames that it times out.
        "expect": { "checks": [{ "metric": "steps.passed", "value": ">= 0%" }] },
    });
    scenario.to_string()
}

/// How many seconds of virtual time a run of the last set took.
fn mean_elapsed(bench: &Bench) -> Result<f64> {
    #[derive(Deserialize)]
    struct Set {
        metrics: Vec<Value>,
    }
    let set: Set =
        serde_json::from_reader(BufReader::new(File::open(bench.path("out/runset.json"))?))?;
    let elapsed = set.metrics.iter().find(|metric| metric["name"] == "steps.elapsed");
    Ok(elapsed.and_then(|it| it["mean"].as_f64()).ok_or("the set has no mean time")?)
}
