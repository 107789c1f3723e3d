//! The network model of wiretrial, free of I/O and clocks.

mod address;
mod counters;
mod model;
mod routing;
mod settings;
mod timeline;
mod topology;
mod trace;
pub mod udp;

pub use counters::{Counters, DropCause};
pub use model::{Fault, LinkModel, ModelKind, ModelSteps, State};
pub use routing::{ListedRoute, PathError, Route, RoutingRules};
pub use settings::{
    Discipline, Impairments, Jitter, JitterShape, Loss, QueueLimit, QueueSettings, Reorder, Setting,
};
pub use timeline::{Action, Script, Step, StepSource};
pub use topology::{DirectionId, Family, IpMode, Link, LinkId, Node, NodeId, Role, Side, Topology};
pub use trace::{Offset, Opportunities, Trace, TraceData, TraceRow};
