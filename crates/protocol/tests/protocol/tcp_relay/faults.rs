//! The ways of being down, and of being cut.

use wiretrial_base::Probability;
use wiretrial_protocol::Inspector;

use super::*;
use crate::peers::on_this_machine;

const RESET: Option<ErrorKind> = Some(ErrorKind::ConnectionReset);

/// Runs `test` in virtual time, and on real sockets.
fn on_both(profile: RelayProfile, test: impl AsyncFn(Path) + Copy + 'static) {
    simulate(profile.clone(), test);
    on_this_machine(async |context| test(Path::new(&context, profile)).await);
}

/// On real sockets a reset may come before connecting has returned.
async fn fate_of_a_new_client(path: &Path) -> Option<ErrorKind> {
    match path.dial().await {
        Ok(mut client) => rest(&mut client).await.1,
        Err(error) => Some(error.kind()),
    }
}

#[test]
fn a_pause_holds_streams_and_new_connections_and_loses_nothing() {
    simulate(latency(50), async |path| {
        let (mut client, mut server) = path.pair().await;
        client.write_all(b"held ").await.unwrap();
        path.host.sleep(ms(10)).await;
        path.set(down(Down::Pause));
        client.write_all(b"unread").await.unwrap();
        client.finish().unwrap();
        let mut late = path.dial().await.unwrap();
        late.write_all(b"late").await.unwrap();
        late.finish().unwrap();
        assert!(path.stays_silent(&mut server).await);
        assert!(path.host.timeout(ms(1), path.target.accept()).await.is_none());

        path.set(clean());
        assert_eq!(rest(&mut server).await, (b"held unread".into(), None));
        assert_eq!(rest(&mut path.target.accept().await.unwrap().0).await, (b"late".into(), None));
    });
}

#[test]
fn connections_that_lose_anything_to_a_black_hole_stay_dead() {
    simulate(clean(), async |path| {
        let (mut talker, mut leaver, mut idle) =
            (path.pair().await, path.pair().await, path.pair().await);
        path.set(down(Down::Blackhole));
        talker.0.write_all(b"lost").await.unwrap();
        leaver.0.abort();
        let mut late = path.dial().await.unwrap();
        path.host.sleep(ms(10)).await;
        path.set(clean());

        for end in [&mut talker.0, &mut talker.1, &mut late] {
            end.write_all(b"anyone?").await.unwrap();
        }
        for end in [&mut talker.0, &mut talker.1, &mut leaver.1, &mut late] {
            assert!(path.stays_silent(end).await);
        }
        let counts = path.relay.counts();
        assert_eq!([counts.received, counts.dropped, counts.forwarded], [4, 4, 0]);
        assert_takes(path.time(&mut idle.0, &mut idle.1, b"spared").await, ms(0));

        talker.0.finish().unwrap();
        assert!(path.stays_silent(&mut talker.1).await);
        talker.1.finish().unwrap();
        assert_eq!(rest(&mut talker.0).await, (vec![], RESET));
    });
}

#[test]
fn a_reset_ends_open_connections_however_short_it_is_and_new_ones_while_it_lasts() {
    on_both(clean(), async |path| {
        let (mut client, mut server) = path.pair().await;
        path.set(down(Down::Reset));
        path.set(clean());
        assert_eq!([rest(&mut client).await.1, rest(&mut server).await.1], [RESET; 2]);
        path.set(down(Down::Reset));
        assert_eq!(fate_of_a_new_client(&path).await, RESET);
        assert_eq!(path.relay.counts().reset, 2);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_refusal_is_that_of_a_closed_port_and_spares_open_connections() {
    on_both(down(Down::Refuse), async |path| {
        let mut open = Vec::new();
        for _ in 0..3 {
            assert_eq!(path.dial().await.err().unwrap().kind(), ErrorKind::ConnectionRefused);
            if !path.host.is_simulated() {
                let taken = path.host.listen(path.relay.address(), None).err().unwrap();
                assert_eq!(taken.kind(), ErrorKind::AddrInUse);
            }
            for (client, server) in &mut open {
                path.time(client, server, b"still here").await;
            }
            path.set(clean());
            open.push(path.pair().await);
            path.set(down(Down::Refuse));
        }
    });
}

#[test]
fn a_refusal_by_the_target_resets_the_client() {
    on_both(clean(), async |mut path| {
        path.target = path.host.listen(at("127.0.0.1:0"), None).unwrap();
        assert_eq!(fate_of_a_new_client(&path).await, RESET);
        assert_eq!([path.relay.counts().refused, path.relay.counts().failed], [1, 0]);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_lack_of_descriptors_is_ours() {
    on_this_machine(async |context| {
        let too_many_open_files = |_| Err(io::Error::from_raw_os_error(24));
        let upstream = context.host.node(too_many_open_files, [].into());
        let target = context.host.listen(at("127.0.0.1:0"), None).unwrap();
        let address = target.address().unwrap();
        let plan = plan("127.0.0.1:0", address, clean());
        let relay = Relay::open(&context, &upstream, &plan, vec![address], Seed(7), "r").unwrap();
        let path = Path { host: context.host, relay, target };
        assert_eq!(fate_of_a_new_client(&path).await, RESET);
        assert_eq!([path.relay.counts().refused, path.relay.counts().failed], [0, 1]);
    });
}

#[test]
fn a_reset_by_a_peer_comes_after_what_it_sent() {
    simulate(latency(8000), async |path| {
        let (mut client, mut server) = path.pair().await;
        client.write_all(b"too late").await.unwrap();
        path.host.sleep(ms(7000)).await;
        server.write_all(b"half an answer").await.unwrap();
        path.host.sleep(ms(1)).await;
        server.abort();
        let mut answer = [0; 14];
        client.read_exact(&mut answer).await.unwrap();
        assert_eq!((&answer, rest(&mut client).await.1), (b"half an answer", RESET));
    });
}

#[test]
fn closing_the_relay_resets_its_connections_and_frees_its_port() {
    on_both(latency(60_000), async |path| {
        let (mut client, mut server) = path.pair().await;
        client.write_all(b"never sent").await.unwrap();
        client.finish().unwrap();
        let address = path.relay.address();
        path.relay.close().await;
        assert_eq!(rest(&mut server).await, (vec![], RESET));
        path.host.listen(address, None).unwrap();
    });
}

#[test]
fn the_chance_of_a_reset_is_for_each_chunk_however_much_is_read() {
    let one_in_twenty = Probability(Probability::ALWAYS.0 / 20);
    simulate(RelayProfile { reset: one_in_twenty, ..clean() }, async |path| {
        let bytes = noise(8 << 20);
        for _ in 0..200 {
            let (mut client, mut server) = path.pair().await;
            let (sent, (arrived, end)) = tokio::join!(client.write_all(&bytes), rest(&mut server));
            assert!(sent.is_err() || rest(&mut client).await.1 == RESET);
            assert!(end == RESET && bytes.starts_with(&arrived));
        }
        let counts = path.relay.counts();
        assert_eq!((counts.reset, counts.received), (200, counts.forwarded + counts.dropped));
        // The sum of 200 geometric draws: 4,000, with a standard deviation of 276.
        assert!((3000..5000).contains(&counts.received), "{counts:?}");
        assert!(counts.bytes <= counts.forwarded * 16_384);
    });
}

#[test]
fn a_stall_is_silence_both_ways_and_the_inspector_sees_each_fate() {
    Rig::default().run(async |mut a, _| {
        let inspector = Inspector::default();
        inspector.set_enabled(true);
        a.inspector = Some(inspector.clone());
        let path = Path::new(&a, clean());
        let (mut client, mut server) = path.pair().await;
        for (profile, pause) in [(clean(), 30), (latency(40), 0)] {
            path.set(profile);
            path.time(&mut server, &mut client, b"fine").await;
            path.host.sleep(ms(pause)).await;
        }
        path.set(RelayProfile { stall: Probability::ALWAYS, ..clean() });
        client.write_all(b"lost").await.unwrap();
        assert!(path.stays_silent(&mut server).await);
        let verdicts = inspector.snapshot(9).into_iter().map(|it| it.frame().verdict.unwrap());
        let expected = [
            "forwarded +0ms · target→client",
            "forwarded +40ms · target→client",
            "half-open · client→target",
        ];
        assert_eq!(verdicts.collect::<Vec<_>>(), expected);

        path.set(clean());
        server.write_all(b"lost too").await.unwrap();
        assert!(path.stays_silent(&mut client).await);
        assert_eq!(path.relay.counts().stalled, 1);
    });
}

#[test]
fn connections_beyond_the_ports_are_our_failure_and_the_rest_work() {
    Rig { link: "delay: 1us", ..Rig::default() }.run(async |a, b| {
        let target = b.host.listen(at("127.0.0.1:80"), None).unwrap();
        let relay = open(&b, "10.200.0.2:81", target.address().unwrap(), clean());
        let (mut clients, mut servers) = (Vec::new(), Vec::new());
        // Linux's range has 28,232 ports to reach the target from.
        for source_port in 1..=28_240 {
            let options = TcpOptions { source_port, ..TcpOptions::default() };
            clients.push(a.host.connect(relay.address(), options).await.unwrap());
            servers.extend(b.host.timeout(ms(1), target.accept()).await.map(|it| it.unwrap().0));
        }
        let counts = relay.counts();
        assert_eq!((servers.len(), counts.failed, counts.refused), (28_232, 8, 0));
        clients[0].write_u8(7).await.unwrap();
        assert_eq!(servers[0].read_u8().await.unwrap(), 7);
    });
}
