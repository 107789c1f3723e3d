//! The sender's one timer, and its four uses: retransmission (RFC 6298), the tail-loss probe and
//! RACK's wait (RFC 8985), and probes of a closed window (RFC 9293).

use wiretrial_base::Time;

use super::Sender;
use super::recovery::Phase;
use crate::tcp::rtt::{LEAST_TIMEOUT, MOST_TIMEOUT};
use crate::tcp::{Segment, clock};

/// What Linux adds to a wait that is derived from round trips alone.
pub(super) const SLACK: Time = Time::from_millis(2);
/// What `tcp_retries2`, 15, comes to with back-off from the least timeout.
const PATIENCE: Time = Time::from_millis(924_600);
/// The same for the 8 retries of a connection that its owner has closed.
const ORPHAN_PATIENCE: Time = Time::from_millis(102_200);
const MOST_UNANSWERED_PROBES: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Timer {
    Off,
    Retransmit,
    Reordering,
    Probe(Probe),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Probe {
    Tail,
    Window,
}

impl Sender {
    pub(in crate::tcp) fn poll_timeout(&self) -> Time {
        self.deadline
    }

    /// Says whether the connection goes on.
    pub(in crate::tcp) fn handle_timeout(&mut self, now: Time, is_orphan: bool) -> bool {
        let timer = self.timer;
        self.stop_timer();
        match timer {
            Timer::Off => {}
            Timer::Retransmit => {
                return self.time_out(now, if is_orphan { ORPHAN_PATIENCE } else { PATIENCE });
            }
            Timer::Reordering => self.stop_waiting_for_reordering(now),
            Timer::Probe(Probe::Tail) => {
                self.due_probe = self.tail_probe.is_none().then_some(Probe::Tail);
                self.set_timer(now, Timer::Retransmit, self.rtt.timeout);
            }
            Timer::Probe(Probe::Window) => {
                let is_abandoned = is_orphan && self.window_probe_wait() == MOST_TIMEOUT;
                if is_abandoned || self.unanswered_probes >= MOST_UNANSWERED_PROBES {
                    return false;
                }
                self.due_probe = Some(Probe::Window);
                self.window_probes += 1;
                self.unanswered_probes += 1;
                self.schedule_window_probe(now);
            }
        }
        true
    }

    pub(super) fn set_timer(&mut self, now: Time, timer: Timer, wait: Time) {
        (self.timer, self.deadline) = (timer, clock::alarm(now, wait));
    }

    /// After an ACK that advances.
    pub(super) fn restart_timer(&mut self, now: Time) {
        if self.scoreboard.outstanding() == 0 {
            self.stop_timer();
        } else if !self.schedule_tail_probe(now, self.rtt.timeout) {
            let is_counting = self.timer == Timer::Retransmit;
            let wait = if is_counting { self.rtt.timeout } else { self.timeout_left(now) };
            self.set_timer(now, Timer::Retransmit, wait);
        }
    }

    /// How long until the oldest segment has waited for a whole timeout.
    pub(super) fn timeout_left(&self, now: Time) -> Time {
        self.scoreboard.oldest().map_or(now, |oldest| oldest.at) + self.rtt.timeout - now
    }

    /// Sets the timer for a probe, after `most` at the latest, unless a loss is suspected already.
    pub(super) fn schedule_tail_probe(&mut self, now: Time, most: Time) -> bool {
        let is_calm = self.phase == Phase::Marked
            || (self.phase == Phase::Open && self.scoreboard.sacked() == 0);
        if is_calm {
            // The ACK of a lone segment may be delayed.
            let slack = if self.scoreboard.outstanding() == 1 { LEAST_TIMEOUT } else { SLACK };
            let wait = self.rtt.smoothed.times(2) + slack;
            self.set_timer(now, Timer::Probe(Probe::Tail), wait.min(most));
        } else if self.timer == Timer::Probe(Probe::Tail) {
            self.set_timer(now, Timer::Retransmit, self.timeout_left(now));
        }
        is_calm
    }

    pub(super) fn schedule_window_probe(&mut self, now: Time) {
        self.set_timer(now, Timer::Probe(Probe::Window), self.window_probe_wait());
    }

    pub(super) fn send_probe(&mut self, now: Time, probe: Probe) -> Option<(Segment, bool)> {
        if probe == Probe::Window {
            let room = self.buffer.unsent().min(self.peer_room()).min(self.mss.into());
            // An old sequence number makes the peer answer.
            let question = Segment { seq: self.buffer.acked - 1, ..Segment::default() };
            return Some(if room > 0 {
                self.send_new(now, room as u32)
            } else {
                (question, false)
            });
        }
        let length = self.next_length();
        let probe = match length {
            Some(length) => self.send_new(now, length),
            None => self.scoreboard.resend_last(now).map(|sent| self.resend(now, &sent))?,
        };
        // A probe sets no timer for another.
        (self.tail_probe, self.is_in_burst) = (Some((self.buffer.next, length.is_none())), false);
        Some(probe)
    }

    fn stop_timer(&mut self) {
        (self.timer, self.deadline) = (Timer::Off, Time::NEVER);
    }

    fn window_probe_wait(&self) -> Time {
        self.rtt.timeout.times(1 << self.window_probes.min(16)).min(MOST_TIMEOUT)
    }

    fn time_out(&mut self, now: Time, patience: Time) -> bool {
        let is_repeat = self.stalled_since.is_some();
        let stalled_for = now - *self.stalled_since.get_or_insert(now);
        if stalled_for >= patience {
            return false;
        }
        self.enter_loss(now, is_repeat);
        self.rtt.back_off();
        self.set_timer(now, Timer::Retransmit, self.rtt.timeout);
        true
    }

    fn stop_waiting_for_reordering(&mut self, now: Time) {
        let losses = self.scoreboard.losses;
        if !self.detect_losses(now) {
            self.set_timer(now, Timer::Retransmit, self.timeout_left(now));
        }
        if self.scoreboard.losses > losses && self.phase != Phase::Recovery {
            self.enter_recovery(true);
            self.window.reduce(self.scoreboard.in_flight(), 1, false);
        }
    }
}
