//! Writes repeated events, and the steps that link models make with one seed, as plain events.

use wiretrial_base::{BitRate, Diagnostic, Seed};
use wiretrial_network::{
    Action, Jitter, JitterShape, LinkId, Loss, ModelSteps, Setting, Side, Step,
};

use crate::document::{self, Changes, Directions, Document, Event, Field, LossModel, Name, Patch};
use crate::findings::Findings;
use crate::plan::Plan;
use crate::planner;

const MOST_EVENTS: usize = 100_000;

/// A model that does what no event can say, such as a stall, stays as it is.
pub(crate) fn write_out_events(
    document: &mut Document,
    plan: &Plan,
    seed: Seed,
) -> Result<(), Diagnostic> {
    let mut events = Vec::new();
    for event in document.timeline.items() {
        let (every, until, count) = Default::default();
        let once = Event { every, until, count, ..event.clone() };
        let times = planner::times(event, Some(plan.duration), &mut Findings::default());
        events
            .extend(times.into_iter().flatten().map(|at| Event { at: at.into(), ..once.clone() }));
        check_count(events.len())?;
    }
    let links = document.topology.get_or_insert_default().links.items_mut();
    for (id, link) in plan.topology.link_ids().zip(links) {
        if let Some(own) = link.id.get().and_then(|name| model_events(plan, id, name, seed)) {
            events.extend(own);
            check_count(events.len())?;
            link.model.take();
        }
    }
    events.sort_by_key(|event| event.at.copied());
    document.timeline = Field::from(events.into_iter().map(Field::from).collect::<Vec<_>>());
    Ok(())
}

fn check_count(events: usize) -> Result<(), Diagnostic> {
    if events <= MOST_EVENTS {
        return Ok(());
    }
    Err(Diagnostic::new(
        "limit.events",
        format!("there are over {MOST_EVENTS} events to write out"),
    )
    .with_help("shorten `duration`"))
}

/// Stops one event past the limit.
fn model_events(plan: &Plan, id: LinkId, name: &Name, seed: Seed) -> Option<Vec<Event>> {
    let mut events: Vec<Event> = Vec::new();
    let mut open_outages = [0; 2];
    for Step { at, action, .. } in
        ModelSteps::of(&plan.topology, id, plan.duration, seed).into_iter().flatten()
    {
        let event = Event { at: at.into(), link: name.clone().into(), ..Event::default() };
        match action {
            Action::Set(side, settings) => {
                let mut changes = Changes::default();
                *[&mut changes.forward, &mut changes.reverse][side.index()] =
                    patch(settings)?.into();
                events.push(Event { set: changes.into(), ..event });
            }
            Action::OutageStart(side) => {
                open_outages[side.index()] = events.len();
                let direction =
                    if side == Side::Forward { Directions::Forward } else { Directions::Reverse };
                events.push(Event { direction: direction.into(), ..event });
            }
            Action::OutageEnd(side) => {
                let start = &mut events[open_outages[side.index()]];
                start.outage = (at - start.at.copied()?).into();
            }
            Action::Down => events.push(Event { down: true.into(), ..event }),
            Action::Up => events.push(Event { up: true.into(), ..event }),
            Action::StartOpportunities(..) | Action::EndOpportunities(_) => return None,
        }
        if events.len() > MOST_EVENTS {
            break;
        }
    }
    // Without a step, the model may still be what gives a queue its rate.
    Some(events).filter(|events| !events.is_empty())
}

fn patch(settings: Vec<Setting>) -> Option<Patch> {
    let mut patch = Patch::default();
    for setting in settings {
        match setting {
            Setting::Rate(Some(BitRate(0))) => return None,
            Setting::Rate(rate) => patch.rate = rate.into(),
            Setting::Drop(frames) => {
                patch.drop = Some(frames.iter().copied().map(Field::from).collect()).into();
            }
            Setting::Duplicate(chance) => patch.duplicate = Some(chance).into(),
            Setting::Loss(loss) => patch.loss = loss.map(written_loss).into(),
            Setting::Corrupt(chance) => patch.corrupt = Some(chance).into(),
            Setting::Delay(delay) => patch.delay = Some(delay).into(),
            Setting::Jitter(jitter) => patch.jitter = jitter.map(written_jitter).into(),
            Setting::Reorder(reorder) => {
                let written = reorder
                    .map(|it| document::Reorder { share: it.share.into(), gap: it.gap.into() });
                patch.reorder = written.into();
            }
        }
    }
    Some(patch)
}

fn written_loss(loss: Loss) -> document::Loss {
    match loss {
        Loss::Random(p) => document::Loss::random(p),
        Loss::GilbertElliott { p, r, loss_bad, loss_good } => document::Loss {
            model: LossModel::GilbertElliott.into(),
            p: p.into(),
            r: r.into(),
            loss_bad: loss_bad.into(),
            loss_good: loss_good.into(),
            ..Default::default()
        },
        Loss::Markov4 { p13, p31, p32, p23, p14 } => document::Loss {
            model: LossModel::Markov4.into(),
            p13: p13.into(),
            p31: p31.into(),
            p32: p32.into(),
            p23: p23.into(),
            p14: p14.into(),
            ..Default::default()
        },
    }
}

fn written_jitter(Jitter { amount, shape, keep_order }: Jitter) -> document::Jitter {
    let distribution = match shape {
        JitterShape::Uniform => document::JitterShape::Uniform,
        JitterShape::Normal => document::JitterShape::Normal,
        JitterShape::Pareto => document::JitterShape::Pareto,
        JitterShape::ParetoNormal => document::JitterShape::ParetoNormal,
        JitterShape::Table(_) => document::JitterShape::Table,
    };
    document::Jitter {
        amount: amount.into(),
        distribution: distribution.into(),
        table: Field::default(),
        keep_order: keep_order.into(),
    }
}
