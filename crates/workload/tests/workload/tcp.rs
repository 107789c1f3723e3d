use std::cell::Cell;
use std::io;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::Plan;
use wiretrial_host::Host;
use wiretrial_workload::tcp::{self, Control, Findings};

use crate::{WORKLOAD_LINE, names, on_loopback, plan};

/// Every user may choose Reno. Each test has its own `id`, and so its own ports.
fn workload(id: &str, keys: &str) -> String {
    format!("id: {id}, from: a, to: b, cc: reno, {keys}")
}

#[expect(clippy::disallowed_types, reason = "the driver of a run sets its zero")]
async fn try_run(host: &Host, plan: &Plan, control: &Control) -> Result<Findings, Diagnostic> {
    let prepared = tcp::prepare(|_| host.clone(), plan).await?;
    host.set_zero(std::time::Instant::now());
    Ok(prepared.run(control).await?.remove(0))
}

fn run(plan: &Plan) -> Findings {
    on_loopback(async |host| try_run(host, plan, &Control::default()).await.unwrap())
}

/// Runs on a host whose sockets after the first, the listener, are subject to `permit`.
fn run_with_sockets(
    plan: &Plan,
    permit: impl Fn(u32) -> io::Result<()> + 'static,
) -> Result<Findings, Diagnostic> {
    on_loopback(async |host| {
        let made = Cell::new(0);
        let sockets = move |kind: wiretrial_host::SocketKind| {
            if let number @ 1.. = made.replace(made.get() + 1) {
                permit(number)?;
            }
            kind.open().map(Into::into)
        };
        try_run(&host.node(sockets, names()), plan, &Control::default()).await
    })
}

#[test]
fn a_thousand_connections_each_deliver_their_bytes() {
    let keys = "kind: tcp-bulk, bytes: 30000b, connections: 1024, start: 20ms";
    let Findings { whole, bytes_per_bin, transfer, .. } = run(&plan(&workload("many", keys), ""));
    let total = 1024 * 30_000;
    assert_eq!((whole.connections, whole.failed_connections, whole.first_error), (1024, 0, None));
    assert_eq!([whole.bytes_sent, whole.bytes_received, bytes_per_bin.iter().sum()], [total; 3]);
    assert!(whole.transfers.iter().map(|it| it.connection).eq(0..1024));
    assert!(whole.transfers.iter().all(|it| it.ok && it.bytes_received == 30_000));
    let transfer = transfer.unwrap();
    assert!(transfer.start >= Time::from_millis(20));
    assert_eq!(whole.completion_ns, Some(transfer.end - transfer.start));
    let goodput = total as f64 * 8.0 / whole.window_ns.as_secs_f64();
    assert_eq!(whole.goodput.mean_bits_per_second, Some(goodput));
    assert_eq!(whole.congestion, "reno");
    assert!(whole.sent_segments >= 1024 && whole.rtt.is_some() && !whole.stopped);
}

#[test]
fn sending_ends_at_stop_and_all_that_was_sent_arrives() {
    let checks = "expect:\n  checks:\n\
        \x20   - { metric: cut.bytes_received, to: 500ms, value: '> 0' }\n\
        \x20   - { metric: cut.bytes_received, from: 500ms, value: '> 0' }";
    let findings = run(&plan(&workload("cut", "kind: tcp-bulk, bytes: 1000gb, stop: 1s"), checks));
    let Findings { whole, spans, transfer, .. } = findings;
    assert!(whole.stopped && whole.failed_connections == 0 && whole.bytes_sent > 0);
    assert_eq!(whole.bytes_received, whole.bytes_sent);
    assert!(transfer.unwrap().end >= Time::from_secs(1));
    let [(_, early), (_, late)] = &spans[..] else { panic!("{spans:?}") };
    assert_eq!(early.bytes_received + late.bytes_received, whole.bytes_received);
    assert_eq!(early.sent_segments + late.sent_segments, whole.sent_segments);
    assert_eq!(early.window_ns + late.window_ns, whole.window_ns);
    assert_eq!((early.completion_ns, late.completion_ns), (None, whole.completion_ns));
}

#[test]
fn a_stop_finishes_connections_and_giving_up_fails_them() {
    for (id, gives_up) in [("stopped", false), ("abandoned", true)] {
        let keys = "kind: request-response, request: 1b, response: 1gb, connections: 2";
        let keys = if gives_up { keys } else { "kind: tcp-bulk, connections: 2" };
        let plan = plan(&workload(id, keys), "");
        let whole = on_loopback(async |host| {
            let control = Control::default();
            let end = async {
                // By turns and not by time, so that a busy machine changes nothing.
                for _ in 0..100 {
                    tokio::task::yield_now().await;
                }
                if gives_up { control.give_up.raise() } else { control.stop_sending.raise() }
            };
            tokio::join!(try_run(host, &plan, &control), end).0.unwrap().whole
        });
        assert_eq!((whole.connections, whole.failed_connections), (2, 2 * u64::from(gives_up)));
        assert_eq!(whole.goodput.mean_bits_per_second.is_none(), gives_up);
        assert_eq!(whole.requests.map(|it| (it.sent, it.failed)), gives_up.then_some((2, 2)));
    }
}

#[test]
fn an_open_loop_makes_exactly_its_requests() {
    let keys = "kind: request-response, request: 100b, response: 5000b, connections: 3, \
                interval: 10ms, start: 100ms, stop: 1100ms";
    let check = "expect: { checks: [{ metric: open.sent, from: 200ms, to: 450ms, value: '> 0' }] }";
    let Findings { whole, spans, .. } = run(&plan(&workload("open", keys), check));
    let requests = whole.requests.unwrap();
    assert_eq!((requests.sent, spans[0].1.requests.unwrap().sent), (100, 25));
    assert_eq!((whole.connections, whole.failed_connections), (3, 0));
    // A machine that stalls just before `stop` misses the last few.
    assert!(requests.answered > 50);
    assert_eq!(whole.bytes_sent, requests.answered * 100);
    assert_eq!(whole.bytes_received, requests.answered * 5000);
    assert!(requests.latency.unwrap().mean_ns >= requests.round_trip.unwrap().mean_ns);
}

#[test]
fn a_request_that_times_out_counts_in_full_and_its_connection_is_replaced() {
    let keys = "kind: request-response, request: 1gb, response: 1gb, timeout: 5ms, stop: 1s";
    let whole = run(&plan(&workload("late", keys), "")).whole;
    let requests = whole.requests.unwrap();
    assert!(requests.sent > 1 && requests.failed == requests.sent, "{requests:?}");
    // The last one may have been too late for a request.
    assert!((requests.sent..=requests.sent + 1).contains(&whole.connections));
    for spread in [requests.latency.unwrap(), requests.round_trip.unwrap()] {
        assert_eq!([spread.min_ns, spread.max_ns], [Time::from_millis(5); 2]);
    }
    assert_eq!(whole.first_error.unwrap(), "a request had no answer within 5ms");
}

#[test]
fn requests_wait_for_a_connection_and_count_from_when_they_were_due() {
    let keys = "kind: request-response, request: 1b, response: 1b, interval: 10ms, stop: 2s";
    // Three tries fail, 100 ms apart.
    let permit = |number| if number > 3 { Ok(()) } else { Err(io::Error::other("no route")) };
    let whole = run_with_sockets(&plan(&workload("waits", keys), ""), permit).unwrap().whole;
    let requests = whole.requests.unwrap();
    assert_eq!((whole.connections, whole.failed_connections, requests.sent), (4, 3, 200));
    assert!(requests.max_wait_ns >= Time::from_millis(300));
    assert!(requests.latency.unwrap().max_ns > requests.max_wait_ns);
}

#[test]
fn requests_that_never_get_a_connection_fail() {
    let keys = "kind: request-response, request: 1b, response: 1b, interval: 1ms, stop: 300ms";
    let refuse = |_| Err(io::Error::other("no route"));
    let whole = run_with_sockets(&plan(&workload("dead", keys), ""), refuse).unwrap().whole;
    let requests = whole.requests.unwrap();
    assert_eq!((requests.sent, requests.answered, requests.failed), (300, 0, 300));
    assert_eq!(requests.latency.unwrap().min_ns, Time::from_secs(30));
    assert_eq!((whole.goodput.mean_bits_per_second, whole.completion_ns), (None, None));
}

#[test]
fn a_lack_of_sockets_is_not_blamed_on_the_network() {
    let plan = plan(&workload("short", "kind: tcp-bulk, connections: 3"), "");
    let permit = |number| if number < 3 { Ok(()) } else { Err(io::ErrorKind::OutOfMemory.into()) };
    assert_eq!(run_with_sockets(&plan, permit).unwrap_err().code, "tcp.shortage");
}

#[test]
fn a_missing_congestion_control_is_refused_at_its_workload() {
    let plan = plan("id: w, kind: tcp-bulk, from: a, to: b, cc: none", "");
    let problem = run_with_sockets(&plan, |_| Ok(())).unwrap_err();
    assert_eq!(problem.code, "tcp.congestion");
    assert_eq!(problem.location.unwrap().line, WORKLOAD_LINE);
}
