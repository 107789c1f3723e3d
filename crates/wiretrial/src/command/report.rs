//! `wiretrial report`.

use std::io::{self, BufRead, Cursor, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use wiretrial_base::Diagnostic;
use wiretrial_format::experiment::{Experiment, load_emulators};
use wiretrial_format::{LoadOptions, Scenario};
use wiretrial_record::experiment::Timeline;
use wiretrial_record::tree::{Node, ResultLine};
use wiretrial_record::{LimitRecord, ScriptRecord, ShrinkRecord};
use wiretrial_report::{Plot, csv, html, markdown, svg};
use wiretrial_runner::{Error, Record, Store, Stored, StoredReport, write_atomically};
use wiretrial_server::report_part;

use super::Outcome;
use super::plot::PlotFlags;
use crate::console::Console;
use crate::exit::Exit;

#[derive(Args)]
pub(crate) struct Report {
    /// A result's folder, an experiment's report, its name in the history, or `last`
    #[arg(default_value = "last")]
    result: PathBuf,

    /// The kind of report [default: as the name of --out says, else md]
    #[arg(long)]
    format: Option<Format>,

    /// Write it here, not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten, next_help_heading = "One plot of a sweep")]
    plot: PlotFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    #[value(alias = "markdown")]
    Md,
    Html,
    Svg,
    Junit,
    Json,
    Csv,
    CsvRuns,
}

impl Report {
    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        self.out.as_deref().map(check_target).transpose()?;
        let usual = match console.json {
            _ if self.plot.is_given() => Format::Svg,
            true => Format::Json,
            false => Format::Md,
        };
        let format = self.format.or(self.out.as_deref().and_then(Format::of_file)).unwrap_or(usual);
        if let Some(out) = self.out.as_deref().filter(|_| format == Format::Svg) {
            check_picture_name(out)?;
        }
        let mut content = match store.find(&self.result)? {
            stored if self.plot.is_given() => {
                Box::new(Cursor::new(self.plot.render(&stored, format)?))
            }
            Stored::Folder(kept) => Box::new(Cursor::new(format.render(&kept.record)?)),
            Stored::Limit(limit, _) => Box::new(Cursor::new(format.render_limit(&limit)?)),
            Stored::Shrink(record, _) => Box::new(Cursor::new(format.render_shrink(&record)?)),
            Stored::Script(record, _) => {
                Box::new(Cursor::new(format.render_script(&record, store)?))
            }
            // A copy would pass on a damaged report.
            Stored::Report(report) if format == Format::Json => {
                report.read(drop).and_then(|_| format.render_report(&report))?
            }
            Stored::Report(report) => format.render_report(&report)?,
        };
        match &self.out {
            Some(path) => write_atomically(path, content)?,
            None if console.caller.is_some() => {
                let text = io::read_to_string(content).map_err(not_rendered)?;
                console.emit_json(&serde_json::json!({ "type": "text", "text": text }));
            }
            // A line break in JSON is never inside a value.
            None if format == Format::Json => console.emit_with(|out| {
                content.split(b'\n').try_for_each(|line| out.write_all(line?.trim_ascii()))?;
                out.write_all(b"\n")
            }),
            None => console.emit_with(|out| io::copy(&mut content, out).map(drop)),
        }
        Ok(Exit::Passed)
    }
}

impl Format {
    pub(super) fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "md" | "markdown" => Some(Self::Md),
            "html" | "htm" => Some(Self::Html),
            "svg" => Some(Self::Svg),
            "xml" => Some(Self::Junit),
            "json" => Some(Self::Json),
            "csv" => Some(Self::Csv),
            _ => None,
        }
    }

    pub(super) fn render(self, record: &Record) -> Result<String, Error> {
        match (self, record) {
            (Self::Md, Record::Run(run)) => Ok(markdown::run(run)),
            (Self::Md, Record::Set(set)) => Ok(markdown::set(set)),
            (Self::Md, Record::Sweep(sweep)) => Ok(markdown::sweep(sweep)),
            (Self::Html, Record::Sweep(sweep)) => html::sweep(sweep).map_err(not_rendered),
            (Self::Html, Record::Run(run)) => html::run(run).map_err(not_rendered),
            (Self::Html, Record::Set(set)) => html::set(set).map_err(not_rendered),
            (Self::Svg, Record::Run(run)) => picture(svg::run(run)),
            (Self::Svg, Record::Set(_)) => Err(no_time_axis()),
            (Self::Svg, Record::Sweep(sweep)) => {
                svg::plot(sweep, &Plot::default())?.map_err(not_rendered)
            }
            (Self::Csv | Self::CsvRuns, _) => {
                let rows = if self == Self::Csv { csv::Rows::Metrics } else { csv::Rows::Runs };
                let table = match record {
                    Record::Run(run) => csv::run(run),
                    Record::Set(set) => csv::set(set, rows),
                    Record::Sweep(sweep) => csv::sweep(sweep, rows),
                };
                table.map_err(not_rendered)
            }
            (Self::Junit, _) => junit(&[tree(record)]),
            (Self::Json, _) => {
                serde_json::to_string(record).map(|json| json + "\n").map_err(not_rendered)
            }
        }
    }

    /// Of all that a command ran. The pages within it are made from the results that were kept.
    pub(super) fn render_all(self, trees: &[Node], store: &Store) -> Result<String, Error> {
        match self {
            Self::Md => Ok(markdown::overview(trees, &mut |path| {
                Some(report_part(path, store)?.markdown())
            })),
            Self::Html => html::overview(trees, &mut |path| report_part(path, store)?.html().ok())
                .map_err(not_rendered),
            Self::Svg => Err(no_time_axis()),
            Self::Csv | Self::CsvRuns => Err(no_table().into()),
            Self::Junit => junit(trees),
            Self::Json => serde_json::to_string(&ResultLine::new(trees))
                .map(|json| json + "\n")
                .map_err(not_rendered),
        }
    }

    pub(super) fn render_limit(self, limit: &LimitRecord) -> Result<String, Error> {
        match self {
            Self::Md => Ok(markdown::limit(limit)),
            Self::Html => html::limit(limit).map_err(not_rendered),
            Self::Svg => Err(no_time_axis()),
            Self::Csv | Self::CsvRuns => Err(no_table().into()),
            Self::Junit => junit(&[limit.into()]),
            Self::Json => {
                serde_json::to_string(limit).map(|json| json + "\n").map_err(not_rendered)
            }
        }
    }

    pub(super) fn render_script(
        self,
        record: &ScriptRecord,
        store: &Store,
    ) -> Result<String, Error> {
        match self {
            Self::Json => {
                serde_json::to_string(record).map(|json| json + "\n").map_err(not_rendered)
            }
            _ => self.render_all(std::slice::from_ref(&record.tree), store),
        }
    }

    fn render_shrink(self, record: &ShrinkRecord) -> Result<String, Error> {
        match self {
            Self::Md => Ok(markdown::shrink(record)),
            Self::Html => html::shrink(record).map_err(not_rendered),
            Self::Svg => Err(no_time_axis()),
            Self::Csv | Self::CsvRuns => Err(no_table().into()),
            Self::Junit => junit(&[record.into()]),
            Self::Json => {
                serde_json::to_string(record).map(|json| json + "\n").map_err(not_rendered)
            }
        }
    }

    /// Of one run of an experiment. As JSON it is the report itself, which may be too large to hold.
    pub(super) fn render_report(self, report: &StoredReport) -> Result<Box<dyn BufRead>, Error> {
        let mut timeline = Timeline::default();
        let mut read = || report.read(|step| timeline.push(&step));
        let text = match self {
            Self::Json => return Ok(Box::new(report.open()?)),
            Self::Csv | Self::CsvRuns => return Err(no_table().into()),
            Self::Md => markdown::experiment(&read()?, &timeline),
            Self::Html => html::experiment(&read()?, &timeline).map_err(not_rendered)?,
            Self::Svg => picture(svg::experiment(&read()?, &timeline))?,
            Self::Junit => {
                let mut tree = Node::of_experiment(&read()?, &timeline);
                tree.properties.push(("report".to_owned(), report.path.display().to_string()));
                junit(&[tree])?
            }
        };
        Ok(Box::new(Cursor::new(text)))
    }
}

/// A report may replace a report, but never a file to run, as `--junit *.yaml` would.
pub(super) fn check_target(path: &Path) -> Result<(), Diagnostic> {
    let has = |name| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(name));
    let loads = || {
        Scenario::load(path, &LoadOptions::default()).is_ok()
            || Experiment::load(path, false).is_ok()
            || load_emulators(path, &Default::default()).is_ok()
    };
    if path.is_file()
        && (["yaml", "yml", "py", "tem"].into_iter().any(has) || (has("json") && loads()))
    {
        let message = format!("the report would replace {}, which is no report", path.display());
        return Err(Diagnostic::new("option.report", message)
            .with_help("name a file for the report, such as `report.xml`"));
    }
    Ok(())
}

/// `plot.png` would hold SVG, which nothing would then open.
fn check_picture_name(path: &Path) -> Result<(), Diagnostic> {
    let has = |name| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(name));
    if ["png", "pdf", "jpg", "jpeg", "eps"].into_iter().any(has) {
        let message = format!("{} would hold SVG", path.display());
        return Err(Diagnostic::new("option.report", message).with_help("end its name in .svg"));
    }
    Ok(())
}

pub(super) fn tree(record: &Record) -> Node {
    match record {
        Record::Run(run) => run.as_ref().into(),
        Record::Set(set) => set.as_ref().into(),
        Record::Sweep(sweep) => sweep.as_ref().into(),
    }
}

fn junit(trees: &[Node]) -> Result<String, Error> {
    wiretrial_report::junit::render(trees).map_err(not_rendered)
}

fn picture(rendered: Result<Option<String>, html::Error>) -> Result<String, Error> {
    rendered.map_err(not_rendered)?.ok_or_else(no_time_axis)
}

pub(super) fn no_table() -> Diagnostic {
    Diagnostic::new("option.report", "CSV is of one sweep, matrix or set, or of one run of a scenario")
        .with_help("run one file, with --repetitions if it is an experiment without a matrix; a matrix may have 10,000 combinations")
}

fn no_time_axis() -> Error {
    Diagnostic::new("option.report", "only one run of an experiment has a time axis to draw")
        .with_help("name a run's folder, such as `run-001` within a set's, or ask for `html`")
        .into()
}

pub(super) fn not_rendered(error: impl std::fmt::Display) -> Error {
    Error::Machine(Diagnostic::new("report.render", format!("cannot make the report: {error}")))
}
