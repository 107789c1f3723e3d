//! Checks.

use std::collections::BTreeSet;

use wiretrial_base::{Probability, Time, quoted};
use wiretrial_record::catalogue::spanned_path;
use wiretrial_stats::{Aspect, Bound, Check, Confidence, Unit};

use super::metric::{self, Metric};
use super::network::Network;
use super::workloads::Workloads;
use super::{Locate, bound};
use crate::document::{self, Field};
use crate::findings::Findings;
use crate::plan::{Expect, Span, SpanSubject};

const USUAL_LEVEL: Probability = Probability::from_percent(95);

pub(super) struct Checker<'a, 'b> {
    pub(super) written: &'a document::Expect,
    pub(super) network: &'a Network<'a>,
    pub(super) workloads: &'a mut Workloads<'b>,
    pub(super) duration: Option<Time>,
    pub(super) locate: Locate<'a>,
}

/// One bound of a check, and where it is written.
type Written<'a> = (Aspect, Bound, &'a Field<String>);

impl Checker<'_, '_> {
    pub(super) fn plan(mut self, findings: &mut Findings) -> Expect {
        let document::Expect { repetitions, statistic, confidence, checks } = self.written;
        if confidence.copied() == Some(Probability::ALWAYS) {
            findings
                .add(confidence.span(), "value.range", "`confidence` must be below 100%")
                .help("no number of runs gives certainty; try `99%`");
        }
        let mut expect = Expect {
            repetitions: repetitions.copied(),
            statistic: statistic.copied().filter(|it| *it != Confidence::default().statistic),
            confidence: confidence
                .copied()
                .filter(|it| *it != USUAL_LEVEL)
                .map(Probability::as_f64),
            ..Expect::default()
        };
        let mut labels = BTreeSet::new();
        for field in checks.fields() {
            let first = expect.checks.len();
            self.add(field, &mut expect, findings);
            let added = &expect.checks[first..];
            if let Some(check) = added.iter().find(|check| !labels.insert(check.label.clone())) {
                let message = format!("there is already a check called {}", quoted(&check.label));
                let span = field.get().and_then(|check| check.name.span()).or(field.span());
                findings
                    .add(span, "name.repeated", message)
                    .help("give each check a `name` of its own");
            }
        }
        expect
    }

    fn add(
        &mut self,
        field: &Field<document::Check>,
        expect: &mut Expect,
        findings: &mut Findings,
    ) -> Option<()> {
        let check = field.get()?;
        if check
            .name
            .get()
            .is_some_and(|name| name.contains(char::is_control) || name.trim().is_empty())
        {
            findings
                .add(check.name.span(), "check.name", "a check's name is one line of text")
                .help("write some words, without line breaks or tabs");
        }
        let metric = metric::resolve(&check.metric, self.network, self.workloads, findings);
        let bounds = self.bounds(field, metric.as_ref().map(|metric| metric.unit), findings);
        let time =
            super::time_span(["from", "to"], &check.from, &check.to, self.duration, findings);
        let (Metric { subject, unit, experiment }, mut path) =
            (metric?, check.metric.get()?.clone());

        let name = path.split_once('.')?.1;
        let is_about_exit = matches!(name, "exit_code" | "succeeded");
        let is_of_whole_run =
            matches!(subject, Some(SpanSubject::Program(_))) && !metric::is_reading(name);
        match subject {
            Some(SpanSubject::Program(position)) if is_about_exit => {
                self.workloads.programs[position].iter_mut().for_each(|it| it.may_fail = true);
            }
            Some(SpanSubject::Direction(direction)) if !expect.directions.contains(&direction) => {
                expect.directions.push(direction);
            }
            _ => {}
        }
        if let Some(position) = experiment.filter(|_| name == "passed" || check.share.is_written())
        {
            self.workloads.experiments[position].iter_mut().for_each(|it| it.may_fail = true);
        }
        let limit = check.from.or(&check.to);
        if limit.is_written() {
            if is_of_whole_run || subject.is_none() {
                let message = format!("`{path}` cannot be limited to a span of time");
                findings
                    .add(limit.span(), "check.span", message)
                    .help("it is only measured over the whole run: remove `from` and `to`");
            }
            let span = Span { subject: subject?, time: time? };
            path = spanned_path(&path, &span.time);
            if !expect.spans.contains(&span) {
                expect.spans.push(span);
            }
        }

        let bounds = bounds?;
        let several = bounds.len() > 1;
        for (aspect, bound, written) in bounds {
            let label = match (check.name.get(), &aspect) {
                (Some(name), _) if several => format!("{name} ({})", aspect.key()),
                (Some(name), _) => name.clone(),
                (None, Aspect::Share { each }) => {
                    format!("{path} value {} share {}", each.text, bound.text)
                }
                (None, _) => format!("{path} {} {}", aspect.key(), bound.text),
            };
            let location = (self.locate)(written.span());
            expect.checks.push(Check {
                label,
                metric: path.clone(),
                unit,
                aspect,
                bound,
                location,
            });
        }
        Some(())
    }

    fn bounds<'c>(
        &self,
        field: &'c Field<document::Check>,
        unit: Option<Unit>,
        findings: &mut Findings,
    ) -> Option<Vec<Written<'c>>> {
        let check = field.get()?;
        let mut keys = vec![
            (Aspect::Value, &check.value),
            (Aspect::Mean, &check.mean),
            (Aspect::Median, &check.median),
            (Aspect::Min, &check.min),
            (Aspect::Max, &check.max),
            (Aspect::Ci95Low, &check.ci95_low),
            (Aspect::Ci95High, &check.ci95_high),
            (Aspect::CiLow, &check.ci_low),
            (Aspect::CiHigh, &check.ci_high),
        ];
        keys.retain(|(_, key)| key.is_written());
        if check.share.is_written() && !check.value.is_written() {
            findings
                .add(check.share.span(), "key.missing", "`share` needs `value`")
                .help("`value` is what a run must meet, and `share` how many runs must");
        } else if keys.is_empty() {
            findings
                .add(field.span(), "key.missing", "this check has no bound")
                .help("add one, such as `value: \"< 150ms\"`");
        }
        super::all(keys.into_iter().map(|(aspect, key)| {
            let bound = bound::read(key, unit, findings);
            if aspect == Aspect::Value && check.share.is_written() {
                let share = bound::read(&check.share, Some(Unit::Ratio), findings)?;
                return Some((Aspect::Share { each: bound? }, share, &check.share));
            }
            self.check_level(aspect.key(), key, findings);
            Some((aspect, bound?, key))
        }))
    }

    fn check_level(&self, key: &str, bound: &Field<String>, findings: &mut Findings) {
        let level = self.written.confidence.copied().filter(|level| *level != USUAL_LEVEL);
        if let (Some(end), Some(level)) = (key.strip_prefix("ci95-"), level) {
            let message =
                format!("`{key}` is an end of the 95% interval, but `confidence` is {level}");
            findings.add(bound.span(), "check.level", message).help(format!("write `ci-{end}`"));
        }
    }
}
