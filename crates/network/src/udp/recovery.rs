//! How long a flow takes to deliver again as it did before a change to its links.

use std::ops::Range;

use wiretrial_base::Time;

use super::{Recovery, RecoveryBasis, RecoveryRule, SlowestRecovery, StepKind};
use crate::{DirectionId, ModelKind, Setup, Side, Step, StepSource, Topology};

const LISTED: usize = 1000;

/// The counts of one bin.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub sent: u64,
    /// Of those.
    pub received: u64,
    /// In this bin, whenever they were sent.
    pub arrived: u64,
}

/// A step that a flow can recover from.
#[derive(Clone, Copy)]
pub(crate) struct Disturbance {
    at: Time,
    since: Time,
    event: Option<u32>,
    direction: DirectionId,
    kind: StepKind,
}

/// The disturbances of a run, by direction. The rows of a trace are none: the link never rests.
pub struct Disturbances {
    bin: Time,
    directions: Vec<DirectionLog>,
}

#[derive(Clone, Default)]
struct DirectionLog {
    /// A flow can use it, and a step can change it.
    may_change: bool,
    outage_since: Time,
    down_since: Time,
    disturbances: Vec<Disturbance>,
}

impl Disturbances {
    pub(crate) fn new(setup: &Setup) -> Self {
        let Setup { topology, timeline, .. } = setup;
        let has_states = |id: DirectionId| {
            topology
                .link(id.link())
                .model
                .as_ref()
                .is_some_and(|model| !matches!(model.kind, ModelKind::Trace { .. }))
        };
        let log = |id| DirectionLog { may_change: has_states(id), ..DirectionLog::default() };
        let mut directions: Vec<_> = topology.direction_ids().map(log).collect();
        timeline
            .iter()
            .flat_map(Step::directions)
            .chain(setup.live.iter().flat_map(|link| Side::BOTH.map(|side| link.direction(side))))
            .for_each(|id| directions[id.index()].may_change = true);
        // Where the driver's own traffic goes is not known here.
        let mut used = vec![setup.driver_sends; directions.len()];
        setup.flow_directions.iter().flatten().for_each(|id| used[id.index()] = true);
        directions.iter_mut().zip(used).for_each(|(log, used)| log.may_change &= used);
        Self { bin: setup.bin, directions }
    }

    pub(crate) fn may_touch(&self, directions: &[DirectionId]) -> bool {
        directions.iter().any(|id| self.directions[id.index()].may_change)
    }

    pub(crate) fn note(&mut self, step: &Step) {
        let (at, kind) = (step.at, step.action.kind());
        for direction in step.directions().filter(|_| step.source != StepSource::Trace) {
            let log = &mut self.directions[direction.index()];
            let since = match kind {
                StepKind::OutageStart => {
                    log.outage_since = at;
                    continue;
                }
                StepKind::Down => {
                    log.down_since = at;
                    at
                }
                StepKind::Set => at,
                StepKind::OutageEnd => log.outage_since,
                StepKind::Up => log.down_since,
            };
            // Past those that are listed, a step in the same bins as an earlier one can only
            // recover sooner. Leaving it out keeps memory from growing with a busy model.
            let bins = |at: Time, since: Time| (at.0 / self.bin.0, since.0 / self.bin.0);
            let mut recent = log.disturbances.iter().skip(LISTED).rev().take(4);
            if log.may_change && !recent.any(|it| bins(it.at, it.since) == bins(at, since)) {
                log.disturbances.push(Disturbance {
                    at,
                    since,
                    event: step.source.event(),
                    direction,
                    kind,
                });
            }
        }
    }

    /// Those on any of `directions`, in order of time.
    pub(crate) fn on(&self, directions: &[DirectionId]) -> Vec<Disturbance> {
        let mut found: Vec<_> = directions
            .iter()
            .flat_map(|id| &self.directions[id.index()].disturbances)
            .copied()
            .collect();
        found.sort_by_key(|disturbance| disturbance.at);
        // A link goes down or up once, though both its directions tell of it.
        let whole = |it: &Disturbance| {
            matches!(it.kind, StepKind::Down | StepKind::Up)
                .then(|| (it.at, it.kind, it.direction.link()))
        };
        found.dedup_by(|one, other| whole(one).is_some() && whole(one) == whole(other));
        found
    }
}

/// Finds recoveries in one flow's series.
pub struct Recoveries {
    basis: &'static str,
    rule: RecoveryRule,
    bin: Time,
    /// Running totals before each bin and after the last: sent, delivered, and bins without sends.
    totals: Vec<[u64; 3]>,
    disturbances: Vec<Disturbance>,
}

impl Recoveries {
    pub(super) fn new(
        rule: RecoveryRule,
        bin: Time,
        levels: &[Level],
        disturbances: Vec<Disturbance>,
    ) -> Self {
        let mut total = [0; 3];
        let mut totals = vec![total];
        for level in levels {
            let delivered = match rule.basis {
                RecoveryBasis::Send => level.received,
                RecoveryBasis::Arrival => level.arrived.min(level.sent),
            };
            total = [
                total[0] + level.sent,
                total[1] + delivered,
                total[2] + u64::from(level.sent == 0),
            ];
            totals.push(total);
        }
        let basis = if rule.basis == RecoveryBasis::Send { "send" } else { "arrival" };
        Self { basis, rule, bin, totals, disturbances }
    }

    /// For a transfer over `directions` that read `bytes` in each bin. The level of a bin that
    /// lies wholly within `transfer` is its goodput.
    pub fn of_goodput(
        rule: RecoveryRule,
        bytes: &[u64],
        transfer: &Range<Time>,
        disturbances: &Disturbances,
        directions: &[DirectionId],
    ) -> Self {
        let bin = disturbances.bin;
        let level = |index: u64| {
            let inside = bin.times(index) >= transfer.start && bin.times(index + 1) <= transfer.end;
            let goodput = bytes
                .get(index as usize)
                .map_or(0.0, |&bytes| bytes as f64 * 8.0 / bin.as_secs_f64());
            Level {
                sent: inside.into(),
                received: if inside { goodput as u64 } else { 0 },
                arrived: 0,
            }
        };
        let levels: Vec<_> = (0..transfer.end.0 / bin.0).map(level).collect();
        let rule = RecoveryRule { basis: RecoveryBasis::Send, ..rule };
        Self { basis: "goodput", ..Self::new(rule, bin, &levels, disturbances.on(directions)) }
    }

    pub fn list(&self, topology: &Topology) -> Vec<Recovery> {
        let describe = |disturbance: &Disturbance| {
            let baseline = self.baseline(disturbance);
            let found = self.search(disturbance, baseline);
            let whole_link = matches!(disturbance.kind, StepKind::Down | StepKind::Up);
            Recovery {
                event: disturbance.event,
                kind: disturbance.kind,
                link: topology.link(disturbance.direction.link()).name.clone(),
                direction: (!whole_link).then(|| disturbance.direction.side()),
                basis: self.basis.to_owned(),
                from_ns: disturbance.at,
                disturbance_ns: disturbance.since,
                baseline,
                level: found.ok().map(|(_, level)| level),
                baseline_bins: self.rule.baseline_bins,
                window_bins: self.rule.window_bins,
                fraction: self.rule.fraction.as_f64(),
                recovered_at_ns: found.ok().map(|(at, _)| at),
                time_ns: found.ok().map(|(at, _)| at - disturbance.at),
                reason: found.err().map(str::to_owned),
            }
        };
        self.disturbances.iter().take(LISTED).map(describe).collect()
    }

    /// Over the disturbances in `span` that the flow met while it was `sending`.
    pub fn slowest(&self, sending: &Range<Time>, span: &Range<Time>) -> SlowestRecovery {
        let counts = |it: &&Disturbance| {
            it.at > sending.start
                && it.since < sending.end
                && it.at >= span.start
                && it.since < span.end
        };
        let mut slowest = None;
        for disturbance in self.disturbances.iter().filter(counts) {
            let Ok((at, _)) = self.search(disturbance, self.baseline(disturbance)) else {
                return SlowestRecovery::NotShown;
            };
            slowest = slowest.max(Some(at - disturbance.at));
        }
        slowest.map_or(SlowestRecovery::NoStep, SlowestRecovery::Took)
    }

    fn bin_of(&self, time: Time) -> usize {
        (time.0 / self.bin.0) as usize
    }

    /// The share delivered over `bins`, if they all exist and have sends.
    fn level(&self, bins: Range<usize>) -> Option<f64> {
        let (before, after) = (self.totals.get(bins.start)?, self.totals.get(bins.end)?);
        (after[2] == before[2])
            .then(|| (after[1] - before[1]) as f64 / (after[0] - before[0]) as f64)
    }

    fn baseline(&self, disturbance: &Disturbance) -> Option<f64> {
        let end = self.bin_of(disturbance.since);
        let bins = end.saturating_sub(self.rule.baseline_bins as usize)..end;
        let mut levels: Vec<_> = bins.filter_map(|bin| self.level(bin..bin + 1)).collect();
        let (count, middle) = (levels.len(), levels.len().checked_sub(1)? / 2);
        let (_, &mut low, higher) = levels.select_nth_unstable_by(middle, f64::total_cmp);
        let high = higher.iter().copied().filter(|_| count % 2 == 0).reduce(f64::min);
        Some(low.midpoint(high.unwrap_or(low)))
    }

    /// The start and the level of the first window that reaches the target.
    fn search(
        &self,
        disturbance: &Disturbance,
        baseline: Option<f64>,
    ) -> Result<(Time, f64), &'static str> {
        let baseline = baseline.ok_or("nothing was sent in the bins before it")?;
        if baseline == 0.0 {
            return Err("nothing was delivered in the bins before it");
        }
        // A level that equals the target must reach it, however the product was rounded.
        let target = baseline * self.rule.fraction.as_f64() - 1e-12;
        let window = |start: usize| {
            Some((
                self.bin.times(start as u64),
                self.level(start..start + self.rule.window_bins as usize)?,
            ))
        };
        let mut windows =
            (self.bin_of(disturbance.at)..self.totals.len()).filter_map(window).peekable();
        windows.peek().ok_or("too few bins with sends follow it")?;
        windows
            .find(|(_, level)| *level >= target)
            .ok_or("it did not get back to its level before the run ended")
    }
}
