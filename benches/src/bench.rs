//! Builds the binary, and runs programs under the clock.

use std::fs;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;

use crate::Result;

/// Each figure is the median of this many.
const REPEATS: usize = 5;

pub(crate) struct Bench {
    pub binary: PathBuf,
    scratch: TempDir,
}

pub(crate) struct Timed {
    pub seconds: f64,
    pub megabytes: f64,
    pub output: String,
}

impl Bench {
    pub(crate) fn new() -> Result<Self> {
        let mut build = Command::new(env!("CARGO"));
        build.args([
            "build",
            "--release",
            "-p",
            "wiretrial",
            "--message-format=json-render-diagnostics",
        ]);
        let messages = time(build.current_dir(root()))?.output;
        let executable = |line| {
            Some(PathBuf::from(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?))
        };
        let binary = messages.lines().find_map(executable).ok_or("cargo built no binary")?;
        Ok(Self { binary, scratch: tempfile::tempdir()? })
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Times `wiretrial run` on a scenario. The result is in [`Self::path`] `out`.
    pub(crate) fn run(&self, scenario: &str, options: &[&str]) -> Result<Timed> {
        let (file, out) = (self.path("scenario.yaml"), self.path("out"));
        fs::write(&file, scenario)?;
        median(|| {
            fs::remove_dir_all(&out).ok();
            time(
                Command::new(&self.binary)
                    .arg("run")
                    .arg(&file)
                    .arg("--out")
                    .arg(&out)
                    .args(options),
            )
        })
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

pub(crate) fn median(mut measure: impl FnMut() -> Result<Timed>) -> Result<Timed> {
    let mut timings = (0..REPEATS).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    timings.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(timings.swap_remove(REPEATS / 2))
}

pub(crate) fn time(command: &mut Command) -> Result<Timed> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut output = String::new();
    child.stdout.take().ok_or("no standard output")?.read_to_string(&mut output)?;
    let ended = child.wait4()?;
    if !ended.status.success() {
        return Err(format!("{command:?} ended with {}", ended.status).into());
    }
    Ok(Timed {
        seconds: start.elapsed().as_secs_f64(),
        megabytes: ended.rusage.maxrss as f64 / 1e6,
        output,
    })
}
