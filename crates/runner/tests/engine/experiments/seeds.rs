use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use wiretrial_base::Seed;
use wiretrial_record::ReplayVerdict;
use wiretrial_runner::{Control, Destination, Kept, replay};

use super::{API, ECHO, ask, get, link};
use crate::rig::{Rig, Run};

const ROUGH: &str = "both: { delay: 20ms, jitter: 5ms, loss: 5% }";

/// Every file of a set by its path, with the time at which the set began taken out.
fn files(run: &Run) -> BTreeMap<String, String> {
    fn list(folder: &Path) -> Vec<std::path::PathBuf> {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths.flat_map(|path| if path.is_dir() { list(&path) } else { vec![path] }).collect()
    }
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&run.folder).unwrap().display().to_string();
        (name, fs::read_to_string(path).unwrap().replace(&run.set().provenance.started_at, ""))
    };
    list(&run.folder).into_iter().map(read).collect()
}

#[track_caller]
fn assert_repeatable(service: &str, steps: &[&str]) {
    let checks = "checks: [{ metric: x.passed, ci95-low: '>= 50%' }]";
    let mut rig = link(ROUGH).emulator(service).experiment("x", "", steps);
    rig = rig.with(&format!("expect: {{ repetitions: 1000, {checks} }}"));
    let [one, three] = [1, 3].map(|jobs| {
        rig.options.jobs = NonZeroUsize::new(jobs);
        rig.run()
    });
    assert!(one.set().passed, "{:?}", one.set().expect);
    assert!(files(&one).contains_key("run-0001/experiment-x.json"));
    assert!(files(&one) == files(&three));
    let digests: BTreeSet<_> = one.set().runs.iter().map(|run| &run.digest).collect();
    assert!(digests.len() > 900, "only {} runs differ", digests.len());

    // This run built no events in its set, and does now.
    let destination = Destination::Folder(one.folder.join("again"));
    let kept = Kept { folder: one.folder.clone(), record: one.kept, trouble: None };
    let again = replay(&kept, Some(777), None, None, &destination, &Control::default(), &|_| {});
    assert_eq!(again.unwrap().comparison.comparison.verdict, ReplayVerdict::Reproduced);
}

#[test]
fn http_repeats() {
    assert_repeatable(API, &[&get("get", "repeat: { count: 3, interval_ms: 10, jitter_ms: 9 }")]);
}

#[test]
fn websocket_repeats() {
    let steps = [
        "{ id: line, type: ws_connect, url: 'ws://b:8080/' }",
        "{ id: say, type: ws_send, connection: line, text: '{{uuid}}' }",
        "{ id: hear, type: wait_ws, connection: line }",
    ];
    assert_repeatable(&ECHO.replace("udp", "websocket"), &steps);
}

#[test]
fn mqtt_repeats() {
    let steps = [
        "{ id: say, type: mqtt, host: b, port: 8080, topic: lamp, payload: lit, qos: 1 }",
        "{ id: hear, type: wait_mqtt, host: b, port: 8080, topic: lamp }",
    ];
    assert_repeatable("mqtt", &steps);
}

#[test]
fn osc_repeats() {
    let ping = "{ id: ping, type: osc, target: 'b:8080', address: /ping, \
                reply: { bind: '0.0.0.0:0', address: /pong } }";
    assert_repeatable("osc, rules: [{ address: /ping, reply: { address: /pong } }]", &[ping]);
}

#[test]
fn tcp_repeats() {
    let send = r#"{ id: send, type: tcp, host: b, port: 8080, payload: "hi\n", reply: {} }"#;
    assert_repeatable(&ECHO.replace("udp", "tcp"), &[send]);
}

#[test]
fn udp_through_a_relay_repeats() {
    let relay = "{ id: path, type: impairment, listen: '127.0.0.1:9000', target: 'b:8080', \
                 profile: { jitter_ms: 20, loss: 0.1 } }";
    let ask = ask("retry: { attempts: 3, delay_ms: 0 }").replace("b:8080", "127.0.0.1:9000");
    assert_repeatable(ECHO, &[relay, &ask]);
}

#[test]
fn a_load_through_a_relay_repeats() {
    let relay = "{ id: path, type: impairment, protocol: tcp, listen: '127.0.0.1:9000', \
                 target: 'b:8080', profile: { jitter_ms: 20 } }";
    let load = get("rush", "load: { profile: { shape: poisson, rate: 20, duration_ms: 500 } }");
    assert_repeatable(API, &[relay, &load.replace("b:8080", "127.0.0.1:9000")]);
}

#[test]
fn every_kind_of_draw_counts_as_a_use_of_the_seed() {
    let used = |service: &str, steps: &[&str]| {
        let rig = link("both: { delay: 1ms }").emulator(service).experiment("x", "", steps);
        rig.run().record().seed.used
    };
    let load = |shape: &str| {
        get(
            "rush",
            &format!("load: {{ profile: {{ shape: {shape}, rate: 9, duration_ms: 999 }} }}"),
        )
    };
    let relay = |profile: &str| {
        let ends = "listen: '127.0.0.1:9000', target: 'b:8080'";
        format!("{{ id: path, type: impairment, {ends}, profile: {{ {profile} }} }}")
    };
    assert!(!used(ECHO, &[&relay("latency_ms: 5"), &ask("repeat: { count: 2, interval_ms: 10 }")]));
    assert!(!used(API, &[&load("constant")]));
    assert!(used(ECHO, &[&ask("").replace("text: hi", "text: '{{uuid}}'")]));
    assert!(used(ECHO, &[&ask("repeat: { count: 2, interval_ms: 10, jitter_ms: 5 }")]));
    assert!(used(ECHO, &[&relay("loss: 0.5"), &ask("")]));
    assert!(used(&ECHO.replace("request.text", "uuid"), &[&ask("")]));
    assert!(used(&API.replace("delay_ms", "jitter_ms"), &[&get("get", "")]));
    assert!(used(API, &[&load("poisson")]));
    assert!(used(API, &[&load("constant").replace("8080/", "8080/?{{uuid}}")]));
}

#[test]
fn an_experiments_seed_follows_from_the_runs_and_its_own_id() {
    let seeds = |rig: Rig| -> Vec<_> {
        rig.run().record().experiments.iter().map(|it| it.record.seed).collect()
    };
    let rig = || link("both: { delay: 1ms }");
    let both = seeds(rig().experiment("y", "", &[]).experiment("x", "", &[]));
    assert_eq!(seeds(rig().experiment("x", "", &[])), both[1..]);
    assert_ne!(seeds(rig().experiment("x", "", &[]).seed(2)), both[1..]);
    assert!(both[0] != both[1] && both.iter().all(|&seed| seed < Seed(1 << 53)));
}

#[test]
fn the_digest_covers_what_the_steps_said() {
    let digest = |words: &str| {
        let log = format!("{{ id: say, type: log, message: {words} }}");
        link("both: { delay: 1ms }").experiment("x", "", &[&log]).run().record().digest.clone()
    };
    assert_ne!(digest("one"), digest("two"));
}
