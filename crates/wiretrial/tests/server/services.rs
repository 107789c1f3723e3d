//! The Inspector, and emulators and relays outside an experiment.

use std::net::UdpSocket;

use serde_json::{Value, json};

use crate::bench::{device, document, free_address, heard};
use crate::client::Server;

#[test]
fn frames_are_captured_only_while_that_is_on_and_can_be_exported() {
    let (server, (_device, target)) = (Server::new(), device());
    let send = |text: &str| {
        let node = json!({ "id": "say", "type": "udp", "target": target, "text": text });
        server.invoke(
            "experiment_send_node",
            json!({ "document": document(json!([node])), "nodeId": "say" }),
        );
    };
    let mut events = server.events();
    send("unseen");
    assert_eq!(server.invoke("inspect_set_enabled", json!({ "enabled": true }))["total"], 0);
    send("<b>");
    let mut batches = std::iter::repeat_with(|| events.until("inspect://batch"));
    let batch = batches.find(|it| it["frames"] != json!([])).unwrap();
    assert_eq!(batch["frames"], server.invoke("inspect_snapshot", json!({ "limit": 5 })));
    assert_eq!((&batch["stats"]["bytes"], &batch["skipped_now"]), (&json!(3), &json!(0)));
    let seq = json!({ "seq": batch["frames"][0]["seq"] });
    assert_eq!(server.invoke("inspect_payload", seq.clone())["hex"], "3c 62 3e");

    let export = || server.invoke("inspect_export", json!({ "format": "jsonl" }));
    let (first, second) = (export(), export());
    assert_ne!(first, second);
    assert_eq!(server.rig.read_json(first.as_str().unwrap())["data"], "PGI+");
    assert_eq!(server.invoke("inspect_clear", json!({}))["buffered"], 0);
    assert_eq!(server.refusal("inspect_payload", seq)["code"], "inspect.frame_gone");
}

#[test]
fn an_emulator_answers_goes_down_and_keeps_its_last_exchanges() {
    let server = Server::new();
    let rule = json!({ "reply": { "kind": "text", "text": "ok {{counter}}" } });
    let (id, address) = server.emulate(json!({ "protocol": "udp", "rules": [rule] }));
    let (mut events, (client, _)) = (server.events(), device());
    for count in 1..=510 {
        client.send_to(b"ping", &address).unwrap();
        assert_eq!(heard(&client), format!("ok {count}"));
    }
    let numbers = |after: u64, limit: u64| {
        let asked = json!({ "jobId": id, "after": after, "limit": limit });
        let answer = server.invoke("emulator_exchanges", asked);
        Value::from_iter(answer["exchanges"].as_array().unwrap().iter().map(|it| it["seq"].clone()))
    };
    assert_eq!(numbers(0, 9999), Value::from_iter(11..=510));
    assert_eq!([numbers(508, 5), numbers(0, 1)], [json!([509, 510]), json!([510])]);

    server.invoke("emulator_down", json!({ "jobId": id, "down": true }));
    client.send_to(b"ping", &address).unwrap();
    while events.until("emulator://activity")["counts"]["down"] != 1 {}
    let as_relay = server.refusal("netsim_set_profile", json!({ "jobId": id, "profile": {} }));
    assert_eq!(as_relay["code"], "job.not_found");
    let twin = json!({ "emulator": { "name": "twin", "protocol": "udp", "bind": address } });
    server.invoke("emulator_check", twin.clone());
    assert_eq!(server.refusal("emulator_start", twin)["code"], "transport.address_in_use");
    server.invoke("job_stop", json!({ "id": id }));
    UdpSocket::bind(address).unwrap();
    assert_eq!(
        server.refusal("emulator_exchanges", json!({ "jobId": id }))["code"],
        "job.not_found"
    );
}

#[test]
fn a_relay_follows_its_profile_as_that_changes() {
    let (server, (device, target), listen) = (Server::new(), device(), free_address());
    let mut events = server.events();
    let config = json!({ "listen": listen, "target": target, "profile": { "loss": 1 } });
    let id = server.invoke("netsim_start", json!({ "config": config }))["id"].take();
    let (client, _) = crate::bench::device();
    client.send_to(b"lost", &listen).unwrap();
    while events.until("netsim://stat")["dropped"] != 1 {}

    let change = |profile| json!({ "jobId": id, "profile": profile });
    let refusal = server.refusal("netsim_set_profile", change(json!({ "reset": 1 })));
    assert_eq!(refusal["code"], "impair.wrong_protocol");
    assert_eq!((&refusal["field"]["key"], refusal.get("file")), (&json!("reset"), None));
    server.invoke("netsim_set_profile", change(json!({ "latency_ms": 1 })));
    client.send_to(b"kept", &listen).unwrap();
    assert_eq!(heard(&device), "kept");

    let ring = json!({ "config": { "listen": listen, "target": listen } });
    assert_eq!(server.refusal("netsim_start", ring)["code"], "impair.loop");
}

#[test]
fn a_library_that_is_unreadable_or_has_changed_is_not_replaced() {
    const FILE: &str = ".wiretrial/emulators.json";
    let server = Server::new();
    let library = |id: &str| {
        let emulator = json!({ "name": id, "protocol": "udp", "bind": "127.0.0.1:9000" });
        json!({ "version": 1, "emulators": [{ "id": id, "emulator": emulator }] })
    };
    let save = json!({ "library": library("ours") });
    let load = || server.invoke("emulators_load", json!({}));
    assert_eq!(load()["seeded"], true);
    server.invoke("emulators_save", save.clone());
    assert_eq!(
        (&load()["seeded"], &load()["library"]),
        (&json!(false), &server.rig.read_json(FILE))
    );

    let texts = [
        "{".to_owned(),
        json!({ "version": 2, "emulators": [] }).to_string(),
        library("theirs").to_string(),
    ];
    for (text, code) in
        texts.iter().zip(["file.json_invalid", "doc.version_unsupported", "file.changed"])
    {
        server.rig.write(FILE, text);
        assert_eq!(server.refusal("emulators_save", save.clone())["code"], code);
        assert_eq!(&server.rig.read(FILE), text);
    }
    assert_eq!(load()["library"]["emulators"][0]["id"], "theirs");
    server.invoke("emulators_save", save);
    server.refusal("emulators_save", json!({ "library": {} }));
    assert_eq!(load()["library"]["emulators"][0]["id"], "ours");
}
