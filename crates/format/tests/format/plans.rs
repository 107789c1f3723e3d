//! What valid files mean.

use wiretrial_base::{BitRate, Probability, Seed, Time};
use wiretrial_format::plan::{Protocol, SpanSubject, Until, Way};
use wiretrial_format::{Plan, features, profiles};
use wiretrial_network::{
    Action, Discipline, Loss, ModelKind, QueueLimit, Role, Script, Setting, Side, TraceData,
};
use wiretrial_stats::Aspect;

use crate::{assert_stands_alone, data_folder, load, load_in, sketch};

fn plan(changes: &[&str]) -> Plan {
    let scenario = load_in(data_folder().path(), &sketch(changes));
    assert_stands_alone(&scenario);
    scenario.plan().clone()
}

const fn ms(millis: u64) -> Time {
    Time::from_millis(millis)
}

/// The nodes with `*` after each router, and the links as `name:first>second`.
fn shape(topology: &str) -> (String, String) {
    let topology = plan(&[&format!("topology: {topology}")]).topology;
    let nodes = topology
        .nodes()
        .iter()
        .map(|node| format!("{}{}", node.name, if node.role == Role::Router { "*" } else { "" }));
    let links = topology.links().iter().map(|link| {
        let [first, second] = link.ends.map(|end| &topology.node(end).name);
        format!("{}:{first}>{second}", link.name)
    });
    (nodes.collect::<Vec<_>>().join(" "), links.collect::<Vec<_>>().join(" "))
}

#[test]
fn shortcuts_make_their_nodes_and_links_in_order() {
    let cases = [
        ("{ chain: { nodes: [a, r, b] } }", "a r* b", "a-r:a>r r-b:r>b"),
        ("{ star: { hub: H_1, leaves: [a, b] } }", "H_1* a b", "a-H_1:a>H_1 b-H_1:b>H_1"),
        (
            "{ dumbbell: { left: [a], right: [b] } }",
            "a router-left* router-right* b",
            "a-router-left:a>router-left bottleneck:router-left>router-right \
             b-router-right:b>router-right",
        ),
        (
            "{ multipath: { from: a, to: b, paths: [{ routers: [x, y] }, { routers: [z] }] } }",
            "a x* y* z* b",
            "a-x:a>x x-y:x>y y-b:y>b a-z:a>z z-b:z>b",
        ),
    ];
    for (topology, nodes, links) in cases {
        assert_eq!(shape(topology), (nodes.to_owned(), links.to_owned()));
    }
}

#[test]
fn an_item_of_links_replaces_link_whole() {
    let plan = plan(&[
        "topology: { chain: { nodes: [a, r, b], link: { cost: 7 }, links: [{}, { cost: 2 }] } }",
    ]);
    assert_eq!(plan.topology.links().iter().map(|link| link.cost).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn a_written_key_replaces_only_that_key_of_the_profile() {
    let plan = plan(&["link: profile: geo-good, forward: { delay: 1ms }"]);
    let [up, down] = &plan.topology.links()[0].impairments;
    assert_eq!((up.delay, down.delay), (ms(1), Time::from_micros(298_500)));
    assert_eq!((up.rate, down.rate), (None, Some(BitRate(144_000_000))));
    assert_eq!(up.loss, Some(Loss::Random(Probability(25_000))));
    assert_eq!(plan.profiles["l"], "geo-good");
}

#[test]
fn every_profile_is_a_valid_link_that_matches_its_listed_values() {
    assert_eq!(profiles().len(), 21);
    for profile in profiles() {
        let named = plan(&[&format!("link: profile: {}", profile.id)]);
        let values = profile.values.to_string();
        let pasted = plan(&[&format!("link: {}", &values[1..values.len() - 1])]);
        let [named, pasted] = [&named, &pasted].map(|plan| &plan.topology.links()[0]);
        assert!(named.impairments[0].delay > Time::ZERO);
        assert_eq!((&named.impairments, &named.model), (&pasted.impairments, &pasted.model));
    }
}

#[test]
fn queue_defaults_depend_on_the_discipline() {
    let queue = |keys: &str| {
        let plan =
            plan(&[&format!("link: mtu: 1400, forward: {{ rate: 1mbit, queue: {{ {keys} }} }}")]);
        let [forward, reverse] = plan.topology.links()[0].queues;
        assert_eq!(reverse, None);
        forward.map(|queue| (queue.discipline, queue.limit)).unwrap()
    };
    let (target, interval) = (ms(5), ms(100));
    let fair = Discipline::FqCodel { target, interval, ecn: true, flows: 1024, quantum: 1400 };
    let pie = Discipline::Pie { target: ms(15), t_update: ms(15), ecn: false };
    assert_eq!(queue(""), (Discipline::Fifo, QueueLimit::Frames(1000)));
    assert_eq!(queue("discipline: fq-codel"), (fair, QueueLimit::Frames(10_240)));
    assert_eq!(queue("discipline: fq-codel, limit: 1000p").1, QueueLimit::Frames(1000));
    assert_eq!(queue("discipline: pie, limit: 50 ms"), (pie, QueueLimit::SendingTime(ms(50))));
}

#[test]
fn values_at_the_edge_of_a_rule_are_accepted() {
    let flow = |keys| {
        format!("workloads: [{{ id: w, kind: udp-cbr, from: a, to: b, rate: 1mbit, {keys} }}]")
    };
    let narrowing =
        "topology: { chain: { nodes: [a, r, b], links: [{ mtu: 1011 }, { mtu: 1004 }] } }";
    let cases: [&[&str]; 9] = [
        &["link: both: { delay: 670us, jitter: { amount: 1ms, distribution: pareto } }"],
        &[
            "link: both: { queue: {} }",
            "timeline: [{ at: 1s, link: l, set: { both: { rate: 1mbit } } }]",
        ],
        &[
            "link: both: { queue: {} }, model: { kind: trace, both: { file: cell.down, format: mahimahi } }",
        ],
        &["timeline: [{ at: 0, link: l, outage: 1ms, every: 1ms }]"],
        &["timeline:", "measure:", "expect:", "seed: 18446744073709551615"],
        &[&flow("packet-size: 1472b, stop: 10s")],
        &["link: mtu: 1500", &flow("packet-size: 65507b")],
        &[narrowing, &flow("packet-size: 5000b")],
        &[
            "link: both: { delay: 9ms, jitter: { amount: 1ms, distribution: table, table: { file: samples.txt } } }",
            "timeline: [{ at: 1s, link: l, set: { both: { jitter: { amount: 5ms, distribution: table } } } }]",
        ],
    ];
    for changes in cases {
        assert_eq!(plan(changes).flows.len(), 1);
    }
}

#[test]
fn steps_are_sorted_with_outage_ends_first() {
    let plan = plan(&["timeline:
  - { at: 2s, link: l, set: { forward: { rate: 1mbit }, both: { rate: null } } }
  - { at: 1s, link: l, outage: 1s, direction: reverse, every: 1s, until: 3s }"]);
    let steps: Vec<_> = plan.timeline.iter().map(|step| (step.at, step.action.clone())).collect();
    let (limited, free) = (Setting::Rate(Some(BitRate(1_000_000))), Setting::Rate(None));
    let expected = [
        (ms(1000), Action::OutageStart(Side::Reverse)),
        (ms(2000), Action::OutageEnd(Side::Reverse)),
        (ms(2000), Action::Set(Side::Forward, vec![limited, free.clone()])),
        (ms(2000), Action::Set(Side::Reverse, vec![free])),
        (ms(2000), Action::OutageStart(Side::Reverse)),
        (ms(3000), Action::OutageEnd(Side::Reverse)),
    ];
    assert_eq!(steps, expected);
}

#[test]
fn a_mahimahi_trace_is_averaged_only_with_a_window() {
    let plan =
        plan(&["link: model: { kind: trace, forward: { file: cell.down, format: mahimahi }, \
        reverse: { file: cell.down, format: mahimahi, window: 100ms, offset: random } }"]);
    let model = plan.topology.links()[0].model.as_ref().unwrap();
    let ModelKind::Trace { traces: [Some(forward), Some(reverse)], .. } = &model.kind else {
        panic!()
    };
    let (TraceData::Opportunities(chances), TraceData::Rows { rows, .. }) =
        (&forward.data, &reverse.data)
    else {
        panic!("{model:?}")
    };
    assert_eq!(chances.times, [1, 1, 5, 200].map(ms));
    let rates: Vec<_> = rows.iter().map(|row| row.rate.unwrap().0).collect();
    assert_eq!(rates, [3 * 1514 * 80, 1514 * 80]);
}

#[test]
fn a_program_gets_addresses_and_may_fail_if_a_check_names_its_exit() {
    let plan = plan(&[
        "until: q",
        "workloads:
  - { id: p, kind: command, node: a, run: [x, 007, '{b.addr}:80', '{{\"a\": {a.addr}}}'] }
  - { id: q, kind: command, node: b, run: [x], start: 1s }
  - { id: r, kind: command, node: b, run: [x], on-exit: continue }",
        "expect: { checks: [{ metric: q.exit_code, value: < 3 }, { metric: p.a.b.max, value: < 3 }] }",
    ]);
    assert_eq!(plan.programs[0].run, ["x", "007", "10.200.0.2:80", "{\"a\": 10.200.0.1}"]);
    assert_eq!(plan.programs.iter().map(|it| it.may_fail).collect::<Vec<_>>(), [false, true, true]);
    assert_eq!((plan.until, plan.programs[1].start), (Some(Until::Program(1)), Some(ms(1000))));
}

#[test]
fn each_bound_becomes_a_labelled_check_in_its_metrics_unit() {
    let expect = plan(&["expect:
  repetitions: 20
  confidence: 99%
  checks:
    - { name: loss, metric: w.loss_ratio, mean: <2%, ci-high: < 0.05 }
    - { metric: w.delay.p99, from: 2s, value: <= 1.5 ms, share: '>= 90%' }
    - { metric: link.l.reverse.sent, value: '> 0' }"])
    .expect;
    let checks: Vec<_> =
        expect.checks.iter().map(|it| (it.label.as_str(), it.bound.threshold)).collect();
    let expected = [
        ("loss (mean)", 0.02),
        ("loss (ci-high)", 0.05),
        ("w.delay.p99[2s..10s] value <= 1.5 ms share >= 90%", 0.9),
        ("link.l.reverse.sent value > 0", 0.0),
    ];
    assert_eq!(checks, expected);
    assert!(matches!(&expect.checks[2].aspect, Aspect::Share { each } if each.threshold == 0.0015));
    assert_eq!(expect.checks[2].location.as_ref().unwrap().line, 14);
    assert_eq!(expect.spans[0].subject, SpanSubject::Flow(0));
    assert_eq!((expect.directions[0].side(), expect.confidence), (Side::Reverse, Some(0.99)));
}

#[test]
fn features_follow_from_what_is_written() {
    assert_eq!(features().len(), 38);
    assert_eq!(plan(&[]).features, ["point-to-point", "ipv4", "udp-generators"]);
    let busy = plan(&[
        "link: forward: { loss: 1% }, model: { kind: trace, reverse: { file: stall.csv } }",
        "timeline: [{ at: 0, link: l, set: { forward: { rate: 1mbit } }, every: 20ms }]",
    ]);
    let expected = "point-to-point ipv4 different-values-per-direction independent-loss seeded-loss \
        rate-limit scheduled-steps rate-steps link-traces udp-generators fast-rate-steps stalled-link";
    assert_eq!(busy.features.join(" "), expected);
}

#[test]
fn written_out_events_make_the_same_steps_as_the_model() {
    let scenario = load(&sketch(&[
        "link: both: { delay: 9ms }, model: { kind: markov, start: x, states: [
            { id: x, stay: 200ms, to: { y: 50%, z: 50% }, set: { both: { loss: 1%, jitter: 2ms } } },
            { id: y, stay: 100ms, to: { x: 50%, z: 50% }, outage: true },
            { id: z, stay: 100ms, to: { x: 100% }, down: true } ] }",
        "timeline: [{ at: 1s, link: l, set: { both: { rate: 1mbit } }, every: 3s }]",
    ]));
    let written_out = scenario.with_events_written_out(Seed(7)).unwrap();
    assert_stands_alone(&written_out);
    let steps = |plan: &Plan| {
        let script = Script::new(&plan.topology, &plan.timeline, plan.duration, Seed(7));
        let mut steps: Vec<_> =
            script.map(|step| (step.at, format!("{:?}", step.action))).collect();
        steps.sort();
        steps
    };
    assert!(written_out.plan().topology.links()[0].model.is_none());
    assert!(written_out.plan().timeline.len() > 100);
    assert_eq!(steps(written_out.plan()), steps(scenario.plan()));
}

#[test]
fn doors_mean_the_same_in_each_of_their_spellings() {
    let doors = |to: &str, target: &str, listen: &str| {
        plan(&[&format!(
            "workloads: [{{ id: db, kind: forward, node: b, port: 5432, to: {to} }},
              {{ id: dns, kind: forward, node: b, port: 5432, to: \"[::1]:53\", protocol: udp }},
              {{ id: in, kind: expose, node: a, to: {target}, listen: {listen} }}]"
        )])
    };
    let short = doors("6543", "b:5432", "15432");
    let long = doors("localhost:6543, protocol: tcp", "{ node: b, port: 5432 }", "127.0.0.1:15432");
    assert_eq!(short.hash, long.hash);
    assert_eq!(short.features, ["point-to-point", "ipv4", "forward", "expose"]);
    let [db, dns, door_in] = &short.doors[..] else { panic!("three doors") };
    assert!(matches!(&db.way, Way::Forward { port: 5432, to } if to == "localhost:6543"));
    assert!(matches!(&dns.way, Way::Forward { to, .. } if to == "[::1]:53"));
    assert_eq!([db.protocol, dns.protocol], [Protocol::Tcp, Protocol::Udp]);
    let Way::Expose { listen, to } = door_in.way else { panic!("an expose") };
    assert_eq!((listen, to), (([127, 0, 0, 1], 15432).into(), (db.node, 5432)));
    assert_ne!(door_in.node, db.node);
}

#[test]
fn the_largest_network_loads() {
    let nodes: Vec<_> = (0..1024).map(|n| format!("{{ id: n{n}, role: router }}")).collect();
    let link = |n| {
        format!(
            "{{ id: l{n}, between: [n{}, n{}], profile: 4g }}",
            n % 1024,
            (n + 1 + n / 1024 * 37) % 1024
        )
    };
    let links: Vec<_> = (0..4096).map(link).collect();
    let flow = |n| {
        format!(
            "{{ id: w{n}, kind: udp-cbr, from: n{}, to: n{}, rate: 1mbit, packet-size: 1kb }}",
            n % 1024,
            (n + 500) % 1024
        )
    };
    let flows: Vec<_> = (0..3000).map(flow).collect();
    let plan = plan(&[
        &format!(
            "topology: {{ nodes: [{}], links: [{}] }}",
            nodes.join(",\n  "),
            links.join(",\n  ")
        ),
        &format!("workloads: [{}]", flows.join(",\n  ")),
    ]);
    assert_eq!((plan.topology.links().len(), plan.flows.len()), (4096, 3000));
}

#[test]
fn several_senders_reach_what_each_reaches_alone() {
    let topology = "topology: { dumbbell: { left: [a, c], right: [b, d] } }";
    let scenario = load(&sketch(&[topology]));
    let topology = &scenario.plan().topology;
    let [a, b, c, d] = ["a", "b", "c", "d"]
        .map(|name| topology.node_ids().find(|&node| topology.node(node).name == name).unwrap());
    let together = topology.reachable_from_any([a, c, d], b);
    let alone = [a, c, d].into_iter().flat_map(|from| topology.reachable(from, b));
    assert_eq!(together, alone.collect());
    // Out of each sender, across the middle, and into `b`.
    assert_eq!(together.len(), 5);
}
