//! Which way packets take, told by their delays.

use crate::rig::{MS, Rig, assert_binomial, steady};

/// `a` reaches `b` over `fast` in 1 ms, and over `slow` in 5 ms.
fn parallel_links(keys: &str) -> Rig {
    let link = |id, delay| format!("{{ id: {id}, between: [a, b], both: {{ delay: {delay} }} }}");
    let links = [link("fast", "1ms"), link("slow", "5ms")].join(", ");
    Rig::network("100ms", &format!("nodes: [a, b], links: [{links}], {keys}"))
}

fn routes(fast: &str, slow: &str) -> String {
    format!(
        "routes: [{{ node: a, to: b, via: fast, {fast} }}, {{ node: a, to: b, via: slow, {slow} }}]"
    )
}

#[test]
fn a_backup_route_takes_over_while_the_link_is_down() {
    let run = parallel_links(&routes("metric: 1", "metric: 2"))
        .steady(100)
        .timeline(&["at: 30ms, link: fast, down: true", "at: 60ms, link: fast, up: true"])
        .run();
    assert_eq!(run.delays(), [1, 1, 1, 5, 5, 5, 1, 1, 1, 1].map(|ms| ms * MS));
}

#[test]
fn an_outage_is_silent_so_nothing_fails_over() {
    let run = parallel_links(&routes("metric: 1", "metric: 2"))
        .steady(100)
        .timeline(&["at: 30ms, link: fast, outage: 30ms"])
        .run();
    assert_eq!((run.lost(), run.counters("slow").sent), (vec![3, 4, 5], 0));
}

#[test]
fn equal_routes_share_whole_flows_by_weight() {
    const FLOWS: u64 = 400;
    let weighted = routes("weight: 1", "weight: 3");
    for (keys, on_slow) in [("ecmp: false", 0.0), ("ecmp: true", 0.5), (&weighted, 0.75)] {
        let rig =
            (0..FLOWS).fold(parallel_links(keys), |rig, n| rig.flow(&format!("f{n}"), &steady(50)));
        let run = rig.without_packets().run();
        for flow in &run.record().workloads {
            let delay = flow.measures.delay.unwrap();
            let expected = if flow.path.links == ["fast"] { MS } else { 5 * MS };
            assert_eq!([delay.min_ns.0, delay.max_ns.0], [expected; 2]);
        }
        assert_binomial(FLOWS - run.counters("fast").sent / 5, FLOWS, on_slow);
    }
}

#[test]
fn the_least_cost_wins_but_never_through_a_host() {
    let topology = "nodes: [a, b, host, { id: r, role: router }], links: [
        { id: direct, between: [a, b], cost: 9 },
        { id: h1, between: [a, host] }, { id: h2, between: [host, b] },
        { id: r1, between: [r, a], cost: 4, reverse: { delay: 2ms } },
        { id: r2, between: [r, b], cost: 4, forward: { delay: 5ms } }]";
    assert_eq!(Rig::network("1s", topology).steady(1).run().delays(), [7 * MS]);
}

#[test]
fn a_router_without_a_route_drops_and_says_so() {
    let run = Rig::network("100ms", "chain: { nodes: [a, r, b] }")
        .steady(100)
        .timeline(&["at: 70ms, link: r-b, down: true"])
        .run();
    assert_eq!((run.lost(), run.counters("a-r").dropped_no_route), (vec![7, 8, 9], 3));
    assert_eq!(run.measures().refused, 0);
}

#[test]
fn a_loop_that_a_failure_makes_ends() {
    let topology = "chain: { nodes: [a, r, s, b] }, routes: [{ node: s, to: default, via: r-s }]";
    let run = Rig::network("100ms", topology)
        .steady(100)
        .timeline(&["at: 70ms, link: s-b, down: true"])
        .run();
    let in_loop: u64 = run.record().directions.iter().map(|it| it.counters.dropped_ttl).sum();
    assert_eq!((run.lost(), in_loop), (vec![7, 8, 9], 3));
}
