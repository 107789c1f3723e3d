//! A TCP that behaves like Linux's, as a state machine without I/O.
//!
//! Both ends are this model, so time stamps, SACK and window scaling are always on. Each file opens
//! with what it simplifies, and `docs/backends.md` has the sum.

mod ack_timing;
mod clock;
mod connection;
mod contents;
mod cubic;
mod handshake;
mod hystart;
mod rack;
mod ranges;
mod receive_window;
mod receiver;
mod rtt;
mod scoreboard;
mod segment;
mod send_buffer;
mod sender;
#[cfg(test)]
mod tests;
mod window;

use wiretrial_base::Time;

pub use connection::Connection;
pub use segment::{Flags, Segment};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Congestion {
    Reno,
    #[default]
    Cubic,
}

impl Congestion {
    pub const ALL: [Self; 2] = [Self::Cubic, Self::Reno];

    /// What Linux calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reno => "reno",
            Self::Cubic => "cubic",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name() == name)
    }
}

/// How one end is set up. The default is a Linux socket on Ethernet and IPv4.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The MTU less the IP header and 20 bytes. Time stamps take another 12 from each segment.
    pub mss: u32,
    pub congestion: Congestion,
    /// The most that each way's buffer grows to, in bytes, as in `tcp_rmem` and `tcp_wmem`.
    pub buffer: u64,
    /// Whether the buffers start at that size.
    pub buffer_at_once: bool,
    /// Whether a short segment leaves while another is unacknowledged, as with `TCP_NODELAY`.
    pub no_delay: bool,
    /// Whether to ask for ECN. A peer that asks always gets it.
    pub ecn: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            mss: 1460,
            congestion: Congestion::default(),
            buffer: 6 << 20,
            buffer_at_once: false,
            no_delay: false,
            ecn: false,
        }
    }
}

impl Config {
    /// The buffer's size, within what Linux and the window's scale allow.
    fn memory(&self) -> u64 {
        self.buffer.clamp(4096, 1 << 30)
    }
}

/// What `TCP_INFO` would tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Info {
    pub smoothed_rtt: Time,
    /// The congestion window, in segments.
    pub window: u32,
    /// The payload of a full segment, in bytes.
    pub mss: u32,
    /// Segments with data, retransmissions included. Both counts wrap around.
    pub sent_segments: u32,
    pub retransmitted_segments: u32,
    pub unsent_bytes: u64,
    /// Written, and still to be delivered; 0 once the connection is gone.
    pub unacknowledged_bytes: u64,
}

/// The payload that fits a buffer of `memory` bytes. Linux also counts its books, and
/// charges 2,304 bytes for a segment of 1,448.
fn payload_of(memory: u64) -> u64 {
    memory * 5 / 8
}
