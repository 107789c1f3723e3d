//! Changes of profile.

use wiretrial_base::BitRate;

use super::*;
use crate::rig::ms;

#[test]
fn a_change_holds_at_once_and_traffic_stays_with_the_phase_that_decided_it() {
    let (record, arrivals) = Rig::default().run(async |a, _| {
        let path = Path::new(&a, RelayProfile { latency: ms(6000), ..clean() }, Seed(1));
        let offline = RelayProfile::preset("offline", Transport::Udp).unwrap();
        for (numbers, next) in [(0..10, offline), (10..15, clean())] {
            path.send(numbers, ms(10), 8).await;
            path.host.sleep(ms(5)).await;
            path.relay.set_profile(next).unwrap();
        }
        path.send(15..17, ms(10), 8).await;
        let (arrivals, _) = path.settle().await;
        (path.relay.record("r"), arrivals)
    });
    let times = [150, 160].into_iter().chain((6000..6100).step_by(10));
    assert!(arrivals.iter().map(|it| it.at).eq(times.map(ms)));
    let phases = record.phases.iter().map(|it| {
        let RelayCounts { received, forwarded, dropped, .. } = it.counts;
        (&*it.profile, it.from_ms, it.to_ms, [received, forwarded, dropped])
    });
    let expected = [
        ("6000 ms", 0, 95, [10, 10, 0]),
        ("offline", 95, 145, [5, 0, 5]),
        ("clean", 145, 200_160, [2, 2, 0]),
    ];
    assert_eq!(phases.collect::<Vec<_>>(), expected);
}

#[test]
fn a_crawl_does_not_outlast_its_phase() {
    let (arrivals, _) = Rig::default().run(async |a, _| {
        let rate = |rate| RelayProfile { rate: Some(BitRate(rate)), ..clean() };
        let path = Path::new(&a, rate(8000), Seed(1));
        path.send(0..1, ms(10), 50_000).await;
        path.host.sleep(ms(5)).await;
        path.relay.set_profile(rate(8_000_000)).unwrap();
        path.send(1..2, ms(10), 1000).await;
        path.settle().await
    });
    assert!(arrivals.iter().map(|it| it.at).eq([ms(11), ms(50_000)]));
}

#[test]
fn the_last_1000_closed_phases_are_kept_and_the_total_forgets_none() {
    let record = Rig::default().run(async |a, _| {
        let named = |it: u64| RelayProfile { name: it.to_string(), latency: ms(5000), ..clean() };
        let path = Path::new(&a, named(0), Seed(1));
        for number in 0..1200 {
            path.send(number..number + 1, ms(2), 8).await;
            path.host.sleep(ms(1)).await;
            path.relay.set_profile(named(number + 1)).unwrap();
        }
        path.settle().await;
        path.relay.record("r")
    });
    assert_eq!((record.earlier_phases, record.phases.len()), (200, 1001));
    assert_eq!((&*record.phases[0].profile, record.counts.forwarded), ("200", 1200));
    assert!(record.phases[..1000].iter().all(|phase| phase.counts.forwarded == 1));
}
