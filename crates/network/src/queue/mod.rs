//! The buffer in which frames wait for the rate, under one of four disciplines.

mod codel;
mod fq_codel;
mod lane;
mod pie;

use wiretrial_base::{BitRate, Seed, Time};

use self::codel::{Codel, CodelRules};
use self::fq_codel::FqCodel;
use self::lane::Lane;
pub(crate) use self::lane::Waiting;
use self::pie::Pie;
use crate::ledger::Ledger;
use crate::{Discipline, DropCause, ETHERNET_HEADER, Packet, QueueLimit, QueueSettings};

#[derive(Clone, Debug)]
pub(crate) struct Queue<P> {
    /// Holds the frames, except under FQ-CoDel, where it stays empty.
    lane: Lane<P>,
    manager: Option<Box<Manager<P>>>,
    max_frames: u64,
    max_bytes: u64,
    limit: QueueLimit,
}

#[derive(Clone, Debug)]
enum Manager<P> {
    Codel(CodelRules, Codel),
    FqCodel(FqCodel<P>),
    Pie(Pie),
}

impl<P: Packet> Queue<P> {
    pub(crate) fn new(settings: QueueSettings, mtu: u16, seed: Seed) -> Self {
        let full_frame = u64::from(mtu) + u64::from(ETHERNET_HEADER);
        let manager = match settings.discipline {
            Discipline::Fifo => None,
            Discipline::Codel { target, interval, ecn } => Some(Manager::Codel(
                CodelRules { target, interval, ecn, full_frame },
                Codel::default(),
            )),
            Discipline::FqCodel { target, interval, ecn, flows, quantum } => {
                Some(Manager::FqCodel(FqCodel::new(
                    CodelRules { target, interval, ecn, full_frame },
                    flows,
                    quantum,
                )))
            }
            Discipline::Pie { target, t_update, ecn } => Some(Manager::Pie(Pie::new(
                target,
                t_update,
                ecn,
                full_frame,
                seed.stream(&["queue"]),
            ))),
        };
        let (max_frames, max_bytes) = match settings.limit {
            QueueLimit::Frames(frames) => (frames.into(), u64::MAX),
            QueueLimit::Bytes(bytes) => (u64::MAX, bytes.0),
            QueueLimit::SendingTime(_) => (u64::MAX, full_frame),
        };
        Self {
            lane: Lane::default(),
            manager: manager.map(Box::new),
            max_frames,
            max_bytes,
            limit: settings.limit,
        }
    }

    /// Keeps a limit that is a sending time in step with the rate.
    pub(crate) fn set_rate(&mut self, rate: Option<BitRate>) {
        if let (QueueLimit::SendingTime(time), Some(BitRate(rate @ 1..))) = (self.limit, rate) {
            self.max_bytes = (u128::from(time.0) * u128::from(rate) / 8_000_000_000)
                .try_into()
                .unwrap_or(u64::MAX);
        }
    }

    /// Whether a frame that finds the link idle need not pass through at all.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.manager.is_none()
    }

    /// Of a plain queue.
    pub(crate) fn has_room_for(&self, packet: &P) -> bool {
        self.lane.frames() + packet.frames() <= self.max_frames
            && self.lane.bytes() + u64::from(packet.frame_length()) <= self.max_bytes
    }

    /// Frames and their bytes.
    #[inline]
    pub(crate) fn backlog(&self) -> (u64, u64) {
        match self.manager.as_deref() {
            Some(Manager::FqCodel(fair)) => fair.backlog(),
            _ => (self.lane.frames(), self.lane.bytes()),
        }
    }

    /// A frame that finds the link `idle` will not wait, so no limit applies to it.
    #[inline(always)]
    pub(crate) fn enqueue(&mut self, frame: Waiting<P>, idle: bool, ledger: &mut Ledger<P>) {
        let (max_frames, max_bytes) = (self.max_frames, self.max_bytes);
        let fits = |frames, bytes| idle || (frames <= max_frames && bytes <= max_bytes);
        match self.manager.as_deref_mut() {
            Some(Manager::FqCodel(fair)) => fair.enqueue(frame, fits, ledger),
            _ if !fits(self.lane.frames() + 1, self.lane.bytes() + frame.bytes()) => {
                ledger.lose(&frame, DropCause::Overflow)
            }
            Some(Manager::Pie(pie)) => pie.enqueue(frame, &mut self.lane, ledger),
            _ => self.lane.push(frame),
        }
    }

    #[inline(always)]
    pub(crate) fn dequeue(&mut self, now: Time, ledger: &mut Ledger<P>) -> Option<Waiting<P>> {
        match self.manager.as_deref_mut() {
            None => self.lane.pop(),
            Some(Manager::Codel(rules, codel)) => {
                codel.dequeue(rules, now, &mut self.lane, 0, ledger)
            }
            Some(Manager::FqCodel(fair)) => fair.dequeue(now, ledger),
            Some(Manager::Pie(pie)) => {
                pie.catch_up(now, &self.lane);
                self.lane.pop()
            }
        }
    }

    pub(crate) fn visit(&self, visitor: &mut impl FnMut(&Waiting<P>)) {
        match self.manager.as_deref() {
            Some(Manager::FqCodel(fair)) => fair.visit(visitor),
            _ => self.lane.visit(visitor),
        }
    }

    pub(crate) fn clear(&mut self, now: Time) {
        match self.manager.as_deref_mut() {
            None => {}
            Some(Manager::Codel(_, codel)) => *codel = Codel::default(),
            Some(Manager::FqCodel(fair)) => fair.clear(),
            Some(Manager::Pie(pie)) => pie.catch_up(now, &self.lane),
        }
        self.lane = Lane::default();
    }

    pub(crate) fn used_seed(&self) -> bool {
        matches!(self.manager.as_deref(), Some(Manager::Pie(pie)) if pie.used_seed())
    }
}
