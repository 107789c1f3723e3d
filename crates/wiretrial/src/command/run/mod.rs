//! `wiretrial run`.

mod flags;
mod forecast;
mod live;
mod live_links;
mod reports;
mod results;
mod resuming;
mod retry;
mod scripts;
mod singles;
mod spread;
mod trees;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{ArgMatches, Args, Command};
use wiretrial_base::Diagnostic;
use wiretrial_runner::{Batch, Conduct, Entry, FrameLog, Request, Store, manifests_among};

use self::flags::{MeasureFlags, SetFlags};
pub(super) use self::flags::{RunFlags, StatisticChoice};
use self::reports::Reports;
pub(super) use self::reports::is_on_github;
use self::results::Results;
use self::retry::{Places, RetryFlags};
use self::scripts::{ScriptFlags, manifest_words};
use self::spread::SpreadFlags;
use super::Outcome;
use super::kept::destination;
use super::report::check_target;
use crate::console::{Console, command_line};
use crate::flags::given::{Given, Scope};
use crate::flags::inputs::Inputs;
use crate::flags::link::LinkFlags;
use crate::flags::server::ServerFlags;
use crate::interrupt::Interrupt;

#[derive(Args)]
#[command(mut_arg("files", |files| files.required(false).required_unless_present("retry")))]
pub(crate) struct Run {
    // First, since each later field takes its values out of what was parsed.
    #[command(flatten)]
    places: Places,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    run: RunFlags,

    /// Start nothing after a run that does not pass
    #[arg(long)]
    fail_fast: bool,

    /// A link that the engine's caller may change while the scenario runs
    #[arg(long, hide = true, value_name = "LINK")]
    live: Vec<String>,

    #[command(flatten)]
    retry: RetryFlags,

    #[command(flatten)]
    link: LinkFlags,

    #[command(flatten, next_help_heading = "On a server")]
    server: ServerFlags,

    #[command(flatten, next_help_heading = "Sets")]
    set: SetFlags,

    #[command(flatten)]
    spread: SpreadFlags,

    #[command(flatten, next_help_heading = "In place of a scenario's `measure`")]
    measure: MeasureFlags,

    #[command(flatten, next_help_heading = "Scripts")]
    scripts: ScriptFlags,

    #[command(flatten, next_help_heading = "Output")]
    output: OutputFlags,
}

#[derive(Args)]
struct OutputFlags {
    /// Keep the result here, not in the data folder; with several, in a folder for each
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// As --json, with a line for each progress event of scenarios and sets too
    #[arg(long)]
    events: bool,

    /// Write JUnit XML, with a suite for each file and combination
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write a report: one .html, .md, .xml or .json file, or a folder with a JSON file for each
    #[arg(long, value_name = "PATH")]
    report: Option<PathBuf>,

    /// Write the metrics of a set, a sweep or a matrix as CSV, with any intervals
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,

    /// Write each frame that experiments send and receive as a line of JSON
    #[arg(long, value_name = "FILE")]
    frames: Option<PathBuf>,
}

impl Run {
    pub(crate) fn implies_json(&self) -> bool {
        self.output.events
    }

    /// What a manifest among the files adds to the `typed` options of the command `run`.
    pub(crate) fn added_words(
        &self,
        run: &Command,
        typed: &ArgMatches,
    ) -> Result<Vec<OsString>, Diagnostic> {
        let files = typed.get_many::<PathBuf>("files").into_iter().flatten().cloned().collect();
        let files =
            self.retry.complete(Request { files, ..Request::default() }, &self.places)?.files;
        match Vec::from_iter(manifests_among(&files))[..] {
            [] => Ok(Vec::new()),
            [manifest] => manifest_words(manifest, run, typed),
            _ => Err(Diagnostic::new("option.invalid", "a command can have only one manifest")
                .with_help(
                    "a manifest's options are those of the whole command; run each by itself",
                )),
        }
    }

    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        let OutputFlags { out, junit, report, csv, frames, .. } = &self.output;
        [junit, report, csv, frames]
            .into_iter()
            .flatten()
            .try_for_each(|path| check_target(path))?;
        let frames_flag = || Given::switch("--frames", frames.is_some(), Scope::Experiments);
        let local_flags = (self.link.given().chain(self.set.of_the_result()))
            .chain(self.inputs.secrets_flag().into_iter().chain(frames_flag()));
        let mut batch = Batch::new(Request {
            has_workers: self.spread.given().is_some(),
            server: self.server.remote(local_flags)?.map(Arc::new),
            sweeps: true,
            measure: self.measure.overrides(),
            link: self.link.for_experiments()?.map(Arc::new),
            scripts: self.scripts.options(
                store,
                self.run.backend_name(),
                self.retry.fails_on_flaky(),
            )?,
            options: flags::options(&self.run, &self.set),
            ..self.retry.complete(self.inputs.request(console)?, &self.places)?
        })?;
        let contents = batch.contents();
        let live_flag = Given::switch("--live", !self.live.is_empty(), Scope::Scenarios);
        let others = frames_flag().into_iter().chain(live_flag).chain(self.scripts.given());
        (self.shaping().chain(self.set.of_the_work()).chain(others))
            .try_for_each(|flag| flag.check(contents))?;
        let ends_in_tree = contents.has_scripts || self.retry.is_given();
        let reports = Reports::new(&self.output, store, contents, ends_in_tree)?;
        if contents.is_valid {
            reports.check_writable()?;
        }
        let frames = frames.as_deref().filter(|_| contents.is_valid);
        let frames = frames.map(FrameLog::create).transpose()?;

        let interrupt = Interrupt::listen(console)?;
        let workers = self.dispatch(&mut batch, console)?;
        let control = match &workers {
            Some(workers) => interrupt.control.with_workers(workers.clone()),
            None => live_links::offer(&self.live, &interrupt.control, console),
        };
        let conduct = Conduct {
            destination: destination(out.as_deref(), store),
            fail_fast: self.fail_fast,
            inspector: frames.as_ref().map(FrameLog::inspector),
            control: &control,
        };
        let mut results = Results::new(self, console, contents, reports);
        let tally = batch.run(&conduct, &mut results);
        results.note(workers.map_or(Ok(()), |workers| workers.trouble()));
        results.note(frames.map_or(Ok(()), FrameLog::finish));
        Ok(results.conclude(tally, &interrupt))
    }

    /// The flags that shape a result, but for the seed and the values of params.
    fn shaping(&self) -> impl Iterator<Item = Given> {
        let has_link = self.link.given().next().is_some();
        let of_runs = self.inputs.given().chain(self.link.given()).chain(self.run.given(has_link));
        of_runs
            .chain(self.measure.given())
            .chain(self.set.of_the_result())
            .chain(self.server.given())
    }

    /// The command that makes `entry` again, given its seed.
    fn command_for(&self, entry: &Entry, is_set: bool) -> String {
        let applies = |flag: &Given| match flag.scope {
            Scope::Any => true,
            Scope::Scenarios | Scope::Networks => entry.experiment.is_none(),
            Scope::Experiments => entry.experiment.is_some(),
            Scope::Sets => is_set,
            Scope::Scripts => false,
        };
        let values = entry.params.iter().chain(&entry.matrix);
        let words: Vec<_> = ["run".to_owned(), entry.file.display().to_string()]
            .into_iter()
            .chain(values.flat_map(|(name, value)| ["-p".to_owned(), format!("{name}={value}")]))
            .chain(self.shaping().filter(applies).flat_map(Given::words))
            .collect();
        command_line(&words)
    }
}
