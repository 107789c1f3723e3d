//! Signals and failing writes. A test waits for events, never for time.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use crate::rig::{EXECUTABLE, Ended, Rig, assert_contains};

/// Two thousand million packets, which no machine finishes before the signal comes.
const LONG_RUN: &str = "lossy.yaml -p rate=1600gbit -p loss=100%";
/// Its events fill the pipe, so it cannot finish while they go unread.
const LONG_SET: &str = "lossy.yaml --repetitions 100000";

/// A `run` that has done a part of its work.
pub(crate) struct Running<'a> {
    rig: &'a Rig,
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl<'a> Running<'a> {
    fn start(rig: &'a Rig, arguments: &str) -> Self {
        Self::until(rig, arguments, |event| {
            event["event"] == "repetition-finished" || event["elapsed_ns"].as_u64() > Some(0)
        })
    }

    /// Returns when it has printed a line that `shows_work`.
    pub(crate) fn until(rig: &'a Rig, arguments: &str, shows_work: fn(Value) -> bool) -> Self {
        Self::of(rig, &format!("run --events {arguments}"), shows_work)
    }

    /// The same for any command.
    pub(crate) fn of(rig: &'a Rig, command: &str, shows_work: fn(Value) -> bool) -> Self {
        let mut command = rig.command(command);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut running = Self { rig, child, stdout };
        let mut lines = running.stdout.by_ref().lines().map(Result::unwrap);
        assert!(lines.any(|line| shows_work(serde_json::from_str(&line).unwrap())));
        running
    }

    pub(crate) fn stop(mut self, signal: &str) -> Ended {
        let kill = format!("kill -s {signal} {}", self.child.id());
        Ended::of(self.rig.program("sh").args(["-c", &kill])).with_code(0);
        let mut stdout = String::new();
        self.stdout.read_to_string(&mut stdout).unwrap();
        Ended { code: self.child.wait().unwrap().code(), stdout, stderr: String::new() }
    }
}

/// A test that fails leaves no process behind.
impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

pub(crate) fn leftovers(rig: &Rig) -> usize {
    rig.list(".wiretrial").iter().filter(|name| name.contains("partial")).count()
}

#[test]
fn a_stopped_run_keeps_what_it_measured_and_starts_no_other_file() {
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let rig = Rig::new();
        let running = Running::start(&rig, &format!("{LONG_RUN} lossy.yaml"));
        let result = running.stop(signal).with_code(code).json_lines().pop().unwrap();
        assert_eq!((&result["passed"], &result["expect"]), (&false.into(), &Value::Null));
        let at = result["timing"]["interrupted_ns"].as_u64().unwrap();
        let sent = result["workloads"][0]["sent"].as_u64().unwrap();
        assert!(at > 0 && sent.abs_diff(2 * at) <= 2, "{sent} packets in {at} ns");
        assert_eq!(rig.call("report --format json", 0).json(), result);
        assert_eq!(rig.call("runs --json", 0).json()["interrupted"], true);
    }
}

#[test]
fn a_stopped_set_keeps_its_finished_runs() {
    let rig = Rig::new();
    Running::start(&rig, &format!("{LONG_SET} --out set")).stop("INT").with_code(130);
    let set = rig.read_json("set/runset.json");
    assert_eq!((&set["interrupted"], &set["passed"]), (&true.into(), &false.into()));
    let runs = set["runs"].as_array().unwrap();
    assert!((1..100_000).contains(&runs.len()));
    let last = runs.last().unwrap()["index"].as_u64().unwrap() + 1;
    let replay = rig.call(&format!("replay set --run {last} --json"), 0).json();
    assert_eq!(replay["comparison"]["verdict"], "reproduced");
}

#[test]
fn a_kill_leaves_no_result_and_the_next_run_clears_up() {
    let rig = Rig::new();
    rig.call("run lossy.yaml", 0);
    let before = rig.snapshot(".wiretrial/runs");
    assert_eq!(Running::start(&rig, LONG_RUN).stop("KILL").code, None);
    assert!(rig.snapshot(".wiretrial/runs") == before);
    assert_eq!(leftovers(&rig), 1);
    rig.call("run lossy.yaml", 0);
    assert_eq!(leftovers(&rig), 0);
}

#[test]
fn clearing_up_spares_a_run_that_is_still_going() {
    let rig = Rig::new();
    let running = Running::start(&rig, LONG_SET);
    rig.call("run lossy.yaml", 0);
    assert_eq!(leftovers(&rig), 1);
    running.stop("INT").with_code(130);
    assert_eq!((leftovers(&rig), rig.call("runs --json", 0).json_lines().len()), (0, 2));
}

#[test]
fn a_failing_write_leaves_everything_as_it_was() {
    let rig = Rig::new();
    rig.call("run lossy.yaml --report report.html", 0);
    let before = rig.snapshot("");
    for arguments in [
        "run lossy.yaml",
        "run lossy.yaml --packets --out out",
        "run lossy.yaml --repetitions 5",
        "report --out report.html",
    ] {
        // Past two blocks a file takes no more, as on a full disk.
        let script = format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" {arguments}");
        let ended = Ended::of(rig.program("sh").args(["-c", &script, EXECUTABLE])).with_code(3);
        assert_contains(&ended.stderr, "store.write");
        assert!(rig.snapshot("") == before, "{arguments}");
    }
}
