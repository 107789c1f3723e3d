//! Tries what runs ask of the kernel.

use std::fs::File;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::os::fd::OwnedFd;

use rustix::net::sockopt::set_tcp_congestion;
use rustix::process::{Resource, getrlimit};
use wiretrial_base::Diagnostic;
use wiretrial_base::codes::{machine_descriptors, machine_kernel};

use super::{Check, Status, Subject};
use crate::{Lab, LabSpec, NodeSpec, RouteSpec, SocketKind, Spawn};

/// Nothing has this address: what is sent to it ends at the node's veth.
pub(super) const PEER: IpAddr = IpAddr::V4(Ipv4Addr::new(10, 0, 0, 2));
const OWN: IpAddr = IpAddr::V4(Ipv4Addr::new(10, 0, 0, 1));
const PEER_V6: IpAddr = IpAddr::V6(Ipv6Addr::new(0xfd00, 0, 0, 0, 0, 0, 0, 2));
const OWN_V6: IpAddr = IpAddr::V6(Ipv6Addr::new(0xfd00, 0, 0, 0, 0, 0, 0, 1));
const PORT: u16 = 9;

/// The keeper holds two for each of up to 1,024 nodes, and the engine two for each of a workload's
/// 1,024 connections.
const ENOUGH_DESCRIPTORS: u64 = 4096;

/// Gives a lab of one node, if there can be one.
pub(super) fn run(checks: &mut Vec<Check>) -> Option<Lab> {
    checks.push(Subject("rights", "open-files", "open files").check(Status::Warn, descriptors()));
    let lab = start(node(OWN, PEER));
    let links = lab.as_ref().map_err(Clone::clone).and_then(links);
    checks.push(Subject("kernel", "links", "virtual links").check(Status::Fail, links));
    let lab = lab.ok()?;
    checks.extend([
        Subject("kernel", "programs", "programs").check(Status::Fail, programs(&lab)),
        Subject("kernel", "ipv6", "IPv6").check(Status::Warn, ipv6()),
        Subject("kernel", "localhost", "forwarded localhost").check(Status::Warn, far_loopback()),
        Subject("kernel", "cubic", "CUBIC").check(Status::Warn, congestion_control(&lab, "cubic")),
        Subject("kernel", "bbr", "BBR").check(Status::Info, congestion_control(&lab, "bbr")),
    ]);
    Some(lab)
}

fn node(own: IpAddr, peer: IpAddr) -> NodeSpec {
    let prefix = if peer.is_ipv4() { 32 } else { 128 };
    NodeSpec {
        name: "probe".to_owned(),
        addresses: vec![own],
        mac: [2, 0, 0, 0, 0, 1],
        mtu: 1500,
        offload: true,
        routes: vec![RouteSpec { to: peer, prefix, source: own, mtu: None }],
        tcp_buffer: 1 << 20,
        tcp_buffer_at_once: false,
        far_loopback: false,
        far_loopback_ports: Vec::new(),
    }
}

fn start(node: NodeSpec) -> Result<Lab, Diagnostic> {
    Lab::start(&LabSpec { nodes: vec![node], names: Vec::new() })
}

pub(super) fn cannot(action: &str) -> impl Fn(io::Error) -> Diagnostic {
    move |error| machine_kernel(format!("cannot {action}: {error}"))
}

/// Sends a datagram from the node, and gives the address that it came from.
fn send(lab: &Lab, to: IpAddr) -> Result<IpAddr, Diagnostic> {
    let kind = if to.is_ipv4() { SocketKind::Udp4 } else { SocketKind::Udp6 };
    let sent = lab.socket(0, kind).map(UdpSocket::from).and_then(|socket| {
        socket.connect((to, PORT))?;
        socket.send(&[])?;
        match lab.dropped()? {
            0 => Ok(socket.local_addr()?.ip()),
            _ => Err(io::Error::other("its veth dropped the packet")),
        }
    });
    sent.map_err(cannot("send from a node"))
}

fn descriptors() -> Result<String, Diagnostic> {
    match getrlimit(Resource::Nofile).maximum {
        None => Ok("no limit".to_owned()),
        Some(most) if most >= ENOUGH_DESCRIPTORS => Ok(format!("up to {most}")),
        Some(most) => {
            Err(machine_descriptors(format!("{most} are too few for the largest scenarios")))
        }
    }
}

fn links(lab: &Lab) -> Result<String, Diagnostic> {
    send(lab, PEER)?;
    lab.packet_socket().map_err(|error| {
        cannot("open a packet socket")(error).with_help(
            "load the module with `sudo modprobe af_packet`; in a systemd service, add AF_PACKET \
             to RestrictAddressFamilies",
        )
    })?;
    Ok("veth and packet sockets work".to_owned())
}

fn programs(lab: &Lab) -> Result<String, Diagnostic> {
    let run = || {
        let null = || File::options().read(true).write(true).open("/dev/null").map(OwnedFd::from);
        let process = lab.spawn(Spawn {
            node: 0,
            // The one program that is sure to exist.
            run: vec!["/proc/self/exe".into(), "--help".into()],
            env: Vec::new(),
            directory: "/".into(),
            stdio: [null()?, null()?, null()?],
            foreground: false,
        })?;
        match process.wait(None) {
            Some((status, _)) if !status.success() => Err(io::Error::other(status.to_string())),
            _ => Ok("one ran in a node".to_owned()),
        }
    };
    run().map_err(cannot("run a program in a node"))
}

fn ipv6() -> Result<String, Diagnostic> {
    send(&start(node(OWN_V6, PEER_V6))?, PEER_V6)?;
    Ok("a node can send it".to_owned())
}

fn far_loopback() -> Result<String, Diagnostic> {
    let node = NodeSpec { far_loopback: true, far_loopback_ports: vec![PORT], ..node(OWN, PEER) };
    if send(&start(node)?, Ipv4Addr::LOCALHOST.into())? != OWN {
        return Err(machine_kernel("this kernel cannot route by port")
            .with_help("`wiretrial exec --forward` needs Linux 4.17 or later"));
    }
    Ok("a port of 127.0.0.1 can lead across a link".to_owned())
}

fn congestion_control(lab: &Lab, name: &str) -> Result<String, Diagnostic> {
    let socket = lab.socket(0, SocketKind::Tcp4).map_err(cannot("open a TCP socket"))?;
    set_tcp_congestion(socket, name).map_err(|_| {
        machine_kernel(format!("workloads cannot use `cc: {name}`"))
            .with_help(format!("load the module: `sudo modprobe tcp_{name}`"))
    })?;
    Ok(format!("workloads can use `cc: {name}`"))
}
