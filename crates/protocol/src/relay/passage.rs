//! How long traffic takes through a relay: a profile's rate and delay, as the network's stages.

use wiretrial_base::{BitRate, Seed, Time};
use wiretrial_format::experiment::plan::RelayProfile;
use wiretrial_network::stage::{Delay, Shaper};
use wiretrial_network::{Impairments, Jitter, JitterShape, Setting};

/// A longer wait for the rate is `throttled`.
pub(super) const LONGEST_QUEUE: Time = Time::from_secs(1);

/// Of one direction, or of one stream.
pub(super) struct Passage {
    shaper: Shaper,
    /// When the rate will have sent all that it was given.
    busy_until: Time,
    delay: Delay,
}

impl Passage {
    pub(super) fn new(profile: &RelayProfile, seed: Seed) -> Self {
        let delay = Delay::new(&Impairments::default(), seed);
        let mut passage = Self { shaper: Shaper::new(None), busy_until: Time::ZERO, delay };
        passage.apply(profile);
        passage
    }

    /// Holds for what comes from now on. Its draws go on where they were.
    pub(super) fn apply(&mut self, profile: &RelayProfile) {
        // A link's jitter lies on both sides of its delay, and a relay's only above.
        let amount = Time(profile.jitter.0 / 2);
        let jitter = Jitter { amount, shape: JitterShape::Uniform, keep_order: false };
        self.delay.apply(&Setting::Delay(profile.latency + amount));
        self.delay.apply(&Setting::Jitter((amount > Time::ZERO).then_some(jitter)));
        self.set_rate(profile.rate);
    }

    /// How long what comes `now` would wait for the rate.
    pub(super) fn backlog(&self, now: Time) -> Time {
        self.busy_until.max(now) - now
    }

    /// Queues `bytes` for the rate, and says when they will have been sent.
    pub(super) fn transmit(&mut self, now: Time, bytes: usize) -> Time {
        let (start, waited) = (self.busy_until.max(now), self.busy_until > now);
        self.busy_until = self.shaper.transmit(start, bytes as u32, waited);
        self.busy_until
    }

    /// The latency, plus a uniform draw up to the jitter.
    pub(super) fn delay(&mut self) -> Time {
        self.delay.draw().0
    }

    /// A new rate begins with an empty queue, or a moment at a crawl would block it long after.
    fn set_rate(&mut self, rate: Option<BitRate>) {
        if rate != self.shaper.mean_rate() {
            (self.shaper, self.busy_until) = (Shaper::new(rate), Time::ZERO);
        }
    }
}
