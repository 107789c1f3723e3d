//! The parts that the output of runs, sets and replays has in common.

use indexmap::IndexMap;
use wiretrial_record::{LabHealth, ScenarioFacts};
use wiretrial_stats::Verdict;

use crate::content::verdict::Conclusion;
use crate::content::{checks, lab};
use crate::problem::Problem;
use crate::table::more;
use crate::text::wrapped;
use crate::{Table, Tone, printable};

const CHECKS_SHOWN: usize = 12;
const PROBLEMS_SHOWN: usize = 3;
const NOTES_SHOWN: usize = 5;
const PARAMS_SHOWN: usize = 6;
/// The most lines of the screen that one line of a program takes.
const QUOTED_WRAPS: usize = 3;
const INDENT: &str = "  ";

pub(super) struct Screen {
    text: String,
    /// What is left of a line after the indent.
    pub(super) width: usize,
}

impl Screen {
    pub(super) fn new(width: usize) -> Self {
        Self { text: String::new(), width: width.clamp(40, 160) - INDENT.len() }
    }

    /// Begins a part with a name, and a remark on the same line.
    pub(super) fn heading(&mut self, name: &str, remark: &str) {
        self.gap();
        let line = format!("{}  {}", Tone::Strong.paint(name), Tone::Faint.paint(remark));
        self.line(line.trim_end());
    }

    pub(super) fn title(&mut self, scenario: &ScenarioFacts, facts: &str) {
        self.heading(&scenario.name, facts);
        self.params(&scenario.params);
    }

    pub(super) fn params(&mut self, all: &IndexMap<String, String>) {
        let params = all.iter().map(|(name, value)| format!("{name}={value}"));
        let mut params: Vec<_> = params.take(PARAMS_SHOWN).collect();
        params.extend(left_out(all.len(), PARAMS_SHOWN, "parameter"));
        if !params.is_empty() {
            self.sentence("", &params.join(" "), Tone::Faint);
        }
    }

    pub(super) fn warn_if_invalid(&mut self, lab: &Option<LabHealth>) {
        if let Some(warning) = lab::warning(lab) {
            self.gap();
            self.sentence("! ", &warning, Tone::Bad);
        }
    }

    pub(super) fn lab(&mut self, lab: &Option<LabHealth>) {
        if let Some(lab) = lab {
            self.heading("Lab", "");
            self.sentence("", &lab::health(lab), Tone::Plain);
        }
    }

    /// Lines that a program wrote, each marked so that none can pass for ours.
    pub(super) fn quote(&mut self, lines: &[String]) {
        for line in lines {
            for piece in wrapped(line, self.width - INDENT.len()).iter().take(QUOTED_WRAPS) {
                self.indented(&format!("{} {piece}", Tone::Faint.paint("│")));
            }
        }
    }

    /// Adds lines that are already styled and safe.
    pub(super) fn indented(&mut self, lines: &str) {
        for line in lines.lines() {
            self.line(&format!("{INDENT}{line}"));
        }
    }

    /// Wraps `text` after `lead`, which is two columns wide or empty.
    pub(super) fn sentence(&mut self, lead: &str, text: &str, tone: Tone) {
        let hang = if lead.is_empty() { "" } else { INDENT };
        for (at, line) in wrapped(text, self.width - hang.len()).iter().enumerate() {
            self.indented(&format!("{}{}", if at == 0 { lead } else { hang }, tone.paint(line)));
        }
    }

    /// Shows a table under a heading, unless it is empty.
    pub(super) fn table(&mut self, name: &str, remark: &str, table: &Table) {
        if !table.is_empty() {
            self.heading(name, remark);
            self.indented(&table.render(self.width));
        }
    }

    /// Shows a further table under the last heading, unless it is empty.
    pub(super) fn subtable(&mut self, table: &Table) {
        if !table.is_empty() {
            self.gap();
            self.indented(&table.render(self.width));
        }
    }

    pub(super) fn notes(&mut self, name: &str, notes: &[String]) {
        if !notes.is_empty() {
            self.heading(name, "");
        }
        for note in notes.iter().take(NOTES_SHOWN) {
            self.sentence("• ", note, Tone::Plain);
        }
        self.rest(notes.len(), NOTES_SHOWN, "note");
    }

    /// A line for each check's figures, under its name if it was given one.
    pub(super) fn checks(&mut self, verdict: Option<&Verdict>) {
        let Some(Verdict { checks: all, runs, .. }) = verdict else { return };
        if all.is_empty() {
            return;
        }
        let shown = checks::shown(all, CHECKS_SHOWN);
        let mut table = Table::new([""; 4]).numeric([1]);
        for check in &shown {
            let subject =
                if checks::given_name(check).is_some() { Tone::Faint } else { Tone::Plain };
            table.row([
                subject.cell(checks::subject(check, *runs)),
                Tone::Strong.cell(checks::value(check)),
                (&check.bound).into(),
                checks::look(check.outcome).2.cell(checks::margin(check)),
            ]);
        }
        let widths = table.widths(self.width - INDENT.len());

        self.heading("Checks", "");
        for (check, row) in shown.iter().zip(&table.rows) {
            let (sign, _, tone) = checks::look(check.outcome);
            let mut lead = format!("{} ", tone.paint(sign));
            if let Some(name) = checks::given_name(check) {
                self.sentence(&lead, name, Tone::Plain);
                lead = INDENT.to_owned();
            }
            for line in table.render_row(row, &widths).lines() {
                self.indented(&format!("{lead}{line}"));
                lead = INDENT.to_owned();
            }
            // Of the others, the problem that follows tells it.
            if let Some(estimate) = checks::estimate(check).filter(|_| check.passed) {
                self.sentence(INDENT, &estimate, Tone::Faint);
            }
        }
        self.rest(all.len(), CHECKS_SHOWN, "check");
    }

    pub(super) fn problems(&mut self, problems: &[Problem]) {
        for problem in problems.iter().take(PROBLEMS_SHOWN) {
            self.gap();
            self.line(&problem.styled(self.width + INDENT.len()));
        }
        if let Some(rest) = left_out(problems.len(), PROBLEMS_SHOWN, "problem") {
            self.gap();
            self.line(&Tone::Faint.paint(&rest));
        }
    }

    /// Says how many of `total` things were not shown, if any.
    pub(super) fn rest(&mut self, total: usize, shown: usize, noun: &str) {
        if let Some(rest) = left_out(total, shown, noun) {
            self.indented(&Tone::Faint.paint(&rest));
        }
    }

    /// Ends with the verdict, on a line of its own that names what was judged.
    pub(super) fn finish(mut self, folder: Option<&str>, name: &str, end: &Conclusion) -> String {
        self.gap();
        if let Some(folder) = folder {
            self.line(&format!("{} {}", Tone::Faint.paint("Result in"), printable(folder)));
        }
        let style = end.tone.style().bold();
        let detail = printable(&format!("{name}: {}", end.detail));
        self.line(&format!("{style}{}{style:#} {detail}", end.word));
        self.text
    }

    pub(super) fn into_text(self) -> String {
        self.text
    }

    fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    fn line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
    }
}

fn left_out(total: usize, shown: usize, noun: &str) -> Option<String> {
    (total > shown).then(|| more(total - shown, noun))
}
