//! Scripts beside pyATS, and the Python library beside the command line.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::Result;
use crate::bench::{Bench, milliseconds, root, time};
use crate::figure::{beside, heading, of_peer};

/// Prints the median seconds of `wiretrial.run`. Arguments: a file, and perhaps its repetitions.
const RUN: &str = "
import statistics, sys, time, wiretrial
options = {'repetitions': int(runs) for runs in sys.argv[2:]}
def seconds():
    start = time.perf_counter()
    assert wiretrial.run(sys.argv[1], **options).passed
    return time.perf_counter() - start
print(statistics.median(seconds() for _ in range(11)))
";

/// Prints the seconds that a file's packets take to write, and to read into polars.
const TABLE: &str = "
import statistics, sys, time, polars, wiretrial
def timed(work):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        made = work()
        times.append(time.perf_counter() - start)
    return made, statistics.median(times)
_, without = timed(lambda: wiretrial.run(sys.argv[1]))
result, with_packets = timed(lambda: wiretrial.run(sys.argv[1], packets=True))
frame, reading = timed(lambda: result['flow'].packets_table().to_polars())
assert len(frame) == 1_000_000
print(with_packets - without, reading)
";

pub(crate) fn run(bench: &Bench) -> Result<()> {
    heading("Peer");
    let ours = environment("polars")?;
    let pyats = of_peer("pyATS", environment("pyats"));
    for (work, sections, target) in [
        ("a script with one section", 1, "at most 0.1 ×"),
        ("2,000 looped sections with a step each", 2000, "at most 0.2 ×"),
    ] {
        let mut peer = None;
        if let Some(python) = &pyats {
            let file = bench.write("theirs.py", &script("pyats", sections))?;
            peer = Some(milliseconds(11, command(bench, python).arg(file))?);
        }
        let file = bench.write("ours.py", &script("wiretrial", sections))?;
        let direct = milliseconds(11, command(bench, &ours).arg(&file))?;
        beside(&format!("{work}, by `python`, beside pyATS"), "ms", target, direct, peer);
        let mut run = command(bench, &bench.binary);
        let run = milliseconds(11, run.env("WIRETRIAL_PYTHON", &ours).arg("run").arg(&file))?;
        beside("the same by `wiretrial run`", "ms", target, run, peer);
    }

    let file = bench.write("small.yaml", &scenario(4))?;
    for (work, runs) in [("a small scenario", None), ("10,000 repetitions", Some("10000"))] {
        let mut library = command(bench, &ours);
        let library = time(library.args(["-c", RUN]).arg(&file).args(runs))?.succeeded()?;
        let mut cli = command(bench, &bench.binary);
        cli.arg("run").arg(&file).args(runs.map(|runs| format!("--repetitions={runs}")));
        let (library, cli) = (library.output.trim().parse::<f64>()?, milliseconds(11, &mut cli)?);
        let work = format!("`wiretrial.run` on {work}, beside the command");
        beside(&work, "ms", "at most 1.5 ×", 1e3 * library, Some(cli));
    }

    let file = bench.write("million.yaml", &scenario(4800))?;
    let table = time(command(bench, &ours).args(["-c", TABLE]).arg(file))?.succeeded()?.output;
    let (writing, reading) = table.trim().split_once(' ').ok_or("no two times were printed")?;
    let (writing, reading) = (1e3 * writing.parse::<f64>()?, 1e3 * reading.parse::<f64>()?);
    let work = "a million packets into polars, beside writing them";
    beside(work, "ms", "at most 2 ×", reading, Some(writing));
    Ok(())
}

/// The Python of a virtual environment that holds `package`, and is kept for next time.
pub(crate) fn environment(package: &str) -> Result<PathBuf> {
    let folder = root().join("target/bench-python").join(package);
    time(Command::new("python3").args(["-m", "venv"]).arg(&folder))?.succeeded()?;
    time(Command::new(folder.join("bin/pip")).args(["install", "--quiet", package]))?
        .succeeded()?;
    Ok(folder.join("bin/python"))
}

/// Finds our package in the checkout, and keeps its byte code as an installation would.
pub(crate) fn command(bench: &Bench, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(bench.path(""))
        .env("WIRETRIAL_BINARY", &bench.binary)
        .env("PYTHONPATH", root().join("python"))
        .env("PYTHONPYCACHEPREFIX", bench.path("byte-code"))
        .env("TMPDIR", bench.path(""))
        .env_remove("PYTHONDONTWRITEBYTECODE")
        .stderr(Stdio::null());
    command
}

fn script(package: &str, sections: usize) -> String {
    format!(
        "from {package} import aetest

class Case(aetest.Testcase):
    @aetest.loop(number=range({sections}))
    @aetest.test
    def check(self, steps, number):
        with steps.start('compare'):
            assert number >= 0

if __name__ == '__main__':
    aetest.main()
"
    )
}

/// Its flow sends a million packets in 4,800 s.
fn scenario(seconds: u64) -> String {
    format!(
        "version: 0
name: bench
duration: {seconds}s
topology:
  nodes: [a, b]
  links: [{{ id: line, between: [a, b], both: {{ delay: 20ms, rate: 10mbit, loss: 0.5% }} }}]
workloads: [{{ id: flow, kind: udp-cbr, from: a, to: b, rate: 2mbit, packet-size: 1200b }}]
"
    )
}
