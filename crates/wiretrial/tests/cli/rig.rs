//! An empty folder in which to call the executable.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const EXECUTABLE: &str = env!("CARGO_BIN_EXE_wiretrial");

/// 1,000 packets, of which the share `loss` is lost; it passes below 20%.
const LOSSY: &str = r#"
version: 0
name: lossy
duration: 1s
params: { loss: 5%, rate: 800kbit }
topology:
  nodes: [a, b]
  links: [{ id: wire, between: [a, b], both: { delay: 10ms, loss: "{loss}" } }]
workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: "{rate}", packet-size: 100b }]
expect:
  checks: [{ metric: flow.loss_ratio, value: "< 20%" }]
"#;

/// The folder starts with `lossy.yaml`.
pub(crate) struct Rig(TempDir);

/// What a call gave.
#[derive(Debug)]
pub(crate) struct Ended {
    /// Absent if a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Rig {
    pub(crate) fn new() -> Self {
        let rig = Self(TempDir::new().unwrap());
        rig.write("lossy.yaml", LOSSY);
        rig
    }

    /// `None`, outside CI, on a machine without user namespaces.
    #[cfg(target_os = "linux")]
    pub(crate) fn with_lab() -> Option<Self> {
        (!crate::needs::lacks_user_namespaces()).then(Self::new)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The names in a folder, sorted.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        let name = |path: PathBuf| path.file_name().unwrap().to_str().unwrap().to_owned();
        entries(&self.path(folder)).into_iter().map(name).collect()
    }

    /// Every file below a folder, with its content.
    pub(crate) fn snapshot(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut pending) = (BTreeMap::new(), vec![self.path(folder)]);
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(entries(&path));
            } else {
                files.insert(path.clone(), fs::read(path).unwrap());
            }
        }
        files
    }

    /// A program that starts in the folder, without the variables that steer ours.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        for name in ["WIRETRIAL_DATA_DIR", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "COLUMNS"] {
            command.env_remove(name);
        }
        command.env_remove("GITHUB_ACTIONS").env_remove("WIRETRIAL_SECRETS_DIR");
        for name in ["WIRETRIAL_SERVER", "WIRETRIAL_TOKEN", "WIRETRIAL_TOKEN_FILE"] {
            command.env_remove(name);
        }
        command.env("WIRETRIAL_CONFIG_DIR", self.path("config"));
        command
    }

    /// `arguments` are split as a shell would.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(EXECUTABLE);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    /// Calls the executable, which must end with `code`.
    #[track_caller]
    pub(crate) fn call(&self, arguments: &str, code: i32) -> Ended {
        Ended::of(&mut self.command(arguments)).with_code(code)
    }
}

impl Ended {
    pub(crate) fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn with_code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    pub(crate) fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The one value that was printed.
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl From<Output> for Ended {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: status.code(), stdout, stderr }
    }
}

/// What is in a folder, sorted.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
}
