//! What a run leaves behind and tells on its way: results, events and the metric catalogue.
//!
//! Times in results are whole nanoseconds from the start of the measured phase. Metrics are in
//! seconds, bits per second, bytes and ratios from 0 to 1.

pub mod catalogue;
mod comparison;
mod event;
pub mod experiment;
mod lab;
mod layout;
mod limit;
mod network;
mod program;
mod replay;
mod run;
mod script;
mod set;
mod shard;
mod shrink;
mod sweep;
mod tcp;
pub mod tree;
mod underlay;

pub use comparison::{ComparedPoint, ComparedSet, Difference, Gate, MetricGate, SetComparison};
pub use event::Event;
pub use lab::{LabHealth, Lateness};
pub use layout::{AddressRecord, Layout, NodeRecord, PathRecord, RouteRecord};
pub use limit::{LimitPoint, LimitRecord, LimitShape, LimitUnit};
pub use network::{
    DelayRange, DirectionHistory, FrameKind, FramePoint, LinkRecord, LostFrame, NetworkRecord,
};
pub use program::{Ending, PrintedMetric, ProgramOutput, ProgramRecord};
pub use replay::{
    LossDifference, ProvenanceDifference, ReplayComparison, ReplayRecord, ReplayVerdict,
};
pub use run::*;
pub use script::ScriptRecord;
pub use set::{CheckAtLook, Look, RunEntry, SetHead, SetRecord, Stopping};
pub use shard::Shard;
pub use shrink::{DropList, Extent, MissedCheck, Repeats, ShrinkRecord};
pub use sweep::{SweepAxis, SweepPoint, SweepRecord};
pub use tcp::{DoorRecord, Goodput, Requests, TcpMeasures, TcpRecord, Transfer};
pub use underlay::{Loss, Underlay};
pub use wiretrial_network::{Counters, DropCause, Family, QueueSample, Role, Side, udp};
