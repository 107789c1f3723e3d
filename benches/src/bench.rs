//! Builds the binary, and runs programs under the clock.

use std::fs;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;

use crate::Result;
use crate::figure::{median, median_by};

pub(crate) struct Bench {
    pub binary: PathBuf,
    scratch: TempDir,
}

pub(crate) struct Timed {
    pub seconds: f64,
    /// On a core, in the kernel and out of it.
    pub busy_seconds: f64,
    pub megabytes: f64,
    pub output: String,
    status: ExitStatus,
    command: String,
}

impl Timed {
    pub(crate) fn succeeded(self) -> Result<Self> {
        self.ended_with(0)
    }

    pub(crate) fn ended_with(self, code: i32) -> Result<Self> {
        match self.status.code() == Some(code) {
            true => Ok(self),
            false => Err(format!("{} ended with {}", self.command, self.status).into()),
        }
    }
}

impl Bench {
    pub(crate) fn new() -> Result<Self> {
        let given = std::env::var_os("WIRETRIAL_BINARY");
        let binary = given.map_or_else(Self::build, |binary| Ok(binary.into()))?;
        Ok(Self { binary, scratch: tempfile::tempdir()? })
    }

    /// With an empty scratch folder of its own.
    pub(crate) fn apart(&self) -> Result<Self> {
        Ok(Self { binary: self.binary.clone(), scratch: tempfile::tempdir()? })
    }

    fn build() -> Result<PathBuf> {
        let mut build = Command::new(env!("CARGO"));
        build.args([
            "build",
            "--release",
            "-p",
            "wiretrial",
            "--message-format=json-render-diagnostics",
        ]);
        let messages = time(build.current_dir(root()))?.succeeded()?.output;
        let executable = |line| {
            Some(PathBuf::from(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?))
        };
        Ok(messages.lines().find_map(executable).ok_or("cargo built no binary")?)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        fs::write(self.path(name), text)?;
        Ok(self.path(name))
    }

    /// The binary with these `words`, in the scratch folder.
    pub(crate) fn wiretrial(&self, words: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(words.split(' ')).current_dir(self.path("")).stderr(Stdio::null());
        command
    }

    /// `wiretrial run` on a scenario. Its result takes the place of the last one.
    pub(crate) fn command(&self, scenario: &str) -> Result<Command> {
        let (file, out) = (self.write("scenario.yaml", scenario)?, self.path("out"));
        fs::remove_dir_all(&out).ok();
        let mut command = Command::new(&self.binary);
        command.arg("run").arg(file).arg("--out").arg(out);
        Ok(command)
    }

    pub(crate) fn run(&self, scenario: &str, options: &[&str]) -> Result<Timed> {
        median_by(
            5,
            |it: &Timed| it.seconds,
            || time(self.command(scenario)?.args(options))?.succeeded(),
        )
    }

    /// Fields of the last single run's record. It is streamed, since a child's peak memory starts
    /// from this process's.
    pub(crate) fn result<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_reader(BufReader::new(fs::File::open(self.path("out/result.json"))?))?)
    }
}

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The median time of a whole process, which must succeed each time.
pub(crate) fn milliseconds(times: usize, command: &mut Command) -> Result<f64> {
    median(times, || Ok(1e3 * time(command)?.succeeded()?.seconds))
}

/// Its error names the program that is missing.
pub(crate) fn spawn(command: &mut Command) -> Result<Child> {
    let program = command.get_program().display().to_string();
    Ok(command.spawn().map_err(|error| format!("{program} did not start: {error}"))?)
}

pub(crate) fn time(command: &mut Command) -> Result<Timed> {
    let start = Instant::now();
    let mut child = spawn(command.stdout(Stdio::piped()))?;
    let mut output = String::new();
    child.stdout.take().ok_or("no standard output")?.read_to_string(&mut output)?;
    let ended = child.wait4()?;
    Ok(Timed {
        seconds: start.elapsed().as_secs_f64(),
        busy_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        megabytes: ended.rusage.maxrss as f64 / 1e6,
        output,
        status: ended.status,
        command: format!("{command:?}"),
    })
}
