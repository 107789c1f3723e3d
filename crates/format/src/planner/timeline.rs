//! Turns the timeline's events into steps, and plays them through to check every state on the way.

use wiretrial_base::Time;
use wiretrial_network::{Action, LinkId, Side, Step, StepSource};

use super::direction::{Change, Direction, TableOfLink};
use super::link::LinkDraft;
use super::network::Network;
use crate::document::{Event, Field, List};
use crate::findings::Findings;
use crate::source::Span;

const MOST_COPIES: u64 = 10_000;
const MOST_IN_ALL: usize = 1_000_000;

enum Deed {
    Set([Change; 2]),
    Outage(Time, [bool; 2]),
    Down,
    Up,
}

/// An event that is sound by itself.
struct Planned {
    source: StepSource,
    link: LinkId,
    deed: Deed,
    /// Where the deed is written.
    span: Option<Span>,
}

/// A link while the timeline plays.
#[derive(Default)]
struct LinkState {
    directions: [Direction; 2],
    outage_until: [Time; 2],
    down: bool,
    /// One of its events is missing or wrong, so its state tells nothing.
    in_doubt: bool,
}

pub(super) fn plan(
    events: &Field<List<Event>>,
    network: &mut Network,
    duration: Option<Time>,
    findings: &mut Findings,
) -> Vec<Step> {
    let state = |link: &Option<LinkDraft>| LinkState {
        directions: link.as_ref().map(|link| link.directions.clone()).unwrap_or_default(),
        ..LinkState::default()
    };
    let mut states: Vec<_> = network.links.iter().map(state).collect();
    let mut all_in_doubt = events.is_refused();
    let mut planned = Vec::new();
    let mut due = Vec::new();
    for (position, field) in (0..).zip(events.fields()) {
        let Some(event) = field.get() else {
            all_in_doubt = true;
            continue;
        };
        let link = network.link(&event.link, findings);
        let draft = link.and_then(|link| network.links[link.index()].as_mut());
        let deed = deed(event, field.span(), draft, findings);
        match (link, deed, times(event, duration, findings)) {
            (Some(link), Some((deed, span)), Some(times)) => {
                due.extend(times.map(|at| (at, planned.len())));
                let is_live = event.live.copied() == Some(true);
                let source =
                    if is_live { StepSource::Live } else { StepSource::Timeline }(position);
                planned.push(Some(Planned { source, link, deed, span }));
            }
            _ if event.outage.is_written() => {}
            (Some(link), ..) => states[link.index()].in_doubt = true,
            (None, ..) => all_in_doubt = true,
        }
        if due.len() > MOST_IN_ALL {
            let message = format!("with its repeats the timeline has over {MOST_IN_ALL} events");
            findings.add(field.span(), "limit.events", message).help("use a `periodic` link model");
            return Vec::new();
        }
    }
    for (state, link) in states.iter_mut().zip(&network.links) {
        state.in_doubt |= all_in_doubt;
        link.iter()
            .filter(|_| !state.in_doubt)
            .for_each(|it| it.report_queues_without_rate(findings));
    }

    due.sort_unstable();
    let mut steps = Vec::new();
    for (at, index) in due {
        let (Some(event), Some(duration)) = (&planned[index], duration) else { continue };
        let problems = findings.len();
        states[event.link.index()].play(event, at, duration, findings);
        event.add_steps(at, &mut steps);
        if findings.len() > problems {
            // Its other copies would only repeat the fault.
            planned[index] = None;
        }
    }
    steps.sort_by_key(|step| (step.at, !matches!(step.action, Action::OutageEnd(_))));
    steps
}

fn deed(
    event: &Event,
    span: Option<Span>,
    link: Option<&mut LinkDraft>,
    findings: &mut Findings,
) -> Option<(Deed, Option<Span>)> {
    let Event { set, outage, direction, down, up, .. } = event;
    let actions =
        [set.presence("set"), outage.presence("outage"), down.presence("down"), up.presence("up")];
    let action = super::exactly_one("an event", &actions, span, findings)?;
    super::check_direction_has_outage(direction, outage.is_written(), findings);
    let deed = if set.is_written() {
        let unknown = [TableOfLink::Refused, TableOfLink::Refused];
        let tables = link.as_ref().map_or(&unknown, |link| &link.tables);
        Deed::Set(Change::of_set(set, tables, findings))
    } else if outage.is_written() {
        Deed::Outage(outage.copied()?, direction.get()?.sides())
    } else if down.or(up).copied()? {
        if down.is_written() { Deed::Down } else { Deed::Up }
    } else {
        let message = format!("`{}` can only be `true`", action.name);
        findings.add(action.span, "value.range", message).help("write `down: true` or `up: true`");
        return None;
    };

    let link = link?;
    let is_claimed = match &deed {
        Deed::Set(changes) => {
            Side::BOTH.into_iter().for_each(|side| link.note_rate(side, &changes[side.index()]));
            let mut sides = changes.iter().zip(&link.claims.keys);
            sides.any(|(change, claimed)| change.keys().any(|key| claimed.contains(&key)))
        }
        Deed::Outage(..) => link.claims.outage,
        Deed::Down | Deed::Up => link.claims.down,
    };
    if is_claimed {
        findings.add(action.span, "event.model", "the link's `model` already controls this").help(
            "leave each key, outages and `down` to either the model or the timeline; \
             `delay`, `jitter` and `reorder` count as one key",
        );
        return None;
    }
    Some((deed, action.span))
}

/// When the event happens.
pub(crate) fn times(
    event: &Event,
    duration: Option<Time>,
    findings: &mut Findings,
) -> Option<impl Iterator<Item = Time> + use<>> {
    let Event { at, every, until, count, .. } = event;
    let is_in_time = super::check_before_end("at", at, duration, findings);
    let ends = [until.presence("until"), count.presence("count")];
    if let Some(end) = ends.iter().find(|end| end.is_written && !every.is_written()) {
        let message = format!("`{}` needs `every`", end.name);
        findings.add(end.span, "key.missing", message).help("say how often the event repeats");
        return None;
    }
    if until.is_written() && count.is_written() {
        findings
            .add(count.span(), "key.conflict", "`until` and `count` exclude each other")
            .help("end the repeats with one of them");
        return None;
    }
    if !is_in_time {
        return None;
    }
    let span = super::time_span(["at", "until"], at, until, duration, findings)?;
    let interval = every.optional()?.copied().unwrap_or(Time::NEVER);
    let fitting = (span.end - span.start).0.div_ceil(interval.0);
    let copies = count.optional()?.map_or(fitting, |count| fitting.min(*count));
    // The first is the event itself.
    if copies - 1 > MOST_COPIES {
        let message = format!("this event would happen {copies} times");
        let help = format!("the limit is {MOST_COPIES} copies; a `periodic` link model has none");
        findings.add(every.span(), "limit.events", message).help(help);
        return None;
    }
    Some((0..copies).map(move |copy| span.start + interval.times(copy)))
}

impl LinkState {
    fn play(&mut self, event: &Planned, at: Time, duration: Time, findings: &mut Findings) {
        match event.deed {
            Deed::Set(ref changes) if !self.in_doubt => {
                for (direction, change) in self.directions.iter_mut().zip(changes) {
                    direction.apply(change, findings);
                }
            }
            Deed::Outage(length, _) if length > duration - at => {
                let message =
                    format!("the outage at {at} ends after the run, which lasts {duration}");
                let help = format!("shorten it to {}, or raise `duration`", duration - at);
                findings.add(event.span, "outage.too-long", message).help(help);
            }
            Deed::Outage(length, sides) => {
                let shared = self.outage_until.iter().zip(sides).filter(|(_, side)| *side);
                if let Some((until, _)) = shared.max().filter(|(until, _)| **until > at) {
                    let message =
                        format!("the outage at {at} overlaps one that lasts until {until}");
                    findings.add(event.span, "outage.overlap", message).help("join them into one");
                    return;
                }
                let ends = self.outage_until.iter_mut().zip(sides).filter(|(_, side)| *side);
                ends.for_each(|(until, _)| *until = at + length);
            }
            Deed::Down | Deed::Up if !self.in_doubt => {
                let down = matches!(event.deed, Deed::Down);
                if std::mem::replace(&mut self.down, down) == down {
                    let state = if down { "down" } else { "up" };
                    findings
                        .add(
                            event.span,
                            "event.order",
                            format!("at {at} the link is already {state}"),
                        )
                        .help("`down` and `up` alternate, beginning with `down`");
                    self.in_doubt = true;
                }
            }
            Deed::Set(_) | Deed::Down | Deed::Up => {}
        }
    }
}

impl Planned {
    fn add_steps(&self, at: Time, steps: &mut Vec<Step>) {
        let (link, source) = (self.link, self.source);
        let mut add = |at, action| steps.push(Step { at, link, action, source });
        match &self.deed {
            Deed::Set(changes) => {
                for (side, change) in Side::BOTH.into_iter().zip(changes) {
                    if !change.settings.is_empty() {
                        add(at, Action::Set(side, change.settings.clone()));
                    }
                }
            }
            Deed::Outage(length, sides) => {
                for side in Side::BOTH.into_iter().filter(|side| sides[side.index()]) {
                    add(at, Action::OutageStart(side));
                    add(at + *length, Action::OutageEnd(side));
                }
            }
            Deed::Down => add(at, Action::Down),
            Deed::Up => add(at, Action::Up),
        }
    }
}
