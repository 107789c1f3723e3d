//! One run in real time, on three threads: the caller's pumps frames, one runs the TCP workloads
//! and the doors, and the conductor leads them and the programs through the run's stages.
//! Experiments and emulators have a fourth.

#[cfg(target_os = "linux")]
mod conductor;
#[cfg(target_os = "linux")]
pub(crate) mod health;
#[cfg(target_os = "linux")]
mod lodgers;
#[cfg(target_os = "linux")]
mod run;
#[cfg(target_os = "linux")]
mod steered;
#[cfg(target_os = "linux")]
mod traffic;

use std::net::SocketAddr;
use std::path::Path;

use wiretrial_network::NodeId;

#[cfg(target_os = "linux")]
pub(crate) use self::{run::run, traffic::hosts_of};

/// Told each door's id and where it listens, once all are open.
pub type Opened<'a> = &'a (dyn Fn(&[(String, SocketAddr)]) + Sync);

/// The circumstances of a run. Only `events` matter in virtual time.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub(crate) struct Venue<'a> {
    /// The programs' working directory.
    pub directory: &'a Path,
    /// The node whose program has our standard streams, and finds the forwards at `localhost`.
    pub guest: Option<NodeId>,
    pub opened: Opened<'a>,
    pub events: crate::Events<'a>,
    /// No other lab runs beside it, so it can spend processor time on exact timing.
    pub alone: bool,
    /// Multiplies what the pump can take at once.
    pub roominess: u32,
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn run(
    bench: &crate::trial::Bench,
    _: wiretrial_network::Setup,
    _: (Venue, Option<&Path>),
    _: &mut dyn wiretrial_network::Observer,
    _: &crate::Control,
    _: &mut dyn FnMut(wiretrial_base::Time) -> bool,
) -> Result<crate::backend::Ran, crate::Error> {
    let spec = wiretrial_kernel::LabSpec { nodes: Vec::new(), names: Vec::new() };
    match wiretrial_kernel::Lab::start(&spec)
        .map_err(|it| crate::backend::no_lab(bench.plan, it))? {}
}
