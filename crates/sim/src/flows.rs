//! A run of generated flows alone. With no task and no stack, the network needs no driver between
//! one deadline and the next.

use wiretrial_base::Time;
use wiretrial_network::{Findings, Observer, Setup, World};

use crate::{FRAME_LIMIT, SETTLE_LIMIT};

pub struct Simulated {
    pub findings: Findings,
    /// How long the run went on after the senders had stopped.
    pub settled_for: Time,
    /// When the phase ended, if that was because nothing was left to do.
    pub ended_early_at: Option<Time>,
    pub interrupted_at: Option<Time>,
    /// When it reached [`FRAME_LIMIT`].
    pub overfull_at: Option<Time>,
}

/// Advance it through the measured phase, then settle it, then finish it.
pub struct Flows<'a> {
    world: World<'a>,
    phase_end: Time,
    /// When settling ended.
    end: Time,
    interrupted_at: Option<Time>,
    overfull_at: Option<Time>,
}

impl<'a> Flows<'a> {
    pub fn new(setup: Setup<'a>) -> Self {
        let (phase_end, world) = (setup.duration, World::new(setup));
        Self { world, phase_end, end: phase_end, interrupted_at: None, overfull_at: None }
    }

    pub fn world(&mut self) -> &mut World<'a> {
        &mut self.world
    }

    /// Runs until the instant `end` is over, and says whether the phase may go on. `should_stop`
    /// is asked now and then, with the time.
    pub fn advance(
        &mut self,
        end: Time,
        observer: &mut dyn Observer,
        should_stop: &mut dyn FnMut(Time) -> bool,
    ) -> bool {
        loop {
            let has_arrived = self.world.advance(end + Time(1), observer);
            if has_arrived && end == self.phase_end {
                return true;
            }
            let now = if has_arrived { end } else { self.world.now() };
            self.interrupted_at = should_stop(now).then_some(now);
            self.overfull_at = (self.world.held_frames() > FRAME_LIMIT).then_some(now);
            if self.interrupted_at.or(self.overfull_at).is_some() {
                self.world.stop_sending(now);
                self.phase_end = now;
                return false;
            }
            if has_arrived {
                return true;
            }
        }
    }

    /// Goes on for `settle`, or until the links are empty.
    pub fn settle(&mut self, settle: Option<Time>, observer: &mut dyn Observer) {
        let Self { world, phase_end, .. } = self;
        let limit = (*phase_end + settle.unwrap_or(SETTLE_LIMIT)).min(Time::NEVER - Time(1));
        while !world.is_empty() && !world.advance(limit + Time(1), observer) {}
        self.end =
            if settle.is_none() && world.is_empty() { world.now().max(*phase_end) } else { limit };
    }

    pub fn finish(self, observer: &mut dyn Observer) -> Simulated {
        Simulated {
            findings: self.world.finish(self.end, observer),
            settled_for: self.end - self.phase_end,
            ended_early_at: None,
            interrupted_at: self.interrupted_at,
            overfull_at: self.overfull_at,
        }
    }
}
