use std::sync::Arc;

use wiretrial_expr::Secrets;
use wiretrial_protocol::Context;
use wiretrial_protocol::http::{Auth, Client, RequestParts};

use super::scripted::{Server, reply};
use super::{parts, prepared, request};
use crate::rig::{Rig, ms};

#[test]
fn the_status_says_whether_method_and_body_are_kept() {
    Rig::default().run(async |a, b| {
        let server = Server::answering(&b, 80, |asked| match asked.line().split_once("/old/") {
            Some((_, status)) => reply(status.parse().unwrap(), &["Location: ../new?x#y"], ""),
            None => reply(200, &[], ""),
        });
        let client = Client::new(a, false);
        for (status, method, next) in [
            (301, "POST", "GET"),
            (302, "POST", "GET"),
            (302, "PUT", "PUT"),
            (303, "PUT", "GET"),
            (303, "HEAD", "HEAD"),
            (307, "POST", "POST"),
            (308, "POST", "POST"),
        ] {
            let parts = parts(&format!("{method} http://b/old/{status}"), &[("content-type", "t")]);
            let request = prepared(RequestParts { body: Some("body".into()), ..parts });
            assert_eq!(client.send(&request).await.unwrap().status, 200);
            let asked = server.last();
            assert_eq!(asked.line(), format!("{next} /new?x"));
            let content = if next == method { ("body", Some("t")) } else { ("", None) };
            assert_eq!((asked.body(), asked.header("content-type")), content);
        }
    });
}

#[test]
fn ten_redirects_are_followed_and_one_that_leads_nowhere_is_the_response() {
    Rig::default().run(async |a, b| {
        let _server = Server::answering(&b, 80, |asked| match &asked.line()["GET /".len()..] {
            "0" => reply(200, &[], ""),
            "none" => reply(302, &[], ""),
            "app" => reply(302, &["Location: app://done"], ""),
            left => reply(302, &[&format!("Location: /{}", left.parse::<u8>().unwrap() - 1)], ""),
        });
        let client = Client::new(a, false);
        let figures = client.measure(&request("GET http://b/10")).await.unwrap();
        assert_eq!((figures.status, figures.latency), (200, ms(20 + 11 * 20)));
        let problem = client.send(&request("GET http://b/11")).await.unwrap_err();
        assert_eq!(problem.detail.unwrap(), "it was redirected more than 10 times");
        for line in ["GET http://b/none", "GET http://b/app"] {
            assert_eq!(client.send(&request(line)).await.unwrap().status, 302);
        }
    });
}

#[test]
fn credentials_stay_with_their_origin() {
    Rig::default().run(async |a, b| {
        let home = Server::answering(&b, 80, |asked| match asked.line() {
            "GET /" => reply(307, &["Location: /near"], ""),
            "GET /near" => reply(307, &["Location: http://u:p@b:81/"], ""),
            _ => reply(200, &[], ""),
        });
        let away = Server::answering(&b, 81, |_| reply(307, &["Location: http://b/back"], ""));
        let secrets = Arc::new(Secrets::new([("KEY".into(), "hunter2".into())]));
        let client = Client::new(Context { secrets, ..a }, true);
        let typed = [("cookie", "a=1"), ("x-key", "k hunter2"), ("host", "h"), ("accept", "x")];
        let auth = Auth::Bearer("t".into());
        client
            .send(&prepared(RequestParts { auth, ..parts("GET http://b", &typed) }))
            .await
            .unwrap();

        let names = ["authorization", "cookie", "x-key", "host", "accept"];
        let near = &home.asked()[1];
        let all = ["Bearer t", "a=1", "k hunter2", "h", "x"];
        assert_eq!(names.map(|name| near.header(name)), all.map(Some));
        for (asked, host) in [(away.last(), "b:81"), (home.last(), "b")] {
            let harmless = [None, None, None, Some(host), Some("x")];
            assert_eq!(names.map(|name| asked.header(name)), harmless);
        }
    });
}
