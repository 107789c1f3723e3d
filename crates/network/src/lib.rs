//! The network model of wiretrial, free of I/O and clocks: it is handed the time, and says when
//! it next has something to do.
//!
//! From the inside out: the [`stage`]s and a queue make a [`Direction`]; directions and routes
//! make a [`Network`]; a network, its timeline and generated [`udp`] flows make a [`World`].

mod address;
mod counters;
mod deadlines;
mod direction;
mod forwarding;
mod ip;
mod ledger;
mod model;
mod network;
mod packet;
mod probe;
mod queue;
mod reach;
mod routing;
mod settings;
pub mod stage;
mod survey;
mod timeline;
mod topology;
mod trace;
pub mod udp;
mod world;

pub use address::Owner;
pub use counters::{Counters, DropCause};
pub use direction::Direction;
pub use ip::{Complaint, flow_hash};
pub use model::{Fault, LinkModel, ModelKind, ModelSteps, State};
pub use network::{Happening, Network, Obstacle};
pub use packet::{Cargo, ETHERNET_HEADER, Packet, SOURCE_MAC_BITS};
pub use probe::QueueSample;
pub use reach::{Reach, TcpBuffers};
pub use routing::{Choice, ListedRoute, PathError, Route, RoutingRules};
pub use settings::{
    Discipline, Impairments, Jitter, JitterShape, Loss, QueueLimit, QueueSettings, Reorder, Setting,
};
pub use survey::Extremes;
pub use timeline::{Action, Script, Step, StepSource};
pub use topology::{DirectionId, Family, IpMode, Link, LinkId, Node, NodeId, Role, Side, Topology};
pub use trace::{Offset, Opportunities, Trace, TraceData, TraceRow};
pub use world::{AppliedStep, Findings, Handover, LostPacket, NoObserver, Observer, Setup, World};
