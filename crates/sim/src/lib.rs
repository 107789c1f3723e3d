//! The virtual-time backend: the clock jumps from one deadline to the next, on one thread, so a
//! seed gives the same run on every machine.
//!
//! [`Flows`] runs generated flows. A [`Simulation`] adds tasks, whose sockets send through the
//! same network. Nothing here touches a socket or a clock of the machine.

mod executor;
mod flows;
mod node;
mod packet;
mod simulation;
mod stack;
mod stall;
pub mod tcp;
mod wire;

use wiretrial_base::Time;

pub use executor::{Sleep, Task};
pub use flows::{Flows, Simulated};
pub use node::{Node, TcpListener, TcpStream, UdpSocket};
pub use simulation::Simulation;
pub use stack::no_groups;

/// How long a run waits for its links to empty, unless the caller gives a time.
pub const SETTLE_LIMIT: Time = Time::from_secs(120);

/// With more frames than this on the links the senders stop, before memory runs out.
pub const FRAME_LIMIT: u64 = 4_000_000;
