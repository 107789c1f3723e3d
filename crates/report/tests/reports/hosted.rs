use anstream::adapter::strip_str;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_record::experiment::{
    Bar, EmulatorCounts, EmulatorRecord, Ending, ExperimentRecord, LaneRecord, RunOutcome,
};
use wiretrial_record::udp::StepKind;
use wiretrial_record::{
    DelayRange, DirectionHistory, DropCause, FrameKind, FramePoint, HostedExperiment, LostFrame,
    NetworkRecord, NodeRecord, Role, RunRecord, Side, StepRecord,
};
use wiretrial_report::{html, markdown, svg, terminal};

use crate::documents::{parse, with_class};
use crate::experiments::{context, node};
use crate::junit::{cases, failed};
use crate::records::{self, HOSTILE};

const PHONE: &str = "10.0.0.1:40000";
const SHOP: &str = "10.0.0.2:80";

fn ms(ms: u64) -> Time {
    Time::from_millis(ms)
}

fn lane(node: &str, bars: &[(u64, u64, Ending)]) -> LaneRecord {
    let bar = |&(from, to, ending): &(u64, u64, Ending)| Bar {
        span: ms(from)..ms(to),
        ending,
        attempts: 1,
    };
    let busy_ns = ms(bars.iter().map(|(from, to, _)| to - from).sum());
    LaneRecord { node: node.into(), busy_ns, bars: bars.iter().map(bar).collect() }
}

fn way(from: &str, to: &str, lost: &[(u64, FrameKind, [&str; 2])]) -> DirectionHistory {
    let frame = |(&(at, kind, ends), number): (&(u64, FrameKind, [&str; 2]), u64)| LostFrame {
        at_ns: ms(at),
        number,
        cause: DropCause::Loss,
        bytes: 74,
        kind,
        ends: Some(ends.map(|end| end.parse().unwrap())),
    };
    let point = |tenth: u64| FramePoint {
        at_ns: ms(100 * tenth),
        delivered: 1,
        lost: 0,
        delay_ns: Some(DelayRange { min: ms(40), mean: ms(40), max: ms(40) }),
    };
    DirectionHistory {
        link: "radio".into(),
        direction: Side::Forward,
        from: from.into(),
        to: to.into(),
        grain_ns: Time(1),
        points: (0..40).map(point).collect(),
        lost: lost.iter().zip(1..).map(frame).collect(),
        lost_omitted: 0,
    }
}

/// It starts at 1 s and takes 2 s. `order` loses its SYN, and `pay` two answers in its first attempt.
/// One frame is lost before the start, one in the pause before the retry, and one is of other nodes.
fn checkout([phone, order]: [&str; 2]) -> RunRecord {
    let record = ExperimentRecord {
        experiment: "Checkout".into(),
        elapsed_ns: ms(2000),
        outcome: RunOutcome::Passed,
        nodes: vec![
            node("start", "Start", 1, &[]),
            node(order, "HTTP request", 1, &[1200]),
            node("pay", "HTTP request", 1, &[500, 100]),
        ],
        ..Default::default()
    };
    let lanes = vec![
        lane("start", &[(0, 0, Ending::Passed)]),
        lane(order, &[(0, 1200, Ending::Passed)]),
        lane("pay", &[(1200, 1700, Ending::Retried), (1900, 2000, Ending::Passed)]),
    ];
    let (out, back) = ([PHONE, SHOP], [SHOP, PHONE]);
    let sent = [
        (999, FrameKind::Ack, out),
        (1000, FrameKind::Syn, out),
        (1100, FrameKind::Data, ["10.0.0.9:1", SHOP]),
    ];
    let answers = [
        (2300, FrameKind::Data, back),
        (2600, FrameKind::Data, back),
        (2800, FrameKind::Fin, back),
    ];
    let event = |at, kind| StepRecord {
        live: false,
        event: Some(0),
        kind,
        link: "radio".into(),
        direction: None,
        changes: Vec::new(),
        scheduled_ns: ms(at),
        applied_ns: ms(at),
        packet: None,
        from_model: false,
        from_trace: false,
    };
    let mut run = RunRecord {
        workloads: Vec::new(),
        experiments: vec![HostedExperiment {
            id: "checkout".into(),
            node: phone.into(),
            start_ns: ms(1000),
            steps: None,
            record,
            lanes,
        }],
        emulators: vec![EmulatorRecord {
            node: "api".into(),
            protocol: "http".into(),
            local: SHOP.into(),
            counts: EmulatorCounts { total: 3, hits: vec![1, 2], ..Default::default() },
            ..Default::default()
        }],
        network: Some(NetworkRecord {
            directions: vec![way(phone, "shop", &sent), way("shop", phone, &answers)],
            events: vec![event(2250, StepKind::Down), event(2750, StepKind::Up)],
            ..Default::default()
        }),
        directions: Vec::new(),
        ..records::run(&[])
    };
    let address = "10.0.0.1".parse().ok();
    run.layout.nodes.push(NodeRecord {
        node: phone.into(),
        role: Role::Host,
        address,
        address_v6: None,
    });
    run
}

fn plain() -> RunRecord {
    checkout(["phone", "order"])
}

#[test]
fn each_step_names_the_frames_lost_during_it_and_no_others() {
    let shown = strip_str(&terminal::run(&plain(), &context())).to_string();
    let row = |step| shown.lines().find(|line| line.trim_start().starts_with(step)).unwrap();
    assert!(row("order").ends_with("1.2 s  SYN to shop"), "{shown}");
    assert!(row("pay").ends_with("max 500 ms  2 × data to phone"), "{shown}");
    assert!(row("api").contains("1 · 2") && !shown.contains("start"), "{shown}");

    let document = markdown::run(&plain());
    let frames: Vec<_> = document.lines().filter(|line| line.contains("| 74 B |")).collect();
    let during: Vec<_> = frames.iter().map(|it| it.rsplit('|').nth(1).unwrap().trim()).collect();
    assert_eq!(during, ["order", "pay", "pay", ""], "{document}");
}

#[test]
fn steps_losses_and_outages_share_one_axis() {
    for document in [html::run(&plain()).unwrap(), svg::run(&plain()).unwrap().unwrap()] {
        let page = parse(&document);
        let places = |tag, class| -> Vec<_> {
            let all = with_class(&page, tag, class).into_iter().filter_map(|it| it.attribute("x"));
            all.filter(|place| place.ends_with('%')).collect()
        };
        assert_eq!(places("rect", "retried"), ["60.00%"]);
        assert_eq!(places("rect", "shade outage"), ["62.50%"]);
        let (in_rows, in_panels) =
            (["0.00%", "65.00%", "80.00%"], ["0.00%", "65.00%", "80.00%", "90.00%"]);
        assert_eq!(places("svg", "cross"), [&in_rows[..], &in_panels].concat());
        assert_eq!(with_class(&page, "line", "thread").len(), 3);
        // Those from 1 s to 3 s, in both directions.
        assert_eq!(with_class(&page, "circle", "run").len(), 2 * 21);
    }
}

#[test]
fn users_text_stays_text_on_the_time_axis() {
    let run = checkout([HOSTILE; 2]);
    for document in [html::run(&run).unwrap(), svg::run(&run).unwrap().unwrap()] {
        let page = parse(&document);
        assert!(page.descendants().all(|it| !["script", "b"].contains(&it.tag_name().name())));
    }
    assert!(!strip_str(&terminal::run(&run, &context())).to_string().contains('\u{9b}'));
}

#[test]
fn junit_fails_at_the_step_and_only_in_a_run_that_failed() {
    let mut run = plain();
    let hosted = &mut run.experiments[0];
    let error = Diagnostic::new("transport.timeout", "no answer");
    hosted.record.error = Some(Diagnostic { node: Some("pay".into()), ..error });
    hosted.record.outcome = RunOutcome::Failed;
    assert!(failed(&run).is_empty());
    run.passed = false;
    run.failures.extend(run.experiments[0].record.error.clone());
    assert_eq!(failed(&run), ["HTTP request (pay)"]);

    let mut run = plain();
    run.experiments[0].record.outcome = RunOutcome::Stopped;
    assert_eq!(cases(&[(&run).into()]).len(), 4);
    assert!(failed(&run).is_empty());
}

#[test]
fn a_result_without_experiments_has_none_of_their_keys_and_opens() {
    let stored = serde_json::to_string(&records::run(&[])).unwrap();
    assert!(!stored.contains("\"experiments\"") && !stored.contains("\"network\""));
    let run: RunRecord = serde_json::from_str(&stored).unwrap();
    assert_eq!(svg::run(&run).unwrap(), None);
    let stored = serde_json::to_string(&plain()).unwrap();
    assert_eq!(serde_json::from_str::<RunRecord>(&stored).unwrap(), plain());
}
