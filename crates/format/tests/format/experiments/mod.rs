//! Loads and plans experiments.

mod catalogue;
mod fields;
mod files;
mod graphs;
mod plans;
mod refusals;

use std::path::Path;
use std::sync::Arc;

use wiretrial_base::Diagnostic;
use wiretrial_format::experiment::plan::{ExperimentPlan, Step};
use wiretrial_format::experiment::{Choices, Experiment};

type Problems = Vec<Diagnostic>;

fn try_load(name: &str, text: &str) -> Result<Experiment, Problems> {
    Experiment::from_text(text, name, Path::new("no-such-folder"), false)
}

fn load(yaml: &str) -> Experiment {
    try_load("test.yaml", yaml).unwrap_or_else(|problems| panic!("{problems:#?}"))
}

fn try_plan(yaml: &str) -> Result<Arc<ExperimentPlan>, Problems> {
    try_load("test.yaml", yaml)?.plan(&Choices::default())
}

fn plan(yaml: &str) -> Arc<ExperimentPlan> {
    try_plan(yaml).unwrap_or_else(|problems| panic!("{problems:#?}\n{yaml}"))
}

/// An experiment with `nodes`, which get the ids `a`, `b` and so on, on the lines from 5, between
/// the nodes `s` and `z`.
fn sketch(nodes: &[&str]) -> String {
    let lines = ('a'..).zip(nodes).map(|(id, node)| format!("  - {{ id: {id}, type: {node} }}\n"));
    let lines: String = lines.collect();
    format!(
        "version: 9\nname: t\nnodes:\n  - {{ id: s, type: start }}\n{lines}  - {{ id: z, type: end }}\n"
    )
}

/// A [`sketch`] with edges, written as paths such as `s a:yes z, a:no z`.
fn wired(nodes: &[&str], paths: &str) -> String {
    let mut text = sketch(nodes) + "edges:\n";
    for path in paths.split(',') {
        let steps = path.split_whitespace().map(|it| it.split_once(':').unwrap_or((it, "next")));
        for pair in steps.collect::<Vec<_>>().windows(2) {
            let ((from, port), (to, _)) = (pair[0], pair[1]);
            text += &format!("  - {{ from: {from}, port: {port}, to: {to} }}\n");
        }
    }
    text
}

/// The plan of one node.
fn step(node: &str) -> Step {
    plan(&sketch(&[node])).nodes[1].step.clone()
}

/// Each as its code, node and field: `node.range a.args[2]`.
fn summary(problems: &[Diagnostic]) -> String {
    let one = |problem: &Diagnostic| {
        assert!(problem.location.is_some() && problem.help.is_some(), "{problem:#?}");
        let mut text = format!("{} {}", problem.code, problem.node.as_deref().unwrap_or_default());
        if let Some(field) = &problem.field {
            text += &format!(".{}", field.key);
            text.extend(field.index.map(|index| format!("[{index}]")));
        }
        text.trim().to_owned()
    };
    problems.iter().map(one).collect::<Vec<_>>().join(", ")
}

/// Empty for a valid experiment.
fn refusal(yaml: &str) -> String {
    summary(&try_plan(yaml).err().unwrap_or_default())
}

pub(crate) fn assert_survives_saving(experiment: &Experiment) {
    let again = try_load("saved.json", &experiment.to_text().unwrap()).unwrap();
    assert_eq!(again.to_json(), experiment.to_json());
}

const GET: &str = "http, request: { method: GET, url: 'http://127.0.0.1/' }";
const LOG: &str = "log, message: hello";
const WAIT: &str = "wait_udp, bind: '127.0.0.1:1'";
const WS: &str = "ws_connect, url: 'ws://127.0.0.1/'";
