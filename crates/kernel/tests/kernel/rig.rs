//! Two nodes, and a bare wire between them.

use std::fs::File;
use std::io::{self, Read};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use socket2::{SockAddr, SockAddrStorage, Socket};
use wiretrial_kernel::{GATEWAY_MAC, Lab, LabSpec, NodeSpec, RouteSpec, SocketKind, Spawn};

/// Long enough for anything on a busy machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);
/// `virtio_net_hdr`, which carries a frame's pending checksum and segmentation.
const OFFLOAD_HEADER: usize = 10;

/// In CI that is a failure, not a reason to skip.
pub(crate) fn labs_are_forbidden() -> bool {
    std::env::var_os("CI").is_none()
        && Lab::start(&pair()).is_err_and(|problem| {
            eprintln!("skipping: {problem}");
            problem.code == "machine.namespaces"
        })
}

pub(crate) fn v4(node: usize) -> IpAddr {
    Ipv4Addr::from_bits(0x0a00_0001 + node as u32).into()
}

pub(crate) fn v6(node: usize) -> IpAddr {
    Ipv6Addr::new(0xfd00, 0, 0, 0, 0, 0, 0, 1 + node as u16).into()
}

fn mac(node: usize) -> [u8; 6] {
    [2, 0, 0, 0, (node >> 8) as u8, node as u8]
}

/// Nodes `n0`, `n1`, …, each with routes to its partner only: 0 with 1, 2 with 3.
pub(crate) fn nodes(count: usize) -> LabSpec {
    let node = |node| NodeSpec {
        name: format!("n{node}"),
        addresses: vec![v4(node), v6(node)],
        mac: mac(node),
        mtu: 1500,
        offload: true,
        routes: vec![
            RouteSpec { to: v4(node ^ 1), prefix: 32, source: v4(node), mtu: None },
            RouteSpec { to: v6(node ^ 1), prefix: 128, source: v6(node), mtu: None },
        ],
        tcp_buffer: 8 << 20,
        tcp_buffer_at_once: false,
        far_loopback: false,
        far_loopback_ports: Vec::new(),
    };
    let names = (0..count).map(|node| (format!("n{node}"), v4(node))).collect();
    LabSpec { nodes: (0..count).map(node).collect(), names }
}

pub(crate) fn pair() -> LabSpec {
    nodes(2)
}

pub(crate) fn socket(lab: &Lab, node: usize, kind: SocketKind) -> Socket {
    let socket = Socket::from(lab.socket(node, kind).unwrap());
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.set_write_timeout(Some(PATIENCE)).unwrap();
    socket
}

pub(crate) fn at(address: impl Into<IpAddr>, port: u16) -> SockAddr {
    std::net::SocketAddr::new(address.into(), port).into()
}

#[allow(unsafe_code)]
pub(crate) fn set_option(socket: &Socket, level: i32, name: i32, value: i32) {
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(socket);
    // SAFETY: the pointer and the length are those of `value`.
    let result = unsafe { libc::setsockopt(descriptor, level, name, (&raw const value).cast(), 4) };
    assert_eq!(result, 0, "{}", io::Error::last_os_error());
}

/// Receives what a node sends, and sends to it. Frames begin with the offload header.
#[allow(unsafe_code)]
pub(crate) fn tap(lab: &Lab, node: usize) -> Socket {
    let tap = Socket::from(lab.packet_socket().unwrap());
    set_option(&tap, libc::SOL_PACKET, libc::PACKET_VNET_HDR, 1);
    let mut storage = SockAddrStorage::zeroed();
    // SAFETY: the storage fits any address, and is given the family and length of this one.
    let address = unsafe {
        let link = storage.view_as::<libc::sockaddr_ll>();
        link.sll_family = libc::AF_PACKET as u16;
        link.sll_protocol = (libc::ETH_P_ALL as u16).to_be();
        link.sll_ifindex = lab.interface_index(node);
        SockAddr::new(storage, size_of::<libc::sockaddr_ll>() as u32)
    };
    tap.bind(&address).unwrap();
    tap.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    tap
}

/// Joins nodes 0 and 1 while `work` runs, and gives the length of every IP packet they sent.
pub(crate) fn wired(lab: &Lab, work: impl FnOnce()) -> Vec<usize> {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let (taps, stopped) = ([tap(lab, 0), tap(lab, 1)], AtomicBool::new(false));
    let carry = |from: usize| {
        let (mut buffer, mut lengths) = (vec![0; 1 << 17], Vec::new());
        while !stopped.load(Ordering::Relaxed) {
            let Ok(length) = (&taps[from]).read(&mut buffer) else { continue };
            let destination = &mut buffer[OFFLOAD_HEADER..][..6];
            assert_eq!(destination, GATEWAY_MAC);
            destination.copy_from_slice(&mac(from ^ 1));
            lengths.push(length - OFFLOAD_HEADER - libc::ETH_HLEN as usize);
            taps[from ^ 1].send(&buffer[..length]).unwrap();
        }
        lengths
    };
    thread::scope(|scope| {
        let carriers = [0, 1].map(|from| scope.spawn(move || carry(from)));
        let stop = Stop(&stopped);
        work();
        drop(stop);
        carriers.into_iter().flat_map(|carrier| carrier.join().unwrap()).collect()
    })
}

/// A program for node 0, and what it writes to either stream.
pub(crate) fn program(run: &[&str]) -> (Spawn, io::PipeReader) {
    let (reader, writer) = io::pipe().unwrap();
    let stdio: [OwnedFd; 3] = [
        File::open("/dev/null").unwrap().into(),
        writer.try_clone().unwrap().into(),
        writer.into(),
    ];
    let run = run.iter().map(Into::into).collect();
    (
        Spawn { node: 0, run, env: Vec::new(), directory: "/".into(), stdio, foreground: false },
        reader,
    )
}

/// What a program prints. It must succeed.
pub(crate) fn output(lab: &Lab, (spawn, reader): (Spawn, io::PipeReader)) -> String {
    let process = lab.spawn(spawn).unwrap();
    let text = io::read_to_string(reader).unwrap();
    assert!(process.wait(Some(PATIENCE)).unwrap().0.success(), "{text}");
    text
}

pub(crate) fn shell(lab: &Lab, script: &str) -> String {
    output(lab, program(&["sh", "-c", script]))
}
