//! `--retry` on files, and the one tree and report of a command.

use serde_json::{Value, json};

use super::{line, lines, with_gate, write};
use crate::rig::{Rig, assert_contains};

/// `shaky.json` fails in the first run of a command.
fn with_shaky() -> Rig {
    let rig = with_gate();
    let check = json!({
        "id": "warm", "type": "assert_value", "value": "{{run.id}}", "op": "ne", "expected": "1",
    });
    write(&rig, "shaky", json!({}), json!([check]));
    rig
}

/// The `result` line's children, each as its label and its result.
fn children(result: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let each = result["children"].as_array().unwrap().iter();
    each.map(|it| text(&it["uid"]) + " " + &text(&it["result"])).collect()
}

#[test]
fn a_retry_keeps_the_seed_and_each_attempts_evidence() {
    let rig = with_shaky();
    let ended = rig.call("run shaky.json --json --retry retry_wait=0 --out out", 0);
    let [first, second] = lines(&ended, "ended").try_into().unwrap();
    assert_eq!(first["seed"], second["seed"]);
    let result = ended.json_lines().pop().unwrap();
    assert_eq!([&result["type"], &result["result"]], ["result", "PASSX"]);
    assert_eq!(children(&result), ["shaky FAILED", "shaky [Retry 1] PASSX"]);
    let kept = |at: usize| rig.read_json(result["children"][at]["evidence"].as_str().unwrap());
    assert_eq!([&kept(0)["outcome"], &kept(1)["outcome"]], ["failed", "passed"]);
    assert_eq!(rig.list("out/retry-1").len(), 1);
}

#[test]
fn what_is_flaky_is_listed_and_fails_only_if_asked() {
    let rig = with_shaky();
    for (flag, code) in [("", 0), ("--flaky pass", 0), ("--flaky fail", 1)] {
        let ended = rig.call(&format!("run shaky.json --retry retry_wait=0 {flag}"), code);
        assert_contains(&ended.stdout, "\nshaky passed on retry 1\n");
    }
    rig.call("run gate.json --retry --flaky fail", 0);
}

#[test]
fn only_the_chosen_results_of_the_chosen_files_are_retried() {
    let rig = with_shaky();
    let attempts = |settings: &str| {
        let run = format!("run shaky.json gate.json -p room=locked --json --retry {settings}");
        children(&line(&rig.call(&run, 1), "result")).len()
    };
    assert_eq!(attempts("retries=2 retry_wait=0"), 2 + 3);
    assert_eq!(attempts("retries=0"), 2);
    assert_eq!(attempts("section_results=errored"), 2);
    assert_eq!(attempts("sections=testsection"), 2);
    assert_eq!(attempts(r#"'{"retry_wait": 0, "testcases": {"gate": {"retries": 4}}}'"#), 1 + 5);
}

#[test]
fn what_cannot_come_out_otherwise_is_not_retried() {
    let rig = with_shaky();
    for (file, why) in [
        ("lossy.yaml -p loss=50%", "not retried: it ran wholly in `sim`"),
        ("shaky.json --repetitions 5", "not retried: a set's verdict"),
    ] {
        assert_contains(&rig.call(&format!("run {file} --retry"), 1).stdout, why);
        let result = line(&rig.call(&format!("run {file} --retry --json"), 1), "result");
        assert_eq!(children(&result).len(), 1);
        assert_contains(result["children"][0]["reason"].as_str().unwrap(), why);
    }
}

#[test]
fn files_may_follow_the_settings_and_keep_their_order() {
    let rig = with_gate();
    rig.write("retry.yaml", "retries: 1");
    let ended = rig.call("run gate.json --retry retry.yaml lossy.yaml --json gate.json", 0);
    assert_eq!(children(&line(&ended, "result")), ["gate PASSED", "lossy PASSED", "gate PASSED"]);
    rig.call("run --retry lossy.yaml", 0);
}

#[test]
fn bad_settings_run_nothing() {
    let rig = with_gate();
    for (arguments, message) in [
        ("gate.json --retry retrys=2", "did you mean `retries`?"),
        (r#"gate.json --retry '{"testcases": {"gaet": {}}}'"#, "did you mean `gate`?"),
        ("lossy.yaml --retry retry.yaml", "there is no file"),
        ("--retry retries=2", "there is no file to run"),
        ("--flaky fail", "<FILE>"),
    ] {
        assert_contains(&rig.call(&format!("run {arguments}"), 2).stderr, message);
    }
    assert!(!rig.path(".wiretrial").exists());
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_wait_as_aborted() {
    let rig = with_shaky();
    let arguments = "shaky.json --retry retry_wait=3600";
    let running = crate::stopping::Running::until(&rig, arguments, |it| it["type"] == "ended");
    let ended = running.stop("INT").with_code(130);
    let (result, summary) = (line(&ended, "result"), line(&ended, "summary"));
    assert_eq!([&summary["failed"], &summary["not_started"]], [1, 0]);
    assert_eq!(children(&result), ["shaky FAILED", "shaky [Retry 1] ABORTED"]);
}

#[test]
fn one_report_holds_the_page_of_each_attempt() {
    let rig = with_shaky();
    let run = "run shaky.json lossy.yaml --retry retry_wait=0";
    rig.call(&format!("{run} --report all.html --junit all.xml"), 0);
    let page = rig.read("all.html");
    assert_eq!(page.matches("<article>").count(), 3);
    assert_eq!(page.matches(r#"<figure class="waterfall">"#).count(), 2);
    assert_contains(&page, "shaky [Retry 1]");
    let xml = rig.read("all.xml");
    assert_eq!(
        ["<testsuite ", "<flakyFailure", "<failure"].map(|it| xml.matches(it).count()),
        [2, 1, 0]
    );

    rig.call("run gate.json lossy.yaml -m room=a,locked --report all.md", 1);
    assert_contains(&rig.read("all.md"), "**FAILED**: 3 in all: 2 PASSED, 1 FAILED");
}
