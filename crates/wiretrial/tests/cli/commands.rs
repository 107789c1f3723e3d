//! What takes more than one call, or more than a file, to check.

use serde_json::{Value, json};

use crate::rig::{Ended, Rig, assert_contains};

#[test]
fn the_starter_runs_and_names_the_schema_beside_it() {
    let rig = Rig::new();
    for (arguments, folder) in [("init", "."), ("init new/", "new"), ("init other", "other")] {
        rig.call(arguments, 0);
        assert_contains(&rig.read(&format!("{folder}/scenario.yaml")), "=wiretrial.schema.json");
        rig.call(&format!("run {folder}/scenario.yaml"), 0);
    }
    let schema = rig.call("schema", 0).json();
    assert_eq!(schema, rig.read_json("wiretrial.schema.json"));
    assert_eq!(schema["$schema"], "https://json-schema.org/draft/2020-12/schema");
}

#[test]
fn a_scenario_is_never_written_over() {
    let rig = Rig::new();
    rig.write("long.json", &rig.call("expand lossy.yaml --json", 0).stdout);
    rig.call("run lossy.yaml", 0);
    let before = rig.snapshot("");
    for (arguments, code) in [
        ("init lossy.yaml", "init.exists"),
        ("run --junit lossy.yaml long.json", "option.report"),
        ("run --report long.json lossy.yaml", "option.report"),
        ("report --out lossy.yaml", "option.report"),
    ] {
        assert_contains(&rig.call(arguments, 2).stderr, code);
    }
    assert!(rig.snapshot("") == before);
}

#[test]
fn an_expanded_scenario_keeps_its_hash() {
    let rig = Rig::new();
    rig.write("long.yaml", &rig.call("expand lossy.yaml", 0).stdout);
    rig.write("long.json", &rig.call("expand lossy.yaml --json", 0).stdout);
    rig.write("other.yaml", &rig.call("expand lossy.yaml -p loss=6%", 0).stdout);
    let files = rig.call("validate --json lossy.yaml long.yaml long.json other.yaml", 0);
    let hashes: Vec<_> = files.json_lines().iter().map(|file| file["hash"].clone()).collect();
    assert_eq!(Vec::from_iter(hashes.iter().map(|it| *it == hashes[0])), [true, true, true, false]);
}

#[test]
fn the_worst_file_gives_the_exit_code_and_all_files_run() {
    let rig = Rig::new();
    rig.write("fails.yaml", &rig.read("lossy.yaml").replace("loss: 5%", "loss: 50%"));
    rig.write("broken.yaml", "version: 0\n");
    rig.call("run lossy.yaml lossy.yaml", 0);
    let tally = "1 of 2 files passed\n  did not pass: fails.yaml\n";
    assert!(rig.call("run fails.yaml lossy.yaml", 1).stdout.ends_with(tally));
    // A folder cannot be made below a file, which is the machine's refusal.
    assert_eq!(rig.call("run fails.yaml --junit lossy.yaml/junit.xml", 3).stdout, "");
    rig.call("run fails.yaml broken.yaml --junit lossy.yaml/junit.xml", 2);

    let ended = rig.call("run broken.yaml fails.yaml lossy.yaml --json --junit junit.xml", 2);
    let verdicts = ended.json_lines().into_iter().map(|it| json!([it["valid"], it["passed"]]));
    assert_eq!(Value::from_iter(verdicts), json!([[false, null], [null, false], [null, true]]));
    let xml = rig.read("junit.xml");
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let suites = junit.descendants().filter(|node| node.has_tag_name("testsuite"));
    let counts = suites.map(|it| ["errors", "failures"].map(|name| it.attribute(name).unwrap()));
    assert_eq!(Vec::from_iter(counts), [["1", "0"], ["0", "1"], ["0", "0"]]);
}

#[test]
fn the_command_that_a_failure_prints_repeats_it() {
    let rig = Rig::new();
    let shown = rig.call("run lossy.yaml -p 'loss=50 %' --settle 5ms --out first", 1).stdout;
    let (_, rest) = shown.split_once("wiretrial run ").unwrap();
    let again = rig.call(&format!("run --json {}", rest.lines().next().unwrap()), 1).json();
    assert_eq!(again["digest"], rig.read_json("first/result.json")["digest"]);
}

#[test]
fn show_gives_the_path_of_an_expose() {
    let rig = Rig::new();
    let scenario = "{ version: 0, name: door, duration: 1s, \
        topology: { chain: { nodes: [a, r, b] } }, \
        workloads: [{ id: way-in, kind: expose, node: b, to: 'a:80', listen: 0 }] }";
    rig.write("door.yaml", scenario);
    let shown = rig.call("show door.yaml", 0).stdout;
    assert!(shown.lines().any(|it| it.contains("way-in") && it.contains("b → r → a")), "{shown}");
}

#[test]
fn events_come_before_the_result() {
    let rig = Rig::new();
    let kinds = |arguments| {
        let lines = rig.call(arguments, 0).json_lines();
        let kind = |line: &Value| line.get("event").unwrap_or(&line["format"]).clone();
        Value::from_iter(lines.iter().map(kind).filter(|kind| kind != "progress"))
    };
    assert_eq!(
        kinds("run lossy.yaml --events"),
        json!([
            "provisioned",
            "receivers-ready",
            "started",
            "settling",
            "collecting",
            "tearing-down",
            "finished",
            "wiretrial-result"
        ])
    );
    let runs = ["repetition-started", "repetition-finished"].repeat(5);
    assert_eq!(
        kinds("run lossy.yaml --events --repetitions 5 --jobs 1"),
        json!([&["set-started"][..], &runs, &["finished", "wiretrial-runset"]].concat())
    );
}

#[test]
fn colour_reaches_a_pipe_only_by_force() {
    let rig = Rig::new();
    for (arguments, code) in [("run lossy.yaml", 0), ("run absent.yaml", 2), ("runs", 0)] {
        let is_coloured = |variable| {
            let ended = Ended::of(rig.command(arguments).env(variable, "1")).with_code(code);
            (ended.stdout + &ended.stderr).contains('\x1b')
        };
        assert_eq!(["CLICOLOR", "CLICOLOR_FORCE"].map(is_coloured), [false, true], "{arguments}");
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_exit_code_nor_the_result() {
    let rig = Rig::new();
    for (arguments, code) in [
        ("run lossy.yaml", 0),
        ("run lossy.yaml --events -p loss=50%", 1),
        ("report --format html", 0),
        ("schema", 0),
        ("completions bash", 0),
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(Ended::of(rig.command(arguments).stdout(closed)).with_code(code).stderr, "");
    }
    assert_eq!(rig.list(".wiretrial/runs").len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_is_lost_is_the_fault_of_the_machine() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let ended = Ended::of(Rig::new().command("run lossy.yaml --json").stdout(full)).with_code(3);
    assert_contains(&ended.stderr, "machine.output");
}
