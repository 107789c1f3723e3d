//! The rules of workloads and of checks on them.

use super::refuse_in;

#[test]
fn generated_workloads() {
    refuse_in(
        "workloads: [{ id: w, kind: udp-cbr, from: a, to: b, rate: 1mbit, @ }]",
        &[
            ("packet.size", "packet-size: ^15b"),
            ("packet.size", "packet-size: ^19b, udp-checksum: false"),
            ("packet.size", "packet-size: ^1473b"),
            ("packet.size", "packet-size: ^65508b"),
            ("key.unknown", "^packet_size: 100b"),
            ("key.conflict", "packet-size: 100b, echo: true, udp-checksum: ^false"),
            ("key.other-kind", "packet-size: 100b, distribution: ^fixed"),
            ("workload.family", "packet-size: 100b, ip: ^v6"),
            ("time.late", "packet-size: 100b, start: ^10s"),
            ("time.late", "packet-size: 100b, stop: ^11s"),
            ("time.order", "packet-size: 100b, start: 2s, stop: ^2s"),
        ],
    );
    let frame = "topology: { ip: v6, chain: { nodes: [a, b] } } | \
        workloads: [{ id: w, kind: udp-poisson, from: a, to: b, rate: 1mbit, @ }]";
    refuse_in(
        frame,
        &[
            ("packet.size", "packet-size: ^1453b"),
            ("key.conflict", "packet-size: 100b, udp-checksum: ^false"),
        ],
    );
    refuse_in(
        "workloads: [{ id: w, from: a, to: b, kind: @ }]",
        &[
            ("value.unknown", "^udp-crb, rate: 1mbit"),
            ("value.unsupported", "^container"),
            ("limit.packets", "udp-cbr, rate: ^1tbit, packet-size: 16b"),
            ("value.range", "udp-onoff, rate: 1mbit, packet-size: 100b, on: ^0s, off: 1s"),
            (
                "value.range",
                "udp-bursty, packet-size: 100b, burst-packets: 2, gap: ^9us, pause: 1s",
            ),
            (
                "value.range",
                "udp-bursty, packet-size: 100b, burst-packets: ^100001, gap: 1ms, pause: 1s",
            ),
            ("key.other-kind", "trace-replay, trace: { file: packets.csv }, rate: ^1mbit"),
            (
                "key.other-kind",
                "trace-replay, trace: { file: packets.csv, ^select: { src-port: 1 } }",
            ),
            ("value.range", "tcp-bulk, connections: ^1025"),
            ("value.range", "tcp-bulk, bytes: ^0b"),
            ("key.other-kind", "tcp-bulk, timeout: ^1s"),
            ("value.range", "request-response, request: 1b, response: ^2gib"),
            ("value.range", "request-response, request: 1b, response: 1b, interval: ^999us"),
        ],
    );
    refuse_in(
        "workloads: [{ id: w, kind: tcp-bulk, from: a, to: b }, @]",
        &[
            ("name.repeated", "{ id: ^w, kind: tcp-bulk, from: a, to: b }"),
            ("workload.loop", "{ id: x, kind: tcp-bulk, from: a, to: ^a }"),
            ("key.missing", "^{ id: x, kind: tcp-bulk, from: a }"),
            ("key.missing", "^{ id: x, from: a, to: b }"),
        ],
    );
}

#[test]
fn programs() {
    let long = format!("run: [x, ^{}]", "y".repeat(4097));
    refuse_in(
        "workloads: [{ id: p, kind: command, node: a, @ }]",
        &[
            ("value.type", "run: ^./server --port 80"),
            ("value.range", "^run: []"),
            ("program.empty", "run: [^\"\"]"),
            ("program.argument", &long),
            ("program.argument", "run: [x, ^\"a\\0\"]"),
            ("program.brace", "run: [x, ^\"{a.port}\"]"),
            ("program.brace", "run: [x, ^\"}\"]"),
            ("node.unknown", "run: [x], env: { PEER: ^\"{c.addr}\" }"),
            ("program.variable", "run: [x], env: { 1X: ^y }"),
            ("program.variable", "run: [x], env: { WIRETRIAL_SEED: ^1 }"),
            ("key.other-kind", "run: [x], to: ^b"),
            ("time.order", "run: [x], start: 2s, stop: ^1s"),
            ("key.missing", "run: [x], ^ready: { within: 1s }"),
            ("key.missing", "run: [x], ^ready: { tcp-port: 80 }"),
            ("key.conflict", "run: [x], ready: { tcp-port: 80, file: ^up, within: 1s }"),
            ("key.conflict", "run: [x], ready: { delay: 1s, within: ^1s }"),
            ("value.range", "run: [x], ready: { udp-port: ^0, within: 1s }"),
            ("value.range", "run: [x], ready: { stdout-line: ^\"\", within: 1s }"),
            ("value.unknown", "run: [x], shutdown: { signal: ^KILL }"),
            (
                "metric.unknown",
                "run: [x] }] | expect: { checks: [{ metric: ^p.backlog, value: < 1 }] } #",
            ),
            (
                "check.span",
                "run: [x] }] | expect: { checks: [{ metric: p.elapsed, to: ^1s, value: < 1s }] } #",
            ),
        ],
    );
}

#[test]
fn doors() {
    refuse_in(
        "workloads: [{ id: f, kind: forward, node: b, @ }]",
        &[
            ("value.range", "port: ^0, to: 80"),
            ("value.address", "port: 80, to: ^0"),
            ("value.address", "port: 80, to: ^65536"),
            ("value.address", "port: 80, to: ^db.example"),
            ("value.address", "port: 80, to: ^\"http://localhost:80\""),
            ("value.address", "port: 80, to: ^\"::1:80\""),
            ("workload.target", "port: 80, to: ^localhost"),
            ("workload.target", "port: 80, ^to: { node: a, port: 80 }"),
            ("value.unknown", "port: 80, to: 80, protocol: ^sctp"),
            ("key.other-kind", "port: 80, to: 80, start: ^1s"),
            ("key.other-kind", "port: 80, to: 80, listen: ^81"),
            (
                "check.span",
                "port: 80, to: 80 }] | expect: { checks: [{ metric: f.connections, to: ^1s, value: < 1 }] } #",
            ),
            ("until.kind", "port: 80, to: 80 }] | until: ^f #"),
        ],
    );
    refuse_in(
        "workloads: [{ id: e, kind: expose, node: a, @ }]",
        &[
            ("value.address", "to: b:80, listen: ^0.0.0.0:80"),
            ("value.address", "to: b:80, listen: ^\"[::]:80\""),
            ("value.address", "to: b:80, listen: ^192.0.2.1:80"),
            ("value.address", "to: b:80, listen: ^example.org:80"),
            ("workload.target", "to: ^b, listen: 80"),
            ("workload.target", "to: ^80, listen: 80"),
            ("node.unknown", "to: ^c:80, listen: 80"),
            ("node.unknown", "to: { node: ^c, port: 80 }, listen: 80"),
            ("key.missing", "^to: { node: b }, listen: 80"),
            ("workload.loop", "to: ^a:80, listen: 80"),
        ],
    );
    refuse_in(
        "workloads: [{ id: f, kind: forward, node: b, port: 80, to: 8080 }, \
            { id: e, kind: expose, node: a, to: b:80, listen: 9090 }, { id: x, @ }]",
        &[
            ("port.taken", "kind: forward, node: b, port: ^80, to: 81"),
            ("port.taken", "kind: expose, node: b, to: a:81, listen: ^localhost:9090"),
            (
                "port.taken",
                "kind: command, node: b, run: [x], ready: { tcp-port: ^80, within: 1s }",
            ),
            ("workload.target", "kind: tcp-bulk, from: a, to: ^b:80"),
        ],
    );
    refuse_in(
        "@",
        &[
            (
                "door.circle",
                "workloads: [{ id: f, kind: forward, node: b, port: 80, to: ^8080 }, \
                    { id: e, kind: expose, node: a, to: b:80, listen: 8080 }]",
            ),
            (
                "path.none",
                "topology: { nodes: [a, b], links: [{ id: l, between: [a, b] }], routing: manual, \
                    routes: [{ node: a, to: b, via: l }] } | \
                 workloads: [{ id: e, kind: expose, node: a, to: ^b:80, listen: 80, protocol: udp }]",
            ),
        ],
    );
}

#[test]
fn checks() {
    refuse_in(
        "expect: { checks: [{ @ }] }",
        &[
            ("metric.path", "metric: ^delay, value: < 1s"),
            ("metric.path", "metric: ^link.l.sent, value: < 1"),
            ("link.unknown", "metric: ^link.m.forward.sent, value: < 1"),
            ("metric.unknown", "metric: ^link.l.forward.nothing, value: < 1"),
            ("metric.unknown", "metric: ^w.goodput.mean, value: < 1mbit"),
            ("workload.unknown", "metric: ^x.sent, value: < 1"),
            ("bound.operator", "metric: w.sent, value: ^== 1"),
            ("bound.value", "metric: w.sent, value: ^< 1kb"),
            ("bound.value", "metric: w.sent, value: ^< -1"),
            ("bound.value", "metric: w.sent, value: ^< inf"),
            ("bound.value", "metric: w.delay.max, value: ^< 150"),
            ("bound.value", "metric: w.throughput.mean, value: ^< 1s"),
            ("bound.value", "metric: w.loss_ratio, value: ^< 2"),
            ("check.name", "name: ^\"a\\nb\", metric: w.sent, value: < 1"),
            ("time.order", "metric: w.sent, from: 2s, to: ^1s, value: < 1"),
            ("key.unknown", "metric: w.sent, ^vaule: < 1"),
            (
                "name.repeated",
                "name: x, metric: w.sent, value: < 1 }, { name: ^x, metric: w.lost, value: < 1",
            ),
        ],
    );
    refuse_in(
        "expect: { @ }",
        &[
            ("key.missing", "checks: [^{ metric: w.sent }]"),
            ("value.range", "^checks: []"),
            ("value.range", "repetitions: ^4, checks: [{ metric: w.sent, mean: < 1 }]"),
            ("value.range", "confidence: ^100%, checks: [{ metric: w.sent, value: < 1 }]"),
            ("key.missing", "repetitions: 5, checks: [{ metric: w.sent, share: ^< 1% }]"),
            (
                "check.level",
                "repetitions: 5, confidence: 99%, checks: [{ metric: w.sent, ci95-low: ^< 1 }]",
            ),
        ],
    );
}

#[test]
fn a_node_has_ports_for_a_thousand_tcp_workloads() {
    let load = |count| {
        let bulk = |n| format!("{{ id: t{n}, kind: tcp-bulk, from: a, to: b }}");
        let list = format!("workloads: [{}]", Vec::from_iter((0..count).map(bulk)).join(", "));
        crate::try_load_in(".".as_ref(), &crate::sketch(&[&list]))
    };
    assert!(load(1000).is_ok());
    assert_eq!(
        Vec::from_iter(load(1002).unwrap_err().into_iter().map(|it| it.code)),
        ["limit.flows"]
    );
}
