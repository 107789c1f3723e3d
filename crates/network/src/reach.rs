//! How much the paths between some nodes can hold, and the TCP buffers that this calls for.

use wiretrial_base::{BitRate, Time};

use crate::{Extremes, NodeId, Step, Topology};

/// About the most that a machine carries.
const FASTEST: BitRate = BitRate(20_000_000_000);
/// The bytes of a thousand full frames. Four times this is about what Linux allows by default.
const DEFAULT_QUEUE: u64 = 1_514_000;
const MOST_TCP_BUFFER: u64 = 256 << 20;
/// Of more nodes than this, not all paths are looked at, and the fastest link stands for them.
const SURVEYED_NODES: usize = 16;

/// The highest rate and the longest round trip between any two of some nodes.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    pub rate: BitRate,
    pub round_trip: Time,
}

/// The size of a TCP socket's buffers, each way.
#[derive(Clone, Copy, Debug)]
pub struct TcpBuffers {
    /// In bytes.
    pub most: u64,
    /// They start at that size, instead of growing to it.
    pub at_once: bool,
}

impl Reach {
    pub fn between(topology: &Topology, timeline: &[Step], nodes: &[NodeId]) -> Self {
        let extremes = Extremes::of(topology, timeline);
        if nodes.len() > SURVEYED_NODES {
            let rate = extremes.iter().map(|it| it.fastest).max().unwrap_or_default();
            let round_trip = extremes.iter().fold(Time::ZERO, |sum, it| sum + it.longest_delay);
            return Self { rate: rate.min(FASTEST), round_trip };
        }
        let (mut rate, mut round_trip) = (BitRate(0), Time::ZERO);
        for (&from, &to) in nodes.iter().flat_map(|from| nodes.iter().map(move |to| (from, to))) {
            // Several ways are taken as one, as long as all of them and as fast as their best link.
            let hops = topology.reachable(from, to);
            let is_one_way = topology.path(from, to, 0).is_ok_and(|path| path.len() == hops.len());
            let rates = hops.iter().map(|hop| extremes[hop.index()].fastest);
            rate = rate.max(if is_one_way { rates.min() } else { rates.max() }.unwrap_or_default());
            let both_ways = hops.iter().flat_map(|hop| [*hop, hop.opposite()]);
            round_trip = round_trip.max(
                both_ways.fold(Time::ZERO, |sum, hop| sum + extremes[hop.index()].longest_delay),
            );
        }
        Self { rate: rate.min(FASTEST), round_trip }
    }

    /// Buffers that leave the limit to the network.
    pub fn tcp_buffers(self) -> TcpBuffers {
        let in_flight = (self.rate.0 as f64 / 8.0 * self.round_trip.as_secs_f64()) as u64;
        TcpBuffers {
            // While a loss is mended, twice what the path and its queue hold is unacknowledged, and
            // Linux keeps up to half of a buffer for its books.
            most: (4 * (in_flight.min(MOST_TCP_BUFFER) + DEFAULT_QUEUE)).min(MOST_TCP_BUFFER),
            // A buffer that is still growing stalls a sender in mid-recovery. It then sends a whole
            // window at once, with no network card to spread it out, and loses what the queue cannot hold.
            at_once: in_flight >= DEFAULT_QUEUE && self.rate < FASTEST,
        }
    }
}
