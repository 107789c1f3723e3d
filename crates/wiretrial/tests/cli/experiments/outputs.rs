//! JSON lines, reports, the history, JUnit, annotations and frames.

use serde_json::{Value, json};

use super::{emulator, free_port, get, line, lines, with_gate, write};
use crate::rig::{EXECUTABLE, Ended, Rig, assert_contains};

/// Some 4 MB of steps, most of which have left memory when the run ends.
fn write_long(rig: &Rig) {
    let nodes = json!([
        { "id": "start", "type": "start" },
        { "id": "loop", "type": "loop", "max": 1000 },
        { "id": "say", "type": "log", "message": format!("{{{{counter}}}}\n {}", "é".repeat(1500)) },
        { "id": "end", "type": "end" },
    ]);
    let edges = [
        ("start", "loop", "next"),
        ("loop", "say", "body"),
        ("say", "loop", "next"),
        ("loop", "end", "done"),
    ];
    let edges = edges.map(|(from, to, port)| json!({ "from": from, "to": to, "port": port }));
    rig.write(
        "long.json",
        &json!({ "version": 9, "name": "long", "nodes": nodes, "edges": edges }).to_string(),
    );
}

#[test]
fn the_lines_the_result_and_the_report_tell_the_same() {
    let rig = with_gate();
    write_long(&rig);
    for (arguments, code, outcome) in
        [("gate.json -p room=locked", 1, "failed"), ("long.json", 0, "passed")]
    {
        let ended = rig.call(&format!("--json run {arguments} --seed 3"), code);
        assert_eq!(ended.stderr, "");
        let mut kinds: Vec<_> = ended.json_lines().iter().map(|it| it["type"].clone()).collect();
        kinds.dedup();
        assert_eq!(kinds, ["started", "step", "ended", "summary"]);

        let (started, result) = (line(&ended, "started"), line(&ended, "ended"));
        for key in ["job_id", "experiment", "seed", "profile", "overridden", "started_ms", "file"] {
            assert_eq!(started.get(key).expect(key), &result[key], "{key}");
        }
        assert_eq!((&result["outcome"], &result["seed"]), (&outcome.into(), &3.into()));
        assert_eq!(result["overridden"], code == 1);
        let mut steps = lines(&ended, "step");
        steps.iter_mut().for_each(|step| drop(step.as_object_mut().unwrap().shift_remove("type")));
        assert!(result["steps"] == Value::from(steps));

        let path = format!(".wiretrial/runs/run-{}-1.json", started["started_ms"]);
        assert_eq!(result["report_path"].as_str().unwrap().replace('\\', "/"), path);
        let report = rig.read_json(&path);
        assert_eq!((&report["version"], &report["document_version"]), (&5.into(), &9.into()));
        for key in
            ["experiment", "seed", "profile", "params", "ended_ms", "outcome", "error", "steps"]
        {
            assert!(report.get(key).expect(key) == &result[key], "{key}");
        }
    }
}

#[test]
fn steps_go_to_standard_error_and_the_verdict_to_standard_output() {
    let ended = with_gate().call("run gate.json -p room=locked --seed 5", 1);
    assert!(ended.stderr.lines().any(|it| it.contains("say") && it.contains("locked at 1")));
    assert!(!ended.stdout.contains("locked at 1"));
    for phrase in ["FAILED", "check.value_failed", "run gate.json -p room=locked --seed 5"] {
        assert_contains(&ended.stdout, phrase);
    }
}

#[test]
fn with_json_every_problem_is_a_line_and_standard_error_is_silent() {
    let rig = with_gate();
    for (arguments, code) in [
        ("run gate.json --json --seed x", "option.invalid"),
        ("--json run gate.json -m none=1", "matrix.unknown"),
        ("run --json absent", "file.missing"),
        ("replay --json", "store.not_found"),
    ] {
        let ended = rig.call(arguments, 2);
        let error = line(&ended, "error");
        assert_eq!((&error["error"]["code"], &error["exit_code"]), (&code.into(), &2.into()));
        assert_eq!(ended.stderr, "");
    }
}

#[test]
fn the_history_lists_reports_beside_scenarios_whoever_wrote_them() {
    let rig = with_gate();
    rig.call("run lossy.yaml", 0);
    let ours = line(&rig.call("run gate.json --profile Stage --seed 4 --json", 0), "ended");
    let path = ours["report_path"].as_str().unwrap();
    // Its steps are not read, so damage to them does not show.
    rig.write(path, &rig.read(path).replace("\"job_id\"", "?"));
    let theirs = "\u{feff}{\n  \"version\": 6,\n  \"experiment\": \"theirs\",\n  \"steps\": [\n{ \"omitted\": 3 }\n  ],\n  \"outcome\": \"passed\", \"seed\": 8, \"later\": 1 }";
    rig.write(".wiretrial/runs/run-1-1.json", theirs);
    rig.write(".wiretrial/runs/run-2-1.json", "{");

    let listed = rig.call("runs --json", 0);
    let history = listed.json_lines();
    assert_eq!((history.len(), listed.stderr.as_str()), (3, ""));
    let of = |name: &str| history.iter().find(|entry| entry["experiment"] == name).unwrap();
    for key in ["started_ms", "ended_ms", "outcome", "seed", "profile"] {
        assert_eq!(of("gate")[key], ours[key]);
    }
    assert_eq!((&of("theirs")["outcome"], &of("theirs")["seed"]), (&"passed".into(), &8.into()));
    let shown = rig.call("runs", 0);
    assert!(shown.stdout.lines().any(|it| it.contains("run-1-1.json") && it.contains("theirs")));
    assert_contains(&shown.stderr, "run-2-1.json");
    assert_contains(&rig.call("replay run-1-1.json", 2).stderr, "store.not_scenario");
    assert_contains(&rig.call("replay run-3-1.json", 2).stderr, "runs.not_found");
    rig.call("replay last", 0);
}

#[test]
fn junit_has_a_suite_for_each_run_and_a_case_for_each_node() {
    let rig = with_gate();
    rig.call(
        "run gate.json -m 'room=<a>,locked,b' --profile Stage --seed 2 --fail-fast --junit j.xml",
        1,
    );
    let xml = rig.read("j.xml");
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let suites: Vec<_> = junit.descendants().filter(|it| it.has_tag_name("testsuite")).collect();
    let counts = suites.iter().map(|suite| {
        ["name", "tests", "failures"].map(|name| suite.attribute(name).unwrap()).join(" ")
    });
    let expected = ["gate [room=<a>] 4 0", "gate [room=locked] 4 1", "gate.json [room=b] 1 0"];
    assert_eq!(Vec::from_iter(counts), expected);
    let within =
        |suite: usize, tag| suites[suite].descendants().filter(move |it| it.has_tag_name(tag));
    let property = |name| {
        let mut properties = within(1, "property");
        properties
            .find(|it| it.attribute("name") == Some(name))
            .unwrap()
            .attribute("value")
            .unwrap()
    };
    let properties = ["file", "seed", "outcome", "profile", "param.room"].map(property);
    assert_eq!(properties, ["gate.json", "2", "failed", "Stage", "locked"]);
    assert_eq!(rig.read_json(property("report"))["outcome"], "failed");
    assert!(within(1, "testcase").all(|case| case.attribute("classname") == Some("gate")));
    assert_eq!(within(1, "failure").next().unwrap().attribute("type"), Some("check.value_failed"));
    assert!(within(0, "system-out").any(|it| it.text().unwrap().contains("<a> at 1")));
    assert_eq!([1, 2].map(|suite| within(suite, "skipped").count()), [1, 1]);
}

#[test]
fn a_report_is_a_file_for_one_run_and_a_folder_for_several() {
    let rig = with_gate();
    let result = line(&rig.call("run gate.json --json --report copy.json", 0), "ended");
    assert_eq!(rig.read("copy.json"), rig.read(result["report_path"].as_str().unwrap()));
    for (extension, mark) in [("html", "<svg"), ("md", "# gate"), ("xml", "<testcase")] {
        rig.call(&format!("run gate.json --report a.{extension}"), 0);
        assert_contains(&rig.read(&format!("a.{extension}")), mark);
        assert_contains(&rig.read(&format!("a.{extension}")), "A1 at 1");
    }
    rig.call("run gate.json lossy.yaml -m room=a,b --report all --out out", 0);
    assert_eq!(rig.list("all"), ["01-gate.json", "02-gate.json", "03-lossy.json"]);
    assert_eq!(rig.read_json("all/02-gate.json")["params"]["room"], "b");
    assert_eq!(rig.list("out"), ["gate", "gate-2", "lossy"]);
    assert_eq!(rig.call("report out/gate-2 --format json", 0).json()["params"]["room"], "b");

    let before = rig.snapshot("");
    for (arguments, code) in [
        ("gate.json empty --report a.json", "option.report"),
        ("empty --report gate.json", "option.report"),
        ("empty --junit gate.json", "option.report"),
        ("empty --frames gate.json", "option.report"),
        ("empty --out out/gate", "store.occupied"),
    ] {
        assert_contains(&rig.call(&format!("run {arguments}"), 2).stderr, code);
    }
    assert!(rig.snapshot("") == before);
}

#[test]
fn on_github_a_failure_is_also_an_annotation() {
    let rig = with_gate();
    rig.write("a,b.json", &rig.read("gate.json").replace("\"ne\"", "\"eq\""));
    let annotations = |arguments: &str| {
        let shown = Ended::of(rig.command(arguments).env("GITHUB_ACTIONS", "true")).stdout;
        Vec::from_iter(shown.lines().filter(|it| it.starts_with("::")).map(str::to_owned))
    };
    let [failed] = annotations("run a,b.json -m 'room=5%:\n::stop,locked'").try_into().unwrap();
    assert!(failed.starts_with("::error file=a%2Cb.json,line="), "{failed}");
    assert_contains(&failed, "title=a%2Cb.json [room=5%25%3A%0A%3A%3Astop]::open: ");
    let [check] = annotations("run lossy.yaml -p loss=50%").try_into().unwrap();
    assert_contains(&check, "::error file=lossy.yaml,line=11,");
    assert_eq!(annotations("run absent.json").len(), 1);
    assert_eq!(annotations("run a,b.json --json"), [""; 0]);
    assert!(!rig.call("run a,b.json", 1).stdout.contains("::error"));
}

#[test]
fn the_frames_of_all_runs_go_to_one_file() {
    let (rig, bind) = (Rig::new(), format!("127.0.0.1:{}", free_port()));
    let nodes = json!([
        { "id": "send", "type": "udp", "target": bind, "text": "run {{run.id}}" },
        { "id": "wait", "type": "wait_udp", "bind": bind },
    ]);
    write(&rig, "echo", json!({}), nodes);
    let ended = rig.call("run echo.json echo.json --json --frames new/frames.jsonl", 0);
    let text = rig.read("new/frames.jsonl");
    let frames: Vec<Value> = text.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let brief = frames.iter().map(|it| json!([it["seq"], it["job_id"], it["dir"], it["data"]]));
    let [one, two] = ["cnVuIDE=", "cnVuIDI="];
    let expected =
        json!([[1, 1, "tx", one], [2, 1, "rx", one], [3, 2, "tx", two], [4, 2, "rx", two]]);
    assert_eq!(Value::from_iter(brief), expected);
    let matched = lines(&ended, "step").into_iter().filter_map(|step| step["frame"].as_u64());
    assert_eq!(Vec::from_iter(matched), [2, 4]);
}

#[test]
fn a_closed_pipe_loses_neither_the_verdict_nor_the_report() {
    let (rig, port) = (Rig::new(), free_port());
    let check = json!({ "id": "check", "type": "assert_status", "status": 500 });
    write(&rig, "fails", json!({}), json!([emulator(port), get(port), check]));
    write_long(&rig);
    for (arguments, code) in [("fails.json", 1), ("long.json", 0), ("long.json --json", 0)] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = rig.command(&format!("run {arguments}"));
        Ended::of(command.stdout(closed.try_clone().unwrap()).stderr(closed)).with_code(code);
    }
    assert_eq!(rig.call("runs --json", 0).json_lines().len(), 3);
}

#[cfg(unix)]
#[test]
fn a_report_that_cannot_be_written_is_said_so_and_leaves_nothing() {
    let rig = with_gate();
    write_long(&rig);
    rig.call("run empty", 0);
    let before = rig.snapshot("");
    for file in ["gate.json", "long.json"] {
        // Past one block a file takes no more, as on a full disk.
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" run --json {file}");
        let ended = Ended::of(rig.program("sh").args(["-c", &script, EXECUTABLE])).with_code(3);
        let result = line(&ended, "ended");
        assert_eq!(result["outcome"], "passed");
        assert_eq!(
            (&result["report_error"]["code"], result.get("report_path")),
            (&"store.write".into(), None)
        );
        assert!(rig.snapshot("") == before);
    }
}
