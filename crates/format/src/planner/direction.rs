//! The impairments of one direction, as written and after each change.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use wiretrial_base::{Probability, Time};
use wiretrial_network::{Impairments, Jitter, JitterShape, Loss, Reorder, Setting};

use crate::document::{self, Changes, Field, List, LossModel, Patch};
use crate::findings::Findings;
use crate::section::Keys;
use crate::source::Span;

/// A direction at one moment.
#[derive(Clone, Default)]
pub(super) struct Direction {
    pub(super) impairments: Impairments,
    /// A delay of zero still counts as one.
    has_delay: bool,
    /// A fault in its delay, jitter or reordering has been reported, so they are checked no more.
    pub(super) in_doubt: bool,
}

/// A checked change to one direction.
#[derive(Clone, Default)]
pub(super) struct Change {
    pub(super) settings: Vec<Setting>,
    /// Whether there is a delay afterwards, if the change says.
    has_delay: Option<bool>,
    /// A part of it was refused.
    pub(super) in_doubt: bool,
    /// Where the jitter, else the reordering, else the delay is written.
    span: Option<Span>,
}

/// The table that `distribution: table` stands for in a change.
pub(super) enum TableOfLink {
    Absent,
    Refused,
    Values(Arc<[f64]>),
}

impl Change {
    pub(super) fn of_delay(delay: Time, span: Option<Span>) -> Self {
        Self { settings: vec![Setting::Delay(delay)], has_delay: Some(true), in_doubt: false, span }
    }

    /// The changes of a `set`, forward and reverse.
    pub(super) fn of_set(
        set: &Field<Changes>,
        tables: &[TableOfLink; 2],
        findings: &mut Findings,
    ) -> [Self; 2] {
        let Some(changes) = set.get() else {
            return [(); 2].map(|()| Self { in_doubt: set.is_refused(), ..Self::default() });
        };
        let parts = [&changes.forward, &changes.reverse, &changes.both];
        let empty_parts = parts.iter().filter(|part| part.get().is_some_and(Patch::is_empty));
        let empty_whole = changes.is_empty().then(|| set.span());
        for span in empty_parts.map(|part| part.span()).chain(empty_whole) {
            findings
                .add(span, "set.empty", "this changes nothing")
                .help("name a direction and a key, as in `set: { both: { rate: 1mbit } }`");
        }
        for jitter in parts.iter().filter_map(|part| part.get()?.jitter.get()?.as_ref()) {
            if jitter.table.is_written() {
                findings
                    .add(jitter.table.span(), "set.table", "a change cannot bring a `table`")
                    .help("write the table on the link; `distribution: table` then uses it");
            }
        }
        wiretrial_network::Side::BOTH.map(|side| {
            let mut change = Self::default();
            for part in changes.for_side(side) {
                change.in_doubt |= part.is_refused();
                if let Some(patch) = part.get() {
                    change.add(patch, &tables[side.index()], findings);
                }
            }
            change
        })
    }

    pub(super) fn add(&mut self, patch: &Patch, table: &TableOfLink, findings: &mut Findings) {
        self.push(
            &patch.duplicate,
            |chance| Some(*chance),
            |it| Setting::Duplicate(it.unwrap_or_default()),
        );
        self.push(
            &patch.drop,
            |list| frames(list, findings),
            |it| Setting::Drop(it.unwrap_or_default()),
        );
        self.push(&patch.loss, |written| loss(written, findings), Setting::Loss);
        self.push(
            &patch.corrupt,
            |chance| Some(*chance),
            |it| Setting::Corrupt(it.unwrap_or_default()),
        );
        self.push(&patch.rate, |rate| Some(*rate), Setting::Rate);
        self.push(&patch.delay, |delay| Some(*delay), |it| Setting::Delay(it.unwrap_or_default()));
        self.push(&patch.jitter, |written| jitter(written, table, findings), Setting::Jitter);
        self.push(&patch.reorder, reorder, Setting::Reorder);
        self.has_delay = patch.delay.get().map(Option::is_some).or(self.has_delay);
        self.span =
            patch.jitter.span().or(patch.reorder.span()).or(patch.delay.span()).or(self.span);
    }

    fn push<T, U>(
        &mut self,
        key: &Field<Option<T>>,
        check: impl FnOnce(&T) -> Option<U>,
        setting: impl FnOnce(Option<U>) -> Setting,
    ) {
        match key.get().map(|value| value.as_ref().map(check)) {
            None => self.in_doubt |= key.is_refused(),
            Some(Some(None)) => self.in_doubt = true,
            Some(value) => self.settings.push(setting(value.flatten())),
        }
    }

    /// Whether it gives, or may have been meant to give, the direction a rate.
    pub(super) fn may_set_rate(&self) -> bool {
        self.in_doubt || self.settings.iter().any(|it| matches!(it, Setting::Rate(Some(_))))
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = KeyGroup> {
        self.settings.iter().map(KeyGroup::of)
    }
}

/// Keys that a model and the timeline cannot share. Delay, jitter and reordering constrain each
/// other, and so are one group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct KeyGroup(Discriminant<Setting>);

impl KeyGroup {
    pub(super) fn of(setting: &Setting) -> Self {
        Self(match setting {
            Setting::Jitter(_) | Setting::Reorder(_) => discriminant(&Setting::Delay(Time::ZERO)),
            setting => discriminant(setting),
        })
    }
}

impl Direction {
    /// Makes the change, and checks that no frame can get a delay below zero afterwards.
    pub(super) fn apply(&mut self, change: &Change, findings: &mut Findings) {
        change.settings.iter().for_each(|setting| self.impairments.apply(setting.clone()));
        self.has_delay = change.has_delay.unwrap_or(self.has_delay);
        self.in_doubt |= change.in_doubt;
        let is_timing = |key| key == KeyGroup::of(&Setting::Delay(Time::ZERO));
        if self.in_doubt || !change.keys().any(is_timing) {
            return;
        }
        let Impairments { delay, jitter, reorder, .. } = &self.impairments;
        let least = jitter.as_ref().map_or(Time::ZERO, least_delay);
        if !self.has_delay && (jitter.is_some() || reorder.is_some()) {
            let (key, help) = match jitter {
                Some(_) => ("jitter", format!("give this direction a `delay` of at least {least}")),
                None => ("reorder", "a reordered frame skips the delay, so add one".to_owned()),
            };
            findings
                .add(change.span, "delay.missing", format!("`{key}` needs a `delay`"))
                .help(help);
            self.in_doubt = true;
        } else if *delay < least {
            let message = format!("with this jitter, a delay of {delay} could fall below zero");
            let help = format!("raise `delay` to at least {least}, or lower the jitter");
            findings.add(change.span, "delay.too-short", message).help(help);
            self.in_doubt = true;
        }
    }
}

fn least_delay(jitter: &Jitter) -> Time {
    let hundredths = match &jitter.shape {
        JitterShape::Uniform => 100,
        JitterShape::Normal => 400,
        JitterShape::Pareto => 67,
        JitterShape::ParetoNormal => 150,
        JitterShape::Table(values) => {
            let lowest = values.iter().copied().fold(0.0, f64::min);
            return Time((-lowest * jitter.amount.0 as f64).ceil() as u64);
        }
    };
    let least = (u128::from(jitter.amount.0) * hundredths).div_ceil(100);
    least.try_into().map_or(Time::NEVER, Time)
}

fn frames(list: &List<u64>, findings: &mut Findings) -> Option<Arc<[u64]>> {
    for zero in list.iter().filter(|frame| frame.copied() == Some(0)) {
        findings.add(zero.span(), "value.range", "there is no frame 0").help("the first is 1");
    }
    let mut frames: Vec<_> = list.iter().map(Field::copied).collect::<Option<_>>()?;
    frames.sort_unstable();
    frames.dedup();
    Some(frames.into())
}

fn loss(written: &document::Loss, findings: &mut Findings) -> Option<Loss> {
    let document::Loss { model, p, r, loss_bad, loss_good, p13, p31, p32, p23, p14 } = written;
    for (sum, one, other) in [("`p13` and `p14`", p13, p14), ("`p31` and `p32`", p31, p32)] {
        let total = one.copied().zip(other.copied()).map(|(one, other)| one.0 + other.0);
        if total > Some(Probability::ALWAYS.0) {
            let message = format!("{sum} add up to more than 100%");
            let help = "they are the ways out of one state; lower one of them";
            findings.add(other.span(), "loss.chances", message).help(help);
        }
    }
    Some(match model.get()? {
        LossModel::Random => Loss::Random(p.copied()?),
        LossModel::GilbertElliott => Loss::GilbertElliott {
            p: p.copied()?,
            r: r.copied()?,
            loss_bad: loss_bad.copied()?,
            loss_good: loss_good.copied()?,
        },
        LossModel::Markov4 => Loss::Markov4 {
            p13: p13.copied()?,
            p31: p31.copied()?,
            p32: p32.copied()?,
            p23: p23.copied()?,
            p14: p14.copied()?,
        },
    })
}

fn jitter(
    written: &document::Jitter,
    table: &TableOfLink,
    findings: &mut Findings,
) -> Option<Jitter> {
    let shape = match (written.distribution.get()?, table) {
        (document::JitterShape::Uniform, _) => JitterShape::Uniform,
        (document::JitterShape::Normal, _) => JitterShape::Normal,
        (document::JitterShape::Pareto, _) => JitterShape::Pareto,
        (document::JitterShape::ParetoNormal, _) => JitterShape::ParetoNormal,
        (_, TableOfLink::Values(values)) => JitterShape::Table(values.clone()),
        (_, TableOfLink::Absent) if !written.table.is_written() => {
            findings
                .add(written.distribution.span(), "key.missing", "this direction has no `table`")
                .help("write `table: { file: samples.txt }` in the jitter of the link itself");
            return None;
        }
        _ => return None,
    };
    Some(Jitter {
        amount: written.amount.copied()?,
        shape,
        keep_order: written.keep_order.copied()?,
    })
}

fn reorder(written: &document::Reorder) -> Option<Reorder> {
    Some(Reorder { share: written.share.copied()?, gap: written.gap.copied()? })
}
