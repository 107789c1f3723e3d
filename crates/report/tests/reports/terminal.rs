use anstream::adapter::strip_str;
use wiretrial_base::{Diagnostic, Location, Seed, Time};
use wiretrial_record::{
    LossDifference, ReplayComparison, ReplayRecord, ReplayVerdict, RunRecord, SetRecord,
};
use wiretrial_report::terminal::{self, Context};
use wiretrial_stats::{Aspect, Check};

use crate::records::{self, location, loss_below, mostly_clean};

fn context(width: usize) -> Context {
    Context {
        variant: None,
        width,
        folder: Some("out".into()),
        repeat: Some("wiretrial run call.yaml -p rtt=40ms".into()),
        replay: "wiretrial replay out".into(),
    }
}

fn run(run: &RunRecord) -> String {
    strip_str(&terminal::run(run, &context(80))).to_string()
}

fn set(set: &SetRecord) -> String {
    strip_str(&terminal::set(set, &context(80))).to_string()
}

fn last_line(text: &str) -> &str {
    text.lines().last().unwrap()
}

#[test]
fn a_failed_run() {
    let named =
        Check { label: "the call can be understood".into(), ..loss_below(5, Aspect::Value) };
    insta::assert_snapshot!(run(&records::run(&[loss_below(2, Aspect::Value), named])));
}

#[test]
fn a_failed_set() {
    let checks = [loss_below(2, Aspect::Value), mostly_clean(), loss_below(1, Aspect::Ci95High)];
    insta::assert_snapshot!(set(&records::set(records::three_bad_runs(), &checks)));
}

#[test]
fn an_undecided_set() {
    insta::assert_snapshot!(set(&records::set([0, 3, 1, 4, 1], &[mostly_clean()])));
}

#[test]
fn a_replay_that_differs() {
    let workloads = vec![LossDifference {
        id: "media".into(),
        lost_original: 31,
        lost_replay: 25,
        only_original: (1..=7).collect(),
        only_replay: vec![40],
        count_only_original: 7,
        count_only_replay: 1,
    }];
    let replay = ReplayRecord {
        format: ReplayRecord::FORMAT.into(),
        version: ReplayRecord::VERSION,
        original: "out".into(),
        replay: "again".into(),
        seed: Seed(21),
        comparison: ReplayComparison {
            verdict: ReplayVerdict::Differs,
            other_machine: false,
            reasons: vec!["media lost other packets".into()],
            provenance: Vec::new(),
            workloads,
        },
    };
    insta::assert_snapshot!(strip_str(&terminal::replay(&replay)));
}

#[test]
fn diagnostics_with_and_without_a_place() {
    let in_template = Diagnostic {
        path: Some("topology.links[0].both".into()),
        chain: vec![location(112, "    - use: radio", "radio")],
        ..Diagnostic::new("key.unknown", "unknown key `dealy`")
            .at(Some(location(7, "    both: { dealy: 20ms }", "dealy")))
            .with_help("did you mean `delay`?")
    };
    let far_along = Location { column: 5012, ..location(1, "\"größe\": -1, \"b\"", "-1") };
    let in_binary = Location { file: "call.pcap".into(), ..location(1, "", "") };
    let diagnostics = [
        in_template,
        Diagnostic::new("value.range", "below zero").at(Some(far_along)),
        Diagnostic::new("data.cut", "the capture is cut short").at(Some(in_binary)),
        Diagnostic::new("file.missing", "there is no call.yaml"),
    ];
    insta::assert_snapshot!(strip_str(&terminal::diagnostics(&diagnostics)));
}

#[test]
fn a_mark_anywhere_is_drawn() {
    for (start, end) in (0..9).flat_map(|start| (0..9).map(move |end| (start, end))) {
        let place = Location { mark: start..end, ..location(0, "é\t東", "é") };
        let text = terminal::diagnostics(&[Diagnostic::new("a.b", "c").at(Some(place))]);
        assert!(text.contains('^'), "{start}..{end}: {text}");
    }
}

#[test]
fn the_last_line_is_the_verdict() {
    let mut record = records::run(&[]);
    assert_eq!(last_line(&run(&record)), "PASSED call: nothing was checked");
    record.passed = false;
    record.failures.push(Diagnostic::new("run.idle", "no link was used"));
    assert_eq!(last_line(&run(&record)), "FAILED call: no link was used");
    record.timing.interrupted_ns = Some(Time::from_millis(1500));
    assert!(last_line(&run(&record)).starts_with("INTERRUPTED call: stopped after 1.5 s of 10 s"));
    let allowed = records::set(records::three_bad_runs(), &[mostly_clean()]);
    assert_eq!(last_line(&set(&allowed)), "PASSED call: 1 check held in 100 runs");
}

#[test]
fn a_large_record_takes_two_screens_and_shows_the_worst() {
    let checks: Vec<_> =
        (0..1000).rev().map(|percent| loss_below(percent, Aspect::Value)).collect();
    let mut record = records::run(&checks);
    record.workloads.extend((1..1000).map(|n| records::flow(&format!("f{n}"), 40 + n / 999)));
    record.directions = vec![record.directions[0].clone(); 1000];
    record.notes = vec!["a note".into(); 1000];
    let text = run(&record);
    assert!(text.lines().count() <= 100, "{text}");
    for expected in
        ["\nmedia ", "  f999 ", "992 more workloads", "< 0%", "4 of 1,000 checks failed"]
    {
        assert!(text.contains(expected), "{expected} in {text}");
    }
    let text = set(&records::huge_set());
    assert!(text.lines().count() <= 50 && text.contains("49,995 more runs"), "{text}");
}

#[test]
fn no_control_character_but_our_styles_gets_through() {
    for width in [0, 80, usize::MAX] {
        let text = terminal::run(&records::hostile_run(), &context(width));
        for code in text.split('\x1b').skip(1) {
            let end = code.trim_start_matches(|it: char| it == '[' || it.is_ascii_digit());
            assert!(end.starts_with('m'), "{code:?}");
        }
        let is_harmful = |it: char| it == '\u{202e}' || it.is_control() && !"\n\x1b".contains(it);
        assert!(!text.contains(is_harmful) && text.contains("␛[2J"), "{text:?}");
    }
}
