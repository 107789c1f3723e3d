//! `wiretrial run`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use wiretrial_base::{Diagnostic, Probability, Seed, Time};
use wiretrial_format::{Capture, MeasureOverrides};
use wiretrial_record::Backend;
use wiretrial_record::tree::Node;
use wiretrial_record::udp::RecoveryBasis;
use wiretrial_report::terminal::{self, Context};
use wiretrial_report::{Tone, printable};
use wiretrial_runner::{
    Destination, Error, Job, Keep, Kept, Options, Record, Store, write_atomically,
};
use wiretrial_stats::Statistic;

use super::Outcome;
use super::report::{self, Format};
use super::validate::Refusal;
use crate::arguments::{Loading, percent, quantity};
use crate::console::{Console, command_line};
use crate::exit::Exit;
use crate::interrupt::Interrupt;
use crate::progress::with_progress;

#[derive(Args)]
pub(crate) struct Run {
    /// Scenarios, in YAML or JSON
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    loading: Loading,

    /// The seed of the run or the set [default: the scenario's, or a drawn one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Where it runs [default: the scenario's, or auto]
    #[arg(long)]
    backend: Option<BackendChoice>,

    /// Wait this long for late packets [default: until the links are empty, at most 2m]
    #[arg(long, value_name = "DURATION", value_parser = quantity::<Time>)]
    settle: Option<Time>,

    #[command(flatten, next_help_heading = "Sets")]
    set: SetArguments,

    #[command(flatten, next_help_heading = "In place of the scenario's `measure`")]
    measure: MeasureArguments,

    #[command(flatten, next_help_heading = "Output")]
    output: OutputArguments,
}

#[derive(Args)]
struct SetArguments {
    /// Make a set of this many runs, from 5 to 100000
    #[arg(long, value_name = "N")]
    repetitions: Option<u64>,

    /// What the intervals surround [default: mean]
    #[arg(long)]
    statistic: Option<StatisticChoice>,

    /// The level of the intervals [default: 95]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    confidence: Option<Probability>,

    /// How many runs go at once [default: one for each core; on kernel, as many as stay healthy,
    /// or one with programs or doors]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Which runs keep a folder: the first and the first 20 that fail, or all
    #[arg(long, default_value = "failing")]
    keep: KeepChoice,
}

#[derive(Args)]
struct MeasureArguments {
    /// The width of a bin of the series
    #[arg(long, value_name = "DURATION", value_parser = quantity::<Time>)]
    bin: Option<Time>,

    /// Count a packet in the bin in which it was sent, or in which it arrived
    #[arg(long, value_name = "BASIS")]
    recovery_basis: Option<BasisChoice>,

    /// How many bins before a change give the level to return to
    #[arg(long, value_name = "BINS")]
    recovery_baseline: Option<u64>,

    /// How many bins together must reach that level
    #[arg(long, value_name = "BINS")]
    recovery_window: Option<u64>,

    /// How much of that level is enough
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    recovery_fraction: Option<Probability>,

    /// Write pcap files of these links, separated by commas, or of `all`
    #[arg(long, value_name = "LINKS", value_delimiter = ',')]
    capture: Vec<String>,

    /// Write the fate of every packet
    #[arg(long)]
    packets: bool,
}

#[derive(Args)]
struct OutputArguments {
    /// Keep the result here, not in the data folder; with several files, in a folder for each
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// As --json, with a line for each progress event too
    #[arg(long)]
    events: bool,

    /// Write JUnit XML, with a suite for each file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write a report of one file's result: .html, .md, .xml or .json
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendChoice {
    Auto,
    Sim,
    Kernel,
}

#[derive(Clone, Copy, ValueEnum)]
enum StatisticChoice {
    Mean,
    Median,
}

#[derive(Clone, Copy, ValueEnum)]
enum KeepChoice {
    Failing,
    All,
}

#[derive(Clone, Copy, ValueEnum)]
enum BasisChoice {
    Send,
    Arrival,
}

impl Run {
    pub(crate) fn implies_json(&self) -> bool {
        self.output.events
    }

    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        for path in self.output.junit.iter().chain(&self.output.report) {
            report::check_target(path)?;
        }
        let report = self
            .output
            .report
            .as_deref()
            .map(|path| self.report_format(path).map(|format| (path, format)))
            .transpose()?;
        let interrupt = Interrupt::listen()?;
        let (mut exit, mut trees, mut names) = (Exit::Passed, Vec::new(), BTreeSet::new());
        let mut passed = BTreeSet::new();
        for (index, file) in self.files.iter().enumerate() {
            if index > 0 && !console.json {
                console.show("\n");
            }
            match self.run_file(file, &mut names, console, store, &interrupt) {
                Ok(kept) => {
                    exit = exit.max(Exit::of_verdict(kept.record.passed()));
                    passed.extend(kept.record.passed().then_some(index));
                    self.print(file, &kept, console);
                    exit =
                        kept.trouble.iter().map(|error| console.fail(error)).fold(exit, Exit::max);
                    trees.extend(self.output.junit.as_ref().map(|_| report::tree(&kept.record)));
                    let written = report.map(|(path, format)| {
                        write_atomically(path, format.render(&kept.record)?.as_bytes())
                    });
                    if let Some(Err(error)) = written {
                        exit = exit.max(console.fail(&error));
                    }
                }
                Err(error) => {
                    exit = exit.max(Exit::from(&error));
                    if console.json {
                        console.emit_json(&Refusal::new(file, &error));
                    }
                    console.warn(error.diagnostics());
                    trees.push(Node::errored(
                        file.display().to_string(),
                        error.diagnostics().to_vec(),
                    ));
                }
            }
            if interrupt.control.is_stopped() {
                break;
            }
        }
        if self.files.len() > 1 && !console.json {
            console.show(&self.tally(&passed));
        }
        if let Some(path) = &self.output.junit
            && let Err(error) =
                report::junit(&trees).and_then(|xml| write_atomically(path, xml.as_bytes()))
        {
            exit = exit.max(console.fail(&error));
        }
        Ok(interrupt.or(exit))
    }

    /// The last word on several files, without which the last file's verdict would pass for it.
    fn tally(&self, passed: &BTreeSet<usize>) -> String {
        let others = self.files.iter().enumerate().filter(|(index, _)| !passed.contains(index));
        let others: String = others
            .map(|(_, file)| format!("  did not pass: {}\n", printable(&file.to_string_lossy())))
            .collect();
        let tone = if others.is_empty() { Tone::Good } else { Tone::Bad };
        let count = format!("{} of {} files passed", passed.len(), self.files.len());
        format!("\n{}\n{others}", tone.paint(&count))
    }

    fn report_format(&self, path: &Path) -> Result<Format, Diagnostic> {
        if self.files.len() > 1 {
            let problem =
                Diagnostic::new("option.report", "`--report` writes the result of one file");
            return Err(problem
                .with_help("use `--junit` for several, or `wiretrial report` on each result"));
        }
        let problem = || {
            Diagnostic::new(
                "option.report",
                format!("{} does not say which kind of report to write", path.display()),
            )
        };
        Format::of_file(path)
            .ok_or_else(|| problem().with_help("end its name in .html, .md, .xml or .json"))
    }

    /// `names` are those of the folders that earlier files took under `--out`.
    fn run_file(
        &self,
        file: &Path,
        names: &mut BTreeSet<String>,
        console: &Console,
        store: &Store,
        interrupt: &Interrupt,
    ) -> Result<Kept, Error> {
        let mut scenario = self.loading.load(file)?;
        if self.measure.words().next().is_some() {
            scenario = scenario.with_measure(&self.measure.overrides())?;
        }
        let job = Job::new(scenario, &self.options())?;
        let destination = match &self.output.out {
            None => Destination::History(store.clone()),
            Some(out) if self.files.len() == 1 => Destination::Folder(out.clone()),
            Some(out) => {
                let mut candidates = [job.name().to_owned()]
                    .into_iter()
                    .chain((2..).map(|number| format!("{}-{number}", job.name())));
                Destination::Folder(out.join(
                    candidates.find(|name| names.insert(name.to_lowercase())).unwrap_or_default(),
                ))
            }
        };
        with_progress(job.name(), console, self.output.events, |events| {
            job.run(&destination, &interrupt.control, events)
        })
    }

    fn options(&self) -> Options {
        Options {
            seed: self.seed.map(Seed),
            backend: self.backend.map(|backend| match backend {
                BackendChoice::Auto => None,
                BackendChoice::Sim => Some(Backend::Sim),
                BackendChoice::Kernel => Some(Backend::Kernel),
            }),
            settle: self.settle,
            repetitions: self.set.repetitions,
            statistic: self.set.statistic.map(|statistic| match statistic {
                StatisticChoice::Mean => Statistic::Mean,
                StatisticChoice::Median => Statistic::Median,
            }),
            confidence: self.set.confidence.map(Probability::as_f64),
            jobs: self.set.jobs,
            keep: match self.set.keep {
                KeepChoice::Failing => Keep::Failing,
                KeepChoice::All => Keep::All,
            },
        }
    }

    fn print(&self, file: &Path, kept: &Kept, console: &Console) {
        if console.json {
            return console.emit_json(&kept.record);
        }
        let options = [
            flag("--backend", self.backend.map(name_of)),
            flag("--settle", self.settle),
            flag("--repetitions", self.set.repetitions),
            flag("--statistic", self.set.statistic.map(name_of)),
            flag("--confidence", self.set.confidence),
        ];
        let start =
            ["run".to_owned(), file.display().to_string()].into_iter().chain(self.loading.words());
        let words: Vec<_> = start
            .chain(options.into_iter().flatten().flatten())
            .chain(self.measure.words())
            .collect();
        print_kept(kept, Some(command_line(&words)), console);
    }
}

/// `repeat` is the command that made it; without one, it is repeated by a replay.
pub(super) fn print_kept(kept: &Kept, repeat: Option<String>, console: &Console) {
    let folder = kept.folder.display().to_string();
    let context = Context {
        width: console.width,
        repeat,
        replay: command_line(&["replay", &folder]),
        folder: Some(folder),
    };
    console.show(&match &kept.record {
        Record::Run(run) => terminal::run(run, &context),
        Record::Set(set) => terminal::set(set, &context),
    });
}

impl MeasureArguments {
    fn overrides(&self) -> MeasureOverrides {
        MeasureOverrides {
            bin: self.bin,
            recovery_basis: self.recovery_basis.map(|basis| match basis {
                BasisChoice::Send => RecoveryBasis::Send,
                BasisChoice::Arrival => RecoveryBasis::Arrival,
            }),
            recovery_baseline_bins: self.recovery_baseline,
            recovery_window_bins: self.recovery_window,
            recovery_fraction: self.recovery_fraction,
            capture: match &self.capture[..] {
                [] => None,
                [all] if all == "all" => Some(Capture::All),
                links => {
                    Some(Capture::Links(links.iter().map(|link| link.trim().to_owned()).collect()))
                }
            },
            packets: self.packets.then_some(true),
        }
    }

    /// Those that were given, as they would be typed.
    fn words(&self) -> impl Iterator<Item = String> {
        let valued = [
            flag("--bin", self.bin),
            flag("--recovery-basis", self.recovery_basis.map(name_of)),
            flag("--recovery-baseline", self.recovery_baseline),
            flag("--recovery-window", self.recovery_window),
            flag("--recovery-fraction", self.recovery_fraction),
            flag("--capture", (!self.capture.is_empty()).then(|| self.capture.join(","))),
        ];
        valued.into_iter().flatten().flatten().chain(self.packets.then(|| "--packets".to_owned()))
    }
}

fn flag(name: &str, value: Option<impl ToString>) -> Option<[String; 2]> {
    value.map(|value| [name.to_owned(), value.to_string()])
}

fn name_of(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
