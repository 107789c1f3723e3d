//! The kinds of report, and how each kind of result becomes one.

use std::io::{BufRead, Cursor};
use std::path::Path;

use clap::ValueEnum;
use serde::Serialize;
use wiretrial_base::Diagnostic;
use wiretrial_record::experiment::Timeline;
use wiretrial_record::tree::{Node, ResultLine};
use wiretrial_record::{LimitRecord, ScriptRecord, ShrinkRecord};
use wiretrial_report::{Plot, csv, html, markdown, svg};
use wiretrial_runner::{Error, Record, Store, StoredReport};
use wiretrial_server::report_part;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[value(alias = "markdown")]
    Md,
    Html,
    Svg,
    Junit,
    Json,
    Csv,
    CsvRuns,
}

impl Format {
    pub(crate) fn of_file(path: &Path) -> Option<Self> {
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

    pub(crate) fn render(self, record: &Record) -> Result<String, Error> {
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
            (Self::Json, _) => json(record),
        }
    }

    /// Of all that a command ran. The pages within it are made from the results that were kept.
    pub(crate) fn render_all(self, trees: &[Node], store: &Store) -> Result<String, Error> {
        match self {
            Self::Md => Ok(markdown::overview(trees, &mut |path| {
                Some(report_part(path, store)?.markdown())
            })),
            Self::Html => html::overview(trees, &mut |path| report_part(path, store)?.html().ok())
                .map_err(not_rendered),
            Self::Svg => Err(no_time_axis()),
            Self::Csv | Self::CsvRuns => Err(no_table().into()),
            Self::Junit => junit(trees),
            Self::Json => json(&ResultLine::new(trees)),
        }
    }

    pub(crate) fn render_limit(self, limit: &LimitRecord) -> Result<String, Error> {
        match self {
            Self::Md => Ok(markdown::limit(limit)),
            Self::Html => html::limit(limit).map_err(not_rendered),
            Self::Svg => Err(no_time_axis()),
            Self::Csv | Self::CsvRuns => Err(no_table().into()),
            Self::Junit => junit(&[limit.into()]),
            Self::Json => json(limit),
        }
    }

    pub(crate) fn render_script(
        self,
        record: &ScriptRecord,
        store: &Store,
    ) -> Result<String, Error> {
        match self {
            Self::Json => json(record),
            _ => self.render_all(std::slice::from_ref(&record.tree), store),
        }
    }

    pub(super) fn render_shrink(self, record: &ShrinkRecord) -> Result<String, Error> {
        match self {
            Self::Md => Ok(markdown::shrink(record)),
            Self::Html => html::shrink(record).map_err(not_rendered),
            Self::Svg => Err(no_time_axis()),
            Self::Csv | Self::CsvRuns => Err(no_table().into()),
            Self::Junit => junit(&[record.into()]),
            Self::Json => json(record),
        }
    }

    /// Of one run of an experiment. As JSON it is the report itself, which may be too large to hold.
    pub(crate) fn render_report(self, report: &StoredReport) -> Result<Box<dyn BufRead>, Error> {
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

pub(crate) fn tree(record: &Record) -> Node {
    match record {
        Record::Run(run) => run.as_ref().into(),
        Record::Set(set) => set.as_ref().into(),
        Record::Sweep(sweep) => sweep.as_ref().into(),
    }
}

pub(crate) fn json(value: &impl Serialize) -> Result<String, Error> {
    serde_json::to_string(value).map(|json| json + "\n").map_err(not_rendered)
}

fn junit(trees: &[Node]) -> Result<String, Error> {
    wiretrial_report::junit::render(trees).map_err(not_rendered)
}

fn picture(rendered: Result<Option<String>, html::Error>) -> Result<String, Error> {
    rendered.map_err(not_rendered)?.ok_or_else(no_time_axis)
}

pub(crate) fn no_format(path: &Path) -> Diagnostic {
    let message = format!("{} does not say which kind of report to write", path.display());
    Diagnostic::new("option.report", message).with_help("end its name in .html, .md, .xml or .json")
}

pub(crate) fn no_table() -> Diagnostic {
    Diagnostic::new("option.report", "CSV is of one sweep, matrix or set, or of one run of a scenario")
        .with_help("run one file, with --repetitions if it is an experiment without a matrix; a matrix may have 10,000 combinations")
}

fn no_time_axis() -> Error {
    Diagnostic::new("option.report", "only one run of an experiment has a time axis to draw")
        .with_help("name a run's folder, such as `run-001` within a set's, or ask for `html`")
        .into()
}

pub(crate) fn not_rendered(error: impl std::fmt::Display) -> Error {
    Error::Machine(Diagnostic::new("report.render", format!("cannot make the report: {error}")))
}
