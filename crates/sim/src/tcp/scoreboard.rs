//! What has become of each segment that is sent and not yet acknowledged (RFC 2018, RFC 6675).
//!
//! No ACK walks the window: each segment is visited once for each thing that happens to it. Short
//! segments are sent again as they were, where Linux would join them, and the peer never takes a
//! SACK back.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::{Deref, DerefMut, Range};
use std::sync::LazyLock;

use wiretrial_base::Time;

use super::ranges::Ranges;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    InFlight,
    /// Lost once, and in flight again.
    Resent,
    Lost,
    Sacked,
}

#[derive(Clone, Copy)]
pub(super) struct Sent {
    pub seq: u64,
    /// The time of the latest transmission, and its number, which orders those of one instant.
    pub at: Time,
    pub turn: u64,
    /// A FIN counts as one.
    length: u32,
    fate: Fate,
    pub was_resent: bool,
}

impl Sent {
    pub(super) fn end(&self) -> u64 {
        self.seq + u64::from(self.length)
    }

    pub(super) fn is_sacked(&self) -> bool {
        self.fate == Fate::Sacked
    }

    fn is_in_flight(&self) -> bool {
        matches!(self.fate, Fate::InFlight | Fate::Resent)
    }
}

#[derive(Default)]
pub(super) struct Scoreboard {
    segments: VecDeque<Sent>,
    /// How many segments have each fate.
    counts: [u32; 4],
    turns: u64,
    sacked: Ranges,
    /// Before this place, no first transmission is still in flight.
    examined: usize,
    /// The start and turn of retransmissions, in the order sent. Some have since arrived.
    resent: VecDeque<(u64, u64)>,
    /// The starts of segments to send again. Some have since arrived.
    lost: BinaryHeap<Reverse<u64>>,
    /// How often a segment, and how often a retransmission, was marked as lost.
    pub losses: u64,
    pub repeated_losses: u64,
}

/// A scoreboard that takes no memory until it is first changed: many ends never send.
#[derive(Default)]
pub(super) struct LazyScoreboard(Option<Box<Scoreboard>>);

impl Deref for LazyScoreboard {
    type Target = Scoreboard;

    #[inline]
    fn deref(&self) -> &Scoreboard {
        static EMPTY: LazyLock<Scoreboard> = LazyLock::new(Scoreboard::default);
        self.0.as_deref().unwrap_or_else(|| &EMPTY)
    }
}

impl DerefMut for LazyScoreboard {
    #[inline]
    fn deref_mut(&mut self) -> &mut Scoreboard {
        self.0.get_or_insert_default()
    }
}

impl Scoreboard {
    pub(super) fn outstanding(&self) -> u32 {
        self.segments.len() as u32
    }

    pub(super) fn in_flight(&self) -> u32 {
        self.counts[Fate::InFlight as usize] + self.resent_in_flight()
    }

    pub(super) fn resent_in_flight(&self) -> u32 {
        self.counts[Fate::Resent as usize]
    }

    pub(super) fn sacked(&self) -> u32 {
        self.counts[Fate::Sacked as usize]
    }

    /// How many SACKed segments follow another.
    pub(super) fn joined(&self) -> u32 {
        self.sacked().saturating_sub(self.sacked.count() as u32)
    }

    /// Whether a segment was marked as lost and has not arrived since.
    pub(super) fn has_losses(&self) -> bool {
        self.counts[Fate::Lost as usize] + self.resent_in_flight() > 0
    }

    pub(super) fn highest_sacked(&self) -> Option<u64> {
        self.sacked.end()
    }

    pub(super) fn oldest(&self) -> Option<&Sent> {
        self.segments.front()
    }

    pub(super) fn push(&mut self, now: Time, seq: u64, length: u32) {
        self.turns += 1;
        let (turn, fate) = (self.turns, Fate::InFlight);
        self.segments.push_back(Sent { seq, at: now, turn, length, fate, was_resent: false });
        self.counts[fate as usize] += 1;
    }

    /// Takes out the oldest segment, if `ack` covers it.
    pub(super) fn pop_acked(&mut self, ack: u64) -> Option<Sent> {
        let sent = self.segments.pop_front_if(|sent| sent.end() <= ack)?;
        self.counts[sent.fate as usize] -= 1;
        self.examined = self.examined.saturating_sub(1);
        if sent.is_sacked() {
            self.sacked.pop_from(sent.seq);
        }
        if sent.was_resent {
            while self.resent.pop_front_if(|(seq, _)| *seq < ack).is_some() {}
        }
        Some(sent)
    }

    /// Tells `delivered` each segment that `block` is the first to cover.
    pub(super) fn sack(&mut self, block: Range<u64>, mut delivered: impl FnMut(&Sent)) {
        let Self { segments, counts, sacked, .. } = self;
        sacked.insert(block, |new| {
            let first = place(segments, new.start);
            for sent in segments.range_mut(first..).take_while(|sent| sent.end() <= new.end) {
                delivered(sent);
                set_fate(sent, Fate::Sacked, counts);
            }
        });
    }

    /// Marks as lost what was sent before turn `newest` and is `patience` old. Says how long until
    /// the next such segment is.
    pub(super) fn mark_overtaken(
        &mut self,
        newest: u64,
        now: Time,
        patience: Time,
    ) -> Option<Time> {
        let mut wait = Time::NEVER;
        let mut is_overdue = |sent: &Sent| {
            let left = sent.at + patience - now;
            if sent.turn < newest && left > Time::ZERO {
                wait = wait.min(left);
            }
            sent.turn < newest && left == Time::ZERO
        };
        while let Some(sent) = self.segments.get(self.examined) {
            if sent.is_in_flight() && !sent.was_resent {
                if !is_overdue(sent) {
                    break;
                }
                self.mark_lost(self.examined);
            }
            self.examined += 1;
        }
        while let Some(&(seq, turn)) = self.resent.front().filter(|(_, turn)| *turn < newest) {
            let index = place(&self.segments, seq);
            let is_current = |sent: &&Sent| sent.turn == turn && sent.is_in_flight();
            match self.segments.get(index).filter(is_current) {
                Some(sent) if is_overdue(sent) => self.mark_lost(index),
                Some(_) => break,
                None => {}
            }
            self.resent.pop_front();
        }
        (wait != Time::NEVER).then_some(wait)
    }

    /// After a timeout: the oldest segment is lost, and so is all that was sent by `time`.
    pub(super) fn mark_sent_by(&mut self, time: Time) {
        for index in 0..self.segments.len() {
            let sent = &self.segments[index];
            if sent.is_in_flight() && (index == 0 || sent.at <= time) {
                self.mark_lost(index);
            }
        }
    }

    /// Takes back the marks, which were wrong.
    pub(super) fn unmark(&mut self) {
        while let Some(Reverse(seq)) = self.lost.pop() {
            let Some(index) = self.place_of_lost(seq) else { continue };
            let sent = &mut self.segments[index];
            set_fate(sent, Fate::InFlight, &mut self.counts);
            self.examined = self.examined.min(index);
            if sent.was_resent {
                self.resent.push_front((seq, sent.turn));
            }
        }
    }

    /// Counts the lowest lost segment as sent again.
    pub(super) fn resend_lost(&mut self, now: Time) -> Option<Sent> {
        loop {
            let Reverse(seq) = self.lost.pop()?;
            if let Some(index) = self.place_of_lost(seq) {
                set_fate(&mut self.segments[index], Fate::Resent, &mut self.counts);
                return Some(self.resend(now, index));
            }
        }
    }

    /// Counts the highest segment as sent again, without calling it lost.
    pub(super) fn resend_last(&mut self, now: Time) -> Option<Sent> {
        let index = self.segments.len().checked_sub(1)?;
        Some(self.resend(now, index))
    }

    /// Cuts up the segments that are longer than `mss`, which a router has dropped.
    pub(super) fn split(&mut self, mss: u32) {
        self.examined = 0;
        for sent in std::mem::take(&mut self.segments) {
            if sent.length <= mss || sent.is_sacked() {
                self.segments.push_back(sent);
                continue;
            }
            self.counts[sent.fate as usize] -= 1;
            for seq in (sent.seq..sent.end()).step_by(mss as usize) {
                let length = mss.min((sent.end() - seq) as u32);
                self.segments.push_back(Sent { seq, length, fate: Fate::Lost, ..sent });
                self.counts[Fate::Lost as usize] += 1;
                self.lost.push(Reverse(seq));
            }
        }
    }

    fn resend(&mut self, now: Time, index: usize) -> Sent {
        self.turns += 1;
        let sent = &mut self.segments[index];
        (sent.at, sent.turn, sent.was_resent) = (now, self.turns, true);
        self.resent.push_back((sent.seq, sent.turn));
        *sent
    }

    fn mark_lost(&mut self, index: usize) {
        let sent = &mut self.segments[index];
        self.losses += 1;
        self.repeated_losses += u64::from(sent.fate == Fate::Resent);
        set_fate(sent, Fate::Lost, &mut self.counts);
        self.lost.push(Reverse(sent.seq));
    }

    fn place_of_lost(&self, seq: u64) -> Option<usize> {
        let index = place(&self.segments, seq);
        let sent = self.segments.get(index)?;
        (sent.seq == seq && sent.fate == Fate::Lost).then_some(index)
    }
}

fn set_fate(sent: &mut Sent, fate: Fate, counts: &mut [u32; 4]) {
    counts[sent.fate as usize] -= 1;
    counts[fate as usize] += 1;
    sent.fate = fate;
}

/// The place of the first segment that starts at or after `seq`.
fn place(segments: &VecDeque<Sent>, seq: u64) -> usize {
    let Some(first) = segments.front() else { return 0 };
    // Segments are mostly of one length.
    let guess = (seq.saturating_sub(first.seq) / u64::from(first.length)) as usize;
    if segments.get(guess).is_some_and(|sent| sent.seq == seq) {
        return guess;
    }
    segments.partition_point(|sent| sent.seq < seq)
}
