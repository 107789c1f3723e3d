//! Where secrets come from, and that they go nowhere but on the wire.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use serde_json::{Value, json};

use super::{free_port, line, write};
use crate::rig::{Ended, Rig, assert_contains};

const SECRET: &str = "p@ss/w\"rd1";

/// `secret set`, with `value` piped in.
fn store(rig: &Rig, name: &str, value: &[u8]) -> Ended {
    let mut command = rig.command(&format!("secret set {name}"));
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    // It may refuse the name before it reads.
    child.stdin.take().unwrap().write_all(value).ok();
    child.wait_with_output().unwrap().into()
}

/// A rig with `use.json`, which passes if the secret `KEY` equals the param `is`.
fn with_use() -> Rig {
    let rig = Rig::new();
    let check = json!({
        "id": "check", "type": "assert_value", "value": "{{secret.KEY}}", "op": "eq", "expected": "{{is}}",
    });
    write(&rig, "use", json!({ "params": [{ "name": "is" }] }), json!([check]));
    rig
}

#[test]
fn a_replay_finds_its_secrets_in_the_folder_that_it_is_given() {
    let rig = Rig::new();
    fs::create_dir(rig.path("folder")).unwrap();
    rig.write("folder/KEY", SECRET);
    let check = json!({
        "id": "check", "type": "assert_value", "value": "{{secret.KEY}}", "op": "ne", "expected": "",
    });
    write(&rig, "use", json!({}), json!([check]));
    rig.write(
        "lab.yaml",
        "version: 0\nname: lab\nduration: 1s\n\
         topology: { nodes: [a, b], links: [{ id: wire, between: [a, b] }] }\n\
         workloads:\n\
         - { id: use, kind: experiment, node: a, file: use.json }\n\
         - { id: media, kind: udp-cbr, from: a, to: b, rate: 1mbit, packet-size: 1000b }\n",
    );
    Ended::of(rig.command("run lab.yaml --backend sim").env("WIRETRIAL_SECRET_KEY", SECRET))
        .with_code(0);
    assert_contains(&rig.call("replay", 2).stderr, "secret.missing");
    rig.call("replay --secrets-dir folder", 0);
}

#[test]
fn the_environment_wins_over_the_folder_and_that_over_the_users_file() {
    let rig = with_use();
    fs::create_dir(rig.path("folder")).unwrap();
    let run = |variable: &str, expected: &str| {
        let mut command =
            rig.command(&format!("run use.json --secrets-dir folder -p is={expected}"));
        Ended::of(command.env("WIRETRIAL_SECRET_KEY", variable))
    };
    let missing = run("", "none").with_code(2).stderr;
    assert_contains(&missing, "secret.missing");
    assert_contains(&missing, "use.json:");
    assert_contains(&rig.call("validate use.json", 2).stderr, "secret.missing");
    store(&rig, "KEY", b"stored\n").with_code(0);
    rig.write("folder/KEY", "\n");
    run("", "stored").with_code(0);
    rig.write("folder/KEY", "\u{feff}filed\r\n");
    run("", "filed").with_code(0);
    run("given", "given").with_code(0);
    run("given", "filed").with_code(1);
    Ended::of(rig.command("run use.json -p is=filed").env("WIRETRIAL_SECRETS_DIR", "folder"))
        .with_code(0);

    assert_contains(&rig.call("run use.json --secrets-dir absent", 2).stderr, "secret.store");
    rig.write("folder/KEY", &"x".repeat(100_000));
    assert_contains(&run("", "none").with_code(2).stderr, "secret.too_large");
}

#[test]
fn secrets_are_stored_listed_and_removed_without_being_shown() {
    let rig = with_use();
    let mut calls = vec![store(&rig, "B", b"first"), store(&rig, "A", b"other")];
    calls.extend([store(&rig, "B", SECRET.as_bytes()), rig.call("secret list --json", 0)]);
    assert!(calls.iter().all(|call| call.code == Some(0)));
    assert_eq!(rig.call("secret list", 0).stdout, "A\nB\n");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let file = fs::metadata(rig.path("config/secrets.json")).unwrap();
        assert_eq!(file.permissions().mode() & 0o777, 0o600);
    }
    rig.call("secret delete A", 0);
    assert_eq!(rig.call("secret list --json", 0).json()["name"], "B");
    assert!(!rig.path(".wiretrial").exists());

    let before = rig.snapshot("config");
    for (call, code) in [
        (rig.call("secret delete A", 2), "secret.not_stored"),
        (rig.call(&format!("secret set C '{SECRET}'"), 2), "option.secret"),
        (rig.call(&format!("secret set C '--value={SECRET}'"), 2), "option.secret"),
        (rig.call(&format!("secret set 'C={SECRET}'"), 2), "secret.name_invalid"),
        (store(&rig, "C", b"\n").with_code(2), "secret.empty"),
        (store(&rig, "C", b"p@ss\xff").with_code(2), "secret.not_text"),
    ] {
        assert_contains(&call.stderr, code);
        calls.push(call);
    }
    assert!(rig.snapshot("config") == before);

    let damaged = json!({ "format": "wiretrial-secrets", "version": SECRET }).to_string();
    rig.write("config/secrets.json", &damaged);
    for call in [store(&rig, "C", b"x").with_code(3), rig.call("run use.json", 3)] {
        assert_contains(&call.stderr, "secret.store");
        calls.push(call);
    }
    assert_eq!(rig.read("config/secrets.json"), damaged);
    assert!(!calls.iter().any(|call| call.stdout.contains("p@ss") || call.stderr.contains("p@ss")));
}

#[test]
fn secrets_that_are_stored_at_once_are_all_kept() {
    let rig = &Rig::new();
    std::thread::scope(|scope| {
        for number in 0..8 {
            scope.spawn(move || store(rig, &format!("KEY{number}"), b"x").with_code(0));
        }
    });
    assert_eq!(rig.call("secret list --json", 0).json_lines().len(), 8);
}

/// Each protocol sends the secret in every field that takes one, to a peer that sends it back.
fn echoing_nodes() -> Vec<Value> {
    let [http, tcp, udp, osc, ws, mqtt] = [(); 6].map(|()| free_port());
    let at = |port: u16| format!("127.0.0.1:{port}");
    let emulator = |protocol: &str, port, mut keys: Value| {
        (keys["name"], keys["protocol"], keys["bind"]) =
            (protocol.into(), protocol.into(), at(port).into());
        json!({ "id": format!("{protocol}-peer"), "type": "emulator", "emulator": keys })
    };
    let key = "{{secret.KEY}}";
    let every_form = "{{secret.KEY}} {{secret.KEY | json}} {{secret.KEY | url}} \
        {{secret.KEY | base64}} {{secret.KEY | hex}}";
    let echo = json!({ "rules": [{ "mode": "any", "reply": { "kind": "text", "text": "{{request.text}}" } }] });
    let request = |id: &str, auth: Value| {
        json!({ "id": id, "type": "http", "request": {
            "method": "POST", "url": format!("http://{}/{key}?key={key}", at(http)),
            "headers": [["X-Key", key], ["Cookie", format!("key={key}")]],
            "body": every_form, "auth": auth,
        }})
    };
    let nodes = json!([
        emulator("http", http, json!({ "routes": [{ "path": "/*", "responses": [{
            "headers": [["X-Key", "{{request.headers.x-key}}"]], "body": "{{request}}",
        }] }] })),
        emulator("tcp", tcp, echo.clone()),
        emulator("udp", udp, echo.clone()),
        emulator("websocket", ws, echo),
        emulator("osc", osc, json!({ "rules": [{ "address": "/*/*", "reply": {
            "address": "/back", "args": [{ "type": "str", "value": "{{request.args[0]}}" }],
        } }] })),
        emulator("mqtt", mqtt, json!({})),
        request("digest", json!({ "scheme": "digest", "username": key, "password": key })),
        request("bearer", json!({ "scheme": "bearer", "token": key })),
        request("basic", json!({ "scheme": "basic", "username": "me", "password": key })),
        { "id": "body", "type": "extract", "variable": "body", "from": "body" },
        { "id": "header", "type": "extract", "variable": "header", "from": "header", "expr": "X-Key" },
        { "id": "has-header", "type": "assert_header", "name": "X-Key", "contains": key },
        { "id": "has-body", "type": "assert_body", "contains": "{{secret.KEY | hex}}" },
        { "id": "arrived", "type": "assert_value", "value": "{{header}}", "op": "eq", "expected": key },
        { "id": "say", "type": "log", "message": "{{body}} {{given}}" },
        { "id": "tcp", "type": "tcp", "host": "127.0.0.1", "port": tcp, "payload": format!("{every_form}\n"),
          "reply": { "mode": "contains", "pattern": key } },
        { "id": "udp", "type": "udp", "target": at(udp), "text": every_form,
          "reply": { "bind": at(0), "mode": "contains", "pattern": key } },
        { "id": "osc", "type": "osc", "target": at(osc), "address": format!("/{key}"),
          "args": [{ "type": "str", "value": key }],
          "reply": { "bind": at(0), "address": "/back", "args": [{ "index": 0, "op": "eq", "value": key }] } },
        { "id": "mqtt", "type": "mqtt", "host": "127.0.0.1", "port": mqtt, "username": key, "password": key,
          "topic": format!("to/{key}"), "payload": every_form, "qos": 1, "retain": false },
        { "id": "heard", "type": "wait_mqtt", "host": "127.0.0.1", "port": mqtt, "topic": "to/#",
          "username": key, "password": key, "mode": "contains", "pattern": key },
        { "id": "ws", "type": "ws_connect", "url": format!("ws://{}/?key={key}", at(ws)), "headers": [["X-Key", key]] },
        { "id": "ws-send", "type": "ws_send", "connection": "ws", "text": every_form },
        { "id": "ws-wait", "type": "wait_ws", "connection": "ws", "mode": "contains", "pattern": key },
        { "id": "ws-close", "type": "ws_close", "connection": "ws", "reason": key },
        // Where a message cuts this short, it is inside the secret.
        { "id": "fails", "type": "assert_value", "value": format!("{}{key}", ".".repeat(114)), "op": "eq",
          "expected": "{{body}}" },
    ]);
    serde_json::from_value(nodes).unwrap()
}

/// The start and the end of the secret, each in the forms in which it could show.
fn traces() -> Vec<String> {
    let mut traces = Vec::new();
    for part in ["p@ss/w", "w\"rd1"] {
        let each = |form: fn(u8) -> String| part.bytes().map(form).collect::<String>();
        let escaped = |forms: &[&str]| Vec::from_iter(forms.iter().map(|it| part.replace('"', it)));
        traces.extend(escaped(&["\"", "\\\"", "\\\\\\\"", "&quot;", "&#34;", "%22"]));
        traces.extend([
            each(|it| format!("{it:02x}")),
            each(|it| format!("{it:02x} ")).trim().to_owned(),
        ]);
    }
    traces.extend(["p%40ss", "p@ss"].map(str::to_owned));
    for (engine, skipped) in [STANDARD, URL_SAFE].iter().flat_map(|it| [(it, 0), (it, 1), (it, 2)])
    {
        traces.push(engine.encode(&SECRET[skipped..skipped + 6]));
    }
    traces.iter().map(|trace| trace.to_lowercase()).collect()
}

#[test]
fn a_secret_that_is_sent_and_echoed_everywhere_shows_nowhere() {
    let rig = Rig::new();
    let params = json!({ "params": [{ "name": "given" }, { "name": "varied" }] });
    write(&rig, "all", params.clone(), echoing_nodes().into());
    write(
        &rig,
        "other",
        params.clone(),
        json!([{ "id": "say", "type": "log", "message": "{{given}}" }]),
    );
    let invalid =
        json!({ "id": "to", "type": "udp", "target": "{{given}}", "text": "{{secret.KEY}}" });
    write(&rig, "invalid", params, json!([invalid]));

    let mut texts = Vec::new();
    let mut call = |arguments: &str, code| {
        let mut command = rig.command(arguments);
        command.env("WIRETRIAL_SECRET_KEY", SECRET).env("GITHUB_ACTIONS", "true");
        let ended = Ended::of(&mut command).with_code(code);
        texts.extend(
            [&ended.stdout, &ended.stderr].map(|text| (arguments.to_owned(), text.clone())),
        );
        ended
    };
    let values = format!("-p 'given={SECRET}' -m 'varied=({SECRET})'");
    let run = format!("run all.json {values}");
    let result = line(&call(&format!("{run} --json --frames frames --report a.json"), 1), "ended");
    assert_eq!(result["error"]["node"], "fails", "{}", result["error"]);
    assert_eq!(result["params"], json!({ "given": "••••", "varied": "(••••)" }));
    call(&format!("{run} --junit a.xml --report a.html"), 1);
    call("report --format html", 0);
    call(&format!("run other.json all.json {values} --report all --junit b.xml"), 1);
    call(&format!("{run} --repetitions 5 --report b.html --junit c.xml"), 1);
    for command in ["validate", "validate --json", "run --junit d.xml"] {
        call(&format!("{command} invalid.json {values}"), 2);
    }
    // Wherever a message cuts a long value short, one of these has the secret there.
    let long = (50..130).map(|dots| format!("{}{SECRET}", ".".repeat(dots)));
    call(&format!("validate invalid.json --json -m 'given={}'", Vec::from_iter(long).join(",")), 2);
    call("runs --json", 0);

    let frames = rig.read("frames");
    let frames: Vec<Value> = frames.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    for protocol in ["http", "tcp", "udp", "osc", "mqtt", "ws"] {
        assert!(frames.iter().any(|frame| frame["proto"] == protocol), "no frame of {protocol}");
    }
    let payloads = frames.iter().filter_map(|frame| STANDARD.decode(frame["data"].as_str()?).ok());
    let payloads = payloads.map(|bytes| ("the bytes of a frame".into(), bytes));
    for (path, bytes) in rig.snapshot("").into_iter().chain(payloads) {
        texts.push((path.display().to_string(), String::from_utf8_lossy(&bytes).into_owned()));
    }
    for (place, text) in texts {
        let text = text.to_lowercase();
        for trace in traces() {
            let leak = text.lines().find(|line| line.contains(&trace));
            assert_eq!(leak, None, "{trace} is in {place}");
        }
    }
}
