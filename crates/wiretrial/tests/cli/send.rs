//! `wiretrial send`, against plain sockets where bytes matter and our emulators where rules do.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::json;

use crate::rig::{Rig, assert_contains};
use crate::serving::Serving;

/// Takes a connection for each answer, reads until `end`, answers and closes. Gives what it read.
fn scripted(end: &'static [u8], answers: Vec<Vec<u8>>) -> (SocketAddr, JoinHandle<Vec<u8>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let serve = move |answer: Vec<u8>| {
        let (mut stream, mut heard, mut byte) = (listener.accept().unwrap().0, Vec::new(), [0]);
        while !heard.ends_with(end) {
            stream.read_exact(&mut byte).unwrap();
            heard.extend(byte);
        }
        stream.write_all(&answer).unwrap();
        heard
    };
    (address, thread::spawn(|| answers.into_iter().flat_map(serve).collect()))
}

fn response(status_and_headers: &str, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status_and_headers}\r\nConnection: close\r\nContent-Length: {length}");
    [head.as_bytes(), b"\r\n\r\n", body].concat()
}

/// The datagram that `wiretrial send <protocol> DEST <arguments>` makes.
fn datagram(protocol: &str, arguments: &str) -> Vec<u8> {
    let (socket, mut buffer) = (UdpSocket::bind("127.0.0.1:0").unwrap(), [0; 200]);
    socket.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    let call = format!("send {protocol} {} {arguments} --json", socket.local_addr().unwrap());
    let sent = Rig::new().call(&call, 0).json();
    let length = socket.recv(&mut buffer).unwrap();
    assert_eq!(sent["bytes"], length);
    buffer[..length].to_vec()
}

#[test]
fn a_datagram_holds_exactly_what_was_typed() {
    assert_eq!(datagram("udp", "--text '-{{uuid}} é'"), "-{{uuid}} é".as_bytes());
    assert_eq!(datagram("udp", "--hex '00 ff,0x0a'"), [0, 255, 10]);
}

#[test]
fn osc_arguments_have_the_types_that_they_name_or_look_like() {
    let expected = [
        &b"/a\0\0,ifsshbTN\0\0\0"[..],
        &(-3_i32).to_be_bytes(),
        &0.5_f32.to_be_bytes(),
        b"on\0\x007\0\0\0",
        &9_007_199_254_740_993_i64.to_be_bytes(),
        b"\0\0\0\x02\x01\xff\0\0",
    ];
    let arguments = "/a -3 0.5 on s:7 h:9007199254740993 b:01ff T N";
    assert_eq!(datagram("osc", arguments), expected.concat());
}

#[test]
fn only_the_last_body_is_printed_and_that_whole_and_unchanged() {
    let body: Vec<u8> = (0..3_000_000_u32).map(|at| (at % 251) as u8).collect();
    for last in ["200 OK", "401 Unauthorized"] {
        let answers = vec![response("302 Found\r\nLocation: /b", b"moved"), response(last, &body)];
        let (address, peer) = scripted(b"\r\n\r\n", answers);
        let output =
            Rig::new().command(&format!("send http get http://{address}/a")).output().unwrap();
        assert!(output.status.success() && output.stdout == body, "{last}");
        assert_contains(&String::from_utf8(output.stderr).unwrap(), &format!("{last} · 3 MB"));
        assert_contains(&String::from_utf8(peer.join().unwrap()).unwrap(), "GET /b HTTP/1.1");
    }
}

#[test]
fn a_request_carries_its_headers_login_and_file_and_can_be_held_to_a_status() {
    let (rig, body) = (Rig::new(), b"\xff\0{{x}}END");
    std::fs::write(rig.path("body.bin"), body).unwrap();
    let (address, peer) = scripted(b"END", vec![response("409 Conflict", b"no")]);
    let call = format!(
        "send http PUT http://{address}/ -H 'X-A: b:c' -u Aladdin:'open sesame' --body @body.bin \
         --expect-status 201 --json"
    );
    let lines = rig.call(&call, 1).json_lines();
    assert_eq!((&lines[0]["status"], &lines[0]["body"]), (&json!(409), &json!("no")));
    assert_eq!(lines[1]["error"]["params"], json!({ "expected": "201", "actual": "409" }));
    assert_eq!(lines[1]["exit_code"], 1);

    let request = peer.join().unwrap();
    assert!(request.ends_with(body));
    // The login is the example of RFC 7617.
    for line in ["X-A: b:c\r\n", "Authorization: Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==\r\n"] {
        assert_contains(&String::from_utf8_lossy(&request), line);
    }
}

#[test]
fn digest_answers_the_challenge_and_bearer_needs_none() {
    let challenge = "401 No\r\nWWW-Authenticate: Digest realm=\"r\", nonce=\"n\", qop=\"auth\"";
    let answers =
        vec![response(challenge, b"who?"), response("200 OK", b"in"), response("200 OK", b"")];
    let (rig, (address, peer)) = (Rig::new(), scripted(b"\r\n\r\n", answers));
    assert_eq!(
        rig.call(&format!("send http GET http://{address} -u a:b --digest"), 0).stdout,
        "in"
    );
    rig.call(&format!("send http GET http://{address} --bearer t0k"), 0);
    let requests = String::from_utf8(peer.join().unwrap()).unwrap();
    let schemes = requests.split("Authorization: ").skip(1).map(|rest| &rest[..10]);
    assert_eq!(schemes.collect::<Vec<_>>(), ["Digest use", "Bearer t0k"]);
}

#[test]
fn a_tcp_answer_is_awaited_only_on_request() {
    let (rig, (address, peer)) = (Rig::new(), scripted(b"?", vec![b"a\0PONG".to_vec(); 2]));
    let call =
        |options, code| rig.call(&format!("send tcp {address} --text PING? {options}"), code);
    assert_eq!(call("--expect-regex 'P.NG' --timeout 30s", 0).stdout, "a\0PONG");
    assert_contains(&call("--expect other --timeout 30s", 1).stderr, "transport.reset");
    assert_eq!(peer.join().unwrap(), b"PING?PING?");

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let call = format!("send tcp {} --hex 0102", silent.local_addr().unwrap());
    rig.call(&call, 0);
    let mut heard = Vec::new();
    silent.accept().unwrap().0.read_to_end(&mut heard).unwrap();
    assert_eq!(heard, [1, 2]);
    assert_contains(&rig.call(&format!("{call} --wait --timeout 300"), 1).stderr, "wait.timeout");
}

#[test]
fn a_websocket_answer_is_the_first_that_matches() {
    let rig = Rig::new();
    let rules = json!([
        { "mode": "hex", "pattern": "00", "reply": { "kind": "hex", "hex": "ff {{request.hex}}" } },
        { "reply": { "kind": "text", "text": "got {{request.text}}" } },
    ]);
    let emulator = json!({ "protocol": "websocket", "greeting": "hello", "rules": rules });
    let serving = Serving::emulator(&rig, emulator);
    let call =
        |options, code| rig.call(&format!("send ws ws://{}/ {options}", serving.address), code);
    assert_eq!(call("--wait --timeout 30s", 0).stdout, "hello\n");
    assert_eq!(call("--text a --expect got --timeout 30s", 0).stdout, "got a\n");
    let binary = call("--hex 0001 --expect-regex '\\x01' --timeout 30s", 0);
    assert_eq!(binary.stdout, "ff 00 01\n");
    assert_contains(&call("--text a --expect never --timeout 500", 1).stderr, "wait.timeout");
}

#[test]
fn an_mqtt_message_reaches_the_broker_at_each_qos_if_the_login_is_right() {
    let rig = Rig::new();
    let text = "{{request.payload}} {{request.qos}} {{request.retain}}";
    let rules = json!([{ "topic": "a/+", "reply": { "topic": "seen", "payload": text } }]);
    let broker = json!({ "protocol": "mqtt", "username": "u", "password": "p:q", "rules": rules });
    let mut serving = Serving::emulator(&rig, broker);
    let call = format!("send mqtt {} a/b -5", serving.address);
    for (options, seen) in
        [("", "-5 0 false"), ("--qos 1", "-5 1 false"), ("--qos 2 --retain", "-5 2 true")]
    {
        rig.call(&format!("{call} -u u:p:q {options}"), 0);
        assert_contains(serving.next_line()["reply"].as_str().unwrap(), seen);
    }
    assert_contains(&rig.call(&format!("{call} -u u:p"), 1).stderr, "mqtt.refused");
}

#[test]
fn a_wrong_call_names_its_argument_and_sends_nothing() {
    let (rig, socket) = (Rig::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (udp, tcp) = (socket.local_addr().unwrap(), listener.local_addr().unwrap());
    for (arguments, cause) in [
        (format!("udp {udp}"), "--text"),
        (format!("udp {udp} --hex 0g"), "in --hex"),
        (format!("udp {udp} --text {}", "x".repeat(65_508)), "node.too_long"),
        (format!("udp {udp},nowhere --text a"), "in DEST"),
        (format!("osc {udp} fader"), "in ADDRESS"),
        (format!("osc {udp} /a i:2147483648"), "in ARG"),
        (format!("tcp {tcp} --expect-regex '('"), "regex.invalid"),
        (format!("tcp {tcp} --timeout 0"), "above zero"),
        (format!("http GET {tcp}"), "in URL"),
        (format!("http GET http://{tcp} -H 'a: b\nc: d'"), "in --header"),
        (format!("http GET http://{tcp} -H a=b"), "Name: value"),
        (format!("http POST http://{tcp} --body @absent"), "in --body"),
        (format!("ws http://{tcp}"), "ws.url_invalid"),
        (format!("mqtt {tcp} 'a/#'"), "node.topic_wildcard"),
    ] {
        assert_contains(&rig.call(&format!("send {arguments}"), 2).stderr, cause);
    }
    socket.set_nonblocking(true).and(listener.set_nonblocking(true)).unwrap();
    assert!(socket.recv(&mut [0]).is_err() && listener.accept().is_err());
}
