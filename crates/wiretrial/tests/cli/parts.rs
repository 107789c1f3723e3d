//! `--shard`, `merge` and `--resume`.

use std::fs;

use serde_json::Value;

use crate::rig::{Rig, assert_contains};

/// About half of its runs fail.
const SET: &str = "lossy.yaml -p loss=20% -p rate=80kbit --repetitions 60";
const COIN: &str = r#"
version: 9
name: coin
nodes:
  - { id: start, type: start }
  - { id: toss, type: assert_value, value: "{{random_int(0, 1)}}", op: eq, expected: "1" }
  - { id: end, type: end }
"#;

/// Without what tells how it was made.
fn findings(mut record: Value) -> Value {
    let fields = record.as_object_mut().unwrap();
    fields.retain(|key, _| !["provenance", "resumed"].contains(&key.as_str()));
    record
}

fn run_shards(rig: &Rig, arguments: &str, of: u32) {
    for number in 1..=of {
        rig.call(&format!("run {arguments} --shard {number}/{of} --out parts/{number}"), 0);
    }
}

#[test]
fn merged_shards_are_the_set_that_one_process_makes() {
    let rig = Rig::new();
    let whole = rig.call(&format!("run {SET} --seed 7 --out whole --json"), 1).json();
    assert!(whole["failing_seeds"].as_array().unwrap().len() > 20);
    run_shards(&rig, &format!("{SET} --seed 7"), 3);
    let shard = rig.read_json("parts/2/runset.json");
    assert_eq!((&shard["expect"], &shard["runs"][1]["index"]), (&Value::Null, &4.into()));

    fs::remove_file(rig.path("lossy.yaml")).unwrap();
    let merged = rig.call("merge parts --out merged --json --junit j.xml --report r.md", 1).json();
    assert_eq!(findings(merged), findings(whole));
    assert_eq!(rig.list("merged"), rig.list("whole"));
    assert_contains(&rig.read("j.xml"), "<failure");
    assert_contains(&rig.read("r.md"), "flow.loss_ratio");
    let replay = rig.call("replay merged --run 59 --json", 0).json();
    assert_eq!(replay["comparison"]["verdict"], "reproduced");
}

#[test]
fn shards_of_an_experiment_keep_the_same_reports() {
    let rig = Rig::new();
    rig.write("coin.yaml", COIN);
    let set = "coin.yaml --network 4g --backend sim --repetitions 60 --seed 1";
    rig.call(&format!("run {set} --out whole"), 1);
    run_shards(&rig, set, 2);
    assert!(!rig.call("merge parts/2 parts/1 --out merged", 1).stdout.contains("replay"));
    let [whole, merged] = ["whole", "merged"].map(|it| rig.read_json(&format!("{it}/runset.json")));
    assert_eq!(findings(merged), findings(whole));
    assert_eq!(rig.list("merged"), rig.list("whole"));
}

#[test]
fn merged_shards_are_the_sweep_that_one_process_makes() {
    let rig = Rig::new();
    let sweep = "lossy.yaml --matrix loss=1%,20%,30% --repetitions 5 --seed 3 --keep all";
    rig.call(&format!("run {sweep} --out whole"), 1);
    run_shards(&rig, sweep, 2);
    rig.call(&format!("run {sweep} --shard 2/2 --out parts/2 --resume"), 0);
    assert_eq!(rig.read_json("parts/2/sweep.json")["resumed"], 7);
    rig.call("merge parts --out merged --csv merged.csv", 1);
    assert_contains(&rig.read("merged.csv"), "flow.loss_ratio");
    let [whole, merged] = ["whole", "merged"].map(|it| rig.read_json(&format!("{it}/sweep.json")));
    assert_eq!(findings(merged), findings(whole));
    assert_eq!(rig.list("merged/point-002"), rig.list("whole/point-002"));
}

#[test]
fn a_shard_is_listed_as_one_and_skipped_in_junit() {
    for (matrix, runs) in [("-p loss=50%", 3), ("-m loss=1%,50%", 5)] {
        let rig = Rig::new();
        let shard = format!("lossy.yaml {matrix} --repetitions 5 --seed 1 --shard 1/2");
        rig.call(&format!("run {shard} --junit j.xml"), 0);
        let junit = rig.read("j.xml");
        assert!(junit.contains("<skipped") && !junit.contains("<failure"), "{junit}");
        assert_contains(&rig.call("runs", 0).stdout, "shard 1/2");
        assert_eq!(rig.call("runs --json", 0).json()["runs"], runs);
    }
}

#[test]
fn a_share_of_an_experiments_runs_is_judged_whole_in_shards_and_until_decided() {
    let rig = Rig::new();
    rig.write("coin.yaml", COIN);
    let set = "coin.yaml --seed 1 --repetitions 60 --share";
    rig.call(&format!("run {set} 20% --out held --junit j.xml"), 0);
    let held = rig.read_json("held/runset.json");
    assert!(held["failing_seeds"].as_array().unwrap().len() > 15);
    assert!(!rig.read("j.xml").contains("<failure"));
    let missed = rig.call(&format!("run {set} 90%"), 1).stdout;
    assert!(missed.contains("--share 90%") && !missed.contains("replay"), "{missed}");

    run_shards(&rig, &format!("{set} 20%"), 2);
    assert_eq!(rig.call("merge parts --json", 0).json()["expect"], held["expect"]);
    rig.call(&format!("run {set} 90% --shard 1/2 --out other"), 0);
    assert_contains(&rig.call("merge other parts/2", 2).stderr, "`--share` is");

    for (share, code) in [("20%", 0), ("90%", 1)] {
        let auto =
            format!("run coin.yaml --seed 1 --repetitions auto --share {share} --out {code}");
        rig.call(&auto, code);
        assert_eq!(rig.read_json(&format!("{code}/runset.json"))["stopping"]["reason"], "decided");
    }
    assert_contains(&rig.call("run coin.yaml --share 20%", 2).stderr, "option.needs_set");
}

#[test]
fn there_may_be_more_shards_than_runs() {
    let rig = Rig::new();
    run_shards(&rig, "lossy.yaml --repetitions 5 --seed 1", 6);
    assert_eq!(rig.call("merge parts --json", 0).json()["runs"].as_array().unwrap().len(), 5);
}

#[test]
fn merge_names_the_shards_that_it_refuses() {
    let rig = Rig::new();
    let set = "lossy.yaml --repetitions 6";
    run_shards(&rig, &format!("{set} --seed 1"), 3);
    let refusal = |folders: &str| rig.call(&format!("merge {folders}"), 2).stderr;
    assert_contains(&refusal("parts/2"), "missing: 1/3, 3/3");
    assert_contains(&refusal("parts parts/2"), "shard 2/3 is given twice");
    assert_contains(&refusal("parts nowhere"), "no shard in nowhere");

    rig.write("other.yaml", &rig.read("lossy.yaml").replace("10ms", "11ms"));
    for (name, arguments, difference) in [
        ("seed", format!("{set} --seed 2"), "the seed is 2, not 1"),
        ("param", format!("{set} --seed 1 -p loss=1%"), "loss=1%"),
        ("level", format!("{set} --seed 1 --confidence 90"), "level is 0.9, not 0.95"),
        ("file", "other.yaml --repetitions 6 --seed 1".to_owned(), "the file is not the same"),
    ] {
        rig.call(&format!("run {arguments} --shard 1/3 --out {name}"), 0);
        let problems = rig.call(&format!("merge {name} parts/2 parts/3 --json"), 2).stdout;
        assert_contains(&problems, &format!("shard 1/3 in {name} does not belong"));
        assert_contains(&problems, difference);
    }

    let journal = fs::read(rig.path("parts/3/runs.journal")).unwrap();
    fs::write(rig.path("parts/3/runs.journal"), &journal[..journal.len() - 1]).unwrap();
    assert_contains(&refusal("parts"), "shard 3/3 in parts/3 is unfinished");
    rig.call(&format!("run {set} --seed 1 --shard 3/3 --out parts/3 --resume"), 0);
    rig.call("merge parts", 0);
}

#[test]
fn a_shard_needs_a_seed_a_set_and_a_number_from_one() {
    let rig = Rig::new();
    for (arguments, phrase) in [
        ("--repetitions 5 --shard 1/2", "shard.needs_seed"),
        ("--seed 1 --shard 1/2", "option.needs_set"),
        ("--seed 1 --repetitions 5 --shard 0/2", "from 1/2 to 2/2"),
        ("--seed 1 --repetitions 5 --shard 2", "2/8"),
    ] {
        assert_contains(&rig.call(&format!("run lossy.yaml {arguments}"), 2).stderr, phrase);
    }
}

#[cfg(unix)]
mod resuming {
    use std::io::Write;
    use std::path::PathBuf;
    use std::thread;
    use std::time::Duration;

    use super::*;
    use crate::stopping::{Running, leftovers};

    /// Its events fill the pipe, so it cannot finish while they go unread.
    const LONG: &str = "lossy.yaml -p rate=8kbit --repetitions 2000";

    fn begin<'a>(rig: &'a Rig, arguments: &str) -> Running<'a> {
        Running::until(rig, arguments, |event| event["event"] == "repetition-finished")
    }

    /// The record, and how many runs this command made.
    fn resume(rig: &Rig, arguments: &str) -> (Value, u64) {
        let mut lines = rig.call(&format!("run {arguments} --resume --events"), 1).json_lines();
        let made = lines.iter().filter(|it| it["event"] == "repetition-finished").count();
        (lines.pop().unwrap(), made as u64)
    }

    fn assert_is_whole(rig: &Rig, mut record: Value, arguments: &str) {
        record["seed"]["drawn"] = false.into();
        let whole =
            rig.call(&format!("run {arguments} --json --seed {}", record["seed"]["value"]), 1);
        assert!(findings(record) == findings(whole.json()));
    }

    fn journal_in(rig: &Rig) -> Option<PathBuf> {
        let hidden = rig.list(".wiretrial").into_iter().find(|name| name.contains("partial"))?;
        let journal = rig.path(&format!(".wiretrial/{hidden}/content/runs.journal"));
        journal.metadata().is_ok_and(|it| it.len() > 0).then_some(journal)
    }

    #[test]
    fn an_interrupted_set_goes_on_with_its_drawn_seed() {
        let rig = Rig::new();
        begin(&rig, &format!("{LONG} --out set")).stop("INT").with_code(130);
        let finished = rig.read_json("set/runset.json")["runs"].as_array().unwrap().len() as u64;
        rig.write("set/notes.txt", "mine");

        let text = rig.read("lossy.yaml");
        rig.write("lossy.yaml", &text.replace("10ms", "11ms"));
        let refusal = rig.call(&format!("run {LONG} --out set --resume"), 2);
        assert_contains(&refusal.stderr, "resume.changed");
        rig.write("lossy.yaml", &text);

        let (record, made) = resume(&rig, &format!("{LONG} --out set"));
        assert_eq!((&record["resumed"], made), (&finished.into(), 2000 - finished));
        assert_eq!(rig.read("set/notes.txt"), "mine");
        assert!(!rig.path("set/runs.journal").exists());
        assert_is_whole(&rig, record, LONG);
    }

    #[test]
    fn an_interrupted_sweep_goes_on_to_the_same_points() {
        let rig = Rig::new();
        let sweep = "lossy.yaml -p rate=8kbit -m loss=5%,10%,20% --repetitions 700";
        begin(&rig, sweep).stop("INT").with_code(130);
        let (record, made) = resume(&rig, sweep);
        assert!(made < 2100 && record["resumed"] == 2100 - made, "{made}");
        assert_eq!(rig.list(".wiretrial/runs").len(), 1);
        assert_is_whole(&rig, record, sweep);
    }

    #[test]
    fn a_killed_set_leaves_a_journal_that_outlives_other_runs_and_a_torn_end() {
        let rig = Rig::new();
        let running = begin(&rig, LONG);
        // Once it is stuck on the pipe, the journal comes to hold all that it has finished.
        let mut journals = (0..3000).filter_map(|_| {
            thread::sleep(Duration::from_millis(20));
            journal_in(&rig)
        });
        let journal = journals.nth(10).unwrap();
        assert_contains(&rig.call(&format!("run {LONG} --resume"), 2).stderr, "resume.running");
        running.stop("KILL");
        let mut file = fs::File::options().append(true).open(journal).unwrap();
        file.write_all(&[200, 0, 0, 0, 1, 2, 3, 4, 5]).unwrap();
        rig.call("run lossy.yaml", 0);

        let (record, made) = resume(&rig, LONG);
        assert!(made < 2000 && record["resumed"] == 2000 - made, "{made}");
        assert_eq!(leftovers(&rig), 0);
        assert_is_whole(&rig, record, LONG);
    }
}
