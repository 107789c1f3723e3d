//! Each rule refuses a file with one mistake: once, at the place marked `^`, and with a help line.

mod network;
mod workloads;

use crate::{data_folder, sketch, try_load_in};

/// The line and column of each `^` in `text`, and the text without them.
fn unmark(text: &str) -> (Vec<(u32, u32)>, String) {
    let marks = (1..).zip(text.lines()).flat_map(|(line, text)| {
        let offsets = text.match_indices('^').enumerate();
        offsets.map(move |(earlier, (offset, _))| (line, (offset - earlier + 1) as u32))
    });
    (marks.collect(), text.replace('^', ""))
}

/// Each case is a code, and changes to the sketch that are parted by ` | `.
fn assert_refused(cases: &[(&str, String)]) {
    let folder = data_folder();
    let mut failures = Vec::new();
    for (code, changes) in cases {
        let (marks, text) = unmark(&sketch(&changes.split(" | ").collect::<Vec<_>>()));
        let problems = try_load_in(folder.path(), &text).err().unwrap_or_default();
        let places = problems.iter().flat_map(|it| &it.location).map(|at| (at.line, at.column));
        let is_right = places.eq(marks)
            && problems.iter().all(|it| it.code == *code && it.help.is_some() && it.path.is_some());
        if problems.is_empty() || !is_right {
            let found: Vec<_> = problems.iter().map(|it| format!("{} {it}", it.code)).collect();
            failures.push(format!("{code}: {changes}\n  {found:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// The cases, each put in the place of `@` in `frame`.
fn refuse_in(frame: &str, cases: &[(&str, &str)]) {
    let framed = cases.iter().map(|(code, text)| (*code, frame.replace('@', text)));
    assert_refused(&framed.collect::<Vec<_>>());
}

#[test]
fn top_level() {
    refuse_in(
        "@",
        &[
            ("value.range", "version: ^1"),
            ("value.type", "version: ^\"0\""),
            ("name.invalid", "name: ^9lives"),
            ("name.invalid", "name: ^trailing-"),
            ("name.invalid", "name: ^a23456789012345678901234567890123"),
            ("value.type", "seed: ^-1"),
            ("value.type", "seed: ^18446744073709551616"),
            ("value.range", "duration: ^0s"),
            ("value.quantity", "duration: ^10"),
            ("value.unsupported", "backend: ^proxy"),
            ("value.unknown", "backend: ^kernal"),
            ("feature.unknown", "allow-limited: [jitter, ^jiter]"),
            ("key.unsupported", "^matrix: {}"),
            ("key.unsupported", "^mobility: {}"),
            ("key.unsupported", "^repetitions: 5"),
            ("key.unknown", "^timelines: []"),
            ("value.range", "^workloads: []"),
            ("value.type", "workloads: ^{ id: w }"),
            ("value.type", "topology: ^star"),
            ("until.kind", "until: ^w"),
            ("workload.unknown", "until: ^nobody"),
            ("value.range", "measure: { series: { bin: ^10us } }"),
            ("limit.bins", "duration: 1h | measure: { series: { bin: ^1ms } }"),
            ("value.range", "measure: { recovery: { fraction: ^0% } }"),
            ("value.range", "measure: { recovery: { window-bins: ^0 } }"),
            ("value.type", "measure: { packets: ^yes }"),
            ("link.unknown", "measure: { capture: [^m] }"),
            ("name.repeated", "measure: { capture: [l, ^l] }"),
        ],
    );
}

#[test]
fn independent_mistakes_are_reported_together_in_file_order() {
    let text = sketch(&[
        "link: both: { dealy: 5ms, loss: 2 }",
        "workloads: [{ id: w, kind: udp-cbr, from: a, to: bb, rate: fast, packet-size: 9b, stop: 1m }]",
        "timeline: [{ at: 1s, link: l, up: true }]",
        "expect: { checks: [{ metric: w.delay.p98, value: < 1s }] }",
    ]);
    let problems = try_load_in(".".as_ref(), &text).unwrap_err();
    let paths: Vec<_> = problems.iter().map(|problem| problem.path.as_deref().unwrap()).collect();
    let expected = [
        "topology.links[0].both.dealy",
        "topology.links[0].both.loss",
        "workloads[0].to",
        "workloads[0].rate",
        "workloads[0].packet-size",
        "workloads[0].stop",
        "timeline[0].up",
        "expect.checks[0].metric",
    ];
    assert_eq!(paths, expected);
    assert_eq!(problems[0].help.as_deref(), Some("did you mean `delay`?"));
    assert_eq!(problems[2].help.as_deref(), Some("did you mean `b`?"));
}

#[test]
fn a_fault_in_a_template_is_shown_there_with_its_use() {
    let text = sketch(&[
        "templates: { bulk: { params: { to: }, content: { id: x, kind: tcp-bulk, from: a, to: ^\"{to}\" } } }",
        "workloads:\n  - ^{ use: bulk, with: { to: nowhere } }",
    ]);
    let (marks, text) = unmark(&text);
    let [problem] = &try_load_in(".".as_ref(), &text).unwrap_err()[..] else {
        panic!("one problem")
    };
    let lines: Vec<_> = problem.location.iter().chain(&problem.chain).map(|at| at.line).collect();
    assert_eq!(lines, [marks[0].0, marks[1].0]);
    assert_eq!(problem.path.as_deref(), Some("workloads[0].to"));
}
