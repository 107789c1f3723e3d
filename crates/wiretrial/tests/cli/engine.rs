//! `wiretrial engine`, as the Python library talks to it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::rig::{Rig, assert_contains};

struct Engine {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Engine {
    fn start(rig: &Rig) -> Self {
        let mut command = rig.command("engine");
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { process, lines }
    }

    fn send(&mut self, message: Value) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn next(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }

    /// The lines before `done`, whose exit code must be `code`.
    #[track_caller]
    fn finish(&mut self, code: u8) -> Vec<Value> {
        let mut lines = vec![self.next()];
        while lines.last().unwrap()["type"] != "done" {
            lines.push(self.next());
        }
        assert_eq!(lines.pop().unwrap()["exit_code"], code, "{lines:?}");
        lines
    }

    #[track_caller]
    fn call(&mut self, words: &str, code: u8) -> Value {
        self.send(json!({ "type": "command", "words": shlex::split(words) }));
        self.finish(code).remove(0)
    }

    /// Returns once the run has begun, which would take minutes.
    fn begin_a_long_run(&mut self, rig: &Rig) {
        rig.write("long.yaml", &rig.read("lossy.yaml").replace("duration: 1s", "duration: 24h"));
        let words = ["run", "long.yaml", "-p", "rate=35mbit", "--events", "--out", "long"];
        self.send(json!({ "type": "command", "words": words }));
        while self.next()["event"] != "started" {}
    }

    fn end(mut self) -> Option<i32> {
        drop(self.process.stdin.take());
        self.lines.for_each(drop);
        self.process.wait().unwrap().code()
    }
}

#[test]
fn one_engine_does_command_after_command_whatever_became_of_the_last() {
    let rig = Rig::new();
    let mut engine = Engine::start(&rig);
    let refused = engine.call("run lossy.yaml --recovery-window x", 2);
    assert_eq!(refused["fault"], "option");
    assert_contains(refused["text"].as_str().unwrap(), "`recovery_window`");
    assert_eq!(engine.call("run absent.yaml", 2)["fault"], "input");
    assert_eq!(engine.call("secret list", 2)["fault"], "option");

    let kept = engine.call("run lossy.yaml -p loss=50% --out out", 1);
    assert_eq!((&kept["type"], &kept["kind"]), (&json!("kept"), &json!("run")));
    assert_eq!(kept["repeat"], "wiretrial run lossy.yaml -p loss=50%");
    assert_eq!(engine.call("report out --format md", 0)["text"], rig.call("report out", 0).stdout);
    assert_eq!(engine.end(), Some(0));
}

#[test]
fn a_text_stands_for_its_file() {
    let rig = Rig::new();
    let mut engine = Engine::start(&rig);
    let unsaved = json!({ "text": rig.read("lossy.yaml"), "base_dir": "." });
    let words = ["engine", "scenario", "<string>"];
    engine.send(json!({ "type": "command", "words": words, "unsaved": unsaved }));
    let canonical = engine.finish(0)[0]["canonical"].clone();
    assert_eq!(canonical, rig.call("expand lossy.yaml --json", 0).stdout.trim_end());
    assert_eq!(engine.end(), Some(0));
}

#[test]
fn a_stop_reaches_only_the_command_that_it_follows() {
    let rig = Rig::new();
    let mut engine = Engine::start(&rig);
    engine.begin_a_long_run(&rig);
    engine.send(json!({ "type": "stop" }));
    engine.finish(1);
    engine.send(json!({ "type": "stop" }));
    engine.call("run lossy.yaml", 0);
    assert_eq!(engine.end(), Some(0));
}

#[test]
fn the_end_of_the_input_stops_the_run_which_keeps_what_it_has() {
    let rig = Rig::new();
    let mut engine = Engine::start(&rig);
    engine.begin_a_long_run(&rig);
    assert_eq!(engine.end(), Some(0));
    assert_eq!(rig.read_json("long/result.json")["passed"], false);
}

#[test]
fn a_line_that_is_no_message_ends_the_engine() {
    let rig = Rig::new();
    let mut engine = Engine::start(&rig);
    engine.send(json!({ "type": "comand" }));
    assert_eq!(engine.end(), Some(2));
}
