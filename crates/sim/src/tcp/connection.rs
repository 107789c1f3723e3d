//! The life of a connection (RFC 9293): handshake, the owner's calls, closing and resets.
//!
//! Two ends that connect to each other at once do not meet. There is no urgent data, keep-alive, Fast
//! Open or SYN cookie, and an error stays for every later call, where Linux reports it once.

use std::io::{self, ErrorKind};

use wiretrial_base::Time;

use super::handshake::Handshake;
use super::receiver::Receiver;
use super::sender::Sender;
use super::{Config, Congestion, Flags, Info, Segment};

/// How long TIME-WAIT lasts, and how long a closed end waits for the peer's FIN.
const LINGER: Time = Time::from_secs(60);

enum State {
    Opening(Handshake),
    /// Until both directions have ended.
    Open,
    TimeWait,
    Gone,
}

/// One end of a connection. After any call that changes it, drain `poll_transmit`, then wait until
/// `poll_timeout`. `now` never decreases.
pub struct Connection {
    state: State,
    sender: Sender,
    receiver: Receiver,
    /// Whether the owner has closed it.
    is_orphan: bool,
    /// Whether our FIN left before the peer's came, which leads to TIME-WAIT.
    has_finished_first: bool,
    lingers_until: Time,
    reset: Option<Box<Segment>>,
    error: Option<ErrorKind>,
    /// What a router said, to be reported if the connection times out.
    soft_error: Option<ErrorKind>,
}

impl Connection {
    pub fn connect(config: Config, now: Time) -> Self {
        Self::new(&config, Handshake::new(&config, now, None))
    }

    /// Answers a segment that [`Segment::is_request`].
    pub fn accept(config: Config, now: Time, syn: &Segment) -> Self {
        let mut new = Self::new(&config, Handshake::new(&config, now, Some(syn)));
        new.meet(now, syn);
        new
    }

    /// The answer to a segment that belongs to no connection.
    pub fn reset_for(segment: &Segment) -> Option<Segment> {
        if segment.flags.contains(Flags::RST) {
            None
        } else if segment.flags.contains(Flags::ACK) {
            Some(Segment { seq: segment.ack, flags: Flags::RST, ..Segment::default() })
        } else {
            let flags = Flags::RST | Flags::ACK;
            Some(Segment { ack: segment.end(), flags, ..Segment::default() })
        }
    }

    /// `is_marked` if the packet came with "congestion experienced".
    pub fn handle_segment(&mut self, now: Time, segment: Segment, is_marked: bool) {
        match self.state {
            State::Gone => self.reset = Self::reset_for(&segment).map(Box::new),
            _ if segment.flags.contains(Flags::RST) => self.handle_reset(&segment),
            State::Opening(_) => self.handle_opening(now, &segment, is_marked),
            State::Open | State::TimeWait => self.handle_open(now, &segment, is_marked),
        }
    }

    /// Does nothing before `poll_timeout`.
    pub fn handle_timeout(&mut self, now: Time) {
        let goes_on = match &mut self.state {
            State::Opening(handshake) => handshake.handle_timeout(now),
            State::Open | State::TimeWait if now >= self.lingers_until => {
                self.state = State::Gone;
                true
            }
            State::Open => {
                if now >= self.receiver.timing.poll_timeout() {
                    self.receiver.timing.handle_timeout();
                }
                now < self.sender.poll_timeout() || self.sender.handle_timeout(now, self.is_orphan)
            }
            State::TimeWait | State::Gone => true,
        };
        if !goes_on {
            self.fail(self.soft_error.unwrap_or(ErrorKind::TimedOut));
        }
    }

    /// [`Time::NEVER`] if there is nothing to wait for.
    #[inline]
    pub fn poll_timeout(&self) -> Time {
        match &self.state {
            State::Opening(handshake) => handshake.poll_timeout(),
            State::Open => {
                let ack = self.receiver.timing.poll_timeout();
                ack.min(self.sender.poll_timeout()).min(self.lingers_until)
            }
            State::TimeWait => self.lingers_until,
            State::Gone => Time::NEVER,
        }
    }

    /// The next segment to send, and whether its packet is ECN-capable.
    pub fn poll_transmit(&mut self, now: Time) -> Option<(Segment, bool)> {
        if self.reset.is_some() {
            return self.reset.take().map(|reset| (*reset, false));
        }
        let owes_ack = self.receiver.timing.is_due;
        let data = match &mut self.state {
            State::Gone => return None,
            State::Opening(handshake) => {
                return handshake.poll_transmit(now, &self.receiver).map(|syn| (syn, false));
            }
            State::Open if !(owes_ack && self.receiver.has_blocks()) => {
                self.sender.poll_transmit(now)
            }
            State::Open | State::TimeWait => None,
        };
        let (mut segment, is_capable) = match data {
            Some(data) => data,
            None if owes_ack => {
                (Segment { seq: self.sender.buffer.next, ..Segment::default() }, false)
            }
            None => {
                self.linger_if_abandoned(now);
                return None;
            }
        };
        if segment.flags.contains(Flags::FIN) && !self.receiver.is_finished() {
            self.has_finished_first = true;
        }
        self.receiver.acknowledge(now, &mut segment);
        Some((segment, is_capable))
    }

    /// A router could not deliver a segment. That ends only a handshake.
    pub fn handle_unreachable(&mut self, error: ErrorKind) {
        match self.state {
            State::Opening(_) => self.fail(error),
            _ => self.soft_error = Some(error),
        }
    }

    /// The path carries no more than `mss`, counted as in [`Config::mss`].
    pub fn handle_smaller_mss(&mut self, mss: u32) {
        self.sender.limit_mss(mss);
    }

    /// Takes as much as there is room for, or fails with `WouldBlock`.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.admit(bytes.len() as u64)?;
        self.sender.buffer.append(length, &bytes[..length as usize]);
        Ok(length as usize)
    }

    /// As `write`, for up to `most` zeros that are never stored.
    pub fn write_generated(&mut self, most: u64) -> io::Result<u64> {
        let length = self.admit(most)?;
        self.sender.buffer.append(length, &[]);
        Ok(length)
    }

    /// As `TCP_NOTSENT_LOWAT`: writes stop at this many unsent bytes, and resume below half of it.
    pub fn set_unsent_limit(&mut self, bytes: u64) {
        self.sender.buffer.unsent_limit = bytes.max(1);
    }

    /// Gives 0 at the end of the stream, and `WouldBlock` if nothing has come.
    pub fn read(&mut self, now: Time, out: &mut [u8]) -> io::Result<usize> {
        let length = self.available()?.min(out.len() as u64);
        self.receiver.consume(now, length, &mut out[..length as usize]);
        Ok(length as usize)
    }

    /// As `read`, without looking at the bytes.
    pub fn discard(&mut self, now: Time, most: u64) -> io::Result<u64> {
        let length = self.available()?.min(most);
        self.receiver.consume(now, length, &mut []);
        Ok(length)
    }

    /// Ends the stream towards the peer, after what was written. Reading goes on.
    pub fn shutdown(&mut self) {
        self.sender.buffer.is_finished = true;
    }

    /// The owner is done. What it wrote is still delivered, but data that it has not read, now or
    /// later, resets the connection.
    pub fn close(&mut self) {
        self.is_orphan = true;
        if matches!(self.state, State::Opening(_)) || self.receiver.unread() > 0 {
            self.abort();
        } else {
            self.shutdown();
        }
    }

    /// Resets the connection. What has not been delivered is lost.
    pub fn abort(&mut self) {
        let is_known_to_peer = match &self.state {
            State::Opening(handshake) => handshake.is_passive(),
            State::Open => true,
            State::TimeWait | State::Gone => return,
        };
        self.reset = is_known_to_peer.then(|| {
            Segment {
                seq: self.sender.buffer.next,
                ack: self.receiver.next,
                flags: Flags::RST | Flags::ACK,
                ..Segment::default()
            }
            .into()
        });
        self.fail(ErrorKind::ConnectionAborted);
    }

    /// Whether the handshake has succeeded, whatever has happened since.
    pub fn is_established(&self) -> bool {
        self.sender.rtt.smoothed > Time::ZERO
    }

    /// Whether a read would not block.
    pub fn is_readable(&self) -> bool {
        self.receiver.unread() > 0 || self.receiver.is_finished() || self.is_over()
    }

    /// Whether a blocked writer should wake: there is a good deal of room, or a write would fail.
    pub fn is_writable(&self) -> bool {
        let buffer = &self.sender.buffer;
        self.is_over() || buffer.is_finished || (self.is_established() && buffer.is_roomy())
    }

    /// Whether it only waits for stray segments, so that a new connection may take its ports.
    pub fn is_in_time_wait(&self) -> bool {
        matches!(self.state, State::TimeWait)
    }

    /// Whether it will send nothing more. Bytes may be left to read.
    pub fn is_gone(&self) -> bool {
        matches!(self.state, State::Gone) && self.reset.is_none()
    }

    /// Why it failed, if it has.
    pub fn error(&self) -> Option<ErrorKind> {
        self.error
    }

    pub fn congestion(&self) -> Congestion {
        self.sender.window.congestion()
    }

    pub fn info(&self) -> Info {
        let info = self.sender.info();
        if self.is_over() { Info { unacknowledged_bytes: 0, ..info } } else { info }
    }

    fn new(config: &Config, handshake: Handshake) -> Self {
        Self {
            sender: Sender::new(config, handshake.seq + 1),
            receiver: Receiver::new(config),
            state: State::Opening(handshake),
            is_orphan: false,
            has_finished_first: false,
            lingers_until: Time::NEVER,
            reset: None,
            error: None,
            soft_error: None,
        }
    }

    /// Takes what the peer's SYN says.
    fn meet(&mut self, now: Time, syn: &Segment) {
        self.receiver.open(now, syn);
        self.sender.limit_mss(syn.mss.into());
        self.sender.uses_ecn = syn.flags.contains(Flags::ECE);
    }

    fn handle_opening(&mut self, now: Time, segment: &Segment, is_marked: bool) {
        let State::Opening(handshake) = &mut self.state else { return };
        let is_passive = handshake.is_passive();
        if segment.is_request() {
            if is_passive && segment.end() == self.receiver.next {
                self.receiver.echo = segment.stamp;
                handshake.repeat();
            }
        } else if segment.ack != self.sender.buffer.next {
            self.reset = Self::reset_for(segment).map(Box::new);
        } else if is_passive != segment.flags.contains(Flags::SYN) {
            handshake.complete(now, segment, &mut self.sender);
            self.state = State::Open;
            if is_passive {
                self.handle_open(now, segment, is_marked);
            } else {
                self.meet(now, segment);
                self.receiver.timing.is_due = true;
            }
        }
    }

    #[inline]
    fn handle_open(&mut self, now: Time, segment: &Segment, is_marked: bool) {
        if segment.flags.contains(Flags::SYN) {
            // RFC 5961: the answer shows a peer that has started afresh what to reset.
            self.receiver.timing.is_due = true;
            return;
        }
        if segment.ack > self.sender.buffer.next {
            return;
        }
        if self.is_orphan && segment.len > 0 && segment.end() > self.receiver.next {
            return self.abort();
        }
        self.soft_error = None;
        self.sender.handle_ack(now, segment);
        self.receiver.handle_segment(now, segment, is_marked, &self.sender.rtt);
        if self.sender.buffer.is_fin_acked() && self.receiver.is_finished() {
            self.state = if self.has_finished_first { State::TimeWait } else { State::Gone };
            self.lingers_until = now + LINGER;
        }
    }

    fn handle_reset(&mut self, reset: &Segment) {
        let (next, has_fin) = (self.receiver.next, self.receiver.is_finished());
        match &self.state {
            State::Opening(handshake) if !handshake.is_passive() => {
                if reset.ack == self.sender.buffer.next {
                    self.fail(ErrorKind::ConnectionRefused);
                }
            }
            // RFC 5961: only an exact reset is believed. A peer that meant it will answer an ACK.
            _ if reset.seq != next && !(has_fin && reset.seq + 1 == next) => {
                self.receiver.timing.is_due |=
                    (next..=self.receiver.window.edge).contains(&reset.seq);
            }
            State::TimeWait => self.state = State::Gone,
            _ if has_fin => self.fail(ErrorKind::BrokenPipe),
            _ => self.fail(ErrorKind::ConnectionReset),
        }
    }

    fn linger_if_abandoned(&mut self, now: Time) {
        if self.is_orphan && self.sender.buffer.is_fin_acked() {
            self.lingers_until = self.lingers_until.min(now + LINGER);
        }
    }

    fn fail(&mut self, error: ErrorKind) {
        (self.state, self.error) = (State::Gone, Some(error));
    }

    fn is_over(&self) -> bool {
        matches!(self.state, State::Gone)
    }

    /// How many of `wanted` bytes a write may take.
    fn admit(&self, wanted: u64) -> io::Result<u64> {
        let buffer = &self.sender.buffer;
        match self.error {
            Some(error) => Err(error.into()),
            None if buffer.is_finished => Err(ErrorKind::BrokenPipe.into()),
            None if self.is_established() && buffer.room() > 0 => Ok(wanted.min(buffer.room())),
            None => Err(ErrorKind::WouldBlock.into()),
        }
    }

    fn available(&self) -> io::Result<u64> {
        match self.receiver.unread() {
            0 if !self.receiver.is_finished() => {
                Err(self.error.unwrap_or(ErrorKind::WouldBlock).into())
            }
            unread => Ok(unread),
        }
    }
}
