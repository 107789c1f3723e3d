use wiretrial_base::Time;
use wiretrial_record::experiment::RunOutcome;
use wiretrial_runner::Error;

use super::{API, ECHO, ask, get, link};

const CLEAN: &str = "both: { delay: 10ms }";
const WRONG: &str = "{ id: wrong, type: assert_value, value: a, op: eq, expected: b }";
const IDLE: &str = "{ id: idle, type: delay, ms: 50000 }";

#[test]
fn until_ends_the_run_and_stops_the_others() {
    let rig = link(CLEAN).emulator(ECHO).steady(100).with("until: x");
    let run = rig.experiment("x", "start: 1s", &[&ask("")]).experiment("slow", "", &[IDLE]).run();
    let record = run.record();
    assert_eq!(record.timing.ended_early_ns, Some(Time::from_millis(1020)));
    assert_eq!(record.experiments[1].record.outcome, RunOutcome::Stopped);
    assert_eq!((record.passed, run.metric("slow.passed")), (true, 0.0));
    assert_eq!(record.notes, ["`slow` had not finished when the run ended."]);
}

#[test]
fn reaching_the_duration_is_a_timeout_at_the_step_under_way() {
    let rig = link(CLEAN).emulator(ECHO).with("until: x");
    let run = rig.experiment("x", "start: 20s", &[&ask(""), IDLE]).run();
    let [failure] = &run.record().failures[..] else { panic!("{:?}", run.record().failures) };
    assert_eq!((&*failure.code, failure.node.as_deref()), ("run.timeout", Some("idle")));
    assert!(failure.message.contains("40 s"), "{}", failure.message);
    assert!(failure.location.as_ref().unwrap().file.ends_with("x.yaml"));
    assert!(failure.chain[0].file.ends_with("test.yaml"));
    assert!(!run.record().metrics.contains_key("x.elapsed"));
}

#[test]
fn failed_runs_fail_a_set_unless_a_check_counts_them() {
    let set = |check: &str| {
        let rig = link("forward: { loss: 10% }").emulator(ECHO).experiment("x", "", &[&ask("")]);
        let run = rig.with(&format!("expect: {{ repetitions: 200, checks: [{check}] }}")).run();
        assert!(!run.set().failing_seeds.is_empty());
        (run.set().passed, run.set().failures.len())
    };
    assert_eq!(set("{ metric: api.unmatched, value: '< 1' }"), (false, 1));
    assert_eq!(set("{ metric: x.passed, ci95-low: '>= 70%' }"), (true, 0));
    assert_eq!(set("{ metric: x.elapsed, value: '< 1s', share: '>= 70%' }"), (true, 0));
    assert_eq!(set("{ metric: x.elapsed, value: '< 1s', share: '>= 99%' }"), (false, 0));
}

#[test]
fn a_run_that_fails_after_a_step_went_well_still_counts_against_its_checks() {
    for check in [
        "{ metric: x.ask.latency.max, value: '< 1s', share: '>= 50%' }",
        "{ metric: x.ask.latency.max, value: '> 1s', share: '< 50%' }",
        "{ metric: x.ask.attempts, value: '< 2', share: '>= 50%' }",
        "{ metric: x.ask.latency.max, median: '< 1s' }, { metric: x.passed, mean: '>= 0%' }",
    ] {
        for (last, passes) in [(WRONG, false), ("{ id: fine, type: log, message: a }", true)] {
            let rig = link(CLEAN).emulator(ECHO).experiment("x", "", &[&ask(""), last]);
            let run = rig.with(&format!("expect: {{ repetitions: 30, checks: [{check}] }}")).run();
            assert_eq!(run.set().passed, passes, "{check}");
        }
    }
}

#[test]
fn until_does_not_hide_a_branch_that_had_failed() {
    let edges = [("start", "idle"), ("start", "wrong"), ("idle", "end"), ("wrong", "end")];
    let edges = edges.map(|(from, to)| format!("{{ from: {from}, to: {to} }}")).join(", ");
    let nodes = format!("{{ id: start, type: start }}, {IDLE}, {WRONG}, {{ id: end, type: end }}");
    let rig = link(CLEAN).emulator(ECHO).with("until: x").experiment("x", "", &[&ask("")]);
    let rig = rig
        .file("y.yaml", format!("{{ version: 9, name: y, nodes: [{nodes}], edges: [{edges}] }}"));
    let run = rig.workload("id: y, kind: experiment, node: a, file: y.yaml").run();
    assert_eq!(
        (run.record().passed, &*run.record().failures[0].code),
        (false, "check.value_failed")
    );
}

#[test]
fn an_emulator_on_its_nodes_loopback_is_named_as_the_cause() {
    let hidden = format!("{{ name: Api, bind: '127.0.0.1:8080', protocol: {API} }}");
    let rig = link(CLEAN).emulator(API).file("api.yaml", hidden);
    // With nothing on its own node, it would be refused as the file is loaded.
    let rig = rig.workload("id: neighbour, kind: experiment, node: b, file: x.yaml");
    let run = rig.experiment("x", "", &[&get("first", "")]).run();
    let failure = &run.record().failures[0];
    assert_eq!(failure.code, "transport.refused");
    assert!(failure.help.as_ref().unwrap().contains("127.0.0.1:8080"), "{failure:?}");
}

#[test]
fn tls_is_refused_before_the_run_or_when_it_turns_up() {
    for url in ["https://b/", "https://b/{{counter}}"] {
        let step = format!("{{ id: get, type: http, request: {{ method: GET, url: '{url}' }} }}");
        let refusal = link(CLEAN).experiment("x", "", &[&step]).refusal();
        assert!(matches!(refusal, Error::Invalid(_)), "{refusal:?}");
        assert!(refusal.diagnostics()[0].help.as_ref().unwrap().contains("kernel"));
    }
}

#[test]
fn a_port_that_cannot_be_had_is_no_verdict() {
    let wait = "{ id: hear, type: wait_udp, bind: '192.0.2.1:9000' }";
    let refusal = link(CLEAN).experiment("x", "", &[wait]).refusal();
    assert!(matches!(&refusal, Error::Machine(it) if it.code == "wait.bind_failed"), "{refusal:?}");
}
