//! `wiretrial compare`, and loads in the history.

use serde_json::{Value, json};

use crate::rig::{Rig, assert_contains};

fn report(load: Value) -> String {
    json!({ "experiment": "rush", "nodes": [{ "id": "browse", "load": load }] }).to_string()
}

#[test]
fn two_runs_are_compared_by_path_or_as_the_last() {
    let rig = Rig::new();
    rig.call("run empty", 0);
    assert_contains(&rig.call("compare last last", 2).stderr, "compare.no_load");

    let broken = json!([{ "metric": "p95_ms", "op": "lt", "value": 45, "actual": 50 }]);
    let after = json!({ "sent": 200, "p95_ms": 50, "rps": 200, "thresholds": broken });
    rig.write(
        "before.json",
        &report(json!({ "sent": 100, "p95_ms": 40, "rps": 100, "max_ms": 90 })),
    );
    rig.write(".wiretrial/runs/run-9-9.json", &report(after));
    let table = rig.call("compare before.json run-9-9", 0).stdout;
    let words = Vec::from_iter(table.split_whitespace()).join(" ");
    assert_contains(&words, "p95_ms 40 ms 50 ms +10 ms +25% worse");
    assert_contains(&words, "max_ms 90 ms – – error_rate");
    assert_contains(&words, "rps 100/s 200/s +100 +100% better");
    assert_contains(&words, "B did not hold p95_ms < 45");

    let compared = rig.call("compare before.json run-9-9 --json", 0).json();
    assert_eq!(compared["steps"][0]["sent"], json!([100, 200]));
    let history = rig.call("runs --json", 0).json_lines();
    let kept = history.iter().find(|run| run["name"] == "run-9-9.json").unwrap();
    let loads = json!([
        { "node": "browse", "sent": 200, "rps": 200.0, "p95_ms": 50.0, "error_rate": null, "held": false },
    ]);
    assert_eq!([&kept["loads"], &compared["b"]["loads"]], [&loads; 2]);
    assert_contains(&rig.call("compare before.json run-1-1.json", 2).stderr, "runs.not_found");
}
