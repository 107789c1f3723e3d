//! Branches, joins, loops and the ways in which a run ends.

use wiretrial_base::Time;
use wiretrial_record::experiment::{RunOutcome, StepState};

use super::rig::*;

const FAILS: &str = "type: assert_value, value: a, op: eq, expected: b";

#[test]
fn each_step_starts_and_then_passes() {
    let run = steps("- { id: nap, type: delay, ms: 250 }\n- { id: say, type: log, message: hi }");
    let run = run.run().passes().lasts(250);
    let expected = [
        "0 start running",
        "0 start passed",
        "0 nap running",
        "250 nap passed",
        "250 say running",
        "250 say passed",
        "250 end running",
        "250 end passed",
    ];
    assert_eq!(run.timeline(), expected);
    assert_eq!(
        [run.keys("start"), run.keys("nap"), run.keys("end")].concat(),
        ["started", "waited", "complete"]
    );
    assert_eq!(run.details("start"), ["seed 7"]);
    // A simulation begins with the year 2025.
    let (said, new_year) = (&run.events[5], 1_735_689_600_000);
    assert_eq!((said.job_id, said.ts, &said.message_key), (JOB, new_year + 250, &None));
    assert_eq!((run.finished.started_ms, run.finished.ended_ms), (new_year, new_year + 250));
}

#[test]
fn generators_follow_the_published_example() {
    let run = steps(
        "- { id: probe, type: log, message: '{{uuid}} {{random_int(1,1000)}}' }
         - { id: facts, type: log, message: '{{run.id}} {{run.seed}} {{node.id}} {{now.iso}}' }",
    );
    let run = run.run().passes();
    assert_eq!(run.details("probe"), ["a6d7ca7f-2764-4e62-95a7-efeebaba00ad 288"]);
    assert_eq!(run.details("facts"), ["4 7 facts 2025-01-01T00:00:00.000Z"]);
}

#[test]
fn every_edge_is_followed_and_a_node_runs_once_for_each_branch() {
    let run = graph(
        "- { id: slow, type: delay, ms: 30 }
         - { id: fast, type: delay, ms: 10 }
         - { id: both, type: log, message: '{{counter}}' }",
        "start slow both end\nstart fast both",
    );
    let run = run.run().passes();
    assert_eq!(run.timeline()[2..4], ["0 slow running", "0 fast running"]);
    assert_eq!(run.details("both"), ["1", "2"]);
    assert_eq!(run.times("end", StepState::Running), [10]);
    assert_eq!(run.times("end", StepState::Passed), [30]);
}

#[test]
fn a_join_merges_in_the_order_of_its_edges_whichever_is_faster() {
    for (first, second) in [(0, 100), (100, 0)] {
        let branch = |name: &str, delay| {
            format!(
                "- {{ id: nap_{name}, type: delay, ms: {delay} }}
                 {}- {{ id: keep_{name}, type: extract, variable: x, from: body }}
                 - {{ id: own_{name}, type: extract, variable: {name}, from: status }}\n",
                get(name, "")
            )
        };
        let nodes = api("{ body: '{{request.path}}' }")
            + &branch("one", first)
            + &branch("two", second)
            + "- { id: fork, type: fork }
               - { id: join, type: join }
               - { id: say, type: log, message: '{{x}} {{one}} {{two}}' }
               - { id: last, type: assert_body, contains: /two }";
        let paths = "start api fork:branch1 nap_one one keep_one own_one join say last end
                     fork:branch2 nap_two two keep_two own_two join";
        let run = graph(&nodes, paths).run().passes();
        assert_eq!(run.details("say"), ["/two 200 200"]);
        assert_eq!([run.keys("fork"), run.keys("join")].concat(), ["forked", "joined"]);
    }
}

#[test]
fn a_join_keeps_the_earliest_last_action() {
    let run = graph(
        "- { id: nap, type: delay, ms: 100 }
         - { id: late, type: udp, target: 'b:9', text: x }
         - { id: early, type: udp, target: 'b:9', text: x }
         - { id: join, type: join }
         - { id: hear, type: wait_udp, bind: '0.0.0.0:9001' }",
        "start early join hear:matched end\nstart nap late join",
    );
    assert_eq!(run.hearing(&[(50, "between")]).run().passes().stored("hear")["ms"], 50);
}

#[test]
fn a_join_left_waiting_fails_the_run_though_end_was_reached() {
    let run = graph(
        "- { id: pick, type: branch_value, value: a, op: eq, expected: a }
         - { id: few, type: join }
         - { id: more, type: join }
         - { id: never, type: log, message: x }
         - { id: other, type: log, message: x }",
        "start pick:yes end\npick:yes few end\npick:yes more end\nstart more
         pick:no never few\nnever more\nnever other more",
    );
    let run = run.run().fails("more", "run.join_waiting", &[("count", "2")]);
    assert_eq!(run.keys("pick"), ["valueYes"]);
    assert_eq!(run.times("end", StepState::Passed), [0; 0]);
}

#[test]
fn a_run_that_does_not_reach_end_fails() {
    // No valid document gets so far.
    let run = steps("").with(|it| it.plan.nodes[0].outputs.clear()).run();
    run.fails("start", "run.no_end", &[]);
}

#[test]
fn the_first_failure_lets_steps_finish_and_none_begin() {
    let nodes = format!(
        "- {{ id: nap, type: delay, ms: 10 }}
         - {{ id: first, {FAILS} }}
         - {{ id: slow, type: delay, ms: 50 }}
         - {{ id: never, type: log, message: x }}
         - {{ id: second, type: wait_udp, bind: '0.0.0.0:9001', timeout_ms: 80 }}"
    );
    let run = graph(&nodes, "start nap first end\nstart slow never end\nstart second:matched end");
    let run = run.run().fails("first", "check.value_failed", &[]).lasts(80);
    let rest = ["10 first failed", "50 slow passed", "80 second failed"];
    assert!(run.timeline().ends_with(&rest.map(String::from)), "{:?}", run.timeline());
    assert!(!run.finished.is_local_fault);
}

fn looping(keys: &str, paths: &str) -> Run {
    let nodes = api("{ body: '{{counter}}' }")
        + &get("get", "")
        + &format!(
            "- {{ id: loop, type: loop, {keys} }}
             - {{ id: keep, type: extract, variable: n, from: body }}"
        );
    graph(&nodes, &format!("start api loop:body get keep loop:done end\n{paths}")).run()
}

#[test]
fn a_loop_ends_by_its_condition_its_count_or_its_limit() {
    const AGAIN: &str = "loopIteration";
    let until =
        |max, n| format!("max: {max}, until: {{ value: '{{{{n}}}}', op: ge, expected: {n} }}");
    assert_eq!(looping(&until(5, 0), "").passes().keys("loop"), [AGAIN, "loopDone"]);
    assert_eq!(looping(&until(2, 2), "").passes().keys("loop"), [AGAIN, AGAIN, "loopDone"]);
    assert_eq!(looping("max: 2", "").passes().keys("loop"), [AGAIN, AGAIN, "loopFinished"]);
    let limited = looping(&until(2, 3), "loop:limit end").passes();
    assert_eq!(limited.keys("loop"), [AGAIN, AGAIN, "loopLimit"]);
    let failed = looping(&until(2, 3), "").fails("loop", "loop.limit", &[("max", "2")]);
    assert_eq!(failed.counts("get"), [2, 2, 0]);
}

#[test]
fn each_branch_counts_its_own_iterations() {
    let run = graph(
        "- { id: late, type: delay, ms: 15 }
         - { id: loop, type: loop, max: 3 }
         - { id: nap, type: delay, ms: 10 }",
        "start loop:body nap loop:done end\nstart late loop",
    );
    assert_eq!(run.run().passes().times("nap", StepState::Passed), [10, 20, 25, 30, 35, 45]);
}

#[test]
fn a_graph_that_doubles_its_branches_is_refused_at_the_limit() {
    let doubling = |levels: usize| {
        let nodes = (0..levels).map(|n| format!("- {{ id: f{n}, type: fork }}\n"));
        let paths = (0..levels).map(|n| {
            let next = if n + 1 == levels { "end".to_owned() } else { format!("f{}", n + 1) };
            format!("f{n}:branch1 {next}\nf{n}:branch2 {next}\n")
        });
        graph(&String::from_iter(nodes), &format!("start f0\n{}", String::from_iter(paths))).run()
    };
    assert_eq!(doubling(9).passes().counts("f8"), [256, 256, 0]);
    let run = doubling(200);
    assert_eq!(run.error().code, "run.too_many_branches");
    assert!(run.events.len() < 2100, "{}", run.events.len());
}

#[test]
fn the_longest_chain_runs() {
    let nodes = (0..1998).map(|n| format!("- {{ id: n{n}, type: log, message: x }}\n"));
    assert_eq!(steps(&String::from_iter(nodes)).run().passes().events.len(), 4000);
}

/// Holds a TCP and a UDP port on `b`, and one of each on `a`.
fn holding_ports() -> Trial {
    let waits = "- { id: hear, type: wait_udp, bind: '0.0.0.0:9001', timeout_ms: 5000 }
                 - { id: hook, type: wait_http, bind: '0.0.0.0:9002' }";
    steps(&(api("{}") + &echo() + waits))
}

async fn ports_are_free(a: wiretrial_host::Host, b: wiretrial_host::Host) {
    for (host, udp, tcp) in [(a, 9001, 9002), (b, 9000, 80)] {
        host.bind_udp(any(udp)).unwrap();
        host.listen(any(tcp), None).unwrap();
    }
}

#[test]
fn the_time_limit_fails_the_step_under_way_and_frees_every_port() {
    let run = holding_ports().with(|it| it.time_limit = ms(1500)).run_and(ports_are_free).unwrap();
    run.fails("hear", "run.timeout", &[("seconds", "1.5")]).lasts(1500);
}

#[test]
fn an_earlier_failure_outranks_the_time_limit() {
    let nodes = format!("- {{ id: nap, type: delay, ms: 5000 }}\n- {{ id: first, {FAILS} }}");
    let run = graph(&nodes, "start nap end\nstart first end");
    let run = run.with(|it| it.time_limit = Time::from_secs(1)).run();
    run.fails("first", "check.value_failed", &[]).lasts(1000);
}

#[test]
fn stop_ends_the_run_at_once_and_frees_every_port() {
    let trial = holding_ports();
    let stop = trial.stop.clone();
    let trial = trial.peer(async move |a, _| {
        a.sleep(ms(70)).await;
        stop.raise();
    });
    let run = trial.run_and(ports_are_free).unwrap().lasts(70);
    assert_eq!((run.finished.outcome, &run.finished.error), (RunOutcome::Stopped, &None));
    assert_eq!(run.timeline().last().unwrap(), "0 hear running");
}

fn never_waiting() -> Trial {
    graph(
        "- { id: loop, type: loop, max: 1000 }\n- { id: say, type: log, message: x }",
        "start loop:body say loop:done end",
    )
}

#[test]
fn no_step_begins_after_stop() {
    let run = never_waiting().with(|it| it.stop_at = Some("say")).run();
    assert_eq!((run.finished.outcome, run.counts("say")), (RunOutcome::Stopped, [1, 1, 0]));
}

#[test]
fn steps_that_never_wait_let_the_time_limit_through() {
    let run = never_waiting().with(|it| it.time_limit = Time::ZERO).run();
    assert_eq!(run.error().code, "run.timeout");
    assert!(run.tally("say").executions < 100);
}

#[test]
fn a_port_that_is_taken_means_no_run_and_leaves_nothing_open() {
    let trial = holding_ports().peer(async |a, _| {
        let _taken = a.listen(any(9002), None).unwrap();
        std::future::pending().await
    });
    let afterwards = async |a: wiretrial_host::Host, b: wiretrial_host::Host| {
        a.bind_udp(any(9001)).unwrap();
        b.listen(any(80), None).unwrap();
    };
    let error = trial.run_and(afterwards).err().unwrap();
    assert_eq!((&*error.code, error.node.as_deref()), ("wait.bind_failed", Some("hook")));
    assert_eq!(error.field.as_ref().unwrap().key, "bind");
    assert!(wiretrial_workload::experiment::is_local(&error));
}

#[test]
fn one_seed_gives_one_run() {
    let run = |seed| {
        let nodes = api("{ jitter_ms: 40, body: '{{uuid}}' }")
            + &echo()
            + &get("get", "repeat: { count: 20, interval_ms: 10, jitter_ms: 30 }")
            + "- { id: keep, type: extract, variable: body, from: body }
               - { id: ask, type: udp, target: 'b:9000', text: '{{uuid}}',
                   reply: { bind: '0.0.0.0:0', timeout_ms: 50 },
                   retry: { attempts: 10, delay_ms: 5 }, repeat: { count: 30, interval_ms: 10 } }";
        let trial = graph(&nodes, "start api echo get keep end\necho ask end");
        let run = trial.with(|it| (it.seed, it.link) = (seed, "delay: 10ms, loss: 10%")).run();
        assert!(run.tally("ask").attempts > 30);
        format!("{:?} {:?}", run.events, run.finished.metrics("x"))
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}
