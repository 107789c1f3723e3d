use wiretrial_base::Time;
use wiretrial_format::experiment::TEMPLATES;
use wiretrial_record::Backend;
use wiretrial_record::experiment::RunOutcome;

use super::{API, ECHO, ask, get, link};
use crate::rig::{assert_binomial, assert_near};

#[test]
fn a_first_request_takes_two_round_trips_and_the_next_takes_one() {
    let rig = link("both: { delay: 40ms }").emulator(API);
    let run = rig.experiment("x", "start: 2s", &[&get("first", ""), &get("next", "")]).run();
    assert_near(run.metric("x.first.latency.max"), 0.175, 1e-9);
    assert_near(run.metric("x.next.latency.max"), 0.095, 1e-9);
    assert_near(run.metric("x.elapsed"), 0.270, 1e-9);
    assert_eq!(["x.passed", "api.total", "api.hits.1"].map(|it| run.metric(it)), [1.0, 2.0, 2.0]);
    let record = run.record();
    assert_eq!(record.experiments[0].start_ns, Time::from_secs(2));
    assert_eq!(record.timing.ended_early_ns, Some(Time::from_millis(2270)));
    assert!(record.passed && !record.seed.used);
}

#[test]
fn a_lost_syn_costs_one_second() {
    let rig = link("forward: { delay: 40ms, drop: [1] }, reverse: { delay: 40ms }").emulator(API);
    let run = rig.experiment("x", "", &[&get("first", "")]).run();
    assert_near(run.metric("x.first.latency.max"), 1.175, 1e-9);
}

#[test]
fn three_tries_at_a_fifth_lost_each_way_fail_as_often_as_they_should() {
    let mut rig = link("both: { delay: 10ms, loss: 20% }")
        .emulator(ECHO)
        .experiment("x", "", &[&ask("retry: { attempts: 3, delay_ms: 0 }")])
        .with("expect: { repetitions: 10000, checks: [{ metric: x.passed, ci95-low: '>= 90%' }] }");
    rig.options.backend = None;
    let run = rig.run();
    let set = run.set();
    assert_binomial(set.failing_seeds.len() as u64, 10_000, 0.36f64.powi(3));
    assert_eq!((set.backend, set.passed), (Backend::Sim, true));
}

#[test]
fn an_outage_follows_the_scenarios_clock() {
    let flapping = format!("{ECHO}, outage: {{ up_ms: 1000, down_ms: 1000 }}");
    let passes = |start: &str| {
        let rig = link("both: { delay: 10ms }").emulator(&flapping);
        rig.experiment("x", &format!("start: {start}"), &[&ask("")]).run().record().passed
    };
    assert_eq!(["989ms", "990ms", "1989ms", "1990ms"].map(passes), [true, false, false, true]);
}

#[test]
fn the_self_contained_templates_pass_in_virtual_time() {
    let templates: Vec<_> = TEMPLATES.iter().filter(|it| it.is_self_contained).collect();
    assert!(templates.len() >= 3);
    for template in templates {
        let rig = link("both: { delay: 1ms }").file("it.json", template.text);
        let run = rig.workload("id: x, kind: experiment, node: a, file: it.json").run();
        let record = &run.record().experiments[0].record;
        assert_eq!(record.outcome, RunOutcome::Passed, "{}: {:?}", template.name, record.error);
    }
}
