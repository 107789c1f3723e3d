//! Two ends and the path between them. The clock jumps to the next deadline.

use std::collections::BTreeMap;

use wiretrial_base::{Seed, Stream, Time};

use crate::tcp::{Config, Connection, Segment};

pub(super) const CLIENT: usize = 0;
pub(super) const SERVER: usize = 1;

/// The same each way. Chances are from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Path {
    pub delay: Time,
    /// The time that a segment with data takes to send.
    pub spacing: Time,
    pub loss: f64,
    pub duplication: f64,
    pub marking: f64,
    /// The chance of up to twice the delay on top.
    pub reordering: f64,
}

pub(super) struct Rig {
    pub now: Time,
    pub path: Path,
    pub ends: Vec<Connection>,
    /// Every segment sent, with the time and its sender.
    pub log: Vec<(Time, usize, Segment)>,
    /// Drops the segments that it picks.
    pub drops: Box<dyn FnMut(&Segment) -> bool>,
    config: Config,
    random: Stream,
    busy_until: [Time; 2],
    on_the_way: BTreeMap<(Time, usize), (usize, Segment, bool)>,
}

impl Rig {
    pub(super) fn new(config: Config, path: Path, seed: u64) -> Self {
        Self {
            now: Time::ZERO,
            path,
            ends: vec![Connection::connect(config, Time::ZERO)],
            log: Vec::new(),
            drops: Box::new(|_| false),
            config,
            random: Seed(seed).stream(&["path"]),
            busy_until: [Time::ZERO; 2],
            on_the_way: BTreeMap::new(),
        }
    }

    /// An open connection with a round trip of 100 ms, and an empty log.
    pub(super) fn open(config: Config) -> Self {
        let path = Path { delay: Time::from_millis(50), ..Path::default() };
        let mut rig = Self::new(config, path, 1);
        rig.run_for(Time::from_millis(150), |_| {});
        assert!(rig.ends.iter().all(Connection::is_established));
        rig.log.clear();
        rig
    }

    /// Lets `owners` act after each event.
    pub(super) fn run_for(&mut self, span: Time, mut owners: impl FnMut(&mut Self)) {
        let end = self.now + span;
        loop {
            self.transmit();
            owners(self);
            self.transmit();
            let arrival = self.on_the_way.keys().next().map_or(Time::NEVER, |(time, _)| *time);
            let next = self.ends.iter().map(Connection::poll_timeout).fold(arrival, Time::min);
            self.now = next.min(end);
            if next > end {
                return;
            } else if next == arrival {
                self.deliver();
            } else {
                self.ends.iter_mut().for_each(|end| end.handle_timeout(next));
            }
        }
    }

    /// Has the client write `bytes` and the server read them. Says how many it read.
    pub(super) fn transfer(&mut self, mut bytes: u64, span: Time) -> u64 {
        let mut read = 0;
        self.run_for(span, |rig| {
            if bytes > 0 {
                bytes -= rig.ends[CLIENT].write_generated(bytes).unwrap_or(0);
            }
            read += rig.ends[SERVER].discard(rig.now, u64::MAX).unwrap_or(0);
        });
        read
    }

    pub(super) fn sent_by(&self, end: usize) -> impl Iterator<Item = (Time, &Segment)> {
        self.log.iter().filter(move |it| it.1 == end).map(|(time, _, segment)| (*time, segment))
    }

    fn deliver(&mut self) {
        let (_, (to, segment, is_marked)) = self.on_the_way.pop_first().unwrap();
        match self.ends.get_mut(to) {
            Some(end) => end.handle_segment(self.now, segment, is_marked),
            None => self.ends.push(Connection::accept(self.config, self.now, &segment)),
        }
    }

    fn transmit(&mut self) {
        for from in 0..self.ends.len() {
            while let Some((segment, is_capable)) = self.ends[from].poll_transmit(self.now) {
                self.log.push((self.now, from, segment.clone()));
                if !(self.drops)(&segment) {
                    self.carry(from, segment, is_capable);
                }
            }
        }
    }

    fn carry(&mut self, from: usize, segment: Segment, is_capable: bool) {
        let Self { path, random, .. } = self;
        let sending = path.spacing.times((segment.len > 0).into());
        self.busy_until[from] = self.busy_until[from].max(self.now) + sending;
        for copy in 0..=usize::from(random.unit() < path.duplication) {
            let is_late = random.unit() < path.reordering;
            let extra = if is_late { random.below(2 * path.delay.0 + 1) } else { 0 };
            let key = (self.busy_until[from] + path.delay + Time(extra), 2 * self.log.len() + copy);
            let is_marked = is_capable && random.unit() < path.marking;
            if random.unit() >= path.loss {
                self.on_the_way.insert(key, (1 - from, segment.clone(), is_marked));
            }
        }
    }
}
