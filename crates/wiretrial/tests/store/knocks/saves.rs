//! A client that has a server save each kind of document, and bears with its death.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::rig::{Ended, Rig};

pub(super) const SERVE: &str = "serve . --listen 127.0.0.1:0 --json";

/// Ends as a command would: with 0 if all was saved, 3 if something was refused, and no code if the
/// server was killed. Whatever the server says that it has saved must be on the disk.
pub(super) fn save_all(rig: &Rig, mut serve: Command, word: &str) -> Ended {
    let mut server = serve.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(server.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let started: Value = serde_json::from_str(&line).unwrap_or_default();
    let answers = started["link"].as_str().map(|link| converse(rig, link, word));
    if answers.is_some() {
        server.kill().unwrap();
    }
    let ended = Ended::from(server.wait_with_output().unwrap());
    match answers {
        None => Ended { stdout: line, ..ended },
        Some(None) => ended,
        Some(Some(refusals)) => {
            Ended { code: Some(if refusals.is_empty() { 0 } else { 3 }), stdout: refusals, ..ended }
        }
    }
}

/// Gives the refusals, unless the server dies.
fn converse(rig: &Rig, link: &str, word: &str) -> Option<String> {
    let nodes = json!([{ "id": "start", "type": "start" }, { "id": "end", "type": "end" }]);
    let document = json!({ "version": 9, "name": word, "nodes": nodes });
    let emulator = json!({ "name": word, "protocol": "udp", "bind": "127.0.0.1:0", "rules": [] });
    let library = json!({ "version": 1, "emulators": [{ "id": "peer", "emulator": emulator }] });
    let text = format!("name: {word}\n#{}\n", "-".repeat(9000));
    let mut refusals = String::new();
    for (open, save, mut arguments) in [
        ("experiment_load", "experiment_save", json!({ "document": document })),
        ("document_open", "document_save", json!({ "path": "new/a.yaml", "document": document })),
        ("scenario_open", "scenario_save", json!({ "path": "b.yaml", "text": text })),
        ("emulators_load", "emulators_save", json!({ "library": library })),
        ("secret_list", "secret_set", json!({ "name": "KEY", "value": format!("{word} value") })),
        ("experiment_templates", "experiment_export", json!({ "document": document })),
    ] {
        let path = arguments.get("path").map_or(json!({}), |path| json!({ "path": path }));
        let (is_open, opened) = invoke(link, open, &path)?;
        assert!(is_open || opened["code"] == "file.absent", "{open}: {opened}");
        if let Some(revision) = opened.get("revision") {
            arguments["revision"] = revision.clone();
        }
        match invoke(link, save, &arguments)? {
            (true, saved) => {
                let file = saved.as_str().or(saved["kept_at"].as_str());
                assert!(rig.read(file.unwrap_or("config/secrets.json")).contains(word), "{save}");
            }
            (false, refusal) => {
                assert_eq!(refusal["code"], "store.write", "{save}: {refusal}");
                refusals += &refusal.to_string();
            }
        }
    }
    Some(refusals)
}

/// Whether it succeeded, and the answer.
fn invoke(link: &str, command: &str, arguments: &Value) -> Option<(bool, Value)> {
    let (address, token) = (link.split('/').nth(2)?, link.split_once("token=")?.1);
    let (mut stream, body) = (TcpStream::connect(address).ok()?, arguments.to_string());
    let request = format!(
        "POST /api/invoke/{command} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut answer = String::new();
    stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_string(&mut answer)).ok()?;
    let (head, body) = answer.split_once("\r\n\r\n")?;
    Some((head.contains(" 200 "), serde_json::from_str(body).ok()?))
}
