//! Serial transmission: when a frame that starts now will have been sent.

use std::sync::Arc;

use wiretrial_base::{BitRate, Time};

use crate::Opportunities;

/// Work is counted in billionths of a bit, of which a rate does its own number each nanosecond.
const WORK_PER_BYTE: u64 = 8_000_000_000;

#[derive(Clone, Debug)]
pub struct Shaper {
    rate: Option<BitRate>,
    /// Takes the place of the rate.
    replay: Option<Box<Replay>>,
    /// What the rate could still have done in the last frame's final nanosecond. Finishing times
    /// round up, so without this a fast link would be too slow.
    spare: u64,
    /// What is left of the current frame during a stall.
    stalled: u64,
}

/// A position in an endless repetition of delivery opportunities.
#[derive(Clone, Debug)]
struct Replay {
    trace: Arc<Opportunities>,
    /// At this time of the run, the trace was at `offset`.
    begin: Time,
    offset: Time,
    /// The start of the current pass, on the trace's clock.
    pass: Time,
    index: usize,
    bytes_left: u64,
}

impl Shaper {
    pub fn new(rate: Option<BitRate>) -> Self {
        Self { rate, replay: None, spare: 0, stalled: 0 }
    }

    /// The rate, or a trace's mean rate.
    pub fn mean_rate(&self) -> Option<BitRate> {
        self.replay.as_ref().map(|replay| replay.trace.mean_rate()).or(self.rate)
    }

    /// Whether sending `bytes` takes no longer than `time`, whenever it starts.
    pub fn sends_within(&self, bytes: u32, time: Time) -> bool {
        self.replay.is_none()
            && self.rate.is_none_or(|rate| {
                u64::from(bytes) * WORK_PER_BYTE <= rate.0.saturating_mul(time.0)
            })
    }

    /// When a frame of `bytes` that starts at `start` is sent; [`Time::NEVER`] in a stall.
    /// `waited` says that it follows the previous frame without a pause.
    #[inline(always)]
    pub fn transmit(&mut self, start: Time, bytes: u32, waited: bool) -> Time {
        if !waited {
            self.spare = 0;
        }
        self.work_through(start, u64::from(bytes) * WORK_PER_BYTE)
    }

    /// Changes the rate. What is left of a frame that was to finish at `finish` goes at the new
    /// rate, or a moment at a crawl would block the link long after; gives its new finish.
    pub fn set_rate(
        &mut self,
        now: Time,
        rate: Option<BitRate>,
        finish: Option<Time>,
    ) -> Option<Time> {
        if self.replay.is_some() {
            self.rate = rate;
            return finish;
        }
        self.change(now, finish, |shaper| shaper.rate = rate)
    }

    /// Starts to follow a trace from an offset into it, or stops. Otherwise as [`Self::set_rate`].
    pub fn set_trace(
        &mut self,
        now: Time,
        trace: Option<(Arc<Opportunities>, Time)>,
        finish: Option<Time>,
    ) -> Option<Time> {
        let replay = trace.map(|(trace, offset)| {
            let mut replay =
                Replay { trace, begin: now, offset, pass: Time::ZERO, index: 0, bytes_left: 0 };
            replay.seek(offset);
            Box::new(replay)
        });
        self.change(now, finish, |shaper| shaper.replay = replay)
    }

    fn change(
        &mut self,
        now: Time,
        finish: Option<Time>,
        change: impl FnOnce(&mut Self),
    ) -> Option<Time> {
        let left = finish.map(|finish| match (&self.replay, self.rate) {
            (Some(replay), _) => {
                (u64::from(Opportunities::BYTES) - replay.bytes_left) * WORK_PER_BYTE
            }
            (None, Some(BitRate(0))) => self.stalled,
            (None, Some(rate)) => {
                (finish - now).0.saturating_mul(rate.0).saturating_sub(self.spare)
            }
            (None, None) => 0,
        });
        change(self);
        self.spare = 0;
        left.map(|work| self.work_through(now, work))
    }

    #[inline(always)]
    fn work_through(&mut self, start: Time, work: u64) -> Time {
        match (&mut self.replay, self.rate) {
            (Some(replay), _) => replay.carry(start, work.div_ceil(WORK_PER_BYTE)),
            (None, None) => start,
            (None, Some(BitRate(0))) => {
                self.stalled = work;
                Time::NEVER
            }
            (None, Some(_)) if work <= self.spare => {
                self.spare -= work;
                start
            }
            (None, Some(BitRate(rate))) => {
                let all_but_one = work - self.spare - 1;
                self.spare = rate - 1 - all_but_one % rate;
                start + Time(all_but_one / rate + 1)
            }
        }
    }
}

impl Replay {
    /// As in Mahimahi, frames share opportunities byte by byte, and an unused one is wasted.
    #[inline(never)]
    fn carry(&mut self, start: Time, mut bytes: u64) -> Time {
        let position = start - self.begin + self.offset;
        if self.current() < position {
            self.seek(position);
        }
        while bytes > self.bytes_left {
            bytes -= self.bytes_left;
            self.index += 1;
            if self.index == self.trace.times.len() {
                (self.pass, self.index) = (self.pass + self.trace.period(), 0);
            }
            self.bytes_left = Opportunities::BYTES.into();
        }
        self.bytes_left -= bytes;
        self.begin + (self.current() - self.offset)
    }

    fn current(&self) -> Time {
        self.pass + self.trace.times[self.index]
    }

    /// Goes forward to the first opportunity at or after `position`.
    fn seek(&mut self, position: Time) {
        let period = self.trace.period();
        if position > self.pass + period {
            (self.pass, self.index) = (period.times((position.0 - 1) / period.0), 0);
        }
        // It is seldom far, so widen the search from here.
        let (ahead, wanted) = (&self.trace.times[self.index..], position - self.pass);
        let mut reach = 4;
        while reach < ahead.len() && ahead[reach] < wanted {
            reach *= 4;
        }
        self.index += ahead[..reach.min(ahead.len())].partition_point(|&time| time < wanted);
        self.bytes_left = Opportunities::BYTES.into();
    }
}
