//! The network of a node.

use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, UdpSocket};
use std::thread;

use socket2::Socket;
use wiretrial_format::plan::Protocol;
use wiretrial_kernel::SocketKind::{Tcp4, Tcp6, Udp4, Udp6};
use wiretrial_kernel::{Lab, SocketKind};

use crate::rig::{at, nodes, pair, set_option, shell, socket, tap, v4, v6, wired};

tests![
    the_first_packet_passes_and_nothing_else_is_sent,
    tcp_is_cubic_until_a_connected_socket_chooses,
    super_packets_leave_only_with_offload,
    only_routed_and_reachable_addresses_can_be_sent_to,
    a_route_may_have_its_own_mtu,
    a_far_port_answers_at_localhost,
    a_port_is_open_unless_bound_to_loopback,
    a_large_lab_has_sockets_in_every_node,
    a_bad_node_is_named,
    a_frame_that_a_veth_drops_is_counted,
];

fn listen(lab: &Lab, node: usize, kind: SocketKind, address: socket2::SockAddr) -> Socket {
    let socket = socket(lab, node, kind);
    socket.bind(&address).unwrap();
    if matches!(kind, Tcp4 | Tcp6) {
        socket.listen(8).unwrap();
    }
    socket
}

fn the_first_packet_passes_and_nothing_else_is_sent() {
    let lab = Lab::start(&pair()).unwrap();
    let lengths = wired(&lab, || {
        for (kind, to) in [(Udp6, v6(1)), (Udp4, v4(1))] {
            let receiver = listen(&lab, 1, kind, at(to, 53));
            socket(&lab, 0, kind).send_to(b"hello", &at(to, 53)).unwrap();
            assert_eq!((&receiver).read(&mut [0; 16]).unwrap(), 5);
        }
    });
    assert_eq!(lengths, [40 + 8 + 5, 20 + 8 + 5]);
    assert_eq!(shell(&lab, "cat /sys/class/net/eth0/statistics/[rt]x_packets"), "0\n2\n");
    assert_eq!(lab.dropped().unwrap(), 0);
}

fn tcp_is_cubic_until_a_connected_socket_chooses() {
    let lab = Lab::start(&pair()).unwrap();
    let algorithm = |socket: &Socket| {
        String::from_utf8(socket.tcp_congestion().unwrap()).unwrap().replace('\0', "")
    };
    wired(&lab, || {
        for (kind, to) in [(Tcp4, v4(1)), (Tcp6, v6(1))] {
            let (listener, client) = (listen(&lab, 1, kind, at(to, 80)), socket(&lab, 0, kind));
            client.connect(&at(to, 80)).unwrap();
            for end in [client, listener.accept().unwrap().0] {
                assert_eq!(algorithm(&end), "cubic");
                for choice in ["reno", "cubic"] {
                    end.set_tcp_congestion(choice.as_bytes()).unwrap();
                    assert_eq!(algorithm(&end), choice);
                }
            }
        }
    });
    assert_eq!(shell(&lab, "cut -f3 /proc/sys/net/ipv4/tcp_[rw]mem"), "8388608\n8388608\n");
}

fn super_packets_leave_only_with_offload() {
    for offload in [true, false] {
        let mut spec = pair();
        spec.nodes[0].offload = offload;
        let lab = Lab::start(&spec).unwrap();
        let udp = wired(&lab, || {
            let (receiver, sender) = (listen(&lab, 1, Udp4, at(v4(1), 443)), socket(&lab, 0, Udp4));
            set_option(&sender, libc::SOL_UDP, libc::UDP_SEGMENT, 1200);
            sender.send_to(&[7; 12_000], &at(v4(1), 443)).unwrap();
            (0..10).for_each(|_| assert_eq!((&receiver).read(&mut [0; 2000]).unwrap(), 1200));
        });
        assert_eq!(udp, if offload { vec![12_028] } else { vec![1228; 10] });
        let tcp = wired(&lab, || {
            let (listener, mut client) =
                (listen(&lab, 1, Tcp4, at(v4(1), 80)), socket(&lab, 0, Tcp4));
            client.connect(&at(v4(1), 80)).unwrap();
            thread::scope(|scope| {
                scope.spawn(move || client.write_all(&[7; 100_000]).unwrap());
                listener.accept().unwrap().0.read_exact(&mut [0; 100_000]).unwrap();
            });
        });
        assert_eq!(tcp.iter().any(|&length| length > 1500), offload);
    }
}

fn only_routed_and_reachable_addresses_can_be_sent_to() {
    let lab = Lab::start(&nodes(4)).unwrap();
    for (kind, partner, stranger) in [(Udp4, v4(1), v4(2)), (Udp6, v6(1), v6(2))] {
        let sender = socket(&lab, 0, kind);
        let refusal = sender.connect(&at(stranger, 9)).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::NetworkUnreachable);
        sender.connect(&at(partner, 9)).unwrap();
        for reachable in [true, false, false, true, true] {
            lab.set_reachable(0, &[partner], reachable).unwrap();
            let expected = if reachable { Ok(1) } else { Err(ErrorKind::NetworkUnreachable) };
            assert_eq!(sender.send(b"x").map_err(|error| error.kind()), expected);
        }
    }
}

fn a_route_may_have_its_own_mtu() {
    let mut spec = pair();
    spec.nodes.iter_mut().for_each(|node| node.mtu = 9000);
    spec.nodes[0].routes[0].mtu = Some(1020);
    let lab = Lab::start(&spec).unwrap();
    let lengths = wired(&lab, || {
        for (kind, to) in [(Udp4, v4(1)), (Udp6, v6(1))] {
            let receiver = listen(&lab, 1, kind, at(to, 9));
            socket(&lab, 0, kind).send_to(&[0; 1992], &at(to, 9)).unwrap();
            assert_eq!((&receiver).read(&mut [0; 2000]).unwrap(), 1992);
        }
    });
    assert_eq!(lengths, [1020, 1020, 2040]);
}

fn a_far_port_answers_at_localhost() {
    let mut spec = pair();
    spec.nodes.iter_mut().for_each(|node| node.far_loopback = true);
    spec.nodes[0].far_loopback_ports = vec![8080];
    let lab = Lab::start(&spec).unwrap();
    let localhost = |port| at(Ipv4Addr::LOCALHOST, port);
    wired(&lab, || {
        let listener = listen(&lab, 1, Tcp4, at(Ipv4Addr::UNSPECIFIED, 8080));
        let mut client = socket(&lab, 0, Tcp4);
        client.connect(&localhost(8080)).unwrap();
        let (server, peer) = listener.accept().unwrap();
        assert_eq!(peer.as_socket().unwrap().ip(), v4(0));
        server.send(b"pong").unwrap();
        client.read_exact(&mut [0; 4]).unwrap();

        let server = UdpSocket::from(listen(&lab, 1, Udp4, localhost(8080)));
        let mut client = socket(&lab, 0, Udp4);
        client.connect(&localhost(8080)).unwrap();
        client.send(b"ping").unwrap();
        server.send_to(b"pong", server.recv_from(&mut [0; 4]).unwrap().1).unwrap();
        client.read_exact(&mut [0; 4]).unwrap();
    });
    // With the wire gone, any other port is still the node's own.
    let _own = listen(&lab, 0, Tcp4, localhost(8081));
    socket(&lab, 0, Tcp4).connect(&localhost(8081)).unwrap();
}

fn a_port_is_open_unless_bound_to_loopback() {
    let lab = Lab::start(&pair()).unwrap();
    let binds = [
        (Ipv4Addr::UNSPECIFIED.into(), true),
        (Ipv6Addr::UNSPECIFIED.into(), true),
        (v4(0), true),
        (v6(0), true),
        (Ipv4Addr::new(127, 0, 0, 53).into(), false),
        (Ipv6Addr::LOCALHOST.into(), false),
        (Ipv4Addr::LOCALHOST.to_ipv6_mapped().into(), false),
    ];
    for (port, (address, open)) in (1000..).zip(binds) {
        let (tcp, udp) = if address.is_ipv4() { (Tcp4, Udp4) } else { (Tcp6, Udp6) };
        for (protocol, kind) in [(Protocol::Tcp, tcp), (Protocol::Udp, udp)] {
            assert!(!lab.port_is_open(0, protocol, port).unwrap());
            let _bound = listen(&lab, 0, kind, at(address, port));
            assert_eq!(lab.port_is_open(0, protocol, port).unwrap(), open, "{address}");
            assert!(!lab.port_is_open(1, protocol, port).unwrap());
        }
    }
}

fn a_large_lab_has_sockets_in_every_node() {
    let lab = Lab::start(&nodes(250)).unwrap();
    (0..250).for_each(|node| drop(listen(&lab, node, Udp6, at(v6(node), 9))));
    // Each is a socket of its own, or the second bind would fail.
    (1..300).for_each(|port| drop(listen(&lab, 0, Tcp4, at(v4(0), port))));
    assert!(lab.socket(250, Tcp4).is_err());
}

fn a_bad_node_is_named() {
    let mut spec = pair();
    spec.nodes[1].routes[0].source = v4(7);
    let problem = Lab::start(&spec).err().unwrap();
    assert!(problem.message.contains("node `n1`"), "{problem}");
}

fn a_frame_that_a_veth_drops_is_counted() {
    let lab = Lab::start(&pair()).unwrap();
    if shell(&lab, "ip link set eth0 down 2>/dev/null || echo refused") == "refused\n" {
        return eprintln!("skipped: only root's programs can take a node's interface down");
    }
    let tap = tap(&lab, 0);
    let refused = (0..3).filter(|_| tap.send(&[0; 100]).is_err()).count();
    assert_eq!(lab.dropped().unwrap(), 3, "{refused} sends failed");
}
