//! Link models.

use wiretrial_base::Probability;
use wiretrial_network::{Fault, LinkModel, ModelKind, Setting, Side, State, Trace};

use super::contents::{Contents, Recording};
use super::direction::{Change, KeyGroup};
use super::link::{LinkDraft, Surroundings};
use super::names::Names;
use crate::document::{self, Field, LinkTrace, Model, Spread};
use crate::findings::Findings;
use crate::section::Choice;
use crate::source::Span;

/// What a link's model does, and the timeline therefore may not.
#[derive(Default)]
pub(super) struct Claims {
    /// Forward and reverse.
    pub(super) keys: [Vec<KeyGroup>; 2],
    pub(super) outage: bool,
    pub(super) down: bool,
}

impl LinkDraft<'_> {
    fn claim(&mut self, side: Side, key: KeyGroup) {
        let keys = &mut self.claims.keys[side.index()];
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
}

pub(super) fn plan(
    link: &mut LinkDraft,
    around: &mut Surroundings,
    findings: &mut Findings,
) -> Option<LinkModel> {
    let (model, span) = (link.written.model.get()?, link.written.model.span());
    super::check_before_end("begin", &model.begin, around.duration, findings);
    let kind = match model.kind.get()? {
        document::ModelKind::Periodic => {
            let states = states(model, None, link, findings)?;
            ModelKind::Periodic { states, repeat: model.repeat.copied()? }
        }
        document::ModelKind::Markov => markov(model, link, findings)?,
        document::ModelKind::Trace => {
            let traces = traces(model, span, link, &mut around.contents, findings)?;
            ModelKind::Trace { traces, repeat: model.repeat.copied()? }
        }
    };
    Some(LinkModel { begin: model.begin.copied()?, kind })
}

fn markov(model: &Model, link: &mut LinkDraft, findings: &mut Findings) -> Option<ModelKind> {
    if model.states.get()?.len() < 2 {
        findings
            .add(model.states.span(), "value.range", "a `markov` model needs two states or more")
            .help("add a state to move to");
        return None;
    }
    let names = Names::of("state", &model.states, |state| &state.id, findings);
    let start = names.resolve(&model.start, findings);
    Some(ModelKind::Markov { states: states(model, Some(&names), link, findings)?, start: start? })
}

/// `names` are those of a Markov model's states.
fn states(
    model: &Model,
    names: Option<&Names>,
    link: &mut LinkDraft,
    findings: &mut Findings,
) -> Option<Vec<State>> {
    if names.is_none() {
        Names::of("state", &model.states, |state| &state.id, findings);
    }
    let kind = model.kind.copied()?;
    let plan = |field: &Field<document::State>| {
        let state = field.get()?;
        let fits_kind = check_keys(state, field.span(), kind, findings);
        let changes = Change::of_set(&state.set, &link.tables, findings);
        let impairments = Side::BOTH.map(|side| {
            let change = &changes[side.index()];
            change.keys().for_each(|key| link.claim(side, key));
            link.note_rate(side, change);
            let mut direction = link.directions[side.index()].clone();
            direction.apply(change, findings);
            direction.impairments
        });
        let fault = fault(state, findings)?;
        link.claims.outage |= fault.outage.contains(&true);
        link.claims.down |= fault.down;
        let (stay, successors) = match names.filter(|_| fits_kind) {
            Some(names) => (&state.stay, successors(state, names, findings)?),
            None => (&state.r#for, Vec::new()),
        };
        let exponential = names.is_some() && state.distribution.copied()? == Spread::Exponential;
        Some(State { impairments, fault, stay: stay.copied()?, exponential, successors })
    };
    super::all(model.states.get()?.iter().map(plan))
}

/// Whether the state has the keys of its kind of model, and no others.
fn check_keys(
    state: &document::State,
    span: Option<Span>,
    kind: document::ModelKind,
    findings: &mut Findings,
) -> bool {
    let (id, lasts) = (state.id.presence("id"), state.r#for.presence("for"));
    let (stay, to) = (state.stay.presence("stay"), state.to.presence("to"));
    let (required, foreign) = match kind {
        document::ModelKind::Markov => (vec![id, stay, to], vec![lasts]),
        _ => (vec![lasts], vec![stay, to, state.distribution.presence("distribution")]),
    };
    let kind = kind.word();
    let help = "a `periodic` state has `for`; a `markov` state has `id`, `stay` and `to`";
    if let Some(key) = foreign.iter().find(|key| key.is_written) {
        let message = format!("`{}` does not go with `kind: {kind}`", key.name);
        findings.add(key.span, "key.other-kind", message).help(help);
        return false;
    }
    for key in required.iter().filter(|key| !key.is_written) {
        let message = format!("a state of a `{kind}` model needs `{}`", key.name);
        findings.add(span, "key.missing", message).help(help);
    }
    true
}

fn fault(state: &document::State, findings: &mut Findings) -> Option<Fault> {
    let (outage, down) = (state.outage.copied()?, state.down.copied()?);
    if outage && down {
        findings
            .add(state.down.span(), "key.conflict", "`outage` and `down` exclude each other")
            .help("an outage loses frames silently; `down` also lets routes fail over");
    }
    super::check_direction_has_outage(&state.direction, outage, findings);
    Some(Fault { outage: state.direction.get()?.sides().map(|side| side && outage), down })
}

fn successors(
    state: &document::State,
    names: &Names,
    findings: &mut Findings,
) -> Option<Vec<(usize, Probability)>> {
    let successor = |(name, chance): (&String, &Field<Probability>)| {
        if state.id.get().is_some_and(|id| **id == **name) {
            findings
                .add(chance.span(), "model.self-loop", "a state cannot follow itself")
                .help("`to` names the other states; lengthen `stay` instead");
            return None;
        }
        names.resolve_text(name, chance.span(), findings).zip(chance.copied())
    };
    let successors = super::all(state.to.get()?.iter().map(successor))?;
    let total: u64 = successors.iter().map(|(_, chance)| u64::from(chance.0)).sum();
    if total != u64::from(Probability::ALWAYS.0) {
        let message = format!("the chances in `to` add up to {}%", total as f64 / 1e6);
        findings.add(state.to.span(), "model.chances", message).help("make them total 100%");
    }
    Some(successors)
}

fn traces(
    model: &Model,
    span: Option<Span>,
    link: &mut LinkDraft,
    contents: &mut Contents,
    findings: &mut Findings,
) -> Option<[Option<Trace>; 2]> {
    let sides = [model.forward.or(&model.both), model.reverse.or(&model.both)];
    if !sides.iter().any(|side| side.is_written()) {
        findings
            .add(span, "key.missing", "`kind: trace` needs `forward`, `reverse` or `both`")
            .help("name a file, as in `both: { file: link.csv }`");
    }
    let [forward, reverse] = Side::BOTH.map(|side| {
        let source = sides[side.index()];
        source
            .optional()?
            .map_or(Some(None), |_| trace(source, side, link, contents, findings).map(Some))
    });
    Some([forward?, reverse?])
}

fn trace(
    source: &Field<LinkTrace>,
    side: Side,
    link: &mut LinkDraft,
    contents: &mut Contents,
    findings: &mut Findings,
) -> Option<Trace> {
    let written = source.get()?;
    let Recording { data, has_rate, has_loss, least_delay } =
        contents.recording(written, findings)?;
    if has_rate {
        link.claim(side, KeyGroup::of(&Setting::Rate(None)));
        link.queues_without_rate[side.index()] = None;
    }
    if has_loss {
        link.claim(side, KeyGroup::of(&Setting::Loss(None)));
    }
    if let Some(least) = least_delay {
        link.claim(side, KeyGroup::of(&Setting::Delay(least)));
        let change = Change::of_delay(least, source.span());
        link.directions[side.index()].clone().apply(&change, findings);
    }
    Some(Trace { data, offset: written.offset.copied()? })
}
