//! Logins at work. Digest's arithmetic is tested beside it.

use wiretrial_protocol::http::{Auth, Client, Login, Request, RequestParts};

use super::scripted::{Asked, Server, reply};
use super::{parts, prepared};
use crate::rig::{Rig, ms};

fn login(username: &str, password: &str) -> Login {
    Login { username: username.into(), password: password.into() }
}

fn with_digest(line: &str) -> Request {
    prepared(RequestParts { auth: Auth::Digest(login("u", "p")), ..parts(line, &[]) })
}

fn challenge(params: &str) -> String {
    reply(401, &[&format!("WWW-Authenticate: Digest realm=r, qop=auth, {params}")], "")
}

fn param<'a>(asked: &'a Asked, name: &str) -> Option<&'a str> {
    let mut params = asked.header("authorization")?.split(", ");
    params.find_map(|it| Some(it.strip_prefix(name)?.strip_prefix('=')?.trim_matches('"')))
}

#[test]
fn one_login_goes_with_the_first_request() {
    Rig::default().run(async |a, b| {
        let server = Server::answering(&b, 80, |_| reply(200, &[], ""));
        let client = Client::new(a, false);
        let typed = &[("authorization", "Typed")][..];
        // Both Basic values are the examples of RFC 7617.
        for (auth, url, headers, expected) in [
            (Auth::Basic(login("test", "123£")), "u:p@b", typed, "Basic dGVzdDoxMjPCow=="),
            (Auth::Bearer("t".into()), "b", typed, "Bearer t"),
            (Auth::None, "u:p@b", typed, "Typed"),
            (Auth::None, "Aladdin:open%20sesame@b", &[], "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="),
        ] {
            let parts = RequestParts { auth, ..parts(&format!("GET http://{url}"), headers) };
            client.send(&prepared(parts)).await.unwrap();
            let asked = server.last();
            assert_eq!(
                [asked.header("authorization"), asked.header("host")],
                [expected, "b"].map(Some)
            );
        }
        let auth = Auth::Bearer("t\r\nX: 1".into());
        assert!(Request::new(RequestParts { auth, ..parts("GET http://b", &[]) }).is_err());
    });
}

#[test]
fn a_nonce_serves_many_requests_and_every_run_sends_the_same() {
    let run = || {
        Rig::default().run(async |a, b| {
            let server = Server::answering(&b, 80, |asked| match param(asked, "nc") {
                None => challenge("nonce=one"),
                Some("00000004") => challenge("nonce=two, stale=TRUE"),
                Some(_) => reply(200, &[], ""),
            });
            let (client, request) = (Client::new(a, false), with_digest("GET http://b"));
            let (x, y) = tokio::join!(biased; client.measure(&request), client.measure(&request));
            let all = [x, y, client.measure(&request).await, client.measure(&request).await];
            let expected = [60, 60, 20, 40].map(|latency| (200, ms(latency)));
            assert_eq!(all.map(Result::unwrap).map(|it| (it.status, it.latency)), expected);

            let asked = server.asked();
            let counts =
                asked.iter().filter_map(|it| Some((param(it, "nonce")?, param(it, "nc")?)));
            let counts: Vec<_> =
                counts.map(|(nonce, count)| nonce.to_owned() + &count[7..]).collect();
            assert_eq!(counts, ["one1", "one2", "one3", "one4", "two1"]);
            assert_ne!(param(&asked[5], "cnonce"), param(&asked[6], "cnonce"));
            asked.into_iter().map(|it| it.text).collect::<Vec<_>>()
        })
    };
    assert_eq!(run(), run());
}

#[test]
fn a_wrong_login_is_tried_once_and_a_stale_nonce_three_times_more() {
    for (stale, requests) in [("false", 1 + 1), ("true", 1 + 1 + 3)] {
        Rig::default().run(async move |a, b| {
            let renew = move |it: &Asked| challenge(&format!("nonce={}, stale={stale}", it.number));
            let server = Server::answering(&b, 80, renew);
            let response = Client::new(a, false).send(&with_digest("GET http://b")).await.unwrap();
            assert_eq!((response.status, response.unanswered), (401, None));
            assert_eq!(server.asked().len(), requests);
        });
    }
}

#[test]
fn a_challenge_that_cannot_be_answered_leaves_the_401_and_says_why() {
    let cases = [
        (reply(401, &["WWW-Authenticate: Basic realm=r"], ""), "not_offered"),
        (reply(401, &["WWW-Authenticate: Negotiate YQ=="], ""), "not_offered"),
        (challenge("nonce=n, algorithm=SHA-1"), "unsupported"),
        (reply(401, &["WWW-Authenticate: Digest realm=r, nonce=n, qop=x"], ""), "unsupported"),
        (challenge("opaque=o"), "invalid"),
        (challenge("nonce=\"open"), "invalid"),
        (reply(302, &["Location: http://b:81"], ""), "other_origin"),
    ];
    for (answer, code) in cases {
        Rig::default().run(async move |a, b| {
            let home = Server::answering(&b, 80, move |_| answer.clone());
            let away = Server::answering(&b, 81, |_| challenge("nonce=n"));
            let response = Client::new(a, false).send(&with_digest("GET http://b")).await.unwrap();
            assert_eq!(response.status, 401);
            assert_eq!(response.unanswered.unwrap().code, format!("http.digest_{code}"));
            let mut asked = home.asked().into_iter().chain(away.asked());
            assert!(asked.all(|it| it.header("authorization").is_none()));
        });
    }
}
