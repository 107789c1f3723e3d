//! An error as the engine's caller gets it: whose fault it is, and its text for people.

use serde::Serialize;
use wiretrial_base::Diagnostic;
use wiretrial_report::terminal;

use super::keywords::reworded;
use crate::console::plain;
use crate::exit::Exit;

/// The starts of the codes that blame the call, and not a file.
const OF_OPTIONS: &[&str] = &[
    "option.",
    "matrix.",
    "retry.",
    "replay.run",
    "run.too_many",
    "run.limit_range",
    "store.occupied",
];

/// Those that a file can earn too. They blame the call where they point to no place in one.
const OF_LINK_FLAGS: &[&str] = &["delay.", "impair.", "value."];

#[derive(Serialize)]
#[serde(tag = "type", rename = "error")]
pub(crate) struct Explained {
    fault: Fault,
    text: String,
    problems: Vec<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Fault {
    Input,
    Option,
    Capability,
    Machine,
    Program,
}

impl Explained {
    pub(crate) fn new(exit: Exit, problems: &[Diagnostic]) -> Self {
        let all_are = |groups: &[&str]| {
            problems.iter().all(|it| groups.iter().any(|group| it.code.starts_with(group)))
        };
        let are_unplaced = problems.iter().all(|it| it.location.is_none() && it.path.is_none());
        let fault = match exit {
            Exit::Invalid if all_are(OF_OPTIONS) => Fault::Option,
            Exit::Invalid if all_are(OF_LINK_FLAGS) && are_unplaced => Fault::Option,
            Exit::Invalid if all_are(&["backend."]) => Fault::Capability,
            Exit::Invalid => Fault::Input,
            Exit::Program => Fault::Program,
            _ => Fault::Machine,
        };
        let mut problems = problems.to_vec();
        for problem in problems.iter_mut().filter(|_| fault != Fault::Input) {
            problem.message = reworded(&problem.message);
            problem.help = problem.help.as_deref().map(reworded);
        }
        Self { fault, text: plain(terminal::diagnostics(&problems).trim_end()), problems }
    }
}
