//! Metric paths, such as `media.delay.p99`.

use wiretrial_base::{did_you_mean, quoted};
use wiretrial_network::{LinkId, Side};
use wiretrial_record::catalogue::{self, Subject};
use wiretrial_stats::Unit;

use super::network::Network;
use super::workloads::Workloads;
use crate::document::Field;
use crate::findings::{Findings, one_of};
use crate::plan::{ExperimentWorkload, SpanSubject};
use crate::source::Span;

const LONGEST_READING: usize = 128;

pub(super) struct Metric {
    /// `None` for what is only measured over the whole run.
    pub(super) subject: Option<SpanSubject>,
    pub(super) unit: Unit,
    /// The position among the experiments of the one that it belongs to.
    pub(super) experiment: Option<usize>,
}

pub(super) fn resolve(
    field: &Field<String>,
    network: &Network,
    workloads: &Workloads,
    findings: &mut Findings,
) -> Option<Metric> {
    let (path, span) = (field.get()?, field.span());
    let Some((head, rest)) = path.split_once('.') else {
        findings
            .add(span, "metric.path", format!("{} is not the path of a metric", quoted(path)))
            .help("write `<workload>.<metric>`, such as `media.delay.p99`");
        return None;
    };
    let side_named = |name: &str| Side::BOTH.into_iter().find(|side| side.name() == name);
    let of_direction = match rest.splitn(3, '.').collect::<Vec<_>>()[..] {
        [link, side, name] => side_named(side).map(|side| (link, side, name)),
        _ => None,
    };
    let (kind, subject, name) = match (head, of_direction) {
        ("link", Some((link, side, name))) => {
            let link = LinkId(network.link_names.resolve_text(link, span, findings)? as u16);
            (Subject::Direction, Some(SpanSubject::Direction(link.direction(side))), name)
        }
        // A workload may be called `link` too.
        ("link", None) if workloads.names.position(head).is_none() => {
            findings
                .add(span, "metric.path", format!("{} is not the path of a counter", quoted(path)))
                .help("write `link.<id>.forward.<counter>` or `link.<id>.reverse.<counter>`");
            return None;
        }
        _ => {
            let position = workloads.names.resolve_text(head, span, findings)?;
            if let Some(&experiment) = workloads.experiment_at.get(&position) {
                let workload = workloads.experiments[experiment].as_ref()?;
                let unit = of_experiment(workload, rest, span, findings)?;
                return Some(Metric { subject: None, unit, experiment: Some(experiment) });
            }
            let (kind, subject) = workloads.subjects[position]?;
            (kind, subject, rest)
        }
    };
    let unit = unit_of(kind, name);
    if unit.is_none() {
        let owner = &path[..path.len() - name.len() - 1];
        let message = format!("`{owner}` has no metric {}", quoted(name));
        findings.add(span, "metric.unknown", message).help(advice(kind, name));
    }
    Some(Metric { subject, unit: unit?, experiment: None })
}

fn of_experiment(
    ExperimentWorkload { id, plan, .. }: &ExperimentWorkload,
    name: &str,
    span: Option<Span>,
    findings: &mut Findings,
) -> Option<Unit> {
    let known = plan.metric_names();
    if let Some((_, unit)) = known.iter().find(|(known, _)| known == name) {
        return Some(*unit);
    }
    let known = known.iter().map(|(known, _)| known.as_str());
    // A node's id may hold dots, so the longest that fits is meant.
    let steps = plan.nodes.iter().map(|node| node.id.as_str());
    let step = steps.clone().filter(|step| name == *step || below(step, name).is_some());
    let (message, help) = match step.max_by_key(|step| step.len()) {
        Some(step) => {
            let name = below(step, name).unwrap_or_default();
            let own = known.filter_map(|known| below(step, known));
            (format!("`{id}.{step}` has no metric {}", quoted(name)), nearest(name, own))
        }
        None => {
            let whole = known.clone().filter(|known| !known.contains('.'));
            let hint = findings.hint(name, known);
            let hint = hint.or_else(|| findings.hint(first_part(name), steps.clone()));
            let help = hint.unwrap_or_else(|| {
                format!("expected {}; or a metric of the node {}", one_of(whole), one_of(steps))
            });
            (format!("`{id}` has no metric or node {}", quoted(first_part(name))), help)
        }
    };
    findings.add(span, "metric.unknown", message).help(help);
    None
}

/// What follows `prefix` and a dot in `path`.
fn below<'a>(prefix: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(prefix)?.strip_prefix('.')
}

fn unit_of(kind: Subject, name: &str) -> Option<Unit> {
    let listed = catalogue::names(kind).into_iter().find(|(known, _)| known == name);
    let is_reading = kind == Subject::Program && is_reading(name);
    listed.map(|(_, unit)| unit).or(is_reading.then_some(Unit::Number))
}

/// Whether `name` has the shape of a metric that a program prints.
pub(super) fn is_reading(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(reading, figure)| {
        matches!(figure, "last" | "min" | "max")
            && (1..=LONGEST_READING).contains(&reading.chars().count())
            && !reading.contains(char::is_control)
    })
}

fn advice(kind: Subject, name: &str) -> String {
    if kind == (Subject::Udp { echo: false })
        && unit_of(Subject::Udp { echo: true }, name).is_some()
    {
        return "give the workload `echo: true`".to_owned();
    }
    let known = catalogue::names(kind);
    let known = known.iter().map(|(known, _)| known.as_str());
    if kind == Subject::Program && did_you_mean(name, known.clone()).is_none() {
        return format!(
            "expected {}; or a printed metric and `.last`, `.min` or `.max`",
            one_of(known)
        );
    }
    nearest(name, known)
}

/// The name in `known` that `name` is a slip for, or else those of its group, or else the groups.
fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    if let Some(hint) = did_you_mean(name, known.clone()) {
        return hint;
    }
    let group = |path| first_part(path) == first_part(name);
    let mut related: Vec<_> = known.clone().filter(|known| group(known)).collect();
    if related.is_empty() {
        related = known.map(first_part).collect();
        related.dedup();
    }
    format!("expected {}", one_of(related))
}

fn first_part(path: &str) -> &str {
    path.split_once('.').map_or(path, |(first, _)| first)
}
