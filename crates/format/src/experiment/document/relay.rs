//! The keys of relays.

use serde_json::json;

use super::*;
use crate::experiment::plan::{Down, Transport};
use crate::section::words;

words!(Transport { Udp = "udp", Tcp = "tcp", });
words!(Down { Pause = "pause", Blackhole = "blackhole", Reset = "reset", Refuse = "refuse", });

pub(crate) const HIGHEST_RATE_KBPS: f64 = 10_000_000.0;
pub(crate) const LONGEST_BURST: f64 = 1000.0;
const LONGEST_DELAY_MS: f64 = LONGEST_PAUSE_MS as f64;

keys! {
    /// A relay.
    struct Impairment with impairing: Impairing {
        /// The `IP:port` that senders are pointed at.
        listen: ParamText => required().fresh(|| "127.0.0.1:9010".into()),
        /// The `host:port` that their traffic goes on to.
        target: ParamText => required().fresh(|| DEVICE.into()),
        /// What is relayed.
        protocol: Transport => or(Transport::Udp),
    }

    /// A change to a relay.
    struct ImpairmentChange with impairing: Impairing {
        /// The id of the `impairment` node.
        relay: String => required().fresh(|| "".into()),
    }

    /// What a relay does from now on.
    struct Impairing {
        /// What happens to the traffic, in each direction.
        profile: RelayProfile => or(RelayProfile::default())
            .fresh(|| json!({ "name": "lan", "latency_ms": 1, "jitter_ms": 1 })),
    }

    /// What a relay does to its traffic. A key that is absent does nothing.
    struct RelayProfile {
        /// What its phase is called in the report.
        name: String => within(0, 60).else_raise(too_long),
        /// Whether datagrams are dropped, and streams paused.
        offline: bool,
        /// TCP: how the relay is down. `pause` is `offline`; `blackhole` kills connections silently.
        down: Down,
        /// The delay, one way.
        latency_ms: f64 => within(0.0, LONGEST_DELAY_MS),
        /// The most that is added to the delay, at random.
        jitter_ms: f64 => within(0.0, LONGEST_DELAY_MS),
        /// The bandwidth: 0 for no limit, else at least 8.
        rate_kbps: f64 => within(0.0, HIGHEST_RATE_KBPS),
        /// UDP: the chance that a datagram is lost.
        loss: f64 => within(0.0, 1.0),
        /// UDP: the chance that a datagram arrives twice.
        duplicate: f64 => within(0.0, 1.0),
        /// UDP: the chance that one bit of a datagram is flipped.
        corrupt: f64 => within(0.0, 1.0),
        /// UDP: the chance that a datagram is held back, so that others overtake it.
        reorder: f64 => within(0.0, 1.0),
        /// UDP: the chance that a datagram begins a run of losses.
        burst_start: f64 => within(0.0, 1.0),
        /// UDP: the mean length of such a run, which is at least 1.
        burst_length: f64 => within(0.0, LONGEST_BURST),
        /// TCP: the chance, for each chunk, that its connection is reset.
        reset: f64 => within(0.0, 1.0),
        /// TCP: the chance, for each chunk, that its connection falls silent.
        stall: f64 => within(0.0, 1.0),
    }
}
