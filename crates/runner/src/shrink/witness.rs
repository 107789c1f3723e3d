//! Runs one candidate, and notes what its links did.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::Scenario;
use wiretrial_network::{DirectionId, DropCause, LostPacket, Observer, Side};
use wiretrial_record::{Backend, DropList};
use wiretrial_stats::Metrics;

use crate::trial::Bench;
use crate::{Control, Error};

/// What all the runs of a search share.
pub(super) struct Setting<'a> {
    pub backend: Backend,
    pub seed: Seed,
    pub secrets: Arc<Secrets>,
    pub control: &'a Control,
    /// A run is given up after so many frames. Without its `rate`, bulk TCP may have no end.
    pub most_frames: u64,
}

/// A run that came to its end.
pub(super) struct Seen {
    pub metrics: Metrics,
    pub failures: Vec<Diagnostic>,
    pub used_seed: bool,
    pub frames: u64,
    pub ways: Vec<Way>,
}

/// The frames of one direction.
pub(super) struct Way {
    pub link: String,
    pub direction: Side,
    /// Each with its number, and when it entered the link.
    pub lost: Vec<(u64, Time, DropCause)>,
    /// When each frame entered, in order. Empty unless it was asked for.
    pub entries: Vec<Time>,
}

struct Notes<'a> {
    ways: BTreeMap<DirectionId, Way>,
    frames: &'a Cell<u64>,
    keeps_entries: bool,
}

impl Setting<'_> {
    /// `None` if it was stopped or given up.
    pub(super) fn run(
        &self,
        scenario: &Scenario,
        keeps_entries: bool,
    ) -> Result<Option<Seen>, Error> {
        let (plan, frames) = (scenario.plan(), Cell::new(0));
        let mut bench = Bench::new(scenario, plan, self.backend, None);
        bench.secrets = self.secrets.clone();
        bench.followed = bench.directions.iter().copied().collect();
        let way = |&id: &DirectionId| {
            let link = plan.topology.link(id.link()).name.clone();
            (id, Way { link, direction: id.side(), lost: Vec::new(), entries: Vec::new() })
        };
        let ways = bench.followed.iter().map(way).collect();
        let mut notes = Notes { ways, frames: &frames, keeps_entries };
        let folder = tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?;
        let mut metrics = Metrics::new();
        let trial = bench.run_once(
            self.seed,
            bench.venue(),
            Some((&mut notes, folder.path())),
            &mut metrics,
            self.control,
            &mut |_| frames.get() > self.most_frames,
        )?;
        if trial.is_interrupted() {
            return Ok(None);
        }
        trial.invalidity().map_or(Ok(()), Err)?;
        let mut ways = Vec::from_iter(notes.ways.into_values());
        ways.iter_mut().for_each(|way| way.entries.sort_unstable());
        let used_seed = trial.ran.used_seed();
        let failures = [trial.ran.failures, trial.ran.counted_failures].concat();
        Ok(Some(Seen { metrics, failures, used_seed, frames: frames.get(), ways }))
    }
}

impl Seen {
    pub(super) fn lost_by(&self, causes: &[DropCause]) -> Vec<DropList> {
        let list = |way: &Way| {
            let lost = way.lost.iter().filter(|(_, _, cause)| causes.contains(cause));
            way.list(lost.map(|&(number, ..)| number))
        };
        self.ways.iter().map(list).collect()
    }

    /// The frames of `other` that enter their link at the times of those that this run had listed.
    pub(super) fn listed_as_in(&self, other: &Self) -> Vec<DropList> {
        let list = |way: &Way| {
            let same = |it: &&Way| (&it.link, it.direction) == (&way.link, way.direction);
            let entries = &other.ways.iter().find(same)?.entries;
            let mut numbers = BTreeSet::new();
            for (_, at, _) in way.lost.iter().filter(|(.., cause)| *cause == DropCause::Listed) {
                let first = entries.partition_point(|entry| entry < at) as u64 + 1;
                numbers.insert(first.max(numbers.last().map_or(0, |last| last + 1)));
            }
            Some(way.list(numbers))
        };
        self.ways.iter().filter_map(list).collect()
    }
}

impl Way {
    fn list(&self, numbers: impl IntoIterator<Item = u64>) -> DropList {
        let frames = Vec::from_iter(numbers.into_iter().collect::<BTreeSet<_>>());
        DropList { link: self.link.clone(), direction: self.direction, frames }
    }
}

impl Notes<'_> {
    fn enter(&mut self, via: DirectionId, since: Time, frames: u64) -> Option<&mut Way> {
        self.frames.set(self.frames.get() + frames);
        let way = self.ways.get_mut(&via)?;
        if self.keeps_entries {
            way.entries.extend(std::iter::repeat_n(since, frames as usize));
        }
        Some(way)
    }
}

impl Observer for Notes<'_> {
    fn crossed(&mut self, via: DirectionId, since: Time, frames: u64, _: Time) {
        self.enter(via, since, frames);
    }

    fn lost(&mut self, via: DirectionId, &LostPacket { since, number, cause, .. }: &LostPacket) {
        if let Some(way) = self.enter(via, since, 1) {
            way.lost.push((number, since, cause));
        }
    }
}
