//! Takes over the runs of shards that workers make meanwhile.

use std::collections::BTreeSet;
use std::path::Path;

use wiretrial_base::Seed;
use wiretrial_record::{Event, Shard};

use super::journal::Journaled;
use super::{Ledger, codes, copy_kept};
use crate::{Control, Error, Events};

impl Ledger {
    /// If `control` has workers, they make all that is left, or else it ends up stopped.
    pub(crate) fn delegated(mut self, control: &Control, events: Events) -> Result<Self, Error> {
        let Some(workers) = &control.workers else { return Ok(self) };
        if self.plan.outlines.iter().any(|point| point.plan.looks.is_some()) {
            return Err(codes::shard_auto().into());
        }
        events(Event::SetStarted { seed: self.header.seed.value, total: self.left() });
        workers.fill(&mut self, control, events).map(|()| self)
    }

    /// `None` if the file gives its points different ones.
    pub(crate) fn only_seed(&self) -> Option<Seed> {
        let seed = self.header.seed.value;
        (0..self.header.points() as u32).all(|point| self.seed_at(point) == seed).then_some(seed)
    }

    /// Of all points, finished or not.
    pub(crate) fn runs(&self) -> u64 {
        self.header.runs()
    }

    /// Those of so many shards that have a run which is not finished.
    pub(crate) fn wanted_shards(&self, of: u32) -> Vec<Shard> {
        let points = (0..).zip(&self.plan.outlines);
        let keys =
            points.flat_map(|(point, it)| (0..it.plan.runs).map(move |index| (point, index)));
        let wanted = keys.zip((1..=of).cycle()).filter(|(key, _)| self.wants(*key));
        let numbers = BTreeSet::from_iter(wanted.map(|(_, number)| number));
        numbers.into_iter().map(|number| Shard { number, of }).collect()
    }

    /// Enters the runs that it lacks from the shard in `folder`.
    pub(crate) fn absorb(&mut self, folder: &Path, events: Events) -> Result<(), Error> {
        let shard = Journaled::open(folder)?;
        let (part, own) = (shard.header.part(), self.folder());
        let mut wanted = self.header.clone();
        wanted.shard = Some(part);
        if let Some(difference) = shard.header.difference(&wanted) {
            return Err(crate::spread::codes::spread_foreign(difference).into());
        }
        let total = self.left() + self.delegated;
        shard.read(|key @ (point, index), sample, metrics| {
            if !self.wants(key) {
                return Ok(());
            }
            sample.kept_as.iter().try_for_each(|name| copy_kept(folder, &own, name))?;
            self.record(key, &sample, metrics)?;
            self.resumed.insert(key);
            self.delegated += 1;
            let seed = self.seed_at(point).for_run(index);
            events(Event::RepetitionFinished { index, total, seed, passed: sample.passed });
            Ok(())
        })?;
        self.journal.flush()
    }
}
