//! `GET /api/files` and `GET /api/reports`.

use std::fs;

use serde_json::json;

use crate::client::{Answer, Server};

fn download(server: &Server, path: &str) -> Answer {
    let path = String::from_iter(url::form_urlencoded::byte_serialize(path.as_bytes()));
    server.get(&format!("/api/files?path={path}"))
}

#[test]
fn reports_exports_and_captures_are_sent_as_attachments() {
    let server = Server::new();
    let result = server.post("/api/run", &json!({ "template": "empty" })).json(200);
    let report = result["report_path"].as_str().unwrap();
    assert_eq!(download(&server, report).text(200), server.rig.read(report));

    let document = server.invoke("experiment_load", json!({}));
    let export = server.invoke("experiment_export", json!({ "document": document }));
    let capture = server.invoke("inspect_export", json!({ "format": "jsonl" }));
    for path in [export, capture] {
        assert_eq!(download(&server, path.as_str().unwrap()).status, 200, "{path}");
    }
    server.rig.write(".wiretrial/runs/für dich.html", "<script>");
    let page = download(&server, "runs/für dich.html");
    assert_eq!(page.header("content-type"), "application/octet-stream");
    assert_eq!(
        page.header("content-disposition"),
        "attachment; filename*=UTF-8''f%C3%BCr%20dich.html"
    );
}

#[test]
fn a_report_is_a_page_that_runs_nothing_and_only_we_may_frame() {
    let server = Server::new();
    server.post("/api/run", &json!({ "template": "empty" })).json(200);
    let page = server.get(&format!("/api/reports/{}", server.rig.list(".wiretrial/runs")[0]));
    let policy = page.header("content-security-policy");
    assert!(
        policy.starts_with("default-src 'none';") && policy.ends_with("frame-ancestors 'self'")
    );
    assert_eq!(page.header("x-frame-options"), "SAMEORIGIN");
    assert!(page.text(200).contains("Empty"));
    assert_eq!(server.get("/api/reports/..%2Ftoken").json(422)["code"], "runs.name_invalid");
}

#[test]
fn nothing_else_is_sent() {
    let server = Server::new();
    let data = server.rig.path(".wiretrial");
    fs::File::create(data.join("runs/large.pcap")).unwrap().set_len((256 << 20) + 1).unwrap();
    let whole = |path: &str| data.join(path).display().to_string();
    let mut paths =
        vec!["token", "runs", "runs/../token", "../lossy.yaml", "runs/large.pcap", "", "\0"];
    #[cfg(unix)]
    for (link, target, path) in
        [("a.json", "../token", "runs/a.json"), ("up", "..", "runs/up/token")]
    {
        std::os::unix::fs::symlink(target, data.join("runs").join(link)).unwrap();
        assert!(data.join(path).is_file());
        paths.push(path);
    }
    for path in paths.into_iter().flat_map(|path| [path.to_owned(), whole(path)]) {
        assert_eq!(download(&server, &path).json(404)["code"], "file.not_found", "{path}");
    }
}
