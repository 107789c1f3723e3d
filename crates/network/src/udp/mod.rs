//! Generated UDP traffic: a source and a sink inside the model, which touch no socket.

mod measures;
mod spec;

pub use measures::*;
pub use spec::{FlowSpec, Pattern, RecoveryBasis, RecoveryRule, ReplayedPacket};
