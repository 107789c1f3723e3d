//! Emulators against clients that we did not write.

use serde_json::json;
use wiretrial_host::Host;

use super::{counts, http, open};
use crate::peers::{Peer, on_this_machine, program, python};

async fn curl(host: &Host, arguments: &[&str]) -> Result<String, String> {
    let mut command = program("curl").unwrap();
    command.args(["--disable", "--silent", "--show-error", "--noproxy", "*"]).args(arguments);
    Peer::start(host, &mut command).finish().await
}

#[test]
fn curl_gets_what_the_routes_say() {
    if program("curl").is_none() {
        return;
    }
    let route = |path, response| json!({ "path": path, "responses": [response] });
    let routes = json!([
        route("/echo", json!({ "body": "{{request.method}} {{request.body}};" })),
        route("/lying", json!({ "body": "short", "headers": [["Content-Length", "99"]] })),
        route("/reset", json!({ "fault": "reset" })),
        route("/timeout", json!({ "fault": "timeout" })),
        route("/cut", json!({ "fault": "malformed", "body": "[1,2,3]" })),
    ]);
    let large = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&large, vec![b'x'; 3 << 20]).unwrap();
    on_this_machine(async |context| {
        let emulator = open(&context, "127.0.0.1", http(routes));
        let url = |path| format!("http://{}/{path}", emulator.address());
        let run = async |arguments: &[&str]| curl(&context.host, arguments).await;
        let (echo, upload) = (&*url("echo"), &*format!("@{}", large.path().display()));

        let reused = run(&["-w", "%{num_connects}", echo, &url("lying"), echo]).await;
        assert_eq!(reused.unwrap(), "GET ;1short0GET ;0");
        assert_eq!(run(&["--http1.0", "-d", "old", echo]).await.unwrap(), "POST old;");
        let chunked = run(&["-H", "Transfer-Encoding: chunked", "-d", "pieces", echo]).await;
        assert_eq!(chunked.unwrap(), "POST pieces;");
        let continued = run(&["-i", "-H", "Expect: 100-continue", "-d", "x", echo]).await.unwrap();
        assert!(continued.starts_with("HTTP/1.1 100 ") && continued.ends_with("POST x;"));
        let heads = run(&["--head", echo, echo]).await.unwrap();
        assert!(heads.matches("content-length: 6\r\n").count() == 2 && !heads.contains("HEAD"));
        let cut = run(&["-w", " %{content_type}", &url("cut")]).await;
        assert_eq!(cut.unwrap(), "[1, application/json");
        for expect in ["Expect:", "Expect: 100-continue"] {
            let refused = run(&["-w", "%{http_code}", "-H", expect, "-d", upload, echo]).await;
            assert!(refused.unwrap().ends_with("}413"));
        }
        assert!(run(&[&url("reset")]).await.unwrap_err().contains("(52)"));
        assert!(run(&["-m", "0.2", &url("timeout")]).await.unwrap_err().contains("(28)"));
        while emulator.connections() > 0 {
            context.host.sleep(crate::rig::ms(1)).await;
        }
        assert_eq!(emulator.counts().failed, 2);
    });
}

#[test]
fn the_client_of_websockets_holds_a_dialogue() {
    let Some(mut command) = python("emulator/websocket_client.py") else { return };
    let text = |text| json!({ "kind": "text", "text": text });
    let rules = json!([
        { "mode": "contains", "pattern": "QUIT", "reply": text("BYE"), "close": true },
        { "mode": "hex", "pattern": "0102", "reply": { "kind": "hex", "hex": "ff 00" } },
        { "reply": text("{{request.text}}") },
    ]);
    let document = json!({ "protocol": "websocket", "greeting": "HI", "rules": rules });
    on_this_machine(async |context| {
        let emulator = open(&context, "127.0.0.1", document);
        let peer = Peer::start(&context.host, command.arg(format!("ws://{}/", emulator.address())));
        let heard = "chat HI\nin pieces\nb'\\xff\\x00'\n3000000\nTrue\nBYE\n1000\n4000\n";
        assert_eq!(peer.finish().await.unwrap(), heard);
        assert_eq!(counts(&emulator), ([4, 0, 0, 0], vec![1, 1, 2]));
    });
}

#[test]
fn the_client_of_python_osc_is_understood_and_understands() {
    let Some(mut command) = python("emulator/osc_client.py") else { return };
    let args = json!([
        { "type": "long", "value": "{{request.args[0]}}" },
        { "type": "str", "value": "{{request.args}}" },
    ]);
    let rules = json!([{ "address": "/echo", "reply": { "address": "/heard", "args": args } }]);
    on_this_machine(async |context| {
        let emulator = open(&context, "127.0.0.1", json!({ "protocol": "osc", "rules": rules }));
        let peer = Peer::start(&context.host, command.arg(emulator.address().port().to_string()));
        let first = r#"[1,0.25,"three","04",true,null,[5,[6]],1099511627776,"00 90 3c 7f"]"#;
        let heard = format!("/heard 1 {first}\n/heard 2 [2]\n/heard 3 [3]\n");
        assert_eq!(peer.finish().await.unwrap(), heard);
    });
}
