//! TCP, programs, doors and lab health, in every kind of report.

use anstream::adapter::strip_str;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_record::tree::Node;
use wiretrial_record::udp::{Recovery, SlowestRecovery, StepKind};
use wiretrial_record::*;
use wiretrial_report::{html, junit, markdown, printable, terminal};
use wiretrial_stats::{Aspect, Check, MetricSummary, Outcome};

use crate::junit::{cases, failed};
use crate::records::{self, HOSTILE, loss_below};

/// From 2 s to 8 s at 8 Mbit/s, with a dip in the sixth second.
fn transfer() -> TcpRecord {
    let second = Time::from_secs(1);
    let recovery = Recovery {
        event: Some(0),
        kind: StepKind::OutageEnd,
        link: "access".into(),
        direction: Some(Side::Forward),
        basis: "goodput".into(),
        from_ns: Time::from_millis(5310),
        disturbance_ns: Time::from_secs(5),
        baseline: Some(8e6),
        level: Some(7.5e6),
        baseline_bins: 3,
        window_bins: 2,
        fraction: 0.9,
        recovered_at_ns: Some(Time::from_secs(6)),
        time_ns: Some(Time::from_millis(690)),
        reason: None,
    };
    let goodput = Goodput {
        mean_bits_per_second: Some(7e6),
        bin_ns: second,
        bits_per_second: [0, 0, 8, 8, 8, 3, 7, 8].map(|mbit| mbit * 1_000_000).to_vec(),
    };
    TcpRecord {
        id: "upload".into(),
        kind: "tcp-bulk".into(),
        from: "client".into(),
        to: "server".into(),
        start_ns: Time::from_secs(2),
        measures: TcpMeasures {
            congestion: "cubic".into(),
            connections: 2,
            window_ns: Time::from_secs(6),
            completion_ns: Some(Time::from_secs(6)),
            bytes_sent: 5_250_000,
            bytes_received: 5_250_000,
            goodput,
            sent_segments: 4000,
            retransmitted_segments: 40,
            rtt: records::flow("", 0).measures.delay,
            ..Default::default()
        },
        recoveries: vec![recovery.clone(), Recovery { direction: Some(Side::Reverse), ..recovery }],
        slowest_recovery: SlowestRecovery::NoStep,
    }
}

fn program(exit_code: i32) -> ProgramRecord {
    let (first, last) = (3.0, 12.0);
    let (name, unit) = ("backlog".into(), Some("jobs".into()));
    ProgramRecord {
        id: "worker".into(),
        node: "server".into(),
        run: vec!["./worker".into(), "--fast".into()],
        started_ns: Some(-500_000_000),
        ready_ns: Some(0),
        ended_ns: Some(8_000_000_000),
        ended: Some(Ending::OnItsOwn),
        exit_code: Some(exit_code),
        exit_signal: None,
        timed_out: false,
        succeeded: exit_code == 0,
        stdout_file: None,
        stderr_file: None,
        stderr_tail: vec!["cannot reach the queue".into()],
        output: ProgramOutput::default(),
        lines_dropped: 0,
        metrics: vec![PrintedMetric { name, unit, count: 4, first, last, min: first, max: last }],
        metrics_file: None,
        bad_metric_lines: 0,
        bad_metric_examples: Vec::new(),
    }
}

fn lab(dropped: u64) -> Option<LabHealth> {
    let [p50, p99, max] = [4, 17, 900].map(Time::from_micros);
    Some(LabHealth {
        lateness_ns: Some(Lateness { p50, p99, max }),
        dropped,
        valid: dropped == 0,
        cause: (dropped > 0).then(|| "the lab lost frames".into()),
        earlier_tries: Vec::new(),
        tcp_buffer_bytes: 4_000_000,
    })
}

fn run(checks: &[Check]) -> RunRecord {
    let door = DoorRecord {
        id: "db".into(),
        kind: "forward".into(),
        protocol: "tcp".into(),
        listen: "server:5432".into(),
        to: "localhost:5432".into(),
        connections: 3,
        bytes_sent: 1200,
        bytes_received: 48_000,
        ..Default::default()
    };
    let mut run = RunRecord {
        backend: Backend::Kernel,
        workloads: Vec::new(),
        tcp: vec![transfer()],
        programs: vec![program(0)],
        doors: vec![door],
        lab: lab(0),
        ..records::run(checks)
    };
    run.timing.ended_early_ns = Some(Time::from_secs(8));
    catalogue::tcp(&run.tcp[0].measures, SlowestRecovery::NoStep, &mut |name, metric| {
        run.metrics.extend(metric.value.map(|value| (format!("upload.{}", name.join(".")), value)));
    });
    run
}

fn context() -> terminal::Context {
    terminal::Context {
        variant: None,
        width: 100,
        folder: None,
        repeat: None,
        replay: "wiretrial replay".into(),
    }
}

fn screen(run: &RunRecord) -> String {
    strip_str(&terminal::run(run, &context())).to_string()
}

fn xml(tree: impl Into<Node>) -> String {
    junit::render(&[tree.into()]).unwrap()
}

#[test]
fn a_run_on_the_terminal() {
    let mut run = run(&[]);
    run.programs[0] = program(2);
    insta::assert_snapshot!(screen(&run));
}

#[test]
fn goodput_is_drawn_while_the_transfer_lasts_and_stays_small() {
    let mut run = run(&[]);
    let page = html::run(&run).unwrap();
    // Two seconds of eight pass before it starts.
    assert!(page.contains("class=\"area throughput\" d=\"M25.00 100V"), "{page}");
    assert!(page.contains("One run of 8 s of at most 10 s") && page.contains("shade outage"));

    let goodput = &mut run.tcp[0].measures.goodput;
    (goodput.bin_ns, goodput.bits_per_second) = (Time::from_micros(8), (0..1_000_000).collect());
    assert!(html::run(&run).unwrap().len() < 50_000);
}

#[test]
fn junit_has_a_case_and_properties_for_every_workload() {
    let run = run(&[]);
    let names: Vec<_> = cases(&[Node::from(&run)]).into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["upload", "worker", "db"]);
    for (key, value) in [
        ("upload.goodput_mean_bps", "7000000"),
        ("upload.rtt_p50_s", "0.021"),
        ("worker.backlog", "12"),
        ("lab.valid", "true"),
    ] {
        assert!(
            xml(&run).contains(&format!("\"wiretrial.call.{key}\" value=\"{value}\"")),
            "{key}"
        );
    }
}

#[test]
fn trouble_fails_a_case_only_in_a_failed_run_and_if_no_outage_explains_it() {
    let mut run = run(&[]);
    run.tcp[0].measures.failed_connections = 1;
    run.programs[0] = program(2);
    let outages = std::mem::take(&mut run.events);
    assert_eq!(failed(&run), [""; 0]);
    run.passed = false;
    run.failures.push(Diagnostic::new("program.failed", "`worker` ended badly"));
    assert_eq!(failed(&run), ["call", "upload", "worker"]);
    run.events = outages;
    assert_eq!(failed(&run), ["call", "worker"]);
}

#[test]
fn an_invalid_lab_gives_no_verdict_anywhere() {
    for bound in [2, 5] {
        let checks = [loss_below(bound, Aspect::Value)];
        let run = RunRecord { passed: false, lab: lab(7), ..run(&checks) };
        let mut set = SetRecord { lab: lab(7), ..records::set([31; 5], &checks) };
        set.head.passed = false;
        let set_screen = strip_str(&terminal::set(&set, &context())).to_string();
        for text in [screen(&run), markdown::run(&run), set_screen, markdown::set(&set)] {
            assert!(text.contains("INVALID") && text.contains("7 frames dropped"), "{text}");
            for word in ["PASSED", "FAILED", "✓", "✗", "check.failed", "missed"] {
                assert!(!text.contains(word), "{word} in {text}");
            }
        }
        for tree in [Node::from(&run), Node::from(&set)] {
            let cases = cases(std::slice::from_ref(&tree));
            assert_eq!(cases[0].1, "error");
            assert!(cases[1..].iter().all(|(_, tags)| tags == "skipped"), "{cases:?}");
            assert!(!xml(tree).contains("mean"));
        }
    }
}

#[test]
fn frames_still_travelling_at_the_end_are_not_said_to_be_lost() {
    let mut run = run(&[]);
    run.directions[0].counters.count_drops(DropCause::Unsettled, 5);
    assert!(terminal::carried(&run, 100).contains("31 lost (3.1%)"));
}

#[test]
fn a_run_can_be_undecided() {
    let mut run = run(&[loss_below(2, Aspect::Value)]);
    let verdict = run.expect.as_mut().unwrap();
    (verdict.outcome, verdict.checks[0].outcome) = (Outcome::Undecided, Outcome::Undecided);
    assert!(screen(&run).ends_with("UNDECIDED call: 1 check undecided\n"));
    assert!(xml(&run).contains("type=\"UNDECIDED\""));
    run.failures.push(Diagnostic::new("program.failed", "`worker` ended badly"));
    assert!(screen(&run).contains("\nFAILED call"));
}

#[test]
fn a_failed_programs_last_words_are_shown_once_as_lines() {
    let mut run = RunRecord { passed: false, ..run(&[]) };
    let quoted = vec!["no queue".to_owned(), "giving up\x1b[2J".to_owned()];
    run.programs[0] = ProgramRecord { stderr_tail: quoted.clone(), ..program(1) };
    run.failures.push(Diagnostic { quoted, ..Diagnostic::new("program.failed", "it ended badly") });
    for text in [screen(&run), markdown::run(&run), html::run(&run).unwrap(), xml(&run)] {
        assert_eq!(text.matches("no queue").count(), 1, "{text}");
        assert!(text.contains("│ no queue\n") && text.contains("│ giving up␛[2J"), "{text}");
    }
}

#[test]
fn what_a_program_wrote_stays_text() {
    let mut run = run(&[]);
    let text = || HOSTILE.to_owned();
    run.programs[0] = ProgramRecord { run: vec![text()], stderr_tail: vec![text()], ..program(1) };
    (run.programs[0].metrics[0].name, run.programs[0].metrics[0].unit) = (text(), Some(text()));
    (run.doors[0].failed_connections, run.doors[0].first_error) = (1, Some(text()));
    for text in [terminal::run(&run, &context()), terminal::carried(&run, 100), xml(&run)] {
        assert!(text.contains("␛[2J") && !text.contains("\x1b[2J") && !text.contains('\u{202e}'));
    }
    assert!(!html::run(&run).unwrap().contains("<script>"));
    assert!(markdown::run(&run).contains(&format!("````text\n{}\n````", printable(HOSTILE))));
}

#[test]
fn a_set_has_headlines_for_each_kind_of_workload() {
    let mut set = records::set([0, 3, 1, 4, 1], &[]);
    let names = "up.sent_segments up.connections up.goodput.mean \
        api.sent_segments api.goodput.mean api.answered api.latency.p99 \
        job.exit_code job.succeeded job.backlog.last job.backlog.min";
    let like = set.metrics[0].clone();
    set.metrics =
        names.split(' ').map(|name| MetricSummary { name: name.into(), ..like.clone() }).collect();
    set.head.workloads = ["up", "api", "job"].map(String::from).to_vec();
    let text = strip_str(&terminal::set(&set, &context())).to_string();
    let rows = text.lines().skip_while(|line| *line != "Metrics").skip(2);
    let shown: Vec<_> = rows.map_while(|line| line.split_whitespace().next()).collect();
    assert_eq!(
        shown,
        ["up.goodput.mean", "api.latency.p99", "api.answered", "job.succeeded", "job.backlog.last"]
    );
}
