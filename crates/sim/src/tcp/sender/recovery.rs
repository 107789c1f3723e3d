//! The phases of answering congestion, and the undoing of an answer that proves needless: by time
//! stamps (RFC 3522), duplicate SACKs (RFC 3708) or F-RTO (RFC 5682).
//!
//! Linux's "disorder" is no phase here: it is `Open` with something on the scoreboard.

use wiretrial_base::Time;

use super::Sender;
use super::acks::News;
use super::timers::Timer;
use crate::tcp::clock;
use crate::tcp::scoreboard::Sent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Open,
    /// Slowing down for an ECN mark.
    Marked,
    /// Slowing down, and mending losses.
    Recovery,
    /// In slow start after a timeout.
    Loss,
}

impl Phase {
    pub(super) fn is_reducing(self) -> bool {
        matches!(self, Self::Marked | Self::Recovery)
    }
}

/// The evidence on whether the last reduction was needed.
#[derive(Default)]
pub(super) struct Undo {
    /// What was acknowledged when it began, unless the matter is closed.
    start: Option<u64>,
    /// Retransmissions that are not known to be duplicates, if there were any.
    unrefuted: Option<u32>,
    /// The time stamp of the first.
    first_stamp: Option<u32>,
}

impl Undo {
    pub(super) fn note_duplicate(&mut self, end: u64) {
        if self.start.is_some_and(|start| end > start) {
            self.unrefuted = self.unrefuted.map(|count| count.saturating_sub(1));
        }
    }

    fn were_all_duplicates(&self) -> bool {
        self.start.is_some() && self.unrefuted == Some(0)
    }

    /// Whether an ACK with this `echo` answers a segment from before the first retransmission.
    fn was_only_late(&self, echo: u32) -> bool {
        self.start.is_some() && self.first_stamp.is_none_or(|first| clock::is_before(echo, first))
    }

    fn was_needless(&self, echo: u32) -> bool {
        self.were_all_duplicates() || self.was_only_late(echo)
    }
}

impl Sender {
    /// Follows an ACK that is anything but plain progress.
    pub(super) fn review_phase(&mut self, now: Time, news: &mut News) {
        if news.has_ece {
            self.window.forbid_undo();
        }
        let acked = self.buffer.acked;
        match self.phase {
            // One segment more, so that the peer has seen our CWR.
            Phase::Marked if acked > self.phase_end => {
                self.window.end_reduction(now);
                self.phase = Phase::Open;
            }
            Phase::Recovery if acked >= self.phase_end => self.end_recovery(now, news),
            Phase::Recovery if news.advances && self.undo.was_only_late(news.echo) => {
                self.rack.note_reordering(self.scoreboard.sacked().into());
                if self.scoreboard.resent_in_flight() > 0 {
                    return;
                }
                self.undo_reduction();
            }
            Phase::Loss => self.review_timeout(news),
            _ => {}
        }
        if self.phase != Phase::Loss && self.undo.were_all_duplicates() {
            self.undo_reduction();
        }

        let repeated_losses = self.scoreboard.repeated_losses;
        news.awaits_reordering = self.rack.take_news() && self.detect_losses(now);
        match self.phase {
            Phase::Recovery => {}
            Phase::Loss if self.scoreboard.repeated_losses == repeated_losses => {}
            _ if self.scoreboard.has_losses() => self.enter_recovery(!news.has_ece),
            Phase::Open if news.has_ece => {
                self.undo = Undo::default();
                self.begin_reduction(false);
                self.phase = Phase::Marked;
            }
            _ => {}
        }
    }

    /// Says whether it has set the timer, for a segment that is still in doubt.
    pub(super) fn detect_losses(&mut self, now: Time) -> bool {
        let is_recovering = matches!(self.phase, Phase::Recovery | Phase::Loss);
        let wait = self.rack.detect(now, &mut self.scoreboard, &self.rtt, is_recovering);
        wait.map(|wait| self.set_timer(now, Timer::Reordering, wait + super::timers::SLACK))
            .is_some()
    }

    pub(super) fn enter_recovery(&mut self, may_undo: bool) {
        self.open_undo();
        if self.phase.is_reducing() {
            self.window.forbid_undo();
        } else {
            self.begin_reduction(may_undo);
        }
        self.phase = Phase::Recovery;
    }

    /// The retransmission timer has run out. It `is_repeat` if nothing was acknowledged since the last.
    pub(super) fn enter_loss(&mut self, now: Time, is_repeat: bool) {
        self.scoreboard.mark_sent_by(now - self.rack.rtt);
        // One window of data is reduced for once.
        if self.phase == Phase::Open || (self.phase == Phase::Loss && !is_repeat) {
            self.open_undo();
            self.begin_reduction(true);
        }
        self.window.collapse(now, self.scoreboard.in_flight());
        self.doubts_timeout = is_repeat || matches!(self.phase, Phase::Open | Phase::Marked);
        (self.phase, self.phase_end) = (Phase::Loss, self.buffer.next);
        (self.tests_timeout, self.tail_probe) = (false, None);
    }

    pub(super) fn begin_reduction(&mut self, may_undo: bool) {
        self.window.begin_reduction(may_undo);
        (self.phase_end, self.tail_probe, self.owes_cwr) = (self.buffer.next, None, true);
    }

    pub(super) fn note_retransmission(&mut self, now: Time, sent: &Sent) {
        *self.undo.unrefuted.get_or_insert(0) += 1;
        self.undo.first_stamp.get_or_insert(clock::stamp(now));
        if sent.seq == self.buffer.acked && self.timer != Timer::Reordering {
            self.set_timer(now, Timer::Retransmit, self.rtt.timeout);
        }
    }

    fn open_undo(&mut self) {
        let resent = self.scoreboard.resent_in_flight();
        let unrefuted = resent + u32::from(matches!(self.tail_probe, Some((_, true))));
        self.undo = Undo {
            start: Some(self.buffer.acked),
            unrefuted: (unrefuted > 0).then_some(unrefuted),
            first_stamp: self.undo.first_stamp.filter(|_| resent > 0),
        };
    }

    fn end_recovery(&mut self, now: Time, news: &News) {
        if self.undo.was_needless(news.echo) {
            self.window.undo();
            self.undo.start = None;
        } else {
            self.rack.note_recovery();
            self.window.end_reduction(now);
        }
        self.phase = Phase::Open;
    }

    fn undo_reduction(&mut self) {
        self.scoreboard.unmark();
        self.window.undo();
        (self.undo.start, self.phase) = (None, Phase::Open);
    }

    fn review_timeout(&mut self, news: &News) {
        let is_needless = news.advances && self.undo.was_needless(news.echo);
        if is_needless || (self.doubts_timeout && news.has_original) {
            self.stalled_since = None;
            self.undo_reduction();
        } else if self.buffer.acked >= self.phase_end {
            self.rack.note_recovery();
            self.phase = Phase::Open;
        } else if self.buffer.next > self.phase_end {
            self.doubts_timeout &= news.advances && !news.has_new_sack;
        } else if self.doubts_timeout && news.advances {
            self.doubts_timeout = self.sendable().is_some();
            self.tests_timeout = self.doubts_timeout;
        }
    }
}
