//! Experiments and emulators as workloads.

use std::fs;

use serde_json::{Value as Json, json};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::plan::Step;
use wiretrial_format::plan::Until;
use wiretrial_format::{MeasureOverrides, Scenario};

use crate::{assert_stands_alone, load, load_in, sketch, try_load_in};

const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const BUY: &str = "{ id: buy, kind: experiment, node: a, file: parts/buy.json }";
const API: &str = "{ id: api, kind: emulator, node: b, file: api.json, bind: 0.0.0.0 }";
/// Nothing in it belongs to a scenario, though much looks so.
const BODY: &str = r#"{"a":{"b":"{{secret.KEY}}"},"c":"{b.addr} {rtt} \d{3} {{api}}"}"#;

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let request = json!({ "method": "POST", "url": "{{api}}/pay", "body": BODY, "ca": "ca.pem" });
    let buy = json!({
        "version": 9,
        "name": "Buy",
        "params": [{ "name": "api", "value": "http://b:8080" }],
        "profiles": [{ "name": "secure", "values": { "api": "https://b" } }],
        "nodes": [
            { "id": "start", "type": "start" },
            { "id": "pay.now", "type": "http", "request": request },
            { "id": "end", "type": "end" },
        ],
    });
    let routes = json!([{ "path": "/pay", "responses": [{ "body": "ok" }] }]);
    let api =
        json!({ "name": "A", "protocol": "http", "bind": "127.0.0.1:8080", "routes": routes });
    let files = [
        ("parts/buy.json", format!("{buy:#}")),
        ("parts/bad.json", format!("{buy:#}").replace("\"method\"", "\"methd\"")),
        ("parts/ca.pem", format!("-----BEGIN PRIVATE KEY-----\nhush\n{CERTIFICATE}")),
        (
            "parts/use.yaml",
            "content: { id: buy, kind: experiment, node: a, file: bad.json }".into(),
        ),
        ("api.json", format!("{api:#}")),
        ("two.json", json!([api, api]).to_string()),
    ];
    fs::create_dir(folder.path().join("parts")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn with(workload: &str, keys: &str) -> String {
    format!("{}, {keys} }}", workload.strip_suffix(" }").unwrap())
}

fn text(workloads: &[&str], rest: &[&str]) -> String {
    sketch(&[&[format!("workloads: [{}]", workloads.join(", ")).as_str()], rest].concat())
}

fn scenario(workloads: &[&str], rest: &[&str]) -> Scenario {
    load_in(folder().path(), &text(workloads, rest))
}

fn refusal(workloads: &[&str], rest: &[&str]) -> Diagnostic {
    let mut problems = try_load_in(folder().path(), &text(workloads, rest)).unwrap_err();
    assert_eq!(problems.len(), 1, "{problems:#?}");
    problems.remove(0)
}

fn first_workload(scenario: &Scenario) -> Json {
    serde_json::from_str::<Json>(&scenario.canonical_json()).unwrap()["workloads"][0].take()
}

#[test]
fn files_are_planned_and_embedded_as_they_are() {
    let buy = with(BUY, "start: 1s, params: { api: 'http://{b.addr}:{port}' }");
    let scenario = scenario(&[&buy, API], &["until: buy", "params: { port: 8080, rtt: 1s }"]);
    assert_stands_alone(&scenario);
    let stored = load(&scenario.canonical_json());
    let edited = stored.with_measure(&MeasureOverrides::default()).unwrap();
    for scenario in [&scenario, &stored, &edited] {
        let plan = scenario.plan();
        let (buy, api) = (&plan.experiments[0], &plan.emulators[0]);
        assert_eq!((plan.until, buy.start), (Some(Until::Experiment(0)), Time::from_secs(1)));
        assert_eq!(buy.plan.params["api"], "http://10.200.0.2:8080");
        assert_eq!(api.plan.bind.to_string(), "0.0.0.0:8080");
        assert!(plan.features.ends_with(&["experiment", "emulator"]));
        let request = &first_workload(scenario)["experiment"]["nodes"][1]["request"];
        assert_eq!((&request["body"], &request["ca"]), (&json!(BODY), &json!(CERTIFICATE)));
        assert!(buy.plan.needs_tls().is_none());
        assert_eq!(Vec::from_iter(plan.nodes_reached_by(buy)), [api.node]);
    }
}

#[test]
fn a_profile_applies_and_may_need_tls() {
    let scenario = scenario(&[&with(BUY, "profile: secure")], &[]);
    assert_stands_alone(&scenario);
    let place = scenario.plan().experiments[0].plan.needs_tls().unwrap();
    assert_eq!(place.node.as_deref(), Some("pay.now"));
}

#[test]
fn inline_content_keeps_the_braces_that_are_its_own() {
    let inline = r#"{ id: e, kind: experiment, node: a, experiment: {
        params: [{ name: ms, value: x }],
        nodes: [{ id: s, type: start }, { id: d, type: delay, ms: "{ms * 2}" },
          { id: l, type: log, message: '{b.addr} {"n":{"m":{ms}}} \d{3} \p{L} { user } {{ms}}' },
          { id: z, type: end }] } }"#;
    let scenario = scenario(&[inline], &["params: { ms: 20 }"]);
    assert_stands_alone(&scenario);
    for scenario in [&scenario, &load(&scenario.to_yaml())] {
        let nodes = &scenario.plan().experiments[0].plan.nodes;
        let (Step::Delay(delay), Step::Log(log)) = (&nodes[1].step, &nodes[2].step) else {
            panic!("a delay and a log");
        };
        assert_eq!(*delay, Time::from_millis(40));
        assert_eq!(log.fixed().unwrap(), r#"10.200.0.2 {"n":{"m":20}} \d{3} \p{L} { user } x"#);
    }
}

#[test]
fn problems_point_into_their_file_and_show_who_included_it() {
    let problem = refusal(&["{ include: parts/use.yaml }"], &[]);
    let files = problem.location.iter().chain(&problem.chain);
    let names: Vec<_> = files.map(|at| at.file.rsplit('/').next().unwrap()).collect();
    assert_eq!(names, ["bad.json", "use.yaml", "test.yaml"]);
    assert_eq!(problem.node.as_deref(), Some("pay.now"));

    let inline = "{ id: e, kind: emulator, node: a, emulator: { protocol: udp, bind: nowhere } }";
    let problem = refusal(&[inline], &[]);
    let at = problem.location.unwrap();
    assert_eq!((&at.excerpt[at.mark], problem.chain.len()), ("nowhere", 0));
}

#[test]
fn mistakes_are_refused_with_a_hint() {
    let door = "{ id: d, kind: forward, node: b, port: 8080, to: 80 }";
    let cases: [(&[&str], _, _); 14] = [
        (&[&with(BUY, "params: { apj: x }")], "param.unknown", "`api`"),
        (&[&with(API, "params: { x: y }")], "param.unknown", "none"),
        (&[&with(BUY, "profile: secur")], "profile.unknown", "`secure`"),
        (&[&with(BUY, "params: { api: '{c.addr}' }")], "node.unknown", "`a`"),
        (&[&with(BUY, "experiment: {}")], "key.conflict", "just one"),
        (&["{ id: e, kind: emulator, node: a }"], "key.missing", "add"),
        (&[&with(API, "start: 1s")], "key.other-kind", "`experiment`"),
        (&[&BUY.replace("parts/buy", "../buy")], "file.outside", "--allow-outside-files"),
        (&[&BUY.replace("parts/buy", "api")], "file.other-kind", "kind: emulator"),
        (&[&API.replace("api.json", "two.json")], "emulator.not-one", "of its own"),
        (&[&API.replace("0.0.0.0", "'{a.addr}'")], "bind.foreign", "0.0.0.0"),
        (&[BUY, &API.replace(", bind: 0.0.0.0", "")], "bind.loopback", "0.0.0.0"),
        (&[API, &API.replace("id: api", "id: again")], "port.taken", "of its own"),
        (&[API, door], "port.taken", "of its own"),
    ];
    for (workloads, code, hint) in cases {
        let problem = refusal(workloads, &[]);
        let is_right = problem.code == code && problem.help.as_ref().unwrap().contains(hint);
        assert!(is_right, "{workloads:?}: {problem:#?}");
    }
    assert_eq!(refusal(&[API], &["until: api"]).code, "until.kind");
}

#[test]
fn checks_name_metrics_that_exist() {
    let expect = |check: &str| format!("expect: {{ repetitions: 9, checks: [{{ {check} }}] }}");
    for (check, may_fail) in [
        ("metric: buy.passed, mean: '> 90%'", true),
        ("metric: buy.pay.now.latency.max, value: '< 1s', share: '> 50%'", true),
        ("metric: buy.elapsed, value: '< 1s'", false),
        ("metric: api.hits.1, value: '> 0', share: '> 50%'", false),
    ] {
        let scenario = scenario(&[BUY, API], &[&expect(check)]);
        assert_eq!(scenario.plan().experiments[0].may_fail, may_fail, "{check}");
    }
    for (metric, hint) in [
        ("buy.pay.nov.attempts", "`pay.now.attempts`"),
        ("buy.pay.now.atempts", "`attempts`"),
        ("buy.pay.now.latency", "`latency.max`"),
        ("buy.checkout.attempts", "`pay.now`"),
        ("api.hits.2", "`hits.1`"),
        ("buy.elapsed, from: 1s", "whole run"),
        ("api.total, to: 1s", "whole run"),
    ] {
        let unit = if metric.contains("elapsed") { "s" } else { "" };
        let check = expect(&format!("metric: {metric}, value: '< 1{unit}'"));
        let help = refusal(&[BUY, API], &[&check]).help.unwrap();
        assert!(help.contains(hint), "{metric}: {help}");
    }
}

#[test]
fn a_loopback_is_named_as_the_cause_of_silence() {
    let help = |api: &str, emulator: &str, code| {
        let neighbour = "{ id: p, kind: command, node: b, run: [x] }";
        let buy = with(BUY, &format!("params: {{ api: '{api}' }}"));
        let scenario = scenario(&[&buy, emulator, neighbour], &[]);
        let (plan, node) = (scenario.plan(), Some("pay.now".to_owned()));
        let met = Diagnostic { node, ..Diagnostic::new(code, "") };
        let problem = plan.explain(&plan.experiments[0], met);
        assert_eq!(problem.chain[0].file, "test.yaml");
        problem.help
    };
    let hidden = API.replace("0.0.0.0", "127.0.0.1");
    for api in ["http://b:8080", "http://{b.addr}:8080"] {
        assert!(help(api, &hidden, "transport.refused").unwrap().contains("bind: \"0.0.0.0\""));
    }
    assert!(help("http://localhost:8080", API, "transport.refused").unwrap().contains("`b:8080`"));
    assert_eq!(help("http://b:8081", &hidden, "transport.refused"), None);
    assert_eq!(help("http://b:8080", API, "transport.timeout"), None);
    assert_eq!(help("http://b:8080", &hidden, "assert.status"), None);
}
