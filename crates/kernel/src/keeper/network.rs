//! The lab's network namespaces: one for each node, and the hub where their veths end.
//!
//! The keeper has no namespace of its own. It enters the one it needs, and stays there.

use std::fs::File;
use std::net::IpAddr;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};
use std::{io, thread};

use netlink_packet_route::link::LinkMessageBuffer;
use netlink_packet_route::route::RouteMessageBuffer;
use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};
use rustix::thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space};

use super::messages::{self, ETH0, LOOPBACK};
use super::netlink::Netlink;
use super::protocol::{Context, Failure};
use super::{settings, sys};
use crate::lab::{NodeSpec, SocketKind};

/// Where `tx_dropped` lies in `rtnl_link_stats64`.
const TX_DROPPED_OFFSET: usize = 7 * size_of::<u64>();

/// The index of a veth's end in the hub. It never equals the other end's: if it did, Linux would
/// put off noticing the carrier for up to a second.
pub(crate) fn outer_index(node: usize) -> u32 {
    ETH0 + 1 + node as u32
}

pub(super) struct Network {
    hub: Namespace,
    nodes: Vec<Namespace>,
}

struct Namespace {
    handle: File,
    netlink: Netlink,
}

impl Network {
    /// Makes a hub of the namespace that the keeper is in.
    pub(super) fn build(specs: &[NodeSpec], has_cubic: bool) -> Result<Self, Failure> {
        settings::apply_to_hub()?;
        let hub = Namespace::current().context("open a network namespace")?;
        let mut network = Self { hub, nodes: Vec::new() };
        specs.iter().try_for_each(|spec| network.add(spec, has_cubic))?;
        for (node, spec) in specs.iter().enumerate() {
            let awaited = network.await_ready(node, spec);
            awaited.context(format_args!("bring up node `{}`", spec.name))?;
        }
        Ok(network)
    }

    fn add(&mut self, spec: &NodeSpec, has_cubic: bool) -> Result<(), Failure> {
        let name = &spec.name;
        let node = self
            .hub
            .enter()
            .and_then(|()| sys::unshare(UnshareFlags::NEWNET))
            .and_then(|()| Namespace::current())
            .context(format_args!("create a network namespace for node `{name}`"))?;
        settings::apply_to_node(spec)?;
        let names_cubic = !settings::make_cubic_default() && has_cubic;
        let veth = messages::veth(outer_index(self.nodes.len()), spec, node.handle.as_fd());
        self.hub.netlink.change([veth]).context(format_args!("create a veth for node `{name}`"))?;

        let first = |wanted: fn(&IpAddr) -> bool| spec.addresses.iter().copied().find(wanted);
        let (first_v4, first_v6) = (first(IpAddr::is_ipv4), first(IpAddr::is_ipv6));
        let far_loopback = first_v4
            .filter(|_| !spec.far_loopback_ports.is_empty())
            .map(|source| messages::far_loopback(&spec.far_loopback_ports, source, names_cubic));
        let changes = [LOOPBACK, ETH0]
            .map(messages::link_up)
            .into_iter()
            .chain(spec.addresses.iter().copied().map(messages::address))
            .chain(first_v4.into_iter().chain(first_v6).map(messages::gateway))
            .chain(spec.routes.iter().map(|route| messages::route(route, names_cubic)))
            .chain(far_loopback.into_iter().flatten());
        (node.netlink.change(changes))
            .context(format_args!("give node `{name}` its addresses and routes"))?;
        self.nodes.push(node);
        Ok(())
    }

    /// Linux starts a link's queue, and takes up an IPv6 address, some time after it is asked to.
    /// Until then packets vanish.
    fn await_ready(&self, node: usize, spec: &NodeSpec) -> io::Result<()> {
        let inside = self.node(node)?;
        await_that(|| self.hub.link_is_up(outer_index(node)))?;
        await_that(|| inside.link_is_up(ETH0))?;
        let mut addresses = spec.addresses.iter().filter(|address| address.is_ipv6());
        addresses.try_for_each(|&address| await_that(|| Ok(inside.is_local(address))))
    }

    fn node(&self, node: usize) -> io::Result<&Namespace> {
        self.nodes.get(node).ok_or_else(|| io::Error::other(format!("the lab has no node {node}")))
    }

    pub(super) fn enter(&self, node: usize) -> io::Result<()> {
        self.node(node)?.enter()
    }

    pub(super) fn packet_socket(&self) -> io::Result<OwnedFd> {
        self.hub.enter()?;
        Ok(socket_with(AddressFamily::PACKET, SocketType::RAW, SocketFlags::CLOEXEC, None)?)
    }

    pub(super) fn sockets(
        &self,
        node: usize,
        kind: SocketKind,
        count: usize,
    ) -> io::Result<Vec<OwnedFd>> {
        let (family, kind) = match kind {
            SocketKind::Tcp4 => (AddressFamily::INET, SocketType::STREAM),
            SocketKind::Tcp6 => (AddressFamily::INET6, SocketType::STREAM),
            SocketKind::Udp4 => (AddressFamily::INET, SocketType::DGRAM),
            SocketKind::Udp6 => (AddressFamily::INET6, SocketType::DGRAM),
        };
        self.enter(node)?;
        (0..count).map(|_| Ok(socket_with(family, kind, SocketFlags::CLOEXEC, None)?)).collect()
    }

    pub(super) fn set_reachable(
        &self,
        node: usize,
        to: &[IpAddr],
        reachable: bool,
    ) -> io::Result<()> {
        self.node(node)?.netlink.change(to.iter().map(|&to| messages::reachability(to, reachable)))
    }

    pub(super) fn allow_offload(&self, node: usize) -> io::Result<()> {
        self.node(node)?.netlink.change([messages::allow_offload()])
    }

    /// A veth counts a frame that its other end does not take as dropped in sending.
    pub(super) fn dropped(&self) -> io::Result<u64> {
        let both_ways = |(node, inside): (usize, &Namespace)| {
            Ok(inside.unsent(ETH0)? + self.hub.unsent(outer_index(node))?)
        };
        self.nodes.iter().enumerate().map(both_ways).sum()
    }
}

impl Namespace {
    fn current() -> io::Result<Self> {
        Ok(Self { handle: File::open("/proc/self/ns/net")?, netlink: Netlink::open()? })
    }

    fn enter(&self) -> io::Result<()> {
        Ok(move_into_link_name_space(self.handle.as_fd(), Some(LinkNameSpaceType::Network))?)
    }

    /// `N` bytes of one of a link's attributes.
    fn link_field<const N: usize>(
        &self,
        index: u32,
        kind: u16,
        offset: usize,
    ) -> io::Result<[u8; N]> {
        let reply = self.netlink.get(messages::get_link(index))?;
        let link = LinkMessageBuffer::new_checked(&reply).map_err(io::Error::other)?;
        let attribute = link.attributes().flatten().find(|attribute| attribute.kind() == kind);
        attribute
            .and_then(|attribute| attribute.value().get(offset..)?.first_chunk().copied())
            .ok_or_else(|| io::Error::other("the kernel's description of a link is incomplete"))
    }

    fn link_is_up(&self, index: u32) -> io::Result<bool> {
        let [state] = self.link_field(index, libc::IFLA_OPERSTATE, 0)?;
        Ok(i32::from(state) == libc::IF_OPER_UP)
    }

    fn unsent(&self, index: u32) -> io::Result<u64> {
        self.link_field(index, libc::IFLA_STATS64, TX_DROPPED_OFFSET).map(u64::from_ne_bytes)
    }

    fn is_local(&self, address: IpAddr) -> bool {
        self.netlink.get(messages::get_route(address)).is_ok_and(|reply| {
            RouteMessageBuffer::new_checked(&reply).is_ok_and(|it| it.kind() == libc::RTN_LOCAL)
        })
    }
}

fn await_that(holds: impl Fn() -> io::Result<bool>) -> io::Result<()> {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds()? {
        if Instant::now() > deadline {
            return Err(io::ErrorKind::TimedOut.into());
        }
        thread::sleep(Duration::from_micros(100));
    }
    Ok(())
}
