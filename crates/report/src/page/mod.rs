//! A whole report, laid out once for Markdown and HTML.

mod charts;
mod differences;
mod experiment;
mod hosted;
mod limit;
mod load;
mod looks;
mod run;
mod set;
mod shrink;
mod sweep;
pub(crate) mod sweep_plots;

use wiretrial_record::{LabHealth, Provenance, ScenarioFacts};
use wiretrial_stats::Verdict;

pub use self::sweep::Plot;
use crate::content::verdict::Conclusion;
use crate::content::{checks, lab};
use crate::plot::{Chart, EstimatePlot, Forest, HeatMap, Waterfall};
use crate::problem::Problem;
use crate::table::more;
use crate::{Table, Tone, printable};

/// The most rows of a table. The record has the rest.
const ROWS: usize = 1000;
/// A longer table is folded away.
const ROWS_UNFOLDED: usize = 25;
const PROBLEMS_SHOWN: usize = 20;
/// A report depends on its record alone, which does not know where it is kept.
const REPLAY: &str = "wiretrial replay <result folder>";

/// All of its text is printable, but none is escaped.
pub(crate) struct Page {
    pub(crate) title: String,
    pub(crate) subtitle: String,
    pub(crate) conclusion: Conclusion,
    pub(crate) sections: Vec<Section>,
}

pub(crate) struct Section {
    pub(crate) title: String,
    pub(crate) blocks: Vec<Block>,
}

pub(crate) enum Block {
    /// Sentences, in which backticks mark code.
    Remark(String),
    Notes(Vec<String>),
    /// With a summary, it is folded away behind that.
    Table(Table, Option<String>),
    /// Lines whose spacing matters.
    Listing(String, Tone),
    Charts(Vec<Chart>),
    Estimates(Vec<EstimatePlot>),
    Maps(Vec<HeatMap>),
    Waterfall(Waterfall),
    Forest(Forest),
}

impl Page {
    fn new(name: &str, subtitle: String, conclusion: Conclusion) -> Self {
        let conclusion = Conclusion { detail: printable(&conclusion.detail), ..conclusion };
        Self {
            title: printable(name),
            subtitle: printable(&subtitle),
            conclusion,
            sections: Vec::new(),
        }
    }

    /// Adds a section, unless there is nothing in it but remarks.
    fn section(&mut self, title: &str, blocks: impl IntoIterator<Item = Block>) {
        let blocks: Vec<_> = blocks.into_iter().filter(|block| !block.is_empty()).collect();
        if blocks.iter().any(|block| !matches!(block, Block::Remark(_))) {
            self.sections.push(Section { title: printable(title), blocks });
        }
    }

    fn warn_if_invalid(&mut self, lab: &Option<LabHealth>) {
        self.section("Lab", [Block::notes(lab::warning(lab))]);
    }

    fn judgement(&mut self, verdict: Option<&Verdict>, problems: &[Problem], notes: &[String]) {
        let listings = problems.iter().take(PROBLEMS_SHOWN).map(|problem| {
            Block::Listing(
                problem.plain(),
                if problem.doubtful { Tone::Doubtful } else { Tone::Bad },
            )
        });
        let rest = (problems.len() > PROBLEMS_SHOWN)
            .then(|| Block::remark(&more(problems.len() - PROBLEMS_SHOWN, "problem")));
        self.section("Checks", verdict.map(|it| Block::table(check_table(it), "checks")));
        self.section("Problems", listings.chain(rest));
        self.section("Notes", [Block::notes(notes)]);
    }

    /// Where the result comes from, after the `first` facts.
    fn facts(
        &mut self,
        first: &[(&str, String)],
        lab: &Option<LabHealth>,
        (hashed, scenario): (&str, &ScenarioFacts),
        made: &Provenance,
    ) {
        let mut table = Table::new([""; 2]);
        let mut fact = |name: &str, value: &str| table.row([Tone::Faint.cell(name), value.into()]);
        first.iter().for_each(|(name, value)| fact(name, value));
        for (name, value) in &scenario.params {
            fact(&format!("parameter {name}"), value);
        }
        for (link, profile) in scenario.profiles.iter().take(ROWS_UNFOLDED) {
            fact(&format!("profile of {link}"), profile);
        }
        fact("backend", made.backend.name());
        if let Some(lab) = lab {
            fact("lab", &lab::health(lab));
            fact("TCP buffers", &format!("up to {}", crate::number::bytes(lab.tcp_buffer_bytes)));
        }
        fact("started", &made.started_at);
        fact("made by", &format!("wiretrial {} on {}", made.wiretrial, made.platform));
        fact(&format!("{hashed} hash"), &scenario.hash);
        let total = table.rows.len() + scenario.profiles.len().saturating_sub(ROWS_UNFOLDED);
        self.section("Facts", [Block::Table(table.out_of(total, "profile"), None)]);
    }
}

impl Block {
    fn remark(text: &str) -> Self {
        Self::Remark(printable(text))
    }

    fn notes(notes: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Notes(notes.into_iter().map(|note| printable(note.as_ref())).collect())
    }

    /// Folded if it is long.
    fn table(table: Table, things: &str) -> Self {
        if table.rows.len() > ROWS_UNFOLDED {
            Self::folded(table, things)
        } else {
            Self::Table(table, None)
        }
    }

    fn folded(table: Table, things: &str) -> Self {
        let summary = format!("Show {things} ({})", crate::number::count(table.rows.len() as u64));
        Self::Table(table, Some(summary))
    }

    pub(crate) fn is_picture(&self) -> bool {
        !matches!(self, Self::Remark(_) | Self::Notes(_) | Self::Table(..) | Self::Listing(..))
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Remark(text) | Self::Listing(text, _) => text.is_empty(),
            Self::Notes(notes) => notes.is_empty(),
            Self::Table(table, _) => table.is_empty(),
            Self::Charts(charts) => charts.is_empty(),
            Self::Estimates(plots) => plots.is_empty(),
            Self::Maps(maps) => maps.is_empty(),
            Self::Waterfall(_) => false,
            Self::Forest(forest) => forest.is_empty(),
        }
    }
}

fn check_table(Verdict { checks: all, runs, .. }: &Verdict) -> Table {
    let mut table = Table::new(["result", "check", "value", "bound", "margin"]).numeric(2..5);
    for check in checks::shown(all, ROWS) {
        let (sign, word, tone) = checks::look(check.outcome);
        let (name, subject) = match checks::given_name(check) {
            Some(name) => (name.to_owned(), Some(checks::subject(check, *runs))),
            None => (checks::subject(check, *runs), None),
        };
        let detail: Vec<_> = subject.into_iter().chain(checks::estimate(check)).collect();
        table.row([
            tone.cell(format!("{sign}\u{a0}{word}")),
            Tone::Plain.cell(name).with_detail(&detail.join(": ")),
            Tone::Strong.cell(checks::value(check)),
            (&check.bound).into(),
            tone.cell(checks::margin(check)),
        ]);
    }
    table.out_of(all.len(), "check")
}
