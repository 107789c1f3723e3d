//! Opening and saving: nothing is lost to JavaScript, a stale copy or a damaged file.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use wiretrial_format::experiment::Experiment;

use crate::client::Server;

const WORKING: &str = ".wiretrial/experiment.json";

const AWKWARD: &str = r#"# Has no positions and no edges.
version: 9
name: "no # comment"
nodes:
  - { id: start, type: start }
  - id: "2"
    type: osc
    target: 127.0.0.1:9
    address: /a
    args:
      - { type: float, value: 1.0 }
      - { type: float, value: -0.0 }
      - { type: double, value: 1e21 }
      - { type: long, value: 9007199254740993 }
      - { type: long, value: -9223372036854775808 }
      - { type: blob, value: [0, 255] }
      - { type: str, value: 1.0 }
  - id: "1"
    type: http
    request: { method: GET, url: "http://127.0.0.1:9/", headers: { b: x, "2": y, "1": z } }
  - { id: end, type: end }
"#;

pub(crate) fn put(server: &Server, name: &str, text: &str) {
    let path = server.rig.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn named(server: &Server, name: &str) -> Value {
    let mut document = server.invoke("experiment_load", json!({}));
    document["name"] = name.into();
    document
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_means_the_same_after_a_trip_through_javascript() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus/experiments");
    if crate::needs::lacks_program("node") || crate::needs::lacks("the corpus", corpus.is_dir()) {
        return;
    }
    let server = Server::new();
    fs::remove_file(server.rig.path("lossy.yaml")).unwrap();
    put(&server, "awkward.yaml", AWKWARD);
    for entry in fs::read_dir(corpus).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), server.rig.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    let files = server.invoke("folder_list", json!({}))["files"].take();
    let paths =
        Vec::from_iter(files.as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap()));
    assert!(paths.len() > 10, "{paths:?}");
    let open = |path| server.invoke("document_open", json!({ "path": path }))["document"].take();
    let sent = Value::from_iter(paths.iter().copied().map(open)).to_string();
    let script = "console.log(JSON.stringify(JSON.parse(process.argv[1])))";
    let output = Command::new("node").args(["-e", script, &sent]).output().unwrap();
    let documents: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();

    let meaning = |path: &str| Experiment::load(&server.rig.path(path), false).unwrap().to_text();
    for (path, document) in paths.iter().zip(documents) {
        for copy in [format!("copies/{path}.json"), format!("copies/{path}.yaml")] {
            server.invoke("document_save", json!({ "path": copy, "document": document }));
            assert_eq!(meaning(&copy), meaning(path), "{copy}");
        }
    }
    let yaml = server.rig.read("copies/awkward.yaml.yaml");
    for written in ["version: 9\n", "value: 9007199254740993 }", "value: -0.0 }", "value: 1.0 }"] {
        assert!(yaml.contains(written), "{yaml}");
    }
}

#[test]
fn comments_are_announced_and_stay_until_something_changes() {
    let server = Server::new();
    put(&server, "a.yaml", AWKWARD);
    let mut opened = server.invoke("document_open", json!({ "path": "a.yaml" }));
    assert_eq!(opened["drops_comments"], true);
    let save = |it: &Value| {
        let arguments =
            json!({ "path": "a.yaml", "document": it["document"], "revision": it["revision"] });
        server.invoke("document_save", arguments)
    };
    assert_eq!(save(&opened)["revision"], opened["revision"]);
    assert_eq!(server.rig.read("a.yaml"), AWKWARD);
    opened["document"]["seed"] = 7.into();
    save(&opened);
    let again = server.invoke("document_open", json!({ "path": "a.yaml" }));
    assert_eq!(
        (&again["drops_comments"], &again["document"]),
        (&json!(false), &opened["document"])
    );
}

#[test]
fn of_saves_from_one_copy_only_one_is_taken() {
    let server = Server::new();
    let mut revision = server.invoke("document_open", json!({}))["revision"].take();
    for round in 0..2 {
        let save = |tab| {
            let name = format!("{round}-{tab}");
            let arguments = json!({ "document": named(&server, &name), "revision": revision });
            (server.post("/api/invoke/document_save", &arguments).status == 200).then_some(name)
        };
        let taken: Vec<_> = std::thread::scope(|scope| {
            let tabs = [0, 1, 2, 3].map(|tab| scope.spawn(move || save(tab)));
            tabs.into_iter().filter_map(|tab| tab.join().unwrap()).collect()
        });
        let mut opened = server.invoke("document_open", json!({}));
        assert_eq!(json!(taken), json!([opened["document"]["name"]]));
        revision = opened["revision"].take();
    }

    put(&server, WORKING, &named(&server, "from git").to_string());
    let mine = named(&server, "mine");
    let error = server.refusal("document_save", json!({ "document": mine, "revision": revision }));
    assert_eq!(error["code"], "file.changed");
    assert!(server.rig.read(WORKING).contains("from git"));
    server.invoke(
        "document_save",
        json!({ "document": mine, "revision": error["params"]["revision"] }),
    );
    assert_eq!(server.invoke("experiment_load", json!({}))["name"], "mine");

    put(&server, "taken.yaml", AWKWARD);
    let error = server.refusal("document_save", json!({ "path": "taken.yaml", "document": mine }));
    assert_eq!(error["code"], "file.exists");
}

#[test]
fn an_unreadable_working_file_is_named_and_never_replaced() {
    let server = Server::new();
    let document = named(&server, "new");
    for text in ["{\n  \"version\": 9,,", "", r#"{ "version": 10, "name": "x", "nodes": [] }"#] {
        put(&server, WORKING, text);
        let error = server.refusal("experiment_load", json!({}));
        assert!(error["message"].as_str().unwrap().contains("experiment.json"), "{error}");
        for command in ["experiment_save", "document_save"] {
            assert_eq!(
                server.refusal(command, json!({ "document": document }))["code"],
                "file.kept"
            );
        }
        assert_eq!(server.rig.read(WORKING), text);
    }
}

#[test]
fn a_graph_in_the_middle_of_an_edit_is_saved_and_opens_again() {
    let server = Server::new();
    let changes = [
        ("/edges", json!([])),
        ("/name", json!("")),
        ("/nodes/1/request/url", json!("{{")),
        ("/nodes/1/request/timeout_ms", json!(0)),
        ("/nodes/1/request/timeout_ms", json!(-1.5)),
        ("/nodes/1/request/timeout_ms", json!("")),
        ("/nodes/1/request/method", json!(null)),
        ("/nodes/1/x", json!(-20.5)),
        ("/edges/0/to", json!("gone")),
        ("/params", json!([{ "name": "", "value": "1" }, { "name": "", "value": "true" }])),
    ];
    let sound = named(&server, "sound");
    for (number, (at, value)) in changes.into_iter().enumerate() {
        let mut document = sound.clone();
        *document.pointer_mut(at).unwrap() = value;
        for path in [format!("{number}.json"), format!("{number}.yml")] {
            server.invoke("document_save", json!({ "path": path, "document": document }));
            let opened = server.invoke("document_open", json!({ "path": path }));
            assert_eq!(opened["document"], document, "{at}");
        }
        let export = server.invoke("experiment_export", json!({ "document": document }));
        let text = fs::read_to_string(export.as_str().unwrap()).unwrap();
        assert_eq!(server.invoke("experiment_parse", json!({ "text": text })), document, "{at}");
    }
    let error = server.refusal("experiment_save", json!({ "document": { "nodes": 1 } }));
    assert!(!server.rig.path(WORKING).exists(), "{error}");
}

#[test]
fn a_file_is_migrated_or_refused_with_its_line_and_exports_never_collide() {
    let server = Server::new();
    let parse = |text: &str| json!({ "text": text });
    let old =
        format!("\u{feff}{}", AWKWARD.replace("version: 9", "version: 3").replace('\n', "\r\n"));
    let document = server.invoke("experiment_parse", parse(&old));
    assert_eq!((&document["version"], &document["cookies"]), (&json!(9), &json!(false)));
    let error = server.refusal("experiment_parse", parse("{\n  \"name\": x }"));
    assert_eq!((&error["line"], &error["column"]), (&json!(2), &json!(11)));
    let newer = parse(&AWKWARD.replace("version: 9", "version: 10"));
    assert_eq!(server.refusal("experiment_parse", newer)["code"], "doc.version_unsupported");

    let paths =
        [(); 2].map(|()| server.invoke("experiment_export", json!({ "document": document })));
    assert_ne!(paths[0], paths[1]);
    let text = fs::read_to_string(paths[0].as_str().unwrap()).unwrap();
    assert_eq!(server.invoke("experiment_parse", parse(&text)), document);
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_served_folder_is_named_or_read() {
    let rig = crate::rig::Rig::new();
    fs::create_dir_all(rig.path("served/sub")).unwrap();
    let server = Server::start(rig, "served");
    for name in ["outside.yaml", "served/sub/ä b.yaml", "served/.hidden/a.yaml"] {
        put(&server, name, AWKWARD);
    }
    put(&server, "served/package.json", r#"{ "name": "x" }"#);
    std::os::unix::fs::symlink("../outside.yaml", server.rig.path("served/link.yaml")).unwrap();
    std::os::unix::fs::symlink("..", server.rig.path("served/up")).unwrap();
    let listed = server.invoke("folder_list", json!({}));
    assert_eq!(listed["files"], json!([{ "path": "sub/ä b.yaml", "kind": "experiment" }]));

    let mut document = named(&server, "x");
    let absolute = server.rig.path("outside.yaml").display().to_string();
    for path in ["../outside.yaml", "link.yaml", "up/outside.yaml", &absolute] {
        for (command, arguments) in [
            ("document_open", json!({ "path": path })),
            ("document_save", json!({ "path": path, "document": document })),
            ("scenario_open", json!({ "path": path })),
            ("scenario_save", json!({ "path": path, "text": "" })),
        ] {
            assert_eq!(server.refusal(command, arguments)["code"], "file.not_served", "{path}");
        }
        document["nodes"][1]["request"]["ca"] = path.into();
        let error = server.refusal("experiment_validate", json!({ "document": document }));
        assert_eq!(error["code"], "file.outside", "{path}");
        let text = format!("version: 0\nname: x\ntopology: {{ include: '{path}' }}\n");
        let check = server.invoke("scenario_check", json!({ "path": "a.yaml", "text": text }));
        assert!(check["problems"].to_string().contains("file.outside"), "{check}");
    }
    assert_eq!(server.rig.read("outside.yaml"), AWKWARD);
}

#[test]
fn the_servers_own_files_are_refused_in_any_spelling() {
    let server = Server::start(crate::rig::Rig::new(), ". --data-dir data");
    let document = named(&server, "x");
    for path in
        ["data/RUNS/x.json", "Data/runſ/x.json", "data/Exports./x.json", "data/Experiment.json"]
    {
        let saving = json!({ "path": path, "document": document });
        assert_eq!(server.refusal("document_save", saving)["code"], "file.not_served", "{path}");
    }
    server.invoke("document_save", json!({ "path": "data/RUNS.json", "document": document }));
}
