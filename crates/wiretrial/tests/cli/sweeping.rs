//! A matrix of sets: its record, its seeds, and what it refuses.

use serde_json::{Value, json};

use crate::rig::{Rig, assert_contains};

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

fn metric<'a>(point: &'a Value, name: &str) -> &'a Value {
    point["metrics"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

#[test]
fn each_point_is_the_set_that_its_values_and_the_one_drawn_seed_give() {
    let rig = Rig::new();
    let matrix = "-m loss=0,2.5%,40% -m rate=80kbit,0.8mbit";
    let sweep = rig.call(&format!("run --json lossy.yaml {matrix} --repetitions 6 -j 3"), 1).json();
    let axes = json!([
        { "name": "loss", "values": ["0", "2.5%", "40%"], "numbers": [0.0, 0.025, 0.4], "unit": "ratio" },
        { "name": "rate", "values": ["80kbit", "0.8mbit"], "numbers": [8e4, 8e5], "unit": "bits-per-second" },
    ]);
    assert_eq!((&sweep["axes"], &sweep["seed"]["drawn"]), (&axes, &json!(true)));
    assert_eq!(each(&sweep["points"], "passed"), json!([true, true, true, true, false, false]));
    let [folder] = &rig.list(".wiretrial/runs")[..] else { panic!("a sweep is one result") };
    assert_eq!(rig.list(&format!(".wiretrial/runs/{folder}")), ["sweep.json"]);
    assert_eq!(rig.call("report --format json", 0).json(), sweep);

    for point in sweep["points"].as_array().unwrap() {
        let [loss, rate] = ["loss", "rate"].map(|name| point["params"][name].as_str().unwrap());
        let seed = &sweep["seed"]["value"];
        let alone = format!("-p loss={loss} -p rate={rate} --repetitions 6 --seed {seed}");
        let code = i32::from(point["passed"] == false);
        let set = rig.call(&format!("run --json lossy.yaml {alone}"), code).json();
        for key in ["metrics", "expect", "failing_seeds", "outcome"] {
            assert_eq!(point[key], set[key], "{key} of {alone}");
        }
    }
    // A second of packets of 800 bits.
    let sent = |at: usize| &metric(&sweep["points"][at], "flow.sent")["mean"];
    assert_eq!([sent(0), sent(1)], [100.0, 1000.0]);
}

#[test]
fn points_with_different_metrics_keep_their_own_names() {
    let rig = Rig::new();
    let named = rig.read("lossy.yaml").replace("params: {", "params: { id: flow,");
    let named = named.replace("id: flow, kind", "id: \"{id}\", kind");
    rig.write("named.yaml", &named.replace("flow.loss_ratio", "\"{id}.loss_ratio\""));
    let sweep = rig.call("run --json named.yaml -m id=one,two --repetitions 5 -j 1", 0).json();
    assert_eq!(sweep["axes"][0]["numbers"], Value::Null);
    assert_eq!(metric(&sweep["points"][1], "two.sent")["mean"], 1000.0);
}

#[test]
fn a_file_that_asks_for_a_set_is_swept_and_a_failing_point_says_how_to_repeat_it() {
    let rig = Rig::new();
    rig.write("own.yaml", &(rig.read("lossy.yaml") + "  repetitions: 5\n"));
    let ended = rig.call("run own.yaml -m loss=1%,50% --seed 7", 1);
    assert_contains(&ended.stderr, "lossy: a sweep of 2 points, 10 runs, ");
    assert_contains(&ended.stdout, "run own.yaml -p loss=50% --seed 7");
    assert_contains(&rig.call("replay last", 2).stderr, "this is a sweep");
}

#[test]
fn a_set_may_be_asked_for_apart_from_its_checks() {
    let rig = Rig::new();
    let text = rig.read("lossy.yaml");
    rig.write("bound.yaml", &text.replace("value:", "ci95-high:"));
    assert_contains(&rig.call("run bound.yaml", 2).stderr, "check.needs_set");
    assert_contains(&rig.call("validate bound.yaml", 0).stdout, "run it with `--repetitions`");
    assert!(!rig.call("validate lossy.yaml", 0).stdout.contains("--repetitions"));
    rig.call("run bound.yaml --repetitions 5", 0);
    rig.call("run bound.yaml --repetitions auto -p loss=50%", 1);

    let (unchecked, _) = text.split_once("checks:").unwrap();
    rig.write("study.yaml", &format!("{unchecked}repetitions: 5\n"));
    let ended = rig.call("run study.yaml -m loss=1%,50%", 0);
    assert_contains(&ended.stdout, "nothing was checked at 2 points");
}

#[test]
fn a_sweep_with_one_bad_point_or_too_many_runs_nothing() {
    let rig = Rig::new();
    let values = |count: u32| Vec::from_iter((1..=count).map(|it| format!("{it}kbit"))).join(",");
    let losses = Vec::from_iter((0..100).map(|it| format!("{it}%"))).join(",");
    for (matrix, said) in [
        ("-m loss=1%,5ms --repetitions 5".to_owned(), "with loss=5ms: "),
        ("-m los=1%,2% --repetitions 5".to_owned(), "matrix.unknown"),
        ("-m loss=1%,2% --repetitions 2".to_owned(), "option.repetitions"),
        (format!("-m rate={} --repetitions 100000", values(11)), "more than 1000000 runs"),
        (format!("-m rate={} -m loss={losses} --repetitions 5", values(101)), "10100 points"),
    ] {
        assert_contains(&rig.call(&format!("run lossy.yaml {matrix}"), 2).stderr, said);
    }
    assert!(!rig.path(".wiretrial").exists());
}

#[test]
fn a_sweep_has_one_kind_of_interval() {
    let rig = Rig::new();
    rig.write(
        "it.yaml",
        &rig.read("lossy.yaml").replace("checks:", "confidence: '{loss}'\n  checks:"),
    );
    let ended = rig.call("run it.yaml -m loss=90%,99% --repetitions 5", 2);
    assert_contains(&ended.stderr, "matrix.confidence");
}

#[test]
fn a_point_that_keeps_its_files_is_a_set_whose_runs_can_be_replayed() {
    let rig = Rig::new();
    rig.call("run lossy.yaml -m loss=1%,2% --repetitions 5 --keep all --out kept", 0);
    assert_eq!(rig.list("kept"), ["point-001", "point-002", "sweep.json"]);
    rig.call("replay kept/point-002 --run 4", 0);
}

#[test]
fn an_experiment_is_swept_and_its_runs_are_numbered_through() {
    let rig = Rig::new();
    let experiment = json!({
        "version": 9, "name": "count", "params": [{ "name": "bad", "value": "0" }],
        "nodes": [
            { "id": "start", "type": "start" },
            { "id": "it", "type": "assert_value", "value": "{{run.id}}", "op": "ne", "expected": "{{bad}}" },
            { "id": "end", "type": "end" },
        ],
    });
    rig.write("count.json", &experiment.to_string());
    let sweep = rig.call("run --json count.json -m bad=6,7 --repetitions 5", 1).json_lines();
    let points = &sweep[0]["points"];
    assert_eq!(metric(&points[0], "passed")["values"], json!([1.0, 1.0, 1.0, 1.0, 1.0]));
    assert_eq!(metric(&points[1], "passed")["values"], json!([1.0, 0.0, 1.0, 1.0, 1.0]));
}

#[test]
fn single_runs_of_a_matrix_share_a_drawn_seed_and_a_table() {
    let rig = Rig::new();
    let runs = rig.call("run --json lossy.yaml -m loss=1%,100% --csv all.csv", 1).json_lines();
    assert_eq!((runs.len(), &runs[0]["seed"]["drawn"]), (2, &json!(true)));
    assert_eq!(runs[0]["seed"]["value"], runs[1]["seed"]["value"]);
    let (table, seed) = (rig.read("all.csv"), &runs[0]["seed"]["value"]);
    assert!(table.starts_with("loss,seed,metric,value,outcome\n"));
    assert_contains(&table, &format!("\n0.01,{seed},flow.sent,1000,passed\n"));
    assert_contains(&table, &format!("\n1,{seed},flow.lost,1000,failed\n"));
}

#[cfg(unix)]
#[test]
fn a_stopped_sweep_keeps_its_finished_points() {
    // Its events fill the pipe, so it cannot finish while they go unread.
    let arguments = "lossy.yaml -p rate=8kbit -m loss=0%,1%,2%,3%,4%,5% --repetitions 400 -j 1";
    let rig = Rig::new();
    let running = crate::stopping::Running::until(&rig, arguments, |event| {
        event["event"] == "repetition-finished" && event["index"] == 400
    });
    let sweep = running.stop("INT").with_code(130).json_lines().pop().unwrap();
    assert_eq!((&sweep["interrupted"], &sweep["passed"]), (&json!(true), &json!(false)));
    let points = &sweep["points"];
    assert_eq!((&points[0]["runs"], &points[0]["outcome"]), (&json!(400), &json!("passed")));
    assert!(points[1]["runs"].as_u64() > Some(0));
    assert_eq!((&points[5]["runs"], &points[5]["outcome"]), (&json!(0), &json!("undecided")));
}
