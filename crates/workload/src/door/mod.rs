//! `forward` and `expose`: relays between a node and this machine.

mod datagram;
mod stream;

use std::cell::{Cell, RefCell};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::rc::Rc;

use wiretrial_base::Diagnostic;
use wiretrial_format::Plan;
use wiretrial_format::plan::{Door, Protocol, Way};
use wiretrial_host::{Host, Signal, Task, Toward, is_shortage};
use wiretrial_network::{NodeId, Topology};
use wiretrial_record::DoorRecord;

/// The plan's doors, serving. Dropping them closes them, as [`Doors::close`] does.
pub struct Doors(Vec<OpenDoor>);

struct OpenDoor {
    relay: Rc<Relay>,
    address: SocketAddr,
    listeners: Vec<Task<()>>,
}

/// Opens `plan.doors`, which serve from now on, whenever the scope's thread waits. `machine` is
/// the host outside the lab, and `hosts` is asked only for each door's own node.
///
/// Fails with `door.listen` if a port is taken or refused, and with `door.resolve` if this machine
/// does not know where a door leads.
pub async fn open(
    machine: &Host,
    hosts: impl Fn(NodeId) -> Host,
    plan: &Plan,
) -> Result<Doors, Diagnostic> {
    let mut doors = Vec::new();
    for door in &plan.doors {
        let opened = OpenDoor::new(door, machine, &hosts(door.node), &plan.topology).await;
        doors.push(opened.map_err(|problem| problem.at(door.location.clone()))?);
    }
    Ok(Doors(doors))
}

impl Doors {
    /// Where each of `plan.doors` listens. For an `expose`, this has the port that was picked.
    pub fn addresses(&self) -> impl Iterator<Item = SocketAddr> {
        self.0.iter().map(|door| door.address)
    }

    /// Whether a TCP connection is still open, or has bytes to deliver.
    pub fn is_busy(&self) -> bool {
        self.0.iter().any(|door| door.relay.open_connections.get() > 0)
    }

    /// Frees the ports and resets the connections that are left, which does not count as their
    /// failure. The records are in the order of `plan.doors`.
    pub async fn close(self) -> Vec<DoorRecord> {
        self.0.iter().for_each(|door| door.relay.closing.raise());
        let mut records = Vec::new();
        for door in self.0 {
            for listener in door.listeners {
                listener.await;
            }
            records.push(door.relay.record.take());
        }
        records
    }
}

impl OpenDoor {
    async fn new(
        door: &Door,
        machine: &Host,
        node: &Host,
        topology: &Topology,
    ) -> Result<Self, Diagnostic> {
        let id = &door.id;
        let name = |node| &topology.node(node).name;
        let (kind, near, far, addresses, to) = match &door.way {
            Way::Forward { port, to } => {
                ("forward", node, machine, addresses_of(door.node, *port, topology), to.clone())
            }
            Way::Expose { listen, to: (target, port) } => {
                ("expose", machine, node, vec![*listen], format!("{}:{port}", name(*target)))
            }
        };
        let targets = resolve(far, &to).await.map_err(|cause| {
            Diagnostic::new("door.resolve", format!("`{id}` cannot find `{to}`: {cause}"))
        })?;
        let protocol = match door.protocol {
            Protocol::Tcp => "tcp",
            Protocol::Udp => "udp",
        };
        let (kind, protocol) = (kind.to_owned(), protocol.to_owned());
        let record = DoorRecord { id: id.clone(), kind, protocol, to, ..DoorRecord::default() };
        let relay = Rc::new(Relay {
            far: far.clone(),
            targets,
            preferred_target: Cell::new(0),
            record: RefCell::new(record),
            open_connections: Cell::new(0),
            closing: Signal::default(),
        });

        let (address, listeners) = relay.listen_on_all(near, door, &addresses)?;
        relay.record.borrow_mut().listen = match door.way {
            Way::Forward { port, .. } => format!("{}:{port}", name(door.node)),
            Way::Expose { .. } => address.to_string(),
        };
        Ok(Self { relay, address, listeners })
    }
}

/// Every address that a node can have. Each gets its own socket, so that a UDP answer comes from
/// the address that was asked.
fn addresses_of(node: NodeId, port: u16, topology: &Topology) -> Vec<SocketAddr> {
    let families = topology.families();
    let of_family = |family| {
        let directions = topology.direction_ids().filter(|&id| topology.near_end(id) == node);
        std::iter::once(node.address(family)).chain(directions.map(move |id| id.address(family)))
    };
    let loopback = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()];
    families.flat_map(of_family).chain(loopback).map(|ip| SocketAddr::new(ip, port)).collect()
}

/// `to` is `name:port`, with an IPv6 address in brackets.
async fn resolve(host: &Host, to: &str) -> io::Result<Vec<SocketAddr>> {
    if let Ok(address) = to.parse() {
        return Ok(vec![address]);
    }
    let parts = to.rsplit_once(':').and_then(|(name, port)| Some((name, port.parse().ok()?)));
    let (name, port) = parts.ok_or_else(|| io::Error::other("it has no port"))?;
    Ok(host.look_up(name).await?.into_iter().map(|ip| SocketAddr::new(ip, port)).collect())
}

/// What the tasks of one door share.
struct Relay {
    /// The host from which it reaches its targets.
    far: Host,
    /// The addresses of the one service that it leads to. There is at least one.
    targets: Vec<SocketAddr>,
    /// The position of the one that answered last.
    preferred_target: Cell<usize>,
    record: RefCell<DoorRecord>,
    open_connections: Cell<u64>,
    closing: Signal,
}

impl Relay {
    /// Serves on those of `addresses` that `near` has, and gives the first.
    fn listen_on_all(
        self: &Rc<Self>,
        near: &Host,
        door: &Door,
        addresses: &[SocketAddr],
    ) -> Result<(SocketAddr, Vec<Task<()>>), Diagnostic> {
        let refusal = |address: SocketAddr, cause: io::Error| {
            let message = format!("`{}` cannot listen on {address}: {cause}", door.id);
            let problem = Diagnostic::new("door.listen", message);
            match door.way {
                Way::Expose { .. } => problem.with_help("choose another port, or 0 for any"),
                Way::Forward { .. } => problem,
            }
        };
        let (mut first, mut listeners) = (None, Vec::new());
        for &address in addresses {
            match self.listen(near, door.protocol, address) {
                Ok((bound, listener)) => {
                    first.get_or_insert(bound);
                    listeners.push(listener);
                }
                Err(error) if is_absent(address, &error) => {}
                Err(error) => return Err(refusal(address, error)),
            }
        }
        let none = || refusal(addresses[0], io::ErrorKind::AddrNotAvailable.into());
        Ok((first.ok_or_else(none)?, listeners))
    }

    fn listen(
        self: &Rc<Self>,
        near: &Host,
        protocol: Protocol,
        address: SocketAddr,
    ) -> io::Result<(SocketAddr, Task<()>)> {
        Ok(match protocol {
            Protocol::Tcp => {
                let listener = near.listen(address, None)?;
                (listener.address()?, near.spawn(stream::serve(self.clone(), listener)))
            }
            Protocol::Udp => {
                let socket = near.bind_udp(address)?;
                (socket.address()?, near.spawn(datagram::serve(self.clone(), socket)))
            }
        })
    }

    /// Each target once with its position, beginning with the preferred one.
    fn targets_in_turn(&self) -> impl Iterator<Item = (usize, SocketAddr)> {
        let all = self.targets.iter().copied().enumerate().cycle();
        all.skip(self.preferred_target.get()).take(self.targets.len())
    }

    fn count_bytes(&self, toward: Toward, bytes: u64) {
        let mut record = self.record.borrow_mut();
        match toward {
            Toward::Server => record.bytes_sent += bytes,
            Toward::Client => record.bytes_received += bytes,
        }
    }

    fn count_failure(&self, error: &io::Error) {
        let mut record = self.record.borrow_mut();
        record.failed_connections += 1;
        record.first_error.get_or_insert_with(|| error.to_string());
    }
}

/// Whether the host lacks this address, or IPv6 altogether.
fn is_absent(address: SocketAddr, error: &io::Error) -> bool {
    match error.kind() {
        io::ErrorKind::AddrNotAvailable => true,
        io::ErrorKind::AddrInUse | io::ErrorKind::PermissionDenied => false,
        // A missing address family has no kind of its own.
        _ => address.ip() == Ipv6Addr::LOCALHOST && !is_shortage(error),
    }
}
