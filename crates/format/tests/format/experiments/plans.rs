//! What valid documents are turned into.

use serde_json::json;
use wiretrial_base::{Backoff, BitRate, Probability, RetryPolicy, Seed, Time};
use wiretrial_expr::Late;
use wiretrial_format::experiment::plan::*;

use super::*;

const fn ms(millis: u64) -> Time {
    Time::from_millis(millis)
}

fn fixed<T: Clone>(late: &Late<T>) -> T {
    late.fixed().expect("only parameters feed it").clone()
}

#[test]
fn a_plan_can_be_shared_between_threads() {
    let plan = plan(&sketch(&[GET]));
    assert_eq!(std::thread::spawn(move || plan.nodes[1].label).join().unwrap(), "HTTP request");
}

#[test]
fn an_override_wins_over_the_profile_and_that_over_the_default() {
    let keys = "params: [{ name: a, value: 1 }, { name: b, value: 1 }, { name: c, value: 1 }]\n\
        profiles: [{ name: ' lab ', values: { b: 2, c: 2 } }]\nprofile: lab\nseed: 7\ntimeout_ms: 604800000";
    let experiment = load(&(sketch(&["log, message: '{{a}}{{b}}{{c}}'"]) + keys));
    let choose = |profile: Option<&str>, name: &str| {
        let overrides = [(name.to_owned(), "{{3}}".to_owned())].into();
        experiment.plan(&Choices { profile: profile.map(str::to_owned), overrides })
    };
    for (chosen, applied, text) in [(None, Some("lab"), "12{{3}}"), (Some(""), None, "11{{3}}")] {
        let plan = choose(chosen, "c").unwrap();
        let Step::Log(message) = &plan.nodes[1].step else { panic!("a log") };
        assert_eq!((plan.profile.as_deref(), fixed(message).as_str()), (applied, text));
        assert_eq!((plan.seed, plan.timeout), (Some(Seed(7)), LONGEST_RUN));
    }
    assert_eq!(choose(None, "d").unwrap_err()[0].code, "run.override_unknown");
    assert_eq!(choose(Some("field"), "c").unwrap_err()[0].code, "profile.active_missing");
}

#[test]
fn files_before_version_8_keep_no_cookies() {
    for version in 1..=9 {
        let text = sketch(&[]).replace("version: 9", &format!("version: {version}\ncookies: true"));
        let saved = load(&text).to_json();
        assert_eq!((&saved["version"], &saved["cookies"]), (&json!(9), &json!(version >= 8)));
        assert_eq!((plan(&text).cookies, plan(&text).timeout), (version >= 8, ms(300_000)));
    }
}

#[test]
fn yaml_rewrites_no_payload() {
    for text in ["on", "1.10", "007", "1e3", "0x1F", "true", "1_000", "2027-01-04"] {
        let experiment = load(&sketch(&[&format!("udp, target: 'h:1', text: {text}")]));
        assert_eq!(experiment.to_json()["nodes"][1]["text"], text);
    }
    let Step::Log(message) = step("log, message: '${HOME} {a + b}'") else { panic!("a log") };
    assert_eq!(fixed(&message), "${HOME} {a + b}");
}

#[test]
fn osc_arguments_are_the_same_once_saved() {
    let args = "{ type: float, value: 1.0 }, { type: float, value: 0.1 }, \
        { type: long, value: 9007199254740993 }, { type: long, value: '-9223372036854775808' }, \
        { type: double, value: 0.30000000000000004 }, { type: blob, value: [0, 1, 254, 255] }, \
        { type: blob, value: [] }, { type: str, value: 007 }, { type: bool, value: false }, \
        { type: int, value: -1 }, { type: nil }";
    let saved = load(&sketch(&[&format!("osc, target: 'h:1', address: /a, args: [{args}]")]));
    let saved = try_load("saved.json", &saved.to_text().unwrap()).unwrap();
    let plan = saved.plan(&Choices::default()).unwrap();
    let Step::Osc(osc) = &plan.nodes[1].step else { panic!("an OSC step") };
    use OscValue::*;
    let expected = [
        Float(1.0),
        Float(0.1),
        Long(9_007_199_254_740_993),
        Long(i64::MIN),
        Double(0.1 + 0.2),
        Blob(vec![0, 1, 254, 255]),
        Blob(Vec::new()),
        Str("007".to_owned()),
        Bool(false),
        Int(-1),
        Nil,
    ];
    assert_eq!(osc.message.args.iter().map(fixed).collect::<Vec<_>>(), expected);
}

#[test]
fn a_request_has_its_headers_in_order_and_names_its_secrets() {
    let request = "http, retry: { attempts: 3, delay_ms: 5, backoff: exponential, on_status: [503] }, \
        repeat: { until: duration, count: 0, duration_ms: 99, interval_ms: 10 }, \
        request: { method: post, url: 'https://h/{{counter}}', body: '{{secret.B}}{{secret.A}}', \
        headers: { B: 1, '': x, A: '{{secret.A}}' }, auth: { scheme: digest, username: u } }";
    let plan = plan(&sketch(&[request]));
    let node = &plan.nodes[1];
    let Step::Http(request) = &node.step else { panic!("a request") };
    let names = request.headers.iter().map(|it| fixed(&it.name).map(|name| name.to_string()));
    assert_eq!(names.collect::<Vec<_>>(), [Some("b".into()), None, Some("a".into())]);
    assert_eq!((request.method.as_str(), request.timeout), ("POST", ms(10_000)));
    assert!(request.url.fixed().is_none() && matches!(request.auth, Auth::Digest(_)));
    assert_eq!(
        node.retry,
        RetryPolicy { attempts: 3, pause: ms(5), backoff: Backoff::Exponential }
    );
    assert_eq!(node.retry_on_status, [503]);
    assert_eq!(node.repeat.unwrap().until, RepeatLimit::Duration(ms(99)));

    let uses = plan.secrets.iter().map(|(name, place)| {
        let field = place.field.as_ref().unwrap();
        (name.as_str(), field.key.as_str(), field.index, place.location.as_ref().unwrap().line)
    });
    assert_eq!(uses.collect::<Vec<_>>(), [("A", "headers", Some(3), 5), ("B", "body", None, 5)]);
}

#[test]
fn waits_count_join_groups_and_log_in() {
    let Step::WaitUdp(wait) = step("wait_udp, bind: '239.1.2.3:5', count: 3, distinct: text")
    else {
        panic!("a wait")
    };
    assert_eq!((wait.source.group, wait.until.count), ("239.1.2.3".parse().ok(), Some(3)));
    assert_eq!((wait.until.timeout, wait.until.variable.as_str()), (ms(2000), "reply"));

    let mqtt = "wait_mqtt, host: '::1', port: 8883, topic: a/+, qos: 2, tls: true, version: 5, \
        username: u, password: '{{secret.P}}'";
    let Step::WaitMqtt(wait) = step(mqtt) else { panic!("a wait") };
    let MqttSubscription { broker, qos, .. } = wait.source;
    assert_eq!((fixed(&broker.address).to_string().as_str(), qos), ("[::1]:8883", 2));
    assert_eq!((broker.tls, broker.version), (Some(Tls::default()), MqttVersion::V5));
    assert_eq!(fixed(&broker.login.unwrap().username), "u");
}

#[test]
fn a_loads_area_is_the_integral_of_its_rate() {
    let cases = [
        ("constant, rate: 2.5, duration_ms: 4000", 10.0),
        ("ramp, from: 0, to: 40, duration_ms: 3000", 60.0),
        ("steps, from: 30, step: -10, every_ms: 500, steps: 4", (30.0 + 20.0 + 10.0) / 2.0),
        ("steps, from: 0.3, step: -0.1, every_ms: 1000, steps: 4", 0.6),
        ("spike, base: 1, peak: 50, at_ms: 1000, spike_ms: 2000, duration_ms: 3000", 101.0),
        ("poisson, rate: 1000000, duration_ms: 604800000", 6.048e11),
    ];
    for (shape, area) in cases {
        let node = format!("{GET}, load: {{ profile: {{ shape: {shape} }} }}");
        let Step::Load(load) = step(&node) else { panic!("a load") };
        assert!((load.shape.area() / area - 1.0).abs() < 1e-12, "{shape}");
        assert_eq!(load.concurrency, None);
    }
}

#[test]
fn a_relays_profile_is_in_exact_units() {
    let profile = |keys: &str| {
        let node = format!("impairment, listen: '127.0.0.1:1', target: 'h:2', {keys}");
        let Step::Impairment(relay) = step(&node) else { panic!("a relay") };
        relay.profile.clone()
    };
    let expected = RelayProfile {
        down: Some(Down::Blackhole),
        latency: Time::from_micros(250),
        rate: Some(BitRate(8500)),
        loss: Probability::from_percent(7),
        burst: Some(Burst { start: Probability::from_percent(1), length: 2.5 }),
        ..RelayProfile::default()
    };
    let keys = "profile: { offline: true, latency_ms: 0.25, rate_kbps: 8.5, loss: 0.07, \
        burst_start: 0.01, burst_length: 2.5, stall: 0 }";
    assert_eq!(profile(keys), expected);
    assert_eq!(profile("protocol: tcp"), RelayProfile::default());
    assert_eq!(profile("protocol: tcp, profile: { offline: true }").down, Some(Down::Pause));
    assert_eq!(profile("protocol: tcp, profile: { down: refuse }").down, Some(Down::Refuse));
}

#[test]
fn in_a_reply_request_is_the_request_even_beside_a_parameter_of_that_name() {
    let node = "emulator, emulator: { name: n, bind: '127.0.0.1:1', protocol: ws, \
        greeting: '{{params.request}}', rules: [{ reply: { kind: text, text: '{{request}}' } }] }";
    let plan = plan(&(sketch(&[node]) + "params: [{ name: request, value: hello }]"));
    let Step::Emulator(emulator) = &plan.nodes[1].step else { panic!("an emulator") };
    let Service::WebSocket(dialogue) = &emulator.service else { panic!("a WebSocket") };
    assert_eq!(fixed(dialogue.greeting.as_ref().unwrap()), "hello");
    assert!(matches!(&dialogue.rules[0].reply, Some(Payload::Text(it)) if it.fixed().is_none()));
}
