//! Checks, extraction and the branches that depend on them.

use serde_json::{Value as Json, json};
use wiretrial_format::experiment::plan::Step;

use super::rig::*;

const ORDER: &str = r#"{ status: 201, delay_ms: 60, body: '{"id":9007199254740993,"tags":["a"]}',
                         headers: [[X-Room, Hall B2], [X-Room, second]] }"#;
/// The first 256 KiB are all `a`.
const LONG: &str = "{ body: '{{request.body}}{{request.body}}{{request.body}}{{request.body}}{{request.body}}end' }";

fn after(response: &str, keys: &str) -> Run {
    let body = "a".repeat(if response == LONG { 60_000 } else { 0 });
    let request = format!("{{ method: POST, url: 'http://b/', body: '{body}' }}");
    let nodes =
        format!("- {{ id: post, type: http, request: {request} }}\n- {{ id: it, type: {keys} }}");
    steps(&(api(response) + &nodes)).run()
}

#[test]
fn checks_that_hold_pass() {
    for keys in [
        "assert_status, status: 201",
        "assert_body, contains: '\"tags\"'",
        "assert_header, name: x-ROOM, contains: B2",
        "assert_header, name: X-Room, contains: ''",
        "assert_latency, max_ms: 100",
        "assert_value, value: '7', op: eq, expected: '7.0'",
    ] {
        assert_eq!(after(ORDER, keys).passes().counts("it"), [1, 1, 0]);
    }
    after(LONG, "assert_body, contains: aaa").passes();
}

#[test]
fn each_failure_has_its_code() {
    let cases: [(_, _, _, &[_]); _] = [
        (
            ORDER,
            "assert_status, status: 200",
            "check.status_failed",
            &[("expected", "200"), ("actual", "201")],
        ),
        (ORDER, "assert_body, contains: TAGS", "check.body_missing", &[("text", "TAGS")]),
        (LONG, "assert_body, contains: end", "check.body_truncated", &[]),
        (
            ORDER,
            "assert_header, name: ETag, contains: ''",
            "check.header_missing",
            &[("name", "etag")],
        ),
        (
            ORDER,
            "assert_header, name: X-Room, contains: second",
            "check.header_mismatch",
            &[("actual", "Hall B2")],
        ),
        // One round trip to connect, one to ask, and the emulator's delay.
        (
            ORDER,
            "assert_latency, max_ms: 99",
            "check.latency_failed",
            &[("limit", "99"), ("actual", "100")],
        ),
        (
            ORDER,
            "assert_value, value: '2', op: gt, expected: '10'",
            "check.value_failed",
            &[("op", "gt")],
        ),
        (
            ORDER,
            "assert_value, value: '{{node.id}}', op: lt, expected: '1'",
            "compare.not_numbers",
            &[("value", "it")],
        ),
        (ORDER, "extract, variable: x, from: header, expr: ETag", "extract.header_missing", &[]),
        (LONG, "extract, variable: x, from: body", "extract.truncated", &[]),
        (LONG, "extract, variable: x, from: json, expr: $", "extract.truncated", &[]),
        (LONG, "extract, variable: x, from: regex, expr: end", "extract.truncated", &[]),
        ("{ body: '<p>' }", "extract, variable: x, from: json, expr: $", "extract.not_json", &[]),
        (
            ORDER,
            "extract, variable: x, from: json, expr: 'tags[1]'",
            "extract.json_missing",
            &[("path", "$.tags[1]")],
        ),
        (
            ORDER,
            "extract, variable: x, from: regex, expr: z+",
            "extract.no_match",
            &[("pattern", "z+")],
        ),
    ];
    for (response, keys, code, params) in cases {
        after(response, keys).fails("it", code, params);
    }
}

#[test]
fn a_check_without_a_response_fails() {
    // No valid document has one.
    let trial = steps("- { id: it, type: delay, ms: 0 }");
    let trial = trial.with(|it| it.plan.nodes[1].step = Step::AssertStatus(200));
    trial.run().fails("it", "check.no_response", &[]);
}

#[test]
fn extraction_keeps_types() {
    let cases: [(_, Json); _] = [
        ("status", json!(201)),
        ("header, expr: x-room", json!("Hall B2")),
        ("body", json!(r#"{"id":9007199254740993,"tags":["a"]}"#)),
        ("json, expr: $.id", json!(9007199254740993u64)),
        ("json, expr: tags", json!(["a"])),
        (r"regex, expr: ':(\d{3})'", json!("900")),
        ("regex, expr: 't..s'", json!("tags")),
    ];
    for (from, expected) in cases {
        let run = after(ORDER, &format!("extract, variable: x, from: {from}")).passes();
        assert_eq!(*run.stored("it"), expected);
    }
}

#[test]
fn messages_cut_each_side_to_120_characters() {
    let keys = format!("assert_value, value: {}, op: eq, expected: b", "é".repeat(200));
    after(ORDER, &keys).fails("it", "check.value_failed", &[("value", &("é".repeat(120) + "…"))]);
}

#[test]
fn a_branch_takes_one_output() {
    for (status, key, taken, left) in [(201, "yes", "a", "b"), (200, "no", "b", "a")] {
        let nodes = api(ORDER)
            + &get("get", "")
            + &format!(
                "- {{ id: it, type: branch_status, status: {status} }}
                 - {{ id: a, type: log, message: x }}\n- {{ id: b, type: log, message: x }}"
            );
        let run = graph(&nodes, "start api get it:yes a end\nit:no b end").run().passes();
        assert_eq!(run.details("it"), [format!("{key}: status 201")]);
        assert_eq!([run.counts(taken), run.counts(left)], [[1, 1, 0], [0; 3]]);
    }
}
