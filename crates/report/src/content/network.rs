//! What the links did: their steps, their losses and their queues.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wiretrial_base::Time;
use wiretrial_record::udp::{Recovery, StepKind};
use wiretrial_record::{DropCause, RunRecord, StepRecord, UdpRecord};

use super::worst;
use crate::{Table, Tone, number};

pub(crate) fn step_name(kind: StepKind) -> &'static str {
    match kind {
        StepKind::Set => "change",
        StepKind::OutageStart => "outage starts",
        StepKind::OutageEnd => "outage ends",
        StepKind::Down => "down",
        StepKind::Up => "up",
    }
}

pub(crate) fn step_text(step: &StepRecord) -> String {
    if step.changes.is_empty() { step_name(step.kind).to_owned() } else { step.changes.join(", ") }
}

/// Where packets were lost and why, most first.
pub(crate) fn losses(run: &RunRecord, limit: usize) -> Table {
    let mut places = Vec::new();
    for it in &run.directions {
        for cause in DropCause::ALL {
            let lost = it.counters.dropped_by(cause);
            if lost > 0 {
                let place = format!("{}, {} → {}", it.link, it.from, it.to);
                places.push((lost, it.counters.sent, place, cause.explanation()));
            }
        }
    }
    for UdpRecord { id, from, to, measures, .. } in &run.workloads {
        let replies = measures.echo.map_or(0, |echo| echo.refused);
        let at_the_ends = [
            (measures.refused, measures.sent, from, "refused by the sender"),
            (replies, measures.received, to, "as replies that could not be sent"),
            (measures.corrupted, measures.sent, to, "arrived with a damaged payload"),
        ];
        for (lost, of, node, why) in at_the_ends.into_iter().filter(|(lost, ..)| *lost > 0) {
            places.push((lost, of, format!("{id}, at {node}"), why));
        }
    }
    places.sort_by_key(|(lost, ..)| Reverse(*lost));
    let mut table = Table::new(["where", "lost", "of", "why"]).numeric([1, 2]);
    for (lost, sent, place, why) in places.iter().take(limit) {
        table.row([place, &number::count(*lost), &number::count(*sent), *why]);
    }
    table.out_of(places.len(), "cause")
}

pub(crate) fn directions(run: &RunRecord, limit: usize) -> Table {
    let headings = ["link", "direction", "sent", "delivered", "dropped", "duplicated", "marked"];
    let mut table = Table::new(headings).numeric(2..7);
    for it in worst(&run.directions, limit, |it| it.counters.dropped) {
        let frames = it.counters;
        let counts =
            [frames.sent, frames.delivered, frames.dropped, frames.duplicated, frames.marked];
        let names = [it.link.clone(), format!("{} → {}", it.from, it.to)];
        table.row(names.into_iter().chain(counts.map(number::count)));
    }
    table.out_of(run.directions.len(), "direction")
}

pub(crate) fn queues(run: &RunRecord, limit: usize) -> Table {
    let headings = ["link", "direction", "discipline", "passed on", "dropped", "left waiting"];
    let mut table = Table::new(headings).numeric(3..6);
    for it in worst(&run.queues, limit, |it| it.last.drops) {
        let counts = [it.last.packets, it.last.drops, it.last.backlog_packets];
        let names = [it.link.clone(), it.direction.to_string(), it.discipline.clone()];
        table.row(names.into_iter().chain(counts.map(number::count)));
    }
    table.out_of(run.queues.len(), "queue")
}

/// The steps in order, with the two directions of one event in one row.
pub(crate) fn steps(run: &RunRecord, limit: usize) -> Table {
    let alike = |one: &StepRecord, other: &StepRecord| {
        (one.applied_ns, one.kind, &one.link, &one.changes)
            == (other.applied_ns, other.kind, &other.link, &other.changes)
    };
    let groups: Vec<_> = run.events.chunk_by(alike).collect();
    let mut table = Table::new(["at", "link", "direction", "what", "source"]).numeric([0]);
    for group in groups.iter().take(limit) {
        let step = &group[0];
        let side = step.direction.filter(|_| group.iter().all(|it| it.direction == step.direction));
        let source = match (step.from_trace, step.from_model) {
            (true, _) => "trace",
            (_, true) => "model",
            _ => "timeline",
        };
        let side = side.map_or("both".to_owned(), |side| side.to_string());
        table.row([&number::time(step.applied_ns), &step.link, &side, &step_text(step), source]);
    }
    table.out_of(groups.len().saturating_add(run.events_omitted as usize), "step")
}

/// How long workloads took to deliver as before. The worst are those that did not.
pub(crate) fn recoveries(run: &RunRecord, limit: usize) -> Table {
    let all = || {
        let udp = run.workloads.iter().map(|it| (&it.id, &it.recoveries));
        let workloads = udp.chain(run.tcp.iter().map(|it| (&it.id, &it.recoveries)));
        // TCP meets both directions of one event, and recovers from the two at once.
        let event = |it: &Recovery| (it.event, it.kind, it.from_ns, it.time_ns);
        let alike = move |one: &Recovery, other: &Recovery| {
            one.link == other.link && event(one) == event(other)
        };
        workloads.flat_map(move |(id, all)| all.chunk_by(alike).map(move |same| (id, &same[0])))
    };
    let badness = |(_, it): &(_, &Recovery)| match it.baseline {
        Some(_) => it.time_ns.unwrap_or(Time::NEVER),
        None => Time::ZERO,
    };
    let changes: BTreeMap<_, _> = (run.events.iter())
        .filter(|step| step.kind == StepKind::Set)
        .map(|step| ((&step.link, step.direction, step.applied_ns), step))
        .collect();
    let mut table = Table::new(["workload", "at", "after", "recovered"]).numeric([1]);
    for (id, it) in worst(all(), limit, badness) {
        let levels = it.level.zip(it.baseline).filter(|_| it.basis == "goodput");
        let levels = levels.map_or(String::new(), |(level, baseline)| {
            format!(", {} ({} before)", number::rate(level), number::rate(baseline))
        });
        let recovered = match (it.time_ns, &it.reason) {
            (Some(Time::ZERO), _) => format!("at once{levels}").into(),
            (Some(took), _) => format!("in {}{levels}", number::time(took)).into(),
            (None, Some(reason)) => Tone::Doubtful.cell(format!("not seen: {reason}")),
            (None, None) => Tone::Doubtful.cell("not seen"),
        };
        let what = match changes.get(&(&it.link, it.direction, it.from_ns)) {
            Some(step) if it.kind == StepKind::Set => step_text(step),
            _ => step_name(it.kind).to_owned(),
        };
        let after = format!("{}: {what}", it.link);
        table.row([id.into(), number::time(it.from_ns).into(), after.into(), recovered]);
    }
    table.out_of(all().count(), "step")
}
