//! The changes that links go through in a run.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use wiretrial_base::{Seed, Time};

use crate::udp::StepKind;
use crate::{DirectionId, LinkId, ModelSteps, Opportunities, Setting, Side, Topology};

/// One change to one link. A frame offered at `at` meets the new state.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub at: Time,
    pub link: LinkId,
    pub action: Action,
    pub source: StepSource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Set(Side, Vec<Setting>),
    OutageStart(Side),
    OutageEnd(Side),
    Down,
    Up,
    /// Send at these opportunities, from this far into them, in place of the rate.
    StartOpportunities(Side, Arc<Opportunities>, Time),
    EndOpportunities(Side),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepSource {
    /// The event at this position in the file's timeline.
    Timeline(u32),
    /// The same, for an event that was added while a run went on.
    Live(u32),
    /// A change of state in the link's model.
    State,
    /// The link's trace.
    Trace,
}

impl StepSource {
    pub fn event(self) -> Option<u32> {
        if let Self::Timeline(event) | Self::Live(event) = self { Some(event) } else { None }
    }

    pub fn is_live(self) -> bool {
        matches!(self, Self::Live(_))
    }
}

impl Step {
    /// The directions that it changes.
    pub fn directions(&self) -> impl Iterator<Item = DirectionId> + use<> {
        let (link, only) = (self.link, self.action.side());
        Side::BOTH
            .into_iter()
            .filter(move |side| only.is_none_or(|only| only == *side))
            .map(move |side| link.direction(side))
    }
}

impl Action {
    pub fn kind(&self) -> StepKind {
        match self {
            Self::Set(..) | Self::StartOpportunities(..) | Self::EndOpportunities(_) => {
                StepKind::Set
            }
            Self::OutageStart(_) => StepKind::OutageStart,
            Self::OutageEnd(_) => StepKind::OutageEnd,
            Self::Down => StepKind::Down,
            Self::Up => StepKind::Up,
        }
    }

    /// The direction that the action is for; `None` is the whole link.
    pub fn side(&self) -> Option<Side> {
        match *self {
            Self::Set(side, _)
            | Self::OutageStart(side)
            | Self::OutageEnd(side)
            | Self::StartOpportunities(side, ..)
            | Self::EndOpportunities(side) => Some(side),
            Self::Down | Self::Up => None,
        }
    }
}

/// All the steps of a run in order of time: the timeline's first, then the models' by link.
/// Models are played as the run goes, so a long trace costs no memory.
pub struct Script<'a> {
    timeline: &'a [Step],
    /// They count as the end of the timeline's list.
    added: VecDeque<Step>,
    /// Each model with its next step.
    models: Vec<(ModelSteps<'a>, Option<Step>)>,
    due: BinaryHeap<Reverse<(Time, usize)>>,
}

impl<'a> Script<'a> {
    /// `timeline` is sorted by time.
    pub fn new(topology: &'a Topology, timeline: &'a [Step], duration: Time, seed: Seed) -> Self {
        let models =
            topology.link_ids().flat_map(|link| ModelSteps::of(topology, link, duration, seed));
        let mut script = Self {
            timeline,
            added: VecDeque::new(),
            models: models.map(|model| (model, None)).collect(),
            due: BinaryHeap::new(),
        };
        for index in 0..script.models.len() {
            script.take_from_model(index);
        }
        script
    }

    /// `steps` are no earlier than any that was added or taken before.
    pub(crate) fn add(&mut self, steps: Vec<Step>) {
        self.added.extend(steps);
    }

    /// When the next step is due.
    pub fn next_time(&self) -> Time {
        let time = |step: Option<&Step>| step.map_or(Time::NEVER, |step| step.at);
        time(self.timeline.first()).min(time(self.added.front())).min(self.next_model_time())
    }

    /// Whether the seed had any part in the steps so far.
    pub fn used_seed(&self) -> bool {
        self.models.iter().any(|(model, _)| model.used_seed())
    }

    fn next_model_time(&self) -> Time {
        self.due.peek().map_or(Time::NEVER, |Reverse((at, _))| *at)
    }

    fn take_from_model(&mut self, index: usize) -> Option<Step> {
        let (model, upcoming) = &mut self.models[index];
        let step = std::mem::replace(upcoming, model.next());
        self.due.extend(upcoming.as_ref().map(|step| Reverse((step.at, index))));
        step
    }
}

impl Iterator for Script<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        let due = self.next_time();
        match self.timeline.split_first() {
            Some((step, rest)) if step.at == due => {
                self.timeline = rest;
                Some(step.clone())
            }
            _ if self.added.front().is_some_and(|step| step.at == due) => self.added.pop_front(),
            _ => {
                let Reverse((_, index)) = self.due.pop()?;
                self.take_from_model(index)
            }
        }
    }
}
