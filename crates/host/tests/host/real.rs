//! This machine's host, on loopback.

use std::cell::{Cell, RefCell};
use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wiretrial_base::Time;
use wiretrial_host::{Host, Signal, Task, TcpOptions, TcpStream, Toward};

fn on_host<T>(test: impl AsyncFnOnce(&Host) -> T) -> T {
    let bounded = async |host: Host| host.timeout(Time::from_secs(60), test(&host)).await;
    wiretrial_host::run(bounded).unwrap().expect("the test hung")
}

fn loopback() -> SocketAddr {
    ([127, 0, 0, 1], 0).into()
}

async fn pair(host: &Host) -> (TcpStream, TcpStream) {
    let listener = host.listen(loopback(), None).unwrap();
    let client = host.connect(listener.address().unwrap(), TcpOptions::default()).await.unwrap();
    (client, listener.accept().await.unwrap().0)
}

/// A client and a server with a relay between them, and the bytes it passed out and back.
async fn relayed(host: &Host) -> (TcpStream, TcpStream, Task<(Option<ErrorKind>, [u64; 2])>) {
    let ((client, near), (far, server)) = (pair(host).await, pair(host).await);
    let inner = host.clone();
    let relay = host.spawn(async move {
        let counts = [Cell::new(0), Cell::new(0)];
        let count = |to, bytes| counts[usize::from(to == Toward::Client)].update(|it| it + bytes);
        let outcome = inner.forward(near, far, count).await;
        (outcome.err().map(|error| error.kind()), counts.map(Cell::into_inner))
    });
    (client, server, relay)
}

#[test]
fn no_sleeper_wakes_early_or_waits_for_a_later_one() {
    on_host(async |host| {
        assert_eq!(host.timeout(Time::from_millis(1), host.sleep_until(Time::NEVER)).await, None);
        let start = host.now();
        let woken = Rc::new(RefCell::new(Vec::new()));
        let sleeper = |micros| {
            let (inner, woken) = (host.clone(), woken.clone());
            host.spawn(async move {
                inner.sleep_until(start + Time::from_micros(micros)).await;
                woken.borrow_mut().push((Time::from_micros(micros), inner.now() - start));
            })
        };
        let _for_an_hour = sleeper(3_600_000_000);
        for task in [30_000, 100, 10_000, 10_000, 10_050].map(sleeper) {
            task.await;
        }
        assert_eq!(woken.borrow().len(), 5);
        assert!(woken.borrow().iter().all(|(due, at)| at >= due), "{woken:?}");
    });
}

#[test]
fn a_zero_in_the_future_is_waited_for() {
    on_host(async |host| {
        let zero = Instant::now() + Duration::from_millis(20);
        host.set_zero(zero);
        host.sleep_until(Time::ZERO).await;
        assert!(Instant::now() >= zero);
        assert!(u128::from(host.now().0) <= zero.elapsed().as_nanos());
    });
}

#[test]
fn a_signal_crosses_threads() {
    on_host(async |_| {
        let signal = Signal::default();
        let remote = signal.clone();
        let raise_and_wait = async {
            std::thread::spawn(move || remote.raise());
            std::future::pending::<()>().await
        };
        assert_eq!(signal.unless_raised(raise_and_wait).await, None);
    });
}

#[test]
fn the_end_of_the_scope_closes_every_socket() {
    let (mut outsider, _task) = on_host(async |host| {
        let listener = host.listen(loopback(), None).unwrap();
        let outsider = std::net::TcpStream::connect(listener.address().unwrap()).unwrap();
        let (stream, _) = listener.accept().await.unwrap();
        (outsider, host.spawn(async move { stream.discard(1).await }))
    });
    outsider.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    assert_eq!(std::io::Read::read(&mut outsider, &mut [0]).unwrap(), 0);
}

#[test]
fn a_node_knows_only_its_table_and_loopback() {
    on_host(async |host| {
        let address: IpAddr = "10.200.0.2".parse().unwrap();
        let node =
            host.node(|_| Err(ErrorKind::Unsupported.into()), [("db".into(), address)].into());
        assert_eq!(node.look_up("db").await.unwrap(), [address]);
        assert_eq!(node.look_up("localhost").await.unwrap().len(), 2);
        assert_eq!(node.look_up("cache").await.unwrap_err().kind(), ErrorKind::NotFound);
        assert_eq!(node.bind_udp(loopback()).err().unwrap().kind(), ErrorKind::Unsupported);
    });
}

#[test]
fn congestion_control_is_set_on_both_ends_or_refused() {
    on_host(async |host| {
        assert_eq!(
            host.listen(loopback(), Some("none")).err().unwrap().kind(),
            ErrorKind::NotFound
        );
        let listener = host.listen(loopback(), Some("reno")).unwrap();
        let options = TcpOptions { congestion: Some("reno"), ..TcpOptions::default() };
        let client = host.connect(listener.address().unwrap(), options).await.unwrap();
        let (server, _) = listener.accept().await.unwrap();
        assert_eq!([client.congestion().unwrap(), server.congestion().unwrap()], ["reno", "reno"]);
    });
}

#[test]
fn generated_bytes_are_counted_and_not_piled_up() {
    on_host(async |host| {
        let (client, server) = pair(host).await;
        let mut written = 0;
        let pause = Time::from_millis(200);
        while let Some(bytes) = host.timeout(pause, client.write_generated(u64::MAX)).await {
            written += bytes.unwrap();
        }
        // Two portions of at most 1 MiB, where the send buffer alone would take 4 MiB.
        let info = client.info().unwrap();
        assert!((1..=2 << 20).contains(&info.unacknowledged_bytes), "{info:?}");
        assert!(info.sent_segments > 0 && info.smoothed_rtt > Time::ZERO, "{info:?}");

        client.finish().unwrap();
        let mut read = server.discard(7).await.unwrap();
        assert_eq!(read, 7);
        while let bytes @ 1.. = server.discard(u64::MAX).await.unwrap() {
            read += bytes;
        }
        assert_eq!(read, written);
    });
}

#[test]
fn a_relay_keeps_bytes_intact_and_passes_on_a_half_close() {
    on_host(async |host| {
        let (mut client, mut server, relay) = relayed(host).await;
        let request: Vec<u8> = (0..2_000_000u32).flat_map(u32::to_le_bytes).collect();
        let (mut heard, mut answer) = (Vec::new(), Vec::new());
        let ask = async {
            client.write_all(&request).await?;
            client.shutdown().await?;
            client.read_to_end(&mut answer).await
        };
        let serve = async {
            host.sleep(Time::from_millis(50)).await;
            server.read_to_end(&mut heard).await?;
            server.write_all(b"done").await?;
            server.shutdown().await
        };
        tokio::try_join!(ask, serve).unwrap();
        assert!(heard == request);
        assert_eq!(answer, b"done");
        assert_eq!(relay.await, (None, [8_000_000, 4]));
    });
}

#[test]
fn a_stalled_reader_holds_the_writer_back() {
    on_host(async |host| {
        let (client, _server, _relay) = relayed(host).await;
        let mut written = 0;
        let pause = Time::from_millis(200);
        while let Some(bytes) = host.timeout(pause, client.write_generated(u64::MAX)).await {
            written += bytes.unwrap();
            assert!(written < 256 << 20, "more than four sockets can hold");
        }
    });
}

#[test]
fn a_reset_arrives_after_the_bytes_before_it() {
    for client_is_writing in [false, true] {
        on_host(async |host| {
            let (mut client, mut server, relay) = relayed(host).await;
            server.write_all(b"sorry").await.unwrap();
            server.abort();
            if client_is_writing {
                client.write_all(b"more").await.unwrap();
            }
            let mut heard = Vec::new();
            let error = client.read_to_end(&mut heard).await.unwrap_err();
            assert_eq!((&heard[..], error.kind()), (&b"sorry"[..], ErrorKind::ConnectionReset));
            assert_eq!(relay.await.0, Some(ErrorKind::ConnectionReset));
        });
    }
}

#[test]
fn a_cancelled_relay_resets_both_ends() {
    on_host(async |host| {
        let (mut client, server, relay) = relayed(host).await;
        client.write_all(b"x").await.unwrap();
        assert_eq!(server.discard(1).await.unwrap(), 1);
        relay.cancel().await;
        for end in [client, server] {
            assert_eq!(end.discard(1).await.unwrap_err().kind(), ErrorKind::ConnectionReset);
        }
    });
}

#[test]
fn any_address_of_ipv6_leaves_the_port_of_ipv4_alone() {
    on_host(async |host| {
        let (udp, tcp) =
            (host.bind_udp(loopback()).unwrap(), host.listen(loopback(), None).unwrap());
        let in_ipv6 = |it: SocketAddr| (std::net::Ipv6Addr::UNSPECIFIED, it.port()).into();
        // A machine without IPv6 gives another error.
        let is_taken = |error: std::io::Error| error.kind() == ErrorKind::AddrInUse;
        assert!(!host.bind_udp(in_ipv6(udp.address().unwrap())).is_err_and(is_taken));
        assert!(!host.listen(in_ipv6(tcp.address().unwrap()), None).is_err_and(is_taken));
    });
}

#[test]
fn a_udp_port_is_never_shared() {
    on_host(async |host| {
        let first = host.bind_udp(loopback()).unwrap();
        let second = host.bind_udp(first.address().unwrap());
        assert_eq!(second.err().unwrap().kind(), ErrorKind::AddrInUse);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn datagrams_reach_a_broadcast_address_and_a_group() {
    on_host(async |host| {
        let sender = host.bind_udp(loopback()).unwrap();
        let everyone = host.bind_udp(([127, 255, 255, 255], 0).into()).unwrap();
        let group = IpAddr::from([239, 255, 77, 1]);
        let member = host.bind_group(loopback(), group).unwrap();
        assert_eq!(member.address().unwrap().ip(), group);
        for receiver in [everyone, member] {
            sender.send_to(b"all", receiver.address().unwrap()).await.unwrap();
            let heard = receiver.receive_with(|bytes, from| (bytes == b"all", from)).await;
            assert_eq!(heard.unwrap(), (true, sender.address().unwrap()));
        }
    });
}

#[test]
fn work_that_hangs_in_the_system_as_a_look_up_may_does_not_delay_the_end() {
    let (release, blocked) = std::sync::mpsc::channel::<()>();
    let (started, has_started) = tokio::sync::oneshot::channel();
    on_host(async |_| {
        tokio::task::spawn_blocking(move || {
            started.send(()).unwrap();
            blocked.recv_timeout(Duration::from_secs(30))
        });
        has_started.await.unwrap();
    });
    assert!(release.send(()).is_ok(), "it is still waiting");
}
