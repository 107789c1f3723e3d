//! How a run failed, and whether another fails in the same way.

use serde_json::{Map, Value as Json, json};
use wiretrial_base::Diagnostic;
use wiretrial_record::RunRecord;
use wiretrial_stats::{Aspect, Check};

use super::draft::Draft;
use super::witness::Seen;

/// The keys of a check that are no bound.
const SUBJECT: [&str; 4] = ["name", "metric", "from", "to"];

pub(super) enum Symptom {
    /// A check on one run, with its metric's value or the reason that there is none.
    Check {
        check: Check,
        position: usize,
        reading: Result<f64, &'static str>,
    },
    Failure(Diagnostic),
}

impl Symptom {
    /// A value that misses a bound says most, and a missing value least. Only what `record` has
    /// too counts, since a run in real time may fail in another way when it is made again.
    pub(super) fn of(checks: &[Check], seen: &Seen, record: Option<&RunRecord>) -> Option<Self> {
        let has_held = |check: &Check| {
            record.is_some_and(|record| match check.for_one_run() {
                Some(_) => (record.expect.iter().flat_map(|it| &it.checks))
                    .any(|it| it.name == check.label && it.passed),
                None => record.metrics.contains_key(&check.metric),
            })
        };
        let missed = checks.iter().enumerate();
        let mut missed = missed.filter(|(_, it)| it.misses(&seen.metrics) && !has_held(it));
        let of_check = |(position, check): (usize, &Check)| Self::Check {
            check: check.clone(),
            position,
            reading: check.reading(&seen.metrics),
        };
        let was_recorded =
            |failure: &&Diagnostic| record.is_none_or(|it| is_among(failure, &it.failures));
        (missed.clone().find(|(_, check)| check.reading(&seen.metrics).is_ok()).map(of_check))
            .or_else(|| seen.failures.iter().find(was_recorded).cloned().map(Self::Failure))
            .or_else(|| missed.next().map(of_check))
    }

    /// `draft` as one run, with no check but this.
    pub(super) fn narrow(&self, draft: &Draft) -> Draft {
        let mut narrowed = draft.without_keys(&["/expect"]);
        let Self::Check { check, position, .. } = self else { return narrowed };
        // Each bound is a check of the plan, but `value` and `share` make one together.
        let written = draft.items("/expect/checks").filter_map(|(_, it)| it.as_object());
        let mut by_bound = written.flat_map(|written| {
            let bounds = written.keys().filter(|key| !SUBJECT.contains(&key.as_str()));
            bounds.filter(|key| *key != "share").map(move |_| written)
        });
        if let Some(written) = by_bound.nth(*position) {
            narrowed.0["expect"] = json!({ "checks": [for_one_run(check, written)] });
        }
        narrowed
    }

    /// `known` are the failures of the original. With any other, a run is broken in a new way.
    pub(super) fn shows_in(&self, seen: &Seen, known: &[Diagnostic]) -> bool {
        seen.failures.iter().all(|failure| is_among(failure, known))
            && match self {
                Self::Check { check, reading: original, .. } => {
                    check.misses(&seen.metrics)
                        && check.reading(&seen.metrics).err() == original.err()
                }
                Self::Failure(failure) => is_among(failure, &seen.failures),
            }
    }

    pub(super) fn value_in(&self, seen: &Seen) -> Option<f64> {
        let Self::Check { check, .. } = self else { return None };
        check.reading(&seen.metrics).ok()
    }

    /// Whether `value` is farther from the bound than the original's was.
    pub(super) fn is_worsened_by(&self, value: Option<f64>) -> bool {
        let (Self::Check { check, reading: Ok(original), .. }, Some(value)) = (self, value) else {
            return false;
        };
        let threshold = check.for_one_run().as_ref().unwrap_or(check).bound.threshold;
        (value - threshold).abs() > (original - threshold).abs()
    }
}

/// Messages hold times and counts, so only the code and the step tell failures apart.
fn is_among(failure: &Diagnostic, others: &[Diagnostic]) -> bool {
    others.iter().any(|other| (&other.code, &other.node) == (&failure.code, &failure.node))
}

/// The check that was `written`, with only what `check` asks of each run, as its `value`.
fn for_one_run(check: &Check, written: &Map<String, Json>) -> Json {
    let is_share = matches!(check.aspect, Aspect::Share { .. });
    let bound = written.get(if is_share { "value" } else { check.aspect.key() });
    let threshold = bound.and_then(Json::as_str).unwrap_or_default();
    let threshold = threshold.trim_start_matches(['<', '>', '=', ' ']);
    let sign = json!(check.for_one_run().as_ref().unwrap_or(check).bound.comparison);
    let value = format!("{} {threshold}", sign.as_str().unwrap_or_default());
    let subject = written.iter().filter(|(key, _)| SUBJECT.contains(&key.as_str()));
    let subject = subject.map(|(key, value)| (key.clone(), value.clone()));
    subject.chain([("value".to_owned(), value.into())]).collect()
}
