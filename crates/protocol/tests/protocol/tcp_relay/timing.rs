//! Delay, rate and back-pressure, against their formulas in virtual time.

use super::*;

#[test]
fn each_way_and_its_end_take_the_latency() {
    simulate(latency(80), async |path| {
        let (mut client, mut server) = path.pair().await;
        assert_takes(path.time(&mut client, &mut server, b"ping").await, ms(80));
        client.write_all(b"last").await.unwrap();
        path.host.sleep(ms(30)).await;
        client.finish().unwrap();
        let start = path.host.now();
        assert_eq!(rest(&mut server).await, (b"last".into(), None));
        assert_takes(path.host.now() - start, ms(80));
        assert_takes(path.time(&mut server, &mut client, b"pong!").await, ms(80));
        drop(server);
        assert_eq!(rest(&mut client).await, (vec![], None));
        let counts = path.relay.counts();
        assert_eq!([counts.connections, counts.received, counts.forwarded], [1, 3, 3]);
        assert_eq!(counts.bytes, 13);
    });
}

#[test]
fn jitter_is_uniform_above_the_latency_and_follows_the_seed() {
    let run = || {
        simulate(RelayProfile { jitter: ms(30), ..latency(20) }, async |path| {
            let (mut client, mut server) = path.pair().await;
            let mut times = Vec::new();
            for _ in 0..1200 {
                times.push(path.time(&mut client, &mut server, b"x").await);
            }
            times
        })
    };
    let times = run();
    assert!(times.iter().all(|time| (ms(20)..ms(51)).contains(time)));
    for from in [20, 30, 40] {
        // 400 are expected, with a standard deviation of 16.
        let third = times.iter().filter(|&time| (ms(from)..ms(from + 10)).contains(time));
        assert!((335..465).contains(&third.count()));
    }
    assert_eq!(times, run());
}

#[test]
fn a_transfer_takes_its_size_over_the_rate_plus_the_latency() {
    for (bits, bytes, millis) in
        [(8000, 100, 100), (8000, 40_000, 40_000), (80_000_000, 30_000_000, 3000)]
    {
        simulate(RelayProfile { latency: ms(50), ..rate(bits) }, async move |path| {
            let (mut client, mut server) = path.pair().await;
            assert_takes(path.time(&mut client, &mut server, &noise(bytes)).await, ms(millis + 50));
            assert_eq!(path.relay.counts().throttled > 0, millis > 1000);
        });
    }
}

#[test]
fn each_stream_has_the_whole_rate_and_saves_none_while_idle() {
    simulate(rate(800_000), async |path| {
        let ((mut a, mut b), (mut c, mut d)) = (path.pair().await, path.pair().await);
        let bytes = noise(50_000);
        path.time(&mut a, &mut b, &bytes).await;
        path.host.sleep(ms(5000)).await;
        let times =
            tokio::join!(path.time(&mut a, &mut b, &bytes), path.time(&mut c, &mut d, &bytes));
        assert_takes(times.0, ms(500));
        assert_takes(times.1, ms(500));
    });
}

#[test]
fn latency_does_not_limit_throughput() {
    let [quick, delayed] = [clean(), latency(200)].map(|profile| {
        simulate(profile, async |path| {
            let (mut client, mut server) = path.pair().await;
            let took = path.time(&mut client, &mut server, &noise(10_000_000)).await;
            let counts = path.relay.counts();
            assert_eq!((counts.bytes, counts.forwarded), (10_000_000, counts.received));
            assert!(counts.received >= 10_000_000_u64.div_ceil(16_384));
            took
        })
    });
    assert!((ms(195)..ms(205)).contains(&(delayed - quick)), "{quick:?}, {delayed:?}");
}

/// Writes until that blocks for a minute, and says how much was taken.
async fn fill(host: &Host, stream: &mut TcpStream) -> usize {
    let (bytes, mut total) = (vec![7; 1 << 20], 0);
    while let Some(written) = host.timeout(ms(60_000), stream.write(&bytes)).await {
        total += written.unwrap();
        assert!(total < 200 << 20, "nothing holds the writer back");
    }
    total
}

#[test]
fn stalled_readers_hold_their_writers_back_and_nobody_else() {
    /// Two send buffers and two receive buffers.
    const IN_SOCKETS: usize = 4 * (6 << 20);
    for (profile, most) in [(clean(), 1 << 20), (latency(200), 64 << 20)] {
        simulate(profile, async move |path| {
            let (mut stalled, mut total) = (Vec::new(), 0);
            for _ in 0..6 {
                let (mut client, server) = path.pair().await;
                let taken = fill(&path.host, &mut client).await;
                assert!(taken <= most + IN_SOCKETS, "{taken}");
                total += taken;
                stalled.push((client, server, taken));
            }
            assert!(total - path.relay.counts().bytes as usize <= (256 << 20) + 3 * IN_SOCKETS);
            let (mut client, mut server) = path.pair().await;
            assert!(path.time(&mut client, &mut server, &noise(500_000)).await < ms(210));

            let (client, mut server, taken) = stalled.remove(0);
            drop(client);
            assert_eq!(
                tokio::io::copy(&mut server, &mut tokio::io::sink()).await.unwrap(),
                taken as u64
            );
        });
    }
}

#[test]
fn a_handshake_takes_only_the_time_of_the_link() {
    Rig::default().run(async |a, b| {
        let target = b.host.listen(at("127.0.0.1:80"), None).unwrap();
        let relay = open(&b, "10.200.0.2:81", target.address().unwrap(), latency(1500));
        let start = a.host.now();
        a.host.connect(relay.address(), TcpOptions::default()).await.unwrap();
        assert_takes(a.host.now() - start, ms(20));
    });
    Rig { link: "delay: 1500ms", ..Rig::default() }.run(async |a, b| {
        let listener = b.host.listen(at("10.200.0.2:80"), None).unwrap();
        let connect = a.host.connect(listener.address().unwrap(), TcpOptions::default());
        assert!(a.host.timeout(ms(2000), connect).await.is_none());
    });
}
