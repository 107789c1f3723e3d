//! Retry and Repeat.

use wiretrial_base::{Seed, Time};
use wiretrial_expr::{Draws, Purpose};
use wiretrial_record::experiment::StepState;

use super::rig::*;

/// Sends to `b:9000` and waits 100 ms for the answer.
fn ask(text: &str, rest: &str) -> String {
    format!(
        "- {{ id: ask, type: udp, target: 'b:9000', text: '{text}',
              reply: {{ bind: '0.0.0.0:9001', timeout_ms: 100 }}, {rest} }}\n"
    )
}

#[test]
fn pauses_are_fixed_or_double() {
    for (backoff, retries, end) in
        [("fixed", [100, 250, 400], 550), ("exponential", [100, 250, 450], 750)]
    {
        let retry = format!("retry: {{ attempts: 4, delay_ms: 50, backoff: {backoff} }}");
        let run = steps(&ask("x", &retry)).run().fails("ask", "wait.timeout", &[]).lasts(end);
        assert_eq!(run.times("ask", StepState::Retry), retries);
        assert_eq!(run.counts("ask"), [1, 4, 1]);
        let first = run.of("ask", StepState::Retry).next().unwrap();
        assert_eq!(first.error.as_deref(), Some(run.error()));
        assert_eq!(first.detail, "attempt 1 of 4 failed, again in 50 ms");
    }
}

#[test]
fn a_retry_sends_the_same_bytes_again() {
    let trial = steps(&ask("{{uuid}} {{counter}} {{now}}", "retry: { attempts: 3, delay_ms: 0 }"));
    let trial = trial.peer(async |_, b| {
        let socket = b.bind_udp(any(9000)).unwrap();
        let (first, second) = (socket.receive().await.unwrap(), socket.receive().await.unwrap());
        assert_eq!(first, second);
        socket.send_to(b"ok", second.1).await.unwrap();
    });
    let run = trial.run().passes().lasts(120);
    assert_eq!((run.counts("ask"), &run.stored("ask")["ms"]), ([1, 2, 0], &20.into()));
}

#[test]
fn a_late_answer_to_one_attempt_does_not_answer_the_next() {
    let trial = steps(&ask("x", "retry: { attempts: 2, delay_ms: 50 }"));
    trial.hearing(&[(120, "late")]).run().fails("ask", "wait.timeout", &[("unmatched", "0")]);
}

#[test]
fn a_wait_that_is_retried_keeps_its_starting_instant() {
    let trial = steps(
        "- { id: hear, type: wait_udp, bind: '0.0.0.0:9001', timeout_ms: 100,
             retry: { attempts: 2, delay_ms: 50 } }",
    );
    let run = trial.hearing(&[(120, "in the pause")]).run().passes().lasts(150);
    assert_eq!(run.stored("hear")["ms"], 120);
}

#[test]
fn what_is_no_failed_attempt_is_not_retried() {
    const RETRY: &str = "retry: { attempts: 3, delay_ms: 10 }";
    let run = steps(&(api("{ status: 503 }") + &get("get", RETRY))).run().passes();
    assert_eq!(run.counts("get"), [1, 1, 0]);

    let wait = format!("- {{ id: hear, type: wait_udp, bind: '0.0.0.0:9001', {RETRY} }}");
    let run = graph(&wait, "start hear:matched end\nhear:timeout end").run().passes();
    assert_eq!(run.counts("hear"), [1, 1, 0]);

    let first = "- { id: first, type: wait_udp, bind: '0.0.0.0:9001' }\n".to_owned();
    let run = steps(&(first + &ask("{{reply.absent}}", RETRY))).hearing(&[(10, "x")]).run();
    let run = run.fails("ask", "template.no_field", &[]);
    assert_eq!((run.counts("ask"), run.tally("ask").latency.count()), ([1, 1, 1], 0));
}

#[test]
fn listed_statuses_count_as_failures() {
    let run = |attempts| {
        let retry =
            format!("retry: {{ attempts: {attempts}, delay_ms: 10, on_status: [429, 503] }}");
        let check = "- { id: check, type: assert_status, status: 500 }";
        let api = api("{ status: 503 }, { status: 429 }, { status: 500 }");
        steps(&(api + &get("get", &retry) + check)).run()
    };
    assert_eq!(run(5).passes().counts("get"), [1, 3, 0]);
    run(2).fails("get", "http.status_retried", &[("status", "429")]);
}

#[test]
fn a_failure_elsewhere_ends_retries_and_repeats() {
    let nodes = ask("x", "retry: { attempts: 10, delay_ms: 5000 }")
        + "- { id: beat, type: udp, target: 'b:9', text: x, repeat: { count: 99, interval_ms: 100 } }
           - { id: busy, type: wait_udp, bind: '0.0.0.0:9002', timeout_ms: 300,
               retry: { attempts: 10, delay_ms: 0 } }
           - { id: first, type: wait_udp, bind: '0.0.0.0:9002', timeout_ms: 250 }";
    let paths = "start ask end\nstart beat end\nstart busy:matched end\nstart first:matched end";
    let run = graph(&nodes, paths).run().fails("first", "wait.timeout", &[]).lasts(300);
    assert_eq!([run.counts("ask"), run.counts("busy")], [[1, 1, 1]; 2]);
    assert_eq!(run.counts("beat"), [3, 3, 0]);
    assert_eq!(run.times("busy", StepState::Retry), [0; 0]);
}

#[test]
fn each_send_is_filled_anew_and_the_last_is_the_result() {
    let nodes = echo() + &ask("n{{counter}}", "repeat: { count: 3, interval_ms: 100 }");
    let run = steps(&nodes).run().passes().lasts(3 * 20 + 2 * 100);
    assert_eq!(run.stored("ask")["text"], "n3");
    assert_eq!(run.details("ask"), ["sent 3 in 260 ms"]);
    assert_eq!(run.times("ask", StepState::Running), [0]);
}

#[test]
fn a_timed_repeat_sends_only_before_its_end() {
    for (duration, sends) in [(300, 3), (301, 4), (1, 1)] {
        let run = steps(&format!(
            "- {{ id: beat, type: udp, target: 'b:9', text: x,
                  repeat: {{ until: duration, duration_ms: {duration}, interval_ms: 100 }} }}"
        ));
        assert_eq!(run.run().passes().lasts((sends - 1) * 100).tally("beat").executions, sends);
    }
}

#[test]
fn jitter_comes_from_the_stream_of_the_coming_send() {
    let run = steps(
        "- { id: beat, type: udp, target: 'b:9', text: x,
             repeat: { count: 4, interval_ms: 10, jitter_ms: 1000 } }",
    );
    let jitter = |send| Draws::new(Seed(7), Purpose::RepeatJitter, "beat", send).below(1001);
    run.run().passes().lasts(30 + jitter(2) + jitter(3) + jitter(4));
}

#[test]
fn progress_is_told_once_a_second() {
    for (limit, told) in [
        ("count: 10", "sent 5 of 10"),
        ("until: duration, duration_ms: 3000", "sent 5 in 1 of 3 s"),
    ] {
        let run = steps(&format!(
            "- {{ id: beat, type: udp, target: 'b:9', text: x,
                  repeat: {{ {limit}, interval_ms: 300 }} }}"
        ));
        let run = run.run().passes();
        assert_eq!(run.times("beat", StepState::Repeating), [1200, 2400]);
        assert_eq!(run.of("beat", StepState::Repeating).next().unwrap().detail, told);
    }
}

#[test]
fn each_send_has_its_own_retries_and_one_that_fails_for_good_fails_the_step() {
    let keys = "retry: { attempts: 2, delay_ms: 0, on_status: [503] },
                repeat: { count: 9, interval_ms: 10 }";
    let api = api("{ status: 503 }, {}, { status: 503 }, {}, { status: 503 }");
    let run = steps(&(api + &get("get", keys))).run().fails("get", "http.status_retried", &[]);
    assert_eq!(run.counts("get"), [3, 6, 1]);
}

#[test]
fn a_long_repeat_counts_every_send() {
    let nodes = echo() + &ask("x", "repeat: { count: 20000, interval_ms: 10 }");
    let run = steps(&nodes).with(|it| it.time_limit = Time::from_secs(700)).run().passes();
    assert_eq!(run.finished.emulators[0].counts.hits, [20_000]);
    assert_eq!(run.tally("ask").latency.sum(), u128::from(ms(20).0) * 20_000);
}
