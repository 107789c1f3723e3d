//! The clock, tasks and sockets that wiretrial's workloads run on.
//!
//! [`run`] opens a scope on the calling thread and hands it the [`Host`] of this machine. Hosts for
//! the nodes of a lab are made from that one, and share its clock and its tasks. Code written on a
//! `Host` sees nothing of the operating system, so it runs wherever a `Host` does: also on a
//! [simulated](Host::simulated) node, in virtual time, and at the mouth of a [`Tunnel`].

mod clock;
mod either;
mod forward;
mod host;
mod machine;
mod race;
mod sharp;
mod signal;
mod socket;
mod system;
mod task;
mod tcp;
mod tunnel;
mod udp;
mod vigil;

use either::Either;
pub use forward::{Break, Progress, Stop, Toward, Way};
pub use host::Host;
pub use machine::run;
pub use sharp::Lead;
pub use signal::Signal;
pub use socket::{SocketKind, is_shortage};
pub use task::Task;
pub use tcp::{TcpGate, TcpInfo, TcpListener, TcpOptions, TcpStream};
pub use tunnel::{End, Outside, Span, Tunnel};
pub use udp::{BATCH, Batch, UdpSocket};
pub use vigil::Vigil;
