//! An error as the engine's caller gets it: whose fault it is, and its text for people.

use serde::Serialize;
use wiretrial_base::Diagnostic;
use wiretrial_report::terminal;

use crate::exit::Exit;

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
        let fault = match exit {
            Exit::Invalid if all_are(&["option.", "matrix."]) => Fault::Option,
            Exit::Invalid if all_are(&["backend."]) => Fault::Capability,
            Exit::Invalid => Fault::Input,
            Exit::Program => Fault::Program,
            _ => Fault::Machine,
        };
        let problems = problems.to_vec();
        let text = anstream::adapter::strip_str(&terminal::diagnostics(&problems)).to_string();
        Self { fault, text: text.trim_end().to_owned(), problems }
    }
}
