//! What a relay did to its traffic, in all and phase by phase.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wiretrial_base::Diagnostic;

use super::Protocol;
use super::emulator::is_zero;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ImpairmentRecord {
    pub node: String,
    /// UDP or TCP.
    #[serde(skip_serializing_if = "is_udp")]
    pub protocol: Protocol,
    pub listen: String,
    pub target: String,
    pub counts: RelayCounts,
    /// Oldest first. The last lasted until the record was made.
    pub phases: Vec<Phase>,
    /// How many came before those and were not kept. `counts` includes their traffic.
    #[serde(skip_serializing_if = "is_zero")]
    pub earlier_phases: u64,
    pub opened_ms: u64,
    /// Why it died.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Diagnostic>,
}

fn is_udp(protocol: &Protocol) -> bool {
    *protocol == Protocol::Udp
}

/// The time that a relay spent with one profile.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Phase {
    /// The profile's name, or else its summary.
    pub profile: String,
    /// From the relay's opening.
    pub from_ms: u64,
    pub to_ms: u64,
    /// Of the traffic whose fate it decided, even if that was sent later.
    pub counts: RelayCounts,
}

/// Datagrams or chunks, of both directions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RelayCounts {
    pub received: u64,
    /// Each copy of a duplicate is one.
    pub forwarded: u64,
    /// While offline, in a burst or by chance.
    pub dropped: u64,
    /// Datagrams that found the queue full, or times that a stream had to wait for it.
    pub throttled: u64,
    pub duplicated: u64,
    pub corrupted: u64,
    pub reordered: u64,
    /// Of what was forwarded.
    pub bytes: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub connections: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub reset: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub stalled: u64,
    /// By the target, or by the network on the way to it.
    #[serde(skip_serializing_if = "is_zero")]
    pub refused: u64,
    /// This machine lacked the sockets, ports or memory.
    #[serde(skip_serializing_if = "is_zero")]
    pub failed: u64,
}

impl RelayCounts {
    /// Each count with its key.
    pub fn named(&self) -> [(&'static str, u64); 13] {
        [
            ("received", self.received),
            ("forwarded", self.forwarded),
            ("bytes", self.bytes),
            ("connections", self.connections),
            ("dropped", self.dropped),
            ("throttled", self.throttled),
            ("duplicated", self.duplicated),
            ("corrupted", self.corrupted),
            ("reordered", self.reordered),
            ("reset", self.reset),
            ("stalled", self.stalled),
            ("refused", self.refused),
            ("failed", self.failed),
        ]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_relay_is_stored_in_the_shape_of_the_format_and_read_back() {
        let counts = RelayCounts { received: 2, refused: 1, ..RelayCounts::default() };
        let mut record = ImpairmentRecord { counts, ..ImpairmentRecord::default() };
        let stored = json!({
            "node": "", "listen": "", "target": "", "phases": [], "opened_ms": 0,
            "counts": {
                "received": 2, "forwarded": 0, "dropped": 0, "throttled": 0, "duplicated": 0,
                "corrupted": 0, "reordered": 0, "bytes": 0, "refused": 1,
            },
        });
        assert_eq!(json!(record), stored);
        assert_eq!(ImpairmentRecord::deserialize(stored).unwrap(), record);
        record.protocol = Protocol::Tcp;
        assert_eq!(json!(record)["protocol"], "tcp");
    }
}
