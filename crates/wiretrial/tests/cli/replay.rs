//! `wiretrial replay`.

use std::fs;

use serde_json::Value;

use crate::rig::{Rig, assert_contains};

#[track_caller]
fn verdict(rig: &Rig, arguments: &str, code: i32) -> Value {
    rig.call(&format!("replay --json {arguments}"), code).json()["comparison"]["verdict"].take()
}

#[test]
fn a_failed_run_is_reproduced_without_its_scenario_file() {
    let rig = Rig::new();
    let original = rig.call("run lossy.yaml --json -p loss=50% --settle 5ms", 1).json();
    fs::remove_file(rig.path("lossy.yaml")).unwrap();
    assert_eq!(verdict(&rig, "--out again", 0), "reproduced");
    assert_eq!(rig.read_json("again/result.json")["metrics"], original["metrics"]);
    let name = &rig.list(".wiretrial/runs")[0];
    assert_contains(&rig.call(&format!("replay {name}"), 0).stdout, "REPRODUCED");
}

#[test]
fn a_run_with_another_digest_differs() {
    let rig = Rig::new();
    let mut result = rig.call("run lossy.yaml --json --out out", 0).json();
    result["digest"] = "0123456789abcdef".into();
    rig.write("out/result.json", &result.to_string());
    assert_eq!(verdict(&rig, "out", 1), "differs");
}

#[test]
fn a_run_that_kept_no_folder_comes_back_from_its_seed() {
    let rig = Rig::new();
    let mut set = rig.call("run lossy.yaml --json --repetitions 9 --out set", 0).json();
    assert_eq!(set["runs"][6]["directory"], Value::Null);
    assert_eq!(verdict(&rig, "set --run 7 --out seventh", 0), "reproduced");
    let run = rig.read_json("seventh/result.json");
    assert_eq!(run["seed"]["value"], set["runs"][6]["seed"]);
    let lost = set["metrics"].as_array().unwrap().iter().find(|it| it["name"] == "flow.lost");
    assert_eq!(run["metrics"]["flow.lost"], lost.unwrap()["values"][6]);

    set["runs"][6]["digest"] = "0123456789abcdef".into();
    rig.write("set/runset.json", &set.to_string());
    assert_eq!(verdict(&rig, "set --run 7", 1), "differs");
    for arguments in ["set", "set --run 0", "set --run 10", "seventh --run 1"] {
        assert_contains(&rig.call(&format!("replay {arguments}"), 2).stderr, "replay.run");
    }
}

#[test]
fn a_changed_scenario_is_refused() {
    let rig = Rig::new();
    rig.call("run lossy.yaml -p loss=6% --out out", 0);
    assert_eq!(verdict(&rig, "out --scenario lossy.yaml -p loss=6%", 0), "reproduced");
    assert_contains(&rig.call("replay out --scenario lossy.yaml", 2).stderr, "replay.changed");
    rig.write("out/scenario.json", &rig.read("out/scenario.json").replace("10ms", "11ms"));
    assert_contains(&rig.call("replay out", 2).stderr, "replay.changed");
}
