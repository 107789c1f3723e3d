//! A run's metrics, and whose fault a failure is.

use wiretrial_host::{Host, TcpOptions};
use wiretrial_record::experiment::RunOutcome;
use wiretrial_stats::Metric;

use super::rig::*;

const CUT_SHORT: Result<f64, &str> = Err(Metric::CUT_SHORT);

/// Also holds the names and units to those that the plan gave beforehand.
fn values<const N: usize>(run: &Run, names: [&str; N]) -> [Result<f64, &'static str>; N] {
    let metrics = run.finished.metrics("it");
    let given = metrics.iter().map(|(name, metric)| (name.clone(), metric.unit));
    let promised =
        run.plan.metric_names().into_iter().map(|(name, unit)| (format!("it.{name}"), unit));
    assert_eq!(Vec::from_iter(given), Vec::from_iter(promised));
    names.map(|name| metrics[&format!("it.{name}")].value)
}

fn impatient(id: &str, rest: &str) -> String {
    let request = "{ method: GET, url: 'http://b/', timeout_ms: 500 }";
    format!("- {{ id: {id}, type: http, request: {request}, {rest} }}\n")
}

#[test]
fn an_attempt_without_an_answer_counts_as_its_timeout() {
    let retry = "retry: { attempts: 2, delay_ms: 0 }";
    let run = steps(&(api("{ fault: reset }, {}") + &impatient("get", retry))).run().passes();
    let names =
        ["passed", "elapsed", "get.attempts", "get.latency.min", "get.latency.max", "api.hits.1"];
    assert_eq!(values(&run, names), [1.0, 0.08, 2.0, 0.04, 0.5, 2.0].map(Ok));
    assert_eq!(run.finished.metrics("")["get.executions"].value, Ok(1.0));

    let record = &run.finished.node_records()[2];
    assert_eq!((&*record.id, &*record.type_name, record.attempts), ("get", "http", 2));
    assert_eq!(record.latency_ns.unwrap().mean, ms(270));
}

#[test]
fn what_a_failed_run_did_not_finish_is_cut_short() {
    let run = steps(&(impatient("first", "") + &impatient("second", ""))).run();
    let names = [
        "passed",
        "first.latency.max",
        "first.failures",
        "elapsed",
        "second.latency.max",
        "second.attempts",
    ];
    assert_eq!(values(&run, names), [Ok(0.0), Ok(0.5), Ok(1.0), CUT_SHORT, CUT_SHORT, CUT_SHORT]);

    let repeat = "repeat: { count: 2, interval_ms: 10 }";
    let trial = steps(&(api("{}, { fault: timeout }") + &impatient("get", repeat)));
    let run = trial.with(|it| it.time_limit = ms(200)).run();
    assert_eq!(values(&run, ["get.latency.max"]), [CUT_SHORT]);
}

#[test]
fn a_step_that_a_passing_run_went_round_has_no_latency() {
    let nodes = get("get", "") + "- { id: pick, type: branch_value, value: a, op: empty }";
    let run = graph(&nodes, "start pick:yes get end\npick:no end").run().passes();
    assert_eq!(
        values(&run, ["get.executions", "get.latency.p50"]),
        [Ok(0.0), Err("the step did not run")]
    );
}

#[test]
fn a_fault_of_this_machine_is_neither_retried_nor_measured() {
    let trial = steps(&get("get", "retry: { attempts: 3, delay_ms: 10 }")).peer(async |a, _| {
        let _every_port =
            Vec::from_iter((1024..=65535).filter_map(|port| a.listen(any(port), None).ok()));
        std::future::pending().await
    });
    let run = trial.run().fails("get", "transport.exhausted", &[]);
    assert!(run.finished.is_local_fault);
    assert_eq!((run.counts("get"), run.tally("get").latency.count()), ([1, 1, 1], 0));
}

#[test]
fn an_emulator_that_turned_connections_away_voids_the_run() {
    let nodes = emulator("device", 80, "tcp") + "- { id: nap, type: delay, ms: 1000 }";
    let crowd = async |a: Host, b: Host| {
        a.sleep(ms(1)).await;
        let device = address_of(&a, "b", 80).await;
        let mut held = Vec::new();
        // One more than an emulator takes, from two hosts since one has too few ports.
        for host in [&a, &b].into_iter().cycle().take(50_001) {
            held.push(host.connect(device, TcpOptions::default()).await.unwrap());
        }
        std::future::pending().await
    };
    let run = steps(&nodes).with(|it| it.link = "delay: 0ms").peer(crowd).run();
    let (error, finished) = (run.error(), &run.finished);
    assert_eq!((&*error.code, &*error.params["count"]), ("emulator.overloaded", "1"));
    assert_eq!((finished.outcome, finished.is_local_fault), (RunOutcome::Failed, true));
}
