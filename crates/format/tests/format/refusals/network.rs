//! The rules of nodes, links, the timeline and link models.

use super::refuse_in;

#[test]
fn nodes_and_shortcuts() {
    refuse_in(
        "topology: { nodes: [a, b, @], links: [{ id: l, between: [a, b] }] }",
        &[
            ("name.repeated", "^a"),
            ("node.unlinked", "^c"),
            ("name.invalid", "^c.d"),
            ("key.missing", "^{ role: router }"),
        ],
    );
    refuse_in(
        "topology: { nodes: [a, @], links: [{ id: l, between: [a, b] }] }",
        &[
            ("key.unsupported", "{ id: b, ^address: 10.0.0.1 }"),
            ("key.unsupported", "{ id: b, ^kind: container }"),
            ("value.unknown", "{ id: b, role: ^switch }"),
            ("key.unknown", "{ ^idd: b }"),
        ],
    );
    refuse_in(
        "topology: { nodes: [a, b], links: [{ id: l, between: [a, b] }, @] }",
        &[
            ("name.repeated", "{ id: ^l, between: [a, b] }"),
            ("name.reserved", "{ id: ^default, between: [a, b] }"),
            ("value.range", "{ id: m, ^between: [a] }"),
            ("link.loop", "{ id: m, between: [a, ^a] }"),
            ("node.unknown", "{ id: m, between: [^c, ^d] }"),
        ],
    );
    refuse_in(
        "@",
        &[
            ("key.missing", "^topology: { nodes: [a, b] }"),
            ("key.conflict", "topology: { chain: { nodes: [a, b] }, ^nodes: [a, b] }"),
            (
                "key.conflict",
                "topology: { chain: { nodes: [a, b] }, ^star: { hub: h, leaves: [a, b] } }",
            ),
            ("value.range", "topology: { star: { hub: h, ^leaves: [a] } }"),
            ("shortcut.links", "topology: { chain: { nodes: [a, r, b], ^links: [{}] } }"),
            ("name.repeated", "topology: { dumbbell: { left: [a], right: [b, ^a] } }"),
            ("name.repeated", "topology: { chain: { nodes: [a, x-y, z, ^x, y-z, b] } }"),
            (
                "name.invalid",
                "topology: { star: { hub: h234567890123456, leaves: [a, b, ^c234567890123456] } }",
            ),
            ("key.unknown", "topology: { chain: { nodes: [a, r, b], link: { ^profile: lan } } }"),
            (
                "delay.missing",
                "topology: { chain: { nodes: [a, r, b], link: { both: { jitter: ^1ms } } } }",
            ),
            (
                "value.range",
                "topology: { ip: dual, chain: { nodes: [a, b], link: { mtu: ^1279 } } }",
            ),
        ],
    );
}

#[test]
fn routes_and_paths() {
    refuse_in(
        "topology: { chain: { nodes: [a, r, b] }, @ }",
        &[
            (
                "key.conflict",
                "routing: manual, ecmp: ^true, routes: [{ node: a, to: b, via: a-r }, { node: r, to: b, via: r-b }]",
            ),
            ("route.via", "routes: [{ node: a, to: b, via: ^r-b }]"),
            ("route.loop", "routes: [{ node: a, to: ^a, via: a-r }]"),
            ("link.unknown", "routes: [{ node: a, to: default, via: ^r }]"),
            ("value.range", "routes: [{ node: a, to: b, via: a-r, weight: ^257 }]"),
            (
                "route.repeated",
                "routes: [{ node: a, to: b, via: a-r }, ^{ node: a, to: b, via: a-r }]",
            ),
        ],
    );
    let through_host =
        "nodes: [a, h, b], links: [{ id: l, between: [a, h] }, { id: m, between: [h, b] }]";
    refuse_in(
        "topology: { @ } | workloads: [{ id: w, kind: tcp-bulk, from: a, to: ^b }]",
        &[
            ("path.none", through_host),
            ("path.host", &format!("{through_host}, routes: [{{ node: a, to: b, via: l }}]")),
            ("path.loop", "chain: { nodes: [a, r, b] }, routes: [{ node: r, to: b, via: a-r }]"),
            (
                "path.none",
                "chain: { nodes: [a, b] }, routing: manual, routes: [{ node: a, to: b, via: a-b }]",
            ),
        ],
    );
    let frame = "topology: { chain: { nodes: [a, r, b], links: [@] } } | \
        workloads: [{ id: w, kind: udp-cbr, from: a, to: b, rate: 1mbit, packet-size: ^1400b, echo: true }]";
    refuse_in(
        frame,
        &[
            ("packet.mtu", "{}, { mtu: 1427 }"),
            ("packet.mtu", "{ mtu: 1004 }, { mtu: 1003 }"),
            ("packet.mtu", "{ mtu: 1000 }, {}"),
        ],
    );
}

#[test]
fn links() {
    refuse_in(
        "link: @",
        &[
            ("value.range", "cost: ^0"),
            ("value.range", "mtu: ^65536"),
            ("value.type", "mtu: ^1400b"),
            ("profile.unknown", "profile: ^wify, both: { jitter: 1ms, queue: {} }"),
            ("delay.too-short", "profile: ^4g, both: { delay: 1ms }"),
            ("key.conflict", "both: { delay: 9ms }, ^reverse: { jitter: 1ms }"),
            ("key.unsupported", "^address: 10.0.0.0/30"),
            ("key.unsupported", "^delay: 1ms"),
        ],
    );
    refuse_in(
        "link: both: { @ }",
        &[
            ("key.unknown", "^dealy: 9ms, jitter: 1ms"),
            ("key.unknown", "^delay:9ms"),
            ("key.unknown", "^rtae: 1mbit, queue: {}"),
            ("value.quantity", "delay: ^9, jitter: 1ms"),
            ("value.range", "rate: ^0bit"),
            ("value.range", "drop: [3, ^0]"),
            ("value.quantity", "loss: ^0.5"),
            ("key.missing", "^loss: { p: 1% }"),
            ("key.other-kind", "loss: { model: random, p: 1%, r: ^2% }"),
            ("key.unsupported", "loss: { model: random, p: 1%, ^correlation: 25% }"),
            (
                "loss.chances",
                "loss: { model: markov4, p13: 60%, p31: 1%, p32: 1%, p23: 1%, p14: ^41% }",
            ),
            (
                "loss.chances",
                "loss: { model: markov4, p13: 1%, p31: 99%, p32: ^2%, p23: 1%, p14: 1% }",
            ),
            ("delay.missing", "jitter: ^1ms"),
            ("delay.missing", "reorder: ^5%"),
            ("value.range", "delay: 1ms, reorder: { share: 5%, gap: ^0 }"),
            ("delay.too-short", "delay: 999us, jitter: ^1ms"),
            ("delay.too-short", "delay: 3999us, ^jitter: { amount: 1ms, distribution: normal }"),
            ("delay.too-short", "delay: 669us, ^jitter: { amount: 1ms, distribution: pareto }"),
            (
                "delay.too-short",
                "delay: 1499us, ^jitter: { amount: 1ms, distribution: paretonormal }",
            ),
            (
                "delay.too-short",
                "delay: 1700us, ^jitter: { amount: 1ms, distribution: table, table: { file: samples.txt } }",
            ),
            ("key.missing", "delay: 9ms, jitter: { amount: 1ms, distribution: ^table }"),
            (
                "key.other-kind",
                "delay: 9ms, jitter: { amount: 1ms, ^table: { file: samples.txt } }",
            ),
            (
                "data.embedded",
                "delay: 9ms, jitter: { amount: 1ms, distribution: table, table: { file: x, values: ^ff } }",
            ),
            ("queue.no-rate", "^queue: { limit: 10p }"),
        ],
    );
    refuse_in(
        "link: both: { rate: 1mbit, queue: { @ } }",
        &[
            ("value.quantity", "limit: ^100"),
            ("value.range", "limit: ^0p"),
            ("value.range", "limit: ^1000001p"),
            ("value.range", "limit: ^2gib"),
            ("value.range", "limit: ^0ms"),
            ("value.range", "discipline: codel, limit: ^10kb"),
            ("value.range", "discipline: pie, target: ^11s"),
            ("value.range", "discipline: fq-codel, flows: ^65537"),
            ("value.range", "discipline: fq-codel, quantum: ^2mib"),
            ("key.other-kind", "target: ^5ms"),
            ("key.other-kind", "discipline: pie, interval: ^100ms"),
            ("value.unknown", "discipline: ^fq_codel, flows: 8"),
        ],
    );
}

#[test]
fn timeline() {
    refuse_in(
        "link: both: { delay: 9ms, jitter: 1ms } | timeline: [@]",
        &[
            ("time.late", "{ at: ^10s, link: l, down: true }"),
            ("link.unknown", "{ at: 1s, link: ^m, down: true }, { at: 2s, link: l, up: true }"),
            ("key.missing", "^{ at: 1s, link: l }"),
            ("key.unknown", "{ at: 1s, link: l, ^dwon: true }, { at: 2s, link: l, up: true }"),
            ("key.conflict", "{ at: 1s, link: l, down: true, outage: ^1s }"),
            ("key.conflict", "{ at: 1s, link: l, down: true, direction: ^both }"),
            ("value.range", "{ at: 1s, link: l, down: ^false }"),
            ("event.order", "{ at: 1s, link: l, up: ^true }"),
            ("event.order", "{ at: 2s, link: l, down: ^true }, { at: 1s, link: l, down: true }"),
            ("event.order", "{ at: 1s, link: l, down: ^true, every: 1s }"),
            ("value.range", "{ at: 1s, link: l, outage: ^0s }"),
            ("outage.too-long", "{ at: 9s, link: l, outage: ^1001ms }"),
            ("outage.too-long", "{ at: 1s, link: l, outage: ^2s, every: 4s }"),
            ("outage.overlap", "{ at: 1s, link: l, outage: ^200ms, every: 100ms }"),
            (
                "outage.overlap",
                "{ at: 1s, link: l, outage: 2s }, { at: 2s, link: l, outage: ^1s, direction: reverse }",
            ),
            ("set.empty", "{ at: 1s, link: l, ^set: {} }"),
            ("set.empty", "{ at: 1s, link: l, set: { ^both: {} } }"),
            ("key.unsupported", "{ at: 1s, link: l, set: { both: { ^queue: {} } } }"),
            ("key.unsupported", "{ at: 1s, link: l, set: { ^rate: 1mbit } }"),
            ("key.unknown", "{ at: 1s, link: l, set: { both: { ^bandwidth: 1mbit } } }"),
            ("value.range", "{ at: 1s, link: l, set: { both: { rate: ^0bit } } }"),
            ("delay.missing", "{ at: 1s, link: l, set: { both: { ^delay: null } } }"),
            (
                "delay.too-short",
                "{ at: 2s, link: l, set: { both: { delay: ^5ms } } }, { at: 1s, link: l, set: { reverse: { jitter: 6ms } } }",
            ),
            (
                "key.missing",
                "{ at: 1s, link: l, set: { both: { jitter: { amount: 1ms, distribution: ^table } } } }",
            ),
            (
                "set.table",
                "{ at: 1s, link: l, set: { both: { jitter: { amount: 1ms, distribution: table, ^table: { file: samples.txt } } } } }",
            ),
            ("key.missing", "{ at: 1s, link: l, outage: 1ms, count: ^2 }"),
            ("key.conflict", "{ at: 1s, link: l, outage: 1ms, every: 1s, until: 5s, count: ^2 }"),
            ("time.order", "{ at: 1s, link: l, outage: 1ms, every: 1s, until: ^1s }"),
            ("time.late", "{ at: 1s, link: l, outage: 1ms, every: 1s, until: ^11s }"),
            ("limit.events", "{ at: 0s, link: l, outage: 1ns, every: ^1ns }"),
        ],
    );
}

#[test]
fn models_with_too_many_steps() {
    let trapped = "{ id: x, stay: 1h, to: { y: 100% } }, { id: y, stay: 9ns, to: { z: 100% } }, \
                   { id: z, stay: 9ns, to: { y: 100% } }";
    refuse_in(
        "link: ^model: { @ }",
        &[
            ("limit.steps", "kind: periodic, states: [{ for: 999ns }]"),
            ("limit.steps", &format!("kind: markov, start: x, states: [{trapped}]")),
        ],
    );
    let link = |id| {
        format!(
            "{{ id: {id}, between: [a, b], @model: {{ kind: periodic, states: [{{ for: 1500ns }}] }} }}"
        )
    };
    let links = [link("l"), link("m").replace('@', "^"), link("n")].join(", ").replace('@', "");
    let long_run = "duration: 200000h | measure: { series: { bin: 1h } } | workloads: [{ id: w, kind: tcp-bulk, from: a, to: b }]";
    refuse_in(
        "@",
        &[
            ("limit.steps", &format!("topology: {{ nodes: [a, b], links: [{links}] }}")),
            (
                "limit.steps",
                &format!(
                    "{long_run} | link: ^model: {{ kind: trace, both: {{ file: link.csv }} }}"
                ),
            ),
        ],
    );
}

#[test]
fn models_within_the_limit_on_steps() {
    for model in [
        "kind: periodic, states: [{ for: 1us }]",
        "kind: periodic, repeat: false, states: [{ for: 1ns }]",
        "kind: periodic, begin: 9999ms, states: [{ for: 1ns }]",
        "kind: markov, start: x, states: [{ id: x, stay: 1s, to: { y: 100% } }, \
         { id: y, stay: 1ns, to: { z: 100% } }, { id: z, stay: 1ns, to: { x: 100% } }]",
    ] {
        crate::load(&crate::sketch(&[&format!("link: model: {{ {model} }}")]));
    }
}

#[test]
fn models() {
    refuse_in(
        "link: model: { kind: periodic, @ }",
        &[
            ("time.late", "begin: ^10s, states: [{ for: 1s }]"),
            ("key.other-kind", "start: ^x, states: [{ for: 1s }]"),
            ("key.missing", "states: [^{ id: x }]"),
            ("key.other-kind", "states: [{ stay: ^1s }]"),
            ("name.repeated", "states: [{ id: x, for: 1s }, { id: ^x, for: 1s }]"),
            ("key.conflict", "states: [{ for: 1s, outage: true, down: ^true }]"),
            ("key.conflict", "states: [{ for: 1s, direction: ^forward }]"),
            (
                "delay.missing",
                "states: [{ for: 1s, set: { both: { delay: 9ms } } }, { for: 1s, set: { both: { jitter: ^1ms } } }]",
            ),
        ],
    );
    refuse_in(
        "link: model: { kind: markov, start: x, states: [{ id: x, stay: 1s, to: { y: 100% } }, @] }",
        &[
            ("model.chances", "{ id: y, stay: 1s, ^to: { x: 99.999999% } }"),
            ("model.self-loop", "{ id: y, stay: 1s, to: { x: 50%, y: ^50% } }"),
            ("state.unknown", "{ id: y, stay: 1s, to: { z: ^100% } }"),
            ("key.missing", "^{ stay: 1s, to: { x: 100% } }"),
            ("key.other-kind", "{ id: y, for: ^1s, to: { x: 100% } }"),
        ],
    );
    let pinned = format!("{{ file: link.csv, sha256: ^a{} }}", "0".repeat(63));
    refuse_in(
        "link: both: { queue: {} }, model: { kind: trace, both: @ }",
        &[
            ("key.missing", "{ file: ^cell.down }"),
            ("file.missing", "{ file: ^absent.csv }"),
            ("file.outside", "{ file: ^../link.csv }"),
            ("file.digest", &pinned),
            ("value.type", "{ file: link.csv, sha256: ^abc }"),
            ("value.type", "{ file: link.csv, offset: ^randon }"),
            ("key.other-kind", "{ file: link.csv, window: ^10ms }"),
            ("key.other-kind", "{ file: cell.down, format: mahimahi, period: ^1s }"),
            ("data.window", "{ file: ^cell.down, format: mahimahi, window: 1500us }"),
            ("data.period", "{ file: ^link.csv, period: 1s }"),
            (
                "data.embedded",
                "{ file: x.csv, points: { ^at-ns: [0, 0], rate-bps: [1, 2], period-ns: 9 } }",
            ),
            ("key.conflict", "{ file: link.csv }, ^forward: { file: link.csv }"),
        ],
    );
    let states = "link: model: { kind: periodic, states: [{ for: 1s, outage: true }, { for: 1s, down: true }] }";
    let trace = "link: model: { kind: trace, forward: { file: link.csv } }";
    refuse_in(
        "@",
        &[
            ("key.missing", "link: ^model: { kind: trace }"),
            (
                "value.range",
                "link: model: { kind: markov, start: x, ^states: [{ id: x, stay: 1s }] }",
            ),
            (
                "delay.too-short",
                "link: both: { delay: 9ms, jitter: 6ms }, model: { kind: trace, ^both: { file: link.csv } }",
            ),
            ("event.model", &format!("{states} | timeline: [{{ at: 1s, link: l, outage: ^1s }}]")),
            ("event.model", &format!("{states} | timeline: [{{ at: 1s, link: l, down: ^true }}]")),
            (
                "event.model",
                &format!(
                    "{trace} | timeline: [{{ at: 1s, link: l, ^set: {{ both: {{ rate: 1mbit }} }} }}]"
                ),
            ),
            (
                "event.model",
                &format!(
                    "{trace} | timeline: [{{ at: 1s, link: l, ^set: {{ both: {{ reorder: 1% }} }} }}]"
                ),
            ),
        ],
    );
}
