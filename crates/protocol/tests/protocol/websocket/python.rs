//! Against Python's `websockets`.

use wiretrial_protocol::websocket::{Closed, Handshake, MESSAGE_LIMIT, Message, Side};

use super::{handshake, open, text};
use crate::certificates::Certificates;
use crate::peers::{Peer, free_port, on_this_machine, python};

fn talk_to_python(scheme: &str, files: &[&str]) {
    let (Some(mut command), Some(certificates)) =
        (python("websocket/server.py"), Certificates::make())
    else {
        return;
    };
    on_this_machine(async |here| {
        let port = free_port(&here.host);
        command.arg(port.to_string()).args(files.iter().map(|name| certificates.file(name)));
        let mut server = Peer::start(&here.host, &mut command);
        server.printed("listening").await;
        let to = |path: &str| Handshake {
            tls: certificates.trusting("ca.pem"),
            ..handshake(&format!("{scheme}://u:p@localhost:{port}{path}"), &["v3", "v2"])
        };

        let (connection, mut events) = open(&here, &to("/echo")).await.unwrap();
        assert_eq!(connection.protocol(), Some("v2"));
        let largest = Message::Binary((0..MESSAGE_LIMIT).map(|index| index as u8).collect());
        for (sent, expected) in [
            (text("é"), text("é")),
            (text(""), text("")),
            (largest.clone(), largest),
            (text("ping"), text("pong came")),
            (text("pieces"), text("one two three")),
            (text("who"), text("Basic dTpw")),
        ] {
            connection.send(&sent).await.unwrap();
            assert!(events.next().await.unwrap() == expected);
        }
        assert_eq!(connection.close(4001, "done").await, Closed { by: Side::Client, code: 4001 });
        server.printed("closed 4001 (done)").await;

        let (connection, mut events) = open(&here, &to("/echo")).await.unwrap();
        connection.send(&text("leave")).await.unwrap();
        assert_eq!(events.next().await.unwrap_err().detail.unwrap(), "asked to");
        assert_eq!(connection.close(1000, "").await, Closed { by: Side::Server, code: 1001 });
        server.printed("closed 1001 (asked to)").await;

        drop(open(&here, &to("/echo")).await.unwrap());
        server.printed("closed 1000 ()").await;

        let problem = open(&here, &to("/other")).await.err().unwrap();
        assert_eq!((&*problem.code, &*problem.params["status"]), ("ws.handshake_status", "404"));
        assert!(!problem.message.contains("u:p"));
    });
}

#[test]
fn a_whole_conversation_works_in_the_clear() {
    talk_to_python("ws", &[]);
}

#[test]
fn a_whole_conversation_works_over_tls() {
    talk_to_python("wss", &["server.pem", "server.key"]);
}
