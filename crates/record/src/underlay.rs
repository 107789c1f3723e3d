//! The network under one experiment, and which of its lost frames fall within which step.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::ops::Range;

use wiretrial_base::Time;

use crate::experiment::{Bar, ExperimentRecord, NodeRun};
use crate::{DirectionHistory, HostedExperiment, LostFrame, NetworkRecord, RunRecord};

/// It gives times as the run that holds the network counts them.
pub struct Underlay<'a> {
    pub network: &'a NetworkRecord,
    /// When the experiment began and ended.
    pub span: Range<Time>,
    /// Those to or from the experiment's node, in order of time.
    pub losses: Vec<Loss<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Loss<'a> {
    pub at: Time,
    pub frame: &'a LostFrame,
    pub way: &'a DirectionHistory,
}

impl<'a> Underlay<'a> {
    /// Of an experiment that ran behind a link.
    pub fn of_experiment(record: &'a ExperimentRecord) -> Option<Self> {
        Some(Self::new(record.network.as_ref()?, Time::ZERO..record.elapsed_ns, |_| true))
    }

    pub fn of_hosted(run: &'a RunRecord, hosted: &HostedExperiment) -> Option<Self> {
        let nodes = run.layout.nodes.iter().filter(|it| it.node == hosted.node);
        let on_links = run.layout.addresses.iter().filter(|it| it.node == hosted.node);
        let own: BTreeSet<_> = (nodes.flat_map(|it| [it.address, it.address_v6]).flatten())
            .chain(on_links.map(|it| it.address))
            .collect();
        let span = hosted.start_ns..hosted.start_ns + hosted.record.elapsed_ns;
        Some(Self::new(run.network.as_ref()?, span, |address| own.contains(&address)))
    }

    fn new(network: &'a NetworkRecord, span: Range<Time>, is_own: impl Fn(IpAddr) -> bool) -> Self {
        let of_way = |way: &'a DirectionHistory| {
            let frames = way.lost.iter().filter(|frame| frame.at_ns >= network.origin_ns);
            frames.map(move |frame| Loss { at: frame.at_ns - network.origin_ns, frame, way })
        };
        let mut losses: Vec<_> = (network.directions.iter().flat_map(of_way))
            .filter(|loss| loss.frame.ends.is_none_or(|ends| ends.iter().any(|it| is_own(it.ip()))))
            .filter(|loss| (span.start..=span.end).contains(&loss.at))
            .collect();
        losses.sort_by_key(|loss| loss.at);
        Self { network, span, losses }
    }

    /// A node's attempts, on the experiment's own clock.
    pub fn bars(&self, node: &NodeRun) -> impl Iterator<Item = Bar> {
        let end = self.span.end - self.span.start;
        node.lane.into_iter().flat_map(move |lane| lane.bars(end))
    }

    /// Which of `losses` were sent during an attempt.
    pub fn places_in(&self, bar: &Bar) -> Range<usize> {
        let before = |at| self.losses.partition_point(|loss| loss.at < self.span.start + at);
        before(bar.span.start)..before(bar.span.end.max(bar.span.start))
    }

    pub fn lost_in(&self, bar: &Bar) -> &[Loss<'a>] {
        &self.losses[self.places_in(bar)]
    }

    /// Those of all of a node's attempts.
    pub fn lost_at(&self, node: &NodeRun) -> Vec<Loss<'a>> {
        self.bars(node).flat_map(|bar| self.lost_in(&bar)).copied().collect()
    }
}

impl Loss<'_> {
    /// `SYN, frame 1 from phone to shop, 74 B, 10.0.0.1:40000 → 10.0.0.2:80, lost in an outage`.
    pub fn in_words(&self) -> String {
        let LostFrame { number, cause, bytes, kind, ends, .. } = self.frame;
        let ends = ends.map(|[from, to]| format!(", {from} → {to}")).unwrap_or_default();
        format!(
            "{}, frame {number} from {} to {}, {bytes} B{ends}, lost {}",
            kind.name(),
            self.way.from,
            self.way.to,
            cause.explanation()
        )
    }
}
