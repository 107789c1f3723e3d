//! The SYN of either end, and its repeats, with Linux's default settings.
//!
//! The waits are exact, where Linux's timers add up to an eighth. Sequence numbers start from the
//! clock alone, since nobody guesses them.

use wiretrial_base::Time;

use super::receiver::Receiver;
use super::rtt::FIRST_TIMEOUT;
use super::sender::Sender;
use super::{Config, Flags, Segment, clock};

/// `tcp_syn_linear_timeouts`: this many repeats of a SYN come before the wait starts to double.
const LINEAR_REPEATS: u32 = 4;
/// With `tcp_syn_retries`, a connection is given up after 131 s.
const SYN_REPEATS: u32 = LINEAR_REPEATS + 6;
/// `tcp_synack_retries`: after 63 s.
const ANSWER_REPEATS: u32 = 5;

pub(super) struct Handshake {
    pub seq: u64,
    flags: Flags,
    mss: u16,
    started: Time,
    deadline: Time,
    timeouts: u32,
    sent: u32,
    is_due: bool,
}

impl Handshake {
    /// Answers `request`, or else makes one.
    pub(super) fn new(config: &Config, now: Time, request: Option<&Segment>) -> Self {
        let ecn = Flags::ECE | Flags::CWR;
        let flags = match request {
            Some(request) => Flags::ACK | Flags::ECE.when(request.flags.contains(ecn)),
            None => ecn.when(config.ecn),
        };
        Self {
            // Beyond the numbers of an earlier connection on these ports, up to 8 Gbit/s.
            seq: now.0 % (1 << 62),
            flags: flags | Flags::SYN,
            mss: config.mss.min(u16::MAX.into()) as u16,
            started: now,
            deadline: now + FIRST_TIMEOUT,
            timeouts: 0,
            sent: 0,
            is_due: true,
        }
    }

    pub(super) fn is_passive(&self) -> bool {
        self.flags.contains(Flags::ACK)
    }

    pub(super) fn repeat(&mut self) {
        self.is_due = true;
    }

    pub(super) fn poll_timeout(&self) -> Time {
        self.deadline
    }

    /// Says whether the handshake goes on.
    pub(super) fn handle_timeout(&mut self, now: Time) -> bool {
        let (linear, most) =
            if self.is_passive() { (0, ANSWER_REPEATS) } else { (LINEAR_REPEATS, SYN_REPEATS) };
        if now >= self.deadline {
            self.timeouts += 1;
            self.deadline = now + FIRST_TIMEOUT.times(1 << self.timeouts.saturating_sub(linear));
            self.repeat();
        }
        self.timeouts <= most
    }

    pub(super) fn poll_transmit(&mut self, now: Time, receiver: &Receiver) -> Option<Segment> {
        if !std::mem::take(&mut self.is_due) {
            return None;
        }
        self.sent += 1;
        // In case it was the request for ECN that got the first SYN dropped.
        let is_plain = self.sent > 1 && !self.is_passive();
        Some(Segment {
            seq: self.seq,
            ack: receiver.next,
            flags: if is_plain { Flags::SYN } else { self.flags },
            window: receiver.window.first_offer(),
            window_scale: receiver.window.scale,
            mss: self.mss,
            stamp: clock::stamp(now),
            echo: receiver.echo,
            ..Segment::default()
        })
    }

    /// Hands `sender` what the handshake has shown of the path.
    pub(super) fn complete(&self, now: Time, answer: &Segment, sender: &mut Sender) {
        let repeats = self.sent.saturating_sub(1);
        let rtt = if repeats == 0 { now - self.started } else { clock::since(answer.echo, now) };
        sender.open(now, answer, rtt, repeats);
        // RFC 5681 has one lost SYN shrink the first window. Linux allows for one.
        if repeats > 1 && answer.echo != clock::stamp(self.started) {
            sender.window.size = 1;
        }
    }
}
