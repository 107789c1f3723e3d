//! Clients and their sockets, and targets that are not what they should be.

use super::*;
use crate::peers::on_this_machine;
use crate::rig::ms;

/// Runs `test` in virtual and in real time.
fn on_both(test: impl AsyncFn(Context) + Copy + 'static) {
    Rig::default().run(async move |a, _| test(a).await);
    on_this_machine(test);
}

async fn until(host: &Host, is_done: impl Fn() -> bool) {
    while !is_done() {
        host.sleep(ms(1)).await;
    }
}

#[test]
fn each_client_gets_its_own_answers_of_any_size() {
    on_both(async |context| {
        for latency in [0, 5] {
            let (host, profile) = (&context.host, RelayProfile { latency: ms(latency), ..clean() });
            let target = socket(host);
            let relay = open(&context, "127.0.0.1:0", target.address().unwrap(), profile);
            let clients = [0, 1, 65_507].map(|length| (socket(host), vec![7; length]));
            let (start, mut requests) = (host.now(), Vec::new());
            for (client, datagram) in &clients {
                client.send_to(datagram, relay.address()).await.unwrap();
                requests.push(target.receive().await.unwrap());
            }
            for (datagram, from) in requests {
                target.send_to(&datagram, from).await.unwrap();
            }
            for (client, datagram) in clients {
                assert_eq!(client.receive().await.unwrap(), (datagram, relay.address()));
            }
            assert!(host.now() - start >= ms(4 * latency));
            assert_eq!((relay.counts().forwarded, relay.counts().bytes), (6, 2 * 65_508));

            let address = relay.address();
            relay.close().await;
            host.bind_udp(address).expect("its port is free");
        }
    });
}

#[test]
fn a_closed_port_is_counted_and_may_open_later() {
    on_both(async |context| {
        let host = &context.host;
        // It keeps the port, but hears only a peer that never sends.
        let (silent, client) = (socket(host), socket(host));
        let deaf = host.connect_udp(silent.address().unwrap()).unwrap();
        let address = deaf.address().unwrap();
        let relay = open(&context, "127.0.0.1:0", address, clean());
        for count in 1..=3 {
            client.send_to(b"anyone?", relay.address()).await.unwrap();
            until(host, || relay.counts().refused == count).await;
        }
        drop(deaf);
        let target = host.bind_udp(address).unwrap();
        client.send_to(b"now", relay.address()).await.unwrap();
        assert_eq!(target.receive().await.unwrap().0, b"now");
        assert_eq!((relay.counts().forwarded, relay.counts().failed), (4, 0));
    });
}

#[test]
fn a_relay_that_hears_itself_dies_and_says_why() {
    let (error, record) = Rig::default().run(async |a, _| {
        let relay = open(&a, "0.0.0.0:9010", at("127.0.0.1:9010"), clean());
        socket(&a.host).send_to(b"round", at("127.0.0.1:9010")).await.unwrap();
        a.host.sleep(ms(1000)).await;
        (relay.set_profile(clean()).unwrap_err(), relay.record("r"))
    });
    assert_eq!((&*error.code, record.counts.forwarded), ("impair.loop", 1));
    assert_eq!(record.error, Some(error));
}

#[test]
fn a_ring_of_two_ends_when_the_ports_do_and_blames_this_machine() {
    let counts = Rig::default().run(async |a, _| {
        let relays = [("127.0.0.1:1", "127.0.0.1:2"), ("127.0.0.1:2", "127.0.0.1:1")]
            .map(|(listen, target)| open(&a, listen, at(target), clean()));
        let client = socket(&a.host);
        client.send_to(b"round", at("127.0.0.1:1")).await.unwrap();
        a.host.sleep(ms(1000)).await;
        relays.map(|relay| relay.counts())
    });
    assert_eq!(
        [counts[0].failed + counts[1].failed, counts[0].refused + counts[1].refused],
        [1, 0]
    );
}

#[test]
fn a_newcomer_frees_the_sockets_of_clients_that_were_idle_for_two_minutes() {
    Rig::default().run(async |a, _| {
        let (host, target) = (&a.host, socket(&a.host));
        let relay = open(&a, "127.0.0.1:0", target.address().unwrap(), clean());
        let clients = [(); 3].map(|()| socket(host));
        let mut upstream = Vec::new();
        for client in &clients {
            client.send_to(b"hello", relay.address()).await.unwrap();
            upstream.push(target.receive().await.unwrap().1);
            host.sleep(ms(61_000)).await;
        }
        let is_free: Vec<_> = upstream.into_iter().map(|it| host.bind_udp(it).is_ok()).collect();
        assert_eq!(is_free, [true, false, false]);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn what_overflows_before_the_relay_reads_it_is_blamed_on_this_machine() {
    on_both(async |context| {
        let offline = RelayProfile::preset("offline", Transport::Udp).unwrap();
        let path = Path::new(&context, offline, Seed(1));
        // The relay shares this thread, so it gets no turn while 30 MB come.
        for _ in 0..500 {
            path.client.try_send_some(&[&[0; 60_000]], None).unwrap();
        }
        until(&path.host, || path.relay.counts().received == 500).await;
        let counts = path.relay.counts();
        assert!(counts.failed > 300, "{counts:?}");
        assert_eq!(counts.failed + counts.dropped, 500);
    });
}
