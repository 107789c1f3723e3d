//! `wiretrial compare`.

use std::path::PathBuf;

use clap::Args;
use wiretrial_base::{Diagnostic, Probability};
use wiretrial_report::{html, markdown, terminal};
use wiretrial_runner::{Allowance, Compared, Error, Question, Store, write_atomically};
use wiretrial_stats::GateOutcome;

use super::Outcome;
use super::report::{Format, check_target, json, not_rendered};
use crate::console::{Console, plain};
use crate::exit::Exit;
use crate::flags::values::{percent, quantity};

const EXAMPLES: &str = "Examples:
  wiretrial compare before after
  wiretrial compare before last --metric call.delay.p99 --fail-on-regression 5% --out comment.md";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Compare {
    /// The result before: the folder of a set or a sweep, an experiment's report, its name in the
    /// history, or `last`
    a: PathBuf,

    /// The result after
    b: PathBuf,

    /// Compare only this metric; may be repeated
    #[arg(long = "metric", value_name = "PATH")]
    metrics: Vec<String>,

    /// Exit 1 unless a regression this large is ruled out for each --metric: a share of A's mean,
    /// such as 5%, or an amount, such as 2ms or 0.5points
    #[arg(long, value_name = "SIZE", requires = "metrics", value_parser = quantity::<Allowance>)]
    fail_on_regression: Option<Allowance>,

    /// The level at which all intervals hold together [default: that of the sets]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    confidence: Option<Probability>,

    /// Give a report: md, html or json [default: as the name of --out says]
    #[arg(long, hide_possible_values = true)]
    format: Option<Format>,

    /// Write the report here, and show the summary too
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Compare {
    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        self.out.as_deref().map(check_target).transpose()?;
        let question = Question {
            metrics: self.metrics.clone(),
            allowance: self.fail_on_regression,
            level: self.confidence.map(Probability::as_f64),
        };
        let compared = store.compare([&self.a, &self.b], &question)?;
        let of_file = self.out.as_deref().map(|path| Format::of_file(path).unwrap_or(Format::Md));
        let mut report = self.format.or(of_file).map(|it| render(it, &compared)).transpose()?;
        if let Some(path) = &self.out {
            write_atomically(path, report.take().unwrap_or_default().as_bytes())?;
        }

        let summary = || match &compared {
            Compared::Loads(loads) => terminal::comparison(loads, console.width),
            Compared::Sets(sets) => terminal::differences(sets, console.width),
        };
        if console.caller.is_some() {
            let text = report.unwrap_or_else(|| plain(&summary()));
            console.emit_json(&serde_json::json!({ "type": "text", "text": text }));
            console.emit_json(&compared);
        } else if let Some(report) = report {
            console.emit(&report);
        } else if console.json {
            console.emit_json(&compared);
        } else {
            console.show(&summary());
        }
        Ok(Exit::of_verdict(match &compared {
            Compared::Loads(_) => true,
            Compared::Sets(sets) => sets.gate.iter().all(|it| it.outcome == GateOutcome::Passed),
        }))
    }
}

fn render(format: Format, compared: &Compared) -> Result<String, Error> {
    let refused =
        |message, help| Err(Diagnostic::new("option.report", message).with_help(help).into());
    match (format, compared) {
        (Format::Json, _) => json(compared),
        (Format::Md, Compared::Sets(sets)) => Ok(markdown::differences(sets)),
        (Format::Html, Compared::Sets(sets)) => html::differences(sets).map_err(not_rendered),
        (Format::Md | Format::Html, Compared::Loads(_)) => refused(
            "two single runs are compared only on the terminal or as JSON",
            "run the experiment with `--repetitions`, and compare those sets",
        ),
        _ => refused("a comparison has no report of this kind", "ask for `md`, `html` or `json`"),
    }
}
