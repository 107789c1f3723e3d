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
fn shards_of_a_sweep_merge_with_the_folder_of_every_run() {
    let Some(lab) = Lab::with(&[]) else { return };
    lab.describe(&["params: { loss: 1% }", &pair("both: { delay: 5ms, loss: '{loss}' }"), LOSSY]);
    let sweep = "run lab.yaml -m loss=5%,20% --repetitions 5 --seed 1";
    for shard in 1..=2 {
        lab.call(&format!("{sweep} --backend kernel -j 5 --shard {shard}/2 --out in/{shard}"), 0);
    }
    let merged = lab.call("merge in --out out --json", 0).json();
    let simulated = lab.call(&format!("{sweep} --backend sim --json"), 0).json();
    let lost = |sweep: &Value, point: usize| {
        let mut metrics = sweep["points"][point]["metrics"].as_array().unwrap().iter();
        metrics.find(|it| it["name"] == "flow.lost").unwrap()["values"].clone()
    };
    assert_eq!([0, 1].map(|it| lost(&merged, it)), [0, 1].map(|it| lost(&simulated, it)));
    for run in 1..=5 {
        assert_eq!(
            lab.read_json(&format!("out/point-002/run-00{run}/result.json"))["backend"],
            "kernel"
        );
    }
    assert_eq!(verdict(&lab, "out/point-002 --run 4"), "reproduced");
}

#[test]
fn a_time_limit_is_not_given_as_the_time_that_a_sweep_takes() {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    let network = pair("both: { delay: '{delay}' }");
    lab.describe(&["params: { delay: 1ms }", &network, &until_client(&[], "ping -c 1 b")]);
    let ended = lab.call("run lab.yaml -m delay=1ms,2ms --repetitions 5 -j 5", 0);
    assert!(ended.stderr.contains("10 runs, in real time\n"), "{}", ended.stderr);
}

#[test]
fn a_replay_runs_programs_again_with_the_seed_and_promises_no_more() {
    let Some(lab) = Lab::with(&["ping"]) else { return };
    let client = until_client(&[], "echo $WIRETRIAL_SEED >> seeds; ping -c 1 b");
    lab.run_with(&[&pair("both: { delay: 1ms }"), &client], "--seed 77", 0);
    assert_eq!(verdict(&lab, "out"), "not-promised");
    assert_eq!(lab.read("seeds"), "77\n77\n");
}
