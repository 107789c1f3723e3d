//! Loads and relays, in every kind of report.

use anstream::adapter::strip_str;
use serde_json::{Value, json};
use wiretrial_record::experiment::{ExperimentRecord, Timeline};
use wiretrial_record::tree::Node;
use wiretrial_report::{html, junit, markdown, terminal};

use crate::documents::{parse, with_class};
use crate::experiments::context;
use crate::records::HOSTILE;

fn record(text: &str, load: Value) -> ExperimentRecord {
    let phase = |profile, from_ms: u64, counts| json!({ "profile": profile, "from_ms": from_ms, "to_ms": from_ms + 2000, "counts": counts });
    let relay = json!({
        "node": "path", "listen": "127.0.0.1:9010", "target": text,
        "counts": { "received": 80, "forwarded": 40, "dropped": 40, "bytes": 400 },
        "phases": [
            phase(text, 0, json!({ "received": 40, "forwarded": 40, "bytes": 400 })),
            phase("offline", 2000, json!({ "received": 40, "dropped": 40 })),
        ],
    });
    let nodes = json!([{ "id": "path" }, { "id": "browse", "load": load }]);
    serde_json::from_value(json!({ "experiment": "x", "impairments": [relay], "nodes": nodes }))
        .unwrap()
}

/// 100 a second for 1.5 s, of which the last half second is half missed.
fn load(status: &str) -> Value {
    json!({
        "planned": 150, "sent": 125, "ok": 120, "failed": 5, "missed": 25, "duration_ms": 1500,
        "error_rate": 20, "p95_ms": 500.01, "statuses": { "200": 120, status: 5 },
        "seconds": [
            { "planned": 100, "sent": 100, "p95_ms": 10 },
            { "planned": 50, "sent": 25, "missed": 25, "failed": 5, "p95_ms": 900 },
        ],
        "thresholds": [
            { "metric": "p95_ms", "op": "le", "value": 500, "actual": 500.01 },
            { "metric": "error_rate", "op": "lt", "value": 25, "actual": 20, "held": true },
            { "metric": "rps", "op": "ge", "value": 90 },
        ],
    })
}

#[test]
fn the_terminal_and_markdown_have_the_same_figures_and_verdicts() {
    let record = record("lan", load("503"));
    let screen =
        strip_str(&terminal::experiment(&record, &Default::default(), &context())).to_string();
    for text in [screen, markdown::experiment(&record, &Timeline::default()).replace('|', "")] {
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        for row in [
            "✗ p95_ms 500.01 ms <= 500 ms",
            "✓ error_rate 20% < 25%",
            "✗ rps no data >= 90/s",
            "150 125 120 5 25",
            "503 5 4%",
            "path offline 2 s 4 s 40 0 0 B 40 dropped",
        ] {
            assert!(words.contains(row), "no `{row}` in {text}");
        }
    }
}

#[test]
fn junit_has_them_in_the_output_of_their_nodes() {
    let tree = Node::of_experiment(&record("lan", load("503")), &Timeline::default());
    let [relay, load] = [0, 1].map(|node| tree.children[node].output.join("\n"));
    assert!(relay.ends_with("2000 to 4000 ms, offline: received 40, dropped 40"), "{relay}");
    assert!(load.contains("broken: p95_ms <= 500 (500.01)\nheld: error_rate < 25 (20)"), "{load}");
}

#[test]
fn a_short_last_bin_is_plotted_at_its_rate() {
    let page = html::experiment(&record("lan", load("503")), &Timeline::default()).unwrap();
    let page = parse(&page);
    let line = |ink| with_class(&page, "path", ink)[0].attribute("d").unwrap();
    assert_eq!(line("line planned"), "M0.00 0.00H100.00");
    assert_eq!(line("line throughput"), "M0.00 0.00H66.67V50.00H100.00");
}

#[test]
fn users_text_stays_text_and_an_empty_load_is_shown() {
    for load in [load(HOSTILE), json!({}), json!({ "bin_seconds": 0, "seconds": [{}] })] {
        let (record, timeline) = (record(HOSTILE, load), Timeline::default());
        let page = html::experiment(&record, &timeline).unwrap();
        assert!(parse(&page).descendants().all(|it| !it.has_tag_name("script")));
        assert!(!page.contains("NaN"));
        let xml = junit::render(&[Node::of_experiment(&record, &timeline)]).unwrap();
        roxmltree::Document::parse(&xml).unwrap();
    }
}
