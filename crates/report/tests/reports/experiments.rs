use anstream::adapter::strip_str;
use pulldown_cmark::{Event, Options, Parser, Tag};
use roxmltree::Document;
use wiretrial_base::{Diagnostic, FieldName, Location, Seed, Time};
use wiretrial_record::experiment::StepState::{Failed, Passed, Retry, Running};
use wiretrial_record::experiment::{
    EmulatorCounts, EmulatorRecord, Exchange, ExperimentRecord, Latency, Message, NodeRecord,
    RunOutcome, StepEvent, StepState, Timeline, message,
};
use wiretrial_record::tree::Node;
use wiretrial_record::{Backend, SetHead, SetRecord, catalogue};
use wiretrial_report::terminal::{self, Context, EventLines};
use wiretrial_report::{html, junit, markdown, printable};
use wiretrial_stats::{Histogram, Metric, Metrics, Nature, Outcome, SetTable, Unit};

use crate::documents::{parse, with_class};
use crate::junit::cases;
use crate::records::{self, HOSTILE, location};

const STARTED_MS: u64 = 1_800_000_000_000;

struct Run {
    record: ExperimentRecord,
    steps: Vec<StepEvent>,
}

impl Run {
    fn timeline(&self) -> Timeline {
        let mut timeline = Timeline::default();
        self.steps.iter().for_each(|step| timeline.push(step));
        timeline
    }

    fn tree(&self) -> Node {
        Node::of_experiment(&self.record, &self.timeline())
    }

    fn html(&self) -> String {
        html::experiment(&self.record, &self.timeline()).unwrap()
    }

    fn markdown(&self) -> String {
        markdown::experiment(&self.record, &self.timeline())
    }

    fn terminal(&self) -> String {
        let ExperimentRecord { experiment, seed, profile, overrides, nodes, .. } = &self.record;
        let mut text =
            terminal::experiment_title(experiment, *seed, profile.as_deref(), overrides, 100);
        let lines = EventLines::new(nodes.iter().map(|node| node.id.as_str()));
        self.steps.iter().for_each(|step| lines.step(step, &mut text));
        text + &terminal::experiment(&self.record, &self.timeline(), &context())
    }
}

pub(crate) fn context() -> Context {
    Context {
        variant: None,
        width: 100,
        folder: Some("out".into()),
        repeat: Some("wiretrial run checkout.yaml".into()),
        replay: "wiretrial replay out".into(),
    }
}

fn step(ms: u64, node: &str, state: StepState, message: Message) -> StepEvent {
    StepEvent::new(1, STARTED_MS + ms, Time::from_millis(ms), node.into(), state, message)
}

pub(crate) fn node(id: &str, label: &str, executions: u64, latencies_ms: &[u64]) -> NodeRecord {
    let mut histogram = Histogram::default();
    latencies_ms.iter().for_each(|ms| histogram.record(ms * 1_000_000));
    NodeRecord {
        load: None,
        id: id.into(),
        label: label.into(),
        executions,
        attempts: executions.max(latencies_ms.len() as u64),
        latency_ns: Latency::of(&mut histogram),
        ..Default::default()
    }
}

/// `pay` passes on a retry, `paid` fails, `receipt` is cut off, and `end` is not reached.
fn checkout() -> Run {
    let refused = Diagnostic::new("transport.refused", "127.0.0.1:8080 refused the connection");
    let wrong = Diagnostic {
        node: Some("paid".into()),
        field: Some(FieldName { key: "status".into(), index: None }),
        ..Diagnostic::new("check.status_failed", "the status is 503, not 201")
            .at(Some(location(9, "  - { id: paid, type: assert_status, status: 201 }", "201")))
            .with_detail("Service Unavailable")
    };
    let with = |error: &Diagnostic, step| StepEvent { error: Some(error.clone().into()), ..step };
    let quiet = Message::default;
    let steps = vec![
        step(0, "start", Running, quiet()),
        step(0, "start", Passed, message::started(7)),
        step(0, "receipt", Running, quiet()),
        step(10, "pay", Running, quiet()),
        with(&refused, step(30, "pay", Retry, message::retrying(1, 3, 100))),
        step(170, "pay", Passed, Message::plain("HTTP 503 · 40 ms")),
        step(170, "paid", Running, quiet()),
        with(&wrong, step(170, "paid", Failed, quiet())),
    ];
    let record = ExperimentRecord {
        experiment: "Checkout".into(),
        file: Some("my checkout.yaml".into()),
        seed: Seed(7),
        profile: Some("Stage".into()),
        overrides: [("item".into(), "green tea".into())].into(),
        params: [("api".into(), "localhost".into()), ("item".into(), "green tea".into())].into(),
        started_ms: STARTED_MS,
        elapsed_ns: Time::from_millis(200),
        error: Some(wrong),
        emulators: vec![EmulatorRecord {
            node: "shop".into(),
            name: "Shop".into(),
            protocol: "http".into(),
            local: "127.0.0.1:8080".into(),
            counts: EmulatorCounts { total: 4, down: 1, hits: vec![3, 0], ..Default::default() },
        }],
        nodes: vec![
            node("start", "Start", 1, &[]),
            node("pay", "HTTP request", 1, &[20, 40]),
            node("paid", "Check status", 1, &[]),
            node("receipt", "Wait for HTTP request", 1, &[]),
            node("end", "End", 0, &[]),
        ],
        ..Default::default()
    };
    Run { record, steps }
}

/// [`HOSTILE`] wherever a user's or a peer's text can be.
fn hostile() -> Run {
    let text = || HOSTILE.to_owned();
    let error = Diagnostic {
        node: Some(text()),
        field: Some(FieldName { key: text(), index: Some(2) }),
        ..Diagnostic::new(HOSTILE, HOSTILE)
            .at(Some(Location { file: text(), ..location(3, HOSTILE, "\u{9b}31m") }))
            .with_detail(HOSTILE)
    };
    let (node, name, protocol, local) = (text(), text(), text(), text());
    let record = ExperimentRecord {
        experiment: text(),
        file: Some(text()),
        profile: Some(text()),
        overrides: [(text(), text())].into(),
        params: [(text(), text())].into(),
        emulators: vec![EmulatorRecord { node, name, protocol, local, counts: Default::default() }],
        nodes: vec![self::node(HOSTILE, HOSTILE, 1, &[1]), self::node("other", HOSTILE, 1, &[])],
        error: Some(error.clone()),
        ..Default::default()
    };
    let failed = step(2, HOSTILE, Failed, Message::plain(HOSTILE));
    let steps = vec![
        step(1, "other", Passed, Message::plain(HOSTILE)),
        StepEvent { error: Some(error.into()), ..failed },
    ];
    Run { record, steps }
}

#[test]
fn a_failed_run_on_the_terminal() {
    insta::assert_snapshot!(strip_str(&checkout().terminal()));
}

#[test]
fn a_failed_run_as_markdown() {
    insta::assert_snapshot!(checkout().markdown());
}

#[test]
fn a_failed_run_as_junit() {
    let tree = [checkout().tree()];
    let tags: Vec<_> = cases(&tree).into_iter().map(|(_, tags)| tags).collect();
    assert_eq!(tags, ["system-out", "system-out", "failure", "skipped system-out", "skipped"]);
    insta::assert_snapshot!(junit::render(&tree).unwrap());
}

#[test]
fn a_run_that_passed_on_a_retry_has_passed() {
    let mut run = checkout();
    (run.record.outcome, run.record.error) = (RunOutcome::Passed, None);
    run.steps.truncate(6);
    assert!(run.tree().result.is_success());
    let text = strip_str(&run.terminal()).to_string();
    assert!(
        text.ends_with("PASSED Checkout: 4 steps in 200 ms, with 1 failed attempt\n"),
        "{text}"
    );
}

#[test]
fn a_run_that_ends_badly_through_no_node_has_a_case_of_its_own() {
    let timeout = Diagnostic::new("run.timeout", "the run took more than 1 s");
    for (outcome, error, ty) in [
        (RunOutcome::Failed, Some(timeout), "run.timeout"),
        (RunOutcome::Failed, None, "FAILED"),
        (RunOutcome::Stopped, None, "ABORTED"),
    ] {
        let mut run = checkout();
        (run.record.outcome, run.record.error) = (outcome, error);
        run.steps.truncate(6);
        let tree = [run.tree()];
        assert_eq!(cases(&tree)[0], ("Checkout".to_owned(), "failure".to_owned()));
        let xml = junit::render(&tree).unwrap();
        let xml = Document::parse(&xml).unwrap();
        let failures = xml.descendants().filter(|it| it.has_tag_name("failure"));
        assert_eq!(failures.map(|it| it.attribute("type").unwrap()).collect::<Vec<_>>(), [ty]);
    }
}

#[test]
fn a_report_without_nodes_gets_its_cases_from_the_steps() {
    let mut run = checkout();
    run.record.nodes.clear();
    let names: Vec<_> = cases(&[run.tree()]).into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["start", "receipt", "pay", "paid"]);
}

#[test]
fn each_attempt_has_a_bar_at_its_share_of_the_run() {
    let page = checkout().html();
    let page = parse(&page);
    let bars = |class| -> Vec<_> {
        let bars = with_class(&page, "rect", class).into_iter();
        bars.map(|it| ["x", "width"].map(|name| it.attribute(name).unwrap())).collect()
    };
    assert_eq!(bars("retried"), [["5.00%", "10.00%"]]);
    assert_eq!(bars("passed"), [["0.00%", "0.01%"], ["65.00%", "20.00%"]]);
    assert_eq!(bars("failed"), [["85.00%", "0.01%"]]);
    assert_eq!(bars("unfinished"), [["0.00%", "100.00%"]]);
}

#[test]
fn a_million_events_make_small_reports_that_say_what_they_left_out() {
    let (mut run, mut timeline) = (checkout(), Timeline::default());
    let ids: Vec<_> = (0..500).map(|number| format!("n{number}")).collect();
    run.record.nodes = ids.iter().map(|id| node(id, "Log", 2000, &[])).collect();
    for (ms, id) in (0..1_000_000).zip(ids.iter().cycle()) {
        let state = if ms == 500_499 { Retry } else { Passed };
        timeline.push(&step(ms, id, state, Message::default()));
    }
    let page = html::experiment(&run.record, &timeline).unwrap();
    assert!(page.len() < 1_500_000, "{}", page.len());
    assert_eq!(with_class(&parse(&page), "rect", "retried").len(), 1);
    for phrase in ["801 of 1,000,000", "500,099 events left out", "Of 500 nodes, the 100"] {
        assert!(page.contains(phrase), "{phrase}");
    }
    let xml = junit::render(&[Node::of_experiment(&run.record, &timeline)]).unwrap();
    assert!(xml.len() < 400_000 && xml.contains("events left out: 1980"), "{}", xml.len());
}

#[test]
fn a_set_shows_the_pass_rate_and_latencies_and_offers_no_replay() {
    let (mut set, mut table) = (records::set([0; 10], &[]), SetTable::new());
    for (index, run) in (0..).zip(&mut set.runs) {
        (run.passed, run.directory) = (index != 3, Some(format!("run-{:03}.json", index + 1)));
        let mut metrics = Metrics::new();
        let mut sink = |path: &[&str], metric| metrics.extend([(path.join("."), metric)]);
        catalogue::experiment(run.passed, Time::from_millis(90 + index), &mut sink);
        for (id, slowest_ms) in [("once", 20), ("often", 50)] {
            for (figure, ms) in [("p50", 20), ("max", slowest_ms)] {
                let value = Ok((ms + index) as f64 / 1e3);
                let metric = Metric { unit: Unit::Seconds, nature: Nature::Magnitude, value };
                sink(&[id, "latency", figure], metric);
            }
        }
        table.append(0, index, &metrics).unwrap();
    }
    let set = SetRecord {
        head: SetHead {
            backend: Backend::Host,
            passed: false,
            outcome: Outcome::Failed,
            workloads: vec!["once".into(), "often".into()],
            ..set.head.clone()
        },
        failures: checkout().record.error.into_iter().collect(),
        expect: None,
        failing_seeds: vec![set.runs[3].seed],
        metrics: table.summaries(0, set.confidence).collect(),
        partial: table.partial(0, Default::default()),
        ..set
    };
    let text = strip_str(&terminal::set(&set, &context())).to_string();
    for report in [&text, &markdown::set(&set), &junit::render(&[Node::from(&set)]).unwrap()] {
        assert!(!report.contains("replay") && report.contains("--seed"), "{report}");
    }
    insta::assert_snapshot!(text);
}

#[test]
fn exchanges_say_what_became_of_a_request() {
    let request =
        Exchange { from: "10.0.0.1:5".into(), request: "GET /".into(), ..Default::default() };
    let error = Some(Diagnostic::new("name.no_value", "`x` has no value").into());
    let exchanges = [
        Exchange { rule: Some(2), reply: "200 OK".into(), ms: 30, ..request.clone() },
        Exchange { down: true, fault: Some("reset".into()), ..request.clone() },
        Exchange { rule: Some(1), error, ..request.clone() },
        request,
    ];
    let (lines, mut text) = (EventLines::new(["api", "東京駅"]), String::new());
    exchanges.iter().for_each(|it| lines.exchange(Time::from_millis(1500), "api", it, &mut text));
    assert_eq!(
        strip_str(&text).to_string().lines().collect::<Vec<_>>(),
        [
            "   1.500  api     GET / → 200 OK  rule 2 · after 30 ms · from 10.0.0.1:5",
            "   1.500  api     GET /  down · fault reset · from 10.0.0.1:5",
            "   1.500  api     GET /  failed: `x` has no value · from 10.0.0.1:5",
            "   1.500  api     GET /  no rule · from 10.0.0.1:5",
        ]
    );
}

#[test]
fn users_and_peers_text_cannot_steer_a_terminal() {
    let mut text = hostile().terminal();
    let (from, request, reply) = (HOSTILE.into(), HOSTILE.into(), HOSTILE.into());
    let exchange =
        Exchange { from, request, reply, fault: Some(HOSTILE.into()), ..Default::default() };
    EventLines::new([HOSTILE]).exchange(Time::ZERO, HOSTILE, &exchange, &mut text);
    for styled in text.split('\x1b').skip(1) {
        let code = styled.strip_prefix('[').unwrap().split_once('m').unwrap().0;
        assert!(code.chars().all(|it| it.is_ascii_digit() || it == ';'), "{styled:?}");
    }
    for line in text.replace('\x1b', "").split('\n') {
        assert_eq!(printable(line), line);
        assert!(!line.starts_with("# f"), "{line}");
    }
}

#[test]
fn users_and_peers_text_stays_text_in_documents() {
    let run = hostile();
    assert_eq!(cases(&[run.tree()]).len(), 2);

    let page = run.html();
    let page = parse(&page);
    assert!(page.descendants().all(|it| !["script", "img"].contains(&it.tag_name().name())));
    assert!(page.descendants().any(|it| it.text() == Some(&printable(HOSTILE))));

    let document = run.markdown();
    for event in Parser::new_ext(&document, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(_) | Event::End(_) => {}
            Event::Start(
                Tag::Heading { .. } | Tag::Paragraph | Tag::Strong | Tag::CodeBlock(_),
            ) => {}
            Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow | Tag::TableCell) => {}
            markup => panic!("{markup:?} in {document}"),
        }
    }
}
