//! Forwards and exposes.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use wiretrial_base::{Diagnostic, Location};
use wiretrial_network::NodeId;

use super::network::Network;
use super::paths::Paths;
use crate::document::{Field, Service, Target, Workload, WorkloadKind};
use crate::experiment::plan::{Binding, Transport};
use crate::findings::Findings;
use crate::plan::{Door, Protocol, Way};
use crate::source::Span;

/// Where something takes connections or datagrams.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Node(NodeId, u16),
    Machine(SocketAddr),
}

/// The ports that workloads have taken so far.
#[derive(Default)]
pub(super) struct Ports<'a> {
    owners: BTreeMap<(Place, Protocol), &'a Workload>,
}

impl<'a> Ports<'a> {
    fn take(
        &mut self,
        key: (Place, Protocol),
        workload: &'a Workload,
        span: Option<Span>,
        findings: &mut Findings,
    ) -> Option<()> {
        self.claim(key, workload).map_err(|problem| findings.push(span, *problem)).ok()
    }

    fn claim(
        &mut self,
        key: (Place, Protocol),
        workload: &'a Workload,
    ) -> Result<(), Box<Diagnostic>> {
        let owner = *self.owners.entry(key).or_insert(workload);
        // Programs may take turns at a port, or share it.
        let is_program = |it: &Workload| it.kind.copied() == Some(WorkloadKind::Command);
        if std::ptr::eq(owner, workload) || (is_program(owner) && is_program(workload)) {
            return Ok(());
        }
        let id = owner.id.get().map_or("", |id| id);
        let problem = Diagnostic::new("port.taken", format!("`{id}` already listens on this port"));
        Err(problem.with_help("give each a port of its own").into())
    }

    /// Takes the port of a socket in the experiment or emulator that is included at `span`.
    pub(super) fn add_binding(
        &mut self,
        workload: &'a Workload,
        node: NodeId,
        Binding { transport, address, place }: Binding,
        span: Option<Span>,
        findings: &mut Findings,
    ) {
        let protocol = if transport == Transport::Tcp { Protocol::Tcp } else { Protocol::Udp };
        if address.port() != 0
            && let Err(problem) =
                self.claim((Place::Node(node, address.port()), protocol), workload)
        {
            findings.push(span, place.blame(*problem));
        }
    }

    /// Takes the port at which a program on `node` shows that it is ready.
    pub(super) fn add_program(
        &mut self,
        workload: &'a Workload,
        node: NodeId,
        findings: &mut Findings,
    ) {
        let Some(ready) = workload.ready.get() else { return };
        for (field, protocol) in
            [(&ready.tcp_port, Protocol::Tcp), (&ready.udp_port, Protocol::Udp)]
        {
            if let Some(port) = field.copied() {
                let place = Place::Node(node, port as u16);
                self.take((place, protocol), workload, field.span(), findings);
            }
        }
    }

    pub(super) fn plan_door(
        &mut self,
        workload: &'a Workload,
        location: Option<Location>,
        network: &Network,
        paths: &mut Paths,
        findings: &mut Findings,
    ) -> Option<Door> {
        let node = network.node(&workload.node, findings);
        let protocol = workload.protocol.copied();
        let way = if workload.kind.copied()? == WorkloadKind::Forward {
            let (to, port) = (service(&workload.to, findings), workload.port.copied()? as u16);
            let key = (Place::Node(node?, port), protocol?);
            self.take(key, workload, workload.port.span(), findings)?;
            Way::Forward { port, to: to?.to_string() }
        } else {
            let to = node_port(&workload.to, network, findings).filter(|(to, _)| {
                node.is_some_and(|from| {
                    paths.check(workload, [from, *to], true, findings).is_some()
                })
            });
            let listen = workload.listen.get()?.0;
            if listen.port() != 0 {
                let key = (Place::Machine(listen), protocol?);
                self.take(key, workload, workload.listen.span(), findings)?;
            }
            Way::Expose { listen, to: to? }
        };
        let id = workload.id.get()?.to_string();
        Some(Door { id, location, node: node?, protocol: protocol?, way })
    }
}

/// Refuses doors that lead into each other, where one connection would make others without end.
pub(super) fn check_circles(doors: &[(&Workload, &Door)], findings: &mut Findings) {
    let mut at_port = BTreeMap::<_, Vec<usize>>::new();
    for (position, (_, door)) in doors.iter().enumerate() {
        let key = match door.way {
            Way::Forward { port, .. } => (Some(door.node), port, door.protocol),
            Way::Expose { listen, .. } => (None, listen.port(), door.protocol),
        };
        at_port.entry(key).or_default().push(position);
    }
    let next = |position: usize| {
        let (workload, door) = doors[position];
        match (&door.way, workload.to.get()?) {
            (Way::Expose { to: (node, port), .. }, _) => {
                at_port.get(&(Some(*node), *port, door.protocol))?.first().copied()
            }
            (_, Target::Service(to)) => {
                at_port.get(&(None, to.port, door.protocol))?.iter().copied().find(|other| {
                    matches!(doors[*other].1.way, Way::Expose { listen, .. } if to.may_be(listen))
                })
            }
            _ => None,
        }
    };
    let mut reached_from = vec![None; doors.len()];
    for start in 0..doors.len() {
        let mut walk = std::iter::successors(Some(start), |position| next(*position));
        let known = walk.find(|position| {
            let is_known = reached_from[*position].is_some();
            reached_from[*position].get_or_insert(start);
            is_known
        });
        if let Some(position) = known.filter(|position| reached_from[*position] == Some(start)) {
            let (workload, door) = doors[position];
            findings
                .add(
                    workload.to.span(),
                    "door.circle",
                    format!("`{}` leads back to itself", door.id),
                )
                .help("listen on another port than the one that the service has");
        }
    }
}

fn service<'a>(to: &'a Field<Target>, findings: &mut Findings) -> Option<&'a Service> {
    if let Target::Service(service) = to.get()? {
        return Some(service);
    }
    findings
        .add(to.span(), "workload.target", "a forward leads to a port outside the lab")
        .help("write `port` or `host:port`, such as `localhost:5432`");
    None
}

fn node_port(
    to: &Field<Target>,
    network: &Network,
    findings: &mut Findings,
) -> Option<(NodeId, u16)> {
    match to.get()? {
        Target::NodePort(map) => {
            Some((network.node(&map.node, findings)?, map.port.copied()? as u16))
        }
        Target::Service(Service { host, port })
            if host != "localhost" || network.nodes.position(host).is_some() =>
        {
            Some((NodeId(network.nodes.resolve_text(host, to.span(), findings)? as u16), *port))
        }
        _ => {
            findings
                .add(to.span(), "workload.target", "an expose leads to a port of a node")
                .help("write `node:port`, such as `server:8080`");
            None
        }
    }
}
