//! How fast data flows, against the standards' arithmetic.

use wiretrial_base::Time;

use super::rig::{CLIENT, Rig, SERVER};
use super::{MSS, ms, secs};
use crate::tcp::{Config, Congestion, Flags};

fn rig(congestion: Congestion) -> Rig {
    Rig::open(Config { congestion, buffer: 64 << 20, no_delay: true, ..Config::default() })
}

/// Drops the `nth` segment with data from now on.
fn drop_data(rig: &mut Rig, nth: u32) {
    let mut count = 0;
    rig.drops = Box::new(move |segment| {
        count += u32::from(segment.len > 0);
        segment.len > 0 && count == nth
    });
}

fn sent_at(rig: &Rig, time: Time) -> usize {
    rig.sent_by(CLIENT).filter(|(at, _)| *at == time).count()
}

#[test]
fn slow_start_doubles_from_ten_segments_and_starts_over_after_a_pause() {
    let mut rig = rig(Congestion::Reno);
    rig.transfer(150 * MSS, secs(10));
    assert_eq!([150, 250, 350, 450].map(|time| sent_at(&rig, ms(time))), [10, 20, 40, 80]);
    rig.transfer(150 * MSS, secs(10));
    assert_eq!(sent_at(&rig, ms(10_150)), 10);
}

#[test]
fn a_window_that_is_not_used_does_not_grow() {
    let mut rig = rig(Congestion::Reno);
    for _ in 0..100 {
        rig.transfer(2 * MSS, ms(150));
    }
    assert_eq!(rig.ends[CLIENT].info().window, 10);
}

#[test]
fn one_loss_costs_one_retransmission_and_the_standard_share_of_the_window() {
    for (congestion, left) in [(Congestion::Reno, 5), (Congestion::Cubic, 7)] {
        let mut rig = rig(congestion);
        drop_data(&mut rig, 1);
        assert_eq!(rig.transfer(10 * MSS, ms(200)), 10 * MSS);
        let info = rig.ends[CLIENT].info();
        assert_eq!((info.retransmitted_segments, info.window), (1, left));
    }
}

#[test]
fn a_lost_tail_is_probed_for_after_two_round_trips() {
    let mut rig = rig(Congestion::Cubic);
    rig.drops = Box::new(|segment| segment.len > 0);
    rig.transfer(3 * MSS, ms(1));
    rig.drops = Box::new(|_| false);
    assert_eq!(rig.transfer(0, secs(1)), 3 * MSS);
    let (time, probe) = rig.sent_by(CLIENT).nth(3).unwrap();
    assert_eq!(probe.seq, 1 + 2 * MSS);
    assert!((ms(202)..=ms(210)).contains(&(time - ms(150))));
}

#[test]
fn a_timeout_that_was_only_a_delay_is_undone() {
    let mut rig = rig(Congestion::Reno);
    rig.path.delay = ms(400);
    rig.transfer(10 * MSS, secs(2));
    let info = rig.ends[CLIENT].info();
    // The probe, the timeout's segment, and one that RACK suspects before the second ACK comes.
    assert_eq!(info.retransmitted_segments, 3);
    assert!(info.window >= 10);
}

#[test]
fn hystart_leaves_slow_start_when_the_path_is_full() {
    let window = |congestion| {
        let mut rig = rig(congestion);
        rig.path.spacing = ms(1);
        rig.transfer(u64::MAX, secs(1));
        rig.ends[CLIENT].info().window
    };
    // The path holds 100 segments, and its queue has no end.
    assert!((50..250).contains(&window(Congestion::Cubic)));
    assert!(window(Congestion::Reno) > 500);
}

#[test]
fn marks_slow_the_sender_without_loss_if_it_asked_for_them() {
    for ecn in [false, true] {
        let mut rig = Rig::open(Config { ecn, ..Config::default() });
        rig.path.marking = 0.05;
        rig.transfer(1000 * MSS, secs(30));
        let has = |end, flag| rig.sent_by(end).any(|(_, segment)| segment.flags.contains(flag));
        assert_eq!((has(SERVER, Flags::ECE), has(CLIENT, Flags::CWR)), (ecn, ecn));
        let info = rig.ends[CLIENT].info();
        assert_eq!((info.window < 50, info.retransmitted_segments), (ecn, 0));
    }
}

#[test]
fn reno_follows_the_mathis_formula() {
    for loss in [0.001, 0.003, 0.01] {
        let mut rig = rig(Congestion::Reno);
        rig.path.loss = loss;
        rig.transfer(u64::MAX, secs(20));
        let segments_a_round_trip = rig.transfer(u64::MAX, secs(1000)) as f64 / MSS as f64 / 1e4;
        // Mathis and others (1997) give 1.22 for periodic loss and 1.31 for random loss.
        let constant = segments_a_round_trip * loss.sqrt();
        assert!((1.1..1.45).contains(&constant), "{constant} at {loss}");
    }
}
