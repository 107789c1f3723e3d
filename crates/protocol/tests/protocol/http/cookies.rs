//! The jar at work. Its rules are tested beside it.

use wiretrial_protocol::http::Client;

use super::scripted::{Server, reply};
use super::{parts, prepared, request};
use crate::rig::{Rig, ms};

#[test]
fn a_cookie_set_by_a_redirect_joins_the_typed_ones_until_it_expires() {
    for has_jar in [true, false] {
        Rig::default().run(async move |a, b| {
            let set = [
                "Location: /",
                "Set-Cookie: short=1; Max-Age=2",
                "set-cookie: typed=jar",
                // A simulation starts at the first second of 2025.
                "Set-Cookie: dated=2; Expires=Wed, 01 Jan 2025 00:00:04 GMT",
            ];
            let server = Server::answering(&b, 80, move |asked| match asked.line() {
                "GET /login" => reply(302, &set, ""),
                _ => reply(200, &[], ""),
            });
            let client = Client::new(a, has_jar);
            client.measure(&request("GET http://b/login")).await.unwrap();
            let all = has_jar.then_some("short=1; typed=jar; dated=2");
            assert_eq!(server.last().header("cookie"), all);

            let typed =
                prepared(parts("GET http://b", &[("cookie", "typed=1"), ("cookie", "b=2")]));
            for of_jar in ["; short=1; dated=2", "; dated=2", ""] {
                client.send(&typed).await.unwrap();
                let expected = format!("typed=1; b=2{}", if has_jar { of_jar } else { "" });
                assert_eq!(server.last().header("cookie"), Some(&*expected));
                b.host.sleep(ms(2000)).await;
            }
        });
    }
}
