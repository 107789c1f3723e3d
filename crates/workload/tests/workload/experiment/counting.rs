//! `count`, `distinct` and `each`.

use serde_json::json;

use super::rig::*;
use super::waits::{NAP, broker, hear, publish, subscribe};

const THREE: &[(u64, &str)] = &[(10, "x1"), (20, "other"), (30, "x2"), (40, "x3")];

fn counting(count: u64) -> String {
    hear("hear", &format!("mode: contains, pattern: x, count: {count}"))
}

#[test]
fn a_count_is_exact_and_is_known_only_at_the_timeout() {
    let run = |count| steps(&counting(count)).hearing(THREE).run();
    let exact = run(3).passes().lasts(200);
    let value = exact.stored("hear");
    assert_eq!(json!([value["text"], value["count"], value["ms"]]), json!(["x3", 3, 40]));
    run(2).fails("hear", "wait.too_many", &[("expected", "2")]).lasts(40);
    run(4).fails("hear", "wait.too_few", &[("expected", "4"), ("actual", "3")]).lasts(200);
    steps(&counting(1)).run().fails("hear", "wait.timeout", &[]);
}

#[test]
fn a_wired_timeout_takes_too_few_and_not_too_many() {
    let paths = "start hear:matched end\nhear:timeout end";
    let run = |count| graph(&counting(count), paths).hearing(THREE).run();
    assert_eq!(run(4).passes().keys("hear"), ["timedOut"]);
    run(2).fails("hear", "wait.too_many", &[]);
}

#[test]
fn a_count_of_zero_passes_on_silence_to_its_last_instant() {
    let run = steps(&counting(0)).hearing(&[(10, "other"), (201, "x")]).run().passes().lasts(200);
    assert_eq!(run.tally("hear").latency.count(), 0);
    steps(&counting(0)).hearing(&[(200, "x")]).run().fails("hear", "wait.too_many", &[]);
}

#[test]
fn a_count_of_zero_leaves_the_variable_of_an_earlier_wait() {
    let say = "- { id: say, type: log, message: '{{reply.text}}' }\n";
    let run = steps(&(hear("take", "") + &counting(0) + say)).hearing(&[(10, "first")]).run();
    assert_eq!(run.passes().details("say"), ["first"]);
}

#[test]
fn a_count_sees_what_another_branch_takes_and_leaves_it_what_it_counts() {
    for paths in [
        "start take:matched end\nstart hear:matched end",
        "start hear:matched end\nstart take:matched end",
    ] {
        let trial = graph(&(counting(1) + &hear("take", "")), paths);
        trial.hearing(&[(50, "x")]).run().passes();
    }
}

#[test]
fn what_an_earlier_wait_took_is_not_counted_again() {
    let nodes =
        hear("take", "") + &counting(2) + &hear("rest", "mode: contains, pattern: x, count: 0");
    steps(&nodes).hearing(THREE).run().passes();
}

#[test]
fn a_retried_count_goes_on_where_it_was() {
    let run = |count| {
        let keys = format!("count: {count}, retry: {{ attempts: 2, delay_ms: 50 }}");
        steps(&hear("hear", &keys)).hearing(&[(10, "a"), (220, "b"), (300, "c")]).run()
    };
    run(3).passes().lasts(450);
    // Waiting longer cannot undo a message.
    run(0).fails("hear", "wait.too_many", &[]);
}

#[test]
fn a_count_covers_every_send_of_a_repeat_and_a_plain_wait_the_last() {
    let sends = publish(
        "publish",
        "lamp/1",
        "{\"n\":{{counter}}}",
        "repeat: { count: 5, interval_ms: 50 }",
    );
    let run =
        |keys| steps(&(broker("rules: []") + &sends + &subscribe("hear", keys))).run().passes();
    assert_eq!(run("count: 5, distinct: $.n, qos: 1").stored("hear")["count"], 5);
    assert_eq!(run("").stored("hear")["text"], "{\"n\":5}");
}

#[test]
fn distinct_reads_the_stored_value_or_the_payload() {
    let datagrams = [(10, r#"{"id":1,"to":"x"}"#), (20, r#"{"id":2,"to":"x"}"#)];
    let run = |path: &str| {
        steps(&hear("hear", &format!("count: 2, distinct: '{path}'"))).hearing(&datagrams).run()
    };
    for path in ["text", "$.id", "json.id"] {
        run(path).passes();
    }
    run("$.to").fails("hear", "wait.duplicate", &[("path", "$.to"), ("value", "x")]).lasts(20);
    run("$.bytes").fails("hear", "wait.duplicate", &[("value", "17")]);
    run("$.absent").fails("hear", "wait.distinct_missing", &[("path", "$.absent")]);
}

#[test]
fn a_count_fails_if_messages_were_dropped_before_it_began() {
    let mut flood = Vec::from_iter((0..1100).map(|n| (10 + n / 20, "other")));
    flood[0].1 = "x";
    let late = steps(&(NAP.to_owned() + &counting(0))).hearing(&flood).run();
    late.fails("hear", "wait.overflow", &[]);
    steps(&hear("hear", "count: 1100")).hearing(&flood).run().passes();
}

fn asking(targets: &str) -> Run {
    let slow = emulator(
        "slow",
        9002,
        "osc, rules: [{ address: /ping, delay_ms: 30, reply: { address: /slow } }]",
    );
    let fast =
        emulator("fast", 9003, "osc, rules: [{ address: /ping, reply: { address: /fast } }]");
    let ask = format!(
        "- {{ id: ask, type: osc, target: '{targets}', address: /ping,
              reply: {{ bind: '0.0.0.0:0', address: '/*', each: true, timeout_ms: 100 }} }}"
    );
    steps(&(slow + &fast + &ask)).run()
}

#[test]
fn each_target_must_reply_for_itself() {
    let run = asking("b:9002, b:9003").passes().lasts(50);
    let value = run.stored("ask");
    let addresses = [&value["replies"][0]["address"], &value["replies"][1]["address"]];
    assert_eq!(
        (addresses.map(|it| it.as_str().unwrap()), &value["ms"]),
        (["/slow", "/fast"], &json!(50))
    );
    // Two replies of one target do not stand for another's.
    asking("b:9003; b:9003; b:9004").fails("ask", "wait.unanswered", &[("targets", "b:9004")]);
}

/// Three GOs that two devices must each answer once within 25 ms, over a link of 10 ms each way.
fn cues(second_cue_delay_ms: u64, echoes: &[(u64, &str)]) -> Run {
    let device = |id, port, delay_ms| {
        let rules = format!(
            "udp, rules: [{{ mode: contains, pattern: go2, delay_ms: {delay_ms}, reply: {{ kind: text, text: go2 }} }},
                          {{ reply: {{ kind: text, text: '{{{{request.text}}}}' }} }}]"
        );
        emulator(id, port, &rules)
    };
    let go = "- { id: go, type: udp, target: 'b:9002, b:9003', text: 'go{{counter}}',
        repeat: { count: 3, interval_ms: 10 },
        reply: { bind: '0.0.0.0:9001', each: true, mode: contains, pattern: 'go{{counter}}', timeout_ms: 25 } }\n";
    let devices = device("light", 9002, 0) + &device("sound", 9003, second_cue_delay_ms);
    steps(&(devices + go + &hear("hear", "count: 0"))).hearing(echoes).run()
}

#[test]
fn a_repeat_names_the_send_that_was_late_and_a_count_the_reply_that_came_twice() {
    cues(5, &[]).passes();
    cues(6, &[]).fails("go", "wait.unanswered", &[("send", "2"), ("targets", "b:9003")]);
    // In the pause between two sends, where no reply is awaited.
    cues(0, &[(25, "go1")]).fails("hear", "wait.too_many", &[("message", "go1")]);
}

#[test]
fn a_lone_target_may_reply_from_another_port() {
    let trial = steps(
        "- { id: ask, type: udp, target: 'b:9000', text: x, reply: { bind: '0.0.0.0:9001', each: true } }",
    );
    trial.hearing(&[(30, "ok")]).run().passes().lasts(30);
}
