//! `wiretrial limit`.

use std::io::Cursor;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::Serialize;
use wiretrial_base::{Diagnostic, Probability, quoted};
use wiretrial_record::LimitRecord;
use wiretrial_report::terminal::{self, Context};
use wiretrial_runner::{
    Error, KeptLimit, Limit as Search, LimitQuestion, LinkAt, Options, Request, Store,
    check_writable, codes, write_atomically,
};

use super::Outcome;
use super::kept::destination;
use super::report::{Format, check_target};
use super::run::{RunFlags, StatisticChoice};
use crate::console::Console;
use crate::engine::Whereabouts;
use crate::exit::Exit;
use crate::flags::given::{Given, Scope};
use crate::flags::link::LinkFlags;
use crate::flags::loading::Loading;
use crate::flags::values::{param, percent};
use crate::interrupt::Interrupt;
use crate::progress::with_progress;

#[derive(Args)]
pub(crate) struct Limit {
    /// A scenario or an experiment, or the name of a bundled template
    file: PathBuf,

    /// A param and its range, such as loss=0%..20%; for an experiment, also delay, jitter, loss or
    /// rate of its link
    #[arg(long, value_name = "NAME=LOW..HIGH", value_parser = name_and_range)]
    vary: (String, String),

    /// The step between values, such as 5ms [default: 1% of the range]
    #[arg(long, value_name = "STEP")]
    precision: Option<String>,

    /// The share of an experiment's runs that must pass [default: all of --repetitions]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    share: Option<Probability>,

    #[command(flatten)]
    loading: Loading,

    /// The profile of an experiment; "" is the defaults [default: the file's own]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,

    /// A folder with a file for each secret [default: /run/secrets/wiretrial]
    #[arg(long, value_name = "DIR")]
    secrets_dir: Option<PathBuf>,

    #[command(flatten)]
    run: RunFlags,

    #[command(flatten)]
    link: LinkFlags,

    #[command(flatten, next_help_heading = "At each value")]
    effort: EffortFlags,

    #[command(flatten, next_help_heading = "Output")]
    output: OutputFlags,
}

#[derive(Args)]
struct EffortFlags {
    /// The fewest runs that show a value to hold [default: the file's, or one]
    #[arg(long, value_name = "N")]
    repetitions: Option<u64>,

    /// Where a value is left undecided [default: 1000, or 10 times the repetitions]
    #[arg(long, value_name = "N")]
    max_repetitions: Option<u64>,

    /// What the intervals surround [default: mean]
    #[arg(long)]
    statistic: Option<StatisticChoice>,

    /// The level of each verdict [default: 95]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    confidence: Option<Probability>,

    /// How many runs go at once [default: as for a set]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Args)]
struct OutputFlags {
    /// Keep the result here, not in the data folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Write a report: an .html, .md, .xml or .json file
    #[arg(long, value_name = "FILE", value_parser = report_file)]
    report: Option<(PathBuf, Format)>,

    /// With --json, a line for each progress event
    #[arg(long, hide = true)]
    events: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "limit")]
struct Line<'a> {
    directory: String,
    #[serde(flatten)]
    record: &'a LimitRecord,
}

impl Limit {
    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        let OutputFlags { out, report, events } = &self.output;
        let search = Search::new(self.request(console)?, self.question())?;
        self.check_flags(&search)?;
        if let Some((path, _)) = report {
            check_target(path)?;
            check_writable(path)?;
        }
        let destination = destination(out.as_deref(), store);
        let interrupt = Interrupt::listen(console)?;
        let KeptLimit { folder, record, trouble } =
            with_progress(&self.vary.0, console, *events, |events| {
                search.run(&destination, &interrupt.control, events)
            })?;

        let directory = folder.display().to_string();
        if console.caller.is_some() {
            console.emit_json(&Whereabouts::of_limit(&folder, record.passed));
        } else if console.json {
            console.emit_json(&Line { directory, record: &record });
        } else {
            let (width, folder, replay) = (console.width, Some(directory), String::new());
            let context = Context { variant: None, width, folder, repeat: None, replay };
            console.show(&terminal::limit(&record, &context));
        }
        if let Some((path, format)) = report {
            write_atomically(path, Cursor::new(format.render_limit(&record)?))?;
        }
        trouble.map_or(Ok(interrupt.or(Exit::of_verdict(record.passed))), Err)
    }

    fn request(&self, console: &Console) -> Result<Request, Error> {
        let EffortFlags { repetitions, max_repetitions, statistic, confidence, jobs } = self.effort;
        // The other flags may make no link without the one that is varied, as jitter needs a delay.
        let link = self.link.for_experiments();
        let link = if self.link_setting().is_some() { link.unwrap_or_default() } else { link? };
        Ok(Request {
            files: vec![self.file.clone()],
            unsaved: console.unsaved(),
            loading: self.loading.options(),
            profile: self.profile.clone(),
            secrets_folder: self.secrets_dir.clone(),
            link: link.map(Arc::new),
            options: Options {
                repetitions,
                max_repetitions,
                share: self.share,
                statistic: statistic.map(Into::into),
                confidence: confidence.map(Probability::as_f64),
                jobs,
                ..self.run.options()
            },
            ..Request::default()
        })
    }

    /// `link.loss` names the link's where the file has a param `loss`.
    fn link_setting(&self) -> Option<&str> {
        let name = &self.vary.0;
        Some(name.strip_prefix("link.").unwrap_or(name))
            .filter(|it| LinkFlags::SETTINGS.contains(it))
    }

    fn question(&self) -> LimitQuestion<'_> {
        let link = self.link_setting().map(|setting| {
            let at: LinkAt = Box::new(move |value| self.link.with(setting, value));
            (format!("--{setting}"), at)
        });
        let (name, range) = &self.vary;
        LimitQuestion { name, range, precision: self.precision.as_deref(), link }
    }

    fn check_flags(&self, search: &Search) -> Result<(), Diagnostic> {
        let is_varied = |flag: &Given| flag.name.strip_prefix("--") == self.link_setting();
        if search.varies_link() && self.link.given().any(|flag| is_varied(&flag)) {
            return Err(codes::limit_conflict(quoted(&self.vary.0)));
        } else if !search.varies_link() {
            self.link.for_experiments().map_err(|mut problems| problems.remove(0))?;
        }
        let has_link = search.varies_link() || self.link.given().next().is_some();
        let own = [
            Given::valued("--share", self.share, Scope::Experiments),
            Given::valued("--profile", self.profile.as_ref(), Scope::Experiments),
        ];
        let mut flags = own.into_iter().flatten().chain(self.run.given(has_link));
        flags.try_for_each(|flag| flag.check(search.contents()))
    }
}

fn name_and_range(text: &str) -> Result<(String, String), &'static str> {
    param(text).or(Err("write it as NAME=LOW..HIGH, such as `loss=0%..20%`"))
}

fn report_file(text: &str) -> Result<(PathBuf, Format), &'static str> {
    let format =
        Format::of_file(text.as_ref()).filter(|it| !matches!(it, Format::Svg | Format::Csv));
    Ok((text.into(), format.ok_or("its name must end in .html, .md, .xml or .json")?))
}
