//! Simulated hosts, against arithmetic and against what Linux does.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::rc::Rc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::{LoadOptions, Scenario};
use wiretrial_host::{Host, Signal, TcpOptions, TcpStream};
use wiretrial_network::{NodeId, Setup, TcpBuffers};
use wiretrial_sim::Simulation;

/// `a` and `b` are 10 ms apart each way, with a router between them.
#[derive(Default)]
struct Rig {
    /// More keys of the far link, and more of its impairments.
    far: &'static str,
    impairments: &'static str,
    timeline: &'static str,
}

impl Rig {
    fn try_run<T: 'static>(
        &self,
        test: impl AsyncFnOnce(Host, Host) -> T + 'static,
    ) -> Result<T, Diagnostic> {
        let Self { far, impairments, timeline } = self;
        let text = format!(
            "version: 0\nname: test\nduration: 1000s\ntimeline: [{timeline}]
topology:
  ip: dual
  nodes: [a, b, {{ id: r, role: router }}]
  links:
    - {{ id: near, between: [a, r], both: {{ delay: 4ms }} }}
    - {{ id: far, between: [r, b], both: {{ delay: 6ms, {impairments} }}, {far} }}
workloads: [{{ id: unused, kind: tcp-bulk, from: a, to: b }}]"
        );
        let scenario =
            Scenario::from_text(&text, "test.yaml", Path::new("."), &LoadOptions::default());
        let scenario = scenario.unwrap_or_else(|problems| panic!("{problems:#?}"));
        let plan = scenario.plan();
        let setup = Setup::bare(&plan.topology, &plan.timeline, plan.duration, Seed(1));
        let mut simulation = Simulation::new(setup, TcpBuffers { most: 6 << 20, at_once: false });
        let [a, b] = [0, 1].map(|node| Host::simulated(simulation.node(NodeId(node))));
        simulation.block_on(test(a, b))
    }

    fn run(&self, test: impl AsyncFnOnce(Host, Host) + 'static) {
        self.try_run(test).unwrap();
    }
}

fn ms(millis: u64) -> Time {
    Time::from_millis(millis)
}

fn at(address: &str) -> SocketAddr {
    address.parse().unwrap()
}

async fn pair(a: &Host, b: &Host, address: &str) -> (TcpStream, TcpStream) {
    let listener = b.listen(at(address), None).unwrap();
    let client = a.connect(listener.address().unwrap(), TcpOptions::default()).await.unwrap();
    (client, listener.accept().await.unwrap().0)
}

/// Why connecting fails, and after how long.
async fn failure(host: &Host, address: &str) -> (ErrorKind, Time) {
    let start = host.now();
    let error = host.connect(at(address), TcpOptions::default()).await.err().unwrap();
    (error.kind(), host.now() - start)
}

fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index % 251) as u8).collect()
}

/// What arrives of `bytes`, up to the end of the stream.
async fn carried(from: &mut TcpStream, to: &mut TcpStream, bytes: &[u8]) -> Vec<u8> {
    let mut received = Vec::new();
    let send = async { from.write_all(bytes).await.and(from.finish()) };
    tokio::try_join!(send, to.read_to_end(&mut received)).unwrap();
    received
}

#[test]
fn sleepers_wake_on_the_dot_by_deadline_and_then_by_age() {
    Rig::default().run(async |a, _| {
        let order = Rc::new(RefCell::new(Vec::new()));
        let sleeper = |(name, millis)| {
            let (host, order) = (a.clone(), order.clone());
            a.spawn(async move {
                host.sleep(ms(millis)).await;
                order.borrow_mut().push((name, host.now()));
            })
        };
        let _kept = [('x', 7), ('y', 3), ('z', 7)].map(sleeper);
        let cancelled = sleeper(('c', 5));
        assert_eq!(a.timeout(ms(4), a.sleep(ms(3_600_000))).await, None);
        cancelled.cancel().await;
        a.sleep_until(ms(2000)).await;
        assert_eq!(*order.borrow(), [('y', ms(3)), ('x', ms(7)), ('z', ms(7))]);
        // 55 years, with 14 leap days.
        assert_eq!(a.unix_ms(), ((55 * 365 + 14) * 86_400 + 2) * 1000);
    });
}

#[test]
fn a_node_knows_the_names_of_nodes_and_no_others() {
    Rig::default().run(async |a, _| {
        let expected = ["10.200.0.2", "fd00:200::2"].map(|it| it.parse::<IpAddr>().unwrap());
        assert_eq!(a.look_up("b").await.unwrap(), expected);
        assert!(a.look_up("localhost").await.unwrap().iter().all(IpAddr::is_loopback));
        assert_eq!(a.look_up("c").await.unwrap_err().kind(), ErrorKind::NotFound);
    });
}

#[test]
fn real_bytes_cross_a_bad_path_with_a_narrow_link_both_ways() {
    let impairments = "rate: 20mbit, loss: 3%, duplicate: 2%, corrupt: 1%";
    for address in ["10.200.0.2:0", "[fd00:200::2]:80"] {
        Rig { far: "mtu: 1280", impairments, ..Rig::default() }.run(async move |a, b| {
            let (mut client, mut server) = pair(&a, &b, address).await;
            let bytes = pattern(300_000);
            assert!(carried(&mut client, &mut server, &bytes).await == bytes);
            assert!(carried(&mut server, &mut client, &bytes).await == bytes);
        });
    }
}

#[test]
fn a_relay_passes_bytes_and_their_end() {
    Rig::default().run(async |a, b| {
        let (mut client, near) = pair(&a, &b, "10.200.0.2:80").await;
        let (far, mut server) = pair(&b, &b, "127.0.0.1:80").await;
        let relay = a.spawn(async move { b.forward(near, far, |_, _| {}).await });
        let bytes = pattern(1_000_000);
        assert!(carried(&mut client, &mut server, &bytes).await == bytes);
        assert_eq!(carried(&mut server, &mut client, b"thanks").await, b"thanks");
        relay.await.unwrap();
    });
}

#[test]
fn loopback_stays_inside_its_node() {
    Rig::default().run(async |a, b| {
        let listener = b.listen(at("127.0.0.1:80"), None).unwrap();
        assert_eq!(failure(&a, "127.0.0.1:80").await.0, ErrorKind::ConnectionRefused);
        assert_eq!(failure(&a, "10.200.0.2:80").await.0, ErrorKind::ConnectionRefused);
        let start = b.now();
        let _client = b.connect(at("127.0.0.1:80"), TcpOptions::default()).await.unwrap();
        assert!(listener.accept().await.unwrap().1.ip().is_loopback());
        assert!(b.now() - start < ms(1));
    });
}

#[test]
fn an_address_is_bound_once_and_only_by_its_node() {
    Rig::default().run(async |a, _| {
        let error = |address, cc| a.listen(at(address), cc).err().map(|error| error.kind());
        let listener = a.listen(at("0.0.0.0:80"), None).unwrap();
        assert_eq!(error("10.200.0.1:80", None), Some(ErrorKind::AddrInUse));
        assert_eq!(error("10.200.0.2:81", None), Some(ErrorKind::AddrNotAvailable));
        assert_eq!(error("10.200.0.1:81", Some("bbr")), Some(ErrorKind::NotFound));
        drop(listener);
        assert_eq!(error("10.200.0.1:80", Some("reno")), None);
    });
}

#[test]
fn a_closed_port_refuses_after_a_round_trip_and_an_address_of_nobody_at_once() {
    Rig::default().run(async |a, _| {
        assert_eq!(failure(&a, "10.200.0.2:80").await, (ErrorKind::ConnectionRefused, ms(20)));
        assert_eq!(failure(&a, "10.200.0.9:80").await, (ErrorKind::HostUnreachable, ms(0)));
        assert_eq!(failure(&a, "[fd00:200::9]:80").await, (ErrorKind::HostUnreachable, ms(0)));
        assert_eq!(failure(&a, "192.0.2.1:80").await, (ErrorKind::NetworkUnreachable, ms(0)));
    });
}

#[test]
fn a_link_that_is_down_is_reported_by_the_node_before_it() {
    Rig { timeline: "{ at: 0s, link: far, down: true }", ..Rig::default() }.run(async |a, b| {
        assert_eq!(failure(&a, "10.200.0.2:80").await, (ErrorKind::NetworkUnreachable, ms(8)));
        assert_eq!(failure(&b, "10.200.0.1:80").await, (ErrorKind::NetworkUnreachable, ms(0)));
    });
}

#[test]
fn a_link_that_loses_all_is_given_up_on_after_two_minutes() {
    Rig { impairments: "loss: 100%", ..Rig::default() }.run(async |a, _| {
        let (error, waited) = failure(&a, "10.200.0.2:80").await;
        assert_eq!(error, ErrorKind::TimedOut);
        // Six doublings from a second, after up to four waits of one.
        assert!((ms(127_000)..=ms(131_000)).contains(&waited), "{waited}");
    });
}

#[test]
fn generated_bytes_are_counted_within_their_millisecond_and_none_is_lost_to_a_cancelled_discard() {
    Rig::default().run(async |a, b| {
        let (mut client, mut server) = pair(&a, &b, "10.200.0.2:80").await;
        for (most, arrival) in [(100, ms(40)), (200, ms(51) - Time(1))] {
            client.write_generated(100).await.unwrap();
            assert_eq!((server.discard(most).await.unwrap(), b.now()), (100, arrival));
        }
        a.sleep_until(ms(60)).await;
        client.write_generated(3).await.unwrap();
        tokio::select! {
            biased;
            () = b.sleep(Time::from_micros(10_500)) => {}
            _ = server.discard(9) => panic!("its millisecond is not over"),
        }
        assert_eq!(carried(&mut client, &mut server, b"end").await, b"\0\0\0end");
    });
}

#[test]
fn an_abort_resets_the_peer() {
    Rig::default().run(async |a, b| {
        let (client, server) = pair(&a, &b, "10.200.0.2:80").await;
        let start = a.now();
        client.abort();
        assert_eq!(server.discard(1).await.unwrap_err().kind(), ErrorKind::ConnectionReset);
        assert_eq!(a.now() - start, ms(10));
    });
}

#[test]
fn datagrams_arrive_whole_after_the_delay_and_are_answered() {
    for (any, address) in [("0.0.0.0:53", "10.200.0.2:53"), ("[::]:53", "[fd00:200::2]:53")] {
        Rig::default().run(async move |a, b| {
            let (server, client) =
                (b.bind_udp(at(any)).unwrap(), a.connect_udp(at(address)).unwrap());
            for length in [0, 1452, 1473, 65_507] {
                let start = a.now();
                client.send(&pattern(length)).await.unwrap();
                let (bytes, sender) = server.receive().await.unwrap();
                assert_eq!((sender, a.now() - start), (client.address().unwrap(), ms(10)));
                server.send_to(&bytes, sender).await.unwrap();
                assert!(client.receive().await.unwrap() == (pattern(length), at(address)));
            }
            assert!(client.send(&pattern(65_528)).await.is_err());
        });
    }
}

#[test]
fn a_datagram_too_big_for_the_path_is_lost_and_the_next_is_fragmented() {
    Rig { far: "mtu: 1280", ..Rig::default() }.run(async |a, b| {
        let server = b.bind_udp(at("0.0.0.0:53")).unwrap();
        let client = a.connect_udp(at("10.200.0.2:53")).unwrap();
        for arrives in [false, true] {
            client.send(&pattern(1400)).await.unwrap();
            assert_eq!(b.timeout(ms(100), server.receive()).await.is_some(), arrives);
        }
    });
}

#[test]
fn a_closed_udp_port_refuses_after_a_round_trip() {
    Rig::default().run(async |a, _| {
        let client = a.connect_udp(at("10.200.0.2:53")).unwrap();
        client.send(b"anyone?").await.unwrap();
        assert_eq!(client.receive().await.unwrap_err().kind(), ErrorKind::ConnectionRefused);
        assert_eq!(a.now(), ms(20));
    });
}

async fn spinner(host: Host) {
    host.sleep(ms(5)).await;
    loop {
        host.sleep(Time::ZERO).await;
    }
}

async fn waiter(stream: TcpStream) {
    stream.discard(1).await.unwrap();
}

#[test]
fn a_task_that_spins_is_named_and_no_other() {
    let problem =
        Rig::default().try_run(async |_, b| b.spawn(spinner(b.clone())).await).unwrap_err();
    assert_eq!(problem.code, "sim.spinning");
    let end = "no virtual time passes: `host::simulated::spinner` on `b`";
    assert!(problem.message.starts_with("at 5ms") && problem.message.ends_with(end), "{problem:?}");
}

#[test]
fn tasks_that_all_wait_for_ever_are_named() {
    let outcome = Rig::default().try_run(async |a, b| {
        let (client, server) = pair(&a, &b, "10.200.0.2:80").await;
        let _tasks = [a.spawn(waiter(client)), b.spawn(waiter(server))];
        Signal::default().raised().await;
    });
    let problem = outcome.unwrap_err();
    assert_eq!(problem.code, "sim.stuck");
    let names = "`host::simulated::waiter` on `a`, `host::simulated::waiter` on `b`";
    assert!(problem.message.contains(names), "{problem:?}");
}

#[test]
fn broadcast_and_multicast_are_refused_by_name() {
    Rig::default().run(async |a, _| {
        assert!(a.is_simulated());
        let socket = a.bind_udp(at("0.0.0.0:0")).unwrap();
        let errors = [
            socket.send_to(b"", at("255.255.255.255:9")).await.err(),
            socket.send_to(b"", at("239.1.2.3:9")).await.err(),
            a.bind_group(at("127.0.0.1:9"), [239, 1, 2, 3].into()).err(),
        ];
        for error in errors {
            assert!(error.unwrap().to_string().contains("no broadcast or multicast"));
        }
    });
}
