//! What a generated flow sends, and how it is measured. These values are already checked.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wiretrial_base::{BitRate, Probability, Time, hash_name, mix};

use crate::{Family, NodeId};

#[derive(Clone, Debug)]
pub struct FlowSpec {
    pub id: String,
    pub from: NodeId,
    pub to: NodeId,
    pub start: Time,
    pub stop: Time,
    pub family: Family,
    pub pattern: Pattern,
    /// Without it, a damaged payload arrives and counts as corrupted.
    pub checksum: bool,
    pub dont_fragment: bool,
    pub echo: bool,
}

impl FlowSpec {
    /// Flow n, from 0, sends to this port plus n.
    pub const FIRST_PORT: u16 = 5000;
    /// One for each port.
    pub const MAX_FLOWS: usize = (u16::MAX - Self::FIRST_PORT) as usize + 1;
    /// Sequence numbers have 32 bits.
    pub const MAX_PACKETS: u64 = 1 << 32;

    /// What routers and fair queues tell this flow by. It comes from the id, not from addresses
    /// and ports, so that adding a node or a flow moves no other flow to another path.
    pub fn flow_hash(&self) -> u32 {
        mix(hash_name(&self.id)) as u32
    }
}

/// Rates and sizes count payload only. Rates and times are above zero.
#[derive(Clone, Debug)]
pub enum Pattern {
    Cbr {
        rate: BitRate,
        size: u16,
    },
    Poisson {
        rate: BitRate,
        size: u16,
    },
    OnOff {
        rate: BitRate,
        size: u16,
        on: Time,
        off: Time,
        exponential: bool,
    },
    /// `gap` may be zero.
    Bursty {
        size: u16,
        burst: u32,
        gap: Time,
        pause: Time,
        exponential: bool,
    },
    /// In order of time.
    Replay(Arc<[ReplayedPacket]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplayedPacket {
    /// From the flow's start.
    pub offset: Time,
    pub size: u16,
}

impl Pattern {
    /// The `kind` that a scenario writes.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Cbr { .. } => "udp-cbr",
            Self::Poisson { .. } => "udp-poisson",
            Self::OnOff { .. } => "udp-onoff",
            Self::Bursty { .. } => "udp-bursty",
            Self::Replay(_) => "trace-replay",
        }
    }

    pub fn largest_size(&self) -> u16 {
        match self {
            Self::Cbr { size, .. }
            | Self::Poisson { size, .. }
            | Self::OnOff { size, .. }
            | Self::Bursty { size, .. } => *size,
            Self::Replay(packets) => packets.iter().map(|packet| packet.size).max().unwrap_or(0),
        }
    }

    /// The payload rate in the long run, or of a replay over `window`.
    pub fn mean_rate(&self, window: Time) -> f64 {
        match *self {
            Self::Cbr { rate, .. } | Self::Poisson { rate, .. } => rate.0 as f64,
            Self::OnOff { rate, on, off, .. } => rate.0 as f64 * on.0 as f64 / (on + off).0 as f64,
            Self::Bursty { size, burst, gap, pause, .. } => {
                f64::from(burst) * f64::from(size) * 8.0
                    / (gap.times(u64::from(burst) - 1) + pause).as_secs_f64()
            }
            Self::Replay(ref packets) => {
                let sent = packets.iter().take_while(|packet| packet.offset < window);
                sent.map(|packet| f64::from(packet.size)).sum::<f64>() * 8.0 / window.as_secs_f64()
            }
        }
    }

    /// About how many packets are sent in `window`.
    pub fn expected_packets(&self, window: Time) -> f64 {
        let per_second = |rate: BitRate, size: u16| rate.0 as f64 / (f64::from(size) * 8.0);
        let seconds = window.as_secs_f64();
        match *self {
            Self::Cbr { rate, size } | Self::Poisson { rate, size } => {
                per_second(rate, size) * seconds
            }
            Self::OnOff { rate, size, on, off, .. } => {
                let per_phase =
                    |length: Time| (per_second(rate, size) * length.as_secs_f64()).ceil();
                let cycles = window.0 / (on + off).0;
                per_phase(on) * cycles as f64 + per_phase(on.min(window - (on + off).times(cycles)))
            }
            Self::Bursty { burst, gap, pause, .. } => {
                let cycle = gap.times(u64::from(burst) - 1) + pause;
                f64::from(burst) * (seconds / cycle.as_secs_f64()).ceil()
            }
            Self::Replay(ref packets) => {
                packets.partition_point(|packet| packet.offset < window) as f64
            }
        }
    }
}

/// When a flow counts as having recovered from a change to its links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecoveryRule {
    pub basis: RecoveryBasis,
    pub baseline_bins: u32,
    pub window_bins: u32,
    pub fraction: Probability,
}

impl Default for RecoveryRule {
    fn default() -> Self {
        Self {
            basis: RecoveryBasis::Send,
            baseline_bins: 5,
            window_bins: 3,
            fraction: Probability::from_percent(90),
        }
    }
}

/// Which bin a delivered packet counts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RecoveryBasis {
    Send,
    Arrival,
}
