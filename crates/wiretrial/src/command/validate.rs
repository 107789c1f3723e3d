//! `wiretrial validate`.

use clap::Args;
use serde::Serialize;
use serde_json::json;
use wiretrial_base::quoted;
use wiretrial_format::experiment::ProfileIssue;
use wiretrial_format::experiment::plan::ExperimentPlan;
use wiretrial_report::{Tone, number, printable};
use wiretrial_runner::{Batch, Entry, Job, Script, Work};

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;
use crate::flags::inputs::Inputs;
use crate::refusals::{About, Refusals};

#[derive(Args)]
pub(crate) struct Validate {
    #[command(flatten)]
    inputs: Inputs,
}

impl Validate {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let mut request = self.inputs.request(console)?;
        request.options.only_validates = true;
        let mut batch = Batch::new(request)?;
        self.inputs.given().try_for_each(|flag| flag.check(batch.contents()))?;
        let (mut exit, mut refusals) = (Exit::Passed, Refusals::default());
        for (entry, work) in batch.entries() {
            match work {
                Ok(Work::Scenario(job)) => scenario(&entry, &job, console),
                Ok(Work::Experiment(job)) => experiment(&entry, job.plan(), console),
                Ok(Work::ExperimentSet(set)) => experiment(&entry, set.job().plan(), console),
                Ok(Work::Sweep(_)) => unreachable!("each combination is an entry of its own here"),
                Ok(Work::Script(loaded)) => script(&entry, &loaded, console),
                Err(error) => {
                    refusals.show(&entry, &error, console);
                    exit = exit.max(Exit::from(&error));
                }
            }
        }
        Ok(exit)
    }
}

fn scenario(entry: &Entry, job: &Job, console: &Console) {
    let plan = job.plan();
    let (nodes, links) = (plan.topology.nodes().len(), plan.topology.links().len());
    let workloads = plan.flows.len()
        + plan.tcp.len()
        + plan.programs.len()
        + plan.doors.len()
        + plan.experiments.len()
        + plan.emulators.len();
    let facts = json!({
        "name": plan.name,
        "duration": plan.duration.to_string(),
        "nodes": nodes,
        "links": links,
        "workloads": workloads,
        "features": plan.features,
        "hash": plan.hash,
    });
    let checks = plan.expect.checks.len();
    let counts = [(nodes, "node"), (links, "link"), (workloads, "workload"), (checks, "check")];
    let advice = if job.needs_repetitions() { "; run it with `--repetitions`" } else { "" };
    let words = format!("{}, {}, {}{advice}", plan.name, plan.duration, counted(&counts));
    approve(entry, facts, &words, console);
}

/// What is wrong with the profiles that were not chosen is only a warning.
fn experiment(entry: &Entry, plan: &ExperimentPlan, console: &Console) {
    let issues = entry.profile_issues();
    let listed = issues.iter().map(|it| json!({ "profile": it.profile, "error": it.error }));
    let facts = json!({ "experiment": plan.name, "profile_issues": Vec::from_iter(listed) });
    let counts = [(plan.nodes.len(), "node"), (plan.secrets.len(), "secret")];
    let words = format!("{}, {}", plan.name, counted(&counts));
    approve(entry, facts, &words, console);
    for ProfileIssue { profile, error } in issues {
        let warning = format!("the profile {} would not run: {error}", quoted(&profile));
        console.tell(&format!("{}: {}\n", Tone::Doubtful.paint("warning"), printable(&warning)));
    }
}

fn script(entry: &Entry, script: &Script, console: &Console) {
    let words = script.size().map_or("a job".to_owned(), |(containers, sections)| {
        counted(&[(containers, "container"), (sections, "section")])
    });
    approve(entry, json!({ "script": script.name() }), &words, console);
}

fn counted(counts: &[(usize, &str)]) -> String {
    let each = counts.iter().map(|&(count, noun)| number::counted(count as u64, noun));
    each.collect::<Vec<_>>().join(", ")
}

fn approve(entry: &Entry, facts: impl Serialize, words: &str, console: &Console) {
    #[derive(Serialize)]
    struct Approval<Facts> {
        valid: bool,
        #[serde(flatten)]
        about: About,
        #[serde(flatten)]
        facts: Facts,
    }
    if console.json {
        return console.emit_json(&Approval { valid: true, about: entry.into(), facts });
    }
    let (entry, valid) = (printable(&entry.to_string()), Tone::Good.paint("valid"));
    console.show(&format!("{entry} is {valid}: {}\n", printable(words)));
}
