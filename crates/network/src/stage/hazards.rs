//! What may befall a frame as it enters a link: a listed drop, duplication, loss and corruption.

use std::sync::Arc;

use wiretrial_base::{Probability, Seed, Stream};

use super::chance::Chance;
use super::loss::LossStage;
use crate::{Impairments, Setting};

#[derive(Clone, Debug)]
pub struct Hazards {
    /// The first listed frame that has not passed yet.
    next_listed: u64,
    duplicate: Chance,
    corrupt: Chance,
    loss: LossStage,
    listed: Arc<[u64]>,
    duplicate_stream: Stream,
    loss_stream: Stream,
    corrupt_stream: Stream,
}

impl Hazards {
    pub fn new(impairments: &Impairments, seed: Seed) -> Self {
        Self {
            next_listed: 0,
            duplicate: Chance::new(impairments.duplicate),
            loss: LossStage::new(impairments.loss),
            corrupt: Chance::new(impairments.corrupt),
            listed: impairments.drop.clone(),
            duplicate_stream: seed.stream(&["duplicate"]),
            loss_stream: seed.stream(&["loss"]),
            corrupt_stream: seed.stream(&["corrupt"]),
        }
    }

    /// Whether `impairments` have any hazard at all.
    pub fn needed_for(impairments: &Impairments) -> bool {
        let Impairments { drop, duplicate, loss, corrupt, .. } = impairments;
        !drop.is_empty() || loss.is_some() || *duplicate.max(corrupt) > Probability::NEVER
    }

    /// A new loss model starts in its first state. Settings of other stages are ignored.
    pub fn apply(&mut self, setting: &Setting) {
        match setting {
            Setting::Drop(frames) => (self.listed, self.next_listed) = (frames.clone(), 0),
            Setting::Duplicate(chance) => self.duplicate = Chance::new(*chance),
            Setting::Loss(loss) => self.loss = LossStage::new(*loss),
            Setting::Corrupt(chance) => self.corrupt = Chance::new(*chance),
            _ => {}
        }
    }

    /// `frame` counts from 1, and rises from call to call.
    #[inline]
    pub fn lists(&mut self, frame: u64) -> bool {
        if frame > self.next_listed {
            let passed = self.listed.partition_point(|&listed| listed < frame);
            self.next_listed = self.listed.get(passed).copied().unwrap_or(u64::MAX);
        }
        frame == self.next_listed
    }

    #[inline]
    pub fn duplicates(&mut self) -> bool {
        self.duplicate.hits(&mut self.duplicate_stream)
    }

    #[inline]
    pub fn loses(&mut self) -> bool {
        self.loss.loses(&mut self.loss_stream)
    }

    /// The bit to flip, if any, in a frame of `length` bytes.
    #[inline]
    pub fn corrupts(&mut self, length: u32) -> Option<u32> {
        let stream = &mut self.corrupt_stream;
        self.corrupt.hits(stream).then(|| stream.below(u64::from(length) * 8) as u32)
    }

    /// How many frames after `frame` are sure to meet no hazard.
    pub fn calm_after(&mut self, frame: u64) -> u64 {
        let unlisted = self.next_listed.saturating_sub(frame + 1);
        self.chances().map(|chance| chance.misses_ahead()).fold(unlisted, u64::min)
    }

    /// Takes note that some of those have passed without being asked about.
    pub fn skip(&mut self, frames: u64) {
        self.chances().for_each(|chance| chance.skip(frames));
    }

    fn chances(&mut self) -> impl Iterator<Item = &mut Chance> {
        [&mut self.duplicate, &mut self.corrupt].into_iter().chain(self.loss.chances())
    }

    pub fn used_seed(&self) -> bool {
        self.duplicate_stream.used() || self.loss_stream.used() || self.corrupt_stream.used()
    }
}
