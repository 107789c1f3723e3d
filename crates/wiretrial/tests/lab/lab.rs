//! Writes scenarios, runs them, and reads their results.

use std::fmt::Debug;
use std::fs;
use std::ops::{Deref, RangeBounds};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::needs::{lacks_program, lacks_user_namespaces};
use crate::rig::{Ended, Rig};

/// A rig on a machine that can build labs. Its folder has `udp.py`.
pub(crate) struct Lab(Rig);

/// A finished run, or set.
pub(crate) struct Run {
    pub result: Value,
    pub folder: PathBuf,
}

/// A run in the background, which is killed if the test fails.
pub(crate) struct Running<'a> {
    lab: &'a Lab,
    child: Option<Child>,
}

impl Lab {
    /// `None` if the test must be skipped.
    pub(crate) fn with(programs: &[&str]) -> Option<Self> {
        if lacks_user_namespaces() || programs.iter().any(|name| lacks_program(name)) {
            return None;
        }
        let rig = Rig::new();
        rig.write("udp.py", include_str!("programs/udp.py"));
        Some(Self(rig))
    }

    /// Writes `lab.yaml` from its parts, and removes the result of the one before.
    pub(crate) fn describe(&self, parts: &[&str]) {
        self.write("lab.yaml", &format!("version: 0\nname: lab\n{}\n", parts.join("\n")));
        fs::remove_dir_all(self.path("out")).ok();
    }

    /// Runs a scenario that must pass.
    #[track_caller]
    pub(crate) fn run(&self, parts: &[&str]) -> Run {
        self.run_with(parts, "", 0)
    }

    #[track_caller]
    pub(crate) fn run_with(&self, parts: &[&str], options: &str, code: i32) -> Run {
        self.describe(parts);
        self.call(&format!("run lab.yaml --out out {options}"), code);
        self.kept()
    }

    pub(crate) fn start(&self, parts: &[&str]) -> Running<'_> {
        self.describe(parts);
        let mut command = self.command("run lab.yaml --out out");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Running { lab: self, child: Some(command.spawn().unwrap()) }
    }

    pub(crate) fn kept(&self) -> Run {
        let is_set = self.path("out/runset.json").exists();
        let result = self.read_json(if is_set { "out/runset.json" } else { "out/result.json" });
        Run { result, folder: self.path("out") }
    }

    #[track_caller]
    pub(crate) fn wait_for_file(&self, name: &str) {
        wait_until(name, || self.path(name).exists());
    }

    /// How many processes work in this folder: the engine, the keeper and the programs do.
    pub(crate) fn processes(&self) -> usize {
        let folder = self.path("").canonicalize().unwrap();
        let folders = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path().join("cwd"));
        folders.filter(|link| link.read_link().is_ok_and(|it| it == folder)).count()
    }
}

impl Deref for Lab {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.0
    }
}

impl Run {
    #[track_caller]
    pub(crate) fn metric(&self, path: &str) -> f64 {
        let metrics = &self.result["metrics"];
        metrics[path].as_f64().unwrap_or_else(|| panic!("{path} is not in {metrics:#}"))
    }

    #[track_caller]
    pub(crate) fn assert(&self, path: &str, range: impl RangeBounds<f64> + Debug) {
        assert_within(path, self.metric(path), range);
    }

    #[track_caller]
    pub(crate) fn assert_is(&self, path: &str, value: f64) {
        self.assert(path, value..=value);
    }

    pub(crate) fn stdout(&self, program: &str) -> String {
        fs::read_to_string(self.folder.join(format!("program-{program}.stdout.log"))).unwrap()
    }
}

impl Running<'_> {
    pub(crate) fn id(&self) -> u32 {
        self.child.as_ref().unwrap().id()
    }

    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.id());
        Ended::of(self.lab.program("sh").args(["-c", &kill])).with_code(0);
    }

    pub(crate) fn wait(mut self) -> Ended {
        self.child.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}

/// The nodes `a` and `b`, joined by the link `wire` with these keys.
pub(crate) fn pair(keys: &str) -> String {
    format!(
        "topology: {{ ip: dual, nodes: [a, b], links: [{{ id: wire, between: [a, b], {keys} }}] }}"
    )
}

/// The workloads, which end with `client`: a shell command at `a`, whose end is the run's.
pub(crate) fn until_client(others: &[&str], script: &str) -> String {
    let client = shell("client", "a", script, "");
    let workloads = [others, &[&client]].concat().join(", ");
    format!("duration: 60s\nuntil: client\nworkloads: [{workloads}]")
}

/// A workload that is a shell command, with further `keys`.
pub(crate) fn shell(id: &str, node: &str, script: &str, keys: &str) -> String {
    let script = Value::from(script);
    format!("{{ id: {id}, kind: command, node: {node}, run: [sh, -c, {script}], {keys} }}")
}

/// A shell command that ends when the test writes this file.
pub(crate) fn await_file(name: &str) -> String {
    format!("until [ -e {name} ]; do sleep 0.02; done")
}

pub(crate) fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[track_caller]
pub(crate) fn assert_within(what: &str, value: f64, range: impl RangeBounds<f64> + Debug) {
    assert!(range.contains(&value), "{what} is {value}, outside {range:?}");
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
