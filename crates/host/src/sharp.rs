//! Waking on time: a sleep ends early, and the rest is spent awake.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::{Duration, Instant};

use wiretrial_base::Time;

use crate::clock::Clock;

/// How long before a deadline a sleep should end. It follows how late recent sleeps ended, which in
/// a virtual machine depends on its host.
#[derive(Clone, Copy, Debug)]
pub struct Lead(Time);

impl Lead {
    const RANGE: RangeInclusive<Time> = Time::from_micros(50)..=Time::from_micros(400);

    pub fn span(self) -> Time {
        self.0
    }

    /// The lead after a sleep that ran over by `overslept`: it grows at once, and shrinks slowly.
    #[must_use]
    pub fn after(self, overslept: Time) -> Self {
        let wanted = overslept.times(2).max(self.0 - Time(self.0.0 / 32));
        Self(wanted.clamp(*Self::RANGE.start(), *Self::RANGE.end()))
    }
}

impl Default for Lead {
    fn default() -> Self {
        Self(Time(Self::RANGE.end().0 / 2))
    }
}

/// Waiting awake may take one part in this many of a thread's time.
const SHARE: u32 = 3;
/// How far the waits may run ahead of their share.
const CREDIT: Duration = Duration::from_millis(5);

/// What the sharp sleeps of one thread have in common.
#[derive(Default)]
pub(crate) struct Sharpness {
    lead: Cell<Lead>,
    /// When the time spent awake will be within its share again.
    repaid_at: Cell<Option<Instant>>,
}

impl Sharpness {
    fn can_afford(&self, at: Instant) -> bool {
        self.repaid_at.get().is_none_or(|repaid| repaid.saturating_duration_since(at) < CREDIT)
    }

    fn spend(&self, from: Instant, span: Duration) {
        let start = self.repaid_at.get().map_or(from, |repaid| repaid.max(from));
        self.repaid_at.set(Some(start + span * SHARE));
    }
}

pub(crate) async fn sleep_until(clock: &Rc<Clock>, time: Time) {
    let (sharpness, zero) = (&clock.sharpness, clock.zero());
    let Some(deadline) = zero.checked_add(time.into()).filter(|&it| sharpness.can_afford(it))
    else {
        return clock.sleep(zero, time.into()).await;
    };
    let early = time - sharpness.lead.get().span();
    if clock.now() < early {
        clock.sleep(zero, early.into()).await;
        sharpness.lead.update(|lead| lead.after(clock.now() - early));
    }
    let now = Instant::now();
    if !sharpness.can_afford(now) {
        return clock.sleep(zero, time.into()).await;
    }
    sharpness.spend(now, deadline.saturating_duration_since(now));
    while Instant::now() < deadline {
        tokio::task::yield_now().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lead_grows_at_once_and_shrinks_slowly_within_its_range() {
        let us = Time::from_micros;
        let late = Lead::default().after(us(160));
        assert_eq!([late, late.after(us(1))].map(Lead::span), [us(320), us(310)]);
        assert_eq!(late.after(us(9000)).span(), us(400));
        assert_eq!((0..100).fold(late, |lead, _| lead.after(us(1))).span(), us(50));
    }

    #[test]
    fn waiting_awake_is_held_to_its_share() {
        let (sharpness, start, step) =
            (Sharpness::default(), Instant::now(), Duration::from_micros(100));
        let steps = (0..30_000).map(|n| start + step * n);
        let awake =
            steps.filter(|&at| sharpness.can_afford(at)).map(|at| sharpness.spend(at, step));
        assert_eq!(awake.count() / 100, 100);
    }
}
