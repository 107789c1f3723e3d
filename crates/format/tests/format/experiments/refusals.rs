//! A case for every code, with the node and the field that it blames.

use std::collections::BTreeSet;

use wiretrial_format::experiment::{Choices, codes};

use super::*;

type Case = (String, &'static str);

fn many(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

fn times(count: usize, item: &str) -> String {
    many(count, |_| item.to_owned())
}

fn structure() -> Vec<Case> {
    let with = |keys: &str| sketch(&[]) + keys;
    let replaced = |old, new| sketch(&[]).replace(old, new);
    let values = many(65, |n| format!("p{n}: x"));
    let nodes =
        many(2001, |n| format!("{{ id: n{n}, type: {} }}", ["start", "end", "join"][n.min(2)]));
    vec![
        (replaced("name: t\n", ""), "file.json_invalid"),
        (sketch(&["delay"]), "file.json_invalid a"),
        (sketch(&["delay, ms: 5s"]), "file.json_invalid a.ms"),
        (sketch(&["delay, ms: -1"]), "file.json_invalid a.ms"),
        (sketch(&["dealy, ms: 5"]), "file.json_invalid a.type"),
        (sketch(&["log, message: { a: 1 }"]), "file.json_invalid a.message"),
        (sketch(&["log, message: x, x: .inf"]), "file.json_invalid a.x"),
        (sketch(&[&format!("{WS}, headers: [[a, b], [c]]")]), "file.json_invalid a.headers[2]"),
        (
            sketch(&["osc, target: 'h:1', address: /a, args: [{ type: blob, value: [256] }]"]),
            "file.json_invalid a.args[1]",
        ),
        (sketch(&["delay, ms: 5, colour: red"]), "key.unknown a.colour"),
        (sketch(&["log, mesage: x"]), "key.unknown a.mesage"),
        (
            sketch(&[&GET.replace(" }", ", auth: { scheme: bearer, token: t, password: p } }")]),
            "key.unknown a.password",
        ),
        (replaced("version: 9", "version: 10\nnew: 1"), "doc.version_unsupported .version"),
        (replaced("version: 9", "version: 0"), "doc.version_unsupported .version"),
        (
            with(&format!("params: [{}]", many(65, |n| format!("{{ name: p{n} }}")))),
            "params.too_many .params",
        ),
        (
            with(&format!("params: [{{ name: p, value: {} }}]", "é".repeat(32_769))),
            "param.too_large .params[1]",
        ),
        (with(&format!("profiles: [{}]", times(33, "{ name: p }"))), "profiles.too_many .profiles"),
        (
            with(&format!("profiles: [{{ name: p, values: {{ {values} }} }}]")),
            "profile.values_too_many .profiles[1]",
        ),
        (with("seed: 9007199254740992"), "seed.range .seed"),
        ("{ version: 9, name: t, nodes: [] }".to_owned(), "doc.node_count .nodes"),
        (format!("version: 9\nname: t\nnodes: [{nodes}]"), "doc.node_count .nodes"),
        (replaced("id: z", "id: ' '"), "doc.node_id_empty  .id"),
        (replaced("id: z", "id: s"), "doc.node_id_duplicate s.id"),
        (sketch(&["join, y: -0.5"]), "doc.position_invalid a.y"),
        (sketch(&["end"]), "doc.start_end_count z"),
        (replaced("start", "join"), "doc.start_end_count .nodes"),
        (wired(&[], "s y"), "doc.connection_invalid .edges[1]"),
        (wired(&[], "s s z"), "doc.connection_invalid .edges[1]"),
        (wired(&[], "s:nxet z"), "doc.port_invalid .edges[1]"),
        (wired(&[], "s z, s z"), "doc.connection_duplicate .edges[2]"),
    ]
}

fn names() -> Vec<Case> {
    let with = |keys: &str| sketch(&[]) + keys;
    vec![
        (sketch(&[]).replace("name: t", "name: ' '"), "doc.name_required .name"),
        (with("params: [{ name: 1a }]"), "param.name_invalid .params[1]"),
        (with("params: [{ name: now }]"), "param.name_reserved .params[1]"),
        (with("params: [{ name: a }, { name: a }]"), "param.duplicate .params[2]"),
        (with("profiles: [{ name: ' ' }]"), "profile.name_invalid .profiles[1]"),
        (with("profiles: [{ name: a }, { name: 'a ' }]"), "profile.duplicate .profiles[2]"),
        (with("profiles: [{ name: a, values: { b: 1 } }]"), "profile.unknown_param .profiles[1]"),
        (with("profile: lab"), "profile.active_missing .profile"),
    ]
}

fn fields() -> Vec<Case> {
    let udp = |more: &str| format!("udp, target: 'h:1', text: x, {more}");
    let request = |keys: &str| GET.replace(" }", &format!(", {keys} }}"));
    let load = |shape: &str| format!("{GET}, load: {{ profile: {{ shape: {shape} }} }}");
    let flat = "constant, rate: 1, duration_ms: 100";
    let thresholds =
        |list: &str| load(&format!("{flat} }}, thresholds: [{list}]")).replace("] } }", "] }");
    let relay = |more: &str| format!("impairment, listen: '127.0.0.1:1', target: 'h:2', {more}");
    let mqtt = "mqtt, host: h, port: 1, payload: x, qos: 0, retain: false, topic:";
    let cases = [
        (GET.replace("http://127.0.0.1/", " "), "node.required a.url"),
        (format!("{WAIT}, mode: contains"), "node.required a.pattern"),
        (request("auth: { scheme: basic, username: ' ' }"), "node.required a.username"),
        ("delay, ms: 60001".to_owned(), "node.range a.ms"),
        (request("timeout_ms: 0"), "node.range a.timeout_ms"),
        (udp("retry: { attempts: 11, delay_ms: 0 }"), "node.range a.attempts"),
        (udp("repeat: { interval_ms: 9 }"), "node.range a.interval_ms"),
        (udp("repeat: { interval_ms: 10, count: 18446744073709551615 }"), "node.range a.count"),
        (udp("repeat: { until: duration, interval_ms: 0 }"), "node.range a.interval_ms"),
        ("osc, target: 'h:1', address: /a, args: [{ type: nil }, { type: int, value: 2147483648 }]".to_owned(), "node.range a.args[2]"),
        (load("steps, from: 1, step: 1, every_ms: 100, steps: 0"), "node.range a.steps"),
        (relay("profile: { rate_kbps: 7.9 }"), "node.range a.rate_kbps"),
        (relay("profile: { burst_start: 0.1 }"), "node.range a.burst_length"),
        (relay("profile: { loss: 5 }"), "node.range a.loss"),
        (format!("log, message: {}", "é".repeat(10_001)), "node.too_long a.message"),
        (format!("udp, target: 'h:1', text: {}", "é".repeat(32_754)), "node.too_long a.text"),
        (GET.replace("http://", ""), "node.url_invalid a.url"),
        (GET.replace("GET", "GET IT"), "node.method_invalid a.method"),
        (request("headers: [[A, b], [C, \"d\\ne\"]]"), "node.header_invalid a.headers[2]"),
        (request("headers: { A: b, C D: e }"), "node.header_invalid a.headers[2]"),
        (WAIT.replace(":1", ":0"), "node.bind_invalid a.bind"),
        (WAIT.replace("127.0.0.1", "localhost"), "node.bind_invalid a.bind"),
        (format!("{WAIT}, group: 'ff02::1'"), "node.group_invalid a.group"),
        ("udp, target: 'h:1, h', text: x".to_owned(), "node.target_invalid a.target"),
        ("tcp, host: 'h:1', port: 1, payload: x".to_owned(), "node.target_invalid a.host"),
        ("osc, target: 'h:1', address: ping".to_owned(), "node.osc_address a.address"),
        ("osc, target: 'h:1', address: /a, args: [{ type: float, value: 1e39 }]".to_owned(), "node.arg_invalid a.args[1]"),
        (format!("{mqtt} a/+"), "node.topic_wildcard a.topic"),
        ("wait_mqtt, host: h, port: 1, topic: 'a/#/b'".to_owned(), "node.topic_filter a.topic"),
        (format!("wait_osc, bind: '[::1]:1', address: /a, args: [{}]", times(17, "{ index: 0, op: empty }")), "node.rules_too_many a.args"),
        ("wait_mqtt, host: '{{secret.H}}', port: 1, topic: a".to_owned(), "node.params_only a.host"),
        ("wait_mqtt, host: h, port: 1, topic: a, username: '{{uuid}}'".to_owned(), "node.params_only a.username"),
        (format!("{WAIT}, distinct: text"), "node.count_required a.distinct"),
        (udp("reply: { bind: '0.0.0.0:0', each: true, count: 2 }"), "node.each_with_count a.each"),
        (format!("{LOG}, retry: {{ attempts: 2, delay_ms: 0 }}"), "node.retry_unsupported a.retry"),
        (udp("retry: { attempts: 2, delay_ms: 0, on_status: [503] }"), "node.on_status_unsupported a.on_status"),
        (format!("{WS}, repeat: {{ interval_ms: 10 }}"), "node.repeat_unsupported a.repeat"),
        (udp("repeat: { count: 10082, interval_ms: 30000, jitter_ms: 30000 }"), "node.repeat_too_long a.repeat"),
        (udp("repeat: { until: duration, duration_ms: 100000000, interval_ms: 10 }"), "node.repeat_too_many a.repeat"),
        (load(flat).replace(GET, LOG), "node.load_unsupported a.load"),
        (load(flat) + ", repeat: { interval_ms: 10 }", "node.load_alone a.load"),
        (load("steps, from: 10, step: -6, every_ms: 100, steps: 3"), "load.steps_out_of_range a.step"),
        (load("steps, from: 1, step: 0, every_ms: 86400000, steps: 8"), "load.too_long a.steps"),
        (load("spike, base: 0, peak: 1, at_ms: 901, spike_ms: 100, duration_ms: 1000"), "load.spike_outside a.spike_ms"),
        (load("ramp, from: 0, to: 0, duration_ms: 100"), "load.nothing_planned a.profile"),
        (thresholds(&times(17, "{ metric: rps, op: gt, value: 1 }")), "load.thresholds_too_many a.thresholds"),
        (thresholds("{ metric: rps, op: gt, value: -1 }"), "load.threshold_value a.thresholds[1]"),
        (WS.replace("ws://", "http://"), "ws.url_invalid a.url"),
        (format!("{WS}, headers: {{ 'A:': b }}"), "ws.header_invalid a.headers[1]"),
        (format!("{WS}, protocols: [chat, 'a, b']"), "ws.protocol_invalid a.protocols[2]"),
        ("ws_close, connection: a, code: 1001".to_owned(), "ws.close_code a.code"),
        (relay("protocol: tcp, profile: { loss: 0.1, duplicate: 0 }"), "impair.wrong_protocol a.loss"),
        (relay("profile: { stall: 0.1, down: reset }"), "impair.wrong_protocol a.stall, impair.wrong_protocol a.down"),
    ];
    let mut cases: Vec<_> = cases.into_iter().map(|(node, it)| (sketch(&[&node]), it)).collect();
    let change = "impairment_change, relay: b, profile: { reorder: 0.1 }";
    cases.push((sketch(&[change, &relay("protocol: tcp")]), "impair.wrong_protocol a.reorder"));

    let body = request(&format!("body: '{}'", "{{p}}".repeat(250)));
    let params = format!("params: [{{ name: p, value: {} }}]", "x".repeat(65_536));
    cases.push((sketch(&[body.as_str(); 18]) + &params, "doc.too_large q.body"));
    cases
}

fn emulator(port: u16, keys: &str) -> String {
    format!("emulator, emulator: {{ name: n, bind: '127.0.0.1:{port}', protocol: {keys} }}")
}

fn emulators() -> Vec<Case> {
    let route = |keys: &str| format!("http, routes: [{{ path: /, {keys} }}]");
    let response = |keys: &str| route(&format!("responses: [{{ {keys} }}]"));
    let answer = |args: &str| {
        format!("osc, rules: [{{ address: /a, reply: {{ address: /b, args: [{args}] }} }}]")
    };
    let cases = [
        (format!("udp, rules: [{}]", times(65, "{}")), "emulator.rules_too_many a.rules"),
        (route("responses: []"), "emulator.response_required a.responses"),
        (
            route(&format!("responses: [{}]", times(17, "{}"))),
            "emulator.responses_too_many a.responses",
        ),
        (
            route(&format!("responses: [{{}}], when: [{}]", times(17, "{ on: body, op: empty }"))),
            "emulator.conditions_too_many a.when",
        ),
        (
            response(&format!("headers: [{}]", times(33, "[a, b]"))),
            "emulator.headers_too_many a.headers",
        ),
        (response("headers: { a: \"\\r\" }"), "emulator.header_value_invalid a.headers[1]"),
        (response("status: 99"), "node.range a.status"),
        (response(&format!("body: {}", "x".repeat((256 << 10) + 1))), "node.too_long a.body"),
        (answer(&times(17, "{ type: nil }")), "emulator.args_too_many a.args"),
        (answer("{ type: int, value: 1.5 }"), "emulator.arg_value a.args[1]"),
        (route("order: random, responses: [{ weight: 0 }]"), "emulator.weights_zero a.responses"),
        (response("").replace("path: /", "path: orders"), "emulator.path_slash a.path"),
        (
            "tcp, rules: [{ mode: contains, pattern: '{{counter}}' }]".to_owned(),
            "emulator.params_only a.pattern",
        ),
        (
            route("responses: [{}], when: [{ on: body, op: eq, value: '{{request.body}}' }]"),
            "emulator.params_only a.when[1]",
        ),
        (response("body: '{{token}}'"), "emulator.name_unknown a.body"),
        (
            "websocket, greeting: '{{secret.A}}'".to_owned(),
            "emulator.secret_unsupported a.greeting",
        ),
        ("mqtt, password: p".to_owned(), "emulator.mqtt_password_alone a.password"),
        ("udp, rules: [{ to: 'h:1' }]".to_owned(), "node.target_invalid a.to"),
    ];
    cases.into_iter().map(|(keys, it)| (sketch(&[&emulator(1, &keys)]), it)).collect()
}

fn ports() -> Vec<Case> {
    let relay =
        |listen: &str, target: &str| format!("impairment, listen: '{listen}', target: '{target}'");
    let hook = "wait_http, bind: '127.0.0.1:1'";
    let ring = [relay("0.0.0.0:1", "127.0.0.1:2"), relay("127.0.0.1:2", "localhost:1")];
    vec![
        (sketch(&[&emulator(1, "udp"), &emulator(1, "osc")]), "emulator.bind_taken b.bind"),
        (sketch(&[&emulator(1, "mqtt"), hook]), "emulator.bind_taken a.bind"),
        (sketch(&[&emulator(1, "udp"), &emulator(1, "http"), hook, WAIT, WAIT]), ""),
        (sketch(&[&relay("0.0.0.0:1", "h:1"), WAIT]), "impair.bind_taken a.listen"),
        (sketch(&[&relay("127.0.0.2:1", "127.0.0.1:1"), WAIT, hook]), ""),
        (sketch(&[&relay("127.0.0.1:1", "127.0.0.1:1")]), "impair.loop a.target"),
        (
            sketch(&[&relay("127.0.0.1:3", "127.0.0.1:1"), &ring[0], &ring[1]]),
            "impair.loop c.target",
        ),
        (sketch(&[&ring[0], &format!("{}, protocol: tcp", ring[1])]), ""),
        (sketch(&["impairment_change, relay: s"]), "impair.relay_unknown a.relay"),
        (sketch(&["emulator_state, emulator: x"]), "emulator.node_unknown a.emulator"),
        (sketch(&["wait_ws, connection: ''"]), "ws.connection_unknown a.connection"),
    ]
}

fn values() -> Vec<Case> {
    let named = |name: &str| sketch(&[&format!("{WAIT}, variable: {name}")]);
    let extract = |keys: &str| sketch(&[GET, &format!("extract, variable: v, {keys}")]);
    vec![
        (named("a-b"), "variable.name_invalid a.variable"),
        (named("uuid"), "variable.name_reserved a.variable"),
        (named("p") + "params: [{ name: p }]", "variable.shadows_param a.variable"),
        (sketch(&["log, message: '{{params.p}}'"]), "param.unknown a.message"),
        (sketch(&["log, message: '{{a'"]), "template.unclosed a.message"),
        (sketch(&["assert_value, value: a, op: matches, expected: ("]), "regex.invalid a.expected"),
        (sketch(&[WS, "ws_send, connection: a, binary: true, text: abc"]), "hex.invalid b.text"),
        (extract("from: json, expr: 'a[*]'"), "json_path.invalid b.expr"),
        (sketch(&["wait_osc, bind: '127.0.0.1:1', address: a"]), "osc.pattern_slash a.address"),
    ]
}

#[test]
fn each_fault_gets_its_code_and_every_code_has_a_case() {
    let groups = [structure(), names(), fields(), emulators(), ports(), graphs::cases(), values()];
    // These need more than a line: they have cases in `files` and `plans`, and below.
    let mut seen = BTreeSet::from([
        "file.too_large",
        "doc.node_id_too_long",
        "node.ca_invalid",
        // Only trying a node raises it, which the server's tests do.
        "node.cannot_be_tried",
        "run.override_unknown",
    ]);
    let mut wrong = Vec::new();
    for (yaml, expected) in groups.into_iter().flatten() {
        seen.extend(expected.split(' ').next());
        let found = refusal(&yaml);
        wrong.extend((found != expected).then(|| format!("{found}, not {expected}:\n{yaml:.600}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    let unseen: Vec<_> = codes::CODES.iter().filter(|code| !seen.contains(code.name)).collect();
    assert!(unseen.is_empty(), "{unseen:#?}");
}

#[test]
fn only_a_fault_of_structure_keeps_a_file_from_being_opened_and_saved() {
    for (yaml, _) in structure() {
        assert!(try_load("test.yaml", &yaml).is_err(), "{yaml:.600}");
    }
    for (yaml, _) in [names(), emulators(), ports(), graphs::cases(), values()].concat() {
        assert_survives_saving(&load(&yaml));
    }
    assert_eq!(load(&sketch(&["delay, ms: 60001"])).to_json()["nodes"][1]["ms"], 60_001);
}

#[test]
fn all_problems_of_the_first_stage_come_in_file_order() {
    let nodes = [
        "log, message: '{{x}}'",
        "udp, text: x, target: h, repeat: { interval_ms: 1 }",
        "delay, ms: 60001",
        "assert_status, status: 200",
    ];
    let problems = try_plan(&sketch(&nodes)).unwrap_err();
    assert_eq!(
        summary(&problems),
        "node.target_invalid b.target, node.range b.interval_ms, node.range c.ms"
    );
    assert_eq!(problems[2].to_string(), "test.yaml:7:31: `ms` must be from 0 to 60000, not 60001");
    assert_eq!(problems[2].path.as_deref(), Some("nodes[3].ms"));
    assert_eq!((&problems[2].params["min"][..], &problems[2].params["max"][..]), ("0", "60000"));
    assert_eq!(refusal(&sketch(&[nodes[0], nodes[3]])), "graph.needs_http b");
}

#[test]
fn a_flood_of_problems_is_counted_and_hides_no_fault_of_structure() {
    let args = times(25_000, "{ type: int, value: 9999999999 }");
    let osc = |more| format!("osc, target: 'h:1', address: /a, args: [{args}], {more}");
    let problems = try_load("a.yaml", &sketch(&[&osc("reply: {}"), &osc("")])).unwrap_err();
    assert_eq!(problems[100].message, "49902 more problems");
}

#[test]
fn an_id_is_at_most_256_characters_long() {
    let with_id = |length| sketch(&[]).replace("id: z", &format!("id: {}", "é".repeat(length)));
    assert_eq!(refusal(&with_id(256)), "");
    assert_eq!(try_plan(&with_id(257)).unwrap_err()[0].code, "doc.node_id_too_long");
}

#[test]
fn an_emulators_problem_says_which_rule_and_response() {
    let routes = "http, routes: [{ path: /a, responses: [{}] }, { path: /b, responses: [{}, {}, { body: '{{x}}' }] }]";
    let problems = try_plan(&sketch(&[&emulator(1, routes)])).unwrap_err();
    assert_eq!((&problems[0].params["rule"][..], &problems[0].params["response"][..]), ("2", "3"));
}

#[test]
fn slips_get_hints() {
    let cases = [
        (sketch(&["log, mesage: x"]), "did you mean `message`?"),
        (sketch(&["wait_upd"]), "did you mean `wait_udp`?"),
        (sketch(&[&format!("{WAIT}, timeout: 5")]), "did you mean `timeout_ms`?"),
        (sketch(&[&format!("{GET}, ca: a.pem")]), "it belongs inside `request`"),
        (sketch(&[WAIT, "log, message: '{{repyl}}'"]), "did you mean `reply`?"),
        (wired(&[WAIT], "s a z"), "give the edge the `port` `matched` or `timeout`"),
        (wired(&[], "s Z"), "did you mean `z`?"),
    ];
    for (yaml, help) in cases {
        let helps: Vec<_> =
            try_plan(&yaml).unwrap_err().into_iter().flat_map(|it| it.help).collect();
        assert_eq!(helps, [help]);
    }
}

#[test]
fn a_profile_that_would_not_run_is_named() {
    let profiles = "params: [{ name: to, value: 'h:1' }]\nprofiles:\n  - { name: good }\n  - { name: bad, values: { to: h } }";
    let experiment = load(&(sketch(&["udp, target: '{{to}}', text: x"]) + profiles));
    let [issue] = &experiment.profile_issues(&Choices::default())[..] else { panic!("one issue") };
    assert_eq!((&issue.profile[..], &issue.error.code[..]), ("bad", "node.target_invalid"));
    let bad = Choices { profile: Some("bad".to_owned()), ..Choices::default() };
    assert!(experiment.plan(&bad).is_err() && experiment.profile_issues(&bad).is_empty());
}
