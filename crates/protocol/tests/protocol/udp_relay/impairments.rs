//! Each impairment against its formula.

use wiretrial_base::{BitRate, Probability};
use wiretrial_format::experiment::plan::Burst;
use wiretrial_protocol::Inspector;

use super::*;
use crate::rig::ms;

const TRIALS: u64 = 20_000;

fn percent(count: u32) -> Probability {
    Probability::from_percent(count)
}

/// Within four standard deviations of the binomial's mean.
#[track_caller]
fn assert_share(hits: u64, trials: u64, chance: f64) {
    let mean = trials as f64 * chance;
    assert!((hits as f64 - mean).abs() < 4.0 * (mean * (1.0 - chance)).sqrt(), "{hits} ≉ {mean}");
}

fn delays(arrivals: &[Arrival], gap: Time) -> Vec<Time> {
    arrivals.iter().map(|it| it.at - gap.times(it.number())).collect()
}

#[test]
fn a_clean_relay_adds_nothing() {
    let (arrivals, _) = trial(clean(), 100, ms(1), 30);
    let sent = (0..100).map(|number| Arrival { at: ms(number), bytes: numbered(number, 30) });
    assert_eq!(arrivals, sent.collect::<Vec<_>>());
}

#[test]
fn delay_alone_loses_nothing() {
    let gap = Time::from_micros(200);
    let (arrivals, _) = trial(RelayProfile { latency: ms(1000), ..clean() }, 15_000, gap, 1200);
    assert!(arrivals.iter().map(Arrival::number).eq(0..15_000));
    assert!(delays(&arrivals, gap).iter().all(|&delay| delay == ms(1000)));
}

#[test]
fn jitter_is_uniform_above_the_latency() {
    let profile = RelayProfile { latency: ms(50), jitter: ms(10), ..clean() };
    let (arrivals, _) = trial(profile, TRIALS, ms(1), 8);
    let delays = delays(&arrivals, ms(1));
    assert!(delays.iter().all(|delay| (ms(50)..=ms(60)).contains(delay)));
    for tenth in 50..60 {
        let hits = delays.iter().filter(|delay| delay.as_millis() == tenth).count();
        assert_share(hits as u64, TRIALS, 0.1);
    }
}

#[test]
fn the_rate_spaces_datagrams_and_throttles_after_a_second() {
    // 1,250 bytes take 10 ms, so the 101st waits for exactly a second.
    let profile = RelayProfile { rate: Some(BitRate(1_000_000)), latency: ms(7), ..clean() };
    let (arrivals, counts) = trial(profile, 150, Time::ZERO, 1250);
    assert!(arrivals.iter().map(|it| it.at).eq((1..=101).map(|place| ms(10 * place + 7))));
    assert_eq!((counts.throttled, counts.dropped), (49, 0));
}

#[test]
fn loss_and_duplication_have_their_chances() {
    let profile = RelayProfile { loss: percent(10), duplicate: percent(5), ..clean() };
    let (arrivals, counts) = trial(profile, TRIALS, ms(1), 8);
    assert_share(counts.dropped, TRIALS, 0.1);
    assert_share(counts.duplicated, TRIALS - counts.dropped, 0.05);
    let pairs = arrivals.windows(2).filter(|pair| pair[0] == pair[1]).count();
    assert_eq!(pairs as u64, counts.duplicated);
}

#[test]
fn corruption_flips_one_bit_anywhere_and_keeps_the_order() {
    let (arrivals, counts) =
        trial(RelayProfile { corrupt: percent(20), ..clean() }, TRIALS, Time(1), 8);
    let flips: Vec<u64> = (0..).zip(&arrivals).map(|(sent, it)| sent ^ it.number()).collect();
    assert!(flips.iter().all(|flip| flip.count_ones() <= 1));
    assert_eq!(flips.iter().filter(|&&flip| flip != 0).count() as u64, counts.corrupted);
    assert_eq!(flips.iter().fold(0, |all, flip| all | flip), u64::MAX);
    assert_share(counts.corrupted, TRIALS, 0.2);

    let (_, empty) = trial(RelayProfile { corrupt: percent(100), ..clean() }, 5, ms(1), 0);
    assert_eq!((empty.forwarded, empty.corrupted), (5, 0));
}

#[test]
fn a_reordered_datagram_is_held_for_the_latency_or_20_ms() {
    for (latency, held) in [(0, 20), (5, 25), (30, 60)] {
        let profile = RelayProfile { latency: ms(latency), reorder: percent(25), ..clean() };
        let (arrivals, counts) = trial(profile, 2000, ms(1), 8);
        let delays = delays(&arrivals, ms(1));
        let count = |delay| delays.iter().filter(|&&it| it == ms(delay)).count() as u64;
        assert_eq!((count(held), count(latency)), (counts.reordered, 2000 - counts.reordered));
        assert_share(counts.reordered, 2000, 0.25);
    }
}

#[test]
fn bursts_have_their_chance_and_their_mean_length() {
    for (start, length) in [(3, 15.0), (20, 1.0)] {
        let burst = Some(Burst { start: percent(start), length });
        let (arrivals, counts) = trial(RelayProfile { burst, ..clean() }, 50_000, ms(1), 8);
        let gaps = arrivals.windows(2).filter(|pair| pair[1].number() > pair[0].number() + 1);
        let (runs, start) = (gaps.count() as u64, f64::from(start) / 100.0);
        assert_share(runs, counts.forwarded, start);
        // One burst may follow another at once, and so lengthen the run.
        assert_share(runs, counts.dropped, (1.0 - start) / length);
    }
}

#[test]
fn what_exceeds_256_mib_is_throttled_until_there_is_room_again() {
    let counts = Rig::default().run(async |a, _| {
        let relay = open(&a, "127.0.0.1:0", at("127.0.0.1:9"), clean());
        relay.set_profile(RelayProfile { latency: ms(10_000), ..clean() }).unwrap();
        let client = a.host.connect_udp(relay.address()).unwrap();
        for pause in std::iter::repeat_n(1, 4199).chain([20_000, 20_000]) {
            client.send(&[0; 65_408]).await.unwrap();
            a.host.sleep(ms(pause)).await;
        }
        relay.counts()
    });
    // With its bookkeeping each takes 64 KiB.
    assert_eq!((counts.forwarded, counts.throttled), (4096 + 1, 104));
}

#[test]
fn a_seed_gives_the_same_fates_twice() {
    let run = |seed| {
        Rig::default().run(async move |a, _| {
            let path = Path::new(&a, RelayProfile::preset("wifi", Transport::Udp).unwrap(), seed);
            path.send(0..1000, ms(1), 20).await;
            path.settle().await
        })
    };
    assert_eq!(run(Seed(7)), run(Seed(7)));
    assert_ne!(run(Seed(7)), run(Seed(8)));
}

#[test]
fn the_inspector_gets_a_verdict_every_25_ms() {
    let inspector = Inspector::default();
    inspector.set_enabled(true);
    let watcher = Some(inspector.clone());
    Rig::default().run(async |a, _| {
        let always = percent(100);
        let path = Path::new(&Context { inspector: watcher, ..a }, clean(), Seed(1));
        let profiles = [
            RelayProfile { latency: ms(3), ..clean() },
            RelayProfile { duplicate: always, corrupt: always, reorder: always, ..clean() },
            RelayProfile { loss: always, ..clean() },
            RelayProfile { burst: Some(Burst { start: always, length: 2.0 }), ..clean() },
            RelayProfile::preset("offline", Transport::Udp).unwrap(),
        ];
        for profile in profiles {
            path.relay.set_profile(profile).unwrap();
            path.client.send(b"hello").await.unwrap();
            path.host.sleep(ms(25)).await;
        }
    });
    let frames = inspector.snapshot(9);
    let verdicts: Vec<_> = frames.iter().map(|it| it.frame().verdict.unwrap()).collect();
    let expected = [
        "forwarded +3ms · client→target",
        "forwarded +20ms · corrupted · reordered · copy 1/2 · client→target",
        "dropped (loss) · client→target · +1 not shown",
        "dropped (burst) · client→target",
        "dropped (offline) · client→target",
    ];
    assert_eq!(verdicts, expected);
    assert_eq!((&*frames[0].frame().source, &*frames[0].frame().summary), ("netsim", "hello"));
}
