//! Who is let in: the token, the cookie, `Host` and `Origin`.

use std::io::Write;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::client::{Answer, Server};
use crate::rig::{Rig, assert_contains};

const JSON: &str = "Content-Type: application/json";
const FORM: &str = "Content-Type: application/x-www-form-urlencoded";

/// Follows the link that the server printed, and gives the `Cookie` header of its session.
fn sign_in(server: &Server) -> String {
    let answer = server.send(&format!("GET /login?token={}", server.token), &[&server.host()], b"");
    assert_eq!((answer.status, answer.header("location")), (303, "/"));
    format!("Cookie: other=é; {}", answer.header("set-cookie").split(';').next().unwrap())
}

fn status_with(server: &Server, header: &str) -> u16 {
    server.send("POST /api/invoke/jobs_list", &[&server.host(), JSON, header], b"{}").status
}

#[test]
fn all_of_the_api_but_health_needs_the_token() {
    let server = Server::new();
    let health = server.send("GET /api/health", &[&server.host()], b"").json(200);
    assert_eq!(
        health,
        json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION"), "auth": true })
    );

    let document = server.get("/api/openapi.json").json(200);
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() > 30);
    let almost = format!("Authorization: Bearer {}", &server.token[1..]);
    for (path, methods) in paths.iter().filter(|(path, _)| *path != "/api/health") {
        let method = methods.as_object().unwrap().keys().next().unwrap().to_uppercase();
        let path = path.replace(['{', '}'], "");
        for header in ["Accept: */*", &almost] {
            let answer = server.send(&format!("{method} {path}"), &[&server.host(), header], b"");
            assert_eq!(answer.json(401)["code"], "auth.required", "{path}");
        }
    }
    assert_eq!(server.send("GET /", &[&server.host()], b"").header("location"), "/login");
}

#[test]
fn a_browser_signs_in_and_out() {
    let server = Server::new();
    let post = |token: &str| {
        server.send("POST /login", &[&server.host(), FORM], format!("token={token}").as_bytes())
    };
    let cookie = post(&server.token).header("set-cookie").to_owned();
    for attribute in ["; HttpOnly", "; SameSite=Strict", "; Max-Age=604800"] {
        assert_contains(&cookie, attribute);
    }
    assert!(!cookie.contains(&server.token) && !cookie.contains("Secure"));

    let began = Instant::now();
    let refused = post("a-slip-of-the-hand");
    assert!(began.elapsed() >= Duration::from_secs(1));
    assert_eq!(refused.header("set-cookie"), "");
    assert_contains(&refused.text(401), "That is not this server's token.");

    let (one, other) = (sign_in(&server), sign_in(&server));
    assert_eq!(status_with(&server, &one), 200);
    assert_eq!(server.send("POST /logout", &[&server.host(), &one], b"").status, 303);
    assert_eq!([status_with(&server, &one), status_with(&server, &other)], [401, 200]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_browser_is_started_with_a_link_that_works_once_and_holds_no_token() {
    let rig = Rig::new();
    // `echo` stands in for the browser, and leaves the link in a file.
    let make = r#"printf '#!/bin/sh\necho "$1" > link\n' > xdg-open; chmod +x xdg-open; : > link"#;
    assert!(rig.program("sh").args(["-c", make]).status().unwrap().success());
    let mut command = rig.command("serve . --open --listen 127.0.0.1:0 --json");
    command.env("PATH", rig.path(""));
    let server = Server::spawn(rig, command);
    let link =
        crate::client::eventually(|| Some(server.rig.read("link")).filter(|it| it.ends_with('\n')));
    assert!(!link.contains(&server.token));
    let path = link.trim().strip_prefix(server.started["url"].as_str().unwrap()).unwrap();
    let follow = || server.send(&format!("GET {path}"), &[&server.host()], b"").status;
    assert_eq!([follow(), follow()], [303, 401]);
}

#[test]
fn a_session_outlasts_a_restart_but_not_its_token() {
    let first = Server::new();
    let cookie = sign_in(&first);
    let again = Server::start(Rig::new(), &format!("'{}'", first.rig.path("").display()));
    assert_eq!((&again.token, status_with(&again, &cookie)), (&first.token, 200));
    assert_eq!(status_with(&Server::new(), &cookie), 401);
}

#[test]
fn only_our_own_names_are_answered() {
    let server = Server::start(Rig::new(), ". --allowed-host Bench.example --secure-cookie");
    let status = |hosts: &[&str]| server.send("GET /api/health", hosts, b"").status;
    for host in ["localhost:1", "a.LOCALHOST", "127.0.0.9", "[::1]:80", "bench.example:8443"] {
        assert_eq!(status(&[&format!("Host: {host}")]), 200, "{host}");
    }
    let strangers = ["other.example", "127.0.0.1.example", "notlocalhost", "192.0.2.1"];
    for host in strangers.into_iter().chain(["a@localhost", "localhost:x", "local host", ""]) {
        assert_eq!(status(&[&format!("Host: {host}")]), 403, "{host}");
    }
    assert_eq!([status(&[]), status(&["Host: localhost", "Host: localhost"])], [403, 403]);
    let answer = server.send("GET /", &["Host: other.example", &server.bearer()], b"");
    assert_eq!(answer.json(403)["code"], "auth.host");
    assert_contains(
        server.get(&format!("/login?token={}", server.token)).header("set-cookie"),
        "; Secure",
    );
}

#[test]
fn another_sites_page_can_neither_act_nor_listen() {
    let server = Server::new();
    let act = |origin: &str| {
        server.post_with("/api/invoke/jobs_list", &[&format!("Origin: {origin}")], b"{}")
    };
    assert_eq!(act(&format!("http://{}", server.address)).status, 200);
    for origin in ["null", "http://other.example", "http://127.0.0.1:1", "http://127.0.0.1"] {
        assert_eq!(act(origin).json(403)["code"], "auth.origin", "{origin}");
    }
    let upgrade = ["Upgrade: websocket", "Connection: upgrade", "Origin: http://other.example"];
    let headers = [&[&server.host(), server.bearer().as_str()][..], &upgrade].concat().join("\r\n");
    assert_eq!(server.send("GET /api/events", &[&headers], b"").json(403)["code"], "auth.origin");
}

#[test]
fn every_answer_is_guarded_and_every_error_has_a_code() {
    let server = Server::new();
    let as_text = [&server.host(), &server.bearer(), "Content-Type: text/plain"];
    let mut too_large = server.connect();
    let (host, bearer, length) = (server.host(), server.bearer(), (24 << 20) + 1);
    let head = format!("{host}\r\n{bearer}\r\n{JSON}\r\nContent-Length: {length}\r\n\r\n");
    write!(too_large, "POST /api/run HTTP/1.0\r\n{head}").unwrap();
    let cases = [
        (server.get("/api/nothing"), 404, "api.not_found"),
        (server.get("/../Cargo.toml"), 404, "api.not_found"),
        (server.get("/api/run"), 405, "api.method"),
        (server.get("/api/events"), 400, "api.request_invalid"),
        (server.get("/api/files"), 400, "api.request_invalid"),
        (server.post("/api/invoke/%ff", &json!({})), 400, "api.request_invalid"),
        (server.send("POST /api/invoke/jobs_list", &as_text, b"{}"), 415, "command.json_required"),
        (server.post("/api/invoke/nothing", &json!({})), 422, "command.unknown"),
        (server.post_with("/api/invoke/job_stop", &[], b"{"), 422, "command.args_invalid"),
        (Answer::read(too_large), 413, "api.too_large"),
    ];
    for (answer, status, code) in cases {
        assert_contains(answer.header("content-security-policy"), "default-src 'self'");
        let guards = ["x-content-type-options", "x-frame-options", "cache-control"];
        assert_eq!(guards.map(|name| answer.header(name)), ["nosniff", "DENY", "no-store"]);
        assert_eq!(answer.json(status)["code"], code);
    }
}

#[test]
fn the_editor_is_sent_compressed_to_those_who_can_read_that() {
    let server = Server::new();
    assert_contains(&server.get("/").text(200), "<html");
    let page =
        server.send("GET /", &[&server.host(), &server.bearer(), "Accept-Encoding: br, gzip"], b"");
    assert_eq!(page.header("content-encoding"), "gzip");
    assert_eq!(page.header("content-type"), "text/html; charset=utf-8");
}

#[cfg(unix)]
#[test]
fn the_kept_token_is_its_owners_alone() {
    use std::os::unix::fs::PermissionsExt;

    let (rig, known) = (Rig::new(), "a-token-that-came-with-a-clone");
    std::fs::create_dir(rig.path(".wiretrial")).unwrap();
    rig.write(".wiretrial/token", known);
    let path = rig.path(".wiretrial/token");
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
    let server = Server::start(rig, ".");
    assert_eq!(server.rig.read(".wiretrial/token").trim(), server.token);
    assert_eq!(server.token.bytes().filter(u8::is_ascii_hexdigit).count(), 64);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_given_token_is_read_as_saved_and_never_printed() {
    let (rig, token) = (Rig::new(), "twenty-four-characters+&=");
    rig.write("my token", &format!("\u{feff}{token}\r\n"));
    let server = Server::start(rig, ". --token-file 'my token'");
    assert!(!server.started.to_string().contains("twenty"));
    assert_eq!(status_with(&server, &format!("Authorization: bearer {token}")), 200);
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let server = Server::new();
    let code = |arguments: &str, exit| {
        server.rig.call(&format!("serve {arguments} --json"), exit).json()["error"]["code"].take()
    };
    assert_eq!(code(". --listen 127.0.0.1:0 --token short", 2), "token.invalid");
    assert_eq!(code(". --listen 127.0.0.1:0 --token-file absent", 2), "token.unreadable");
    assert_eq!(
        code(". --listen 127.0.0.1:0 --allowed-host https://bench.example", 2),
        "option.invalid"
    );
    assert_eq!(code("absent --listen 127.0.0.1:0", 2), "option.invalid");
    assert_eq!(code(&format!(". --listen {}", server.address), 3), "serve.listen");
}

#[test]
fn the_log_has_the_level_and_the_format_that_were_asked_for() {
    let log_with = |flags: &str| {
        let rig = Rig::new();
        let mut command =
            rig.command(&format!("serve . --generate-token --listen 127.0.0.1:0 {flags}"));
        let [out, log] = ["out", "log"].map(|it| std::fs::File::create(rig.path(it)).unwrap());
        let child = command.stdout(out).stderr(log).spawn().unwrap();
        let link = crate::client::eventually(|| {
            let out = rig.read("out");
            out.lines().find(|it| it.contains("token=") && out.ends_with('\n')).map(str::to_owned)
        });
        let server = Server::at(rig, child, link.trim());
        assert_eq!(server.token, server.rig.read(".wiretrial/token").trim());
        server.post("/api/run", &json!({ "template": "empty" })).json(200);
        server.rig.read("log")
    };
    assert!(log_with("").ends_with(" started a job: run\n"));
    assert_eq!(log_with("--log warn"), "");
    let line: serde_json::Value = serde_json::from_str(&log_with("--log-format json")).unwrap();
    assert_eq!(line["command"], "run");
}

#[test]
fn a_client_that_sends_all_of_an_oversized_body_is_told_why_it_is_refused() {
    let answer = Server::new().post_with("/api/run", &[], &vec![b' '; 25 << 20]);
    assert_eq!(answer.status, 413);
}

#[test]
fn a_quiet_refusal_is_a_200_that_is_marked_as_the_api_describes() {
    let server = Server::new();
    let components = server.get("/api/openapi.json").json(200)["components"].take();
    let described = components["headers"]["RealStatus"]["description"].as_str().unwrap();
    let quiet = format!("{}: 1", described.split('`').nth(1).unwrap());
    let refused = server.post_with("/api/invoke/job_stop", &[&quiet], b"{}");
    assert_eq!(refused.header("wiretrial-status"), "422");
    assert_eq!(refused.json(200)["code"], "command.args_invalid");
    let done = server.post_with("/api/invoke/jobs_list", &[&quiet], b"{}");
    assert_eq!((done.status, done.header("wiretrial-status")), (200, ""));
}
