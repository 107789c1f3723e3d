//! Loads: when their requests go out, what they measure, and when they pass.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use wiretrial_base::{Seed, Time};
use wiretrial_expr::{Draws, Purpose};
use wiretrial_host::{Host, TcpStream};
use wiretrial_record::experiment::{LoadRecord, StepState};
use wiretrial_stats::Metric;

use super::rig::{Run, Trial, any, api, get, graph, ms, steps};

/// The node `it`, with a timeout of 2 s.
fn load_on(path: &str, profile: &str, rest: &str) -> String {
    format!(
        "- {{ id: it, type: http, request: {{ method: GET, url: 'http://b{path}', timeout_ms: 2000 }},
              load: {{ profile: {{ shape: {profile} }}, {rest} }} }}\n"
    )
}

fn constant(rate: u32, seconds: u32, rest: &str) -> String {
    load_on("/", &format!("constant, rate: {rate}, duration_ms: {seconds}000"), rest)
}

fn threshold(metric: &str, op: &str, value: u32) -> String {
    format!("thresholds: [{{ metric: {metric}, op: {op}, value: {value} }}]")
}

/// When each request arrived, and its head.
type Heard = Rc<RefCell<Vec<(Time, String)>>>;

/// With a server on `b` that is no time away, and answers at once unless it is `frozen`.
fn served(trial: Trial, frozen: Range<Time>) -> (Run, Vec<(Time, String)>) {
    async fn serve(host: Host, stream: TcpStream, frozen: Range<Time>, heard: Heard) {
        let (mut stream, mut head) = (BufReader::new(stream), String::new());
        while stream.read_line(&mut head).await.is_ok_and(|length| length > 0) {
            if head.ends_with("\r\n\r\n") {
                heard.borrow_mut().push((host.now(), std::mem::take(&mut head)));
                if frozen.contains(&host.now()) {
                    host.sleep_until(frozen.end).await;
                }
                let answer = b"HTTP/1.1 200 OK\r\nSet-Cookie: id=7\r\nContent-Length: 2\r\n\r\nhi";
                let _ = stream.write_all(answer).await;
            }
        }
    }
    let heard = Heard::default();
    let log = heard.clone();
    let trial = trial.with(|it| it.link = "delay: 0ms").peer(async move |_, b| {
        let (listener, mut tasks) = (b.listen(any(80), None).unwrap(), Vec::new());
        while let Ok((stream, _)) = listener.accept().await {
            tasks.push(b.spawn(serve(b.clone(), stream, frozen.clone(), log.clone())));
        }
    });
    (trial.run(), heard.take())
}

const NEVER: Range<Time> = Time::NEVER..Time::NEVER;

/// That of the step's last event, which the node's record has too.
fn record(run: &Run) -> &LoadRecord {
    let last = run.events.iter().rfind(|event| &*event.node_id == "it").unwrap();
    let node = run.finished.node_records().into_iter().find(|node| node.id == "it").unwrap();
    assert_eq!(last.load, node.load);
    last.load.as_ref().unwrap()
}

/// The requests of `profile` must arrive at `seconds`, to the nanosecond.
#[track_caller]
fn arrives_at(profile: &str, seconds: impl IntoIterator<Item = f64>) -> LoadRecord {
    let (run, heard) = served(steps(&load_on("/", profile, "")), NEVER);
    let (run, seconds) = (run.passes(), Vec::from_iter(seconds));
    assert_eq!([heard.len(), record(&run).ok as usize], [seconds.len(); 2]);
    for (number, ((at, _), due)) in heard.iter().zip(seconds).enumerate() {
        assert!((at.0 as f64 - due * 1e9).abs() <= 1.0, "request {number} at {at}, not {due} s");
    }
    record(&run).clone()
}

fn evenly(from: f64, count: u32, rate: f64) -> impl Iterator<Item = f64> {
    (0..count).map(move |n| from + f64::from(n) / rate)
}

#[test]
fn each_request_goes_out_when_the_area_under_the_rate_reaches_its_number() {
    let flat = arrives_at("constant, rate: 7.5, duration_ms: 3000", evenly(0.0, 23, 7.5));
    assert_eq!((flat.planned, flat.duration_ms, flat.received_bytes), (23, 3000.0, 46));
    arrives_at("constant, rate: 20000, duration_ms: 100", evenly(0.0, 2000, 20_000.0));

    let root = |n: u32| (f64::from(n) * 0.15).sqrt();
    let ramp = arrives_at("ramp, from: 0, to: 40, duration_ms: 3000", (0..60).map(root));
    let bins = Vec::from_iter(ramp.seconds.iter().map(|bin| (bin.planned, bin.sent)));
    assert_eq!(bins, [(7, 7), (20, 20), (33, 33)]);
    arrives_at("ramp, from: 40, to: 0, duration_ms: 3000", (0..60).map(|n| 3.0 - root(60 - n)));

    let levels = evenly(0.0, 10, 20.0).chain(evenly(0.5, 5, 10.0));
    arrives_at("steps, from: 20, step: -10, every_ms: 500, steps: 3", levels);
    let spike = "peak: 100, at_ms: 1000, spike_ms: 200, duration_ms: 2200";
    let around = evenly(0.0, 5, 5.0).chain(evenly(1.0, 20, 100.0)).chain(evenly(1.2, 5, 5.0));
    arrives_at(&format!("spike, base: 5, {spike}"), around);
    arrives_at(&format!("spike, base: 0, {spike}"), evenly(1.0, 20, 100.0));
}

#[test]
fn random_gaps_come_from_the_stream_that_the_format_names() {
    let (mut draws, mut time) = (Draws::new(Seed(7), Purpose::Poisson, "it", 0), 0.0);
    let times = std::iter::from_fn(|| {
        time -= (1.0 - draws.unit()).ln() / 200.0;
        (time < 5.0).then_some(time)
    });
    let record = arrives_at("poisson, rate: 200, duration_ms: 5000", times);
    assert!(record.planned == 1000 && record.sent.abs_diff(1000) < 130, "{}", record.sent);
}

#[test]
fn a_frozen_server_does_not_look_fast() {
    let (run, _) = served(steps(&constant(100, 10, "")), ms(5000)..ms(6000));
    let record = record(&run);
    assert_eq!(
        (record.p50_ms, record.p99_ms, record.max_ms),
        (Some(0.0), Some(900.0), Some(1000.0))
    );
    assert_eq!([4, 5].map(|second| record.seconds[second].p95_ms), [Some(0.0), Some(950.0)]);
    let bands = Vec::from_iter(record.histogram.iter().map(|band| band.count));
    assert_eq!(bands, [900, 0, 0, 1, 1, 3, 5, 10, 30, 50, 0, 0, 0, 0]);
}

#[test]
fn percentiles_are_those_of_all_requests_and_no_average_of_the_seconds() {
    let (run, _) = served(steps(&constant(10, 101, "")), ms(3000)..ms(4000));
    assert_eq!((record(&run).p95_ms, record(&run).seconds[3].p95_ms), (Some(0.0), Some(1000.0)));
}

#[test]
fn a_request_without_room_waits_50_ms_and_is_then_missed_at_its_full_timeout() {
    let frozen = |rest: &str| served(steps(&constant(100, 2, rest)), ms(500)..ms(1000));
    let (run, heard) = frozen("concurrency: 2");
    let run = run.fails("it", "load.missed", &[("missed", "43"), ("concurrency", "2")]);
    let load = record(&run);
    assert_eq!((load.sent, load.error_rate, load.p90_ms), (157, Some(21.5), Some(2000.0)));
    assert_eq!(heard.iter().filter(|(at, _)| *at == ms(1000)).count(), 6);
    assert_eq!(load.histogram[5].count, 3, "those that waited 30, 40 and 50 ms");
    assert!(!run.finished.is_local_fault);
    frozen(&format!("concurrency: 2, {}", threshold("error_rate", "lt", 25))).0.passes();
}

#[test]
fn a_server_that_refuses_freezes_or_answers_503_passes_no_latency_threshold_alone() {
    let under = |limit| constant(10, 1, &threshold("p95_ms", "lt", limit));
    let breach = [("metric", "p95_ms"), ("op", "lt"), ("value", "500"), ("actual", "2000")];
    let refused = steps(&under(500)).run().fails("it", "load.threshold", &breach);
    assert_eq!(Vec::from_iter(record(&refused).statuses.clone()), [("refused".into(), 10)]);
    let frozen =
        served(steps(&under(500)), ms(0)..Time::NEVER).0.fails("it", "load.threshold", &breach);
    assert_eq!(record(&frozen).statuses["timeout"], 10);
    steps(&under(5000)).run().fails("it", "load.none_succeeded", &[]);
    let busy = steps(&(api("{ status: 503 }") + &under(500))).run();
    let busy = busy.fails("it", "load.none_succeeded", &[("sent", "10")]);
    assert_eq!((record(&busy).statuses["503"], record(&busy).thresholds[0].held), (10, true));
}

#[test]
fn a_load_that_sent_nothing_has_no_figures_and_does_not_pass() {
    let rare =
        |rest: &str| steps(&load_on("/", "poisson, rate: 0.1, duration_ms: 100", rest)).run();
    let run = rare(&threshold("error_rate", "lt", 1)).fails("it", "load.no_data", &[]);
    assert_eq!([record(&run).p95_ms, record(&run).rps, record(&run).error_rate], [None; 3]);
    rare("").fails("it", "load.none_succeeded", &[("sent", "0")]);
}

#[test]
fn each_request_is_filled_in_as_a_send_of_a_repeat_is_and_shares_the_cookies() {
    let path = "/{{counter}}/{{uuid}}/{{word}}";
    let before = get("first", "") + "- { id: keep, type: extract, variable: word, from: body }\n";
    let repeat = format!(
        "- {{ id: it, type: http, request: {{ method: GET, url: 'http://b{path}' }},
              repeat: {{ count: 20, interval_ms: 10 }} }}\n"
    );
    let load = load_on(path, "constant, rate: 20, duration_ms: 1000", "");
    let [loaded, repeated] = [load, repeat].map(|node| {
        let (_, heard) = served(steps(&(before.clone() + &node)), NEVER);
        Vec::from_iter(heard.into_iter().map(|(_, head)| head))
    });
    assert_eq!(loaded, repeated);
    assert!(loaded[20].starts_with("GET /20/") && loaded[1].contains("Cookie: id=7"));
}

#[test]
fn a_load_in_a_loop_counts_on_and_its_metrics_cover_every_iteration() {
    let nodes = "- { id: again, type: loop, max: 2 }\n".to_owned()
        + &load_on("/{{counter}}", "constant, rate: 5, duration_ms: 1000", "");
    let (run, heard) = served(graph(&nodes, "start again:body it again:done end"), NEVER);
    assert!(heard[9].1.starts_with("GET /10 "));
    let metrics = run.finished.metrics("");
    let values =
        ["sent", "rps", "error_rate", "latency.max"].map(|it| metrics[&format!("it.{it}")].value);
    assert_eq!((values, record(&run).sent), ([10.0, 5.0, 0.0, 0.0].map(Ok), 5));
    let units = metrics.iter().map(|(name, metric)| (name.clone(), metric.unit));
    assert_eq!(Vec::from_iter(units), run.plan.metric_names());
}

#[test]
fn a_minute_at_1000_a_second_tells_its_progress_each_second() {
    let run = steps(&(api("{ status: 200 }") + &constant(1000, 60, ""))).run().passes();
    assert_eq!(run.times("it", StepState::Load), Vec::from_iter((1..=60).map(|s| s * 1000)));
    let third = run.of("it", StepState::Load).nth(2).unwrap();
    assert!(
        third.detail.starts_with("3 s · sent 298") && third.detail.contains("1000/s"),
        "{third:?}"
    );
    assert_eq!(
        (record(&run).ok, record(&run).rps, record(&run).min_ms),
        (60_000, Some(1000.0), Some(20.0))
    );
    assert_eq!(run.keys("it"), ["loaded"]);
}

#[test]
fn another_branchs_failure_stops_it_within_a_second() {
    let nodes = constant(100, 60, &threshold("p95_ms", "lt", 0))
        + "- { id: fork, type: fork }
           - { id: wait, type: delay, ms: 1505 }
           - { id: bad, type: assert_value, value: a, op: eq, expected: b }\n";
    let trial = graph(&nodes, "start fork:branch1 it end\nfork:branch2 wait bad end");
    let (run, heard) = served(trial, ms(1000)..Time::NEVER);
    let run = run.fails("bad", "check.value_failed", &[]).lasts(2005);
    assert_eq!((heard.len(), run.counts("it")), (151, [1, 1, 0]));
    assert_eq!(run.finished.metrics("")["it.latency.p95"].value, Err(Metric::CUT_SHORT));
}

#[test]
fn the_time_limit_leaves_the_figures_so_far() {
    let trial = steps(&constant(100, 60, "")).with(|it| it.time_limit = ms(1505));
    let run = served(trial, NEVER).0.fails("it", "run.timeout", &[]);
    assert_eq!((record(&run).sent, record(&run).duration_ms), (151, 1505.0));
}
