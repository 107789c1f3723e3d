//! Relays in an experiment. They listen on `a`, 10 ms from the emulators on `b`.

use wiretrial_workload::experiment::is_local;

use super::rig::*;

fn relay(id: &str, port: u16, target: &str, rest: &str) -> String {
    format!(
        "- {{ id: {id}, type: impairment, listen: '0.0.0.0:{port}', target: '{target}', {rest} }}\n"
    )
}

fn change(id: &str, profile: &str) -> String {
    format!("- {{ id: {id}, type: impairment_change, relay: path, profile: {{ {profile} }} }}\n")
}

fn ping(id: &str) -> String {
    let reply = "reply: { bind: '0.0.0.0:9001', timeout_ms: 1000 }";
    format!("- {{ id: {id}, type: udp, target: '127.0.0.1:9010', text: ping, {reply} }}\n")
}

#[test]
fn a_relay_serves_before_its_node_and_a_change_replaces_its_profile() {
    let path = relay("path", 9010, "b:9000", "profile: { latency_ms: 100 }");
    let nodes = echo() + &ping("slow") + &path + &change("mend", "") + &ping("quick");
    let run = steps(&nodes).run().passes().lasts(220 + 20);
    assert_eq!(run.details("path"), ["0.0.0.0:9010 → b:9000 · 100 ms"]);
    assert_eq!(run.details("mend"), ["now clean"]);
    let phases = run.finished.relays[0].phases.iter();
    let phases = phases.map(|it| (&*it.profile, it.from_ms, it.to_ms, it.counts.forwarded));
    assert_eq!(Vec::from_iter(phases), [("100 ms", 0, 220, 2), ("clean", 220, 240, 2)]);

    let metrics = run.finished.metrics("");
    let given = metrics.iter().map(|(name, metric)| (name.clone(), metric.unit));
    assert_eq!(Vec::from_iter(given), run.plan.metric_names());
    assert_eq!([metrics["path.received"].value, metrics["path.bytes"].value], [Ok(4.0), Ok(16.0)]);
}

#[test]
fn what_is_sent_just_before_a_change_meets_the_profile_before_it() {
    let send = |id| format!("- {{ id: {id}, type: udp, target: '127.0.0.1:9010', text: x }}\n");
    let (path, cut) = (relay("path", 9010, "b:9000", ""), change("cut", "offline: true"));
    let nodes = path + &send("before") + &cut + &send("after") + &change("mend", "");
    let run = steps(&nodes).run().passes();
    let fates =
        run.finished.relays[0].phases.iter().map(|it| (it.counts.forwarded, it.counts.dropped));
    assert_eq!(Vec::from_iter(fates), [(1, 0), (0, 1), (0, 0)]);
}

#[test]
fn a_request_through_a_tcp_relay_takes_its_latency_each_way() {
    let path = relay("path", 8080, "b:80", "protocol: tcp, profile: { latency_ms: 100 }");
    let request = get("it", "").replace("//b/", "//127.0.0.1:8080/");
    // Without the relay, a handshake and an exchange take 40 ms.
    let run = steps(&(api("{}") + &path + &request)).run().passes().lasts(40 + 2 * 100);
    assert_eq!(run.finished.relays[0].counts.connections, 1);
}

#[test]
fn a_ring_that_only_resolving_shows_is_refused() {
    let rings = [
        relay("last", 9010, "a:9010", ""),
        relay("first", 9010, "a:9011", "") + &relay("last", 9011, "a:9010", ""),
    ];
    for nodes in rings {
        let error = steps(&nodes).try_run().err().unwrap();
        assert_eq!((&*error.code, error.node.as_deref()), ("impair.loop", Some("last")));
    }
    steps(&relay("path", 9010, "b:9010", "")).run().passes();
}

#[test]
fn a_taken_port_is_this_machines_fault_and_leaves_no_relay_open() {
    let nodes = relay("first", 9010, "b:9000", "") + &relay("second", 9011, "b:9000", "");
    let trial = steps(&nodes).peer(async |a, _| {
        let _held = a.bind_udp(any(9011)).unwrap();
        std::future::pending().await
    });
    let error = trial.run_and(async |a, _| drop(a.bind_udp(any(9010)).unwrap())).err().unwrap();
    assert_eq!((&*error.code, error.node.as_deref()), ("transport.address_in_use", Some("second")));
    assert!(is_local(&error));
}
