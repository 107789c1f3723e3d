//! The client against nginx: plain, over TLS and over HTTP/2.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use wiretrial_format::experiment::plan::Tls;
use wiretrial_protocol::Context;
use wiretrial_protocol::http::{Auth, BODY_LIMIT, Client, RequestParts, Version};

use super::{parts, prepared};
use crate::certificates::Certificates;
use crate::peers::{Peer, free_port, on_this_machine, program};
use crate::rig::ms;

struct Nginx {
    context: Context,
    certificates: Certificates,
    plain: String,
    secure: String,
    multiplexed: String,
    self_signed: String,
}

fn with_nginx(test: impl AsyncFnOnce(&Nginx)) {
    let (Some(mut command), Some(certificates)) = (program("nginx"), Certificates::make()) else {
        return;
    };
    on_this_machine(async |context| {
        let mut ports = BTreeSet::new();
        while ports.len() < 4 {
            ports.insert(free_port(&context.host));
        }
        let ports = Vec::from_iter(ports);
        let mut config = include_str!("nginx.conf").to_owned();
        for (name, port) in ["PLAIN", "SECURE", "MULTIPLEXED", "SELF_SIGNED"].iter().zip(&ports) {
            config = config.replace(name, &port.to_string());
        }
        std::fs::write(certificates.file("nginx.conf"), config).unwrap();
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(certificates.folder());
        let _peer = Peer::serving(&context.host, &mut command, ports[3]).await;
        let plain = format!("http://localhost:{}", ports[0]);
        let [secure, multiplexed, self_signed] =
            [1, 2, 3].map(|index| format!("https://localhost:{}", ports[index]));
        test(&Nginx { context, certificates, plain, secure, multiplexed, self_signed }).await;
    });
}

impl Nginx {
    fn client(&self) -> Client {
        Client::new(self.context.clone(), true)
    }

    fn parts(&self, line: String) -> RequestParts {
        let tls = self.certificates.trusting("ca.pem");
        RequestParts { tls, timeout: ms(60_000), ..parts(&line, &[("connection", "keep-alive")]) }
    }

    fn bases(&self) -> [(&str, Version); 3] {
        use Version::{Http1, Http2};
        [(&self.plain, Http1), (&self.secure, Http1), (&self.multiplexed, Http2)]
    }
}

#[test]
fn a_login_redirect_and_its_cookie_work_in_every_version() {
    with_nginx(async |nginx| {
        for (base, version) in nginx.bases() {
            let auth = Auth::Bearer("t".into());
            let login = RequestParts { auth, ..nginx.parts(format!("POST {base}/login")) };
            let response = nginx.client().send(&prepared(login)).await.unwrap();
            assert_eq!((response.version, response.status), (version, 200));
            assert_eq!(response.body, "GET localhost id=7 Bearer t");
            assert!(response.header("SERVER").unwrap().starts_with("nginx"));
        }
    });
}

#[test]
fn large_bodies_go_both_ways_in_every_version() {
    with_nginx(async |nginx| {
        let text: String = (0..400_000).map(|number| format!("{number} ")).collect();
        for (name, (base, _)) in nginx.bases().into_iter().enumerate() {
            let client = nginx.client();
            let send = async |method: &str, folder: &str, body: Option<&String>| {
                let parts = nginx.parts(format!("{method} {base}/{folder}/{name}"));
                let body = body.cloned().map(Into::into);
                client.send(&prepared(RequestParts { body, ..parts })).await.unwrap()
            };
            assert_eq!(send("PUT", "small", Some(&text)).await.status, 413);
            assert_eq!(send("PUT", "upload", Some(&text)).await.status, 201);
            assert_eq!(send("HEAD", "upload", None).await.body_bytes, 0);
            for folder in ["upload", "filtered"] {
                let response = send("GET", folder, None).await;
                assert_eq!(response.header("content-length").is_some(), folder == "upload");
                assert_eq!(response.body_bytes, text.len() as u64);
                assert!(response.truncated && response.body == text[..BODY_LIMIT]);
            }

            let slow = nginx.parts(format!("GET {base}/slow/{name}"));
            let slow = client.send(&prepared(RequestParts { timeout: ms(50), ..slow })).await;
            assert_eq!(slow.unwrap_err().code, "transport.timeout");
            assert_eq!(send("HEAD", "upload", None).await.status, 200);
            let hang_up = client.send(&prepared(nginx.parts(format!("GET {base}/hang-up")))).await;
            assert_eq!(hang_up.unwrap_err().code, "transport.reset");
        }
    });
}

#[test]
fn a_connection_is_used_until_the_server_retires_it() {
    with_nginx(async |nginx| {
        for (base, _) in nginx.bases() {
            let request = prepared(nginx.parts(format!("GET {base}/connection")));
            let (client, mut connections) = (nginx.client(), BTreeSet::new());
            for _ in 0..2 * 400 + 1 {
                connections.insert(client.send(&request).await.unwrap().body);
            }
            assert_eq!(connections.len(), 3, "{base}");
        }
    });
}

#[test]
fn http_2_shares_connections_and_loses_nothing_to_a_goaway() {
    with_nginx(async |nginx| {
        let request = prepared(nginx.parts(format!("POST {}/connection", nginx.multiplexed)));
        let client = nginx.client();
        let connections_for = async |count| {
            let all = join_all((0..count).map(|_| client.send(&request))).await;
            all.into_iter().map(|it| it.unwrap().body).collect::<BTreeSet<_>>().len()
        };
        assert_eq!(connections_for(90).await, 1);
        // The 400th request of a connection comes in the middle of the fifth lot.
        for expected in [1, 1, 1, 2] {
            assert_eq!(connections_for(90).await, expected);
        }
        // More than the 128 streams that nginx allows a connection.
        assert!((3..=20).contains(&connections_for(1000).await));
    });
}

#[test]
fn a_certificate_must_be_trusted_and_bear_the_name() {
    with_nginx(async |nginx| {
        let [ca, own, server] =
            ["ca.pem", "own.pem", "server.pem"].map(|it| nginx.certificates.trusting(it));
        let by_address = |base: &String| base.replace("localhost", "127.0.0.1");
        let cases = [
            (nginx.secure.clone(), Tls::default(), Err("UnknownIssuer")),
            (nginx.secure.clone(), own.clone(), Err("UnknownIssuer")),
            (nginx.secure.clone(), server, Ok(())),
            (nginx.secure.clone(), nginx.certificates.trusting("ca.key"), Err("no certificate")),
            (by_address(&nginx.secure), ca.clone(), Err("not valid for name")),
            (nginx.self_signed.clone(), own.clone(), Ok(())),
            (nginx.self_signed.clone(), ca.clone(), Err("invalid peer certificate")),
            (by_address(&nginx.self_signed), own, Err("not valid for name")),
            (nginx.plain.replace("http", "https"), ca, Err("corrupt message")),
        ];
        // One client, so that a connection made under one trust would show under another.
        let client = nginx.client();
        for (base, tls, expected) in cases {
            let request = prepared(RequestParts { tls, ..nginx.parts(format!("GET {base}/echo")) });
            match (client.send(&request).await, expected) {
                (Ok(response), Ok(())) => assert_eq!(response.status / 100, 2),
                (Err(problem), Err(why)) => {
                    assert_eq!(problem.code, "transport.tls");
                    assert!(problem.detail.as_ref().unwrap().contains(why), "{problem:?}");
                }
                (outcome, _) => panic!("{base}: {outcome:?}, not {expected:?}"),
            }
        }
    });
}
