//! The sending half of an open connection: what leaves next.
//!
//! Segments leave one by one, as without segmentation offload, and the interface never pushes back.

mod acks;
mod recovery;
mod timers;

use wiretrial_base::Time;

use self::recovery::{Phase, Undo};
use self::timers::{Probe, Timer};
use super::rack::Rack;
use super::rtt::Rtt;
use super::scoreboard::{LazyScoreboard, Sent};
use super::segment::STAMPS_LENGTH;
use super::send_buffer::SendBuffer;
use super::window::{Flight, Window};
use super::{Config, Flags, Info, Segment};

/// Linux's `tcp_min_snd_mss`.
const LEAST_MSS: u32 = 48;

pub(super) struct Sender {
    pub buffer: SendBuffer,
    pub rtt: Rtt,
    pub window: Window,
    pub uses_ecn: bool,
    scoreboard: LazyScoreboard,
    rack: Rack,
    /// The payload of a full segment.
    mss: u32,
    no_delay: bool,
    /// Where the last short segment ends, for Nagle's rule.
    short_end: u64,
    /// Where the peer's window ends, and the widest that it has been.
    peer_edge: u64,
    widest_peer_window: u32,

    phase: Phase,
    /// What had been sent when the phase began.
    phase_end: u64,
    undo: Undo,
    owes_cwr: bool,
    /// F-RTO (RFC 5682): whether the last timeout may yet prove needless, and whether new data is
    /// being sent to find out.
    doubts_timeout: bool,
    tests_timeout: bool,

    timer: Timer,
    deadline: Time,
    /// What a timer wants sent, whatever the windows say.
    due_probe: Option<Probe>,
    /// Where the data ended when a tail-loss probe left, and whether the probe repeated some.
    tail_probe: Option<(u64, bool)>,
    /// When the first of the timeouts in a row came.
    stalled_since: Option<Time>,
    window_probes: u32,
    unanswered_probes: u32,

    last_sent: Time,
    is_in_burst: bool,
    sent_segments: u32,
    resent_segments: u32,
}

impl Sender {
    /// `start` is the sequence number after the SYN.
    pub(super) fn new(config: &Config, start: u64) -> Self {
        Self {
            buffer: SendBuffer::new(config, start),
            rtt: Rtt::new(),
            window: Window::new(config.congestion),
            uses_ecn: false,
            scoreboard: LazyScoreboard::default(),
            rack: Rack::default(),
            mss: payload_within(config.mss),
            no_delay: config.no_delay,
            short_end: start,
            peer_edge: start,
            widest_peer_window: 0,
            phase: Phase::Open,
            phase_end: start,
            undo: Undo::default(),
            owes_cwr: false,
            doubts_timeout: false,
            tests_timeout: false,
            timer: Timer::Off,
            deadline: Time::NEVER,
            due_probe: None,
            tail_probe: None,
            stalled_since: None,
            window_probes: 0,
            unanswered_probes: 0,
            last_sent: Time::ZERO,
            is_in_burst: false,
            sent_segments: 0,
            resent_segments: 0,
        }
    }

    /// Starts from a handshake that `answer` completed after `rtt`, with `repeats` of our SYN.
    pub(super) fn open(&mut self, now: Time, answer: &Segment, rtt: Time, repeats: u32) {
        self.rtt.sample(rtt, self.buffer.acked, self.buffer.next);
        self.rtt.least = rtt;
        self.note_peer_window(answer);
        (self.last_sent, self.resent_segments) = (now, repeats);
        self.window.restart(now, 0);
    }

    /// Lowers the segment size to what `mss`, which includes options, allows.
    pub(super) fn limit_mss(&mut self, mss: u32) {
        if payload_within(mss) >= self.mss {
            return;
        }
        self.mss = payload_within(mss);
        if self.scoreboard.outstanding() > 0 {
            self.scoreboard.split(self.mss);
        }
        if self.scoreboard.has_losses() {
            // These losses are no sign of congestion.
            (self.phase, self.phase_end) = (Phase::Loss, self.buffer.next);
            self.undo = Undo::default();
        }
    }

    pub(super) fn info(&self) -> Info {
        Info {
            smoothed_rtt: self.rtt.smoothed,
            window: self.window.size,
            mss: self.mss,
            sent_segments: self.sent_segments,
            retransmitted_segments: self.resent_segments,
            unsent_bytes: self.buffer.unsent(),
            unacknowledged_bytes: self.buffer.held() + u64::from(self.is_fin_pending()),
        }
    }

    /// The next segment, without the receiver's fields, and whether it is ECN-capable.
    #[inline]
    pub(super) fn poll_transmit(&mut self, now: Time) -> Option<(Segment, bool)> {
        if let Some(probe) = self.due_probe.take() {
            return self.send_probe(now, probe);
        }
        let is_full = self.scoreboard.in_flight() >= self.window.size;
        if !is_full {
            if self.scoreboard.has_losses()
                && !self.tests_timeout
                && let Some(sent) = self.scoreboard.resend_lost(now)
            {
                self.note_retransmission(now, &sent);
                return Some(self.resend(now, &sent));
            }
            if let Some(length) = self.sendable() {
                return Some(self.send_new(now, length));
            }
        }
        if self.is_in_burst || self.has_unsent() {
            self.end_burst(now, is_full);
        }
        None
    }

    fn is_fin_pending(&self) -> bool {
        self.buffer.is_finished && !self.buffer.is_fin_acked()
    }

    fn has_unsent(&self) -> bool {
        self.buffer.unsent() > 0 || self.buffer.is_fin_unsent()
    }

    fn peer_room(&self) -> u64 {
        self.peer_edge.saturating_sub(self.buffer.next)
    }

    /// The payload of the next new segment, if there is one and the peer has room for it.
    fn next_length(&self) -> Option<u32> {
        let length = self.buffer.unsent().min(self.full_length().into());
        (self.has_unsent() && length <= self.peer_room()).then_some(length as u32)
    }

    /// At least two segments must fit the peer's window.
    fn full_length(&self) -> u32 {
        self.mss.min(self.widest_peer_window / 2).max(1)
    }

    /// Nagle's rule as Minshall changed it: only one short segment may be unacknowledged.
    fn sendable(&self) -> Option<u32> {
        let may_be_short =
            self.no_delay || self.buffer.is_finished || self.short_end <= self.buffer.acked;
        self.next_length().filter(|&length| may_be_short || length == self.full_length())
    }

    #[inline]
    fn send_new(&mut self, now: Time, payload: u32) -> (Segment, bool) {
        let seq = self.buffer.next;
        if self.scoreboard.outstanding() == 0 {
            let idle = now - self.last_sent;
            if idle > self.rtt.timeout {
                self.window.restart(now, idle.0 / self.rtt.timeout.0);
            }
            self.window.resume(now, idle);
            self.set_timer(now, Timer::Retransmit, self.rtt.timeout);
        }
        let has_fin = self.buffer.is_finished && u64::from(payload) == self.buffer.unsent();
        let length = payload + u32::from(has_fin);
        let is_push = self.buffer.advance(length);
        if payload < self.full_length() {
            self.short_end = self.buffer.next;
        }
        self.scoreboard.push(now, seq, length);
        self.is_in_burst = true;

        let is_capable = self.uses_ecn && payload > 0;
        let has_cwr = is_capable && std::mem::take(&mut self.owes_cwr);
        let flags = Flags::PSH.when(is_push) | Flags::CWR.when(has_cwr);
        (self.segment(now, seq, self.buffer.next, flags), is_capable)
    }

    /// RFC 3168 allows no ECN on a retransmission.
    fn resend(&mut self, now: Time, sent: &Sent) -> (Segment, bool) {
        self.resent_segments = self.resent_segments.wrapping_add(1);
        let flags = Flags::PSH.when(sent.end() >= self.buffer.end);
        (self.segment(now, sent.seq, sent.end(), flags), false)
    }

    #[inline]
    fn segment(&mut self, now: Time, seq: u64, end: u64, flags: Flags) -> Segment {
        let data_end = end.min(self.buffer.end);
        self.sent_segments = self.sent_segments.wrapping_add((data_end > seq).into());
        self.last_sent = now;
        if self.phase.is_reducing() {
            self.window.count_sent_in_reduction();
        }
        Segment {
            seq,
            flags: flags | Flags::FIN.when(end > data_end),
            len: (data_end - seq) as u32,
            data: self.buffer.bytes(seq..data_end),
            ..Segment::default()
        }
    }

    /// All that can be sent has been.
    fn end_burst(&mut self, now: Time, is_full: bool) {
        let has_sent = std::mem::take(&mut self.is_in_burst);
        let outstanding = self.scoreboard.outstanding();
        if has_sent || is_full {
            let (acked, next) = (self.buffer.acked, self.buffer.next);
            let is_app_limited = self.phase == Phase::Open && self.buffer.is_roomy();
            let patience = if is_app_limited { self.rtt.timeout } else { Time::NEVER };
            self.window.validate(now, Flight { is_full, outstanding, acked, next }, patience);
        }
        if !is_full {
            self.buffer.fit_window(self.window.size, self.mss);
        }
        if has_sent {
            self.schedule_tail_probe(now, self.timeout_left(now));
        } else if outstanding == 0 && self.timer == Timer::Off {
            self.window_probes = 0;
            self.schedule_window_probe(now);
        }
    }
}

fn payload_within(mss: u32) -> u32 {
    mss.clamp(LEAST_MSS, u16::MAX.into()) - STAMPS_LENGTH
}
