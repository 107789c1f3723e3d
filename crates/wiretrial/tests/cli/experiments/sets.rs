//! `--repetitions` on an experiment.

use serde_json::{Value, json};

use super::{emulator, free_port, get, line, write};
use crate::rig::{Rig, assert_contains};

/// `coin.json` fails for about half of all seeds.
fn with_coin() -> Rig {
    let rig = Rig::new();
    let toss = "{{random_int(0, 1)}}";
    let toss =
        json!({ "id": "toss", "type": "assert_value", "value": toss, "op": "eq", "expected": "1" });
    write(&rig, "coin", json!({}), json!([toss]));
    rig
}

fn set(rig: &Rig, arguments: &str, code: i32) -> Value {
    rig.call(&format!("run --json {arguments}"), code).json_lines().swap_remove(0)
}

fn metric<'a>(set: &'a Value, name: &str) -> &'a Value {
    set["metrics"].as_array().unwrap().iter().find(|it| it["name"] == name).expect(name)
}

#[test]
fn a_set_has_intervals_for_its_pass_rate_and_each_latency() {
    let (rig, port) = (Rig::new(), free_port());
    write(&rig, "check", json!({}), json!([emulator(port), get(port)]));
    let set = set(&rig, "check.json --repetitions 10 --confidence 90", 0);
    assert_eq!((&set["backend"], &set["workloads"]), (&"host".into(), &json!(["get"])));
    // Clopper-Pearson for 10 of 10 leaves 5% below: p^10 = 0.05.
    let passed = &metric(&set, "passed")["interval"];
    assert!((passed["low"].as_f64().unwrap() - 0.05_f64.powf(0.1)).abs() < 1e-9, "{passed}");
    let latency = metric(&set, "get.latency.p50");
    let [low, mean, high] =
        [&latency["interval"]["low"], &latency["mean"], &latency["interval"]["high"]]
            .map(|it| it.as_f64().unwrap());
    assert!(low < mean && mean < high, "{latency}");
    assert_contains(&rig.call("run check.json --repetitions 5", 0).stdout, "get.latency");
    assert_eq!(rig.call("runs --json", 0).json_lines()[1]["runs"], 10);
    assert_contains(&rig.call("replay last --run 1", 2).stderr, "store.not_scenario");
}

#[test]
fn a_failing_seed_fails_again_and_a_passing_one_passes() {
    let rig = with_coin();
    let set = set(&rig, "coin.json --repetitions 8 --seed 1", 1);
    let runs = set["runs"].as_array().unwrap();
    let failing = runs.iter().filter(|run| run["passed"] == false).map(|run| run["seed"].clone());
    assert_eq!(Value::from_iter(failing), set["failing_seeds"]);
    let failed = set["failing_seeds"].as_array().unwrap().len();
    assert!((1..8).contains(&failed));
    assert_eq!(metric(&set, "passed")["mean"], 1.0 - failed as f64 / 8.0);
    for run in runs {
        rig.call(&format!("run coin.json --seed {}", run["seed"]), (run["passed"] == false).into());
    }
}

#[test]
fn reports_are_kept_of_the_first_run_and_twenty_that_fail_however_many_go_at_once() {
    let rig = with_coin();
    for jobs in [1, 4] {
        let set =
            set(&rig, &format!("coin.json --repetitions 90 --seed 1 -j{jobs} --out {jobs}"), 1);
        let runs = set["runs"].as_array().unwrap();
        let failing = (0..90).filter(|&index| runs[index]["passed"] == false).take(20);
        let mut expected = Vec::from_iter([0].into_iter().chain(failing));
        expected.dedup();
        let names = expected.iter().map(|index| format!("run-{:03}.json", index + 1));
        let named = runs.iter().filter_map(|run| run["directory"].as_str());
        assert!(names.clone().eq(named));
        assert!(names.chain(["runset.json".to_owned()]).eq(rig.list(&jobs.to_string())));
        let last = *expected.last().unwrap();
        let report = rig.read_json(&format!("{jobs}/run-{:03}.json", last + 1));
        assert_eq!(
            (&report["seed"], &report["steps"][0]["job_id"]),
            (&runs[last]["seed"], &(last + 1).into())
        );
    }
    std::fs::create_dir(rig.path("all")).unwrap();
    set(&rig, "coin.json --repetitions 90 --keep all --out all", 1);
    assert_eq!(rig.list("all").len(), 91);
}

#[test]
fn any_name_makes_one_folder_in_the_history() {
    let rig = with_coin();
    rig.write("odd.json", &rig.read("coin.json").replace("\"coin\"", "\"../A: b/ç?\""));
    set(&rig, "odd.json --repetitions 8 --seed 1", 1);
    assert!(rig.list(".wiretrial/runs")[0].starts_with("A-b-ç-2"));
}

#[test]
fn runs_that_listen_on_a_fixed_port_cannot_go_at_once() {
    let (rig, port) = (Rig::new(), free_port());
    write(&rig, "check", json!({}), json!([emulator(port), get(port)]));
    let error = line(&rig.call("run check.json --repetitions 5 -j2 --json", 2), "error");
    assert_eq!(
        (&error["error"]["code"], &error["error"]["node"]),
        (&"run.fixed_port".into(), &"mock".into())
    );
    rig.call("run check.json --repetitions 5 -j1", 0);
}
