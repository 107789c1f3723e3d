//! Starts a keeper, and asks things of it.

use std::collections::BTreeMap;
use std::io;
use std::net::IpAddr;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use wiretrial_base::Diagnostic;
use wiretrial_format::plan::Protocol;

use super::terminal::Foreground;
use super::{LabSpec, Process, SocketKind, Spawn, identity, refusal};
use crate::keeper::channel::{Client, MOST_DESCRIPTORS, exactly};
use crate::keeper::protocol::{Context, Failure, Request, Setup};
use crate::keeper::{self, outer_index};

/// The soft limit on descriptors that the engine began with, which programs get. Reading it raises
/// the limit of the engine, and so of its keepers.
static USUAL_DESCRIPTOR_LIMIT: LazyLock<Option<u64>> = LazyLock::new(|| {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    // A small lab fits under the limit as it is.
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
    current
});

/// Running nodes. A `node` is a position in [`LabSpec::nodes`].
///
/// Dropping it kills every process in the lab, and waits until they are gone.
///
/// # Congestion control
///
/// TCP uses CUBIC, whatever this machine's default. To use another algorithm, set `TCP_CONGESTION`
/// **after** `connect` or `accept`. Where Linux does not let a namespace make CUBIC its default,
/// the routes name it, and a route overrides what was chosen before the handshake.
pub struct Lab {
    keeper: Child,
    client: Arc<Client>,
    stocks: Mutex<BTreeMap<(usize, SocketKind), Stock>>,
    foregrounds: Mutex<Vec<Arc<Foreground>>>,
}

/// Sockets fetched ahead of need. Batches double, so at most half of them go unused.
#[derive(Default)]
struct Stock {
    spare: Vec<OwnedFd>,
    last_batch: usize,
}

impl Lab {
    /// Builds the nodes. They can send and receive as soon as this returns.
    ///
    /// The running binary must call [`keep_lab_if_asked`](super::keep_lab_if_asked).
    pub fn start(spec: &LabSpec) -> Result<Self, Diagnostic> {
        Self::build(spec).map_err(|failure| refusal::explain(&failure))
    }

    fn build(spec: &LabSpec) -> Result<Self, Failure> {
        let descriptor_limit = *USUAL_DESCRIPTOR_LIMIT;
        let lab = Self::start_keeper().context("start the keeper")?;
        let ((), descriptors) = lab.client.ask(&(), &[])?;
        let [keeper] = exactly(descriptors).context("find the keeper")?;
        identity::map(&keeper).context("map user ids")?;
        lab.client.ask::<()>(&Setup { spec: spec.clone(), descriptor_limit }, &[])?;
        Ok(lab)
    }

    fn start_keeper() -> io::Result<Self> {
        let (client, far_end) = Client::new()?;
        // Unlike the binary's path, this link outlasts an upgrade during a long set.
        let keeper = Command::new("/proc/self/exe")
            .arg0(std::env::current_exe()?)
            .arg(keeper::ARGUMENT)
            .stdin(far_end)
            .stdout(Stdio::null())
            // Out of reach of the terminal's signals.
            .process_group(0)
            .spawn()?;
        let client = Arc::new(client);
        Ok(Self { keeper, client, stocks: Mutex::default(), foregrounds: Mutex::default() })
    }

    /// The index of the other end of the node's `eth0`, as a packet socket knows it.
    pub fn interface_index(&self, node: usize) -> i32 {
        outer_index(node).cast_signed()
    }

    /// An unbound `AF_PACKET`, `SOCK_RAW` socket of protocol 0, where the nodes' veths end.
    pub fn packet_socket(&self) -> io::Result<OwnedFd> {
        let ((), descriptors) = self.client.ask(&Request::PacketSocket, &[])?;
        exactly(descriptors).map(|[socket]| socket)
    }

    /// A new blocking socket of the node.
    pub fn socket(&self, node: usize, kind: SocketKind) -> io::Result<OwnedFd> {
        let mut stocks = self.stocks.lock().unwrap_or_else(PoisonError::into_inner);
        let stock = stocks.entry((node, kind)).or_default();
        if stock.spare.is_empty() {
            let count = (stock.last_batch * 2).clamp(1, MOST_DESCRIPTORS);
            ((), stock.spare) = self.client.ask(&Request::Sockets { node, kind, count }, &[])?;
            stock.last_batch = count;
        }
        // Linux discards the descriptors that a receiver has no room for.
        stock.spare.pop().ok_or_else(|| rustix::io::Errno::MFILE.into())
    }

    /// While an address is not reachable, the node's sends to it fail with `ENETUNREACH`.
    pub fn set_reachable(&self, node: usize, to: &[IpAddr], reachable: bool) -> io::Result<()> {
        self.client.call(&Request::SetReachable { node, to: to.to_vec(), reachable })
    }

    /// Lets super-packets leave a node that started without `offload`. An open connection notices
    /// at the next change of routes.
    pub fn allow_offload(&self, node: usize) -> io::Result<()> {
        self.client.call(&Request::AllowOffload { node })
    }

    /// Whether a socket of the node listens on the port (UDP: is bound to it) at an address other
    /// than loopback. Nothing is sent to it.
    pub fn port_is_open(&self, node: usize, protocol: Protocol, port: u16) -> io::Result<bool> {
        self.client.call(&Request::PortIsOpen { node, tcp: protocol == Protocol::Tcp, port })
    }

    /// Starts a program. One that is missing or cannot be run is an error here.
    pub fn spawn(&self, spawn: Spawn) -> io::Result<Process> {
        let process = Process::start(&self.client, spawn)?;
        let mut foregrounds = self.foregrounds.lock().unwrap_or_else(PoisonError::into_inner);
        foregrounds.extend(process.foreground.clone());
        Ok(process)
    }

    /// The frames that the veths failed to hand over so far, in either direction.
    pub fn dropped(&self) -> io::Result<u64> {
        self.client.call(&Request::Dropped)
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        self.client.hang_up();
        // This fails only if the keeper is gone already.
        self.keeper.wait().ok();
        for foreground in self.foregrounds.get_mut().unwrap_or_else(PoisonError::into_inner) {
            foreground.wait_for_terminal();
        }
    }
}
