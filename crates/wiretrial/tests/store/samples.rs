//! `kept/` has a data folder from each release that changed a stored format, which `kept/make` had
//! that release write. They are never changed, and every later release must pass these tests.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wiretrial_record::experiment::ExperimentRecord;
use wiretrial_runner::StoredFormat;

use crate::client::Server;
use crate::rig::{Ended, Rig, assert_contains, entries};

const RELEASE: &str = "0.1.0";
const TABLES: &str = "md html junit csv csv-runs";
const PAGES: &str = "md html junit";

/// How its name begins, its kind and outcome in the history, its reports, and what its page says.
const RESULTS: &[(&str, &str, &str, &str, &str)] = &[
    ("run", "scenario", "passed", TABLES, "| flow.loss_ratio | 10% | < 50% |"),
    ("call-2", "scenario", "passed", TABLES, "| flow.loss_ratio | 10% | < 50% |"),
    ("failed", "scenario", "failed", TABLES, "| flow.loss_ratio | 65% | < 50% |"),
    ("mixed", "scenario", "passed", TABLES, "ask on a passed: 5 steps"),
    ("program", "scenario", "passed", TABLES, "200 ms on kernel"),
    ("set", "set", "passed", TABLES, "in the worst run | 35% |"),
    ("stopped", "set", "interrupted", TABLES, "stopped after 2 of 5 runs"),
    ("shard-1", "set", "undecided", TABLES, "3 runs of shard 1/2"),
    ("shard-2", "set", "undecided", TABLES, "2 runs of shard 2/2"),
    ("experiments", "set", "passed", TABLES, "all 5 runs passed"),
    ("sweep", "set", "passed", "md html svg junit csv csv-runs", "| 10% | 17% |"),
    ("limit", "limit", "passed", PAGES, "holds up to 0%, fails from 50%"),
    ("call-shrunk", "scenario", "failed", PAGES, "10 frames of wire/forward are lost"),
    ("run-1", "experiment", "passed", "md html svg junit", "| get | passed | 1 | 107.7 ms |"),
    ("smoke", "script", "passed", PAGES, "session passed on retry 1"),
];

fn kept() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/store/kept")
}

/// With a copy of a release's samples, whose data folder is the usual one.
fn rig_of(release: &Path) -> Rig {
    let rig = Rig::new();
    copy(release, &rig.path(""));
    fs::rename(rig.path("data"), rig.path(".wiretrial")).unwrap();
    rig
}

fn rig() -> Rig {
    rig_of(&kept().join(RELEASE))
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for path in entries(from) {
        let to = to.join(path.file_name().unwrap());
        if path.is_dir() { copy(&path, &to) } else { fs::copy(path, to).map(drop).unwrap() }
    }
}

/// The first in the history whose name begins so.
fn named(rig: &Rig, start: &str) -> String {
    rig.list(".wiretrial/runs").into_iter().find(|name| name.starts_with(start)).unwrap()
}

/// The text of the record of a result in the history.
fn record(rig: &Rig, name: &str) -> PathBuf {
    let path = rig.path(".wiretrial/runs").join(name);
    let mut inside = StoredFormat::all().map(|format| path.join(format.file));
    inside.find(|file| file.is_file()).unwrap_or(path)
}

/// A later release may add fields.
#[track_caller]
fn assert_has_all(found: &Value, stored: &Value, at: &str) {
    match stored {
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, it)| assert_has_all(&found[key], it, &format!("{at}.{key}")));
        }
        Value::Array(items) => {
            assert_eq!(found.as_array().map(Vec::len), Some(items.len()), "{at}");
            items.iter().enumerate().for_each(|(nth, it)| assert_has_all(&found[nth], it, at));
        }
        _ => assert_eq!(found, stored, "{at}"),
    }
}

#[test]
fn each_format_has_a_sample_of_its_present_version_and_a_line_in_the_manual() {
    let releases = entries(&kept()).into_iter().filter(|it| it.join("data").is_dir());
    let files = Vec::from_iter(releases.flat_map(|release| rig_of(&release).snapshot("")));
    let manual = fs::read_to_string(kept().join("../../../../../docs/results.md")).unwrap();
    let assert_is_kept = |file: &str, stamp: String, row: String| {
        let has_stamp = |content: &[u8]| {
            String::from_utf8_lossy(content).replace([' ', '\n', '"'], "").contains(&stamp)
        };
        let is_it = |path: &Path| path.file_name().unwrap().to_str().unwrap().starts_with(file);
        let has_sample = files.iter().any(|(path, content)| is_it(path) && has_stamp(content));
        assert!(has_sample, "no {file} has {stamp}: add it to `kept/make`, and run that");
        assert_contains(&manual, &row);
    };
    for StoredFormat { file, name, version } in StoredFormat::all() {
        let stamp = format!("format:{name},version:{version},");
        assert_is_kept(file, stamp, format!("| `{file}` | `{name}` | {version} |"));
    }

    // These have a version, but no name.
    let scenario = Rig::new().call("expand lossy.yaml --json", 0).json()["version"].to_string();
    for (file, shown, version) in [
        ("run-", "run-*.json", ExperimentRecord::VERSION.to_string()),
        ("experiment.json", "experiment.json", wiretrial_format::experiment::VERSION.to_string()),
        ("scenario.json", "scenario.json", scenario),
        ("emulators.json", "emulators.json", "1".to_owned()),
    ] {
        assert_is_kept(file, format!("version:{version},"), format!("| `{shown}` | | {version} |"));
    }
}

#[test]
fn each_result_is_listed_and_gives_its_reports() {
    let rig = rig();
    let listed = rig.call("runs", 0);
    assert_eq!((listed.stdout.lines().count(), &*listed.stderr), (1 + RESULTS.len(), ""));
    for (start, _, outcome, formats, phrase) in RESULTS {
        let name = named(&rig, start);
        let row = listed.stdout.lines().find(|row| row.starts_with(&format!("{name} ")));
        assert_contains(row.unwrap(), if name.starts_with("shard") { "/2 " } else { outcome });

        let report = |format| rig.call(&format!("report {name} --format {format}"), 0);
        let stored = serde_json::from_slice(&fs::read(record(&rig, &name)).unwrap()).unwrap();
        assert_has_all(&report("json").json(), &stored, &name);
        for format in formats.split(' ') {
            let mark = match format {
                "md" => phrase,
                "html" => "</html>",
                "svg" => "</svg>",
                "junit" => "</testsuites>",
                _ => "\n",
            };
            assert_contains(&report(format).stdout, mark);
        }
    }
}

#[test]
fn a_scripts_report_finds_its_runs_in_a_folder_that_was_moved() {
    let rig = rig();
    let page = rig.call(&format!("report {}", named(&rig, "smoke")), 0).stdout;
    assert_contains(&page, "| flow.loss_ratio | 10% | < 50% |");
}

#[test]
fn simulated_runs_come_back_from_their_seeds() {
    let rig = rig();
    for result in ["run", "failed", "mixed", "set --run 4", "stopped --run 2"] {
        let replay = rig.call(&format!("replay {result} --json"), 0).json();
        assert_eq!(replay["comparison"]["verdict"], "reproduced", "{result}");
    }
    let shrunk = format!("run .wiretrial/runs/{}/shrunk.yaml --json", named(&rig, "call-shrunk"));
    assert_eq!(rig.call(&shrunk, 1).json()["metrics"]["flow.lost"], 10.0);
    rig.call("validate .wiretrial/runs/program/scenario.json", 0);
}

#[test]
fn shards_merge_and_compare_as_the_set_that_they_are_of() {
    let rig = rig();
    let merged = rig.call("merge shard-1 shard-2 --out merged --json", 0).json();
    let set = rig.read_json(".wiretrial/runs/set/runset.json");
    assert_has_all(&merged["metrics"], &set["metrics"], "metrics");
    for (pair, point, received) in [("set merged", 0, 16.6), ("sweep sweep", 1, 16.6)] {
        let compared = rig.call(&format!("compare {pair} --json"), 0).json();
        let mut metrics = compared["points"][point]["metrics"].as_array().unwrap().iter();
        let metric = metrics.find(|it| it["metric"] == "flow.received").unwrap();
        assert_eq!(
            json!([metric["a"], metric["b"], metric["finding"]]),
            json!([received, received, "same"])
        );
    }
}

/// Runs of two releases are never mixed in one set, so a later one must say that.
#[test]
fn a_stopped_set_is_resumed_by_its_own_release() {
    let rig = rig();
    let resume = "run call.yaml --repetitions 5 --keep all --out .wiretrial/runs/stopped --resume";
    if env!("CARGO_PKG_VERSION") == RELEASE {
        let set = rig.call(&format!("{resume} --json"), 0).json();
        assert_eq!(set["resumed"], 2);
        assert_eq!(set["metrics"], rig.read_json(".wiretrial/runs/set/runset.json")["metrics"]);
    } else {
        assert_contains(&rig.call(resume, 2).stderr, &format!("not {RELEASE}"));
    }
}

#[test]
fn a_secret_has_its_value() {
    let rig = rig();
    assert_contains(&rig.call("secret list", 0).stdout, "SAMPLE");
    let check = r#"{ id: is, type: assert_value, value: "{{secret.SAMPLE}}", op: eq, expected: sample-value }"#;
    let nodes = format!("[{{ id: start, type: start }}, {check}, {{ id: end, type: end }}]");
    rig.write("secret.yaml", &format!("{{ version: 9, name: secret, nodes: {nodes} }}"));
    rig.call("run secret.yaml", 0);
}

#[test]
fn the_server_has_the_history_and_the_documents() {
    let server = Server::start(rig(), ".");
    let history = server.invoke("history_page", json!({}));
    let rows = history["entries"].as_array().unwrap();
    assert_eq!(rows.len(), RESULTS.len());
    for (start, kind, outcome, ..) in RESULTS {
        let name = named(&server.rig, start);
        let row = rows.iter().find(|row| row["id"] == name).unwrap();
        assert_eq!(json!([row["kind"], row["outcome"]]), json!([kind, outcome]), "{name}");
        assert_contains(&server.get(&format!("/api/reports/{name}")).text(200), "</html>");
    }

    let working = server.invoke("experiment_load", json!({}));
    assert_eq!(working["nodes"][2]["request"]["url"], "http://127.0.0.1:8080/");
    let export = format!(".wiretrial/exports/{}", server.rig.list(".wiretrial/exports")[0]);
    assert_eq!(
        server.invoke("experiment_parse", json!({ "text": server.rig.read(&export) })),
        working
    );
    let library = server.invoke("emulators_load", json!({}));
    assert_eq!(library["library"]["emulators"][0]["emulator"]["name"], "Peer");
}

/// Gives the first `version` in a file the value 99, and a key after it that no reader knows.
fn postdate(path: &Path) {
    let bytes = fs::read(path).unwrap();
    let version = regex::bytes::Regex::new(r#""version": ?\d+,"#).unwrap();
    let later = |json: &[u8]| version.replace(json, br#""version":99,"novel":[],"#).into_owned();
    if !path.ends_with("runs.journal") {
        return fs::write(path, later(&bytes)).unwrap();
    }
    let length = u32::from_le_bytes(bytes[..4].try_into().unwrap()) as usize;
    let header = later(&bytes[8..][..length]);
    let frame = [header.len() as u32, crc32fast::hash(&header)].map(u32::to_le_bytes);
    fs::write(path, [frame.as_flattened(), &header, &bytes[8 + length..]].concat()).unwrap();
}

#[test]
fn a_file_of_a_later_version_is_refused_and_left_alone() {
    let names = rig();
    let reports = ["run", "set", "sweep", "limit", "call-shrunk", "smoke", "run-1"].map(|start| {
        let name = named(&names, start);
        (
            record(&names, &name).strip_prefix(names.path("")).unwrap().to_owned(),
            format!("report {name}"),
        )
    });
    let resume = "run call.yaml --repetitions 5 --keep all --out .wiretrial/runs/stopped --resume";
    let others = [
        (".wiretrial/runs/run/scenario.json", "replay run"),
        (".wiretrial/runs/stopped/runs.journal", resume),
        (".wiretrial/runs/shard-2/runs.journal", "merge shard-1 shard-2"),
        (".wiretrial/runs/shard-1/shard.json", "merge shard-1 shard-2"),
        ("config/secrets.json", "secret delete SAMPLE"),
    ];
    let others = others.map(|(file, command)| (PathBuf::from(file), command.to_owned()));
    for (file, command) in reports.into_iter().chain(others) {
        let rig = rig();
        postdate(&rig.path("").join(file));
        let before = rig.snapshot("");
        assert_refuses_version(&Ended::of(&mut rig.command(&command)).with_code(2).stderr);
        assert!(rig.snapshot("") == before, "{command}");
    }
}

#[test]
fn the_server_never_saves_over_a_file_of_a_later_version() {
    let server = Server::start(rig(), ".");
    let document = server.invoke("experiment_load", json!({}));
    let library = server.invoke("emulators_load", json!({}))["library"].take();
    for file in [".wiretrial/experiment.json", ".wiretrial/emulators.json", "config/secrets.json"] {
        postdate(&server.rig.path(file));
    }
    // It makes its lock before it reads.
    server.rig.write("config/secrets.lock", "");
    let before = server.rig.snapshot("");
    for (command, arguments) in [
        ("experiment_load", json!({})),
        ("experiment_save", json!({ "document": document })),
        ("emulators_load", json!({})),
        ("emulators_save", json!({ "library": library })),
        ("secret_set", json!({ "name": "OTHER", "value": "other-value" })),
    ] {
        assert_refuses_version(server.refusal(command, arguments)["message"].as_str().unwrap());
    }
    assert!(server.rig.snapshot("") == before);
}

#[track_caller]
fn assert_refuses_version(message: &str) {
    let first = message.lines().next().unwrap();
    assert!(first.contains("version") && first.contains("99"), "{message}");
}
