//! Tells which entries `run` and `validate` refuse, and why.

use serde::Serialize;
use serde_json::Value as Json;
use wiretrial_report::printable;
use wiretrial_runner::{Entry, Error};

use crate::console::{Console, Failure};

/// The keys by which a line of JSON tells which entry it is about.
#[derive(Serialize)]
pub(crate) struct About {
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<Json>,
}

impl From<&Entry> for About {
    fn from(entry: &Entry) -> Self {
        let matrix = (!entry.matrix.is_empty()).then(|| entry.matrix.iter().cloned().collect());
        Self { file: entry.file.display().to_string(), matrix }
    }
}

/// Shows why entries were refused.
#[derive(Default)]
pub(crate) struct Refusals {
    latest: Option<Error>,
}

impl Refusals {
    pub(crate) fn show(&mut self, entry: &Entry, error: &Error, console: &Console) {
        #[derive(Serialize)]
        struct Refusal<'a> {
            #[serde(flatten)]
            failure: Failure<'a>,
            #[serde(flatten)]
            about: About,
            #[serde(skip_serializing_if = "Option::is_none")]
            experiment: Option<&'a str>,
            valid: bool,
        }
        if console.caller.is_some() {
            console.fail(error);
            return;
        }
        if console.json {
            return console.emit_json(&Refusal {
                failure: error.into(),
                about: entry.into(),
                experiment: entry.experiment.as_ref().map(|experiment| experiment.name()),
                valid: !matches!(error, Error::Invalid(_)),
            });
        }
        // All the combinations of a matrix may share one mistake.
        let latest = self.latest.replace(error.clone());
        if latest.is_none_or(|latest| latest.diagnostics() != error.diagnostics()) {
            if !entry.matrix.is_empty() {
                console.tell(&format!("{}\n", printable(&entry.to_string())));
            }
            console.warn(error.diagnostics());
        }
    }
}
