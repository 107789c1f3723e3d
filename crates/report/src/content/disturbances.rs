//! The changes and outages that a plot over time marks.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use wiretrial_base::Time;
use wiretrial_record::udp::StepKind;
use wiretrial_record::{PathRecord, RunRecord, Side, StepRecord, TcpRecord};

/// The steps that some traffic met, as a plot marks them.
pub(crate) struct Disturbances<'a> {
    /// Changes other than a trace's, one for each instant.
    pub(crate) marks: Vec<&'a StepRecord>,
    /// When a link carried nothing, in order and apart.
    pub(crate) outages: Vec<Range<Time>>,
}

impl<'a> Disturbances<'a> {
    /// Those along `path`; with `and_back`, in either direction.
    pub(crate) fn along(run: &'a RunRecord, path: &PathRecord, and_back: bool) -> Self {
        let senders: BTreeMap<_, _> = path.links.iter().zip(&path.nodes).collect();
        let sides: BTreeMap<_, _> = (run.directions.iter())
            .filter(|it| senders.get(&it.link) == Some(&&it.from))
            .map(|it| (&it.link, it.direction))
            .collect();
        Self::among(run, |step| {
            sides.get(&step.link).is_some_and(|&side| and_back || touches(step, side))
        })
    }

    /// Those on the links from whose steps the workload had to recover.
    pub(crate) fn met_by(run: &'a RunRecord, workload: &TcpRecord) -> Self {
        let links: BTreeSet<_> = workload.recoveries.iter().map(|it| &it.link).collect();
        Self::among(run, |step| links.contains(&step.link))
    }

    pub(crate) fn on(run: &'a RunRecord, link: &str, side: Side) -> Self {
        Self::among(run, |step| step.link == link && touches(step, side))
    }

    fn among(run: &'a RunRecord, met: impl Fn(&StepRecord) -> bool) -> Self {
        Self::of(run.events.iter().filter(|step| met(step)).collect(), run.events_omitted)
    }

    /// `omitted` more steps came after these.
    pub(crate) fn of(steps: Vec<&'a StepRecord>, omitted: u64) -> Self {
        let mut outages = Vec::new();
        let mut began = Time::ZERO;
        let mut broken = Vec::new();
        for step in &steps {
            let (was_whole, place) = (broken.is_empty(), (&step.link, step.direction));
            match step.kind {
                StepKind::OutageStart | StepKind::Down => broken.push(place),
                StepKind::OutageEnd | StepKind::Up => broken.retain(|it| *it != place),
                StepKind::Set => {}
            }
            match (was_whole, broken.is_empty()) {
                (true, false) => began = step.applied_ns,
                (false, true) => outages.push(began..step.applied_ns),
                _ => {}
            }
        }
        // Where steps were left out, the one that ended it may be among them.
        if !broken.is_empty() && omitted == 0 {
            outages.push(began..Time::NEVER);
        }
        let is_marked = |step: &&StepRecord| step.kind == StepKind::Set && !step.from_trace;
        let mut marks: Vec<_> = steps.into_iter().filter(is_marked).collect();
        marks.dedup_by_key(|step| step.applied_ns);
        Self { marks, outages }
    }
}

fn touches(step: &StepRecord, side: Side) -> bool {
    step.direction.is_none_or(|it| it == side)
}
