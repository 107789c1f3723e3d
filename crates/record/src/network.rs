//! What the links did to the frames of an experiment, for laying its steps over them. The size is
//! bounded however long the run.

use std::net::SocketAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wiretrial_base::Time;
use wiretrial_network::{DropCause, Side};

use crate::{Backend, DirectionRecord, LabHealth, StepRecord};

/// The link that an experiment was put behind, and what it carried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LinkRecord {
    pub backend: Backend,
    /// The words of a command line that describe it.
    pub flags: Vec<String>,
    pub directions: Vec<DirectionRecord>,
    /// Of a run in real time.
    pub lab: Option<LabHealth>,
}

/// Its times are on the network's clock.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NetworkRecord {
    /// When the run that holds this began. Zero for a scenario.
    pub origin_ns: Time,
    /// Those that an experiment's traffic can use.
    pub directions: Vec<DirectionHistory>,
    pub directions_omitted: u64,
    /// The first steps of those directions, without a trace's.
    pub events: Vec<StepRecord>,
    pub events_omitted: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DirectionHistory {
    pub link: String,
    pub direction: Side,
    pub from: String,
    pub to: String,
    /// Frames that were sent in one stretch of this length share a point.
    pub grain_ns: Time,
    /// In order of time. Every frame is in one.
    pub points: Vec<FramePoint>,
    /// The first that were lost, in order of time, without those of built-in UDP and TCP workloads.
    pub lost: Vec<LostFrame>,
    /// Those that came too late for that list.
    pub lost_omitted: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FramePoint {
    /// When the first of them was sent.
    pub at_ns: Time,
    pub delivered: u64,
    pub lost: u64,
    /// From entering the link to leaving it, so with the wait in its queue.
    pub delay_ns: Option<DelayRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DelayRange {
    pub min: Time,
    pub mean: Time,
    pub max: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LostFrame {
    /// When it entered the link.
    pub at_ns: Time,
    /// Among the direction's frames, from 1, as `drop` counts.
    pub number: u64,
    pub cause: DropCause,
    /// From the Ethernet header on.
    pub bytes: u32,
    pub kind: FrameKind,
    /// The source and the destination, of TCP and UDP.
    pub ends: Option<[SocketAddr; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FrameKind {
    Syn,
    SynAck,
    Data,
    Ack,
    Fin,
    Reset,
    Datagram,
    Fragment,
    Icmp,
    Other,
}

impl FrameKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Syn => "SYN",
            Self::SynAck => "SYN-ACK",
            Self::Data => "data",
            Self::Ack => "ACK",
            Self::Fin => "FIN",
            Self::Reset => "RST",
            Self::Datagram => "datagram",
            Self::Fragment => "fragment",
            Self::Icmp => "ICMP",
            Self::Other => "frame",
        }
    }
}
