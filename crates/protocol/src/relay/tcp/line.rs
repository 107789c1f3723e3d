//! One direction of a connection while it is impaired or inspected.
//!
//! A chunk first waits out its delay, and then its turn at the rate. Only the oldest chunk is ever
//! timed, by the profile of that moment, so a change reaches all that is held and reorders nothing.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::rc::Rc;

use wiretrial_base::{BitRate, Seed, Stream, Time};
use wiretrial_format::experiment::plan::{Down, RelayProfile};
use wiretrial_host::{Break, Stop};
use wiretrial_network::stage::Chance;

use super::CHUNK;
use super::connection::{Connection, longest_delay};
use super::memory::{BLOCK, Claim};
use super::store::Store;
use crate::relay::passage::{LONGEST_QUEUE, Passage};
use crate::relay::phases::PhaseId;
use crate::relay::verdict::{Verdict, Way};

/// A rate sends a chunk in slices of what it carries in this time, but no smaller than a segment.
const SLICE_TIME: Time = Time::from_millis(1);
const SEGMENT: usize = 1460;
/// Bulk at a high rate goes out several slices at a time, since waking costs more than a slice.
const SHORTEST_REST: Time = Time::from_micros(500);
/// The most that is written before other streams have their turn.
const LONGEST_WRITE: usize = 1 << 20;
/// A stream that holds more than this is not worth staying awake for.
const MOST_TIMED_SHARPLY: usize = 64 << 10;

struct Chunk {
    /// What is not released yet. The end of the stream is a chunk without bytes.
    length: usize,
    arrived: Time,
    delay: Time,
    phase: PhaseId,
}

pub(super) struct Line<'a> {
    connection: &'a Connection<'a>,
    way: Way,
    claim: &'a Claim<'a>,

    phase: PhaseId,
    profile: Rc<RelayProfile>,
    passage: Passage,
    reset: Chance,
    stall: Chance,
    draws: Stream,

    store: Store<'a>,
    chunks: VecDeque<Chunk>,
    /// When the rate will have sent the first chunk's next slice, and its length.
    slice: Option<(Time, usize)>,
    /// Time in which nothing could be sent earns no credit with the rate.
    resumed: Time,
    /// How many of the oldest bytes are due, and wait only for the sink.
    released: usize,
    is_throttled: bool,
    /// How the source ended, once it has.
    end: Option<io::Result<()>>,
}

impl<'a> Line<'a> {
    pub(super) fn new(connection: &'a Connection, way: Way, claim: &'a Claim, seed: Seed) -> Self {
        let profile = connection.core.profile();
        Self {
            connection,
            way,
            claim,
            phase: connection.core.phase(),
            passage: Passage::new(&profile, seed),
            reset: Chance::new(profile.reset),
            stall: Chance::new(profile.stall),
            draws: seed.stream(&["cuts"]),
            profile,
            store: Store::new(claim.memory),
            chunks: VecDeque::new(),
            slice: None,
            resumed: Time::ZERO,
            released: 0,
            is_throttled: false,
            end: None,
        }
    }

    /// Runs until the stream has ended, or it holds nothing and the connection is clean.
    pub(super) async fn pass(&mut self, way: &wiretrial_host::Way<'_>) -> Result<Stop, Break> {
        let core = self.connection.core;
        let host = core.host();
        let mut moved = 0;
        loop {
            if moved >= BLOCK {
                moved = 0;
                tokio::task::yield_now().await;
            }
            let now = host.now();
            self.follow_profile(now);
            match self.profile.down {
                Some(Down::Pause) => {
                    core.changed_since(self.phase).await;
                    continue;
                }
                Some(Down::Blackhole) if !self.is_empty() => return Err(self.die()),
                _ => {}
            }
            let due = self.release(now);
            let written = self.write(way)?;
            if self.is_empty() {
                self.chunks.shrink_to(4);
                match self.end.take() {
                    Some(end) => return end.map(|()| Stop::EndOfStream).map_err(Break::Source),
                    None if self.connection.is_clean() => return Ok(Stop::Asked),
                    None => {}
                }
            }
            self.claim.set(self.store.footprint() + self.chunks.len() * size_of::<Chunk>());
            let (most, room) = (self.room_in_queue(), self.claim.room());
            let (is_blocked, is_small) =
                (self.released > 0, self.store.len() <= MOST_TIMED_SHARPLY);
            let may_read = self.end.is_none() && most.min(room) > 0;
            let read = poll_fn(|context| self.store.poll_read(context, way.source(), most, room));
            moved = written;
            tokio::select! {
                biased;
                () = core.changed_since(self.phase) => {}
                outcome = way.writable(), if is_blocked => {
                    outcome?;
                    self.resumed = host.now();
                }
                outcome = read, if may_read => moved += self.receive(outcome)?,
                () = host.sleep_until_sharp(due), if !is_blocked && is_small && due != Time::NEVER => {}
                () = host.sleep_until(due), if !is_blocked && !is_small => {}
            }
        }
    }

    fn is_empty(&self) -> bool {
        self.chunks.is_empty() && self.released == 0
    }

    fn follow_profile(&mut self, now: Time) {
        let core = self.connection.core;
        if self.phase == core.phase() {
            return;
        }
        let profile = core.profile();
        if profile.rate != self.profile.rate {
            self.slice = None;
        }
        self.passage.apply(&profile);
        (self.reset, self.stall) = (Chance::new(profile.reset), Chance::new(profile.stall));
        (self.phase, self.profile, self.resumed) = (core.phase(), profile, now);
    }

    /// How much may be read before the wait for the rate is too long.
    fn room_in_queue(&mut self) -> usize {
        let Some(rate) = self.profile.rate else { return usize::MAX };
        let limit = bytes_in(LONGEST_QUEUE + longest_delay(&self.profile), rate).max(1);
        let room = limit.saturating_sub(self.store.len()).next_multiple_of(CHUNK);
        if room == 0 && !self.is_throttled {
            self.connection.core.count(self.phase, |counts| counts.throttled += 1);
        }
        self.is_throttled = room == 0;
        room
    }

    /// Decides the fate of what a read took, and gives its length.
    fn receive(&mut self, read: io::Result<usize>) -> Result<usize, Break> {
        let Connection { core, client, .. } = *self.connection;
        let (arrived, phase) = (core.host().now(), self.phase);
        let Ok(length @ 1..) = read else {
            self.end = Some(read.map(drop));
            self.chunks.push_back(Chunk { length: 0, arrived, delay: self.passage.delay(), phase });
            return Ok(0);
        };
        for bytes in self.store.newest(length).chunks(CHUNK) {
            let delay = self.passage.delay();
            self.chunks.push_back(Chunk { length: bytes.len(), arrived, delay, phase });
            let verdict = if self.profile.down == Some(Down::Blackhole) {
                Verdict::Dropped("offline")
            } else if self.reset.hits(&mut self.draws) {
                Verdict::Reset
            } else if self.stall.hits(&mut self.draws) {
                Verdict::HalfOpen
            } else {
                let queue = self.profile.rate.map(|rate| time_for(self.store.len(), rate));
                Verdict::forwarded(delay.max(queue.unwrap_or(Time::ZERO)))
            };
            core.show(client, self.way, bytes, verdict);
            core.count(phase, |counts| {
                counts.received += 1;
                counts.reset += u64::from(verdict == Verdict::Reset);
                counts.stalled += u64::from(verdict == Verdict::HalfOpen);
            });
            match verdict {
                Verdict::Forwarded { .. } => {}
                Verdict::Reset => return Err(Break::Cut),
                _ => return Err(self.die()),
            }
        }
        Ok(length)
    }

    /// Releases what is due, and says when there will be more.
    fn release(&mut self, now: Time) -> Time {
        while let Some(chunk) = self.chunks.front_mut() {
            let due = chunk.arrived + chunk.delay.min(longest_delay(&self.profile));
            if due > now || self.released >= LONGEST_WRITE {
                return due;
            }
            let length = match self.profile.rate {
                None => chunk.length,
                Some(rate) => {
                    let (sent, length) = *self.slice.get_or_insert_with(|| {
                        let length = chunk.length.min(bytes_in(SLICE_TIME, rate).max(SEGMENT));
                        (self.passage.transmit(due.max(self.resumed), length), length)
                    });
                    if sent > now {
                        let is_small = self.store.len() <= MOST_TIMED_SHARPLY;
                        return if is_small { sent } else { sent.max(now + SHORTEST_REST) };
                    }
                    self.slice = None;
                    length
                }
            };
            chunk.length -= length;
            self.released += length;
            self.connection.core.count(chunk.phase, |counts| {
                counts.forwarded += u64::from(length > 0 && chunk.length == 0);
                counts.bytes += length as u64;
            });
            if chunk.length == 0 {
                self.chunks.pop_front();
            }
        }
        Time::NEVER
    }

    /// Writes as much of what is released as the sink takes, and says how much.
    fn write(&mut self, way: &wiretrial_host::Way) -> Result<usize, Break> {
        let before = self.released;
        while self.released > 0 {
            match self.store.write(way, self.released)? {
                0 => break,
                taken => self.released -= taken,
            }
        }
        Ok(before - self.released)
    }

    fn die(&self) -> Break {
        self.connection.is_dead.set(true);
        Break::Cut
    }
}

impl Drop for Line<'_> {
    fn drop(&mut self) {
        for chunk in self.chunks.iter().filter(|chunk| chunk.length > 0) {
            self.connection.core.count(chunk.phase, |counts| counts.dropped += 1);
        }
    }
}

const BIT_NANOS_OF_A_BYTE: u128 = 8_000_000_000;

fn bytes_in(time: Time, rate: BitRate) -> usize {
    let bytes = u128::from(time.0) * u128::from(rate.0) / BIT_NANOS_OF_A_BYTE;
    bytes.min(isize::MAX as u128) as usize
}

fn time_for(bytes: usize, rate: BitRate) -> Time {
    Time((bytes as u128 * BIT_NANOS_OF_A_BYTE / u128::from(rate.0.max(1))) as u64)
}
