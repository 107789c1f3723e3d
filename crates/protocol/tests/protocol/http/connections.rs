//! When a connection is used again, and when a request is sent again.

use futures_util::future::join_all;
use tokio::io::AsyncWriteExt;
use wiretrial_base::Time;
use wiretrial_protocol::http::Client;

use super::scripted::{Server, Then, reply};
use super::{parts, prepared, request};
use crate::peers::on_this_machine;
use crate::rig::{Rig, at, ms};

#[test]
fn requests_at_one_time_get_a_connection_each_and_later_ones_reuse_them() {
    Rig::default().run(async |a, b| {
        let server = Server::answering(&b, 80, |_| reply(200, &[], ""));
        let (client, request) = (Client::new(a, false), request("GET http://b"));
        for expected in [ms(40), ms(20)] {
            let all = join_all((0..500).map(|_| client.measure(&request))).await;
            assert!(all.iter().all(|it| it.as_ref().unwrap().latency == expected));
        }
        assert_eq!(server.connections().into_iter().max(), Some(500));
        b.host.sleep(Time::from_secs(90)).await;
        client.measure(&request).await.unwrap();
        assert_eq!(server.last().connection, 501);
    });
}

#[test]
fn a_request_in_flight_holds_little() {
    Rig::default().run(async |a, _| {
        let (client, request) = (Client::new(a, true), request("GET http://b"));
        let size = size_of_val(&client.measure(&request));
        assert!(size <= 1280, "{size} bytes");
    });
}

#[test]
fn a_connection_that_is_closed_or_out_of_step_is_not_used_again() {
    let ok = || reply(200, &[], "ok");
    let cases: [(_, _, &[_]); _] = [
        (ok(), Then::CloseAfter(5), &[]),
        (ok() + "HTTP/1.1 500 Surplus\r\n\r\n", Then::Listen, &[]),
        (reply(200, &["Connection: close"], "ok"), Then::Listen, &[]),
        (ok(), Then::Listen, &[("connection", "close")]),
    ];
    for (answer, then, headers) in cases {
        Rig::default().run(async move |a, b| {
            let server = Server::start(&b, 80, move |_| (answer.clone(), then));
            let (client, request) =
                (Client::new(a, false), prepared(parts("POST http://b", headers)));
            for _ in 0..2 {
                let response = client.send(&request).await.unwrap();
                assert_eq!((&*response.body, response.latency), ("ok", ms(40)));
                b.host.sleep(ms(6)).await;
            }
            assert_eq!(server.connections(), [1, 2]);
        });
    }
}

#[test]
fn a_response_that_comes_too_late_is_not_taken_for_the_next() {
    Rig::default().run(async |a, b| {
        let server = Server::answering(&b, 80, |asked| reply(200, &[], &asked.number.to_string()));
        let (client, request) = (Client::new(a, false), request("GET http://b"));
        assert!(b.host.timeout(ms(35), client.send(&request)).await.is_none());
        assert_eq!(client.send(&request).await.unwrap().body, "2");
        assert_eq!(server.connections(), [1, 2]);
    });
}

#[test]
fn a_request_that_crosses_a_close_is_sent_again_only_if_it_is_idempotent() {
    for (method, outcome, connections) in
        [("PUT", Ok(ms(5 + 40)), vec![1, 2]), ("POST", Err("transport.reset".into()), vec![1])]
    {
        Rig::default().run(async move |a, b| {
            let server = Server::start(&b, 80, |_| (reply(200, &[], ""), Then::CloseAfter(5)));
            let (client, request) = (Client::new(a, false), request(&format!("{method} http://b")));
            client.send(&request).await.unwrap();
            let second = client.send(&request).await;
            assert_eq!(second.map(|it| it.latency).map_err(|it| it.code), outcome);
            assert_eq!(server.connections(), connections);
        });
    }
}

/// Sending it again would hide the fault that the test is looking for.
#[test]
fn a_request_that_the_server_took_and_hung_up_on_is_not_sent_again() {
    let check = async |client: wiretrial_protocol::Context, server, name: &str, then| {
        let server = Server::start(&server, 0, move |asked| match asked.number {
            2 => (String::new(), then),
            _ => (reply(200, &[], ""), Then::Listen),
        });
        let request = request(&format!("GET http://{name}:{}", server.port));
        let client = Client::new(client, false);
        client.send(&request).await.unwrap();
        assert_eq!(client.send(&request).await.unwrap_err().code, "transport.reset");
        assert_eq!(server.connections(), [1, 1]);
    };
    for then in [Then::Close, Then::Reset] {
        Rig::default().run(async move |a, b| check(a, b, "b", then).await);
        on_this_machine(async |here| check(here.clone(), here, "127.0.0.1", then).await);
    }
}

#[test]
fn a_close_that_the_runtime_has_not_seen_yet_costs_no_request() {
    on_this_machine(async |here| {
        let listener = here.host.listen(at("127.0.0.1:0"), None).unwrap();
        let request = request(&format!("GET http://{}", listener.address().unwrap()));
        let client = Client::new(here, false);
        for body in ["first", "second"] {
            let serve = async {
                let (mut stream, _) = listener.accept().await.unwrap();
                stream.read_with(|_| ()).await.unwrap();
                stream.write_all(reply(200, &[], body).as_bytes()).await.unwrap();
                stream
            };
            let (response, stream) = tokio::join!(biased; client.send(&request), serve);
            assert_eq!(response.unwrap().body, body);
            // Nothing is awaited between this close and the next request.
            drop(stream);
        }
    });
}
