//! Profiles that change while bytes are on their way.

use std::convert::Infallible;

use proptest::prelude::*;

use super::*;
use crate::peers::on_this_machine;

#[test]
fn removing_latency_frees_what_is_held_at_once_while_a_peer_dies() {
    simulate(latency(6000), async |path| {
        let bytes = noise(3_000_000);
        let mut pairs = Vec::new();
        for _ in 0..4 {
            let (mut client, server) = path.pair().await;
            client.write_all(&bytes).await.unwrap();
            client.finish().unwrap();
            pairs.push((client, server));
        }
        path.host.sleep(ms(1000)).await;
        let (mut orphan, dying) = pairs.remove(1);
        dying.abort();
        let start = path.host.now();
        path.set(clean());
        for (_, server) in &mut pairs {
            assert!(rest(server).await == (bytes.clone(), None));
        }
        assert_eq!(rest(&mut orphan).await.1, Some(ErrorKind::ConnectionReset));
        assert!(path.host.now() - start < ms(20));
        let phases = path.relay.record("relay").phases;
        assert!(phases[0].counts.bytes >= 9_000_000 && phases[1].counts.bytes == 0);
    });
}

#[test]
fn what_waits_for_a_rate_goes_on_at_the_new_one() {
    simulate(rate(8000), async |path| {
        let (mut client, mut server) = path.pair().await;
        let bytes = noise(101_460);
        // The first 1,460 bytes take 1.46 s, and the rest 1 s at the new rate.
        let change = async {
            path.host.sleep(ms(2000)).await;
            path.set(rate(800_000));
        };
        let (took, ()) = tokio::join!(path.time(&mut client, &mut server, &bytes), change);
        assert_takes(took, ms(3000));
    });
}

/// Any profile that cuts no stream.
fn gentle_profile() -> impl Strategy<Value = RelayProfile> {
    let time = || prop_oneof![Just(0), 1..3000_u64, Just(60_000_000)].prop_map(Time::from_micros);
    let rate =
        prop::option::of(prop_oneof![Just(8000), 1_000_000..10_000_000_000_u64].prop_map(BitRate));
    let impaired = (time(), time(), rate).prop_map(|(latency, jitter, rate)| RelayProfile {
        latency,
        jitter,
        rate,
        ..clean()
    });
    prop_oneof![3 => Just(clean()), 4 => impaired, 1 => Just(down(Down::Pause)), 1 => Just(down(Down::Refuse))]
}

/// Profiles with the microseconds that each lasts, and the lengths of writes.
fn trial() -> impl Strategy<Value = (Vec<(RelayProfile, u64)>, Vec<usize>)> {
    let length = prop_oneof![1..100_usize, 100..70_000_usize, 70_000..3_000_000_usize];
    (
        prop::collection::vec((gentle_profile(), 0..2000_u64), 1..12),
        prop::collection::vec(length, 1..16),
    )
}

/// Two streams in opposite directions, while `profiles` go round, each time ending clean.
async fn arrives_whole(path: Path, profiles: Vec<(RelayProfile, u64)>, writes: Vec<usize>) {
    let bytes = noise(writes.iter().sum());
    let one_way = async |mut from: TcpStream, mut to: TcpStream| {
        let send = async {
            let mut left = &bytes[..];
            for &length in &writes {
                from.write_all(left.split_off(..length).unwrap()).await.unwrap();
                path.host.sleep(Time::from_micros(length as u64 % 700)).await;
            }
            from.finish().unwrap();
        };
        let receive = async {
            // A late reader finds bytes waiting in every buffer on the way.
            path.host.sleep(ms(writes[0] as u64 % 20)).await;
            rest(&mut to).await
        };
        let ((), (arrived, error)) = tokio::join!(send, receive);
        assert!(error.is_none() && arrived == bytes, "{error:?}, {} bytes", arrived.len());
    };
    let ((a, b), (c, d)) = (path.pair().await, path.pair().await);
    let change = async {
        loop {
            for (profile, micros) in profiles.iter().chain([&(clean(), 300)]) {
                path.set(profile.clone());
                path.host.sleep(Time::from_micros(*micros)).await;
            }
        }
    };
    tokio::select! {
        biased;
        _ = async { tokio::join!(one_way(a, b), one_way(d, c)) } => {}
        never = change => match never as Infallible {},
    }
    let counts = path.relay.counts();
    assert_eq!((counts.bytes, counts.forwarded), (2 * bytes.len() as u64, counts.received));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, max_shrink_iters: 50, ..ProptestConfig::default() })]

    #[test]
    fn a_simulated_stream_arrives_whole_whatever_the_profile_becomes((profiles, writes) in trial()) {
        simulate(clean(), async |path| arrives_whole(path, profiles, writes).await);
    }

    #[test]
    fn a_real_stream_arrives_whole_whatever_the_profile_becomes((profiles, writes) in trial()) {
        on_this_machine(async |it| arrives_whole(Path::new(&it, clean()), profiles, writes).await);
    }
}

#[test]
fn stalled_and_broken_streams_leave_nothing_in_the_pipes_of_others() {
    on_this_machine(async |context| {
        let path = Path::new(&context, clean());
        let (stale, fresh) = (vec![0; 1 << 20], noise(5_000_000));
        let mut stalled = Vec::new();
        // More than there are pipes.
        for _ in 0..18 {
            let (mut client, server) = path.pair().await;
            while path.host.timeout(ms(20), client.write(&stale)).await.is_some() {}
            stalled.push((client, server));
        }
        let (mut client, mut server) = path.pair().await;
        path.time(&mut client, &mut server, &fresh).await;
        for (mut writer, reader) in stalled {
            reader.abort();
            assert!(rest(&mut writer).await.1.is_some());
        }
        path.time(&mut client, &mut server, &fresh).await;
    });
}
