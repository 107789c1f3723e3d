//! Metric paths, such as `media.delay.p99`.

use wiretrial_base::{did_you_mean, quoted};
use wiretrial_network::{LinkId, Side};
use wiretrial_record::catalogue::{self, Subject};
use wiretrial_stats::Unit;

use super::network::Network;
use super::workloads::Workloads;
use crate::document::Field;
use crate::findings::{Findings, one_of};
use crate::plan::SpanSubject;

const LONGEST_READING: usize = 128;

pub(super) struct Metric {
    /// `None` for a door, which is only counted over the whole run.
    pub(super) subject: Option<SpanSubject>,
    pub(super) unit: Unit,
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
    Some(Metric { subject, unit: unit? })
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
    if let Some(hint) = did_you_mean(name, known.clone()) {
        return hint;
    }
    if kind == Subject::Program {
        return format!(
            "expected {}; or a printed metric and `.last`, `.min` or `.max`",
            one_of(known)
        );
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
