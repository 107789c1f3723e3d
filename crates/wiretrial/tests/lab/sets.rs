//! Sets of runs, and replays.

use std::time::Instant;

use serde_json::Value;

use crate::lab::{Lab, Run, assert_within, pair, until_client};
use crate::tcp::bulk;

const LOSSY: &str = "duration: 200ms
workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 800kbit, packet-size: 100b }]";

fn values(set: &Run, metric: &str) -> Vec<f64> {
    let mut metrics = set.result["metrics"].as_array().unwrap().iter();
    serde_json::from_value(metrics.find(|it| it["name"] == metric).unwrap()["values"].clone())
        .unwrap()
}

fn verdict(lab: &Lab, arguments: &str) -> Value {
    lab.call(&format!("replay --json {arguments}"), 0).json()["comparison"]["verdict"].take()
}

#[test]
fn labs_that_mostly_wait_run_side_by_side() {
    let Some(lab) = Lab::with(&[]) else { return };
    let start = Instant::now();
    let set = lab.run_with(
        &[&pair("both: { delay: 300ms, rate: 1mbit }"), &bulk("bytes: 1kb")],
        "--repetitions 20",
        0,
    );
    let completions = values(&set, "flow.completion");
    assert_eq!((completions.len(), &set.result["lab"]["valid"]), (20, &true.into()));
    completions.iter().for_each(|&it| assert_within("a completion", it, 0.9..));
    assert_within(
        "the whole set",
        start.elapsed().as_secs_f64(),
        ..completions.iter().sum::<f64>(),
    );
}

#[test]
fn runs_with_programs_take_turns_unless_jobs_says_otherwise() {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    let alone = until_client(&[], "mkdir lock && ping -c 1 b && rmdir lock");
    let network = pair("both: { delay: 20ms }");
    lab.run_with(&[&network, &alone], "--repetitions 5", 0);

    let meet =
        "touch here-$WIRETRIAL_SEED; until [ $(ls here-* | wc -l) = 5 ]; do sleep 0.05; done";
    let together = until_client(&[], &format!("{meet}; ping -c 1 b"));
    lab.run_with(&[&network, &together], "--repetitions 5 --jobs 5", 0);
}

#[test]
fn a_share_lets_some_programs_fail() {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    // Only the first to ask gets the folder, and fails.
    let client = until_client(&[], "ping -c 1 b && ! mkdir first");
    for (share, code) in [(", share: '>= 50%'", 0), (", share: '>= 99%'", 1), ("", 1)] {
        let expect = format!(
            "expect: {{ repetitions: 10, checks: [{{ metric: client.elapsed, value: '< 50s'{share} }}] }}"
        );
        let set =
            lab.run_with(&[&pair("both: { rate: 1mbit }"), &client, &expect], "--jobs 3", code);
        assert_eq!(values(&set, "client.succeeded").iter().sum::<f64>(), 9.0);
        assert_eq!(set.result["failing_seeds"].as_array().unwrap().len(), 1);
        std::fs::remove_dir(lab.path("first")).unwrap();
    }
}

#[test]
fn generated_traffic_is_replayed_exactly_on_the_same_backend() {
    let Some(lab) = Lab::with(&[]) else { return };
    let network = pair("both: { delay: 5ms, loss: 10% }");
    for (options, which) in [("", "out"), ("--repetitions 5", "out --run 4")] {
        lab.run_with(&[&network, LOSSY], &format!("--backend kernel {options}"), 0);
        assert_eq!(verdict(&lab, &format!("{which} --out again")), "reproduced");
        assert_eq!(lab.read_json("again/result.json")["backend"], "kernel");
        std::fs::remove_dir_all(lab.path("again")).unwrap();
    }
}

#[test]
fn a_replay_runs_programs_again_with_the_seed_and_promises_no_more() {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    let client = until_client(&[], "echo $WIRETRIAL_SEED >> seeds; ping -c 1 b");
    lab.run_with(&[&pair("both: { delay: 1ms }"), &client], "--seed 77", 0);
    assert_eq!(verdict(&lab, "out"), "not-promised");
    assert_eq!(lab.read("seeds"), "77\n77\n");
}
