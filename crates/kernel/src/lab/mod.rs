//! A lab as the engine sees it: isolated nodes, their sockets and their programs.

#[cfg(not(target_os = "linux"))]
mod elsewhere;
#[cfg(target_os = "linux")]
mod handle;
#[cfg(target_os = "linux")]
mod identity;
#[cfg(target_os = "linux")]
mod process;
#[cfg(target_os = "linux")]
mod refusal;
mod spec;
#[cfg(target_os = "linux")]
mod terminal;

#[cfg(not(target_os = "linux"))]
pub use elsewhere::Lab;
#[cfg(target_os = "linux")]
pub use handle::Lab;
#[cfg(target_os = "linux")]
pub use process::{Process, Spawn};
pub use spec::{GATEWAY_MAC, LabSpec, NodeSpec, RouteSpec};
pub use wiretrial_host::SocketKind;

/// Becomes a lab's keeper, and never returns, if this process was started as one.
///
/// A binary that starts labs calls this first in `main`: only a process with one thread may enter
/// a user namespace.
pub fn keep_lab_if_asked() {
    #[cfg(target_os = "linux")]
    if std::env::args_os().nth(1).is_some_and(|word| word == crate::keeper::ARGUMENT) {
        crate::keeper::run();
    }
}
