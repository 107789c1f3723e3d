//! Simulated TCP against Linux's own, over a grid of links and workloads.
//!
//! `cargo run -p wiretrial-benches -- agreement [DIR]` prints the table and draws
//! `docs/agreement.svg`. `DIR` keeps the scenarios, as `cell-N.yaml`, and Linux's figures, which
//! take minutes to make and are used again if they are there. `WIRETRIAL_BINARY` names a binary to
//! use in place of a new release build.

use std::fmt;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::bench::{Bench, root, time};
use crate::{Result, plot};

const CELLS: usize = 40;
const SECONDS: u32 = 10;
const LINUX_RUNS: u32 = 10;
const SIMULATED_RUNS: u32 = 100;
/// Cells that Linux runs side by side.
const LANES: usize = 3;

#[derive(Clone, Copy)]
struct Cell {
    megabits: u32,
    round_trip_ms: u32,
    loss_percent: f64,
    queue: &'static str,
    congestion: &'static str,
    work: Work,
}

#[derive(Clone, Copy)]
enum Work {
    Bulk { connections: u32 },
    Requests { kilobytes: u32 },
}

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Interval {
    estimate: f64,
    low: f64,
    high: f64,
}

#[derive(Deserialize)]
struct Set {
    metrics: Vec<Metric>,
}

#[derive(Deserialize)]
struct Metric {
    name: String,
    interval: Interval,
}

impl Cell {
    /// Each factor steps through its levels at a pace of its own, so that all pairs come up.
    fn number(n: usize) -> Self {
        use Work::{Bulk, Requests};
        let works = [
            Bulk { connections: 1 },
            Requests { kilobytes: 10 },
            Bulk { connections: 4 },
            Requests { kilobytes: 100 },
            Requests { kilobytes: 1000 },
        ];
        Self {
            megabits: [2, 10, 30, 100][n % 4],
            round_trip_ms: [10, 40, 100, 300][(n + n / 4) % 4],
            loss_percent: [0.0, 0.1, 1.0, 3.0][(n / 2 + n / 8) % 4],
            queue: ["shallow", "deep", "codel"][n % 3],
            congestion: ["cubic", "reno"][(n + n / 2 + n / 10) % 2],
            work: works[n % 5],
        }
    }

    fn scenario(self) -> String {
        let Self { megabits, round_trip_ms, loss_percent, congestion, .. } = self;
        let path_frames = megabits * round_trip_ms / 12;
        let queue = match self.queue {
            "shallow" => format!("limit: {}p", (path_frames / 4).max(8)),
            "deep" => format!("limit: {}p", (path_frames * 2).max(60)),
            _ => "discipline: codel".to_owned(),
        };
        let link =
            format!("delay: {}ms, rate: {megabits}mbit, queue: {{ {queue} }}", round_trip_ms / 2);
        // The data goes from a to b, the way that loses.
        let work = match self.work {
            Work::Bulk { connections } => {
                format!("kind: tcp-bulk, from: a, to: b, connections: {connections}")
            }
            Work::Requests { kilobytes } => format!(
                "kind: request-response, from: b, to: a, request: 200b, response: {kilobytes}kb, timeout: 60s"
            ),
        };
        format!(
            "version: 0\nname: cell\nseed: 1\nduration: {SECONDS}s\n\
             topology: {{ nodes: [a, b], links: [{{ id: l, between: [a, b], forward: {{ {link}, loss: {loss_percent}% }}, reverse: {{ {link} }} }}] }}\n\
             workloads: [{{ id: t, cc: {congestion}, {work} }}]\n"
        )
    }

    /// The metric, and how to show it.
    fn metric(self) -> (&'static str, f64, &'static str) {
        match self.work {
            Work::Bulk { .. } => ("t.goodput.mean", 1e-6, "Mbit/s"),
            Work::Requests { .. } => ("t.latency.mean", 1e3, "ms"),
        }
    }

    fn measure(self, bench: &Bench, file: &Path, options: &[&str], runs: u32) -> Result<Interval> {
        let data = tempfile::tempdir()?;
        let mut command = Command::new(&bench.binary);
        command
            .arg("run")
            .arg(file)
            .arg("--data-dir")
            .arg(data.path())
            .args(["--json", "--repetitions", &runs.to_string()])
            .args(options);
        let set: Set = serde_json::from_str(&time(&mut command)?.succeeded()?.output)?;
        Ok(set
            .metrics
            .into_iter()
            .find(|it| it.name == self.metric().0)
            .ok_or("a run lacks the metric")?
            .interval)
    }

    fn on_linux(self, bench: &Bench, file: &Path) -> Result<Interval> {
        let kept = file.with_extension("linux.json");
        if let Ok(text) = fs::read(&kept) {
            return Ok(serde_json::from_slice(&text)?);
        }
        let is_heavy = self.megabits > 30 && self.loss_percent < 1.0;
        let interval = self.measure(
            bench,
            file,
            &["--backend", "kernel", "--jobs", if is_heavy { "2" } else { "10" }],
            LINUX_RUNS,
        )?;
        fs::write(kept, serde_json::to_vec(&interval)?)?;
        Ok(interval)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { megabits, round_trip_ms, loss_percent, queue, congestion, work } = self;
        write!(
            f,
            "{megabits} Mbit/s, {round_trip_ms} ms, {loss_percent}%, {queue}, {congestion}, "
        )?;
        match work {
            Work::Bulk { connections: 1 } => f.write_str("1 flow"),
            Work::Bulk { connections } => write!(f, "{connections} flows"),
            Work::Requests { kilobytes } => write!(f, "{kilobytes} kB"),
        }
    }
}

pub(crate) fn run(bench: &Bench, folder: Option<&str>) -> Result<()> {
    let folder = folder.map_or_else(|| bench.path("grid"), Into::into);
    fs::create_dir_all(&folder)?;
    let cells: Vec<_> =
        (0..CELLS).map(|n| (Cell::number(n), folder.join(format!("cell-{n}.yaml")))).collect();
    cells.iter().try_for_each(|(cell, file)| fs::write(file, cell.scenario()))?;

    let waiting = Mutex::new(cells.iter());
    let next = || waiting.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..LANES {
            // A cell that fails here is tried again below, alone.
            scope.spawn(|| {
                std::iter::from_fn(next).for_each(|(cell, file)| drop(cell.on_linux(bench, file)))
            });
        }
    });

    println!("| | Cell | Linux | 95% interval | `sim` | Difference |\n|---|---|---|---|---|---|");
    let (mut rows, mut close, mut near) = (Vec::new(), 0, 0);
    for (n, (cell, file)) in cells.iter().enumerate() {
        let Interval { estimate, low, high } = cell.on_linux(bench, file)?;
        let simulated = cell.measure(bench, file, &["--backend", "sim"], SIMULATED_RUNS)?.estimate;
        let (difference, (_, scale, unit)) = (simulated / estimate - 1.0, cell.metric());
        let is_close = difference.abs() <= 0.1 || (low..=high).contains(&simulated);
        (close, near) =
            (close + usize::from(is_close), near + usize::from(difference.abs() <= 0.25));
        let [linux, from, to, sim] = [estimate, low, high, simulated].map(|value| value * scale);
        let mark = if is_close { "" } else { " !" };
        println!(
            "| {n} | {cell} | {linux:.2} {unit} | {from:.2} to {to:.2} | {sim:.2} | {:+.1}%{mark} |",
            100.0 * difference
        );
        rows.push(plot::Row {
            label: cell.to_string(),
            range: [low, high].map(|end| end / estimate - 1.0),
            difference,
        });
    }
    println!(
        "\n{close} of {CELLS} cells are within 10% or inside Linux's interval, and {near} within 25%."
    );
    Ok(fs::write(root().join("docs/agreement.svg"), plot::draw(&rows))?)
}
