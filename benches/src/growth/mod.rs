//! How the cost of each command grows with its input.

mod experiments;
mod results;
mod scenarios;

use std::process::{Command, Stdio};

use crate::bench::{Bench, Timed, time};
use crate::figure::{digits, median_by};
use crate::{Result, python};

/// The large input of each case is this many times the small one.
const FACTOR: usize = 10;

/// A case that gives only this word is run by Python.
const PYTHON_FILE: &str = "use.py";

struct Case {
    /// With `N` for the size.
    work: &'static str,
    large: usize,
    /// Writes an input of a size into the working folder, and gives the words of the command.
    prepare: fn(usize) -> Result<String>,
    exit_code: i32,
}

const fn case(work: &'static str, large: usize, prepare: fn(usize) -> Result<String>) -> Case {
    Case { work, large, prepare, exit_code: 0 }
}

fn cases() -> impl Iterator<Item = &'static Case> {
    [scenarios::CASES, experiments::CASES, results::CASES].into_iter().flatten()
}

pub(crate) fn run(bench: &Bench) -> Result<()> {
    matching(bench, "")
}

/// Only the cases whose work has these words.
pub(crate) fn matching(bench: &Bench, words: &str) -> Result<()> {
    println!("| Work | N | At N / {FACTOR} | At N | Memory | Growth |\n|---|---|---|---|---|---|");
    for case in cases().filter(|case| case.work.contains(words)) {
        let (small, large) =
            (case.time(bench, case.large / FACTOR)?, case.time(bench, case.large)?);
        let [before, after] = [&small, &large].map(|it| digits(1e3 * it.busy_seconds));
        let growth = large.busy_seconds / small.busy_seconds / FACTOR as f64;
        let (work, size, memory) = (case.work, case.large, large.megabytes);
        println!("| {work} | {size} | {before} ms | {after} ms | {memory:.0} MB | {growth:.2} |");
    }
    Ok(())
}

/// Runs in a process of its own, since a child's peak memory starts from its parent's.
pub(crate) fn prepare(work: &str, size: usize) -> Result<()> {
    let case = cases().find(|case| case.work == work).ok_or("there is no such case")?;
    print!("{}", (case.prepare)(size)?);
    Ok(())
}

impl Case {
    fn time(&self, bench: &Bench, size: usize) -> Result<Timed> {
        let bench = bench.apart()?;
        let mut input = python::command(&bench, std::env::current_exe()?);
        input.args(["input", self.work, &size.to_string()]).stderr(Stdio::inherit());
        let words = time(&mut input)?.succeeded()?.output;
        let program =
            if words == PYTHON_FILE { "python3".as_ref() } else { bench.binary.as_os_str() };
        let mut command = python::command(&bench, program);
        command.args(words.split(' ')).env_remove("WIRETRIAL_DATA_DIR");
        median_by(
            3,
            |it: &Timed| it.busy_seconds,
            || time(&mut command)?.ended_with(self.exit_code),
        )
    }
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn listed(count: usize, text: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(text)).join(",")
}

/// Runs a command whose result a case needs.
fn beforehand(words: &str, exit_code: i32) -> Result<()> {
    let mut command = Command::new(std::env::var("WIRETRIAL_BINARY")?);
    command.args(words.split(' ')).env_remove("WIRETRIAL_DATA_DIR").stderr(Stdio::null());
    time(&mut command)?.ended_with(exit_code).map(drop)
}
