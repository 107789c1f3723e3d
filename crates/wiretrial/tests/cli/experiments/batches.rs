//! Several files, params, profiles and the matrix.

use std::net::UdpSocket;

use serde_json::{Value, json};

use super::{line, lines, said, with_gate, write};
use crate::rig::{Rig, assert_contains};

#[test]
fn a_param_wins_over_a_profile_and_that_over_the_default() {
    let rig = with_gate();
    let mut pinned = rig.read_json("gate.json");
    pinned["profile"] = "Stage".into();
    rig.write("pinned.json", &pinned.to_string());
    for (arguments, expected) in [
        ("gate.json", "A1 at 1"),
        ("gate.json --profile Stage -p speed=a=b", "S1 at a=b"),
        ("gate.json --profile Stage -p room=B2", "B2 at 1"),
        ("pinned.json", "S1 at 1"),
        ("pinned.json --profile ''", "A1 at 1"),
    ] {
        assert_eq!(said(&rig.call(&format!("run --json {arguments}"), 0)), [expected]);
    }
    let refused = rig.call("--json run gate.json empty --profile Stage", 2);
    assert_eq!(line(&refused, "error")["file"], "empty");
}

#[test]
fn a_seed_is_the_callers_or_the_files_or_fresh() {
    let rig = Rig::new();
    let nodes = json!([{ "id": "say", "type": "log", "message": "{{run.seed}} {{uuid}}" }]);
    write(&rig, "fresh", json!({}), nodes.clone());
    write(&rig, "pinned", json!({ "seed": 7 }), nodes);
    let drawn = said(&rig.call("run --json pinned.json fresh.json fresh.json", 0));
    assert!(drawn[0].starts_with("7 ") && drawn[1] != drawn[2], "{drawn:?}");
    let seed: u64 = drawn[1].split(' ').next().unwrap().parse().unwrap();
    assert!(seed < 1 << 53);
    assert_eq!(said(&rig.call(&format!("run --json pinned.json --seed {seed}"), 0)), drawn[1..2]);
}

#[test]
fn a_matrix_multiplies_only_the_files_that_have_its_names() {
    let rig = with_gate();
    rig.write("matrix.json", "\u{feff}{ \"speed\": [1.50, 3] }\r\n");
    let arguments = "gate.json lossy.yaml empty -m room=B2,C3 -m loss=1%,2% -p rate=80kbit";
    let ended = rig.call(&format!("run --json {arguments} --matrix-file matrix.json"), 0);
    assert_eq!(said(&ended), ["B2 at 1.50", "B2 at 3", "C3 at 1.50", "C3 at 3"]);
    for kind in ["started", "ended"] {
        let runs = lines(&ended, kind);
        assert_eq!(runs[1]["matrix"], json!({ "room": "B2", "speed": "3" }));
        assert_eq!((&runs[4]["file"], runs[4].get("matrix")), (&"empty".into(), None));
        assert_eq!(
            Value::from_iter(runs.iter().map(|it| it["job_id"].clone())),
            json!([1, 2, 3, 4, 7])
        );
    }
    let params =
        ended.json_lines().into_iter().filter_map(|it| it["scenario"].get("params").cloned());
    let expected = ["1%", "2%"].map(|loss| json!({ "loss": loss, "rate": "80kbit" }));
    assert_eq!(Vec::from_iter(params), expected);
    assert_eq!(line(&ended, "summary")["passed"], 7);
}

#[test]
fn a_long_matrix_runs_each_combination_once() {
    let rig = with_gate();
    let ended = rig.call("run --json gate.json -m room=a,b,c,d,e -m speed=1,2,3,4,5", 0);
    let expected = ('a'..='e').flat_map(|room| (1..=5).map(move |it| format!("{room} at {it}")));
    assert_eq!(said(&ended), Vec::from_iter(expected));
    assert_eq!(rig.list(".wiretrial/runs").len(), 25);
}

#[test]
fn the_command_that_a_failure_prints_repeats_its_combination() {
    let rig = with_gate();
    let arguments = "run gate.json lossy.yaml -m room=a,locked -p 'speed=1 2' --timeout 5 --bin 1s";
    let shown = rig.call(arguments, 1).stdout;
    assert!(
        shown.ends_with("2 of 3 runs passed\n  did not pass: gate.json [room=locked]\n"),
        "{shown}"
    );
    let (_, rest) = shown.split_once("wiretrial run ").unwrap();
    let again = rig.call(&format!("run --json {}", rest.lines().next().unwrap()), 1);
    assert_eq!(said(&again), ["locked at 1 2"]);
}

#[test]
fn each_verdict_names_its_combination() {
    let arguments = "run gate.json lossy.yaml -m room=a,locked -m loss=1%";
    let shown = with_gate().call(arguments, 1).stdout;
    for verdict in ["PASSED gate [room=a]:", "FAILED gate [room=locked]:", " [loss=1%]:"] {
        assert_contains(&shown, verdict);
    }
    let swept = with_gate().call(&format!("{arguments} --repetitions 5"), 1).stdout;
    for verdict in ["FAILED gate:", "at room=locked", "PASSED lossy:"] {
        assert_contains(&swept, verdict);
    }
}

#[test]
fn fail_fast_starts_nothing_after_a_failure() {
    let rig = with_gate();
    let run =
        |flag| rig.call(&format!("run --json gate.json lossy.yaml -m room=a,locked,b {flag}"), 1);
    let summary = |passed, not_started| {
        json!({
            "type": "summary", "total": 4, "passed": passed, "failed": 1,
            "not_started": not_started, "exit_code": 1,
        })
    };
    assert_eq!(line(&run(""), "summary"), summary(3, 0));
    let ended = run("--fail-fast");
    assert_eq!((said(&ended).len(), line(&ended, "summary")), (2, summary(1, 2)));
}

#[test]
fn nothing_is_sent_unless_everything_is_valid() {
    let rig = with_gate();
    let peer = UdpSocket::bind("127.0.0.1:0").unwrap();
    let params = json!({ "params": [{ "name": "to", "value": peer.local_addr().unwrap() }] });
    let send = json!([{ "id": "send", "type": "udp", "target": "{{to}}", "text": "{{run.id}}" }]);
    write(&rig, "send", params, send);
    write(
        &rig,
        "secret",
        json!({}),
        json!([{ "id": "say", "type": "log", "message": "{{secret.NONE}}" }]),
    );
    rig.write("broken.yaml", "version: 0\n");
    rig.write("broken.json", "{ \"version\": 9, \"nodes\": [");
    let matrix = format!("-m to={},nowhere", peer.local_addr().unwrap());
    for others in ["broken.yaml", "broken.json", "absent.json", "secret.json", &matrix] {
        let ended = rig.call(&format!("run --json lossy.yaml send.json {others}"), 2);
        assert_eq!(line(&ended, "summary")["not_started"], 2, "{others}");
        assert_eq!(line(&ended, "error")["exit_code"], 2);
    }
    assert!(!rig.path(".wiretrial").exists());
    rig.call("validate send.json", 0);
    // Datagrams arrive in order, so the first is this run's only if no other was sent.
    rig.call("run empty empty empty empty send.json", 0);
    let mut first = [0; 8];
    let length = peer.recv(&mut first).unwrap();
    assert_eq!(&first[..length], b"5");
}

#[test]
fn content_tells_what_a_file_is_and_a_file_wins_over_a_template() {
    let rig = with_gate();
    rig.write("gate.txt", &rig.read("gate.json"));
    rig.write("scenario.json", &rig.call("expand lossy.yaml --json", 0).stdout);
    let nodes =
        "[{ id: s, type: start }, { id: say, type: log, message: on }, { id: e, type: end }]";
    rig.write("empty", &format!("version: 9\nname: mine\nnodes: {nodes}\n"));
    let ended = rig.call("run --json gate.txt scenario.json empty empty.json", 0);
    assert_eq!(said(&ended), ["A1 at 1", "on"]);
    assert_eq!((lines(&ended, "ended").len(), &line(&ended, "summary")["passed"]), (3, &4.into()));
}

#[test]
fn a_flag_that_fits_no_file_is_refused() {
    let rig = with_gate();
    let of_scenarios = ["--backend sim", "--settle 1s", "--bin 1s", "--packets", "--capture all"];
    let of_experiments = ["--profile Stage", "--timeout 1m", "--secrets-dir .", "--frames frames"];
    for (flags, unfit) in [(&of_scenarios[..], "gate.json"), (&of_experiments, "lossy.yaml")] {
        for flag in flags {
            assert_contains(&rig.call(&format!("run {unfit} {flag}"), 2).stderr, "option.unused");
        }
        rig.call(&format!("run gate.json lossy.yaml {}", flags.join(" ")), 0);
    }
    for flag in ["--jobs 2", "--keep all", "--statistic median", "--confidence 90"] {
        for file in ["gate.json", "lossy.yaml"] {
            assert_contains(&rig.call(&format!("run {file} {flag}"), 2).stderr, "option.needs_set");
        }
    }
    assert_eq!(rig.call("init --json", 2).json()["error"]["code"], "option.unused");
}

#[test]
fn validate_checks_each_combination_and_warns_of_other_profiles() {
    let rig = Rig::new();
    let keys = json!({
        "params": [{ "name": "to", "value": "127.0.0.1:9" }],
        "profiles": [{ "name": "Bad", "values": { "to": "nowhere" } }],
    });
    write(
        &rig,
        "send",
        keys,
        json!([{ "id": "send", "type": "udp", "target": "{{to}}", "text": "x" }]),
    );
    assert_contains(&rig.call("validate send.json", 0).stderr, "`Bad` would not run");
    let valid = rig.call("validate send.json --json", 0).json();
    assert_eq!((&valid["valid"], &valid["experiment"]), (&true.into(), &"send".into()));
    let issue = &valid["profile_issues"][0];
    assert_eq!((&issue["profile"], &issue["error"]["node"]), (&"Bad".into(), &"send".into()));

    let each = rig.call("validate send.json --json -m to=bad,127.0.0.1:9", 2).json_lines();
    let brief = each.iter().map(|it| json!([it["valid"], it["matrix"]["to"], it["error"]["code"]]));
    let expected = json!([[false, "bad", "node.target_invalid"], [true, "127.0.0.1:9", null]]);
    assert_eq!(Value::from_iter(brief), expected);
}
