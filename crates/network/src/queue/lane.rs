//! Frames in line.

use std::collections::VecDeque;

use wiretrial_base::Time;

use crate::ledger::Ledger;
use crate::{DropCause, Packet};

/// A frame ahead of the rate. Its delay is drawn as it enters, so that a frame sent before a
/// step keeps the old delay however long it waits.
#[derive(Clone, Debug)]
pub(crate) struct Waiting<P> {
    pub packet: P,
    pub since: Time,
    /// The low bits of its last frame's number.
    pub number: u32,
    pub delay: Time,
    pub keep_order: bool,
}

impl<P: Packet> Waiting<P> {
    #[inline]
    pub(super) fn bytes(&self) -> u64 {
        self.packet.frame_length().into()
    }

    /// Signals congestion by a mark if that is allowed and possible, else counts a drop. Says
    /// whether the frame goes on.
    pub(super) fn survives_signal(&mut self, may_mark: bool, ledger: &mut Ledger<P>) -> bool {
        let marked = may_mark && self.packet.mark_congestion();
        if marked {
            ledger.counters.marked += 1;
        } else {
            ledger.lose(self, DropCause::Aqm);
        }
        marked
    }
}

#[derive(Clone, Debug)]
pub(super) struct Lane<P> {
    waiting: VecDeque<Waiting<P>>,
    frames: u64,
    bytes: u64,
}

impl<P> Default for Lane<P> {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), frames: 0, bytes: 0 }
    }
}

impl<P: Packet> Lane<P> {
    #[inline]
    pub(super) fn frames(&self) -> u64 {
        self.frames
    }

    #[inline]
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// When the frame at the head came.
    pub(super) fn oldest(&self) -> Option<Time> {
        self.waiting.front().map(|frame| frame.since)
    }

    #[inline]
    pub(super) fn push(&mut self, frame: Waiting<P>) {
        self.frames += frame.packet.frames();
        self.bytes += frame.bytes();
        self.waiting.push_back(frame);
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<Waiting<P>> {
        let frame = self.waiting.pop_front()?;
        self.frames -= frame.packet.frames();
        self.bytes -= frame.bytes();
        Some(frame)
    }

    pub(super) fn visit(&self, visitor: &mut impl FnMut(&Waiting<P>)) {
        self.waiting.iter().for_each(visitor);
    }
}
