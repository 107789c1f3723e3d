//! The rtnetlink messages that make a node.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::os::fd::{AsRawFd, BorrowedFd};

use netlink_packet_core::DefaultNla;
use netlink_packet_route::address::{AddressAttribute, AddressHeaderFlags, AddressMessage};
use netlink_packet_route::link::{
    InfoData, InfoKind, InfoVeth, LinkAttribute, LinkFlags, LinkInfo, LinkMessage,
};
use netlink_packet_route::neighbour::{
    NeighbourAddress, NeighbourAttribute, NeighbourMessage, NeighbourState,
};
use netlink_packet_route::route::{
    RouteAttribute, RouteFlags, RouteMessage, RouteMetric, RouteProtocol, RouteType,
};
use netlink_packet_route::rule::{RuleAction, RuleAttribute, RuleMessage, RulePortRange};
use netlink_packet_route::{AddressFamily, IpProtocol, RouteNetlinkMessage as Message};

use crate::lab::{GATEWAY_MAC, NodeSpec, RouteSpec};

pub(super) const LOOPBACK: u32 = 1;
/// Clear of the tunnel devices that some kernels put in every namespace.
pub(super) const ETH0: u32 = 100;

/// Nothing has these addresses; they only lead to [`GATEWAY_MAC`].
const GATEWAY_V4: Ipv4Addr = Ipv4Addr::new(169, 254, 0, 1);
const GATEWAY_V6: Ipv6Addr = Ipv6Addr::new(0xfe80, 0, 0, 0, 0, 0, 0, 1);

/// Of two routes to one address, the lower number wins.
const BARRIER_PRIORITY: u32 = 1;
const ROUTE_PRIORITY: u32 = 100;

const FAR_LOOPBACK_TABLE: u8 = 100;
const RTAX_CC_ALGO: u16 = 16;

fn family(address: IpAddr) -> AddressFamily {
    if address.is_ipv4() { AddressFamily::Inet } else { AddressFamily::Inet6 }
}

fn full_prefix(address: IpAddr) -> u8 {
    if address.is_ipv4() { 32 } else { 128 }
}

fn link(index: u32, flags: LinkFlags, attributes: Vec<LinkAttribute>) -> LinkMessage {
    let mut link = LinkMessage::default();
    (link.header.index, link.header.flags, link.header.change_mask) = (index, flags, flags);
    link.attributes = attributes;
    link
}

/// A veth whose outer end is up, and whose other end is `eth0` in `namespace`.
pub(super) fn veth(outer_index: u32, node: &NodeSpec, namespace: BorrowedFd) -> Message {
    // One queue: by default Linux allocates one for each processor, and then gives them up slowly.
    let end = |name: String| {
        vec![
            LinkAttribute::IfName(name),
            LinkAttribute::Mtu(node.mtu.into()),
            LinkAttribute::NumTxQueues(1),
            LinkAttribute::NumRxQueues(1),
        ]
    };
    let mut inner = end("eth0".to_owned());
    inner.push(LinkAttribute::Address(node.mac.to_vec()));
    inner.push(LinkAttribute::NetNsFd(namespace.as_raw_fd()));
    inner.extend((!node.offload).then_some(LinkAttribute::GsoMaxSegs(1)));
    // Without ARP, IPv6 joins no multicast group that it would have to announce.
    let peer = InfoVeth::Peer(link(ETH0, LinkFlags::Noarp, inner));
    let mut outer = end(format!("node{outer_index}"));
    outer.push(LinkAttribute::LinkInfo(vec![
        LinkInfo::Kind(InfoKind::Veth),
        LinkInfo::Data(InfoData::Veth(peer)),
    ]));
    Message::NewLink(link(outer_index, LinkFlags::Up, outer))
}

pub(super) fn link_up(index: u32) -> Message {
    Message::SetLink(link(index, LinkFlags::Up, Vec::new()))
}

pub(super) fn allow_offload() -> Message {
    Message::SetLink(link(
        ETH0,
        LinkFlags::empty(),
        vec![LinkAttribute::GsoMaxSegs(u16::MAX.into())],
    ))
}

pub(super) fn get_link(index: u32) -> Message {
    Message::GetLink(link(index, LinkFlags::empty(), Vec::new()))
}

pub(super) fn address(address: IpAddr) -> Message {
    let mut message = AddressMessage::default();
    message.header.family = family(address);
    message.header.prefix_len = full_prefix(address);
    message.header.flags = AddressHeaderFlags::Nodad;
    message.header.index = ETH0;
    message.attributes = vec![AddressAttribute::Local(address)];
    Message::NewAddress(message)
}

/// The permanent neighbour that the routes of `address`'s family lead through.
pub(super) fn gateway(address: IpAddr) -> Message {
    let mut message = NeighbourMessage::default();
    message.header.family = family(address);
    message.header.ifindex = ETH0;
    message.header.state = NeighbourState::Permanent;
    message.attributes = vec![
        NeighbourAttribute::Destination(match address {
            IpAddr::V4(_) => NeighbourAddress::Inet(GATEWAY_V4),
            IpAddr::V6(_) => NeighbourAddress::Inet6(GATEWAY_V6),
        }),
        NeighbourAttribute::LinkLocalAddress(GATEWAY_MAC.to_vec()),
    ];
    Message::NewNeighbour(message)
}

fn destination(to: IpAddr, prefix: u8) -> RouteMessage {
    let mut message = RouteMessage::default();
    message.header.address_family = family(to);
    message.header.destination_prefix_length = prefix;
    message.attributes = vec![RouteAttribute::Destination(to.into())];
    message
}

fn entry(table: u8, kind: RouteType, to: IpAddr, prefix: u8, priority: u32) -> RouteMessage {
    let mut message = destination(to, prefix);
    (message.header.table, message.header.kind) = (table, kind);
    message.header.protocol = RouteProtocol::Static;
    message.attributes.push(RouteAttribute::Priority(priority));
    message
}

fn route_in(table: u8, route: &RouteSpec, names_cubic: bool) -> Message {
    let mut message = entry(table, RouteType::Unicast, route.to, route.prefix, ROUTE_PRIORITY);
    let gateway = if route.to.is_ipv4() {
        message.header.flags = RouteFlags::Onlink;
        IpAddr::V4(GATEWAY_V4)
    } else {
        IpAddr::V6(GATEWAY_V6)
    };
    let mtu = route.mtu.map(|mtu| RouteMetric::Mtu(mtu.into()));
    // Linux wants the name; the library's own variant sends a number.
    let cubic =
        names_cubic.then(|| RouteMetric::Other(DefaultNla::new(RTAX_CC_ALGO, b"cubic\0".into())));
    message.attributes.extend([
        RouteAttribute::Oif(ETH0),
        RouteAttribute::Gateway(gateway.into()),
        RouteAttribute::PrefSource(route.source.into()),
        RouteAttribute::Metrics(mtu.into_iter().chain(cubic).collect()),
    ]);
    Message::NewRoute(message)
}

pub(super) fn route(route: &RouteSpec, names_cubic: bool) -> Message {
    route_in(libc::RT_TABLE_MAIN, route, names_cubic)
}

pub(super) fn get_route(to: IpAddr) -> Message {
    Message::GetRoute(destination(to, full_prefix(to)))
}

/// Adds or removes a `throw` route, which ends the search as if there were no route at all. An
/// `unreachable` one would blame the host, not the network.
pub(super) fn reachability(to: IpAddr, reachable: bool) -> Message {
    let barrier =
        entry(libc::RT_TABLE_MAIN, RouteType::Throw, to, full_prefix(to), BARRIER_PRIORITY);
    if reachable { Message::DelRoute(barrier) } else { Message::NewRoute(barrier) }
}

fn rule(
    priority: u32,
    table: u8,
    selectors: impl IntoIterator<Item = RuleAttribute>,
) -> RuleMessage {
    let mut message = RuleMessage::default();
    message.header.family = AddressFamily::Inet;
    (message.header.action, message.header.table) = (RuleAction::ToTable, table);
    message.attributes = selectors.into_iter().chain([RuleAttribute::Priority(priority)]).collect();
    message
}

/// Sends what the node addresses to these ports of 127.0.0.1 out of `eth0`.
pub(super) fn far_loopback(ports: &[u16], source: IpAddr, names_cubic: bool) -> Vec<Message> {
    let route = RouteSpec { to: Ipv4Addr::LOCALHOST.into(), prefix: 32, source, mtu: None };
    let mut messages = vec![
        route_in(FAR_LOOPBACK_TABLE, &route, names_cubic),
        // The table of local addresses comes first of all, until it is moved.
        Message::NewRule(rule(2, libc::RT_TABLE_LOCAL, [])),
        Message::DelRule(rule(0, libc::RT_TABLE_LOCAL, [])),
    ];
    for &port in ports {
        messages.extend([IpProtocol::Tcp, IpProtocol::Udp].map(|protocol| {
            let selectors = [
                RuleAttribute::Iifname("lo".to_owned()),
                RuleAttribute::IpProtocol(protocol),
                RuleAttribute::DestinationPortRange(RulePortRange { start: port, end: port }),
            ];
            Message::NewRule(rule(1, FAR_LOOPBACK_TABLE, selectors))
        }));
    }
    messages
}
