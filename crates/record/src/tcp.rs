//! What is measured of a TCP workload. Bytes and bits are payload.

use serde::{Deserialize, Serialize};
use wiretrial_base::Time;
use wiretrial_network::udp::{Recovery, SlowestRecovery, Spread};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TcpRecord {
    pub id: String,
    pub kind: String,
    pub from: String,
    pub to: String,
    pub start_ns: Time,
    #[serde(flatten)]
    pub measures: TcpMeasures,
    pub recoveries: Vec<Recovery>,
    pub slowest_recovery: SlowestRecovery,
}

/// The figures of a workload, or of a span of its time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TcpMeasures {
    /// As the connections reported it.
    pub congestion: String,
    pub connections: u64,
    pub failed_connections: u64,
    pub first_error: Option<String>,
    /// From the first connect to the last end.
    pub window_ns: Time,
    /// From the first connect to the end of the last connection that succeeded.
    pub completion_ns: Option<Time>,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    /// The first 1,024 connections.
    pub transfers: Vec<Transfer>,
    pub goodput: Goodput,
    /// Data segments, retransmissions included.
    pub sent_segments: u64,
    pub retransmitted_segments: u64,
    pub rtt: Option<Spread>,
    pub requests: Option<Requests>,
    /// `stop` came before it had sent all that it was to send.
    pub stopped: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    pub connection: u64,
    pub started_ns: Time,
    pub established_ns: Option<Time>,
    pub done_ns: Option<Time>,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub ok: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Goodput {
    /// Of the connections that succeeded, over the window.
    pub mean_bits_per_second: Option<f64>,
    pub bin_ns: Time,
    /// What was read in each bin, from the start of the phase.
    pub bits_per_second: Vec<u64>,
}

/// A request without an answer counts in both spreads as its full timeout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requests {
    pub sent: u64,
    pub answered: u64,
    pub failed: u64,
    /// From when it was due.
    pub latency: Option<Spread>,
    /// From when it was sent.
    pub round_trip: Option<Spread>,
    /// The longest that one waited for a connection.
    pub max_wait_ns: Time,
}

/// What went through a `forward` or an `expose`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DoorRecord {
    pub id: String,
    pub kind: String,
    pub protocol: String,
    /// Where clients reach it, and where it leads.
    pub listen: String,
    pub to: String,
    /// For UDP, clients.
    pub connections: u64,
    pub failed_connections: u64,
    pub first_error: Option<String>,
    /// From the clients, and to them.
    pub bytes_sent: u64,
    pub bytes_received: u64,
}
