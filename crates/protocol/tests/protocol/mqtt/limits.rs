//! The broker under garbage, floods and slow readers.

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::open_plain;
use super::wire::*;
use crate::rig::{Rig, ms};

#[test]
fn a_connect_that_cannot_be_taken_ends_the_connection_in_bounded_time() {
    let cases: [(Vec<u8>, &[&[u8]], _, _); _] = [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), &[], 40, 1),
        (publish(0, 0, "t", "x"), &[], 40, 1),
        (packet(0x10, &[&text("MQTT"), &[6, 2, 0, 0], &text("id")]), &[&[0x20, 2, 0, 1]], 40, 1),
        (connect(0, 0, &[""]), &[&[0x20, 2, 0, 2]], 40, 1),
        (connect(0b110, 0, &["id", "will/#", ""]), &[], 40, 1),
        (connect(2, 0, &["id"])[..12].to_vec(), &[], 10_040, 0),
        (Vec::new(), &[], 10_040, 0),
    ];
    for (bytes, answers, millis, failed) in cases {
        let answers: Vec<_> = answers.iter().map(|answer| answer.to_vec()).collect();
        Rig::default().run(async move |a, b| {
            let broker = open_plain(&b);
            let mut wire = Wire::open(&a, &bytes).await;
            wire.expect(&answers.iter().map(Vec::as_slice).collect::<Vec<_>>()).await;
            assert_eq!((wire.next().await, a.host.now()), (None, ms(millis)), "{bytes:x?}");
            a.host.sleep(ms(2000)).await;
            assert_eq!((broker.counts().failed, broker.connections()), (failed, 0));
        });
    }
}

#[test]
fn a_client_that_breaks_a_rule_is_dropped_and_nothing_of_it_is_routed() {
    Rig::default().run(async |a, b| {
        let broker = open_plain(&b);
        let mut subscriber = Wire::subscriber(&a, "#", 0).await;
        let cases = [
            (publish(0, 0, "a/+", ""), 20),
            (publish(0, 0, "a\0", ""), 20),
            (publish(6, 1, "qos/3", ""), 20),
            (packet(0x30, &[&[0, 1, 0xff]]), 20),
            (connect(2, 0, &["again"]), 20),
            (publish(0, 0, "t", &"x".repeat(256 << 10))[..9].to_vec(), 20),
            (publish(0, 0, "half", "way")[..2].to_vec(), 30_020),
        ];
        for (bytes, millis) in cases {
            let (mut wire, start) = (Wire::client(&a).await, a.host.now());
            wire.send(&bytes).await;
            assert_eq!((wire.next().await, a.host.now() - start), (None, ms(millis)), "{bytes:x?}");
        }
        assert_eq!(broker.counts().failed, 6);

        let largest = publish(0, 0, "t", &"x".repeat((256 << 10) - 3));
        subscriber.send(&largest).await;
        assert!(subscriber.rest().await == [largest]);
    });
}

#[test]
fn packets_may_come_a_byte_at_a_time() {
    Rig::default().run(async |a, b| {
        let _broker = open_plain(&b);
        let mut wire = Wire::open(&a, &[]).await;
        let (subscribe, long) = (packet(0x82, &[&[0, 1], &text("t"), &[0]]), "x".repeat(200));
        for byte in [connect(2, 0, &["id"]), subscribe, publish(0, 0, "t", &long)].concat() {
            wire.send(&[byte]).await;
            a.host.sleep(ms(1)).await;
        }
        wire.expect(&[ACCEPTED, &[0x90, 3, 0, 1, 0], &publish(0, 0, "t", &long)]).await;
    });
}

#[test]
fn a_client_has_a_hundred_subscriptions_and_only_valid_ones() {
    Rig::default().run(async |a, b| {
        let _broker = open_plain(&b);
        let mut wire = Wire::client(&a).await;
        for invalid in ["a/#/b", "a+", "$share/group/t", &"/".repeat(60_000)] {
            assert_eq!(wire.subscribe(invalid, 0).await, 0x80);
        }
        for number in 0..100 {
            assert_eq!(wire.subscribe(&number.to_string(), 0).await, 0);
        }
        assert_eq!([wire.subscribe("100", 0).await, wire.subscribe("99", 1).await], [0x80, 1]);
    });
}

#[test]
fn what_is_beyond_the_retained_limits_is_routed_but_not_kept() {
    // 16 MiB hold 83 messages of 200,000 bytes, which is also more than a backlog.
    for (messages, size, kept) in [(1100, 1, 1000), (90, 200_000, 83)] {
        Rig { link: "delay: 1ms", ..Rig::default() }.run(async move |a, b| {
            let broker = open_plain(&b);
            let (mut live, mut publisher) =
                (Wire::subscriber(&a, "#", 0).await, Wire::client(&a).await);
            let publish_all = async {
                for number in 0..messages {
                    publisher.send(&publish(1, 0, &number.to_string(), &"x".repeat(size))).await;
                }
            };
            assert_eq!(tokio::join!(publish_all, live.rest()).1.len(), messages);
            assert_eq!(Wire::subscriber(&a, "#", 0).await.rest().await.len(), kept);
            assert_eq!(broker.counts().missed, 0);
        });
    }
}

#[test]
fn a_flood_is_slowed_to_a_subscriber_that_keeps_up_and_passes_over_one_that_does_not() {
    Rig { link: "delay: 1ms, rate: 100mbit", ..Rig::default() }.run(async |a, b| {
        const MESSAGES: u64 = 200_000;
        let broker = open_plain(&b);
        let mut reader = Wire::subscriber(&a, "t", 0).await;
        let mut stalled = Wire::subscriber(&a, "t", 0).await;
        let numbered = |number| publish(0, 0, "t", &format!("{number:0100}"));
        let flood: Vec<_> = (0..MESSAGES).flat_map(numbered).collect();

        // On the broker's own host, so far faster than the link.
        let (mut publisher, mut received) = (Wire::client(&b).await, vec![0; flood.len()]);
        tokio::join!(publisher.send(&flood), reader.stream.read_exact(&mut received)).1.unwrap();
        assert!(received == flood);
        // 21 MB take 1.8 s on the link, and the stalled one is waited for only once.
        assert!(a.host.now() < ms(3500), "{:?}", a.host.now());

        let missed = broker.counts().missed;
        assert!(missed > MESSAGES / 2, "{missed}");
        assert_eq!(stalled.rest().await.len() as u64, MESSAGES - missed);
        publisher.send(&numbered(0)).await;
        assert_eq!(stalled.rest().await, [numbered(0)]);
    });
}

#[test]
fn a_client_that_reads_no_answers_is_no_longer_read_and_then_dropped() {
    Rig::default().run(async |_, b| {
        let broker = open_plain(&b);
        let (mut wire, pings) = (Wire::client(&b).await, PINGREQ.repeat(1 << 19));
        let mut mebibytes = 0;
        while b.host.timeout(ms(5000), wire.stream.write_all(&pings)).await.is_some() {
            mebibytes += 1;
            assert!(mebibytes < 32, "more than the sockets' buffers hold");
        }
        b.host.sleep(ms(30_000)).await;
        assert_eq!(broker.connections(), 0);
    });
}
