//! A relay that impairs what passes through it.

use std::net::SocketAddr;

use wiretrial_base::{BitRate, Place, Probability, Time};

use super::{Destination, Transport};

#[derive(Clone, Debug)]
pub struct RelayPlan {
    pub listen: SocketAddr,
    pub listen_place: Place,
    /// Resolved once, at the start. Only then does a ring through a name show.
    pub target: Destination,
    pub target_place: Place,
    pub transport: Transport,
    pub profile: RelayProfile,
}

/// What a relay does to each direction. The default is clean, and so are the settings of the other
/// transport.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RelayProfile {
    /// A label, which may be empty.
    pub name: String,
    /// `offline` is [`Down::Pause`] for TCP, and [`Down::Blackhole`], its only way, for UDP.
    pub down: Option<Down>,
    /// One way, plus a uniform draw up to `jitter`.
    pub latency: Time,
    pub jitter: Time,
    pub rate: Option<BitRate>,

    /// UDP, for each datagram.
    pub loss: Probability,
    pub duplicate: Probability,
    pub corrupt: Probability,
    pub reorder: Probability,
    pub burst: Option<Burst>,

    /// TCP, for each chunk.
    pub reset: Probability,
    pub stall: Probability,
}

/// Losses that come in runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Burst {
    /// The chance that a datagram outside a burst begins one.
    pub start: Probability,
    /// The mean number of datagrams in a burst, at least 1.
    pub length: f64,
}

/// How a relay is down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Down {
    /// Streams and new connections wait, and later go on without loss.
    Pause,
    /// Data vanishes, and those connections stay dead.
    Blackhole,
    /// Connections are reset.
    Reset,
    /// New connections are refused.
    Refuse,
}
