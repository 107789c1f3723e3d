//! The flags that say how to run.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use wiretrial_base::{Probability, Seed, Time};
use wiretrial_format::{Capture, MeasureOverrides};
use wiretrial_record::udp::RecoveryBasis;
use wiretrial_record::{Backend, Shard};
use wiretrial_runner::{Keep, Options, Part};
use wiretrial_stats::Statistic;

use crate::flags::given::Given;
use crate::flags::given::Scope::{Experiments, Networks, Scenarios, Sets};
use crate::flags::values::{folder, percent, quantity, seconds};

#[derive(Args)]
pub(crate) struct RunFlags {
    /// The seed of the run or the set [default: the file's, or a drawn one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// The time limit of an experiment's run, in seconds or such as 10m [default: the file's, or 300]
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    timeout: Option<Time>,

    /// Where a scenario or an experiment's link runs [default: the scenario's, or auto; for a link, kernel]
    #[arg(long)]
    backend: Option<BackendChoice>,

    /// Wait this long for a scenario's late packets [default: until the links are empty, at most 2m]
    #[arg(long, value_name = "DURATION", value_parser = quantity::<Time>)]
    settle: Option<Time>,

    /// Where a scenario's programs run [default: the folder of its file]
    #[arg(long, value_name = "DIR", value_parser = folder)]
    working_dir: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct SetFlags {
    /// Make a set of this many runs, from 5 to 100000, or `auto`: until every bound on an interval
    /// or a share is decided
    #[arg(long, value_name = "N")]
    repetitions: Option<Repetitions>,

    /// Where `--repetitions auto` gives up [default: 1000, or 10 times the file's `repetitions`]
    #[arg(long, value_name = "N")]
    max_repetitions: Option<u64>,

    /// The share of an experiment's runs that must pass, by its interval [default: all]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    share: Option<Probability>,

    /// What the intervals surround [default: mean]
    #[arg(long)]
    statistic: Option<StatisticChoice>,

    /// The level of the intervals [default: 95]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    confidence: Option<Probability>,

    /// How many runs go at once [default: one for each core; on kernel, as many as stay healthy,
    /// or one with programs or doors; for an experiment in real time, one]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Which runs keep their files: the first and the first 20 that fail, or all [default: failing]
    #[arg(long)]
    keep: Option<KeepChoice>,

    /// Make only this part of the runs, such as 2/8, for `merge` to judge; it needs a seed
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Make only the runs that this command left unfinished, in --out or in the data folder
    #[arg(long)]
    resume: bool,
}

#[derive(Args)]
pub(super) struct MeasureFlags {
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

#[derive(Clone, Copy)]
enum Repetitions {
    Count(u64),
    Auto,
}

impl FromStr for Repetitions {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            _ => text.parse().map(Self::Count).or(Err("expected a number of runs, or `auto`")),
        }
    }
}

impl fmt::Display for Repetitions {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count(runs) => runs.fmt(formatter),
            Self::Auto => formatter.write_str("auto"),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendChoice {
    Auto,
    Sim,
    Kernel,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum StatisticChoice {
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

pub(super) fn options(run: &RunFlags, set: &SetFlags) -> Options {
    Options {
        repetitions: match set.repetitions {
            Some(Repetitions::Count(runs)) => Some(runs),
            Some(Repetitions::Auto) | None => None,
        },
        until_decided: matches!(set.repetitions, Some(Repetitions::Auto)),
        max_repetitions: set.max_repetitions,
        share: set.share,
        statistic: set.statistic.map(Into::into),
        confidence: set.confidence.map(Probability::as_f64),
        jobs: set.jobs,
        part: Part { shard: set.shard, resume: set.resume },
        keep: match set.keep {
            None | Some(KeepChoice::Failing) => Keep::Failing,
            Some(KeepChoice::All) => Keep::All,
        },
        ..run.options()
    }
}

impl From<StatisticChoice> for Statistic {
    fn from(choice: StatisticChoice) -> Self {
        match choice {
            StatisticChoice::Mean => Self::Mean,
            StatisticChoice::Median => Self::Median,
        }
    }
}

impl RunFlags {
    pub(crate) fn options(&self) -> Options {
        Options {
            seed: self.seed.map(Seed),
            backend: self.backend.map(|backend| match backend {
                BackendChoice::Auto => None,
                BackendChoice::Sim => Some(Backend::Sim),
                BackendChoice::Kernel => Some(Backend::Kernel),
            }),
            settle: self.settle,
            working_dir: self.working_dir.clone(),
            time_limit: self.timeout,
            ..Options::default()
        }
    }

    pub(super) fn backend_name(&self) -> Option<String> {
        self.backend.map(name_of)
    }

    /// Without the seed.
    pub(crate) fn given(&self, has_link: bool) -> impl Iterator<Item = Given> {
        let of_backend = if has_link { Experiments } else { Networks };
        let flags = [
            Given::valued("--timeout", self.timeout, Experiments),
            Given::valued("--backend", self.backend_name(), of_backend),
            Given::valued("--settle", self.settle, Scenarios),
            Given::valued(
                "--working-dir",
                self.working_dir.as_ref().map(|it| it.display()),
                Scenarios,
            ),
        ];
        flags.into_iter().flatten()
    }
}

impl SetFlags {
    pub(super) fn resumes(&self) -> bool {
        self.resume
    }

    /// Those that were given and change what a set finds.
    pub(super) fn of_the_result(&self) -> impl Iterator<Item = Given> {
        let flags = [
            Given::valued("--repetitions", self.repetitions, Sets),
            Given::valued("--max-repetitions", self.max_repetitions, Sets),
            Given::valued("--share", self.share, Experiments),
            Given::valued("--statistic", self.statistic.map(name_of), Sets),
            Given::valued("--confidence", self.confidence, Sets),
        ];
        flags.into_iter().flatten()
    }

    /// Those that were given and only change how it is made.
    pub(super) fn of_the_work(&self) -> impl Iterator<Item = Given> {
        let flags = [
            Given::valued("--jobs", self.jobs, Sets),
            Given::valued("--keep", self.keep.map(name_of), Sets),
            Given::valued("--shard", self.shard, Sets),
            Given::switch("--resume", self.resume, Sets),
        ];
        flags.into_iter().flatten()
    }
}

impl MeasureFlags {
    /// `None` if none was given.
    pub(super) fn overrides(&self) -> Option<MeasureOverrides> {
        self.given().next().map(|_| MeasureOverrides {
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
        })
    }

    pub(super) fn given(&self) -> impl Iterator<Item = Given> {
        let links = (!self.capture.is_empty()).then(|| self.capture.join(","));
        let flags = [
            Given::valued("--bin", self.bin, Scenarios),
            Given::valued("--recovery-basis", self.recovery_basis.map(name_of), Scenarios),
            Given::valued("--recovery-baseline", self.recovery_baseline, Scenarios),
            Given::valued("--recovery-window", self.recovery_window, Scenarios),
            Given::valued("--recovery-fraction", self.recovery_fraction, Scenarios),
            Given::valued("--capture", links, Scenarios),
            Given::switch("--packets", self.packets, Scenarios),
        ];
        flags.into_iter().flatten()
    }
}

fn name_of(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
