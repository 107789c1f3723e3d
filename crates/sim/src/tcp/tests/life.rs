//! Opening, closing, failing and waiting.

use std::io::ErrorKind;

use wiretrial_base::Time;

use super::rig::{CLIENT, Path, Rig, SERVER};
use super::{MSS, ms, secs};
use crate::tcp::{Config, Connection, Flags};

/// Runs until the client fails, and says when that was.
fn time_of_failure(rig: &mut Rig) -> Time {
    let mut failed = None;
    rig.run_for(secs(2000), |rig| failed = failed.or(rig.ends[CLIENT].error().map(|_| rig.now)));
    failed.unwrap()
}

#[test]
fn an_unanswered_syn_is_repeated_for_131_seconds() {
    let mut rig = Rig::new(Config::default(), Path { loss: 1.0, ..Path::default() }, 1);
    assert_eq!(time_of_failure(&mut rig), secs(131));
    assert_eq!(rig.ends[CLIENT].error(), Some(ErrorKind::TimedOut));
    let times = Vec::from_iter(rig.sent_by(CLIENT).map(|(time, _)| time));
    assert_eq!(times, [0, 1, 2, 3, 4, 5, 7, 11, 19, 35, 67].map(secs));
}

#[test]
fn a_closed_port_refuses() {
    let mut client = Connection::connect(Config::default(), ms(5));
    let (syn, _) = client.poll_transmit(ms(5)).unwrap();
    let reset = Connection::reset_for(&syn).unwrap();
    assert_eq!(Connection::reset_for(&reset), None);
    client.handle_segment(ms(9), reset, false);
    assert_eq!(client.error(), Some(ErrorKind::ConnectionRefused));
    assert!(client.is_gone() && !client.is_established());
}

#[test]
fn a_dead_link_is_given_up_after_a_quarter_of_an_hour() {
    let mut rig = Rig::open(Config::default());
    rig.path.loss = 1.0;
    rig.ends[CLIENT].write(b"anyone?").unwrap();
    // The first timeout after 924.6 s, and timeouts are at most 120 s and the wheel's 2 s apart.
    assert!((secs(925)..secs(1048)).contains(&time_of_failure(&mut rig)));
    assert_eq!(rig.ends[CLIENT].write(b"x").unwrap_err().kind(), ErrorKind::TimedOut);
}

#[test]
fn a_half_closed_connection_still_carries_the_reply() {
    let mut rig = Rig::open(Config::default());
    rig.ends[CLIENT].shutdown();
    assert_eq!(rig.ends[CLIENT].write(b"x").unwrap_err().kind(), ErrorKind::BrokenPipe);
    rig.run_for(secs(100), |_| {});
    assert_eq!(rig.ends[SERVER].discard(rig.now, 1).unwrap(), 0);
    rig.ends[SERVER].write(b"reply").unwrap();
    rig.ends[SERVER].close();
    rig.run_for(secs(60), |_| {});
    let mut room = [0; 9];
    assert_eq!(rig.ends[CLIENT].read(rig.now, &mut room).unwrap(), 5);
    assert_eq!(&room[..5], b"reply");
    assert!(rig.ends[SERVER].is_gone() && rig.ends[CLIENT].is_in_time_wait());
    rig.run_for(ms(50), |_| {});
    assert!(rig.ends.iter().all(|end| end.is_gone() && end.error().is_none()));
}

#[test]
fn closing_with_unread_data_resets() {
    let mut rig = Rig::open(Config::default());
    rig.ends[CLIENT].write(b"unread").unwrap();
    rig.run_for(secs(1), |_| {});
    rig.ends[SERVER].close();
    assert_eq!(time_of_failure(&mut rig), ms(1200));
    let error = rig.ends[CLIENT].discard(rig.now, 1).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ConnectionReset);
}

#[test]
fn writing_to_a_closed_peer_breaks_the_pipe() {
    let mut rig = Rig::open(Config::default());
    rig.ends[SERVER].close();
    rig.run_for(secs(1), |_| {});
    rig.ends[CLIENT].write(b"late").unwrap();
    assert_eq!(time_of_failure(&mut rig), ms(1250));
    assert_eq!(rig.ends[CLIENT].error(), Some(ErrorKind::BrokenPipe));
}

#[test]
fn a_closed_window_is_probed_until_it_opens() {
    let mut rig = Rig::open(Config::default());
    let mut written = 0;
    rig.run_for(secs(3000), |rig| written += rig.ends[CLIENT].write_generated(MSS).unwrap_or(0));
    assert_eq!(rig.sent_by(SERVER).last().unwrap().1.window, 0);
    assert_eq!(rig.ends[CLIENT].error(), None);

    // The news of the open window is lost, so only a probe can find it.
    rig.path.loss = 1.0;
    let held = rig.transfer(0, secs(1));
    assert!(held < written && held <= 131_072);
    rig.path.loss = 0.0;
    assert_eq!(held + rig.transfer(0, secs(130)), written);
}

#[test]
fn a_reply_carries_the_ack_or_it_comes_after_40_ms() {
    let mut rig = Rig::open(Config::default());
    for (from, to) in [(CLIENT, SERVER), (SERVER, CLIENT), (CLIENT, SERVER)] {
        rig.log.clear();
        rig.ends[from].write(b"turn").unwrap();
        rig.run_for(ms(50), |rig| drop(rig.ends[to].discard(rig.now, 9)));
    }
    let arrival = rig.now;
    rig.run_for(secs(1), |_| {});
    let delays = Vec::from_iter(rig.sent_by(SERVER).map(|(time, _)| time - arrival));
    assert!(matches!(delays[..], [delay] if (ms(40)..=ms(44)).contains(&delay)), "{delays:?}");
}

#[test]
fn a_second_short_write_waits_unless_no_delay_is_set() {
    for (no_delay, wait) in [(false, ms(100)), (true, ms(0))] {
        let mut rig = Rig::open(Config { no_delay, ..Config::default() });
        for span in [Time::ZERO, secs(1)] {
            rig.ends[CLIENT].write(b"short").unwrap();
            rig.run_for(span, |_| {});
        }
        assert_eq!(rig.sent_by(CLIENT).nth(1).unwrap().0, ms(150) + wait);
    }
}

#[test]
fn headers_are_as_long_as_they_say() {
    let mut rig = Rig::new(Config::default(), Path { delay: ms(5), ..Path::default() }, 1);
    rig.run_for(secs(1), |_| {});
    rig.path.loss = 0.2;
    rig.transfer(1_000_000, secs(100));
    rig.ends[CLIENT].abort();
    rig.run_for(secs(1), |_| {});
    let mut lengths = std::collections::BTreeSet::new();
    for (_, _, segment) in &rig.log {
        let mut wire = Vec::new();
        segment.write((1, 2), &mut wire);
        assert_eq!(wire.len() as u32, segment.header_length() + segment.len);
        assert_eq!(u32::from(wire[12] >> 4) * 4, segment.header_length());
        assert_eq!(wire[13] & 2 != 0, segment.flags.contains(Flags::SYN));
        lengths.insert(segment.header_length());
    }
    assert!(lengths.is_superset(&[20, 32, 40, 44, 52].into()), "{lengths:?}");
}

#[test]
fn a_connection_is_small() {
    assert!(size_of::<Connection>() <= 1280, "{}", size_of::<Connection>());
}
