//! An error as the engine's caller gets it: whose fault it is, and its text for people.

use serde::Serialize;
use wiretrial_base::Diagnostic;
use wiretrial_report::terminal;

use super::keywords::reworded;
use crate::console::plain;
use crate::exit::Exit;

/// The codes, and groups of them, that blame the call, and not a file.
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
const OF_VALUES: &[&str] = &["delay.", "impair.", "link.unknown", "value."];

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
            let is_in = |code: &str, group: &str| {
                code == group || group.ends_with('.') && code.starts_with(group)
            };
            problems.iter().all(|it| groups.iter().any(|group| is_in(&it.code, group)))
        };
        let are_unplaced = problems.iter().all(|it| it.location.is_none() && it.path.is_none());
        let fault = match exit {
            Exit::Invalid if all_are(OF_OPTIONS) => Fault::Option,
            Exit::Invalid if all_are(OF_VALUES) && are_unplaced => Fault::Option,
            Exit::Invalid if all_are(&["backend."]) => Fault::Capability,
            Exit::Invalid => Fault::Input,
            Exit::Program => Fault::Program,
            _ => Fault::Machine,
        };
        let mut problems = problems.to_vec();
        for problem in &mut problems {
            // Other messages may quote a user's file or program.
            if fault == Fault::Option {
                problem.message = reworded(&problem.message);
                if let Some(place) = problem.location.as_mut().filter(|it| it.file == "--retry") {
                    place.file = "retry".to_owned();
                }
            }
            if !matches!(fault, Fault::Input | Fault::Program) {
                problem.help = problem.help.as_deref().map(reworded);
            }
        }
        Self { fault, text: plain(terminal::diagnostics(&problems).trim_end()), problems }
    }
}
