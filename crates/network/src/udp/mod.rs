//! Generated UDP traffic: a source and a sink inside the model, which touch no socket.

mod export;
mod flow;
mod frame;
mod measures;
mod meter;
mod overview;
mod reassembly;
mod recovery;
mod schedule;
mod sequence;
mod series;
mod spec;
mod wire;

pub(crate) use flow::Flow;
pub use flow::FlowFindings;
pub use frame::{Frame, fragment_size, frames_per_packet};
pub use measures::*;
pub use meter::spread;
pub use recovery::{Disturbances, Recoveries};
pub(crate) use series::SeriesPlan;
pub use spec::{FlowSpec, Pattern, RecoveryBasis, RecoveryRule, ReplayedPacket};
