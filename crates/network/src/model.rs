//! Link models: a link that moves between states, or follows a trace, by itself.

use std::collections::VecDeque;

use wiretrial_base::{Probability, Seed, Stream, Time};

use crate::trace::TracePlayer;
use crate::{Action, Impairments, Link, LinkId, Offset, Side, Step, StepSource, Topology, Trace};

#[derive(Clone, Debug, PartialEq)]
pub struct LinkModel {
    /// Until then the link is as written.
    pub begin: Time,
    pub kind: ModelKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ModelKind {
    /// The states in turn. Without `repeat` the link returns to its written state after one pass.
    Periodic {
        states: Vec<State>,
        repeat: bool,
    },
    Markov {
        states: Vec<State>,
        start: usize,
    },
    /// Forward and reverse. Each direction loops on its own period.
    Trace {
        traces: [Option<Trace>; 2],
        repeat: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The written link with the state's `set` laid over it, forward and reverse.
    pub impairments: [Impairments; 2],
    pub fault: Fault,
    /// Above zero.
    pub stay: Time,
    /// `stay` is the mean of an exponential draw.
    pub exponential: bool,
    /// For a Markov model, the possible next states in order of their names. The chances add up
    /// to 100%.
    pub successors: Vec<(usize, Probability)>,
}

/// What is broken for the whole of a stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fault {
    /// Forward and reverse.
    pub outage: [bool; 2],
    pub down: bool,
}

/// The steps that a model makes in one run, in order of time.
pub struct ModelSteps<'a> {
    link: LinkId,
    stream: Stream,
    player: Player<'a>,
}

enum Player<'a> {
    States(StatePlayer<'a>),
    Trace(TracePlayer<'a>),
}

impl<'a> ModelSteps<'a> {
    /// Nothing for a link without a model; one for its states, or one for each traced direction.
    pub fn of(topology: &'a Topology, id: LinkId, duration: Time, seed: Seed) -> Vec<Self> {
        let link = topology.link(id);
        let Some(model) = &link.model else { return Vec::new() };
        let stream = seed.stream(&["link", &link.name, "model"]);
        let (states, first, after_last) = match &model.kind {
            ModelKind::Periodic { states, repeat } => (states, 0, repeat.then_some(0)),
            ModelKind::Markov { states, start } => (states, *start, None),
            ModelKind::Trace { traces, repeat } => {
                let play = |side: Side| {
                    let trace = traces[side.index()].as_ref()?;
                    let mut stream = stream.clone();
                    let offset = match trace.offset {
                        Offset::Fixed(offset) => offset,
                        Offset::Random => Time(stream.below(trace.data.period().0)),
                    };
                    let written = &link.impairments[side.index()];
                    let player = TracePlayer::new(
                        &trace.data,
                        side,
                        written,
                        model.begin..duration,
                        offset,
                        *repeat,
                    );
                    Some(Self { link: id, stream, player: Player::Trace(player) })
                };
                return Side::BOTH.into_iter().filter_map(play).collect();
            }
        };
        let player = StatePlayer {
            link,
            states,
            after_last,
            phase_end: duration,
            current: None,
            next: Some(first),
            next_at: model.begin,
            ready: VecDeque::new(),
        };
        vec![Self { link: id, stream, player: Player::States(player) }]
    }

    pub fn used_seed(&self) -> bool {
        self.stream.used()
    }
}

impl Iterator for ModelSteps<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        let ((at, action), source) = match &mut self.player {
            Player::States(player) => (player.next(&mut self.stream)?, StepSource::State),
            Player::Trace(player) => (player.next()?, StepSource::Trace),
        };
        Some(Step { at, link: self.link, action, source })
    }
}

/// A state is a position in `states`; `None` is the written link.
struct StatePlayer<'a> {
    link: &'a Link,
    states: &'a [State],
    after_last: Option<usize>,
    phase_end: Time,
    current: Option<usize>,
    next: Option<usize>,
    next_at: Time,
    ready: VecDeque<(Time, Action)>,
}

impl<'a> StatePlayer<'a> {
    fn next(&mut self, stream: &mut Stream) -> Option<(Time, Action)> {
        while self.ready.is_empty() && self.next_at < self.phase_end {
            self.enter_next(stream);
        }
        if self.ready.is_empty() {
            // An outage ends with the phase. A link that is down stays so, as after a last `down`.
            let outage = self.look(self.current).1.outage;
            self.current = None;
            let ended = Side::BOTH.into_iter().filter(|side| outage[side.index()]);
            self.ready.extend(ended.map(|side| (self.phase_end, Action::OutageEnd(side))));
        }
        self.ready.pop_front()
    }

    fn look(&self, state: Option<usize>) -> (&'a [Impairments; 2], Fault) {
        let state = state.map(|index| &self.states[index]);
        state.map_or((&self.link.impairments, Fault::default()), |state| {
            (&state.impairments, state.fault)
        })
    }

    fn enter_next(&mut self, stream: &mut Stream) {
        let ((old, was), (new, is)) = (self.look(self.current), self.look(self.next));
        let mut push = |action| self.ready.push_back((self.next_at, action));
        if was.down && !is.down {
            push(Action::Up);
        }
        for side in Side::BOTH {
            let changes = old[side.index()].changes_to(&new[side.index()]);
            if !changes.is_empty() {
                push(Action::Set(side, changes));
            }
            match (was.outage[side.index()], is.outage[side.index()]) {
                (true, false) => push(Action::OutageEnd(side)),
                (false, true) => push(Action::OutageStart(side)),
                _ => {}
            }
        }
        if is.down && !was.down {
            push(Action::Down);
        }

        self.current = self.next;
        let Some(index) = self.current else {
            self.next_at = Time::NEVER;
            return;
        };
        let state = &self.states[index];
        self.next_at += if state.exponential {
            Time((stream.exponential(state.stay.0 as f64).round() as u64).max(1))
        } else {
            state.stay
        };
        self.next = match state.successors[..] {
            [] if index + 1 < self.states.len() => Some(index + 1),
            [] => self.after_last,
            [(only, _)] => Some(only),
            _ => {
                let ticket = stream.below(Probability::ALWAYS.0.into());
                let mut total = 0;
                let chosen = state.successors.iter().find(|(_, chance)| {
                    total += u64::from(chance.0);
                    ticket < total
                });
                chosen.map(|(successor, _)| *successor)
            }
        };
    }
}
