//! CoDel, as RFC 8289 §5 gives it.

use wiretrial_base::Time;

use super::lane::{Lane, Waiting};
use crate::Packet;
use crate::ledger::Ledger;

#[derive(Clone, Copy, Debug)]
pub(super) struct CodelRules {
    pub target: Time,
    pub interval: Time,
    pub ecn: bool,
    /// Nothing is dropped from a backlog this small, or the link would go idle.
    pub full_frame: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Codel {
    /// When the wait will have been above the target for a whole interval.
    above_until: Option<Time>,
    dropping: bool,
    drop_next: Time,
    count: u32,
    last_count: u32,
}

impl Codel {
    /// `other_bytes` wait for the same link in other lanes.
    #[inline]
    pub(super) fn dequeue<P: Packet>(
        &mut self,
        rules: &CodelRules,
        now: Time,
        lane: &mut Lane<P>,
        other_bytes: u64,
        ledger: &mut Ledger<P>,
    ) -> Option<Waiting<P>> {
        let mut frame = lane.pop();
        if !self.may_drop(rules, now, frame.as_ref(), lane.bytes() + other_bytes) {
            self.dropping = false;
            return frame;
        }
        if !self.dropping {
            if !frame.as_mut()?.survives_signal(rules.ecn, ledger) {
                frame = lane.pop();
                self.may_drop(rules, now, frame.as_ref(), lane.bytes() + other_bytes);
            }
            self.start_dropping(rules, now);
            return frame;
        }
        while self.dropping && now >= self.drop_next {
            self.count = self.count.saturating_add(1);
            if frame.as_mut()?.survives_signal(rules.ecn, ledger) {
                self.drop_next += self.spacing(rules);
                break;
            }
            frame = lane.pop();
            self.dropping = self.may_drop(rules, now, frame.as_ref(), lane.bytes() + other_bytes);
            if self.dropping {
                self.drop_next += self.spacing(rules);
            }
        }
        frame
    }

    #[inline]
    fn may_drop<P>(
        &mut self,
        rules: &CodelRules,
        now: Time,
        frame: Option<&Waiting<P>>,
        backlog: u64,
    ) -> bool {
        if frame.is_none_or(|frame| now - frame.since < rules.target) || backlog <= rules.full_frame
        {
            self.above_until = None;
            return false;
        }
        now >= *self.above_until.get_or_insert(now + rules.interval)
    }

    /// Soon after the last spell of dropping, the rate that controlled the queue then is a
    /// better start than one drop an interval.
    fn start_dropping(&mut self, rules: &CodelRules, now: Time) {
        let drops_last_time = self.count - self.last_count;
        let recent = now - self.drop_next < rules.interval.times(16);
        self.count = if drops_last_time > 1 && recent { drops_last_time } else { 1 };
        self.last_count = self.count;
        self.drop_next = now + self.spacing(rules);
        self.dropping = true;
    }

    fn spacing(&self, rules: &CodelRules) -> Time {
        Time((rules.interval.0 as f64 / f64::from(self.count).sqrt()) as u64)
    }
}
