//! The bundled templates, and the example files of the format's origin.

use std::io::Write;
use std::path::Path;

use wiretrial_format::experiment::{BundledTemplate, TEMPLATES};
use wiretrial_record::experiment::RunOutcome::{self, Failed, Passed};

use super::rig::*;

/// What the example `name` talks to: a node with an emulator that answers, or that stays silent.
fn peer_of(name: &str, answers: bool) -> Option<String> {
    let (port, protocol, answering, silent) = match name {
        "http-check" | "status-branch" | "parallel-flows" => (8080, "http", "fallback: {}", "fallback: { fault: timeout }"),
        "osc-ping-reply" => (
            9000,
            "osc",
            "rules: [{ address: /ping, to: '127.0.0.1:9001',
                       reply: { address: /pong, args: [{ type: str, value: '{{request.args[0]}}' }] } }]",
            "rules: []",
        ),
        "poll-until-ready" => (
            9000,
            "osc",
            "rules: [{ address: /status, reply: { address: /status, args: [{ type: str, value: ready }] } }]",
            "rules: []",
        ),
        "websocket-echo" => {
            (9001, "websocket", "rules: [{ reply: { kind: text, text: '{{request.text}}' } }]", "rules: []")
        }
        _ => return None,
    };
    Some(emulator(
        "peer",
        port,
        &format!("{protocol}, {}", if answers { answering } else { silent }),
    ))
}

fn run(text: &str, peer: Option<String>) -> Run {
    let trial = document(text).with(|it| it.emulates_on_a = true);
    peer.into_iter().fold(trial, |trial, peer| trial.beside(&peer)).run()
}

#[test]
fn each_template_passes_with_its_peer_and_fails_with_a_silent_one() {
    for BundledTemplate { name, text, is_self_contained, .. } in TEMPLATES.iter() {
        assert_eq!(peer_of(name, true).is_none(), *is_self_contained, "{name}");
        run(text, peer_of(name, true)).passes();
        if !is_self_contained {
            assert_eq!(run(text, peer_of(name, false)).finished.outcome, Failed, "{name}");
        }
    }
}

/// `None`, outside CI, if the corpus is absent.
fn from_corpus(name: &str) -> Option<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus/experiments");
    if !folder.exists() {
        assert!(std::env::var_os("CI").is_none(), "{} is absent", folder.display());
        // The test harness would hide `eprintln!`.
        let notice = format!("skipped: {} is absent\n", folder.display());
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return None;
    }
    Some(std::fs::read_to_string(folder.join(format!("{name}.json"))).unwrap())
}

#[test]
fn the_origins_examples_end_as_they_do_there() {
    let cases: [(_, _, RunOutcome); _] = [
        ("http-check", "check", Failed),
        ("http-check.v3", "check", Failed),
        ("status-branch", "signal", Failed),
        ("parallel-flows", "join", Failed),
        ("parallel-flows.v3", "join", Failed),
        ("osc-ping-reply", "answered", Passed),
        ("osc-ping-reply.v3", "answered", Passed),
        ("poll-until-ready", "ready", Failed),
        ("websocket-echo", "same", Passed),
    ];
    for (file, only_if_answered, if_silent) in cases {
        let Some(text) = from_corpus(file) else { return };
        let name = file.trim_end_matches(".v3");
        let answered = run(&text, peer_of(name, true)).passes();
        assert_eq!(answered.details(only_if_answered).len(), 1, "{file}");
        let silent = run(&text, peer_of(name, false));
        assert_eq!(
            (silent.finished.outcome, silent.details(only_if_answered).len()),
            (if_silent, 0),
            "{file}"
        );
    }
}

#[test]
fn the_origins_examples_take_their_other_paths() {
    let Some(text) = from_corpus("status-branch") else { return };
    run(&text, Some(emulator("peer", 8080, "http"))).passes().lasts(500);

    let busy = peer_of("poll-until-ready", true).map(|peer| peer.replace("ready", "busy"));
    let polled = run(&from_corpus("poll-until-ready").unwrap(), busy).passes().lasts(3000);
    assert_eq!(polled.details("gave_up"), ["127.0.0.1:9000 is still busy after 10 polls"]);
}

#[test]
fn the_origins_examples_that_need_nothing_else_pass() {
    let Some(empty) = from_corpus("empty") else { return };
    run(&empty, None).passes();

    let flaky = run(&from_corpus("flaky-api").unwrap(), None).passes();
    assert_eq!(flaky.details("answered"), ["http://127.0.0.1:18080 answered on attempt 3"]);
    assert_eq!(flaky.finished.emulators[0].counts.hits, [3]);

    // It asks at 0.8 s and every 250 ms, and the emulator is back at 2.3 s.
    let outage = run(&from_corpus("dependency-outage").unwrap(), None).passes().lasts(2550);
    let counts = &outage.finished.emulators[0].counts;
    assert_eq!((counts.down, &*counts.hits), (6, &[1][..]));
}

/// A tick every 50 ms for 8 s, through four phases of 2 s.
#[test]
fn each_of_the_fault_phases_gets_its_share_of_the_ticks() {
    let ours = TEMPLATES.iter().find(|it| it.name == "fault-phases").map(|it| it.text.to_owned());
    for text in ours.into_iter().chain(from_corpus("fault-phases")) {
        let Run { finished, .. } = run(&text, None).passes();
        let relay = &finished.relays[0];
        let phases = relay.phases.iter().map(|it| (&*it.profile, it.from_ms, it.counts.received));
        // The run ends as the last tick is sent, so that one never reaches the relay.
        assert_eq!(
            Vec::from_iter(phases),
            [("lan", 0, 40), ("wifi", 2000, 40), ("offline", 4000, 40), ("lan", 6000, 39)]
        );
        let [lan, wifi, offline, last] = [0, 1, 2, 3].map(|phase| relay.phases[phase].counts);
        assert_eq!((lan.forwarded, offline.forwarded, offline.dropped), (40, 0, 40));
        assert_eq!(wifi.forwarded, 40 - wifi.dropped + wifi.duplicated);
        assert_eq!(last.forwarded, 39);
        assert_eq!(finished.emulators[0].counts.total, relay.counts.forwarded);
    }
}
