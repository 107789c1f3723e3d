//! Of the commands on kept results.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wiretrial_record::Backend;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RunsArguments {
    /// Only the runs of the experiment with this name.
    pub(crate) name: Option<String>,
    /// By default 50, and at most 500.
    pub(crate) limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CompareArguments {
    /// The result before, by its name in the history.
    pub(crate) a: String,
    /// The one after.
    pub(crate) b: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct HistoryQuery {
    /// The `next` of the page before. Without it, the newest results.
    pub(crate) after: Option<String>,
    /// By default 50, and at most 500.
    pub(crate) limit: Option<usize>,
    /// Only results with this in their `name`, whatever its case.
    pub(crate) text: Option<String>,
    pub(crate) kind: Option<ResultKind>,
    pub(crate) outcome: Option<ResultOutcome>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct HistoryPage {
    /// Newest first.
    pub(crate) entries: Vec<HistoryRow>,
    /// Null once the oldest result has been looked at. A search reads only so many results at a
    /// time, so its page may be short or empty though this is set: ask on until there are enough.
    pub(crate) next: Option<String>,
    /// How many results are kept, whatever the filter.
    pub(crate) total: usize,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct HistoryRow {
    /// Its name in the history. `/api/reports/<id>` is its report as a page.
    pub(crate) id: String,
    pub(crate) kind: ResultKind,
    /// Of the experiment, scenario or script.
    pub(crate) name: String,
    /// RFC 3339, in UTC.
    pub(crate) started_at: String,
    pub(crate) outcome: ResultOutcome,
    pub(crate) backend: Backend,
    /// In decimal, since a scenario's may be too large for JavaScript. A script has none.
    pub(crate) seed: Option<String>,
    /// More than 1 in a set.
    pub(crate) runs: u64,
    /// Of its JSON record, for `/api/files`.
    pub(crate) path: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ResultKind {
    /// One run of an experiment.
    Experiment,
    /// One run of a scenario.
    Scenario,
    /// Repeated runs of either.
    Set,
    Script,
    Limit,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ResultOutcome {
    Passed,
    Failed,
    Undecided,
    Interrupted,
}
