//! The data folder, a result's files, and reports.

use serde_json::{Value, json};

use crate::rig::{Ended, Rig, assert_contains};

#[test]
fn the_files_of_a_run_agree_with_what_it_prints() {
    let rig = Rig::new();
    let result = rig.call("run lossy.yaml --json --packets --bin 100ms --out out", 0).json();
    let files = ["packets-flow.jsonl", "result.json", "scenario.json", "series-flow.jsonl"];
    assert_eq!(rig.list("out"), files);
    assert_eq!(rig.read_json("out/result.json"), result);

    let lines = |name| -> Vec<Value> {
        rig.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let lost = result["workloads"][0]["lost"].as_u64().unwrap();
    let packets = lines("out/packets-flow.jsonl");
    assert_eq!(packets.len(), 1000);
    assert_eq!(packets.iter().filter(|packet| packet["lost"] == true).count() as u64, lost);
    let bins = lines("out/series-flow.jsonl");
    assert_eq!(bins[0]["by_send"]["sent"], 100);
    assert_eq!(bins.iter().map(|bin| bin["by_send"]["lost"].as_u64().unwrap()).sum::<u64>(), lost);
}

#[test]
fn a_set_does_not_depend_on_how_many_runs_go_at_once() {
    let rig = Rig::new();
    let [one, two] = [1, 2].map(|jobs| {
        let mut set = rig
            .call(&format!("run lossy.yaml --json --seed 7 --repetitions 40 -j{jobs}"), 0)
            .json();
        set["provenance"]["started_at"].take();
        set.to_string()
    });
    assert_eq!(one, two);
}

#[test]
fn a_set_keeps_folders_for_its_first_run_and_twenty_that_fail() {
    let rig = Rig::new();
    let folders = |name: &str, options: &str, code| {
        rig.call(&format!("run lossy.yaml --repetitions 30 --out {name} {options}"), code);
        rig.list(name).iter().filter(|name| name.starts_with("run-")).count()
    };
    assert_eq!(folders("passing", "", 0), 1);
    assert_eq!(folders("failing", "-p loss=50%", 1), 20);
    assert_eq!(folders("all", "--keep all", 0), 30);
}

#[test]
fn out_never_replaces_a_result() {
    let rig = Rig::new();
    rig.call("run lossy.yaml --out out", 0);
    let before = rig.snapshot("");
    for arguments in [
        "run lossy.yaml --out out",
        "run lossy.yaml --out out --repetitions 5",
        "run lossy.yaml --out lossy.yaml",
        "replay out --out out",
    ] {
        assert_contains(&rig.call(arguments, 2).stderr, "store.occupied");
    }
    assert!(rig.snapshot("") == before);

    rig.call("run lossy.yaml lossy.yaml --out both", 0);
    assert_eq!(rig.list("both"), ["lossy", "lossy-2"]);
}

#[test]
fn the_history_lists_each_result_and_outlives_a_damaged_one() {
    let rig = Rig::new();
    assert_eq!(rig.call("runs --json", 0).stdout, "");
    rig.call("run lossy.yaml --seed 1", 0);
    rig.call("run lossy.yaml --seed 2 --repetitions 5 -p loss=50%", 1);
    assert_eq!(rig.read(".wiretrial/.gitignore"), "*\n");
    let history = rig.call("runs --json", 0).json_lines();
    let brief = history.iter().map(|it| json!([it["seed"], it["runs"], it["outcome"]]));
    assert_eq!(Value::from_iter(brief), json!([[2, 5, "failed"], [1, 1, "passed"]]));

    rig.write(&format!("{}/runset.json", history[0]["directory"].as_str().unwrap()), "{");
    let listed = rig.call("runs", 0);
    assert_contains(&listed.stdout, "passed");
    assert_contains(&listed.stderr, "store.unreadable");
}

#[test]
fn the_option_for_the_data_folder_wins_over_the_variable() {
    let rig = Rig::new();
    for arguments in ["run lossy.yaml", "run lossy.yaml --data-dir option"] {
        Ended::of(rig.command(arguments).env("WIRETRIAL_DATA_DIR", "variable")).with_code(0);
    }
    assert_eq!(rig.list(""), ["lossy.yaml", "option", "variable"]);
    assert_eq!(["option/runs", "variable/runs"].map(|folder| rig.list(folder).len()), [1, 1]);
}

#[test]
fn a_report_depends_on_the_result_alone() {
    let rig = Rig::new();
    let kinds = [("md", "md", "|"), ("html", "html", "<svg"), ("junit", "xml", "<failure")];
    for options in ["", "--repetitions 5"] {
        for (format, extension, mark) in kinds {
            rig.call(&format!("run lossy.yaml -p loss=50% --report a.{extension} {options}"), 1);
            rig.call(&format!("report --out b.{extension}"), 0);
            let printed = rig.call(&format!("report last --format {format}"), 0).stdout;
            assert_contains(&printed, mark);
            assert_eq!(printed, rig.read(&format!("a.{extension}")));
            assert_eq!(printed, rig.read(&format!("b.{extension}")));
        }
    }
}

#[test]
fn a_result_of_another_version_is_refused() {
    let rig = Rig::new();
    let mut result = rig.call("run lossy.yaml --json --out out", 0).json();
    result["added_later"] = true.into();
    rig.write("out/result.json", &result.to_string());
    rig.call("report out", 0);
    result["version"] = 1.into();
    rig.write("out/result.json", &result.to_string());
    assert_contains(&rig.call("report out", 2).stderr, "version 1");
}

#[test]
fn the_history_keeps_its_order_whenever_its_files_were_written() {
    let rig = Rig::new();
    let text = rig.read("lossy.yaml");
    for (name, out) in [("c", ""), ("a", " --out .wiretrial/runs/mine"), ("d", ""), ("b", "")] {
        rig.write("it.yaml", &text.replacen("name: lossy", &format!("name: {name}"), 1));
        rig.call(&format!("run it.yaml{out}"), 0);
    }
    let listed = rig.call("runs --json", 0).json_lines();
    assert_eq!(Vec::from_iter(listed.iter().map(|it| &it["name"])), ["b", "d", "a", "c"]);
    let last = rig.call("report last", 0).stdout;
    for (entry, seconds) in listed.iter().zip(1..) {
        let record = rig.path(entry["directory"].as_str().unwrap()).join("result.json");
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds * 1000);
        std::fs::File::options().write(true).open(record).unwrap().set_modified(time).unwrap();
    }
    assert_eq!(rig.call("runs --json", 0).json_lines(), listed);
    assert_eq!(rig.call("report last", 0).stdout, last);
}
