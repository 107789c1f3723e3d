//! The TCP workloads in virtual time.

use std::num::NonZeroUsize;

use wiretrial_base::Time;
use wiretrial_record::{Backend, ReproducibilityClass, TcpMeasures};
use wiretrial_runner::{Control, Destination, Job};

use crate::rig::{MS, Rig, Run, S, assert_accounted_for, assert_near, steady};

/// Of a frame of 1,514 bytes, headers and time stamps leave this share.
const PAYLOAD_SHARE: f64 = 1448.0 / 1514.0;
const SMALL_REQUESTS: &str = "kind: request-response, request: 100b, response: 1000b";

/// A link with these impairments both ways, and the workload `w` with these keys.
fn simulated(duration: &str, impairments: &str, keys: &str) -> Rig {
    let mut rig = Rig::link(duration, &format!("both: {{ {impairments} }}")).flow("w", keys);
    rig.options.backend = Some(Some(Backend::Sim));
    rig
}

fn measures(run: &Run) -> &TcpMeasures {
    &run.record().tcp[0].measures
}

fn goodput(run: &Run) -> f64 {
    measures(run).goodput.mean_bits_per_second.unwrap()
}

#[test]
fn a_first_request_takes_two_round_trips_and_each_later_one_takes_one() {
    let run = simulated("1s", "delay: 25ms", SMALL_REQUESTS).run();
    let measures = measures(&run);
    let requests = measures.requests.as_ref().unwrap();
    let round_trip = requests.round_trip.unwrap();
    assert_eq!(measures.transfers[0].established_ns, Some(Time(50 * MS)));
    assert_eq!([round_trip.min_ns.0, round_trip.max_ns.0], [50 * MS; 2]);
    assert_eq!((requests.answered, requests.failed), (1000 / 50 - 1, 0));
    assert_eq!(measures.bytes_received, 19 * 1000);
    assert_accounted_for(&run);
}

#[test]
fn a_lost_syn_costs_one_second() {
    let completion = |events: &[&str]| {
        let run =
            simulated("5s", "delay: 25ms", "kind: tcp-bulk, bytes: 1000b").timeline(events).run();
        let completion = measures(&run).completion_ns.unwrap();
        assert_eq!(run.record().timing.ended_early_ns, Some(completion));
        completion.0
    };
    assert_eq!(completion(&[]), 75 * MS);
    let loses_the_first = [
        "at: 0s, link: l, set: { forward: { loss: 100% } }",
        "at: 1ms, link: l, set: { forward: { loss: 0% } }",
    ];
    assert_eq!(completion(&loses_the_first), S + 75 * MS);
}

#[test]
fn bulk_flows_fill_the_link_but_for_their_headers() {
    for keys in ["cc: cubic", "cc: reno", "connections: 8"] {
        let run =
            simulated("20s", "rate: 10mbit, delay: 10ms", &format!("kind: tcp-bulk, {keys}")).run();
        // The handshake and slow start leave the link idle for under 0.2 s.
        assert_near(goodput(&run) / (10e6 * PAYLOAD_SHARE), 0.995, 0.005);
        let measures = measures(&run);
        assert_eq!(
            (measures.bytes_received, measures.failed_connections),
            (measures.bytes_sent, 0)
        );
        assert_accounted_for(&run);
    }
}

#[test]
fn tcp_takes_what_a_generated_flow_leaves() {
    let rig =
        simulated("20s", "rate: 8mbit, delay: 10ms", "kind: tcp-bulk").flow("u", &steady(250));
    let run = rig.run();
    let flow = &run.flow("u").measures;
    assert_eq!(flow.sent, 5000);
    // All that was sent in the phase has crossed by the time it has settled.
    let seconds = measures(&run).window_ns.as_secs_f64();
    let left = 8e6 - flow.received as f64 * 8000.0 / seconds;
    assert_near(goodput(&run) / (left * PAYLOAD_SHARE), 0.99, 0.01);
    assert_accounted_for(&run);
}

#[test]
fn spans_and_recoveries_see_an_outage() {
    let run = simulated("12s", "rate: 2mbit, delay: 10ms", "kind: tcp-bulk")
        .timeline(&["at: 4s, link: l, down: true", "at: 6s, link: l, up: true"])
        .with("expect: { checks: [{ metric: w.bytes_received, from: 4100ms, to: 6s, value: '<= 0' }] }")
        .run();
    assert!(run.record().passed, "{:?}", run.record().expect);
    assert_eq!(measures(&run).failed_connections, 0);
    assert!(!run.record().tcp[0].recoveries.is_empty());
}

#[test]
fn a_transfer_over_a_link_that_died_is_given_up_when_settling_ends() {
    let dying = || {
        simulated("2s", "rate: 2mbit, delay: 10ms", "kind: tcp-bulk")
            .timeline(&["at: 1s, link: l, down: true"])
    };
    for (rig, settled) in [(dying(), 120 * S), (dying().settle(3 * S), 3 * S)] {
        let run = rig.run();
        assert_eq!(run.record().timing.settle_ns.0, settled);
        assert_eq!(measures(&run).failed_connections, 1);
        assert_accounted_for(&run);
    }
}

#[test]
fn traffic_that_takes_no_time_is_an_error_that_names_its_task() {
    let rig = simulated("1s", "delay: 0s", SMALL_REQUESTS);
    let folder = tempfile::tempdir().unwrap();
    let destination = Destination::Folder(folder.path().join("result"));
    let job = Job::new(rig.scenario(), &rig.options).unwrap();
    let error = job.run(&destination, &Control::default(), &|_| {}).err().unwrap();
    let problem = &error.diagnostics()[0];
    assert_eq!(problem.code, "sim.spinning");
    assert!(
        problem.message.contains("requests") && problem.message.ends_with("on `a`"),
        "{problem:?}"
    );
}

#[test]
fn one_seed_gives_the_same_bytes_in_a_thousand_runs_with_any_jobs() {
    let set = |jobs| {
        let mut rig =
            simulated("1s", "rate: 5mbit, delay: 5ms, loss: 3%", "kind: tcp-bulk, bytes: 30kb")
                .flow("r", &format!("{SMALL_REQUESTS}, connections: 2"));
        rig.options.repetitions = Some(1000);
        rig.options.jobs = NonZeroUsize::new(jobs);
        let run = rig.run();
        assert!(run.set().seed.loss_reproducible && run.set().seed.used);
        assert_eq!(run.set().runs.iter().filter(|run| run.directory.is_some()).count(), 1);
        assert!(run.set().runs.windows(2).all(|pair| pair[0].digest != pair[1].digest));
        let text = serde_json::to_string(run.set()).unwrap();
        text.replace(&run.set().provenance.started_at, "")
    };
    assert!(set(1) == set(5));
}

#[test]
fn without_chance_a_set_is_all_one_run() {
    let mut rig = simulated("1s", "rate: 5mbit, delay: 5ms", "kind: tcp-bulk, connections: 3");
    assert_eq!(rig.run().record().reproducibility.class, ReproducibilityClass::Exact);
    rig.options.repetitions = Some(5);
    let run = rig.run();
    assert!(!run.set().seed.used);
    assert!(run.set().runs.iter().all(|it| it.digest == run.set().runs[0].digest));
    assert!(run.set().notes.iter().any(|note| note.contains("one run")), "{:?}", run.set().notes);
}
