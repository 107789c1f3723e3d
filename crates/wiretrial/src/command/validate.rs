//! `wiretrial validate`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;
use wiretrial_base::Diagnostic;
use wiretrial_format::Plan;
use wiretrial_report::{Tone, number, printable};
use wiretrial_runner::Error;

use super::Outcome;
use crate::arguments::Loading;
use crate::console::Console;
use crate::exit::Exit;

#[derive(Args)]
pub(crate) struct Validate {
    /// Scenarios, in YAML or JSON
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    loading: Loading,
}

/// Why a file gave no result, as JSON.
#[derive(Serialize)]
pub(super) struct Refusal<'a> {
    valid: bool,
    file: String,
    problems: &'a [Diagnostic],
}

impl<'a> Refusal<'a> {
    pub(super) fn new(file: &Path, error: &'a Error) -> Self {
        Self {
            valid: !matches!(error, Error::Invalid(_)),
            file: file.display().to_string(),
            problems: error.diagnostics(),
        }
    }
}

impl Validate {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let mut exit = Exit::Passed;
        for file in &self.files {
            match self.loading.load(file).map_err(Error::from) {
                Ok(scenario) => self.print(&file.display().to_string(), scenario.plan(), console),
                Err(error) if console.json => {
                    console.emit_json(&Refusal::new(file, &error));
                    exit = Exit::from(&error);
                }
                Err(error) => exit = console.fail(&error),
            }
        }
        Ok(exit)
    }

    fn print(&self, file: &str, plan: &Plan, console: &Console) {
        let (nodes, links) = (plan.topology.nodes().len(), plan.topology.links().len());
        let workloads = plan.flows.len() + plan.tcp.len() + plan.programs.len() + plan.doors.len();
        if console.json {
            return console.emit_json(&json!({
                "valid": true,
                "file": file,
                "name": plan.name,
                "duration": plan.duration.to_string(),
                "nodes": nodes,
                "links": links,
                "workloads": workloads,
                "features": plan.features,
                "hash": plan.hash,
            }));
        }
        let counts = [
            (nodes, "node"),
            (links, "link"),
            (workloads, "workload"),
            (plan.expect.checks.len(), "check"),
        ];
        let counts = counts.map(|(count, noun)| number::counted(count as u64, noun)).join(", ");
        console.show(&format!(
            "{} is {}: {}, {}, {counts}\n",
            printable(file),
            Tone::Good.paint("valid"),
            plan.name,
            plan.duration
        ));
    }
}
