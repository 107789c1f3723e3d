//! Our client, against scripted brokers.

use wiretrial_base::Time;
use wiretrial_format::experiment::plan::MqttVersion::{self, V4, V5};
use wiretrial_host::Task;
use wiretrial_protocol::mqtt::{self, Broker};
use wiretrial_protocol::{Context, Inspector};

use super::wire::*;
use super::{broker_on_b, listen, message, open_plain};
use crate::rig::{Rig, at, ms};

const ACCEPTED_5: &[u8] = &[0x20, 3, 0, 0, 0];

/// Takes one connection, reads its CONNECT and goes on with `script`.
fn scripted<T: 'static>(b: &Context, script: impl AsyncFnOnce(Wire) -> T + 'static) -> Task<T> {
    let (listener, context) = (b.host.listen(at("0.0.0.0:1883"), None).unwrap(), b.clone());
    b.host.spawn(async move {
        let mut wire = Wire::new(&context, listener.accept().await.unwrap().0);
        assert_eq!(wire.next().await.unwrap()[0], 0x10);
        script(wire).await
    })
}

/// The code with which a publish at QoS 1 fails if the broker says `answer` and no more, and when.
fn failure(version: MqttVersion, answer: &[u8], hangs_up: bool) -> (String, Time) {
    let answer = answer.to_vec();
    Rig::default().run(async move |a, b| {
        let _broker = scripted(&b, async move |mut wire| {
            wire.send(&answer).await;
            (!hangs_up).then_some(wire)
        });
        let broker = Broker { version, ..broker_on_b() };
        let problem = mqtt::publish(&a, &broker, message("t", "x", 1)).await.unwrap_err();
        assert_eq!(problem.params["target"], "b:1883");
        (problem.code, a.host.now())
    })
}

#[test]
fn each_qos_has_its_exchange_and_then_the_client_takes_its_leave() {
    for (qos, round_trips) in [(0, 3), (1, 3), (2, 4)] {
        Rig::default().run(async move |a, b| {
            let broker = scripted(&b, async move |mut wire| {
                wire.send(ACCEPTED).await;
                wire.expect(&[&publish(qos << 1, 1, "a/b", "on")]).await;
                if qos == 1 {
                    wire.send(&[0x40, 2, 0, 1]).await;
                } else if qos == 2 {
                    wire.send(&[0x50, 2, 0, 1]).await;
                    wire.expect(&[&[0x62, 2, 0, 1]]).await;
                    wire.send(&[0x70, 2, 0, 1]).await;
                }
                wire.next().await
            });
            mqtt::publish(&a, &broker_on_b(), message("a/b", "on", qos)).await.unwrap();
            assert_eq!(a.host.now(), ms(20 * round_trips));
            assert_eq!(broker.await.unwrap(), DISCONNECT);
        });
    }
}

#[test]
fn a_refusal_is_named_by_its_reason() {
    let cases: [(_, &[u8], _); _] = [
        (V4, &[0x20, 2, 0, 1], "refused_protocol"),
        (V4, &[0x20, 2, 0, 2], "refused_client_id"),
        (V4, &[0x20, 2, 0, 3], "refused_unavailable"),
        (V4, &[0x20, 2, 0, 4], "refused_credentials"),
        (V4, &[0x20, 2, 0, 5], "refused_not_authorized"),
        (V5, &[0x20, 2, 0, 1], "refused_protocol"),
        (V5, &[0x20, 3, 0, 0x86, 0], "refused_credentials"),
        (V5, &[0x20, 3, 0, 0x8a, 0], "refused"),
        // A CONNACK that offers QoS 0 alone; then a PUBACK and a DISCONNECT with a failure.
        (V5, &[0x20, 5, 0, 0, 2, 0x24, 0], "refused"),
        (V5, &[ACCEPTED_5, &[0x40, 3, 0, 1, 0x87]].concat(), "refused_not_authorized"),
        (V5, &[ACCEPTED_5, &[0xe0, 1, 0x97]].concat(), "refused"),
    ];
    for (version, answer, code) in cases {
        assert_eq!(failure(version, answer, false).0, format!("mqtt.{code}"), "{answer:x?}");
    }
}

#[test]
fn garbage_fails_at_once_and_silence_after_fifteen_seconds() {
    let after_connack = |bytes: &[u8]| [ACCEPTED, bytes].concat();
    let cases = [
        (b"SSH-2.0\r\n".to_vec(), false, "mqtt.protocol", ms(40)),
        (after_connack(&[0x30, 0xff, 0xff, 0xff, 0x7f]), false, "mqtt.protocol", ms(40)),
        (after_connack(&[0x40, 2, 0, 9]), false, "mqtt.protocol", ms(40)),
        (vec![0x20, 2], true, "transport.reset", ms(40)),
        (after_connack(&[0x40]), true, "transport.reset", ms(40)),
        (vec![], false, "mqtt.no_answer", ms(15_000)),
        (after_connack(&PINGRESP.repeat(100_000)), false, "mqtt.no_answer", ms(15_000)),
    ];
    for (answer, hangs_up, code, time) in cases {
        assert_eq!(failure(V4, &answer, hangs_up), (code.to_owned(), time));
    }
}

#[test]
fn a_publish_into_a_black_hole_is_noticed() {
    let outage = |timeline, qos| {
        Rig { timeline, ..Rig::default() }.run(async move |a, b| {
            let (_broker, eager) = (open_plain(&b), Broker { keep_alive_s: 2, ..broker_on_b() });
            let problem = mqtt::publish(&a, &eager, message("t", "x", qos)).await.unwrap_err();
            (problem.code, a.host.now())
        })
    };
    let after_connack = "{ at: 45ms, link: link, outage: 60s }";
    assert_eq!(outage(after_connack, 1), ("mqtt.no_answer".into(), ms(4040)));
    assert_eq!(outage(after_connack, 0), ("mqtt.no_answer".into(), ms(4040)));
    let from_the_start = "{ at: 1ms, link: link, outage: 60s }";
    assert_eq!(outage(from_the_start, 0), ("transport.timeout".into(), ms(15_000)));
}

#[test]
fn a_subscriber_that_only_receives_stays_connected_and_notices_a_black_hole() {
    Rig { timeline: "{ at: 11s, link: link, outage: 60s }", ..Rig::default() }.run(async |a, b| {
        let (_broker, eager) = (open_plain(&b), Broker { keep_alive_s: 2, ..broker_on_b() });
        let heard = listen(&a, &eager, "t", 0).await.unwrap();
        let mut publisher = Wire::client(&b).await;
        for _ in 0..100 {
            publisher.send(&publish(0, 0, "t", "x")).await;
            b.host.sleep(ms(100)).await;
        }
        assert_eq!((heard.messages.borrow().len(), heard.breakage.take()), (100, None));
        a.host.sleep(ms(10_000)).await;
        let (code, time) = heard.breakage.take().unwrap();
        assert_eq!(code, "mqtt.no_answer");
        assert!((ms(13_000)..=ms(15_000)).contains(&time), "{time:?}");
    });
}

#[test]
fn a_subscription_skips_replays_and_repeats_and_acknowledges_all() {
    Rig::default().run(async |a, b| {
        let broker = scripted(&b, async |mut wire| {
            wire.send(ACCEPTED).await;
            wire.expect(&[&packet(0x82, &[&[0, 1], &text("t/#"), &[2]])]).await;
            let said = [
                publish(0, 0, "t", "early"),
                vec![0x90, 3, 0, 1, 2],
                publish(0b0011, 5, "t", "retained"),
                publish(0b0100, 6, "t", "once"),
                publish(0b1100, 6, "t", "once"),
                vec![0x62, 2, 0, 6],
                publish(0b0100, 6, "t", "anew"),
            ];
            wire.send(&said.concat()).await;
            wire.rest().await
        });
        let heard = listen(&a, &broker_on_b(), "t/#", 2).await.unwrap();
        let answers = [(0x40, 5), (0x50, 6), (0x50, 6), (0x70, 6), (0x50, 6)];
        assert_eq!(broker.await, answers.map(|(kind, id)| [kind, 2, 0, id]));
        assert_eq!(heard.messages.take(), ["t early 0", "t once 2", "t anew 2"]);
        a.host.sleep(ms(20)).await;
        assert_eq!(heard.breakage.take().unwrap().0, "transport.reset");
    });
}

#[test]
fn a_refused_subscription_names_its_filter() {
    Rig::default().run(async |a, b| {
        let _broker = scripted(&b, async |mut wire| {
            wire.send(&[ACCEPTED, &[0x90, 3, 0, 1, 0x80]].concat()).await;
            wire
        });
        let problem = listen(&a, &broker_on_b(), "t/#", 0).await.err().unwrap();
        assert_eq!((&*problem.code, &*problem.params["topic"]), ("mqtt.subscribe_refused", "t/#"));
    });
}

#[test]
fn client_ids_differ_within_a_simulation_and_repeat_with_it() {
    let connects = || {
        Rig::default().run(async |a, b| {
            let listener = b.host.listen(at("0.0.0.0:1883"), None).unwrap();
            let start = |context: Context| {
                let work = async move { listen(&context, &broker_on_b(), "t", 0).await.is_ok() };
                b.host.spawn(work)
            };
            let _clients = [start(a.clone()), start(a.clone()), start(b.clone())];
            let mut connects = std::collections::BTreeSet::new();
            for _ in 0..3 {
                connects.insert(Wire::new(&b, listener.accept().await.unwrap().0).next().await);
            }
            connects
        })
    };
    assert_eq!(connects().len(), 3);
    assert_eq!(connects(), connects());
}

#[test]
fn the_inspector_sees_a_message_leave_and_arrive() {
    Rig::default().run(async |a, b| {
        let inspector = Inspector::default();
        inspector.set_enabled(true);
        let (a, _broker) = (Context { inspector: Some(inspector.clone()), ..a }, open_plain(&b));
        let _heard = listen(&a, &broker_on_b(), "t", 0).await.unwrap();
        mqtt::publish(&a, &broker_on_b(), message("t", "on", 2)).await.unwrap();
        let seen = inspector.snapshot(9).into_iter().map(|captured| {
            let frame = captured.frame();
            format!("{:?} {} {:?}", frame.dir, frame.summary, frame.publish.unwrap().text)
        });
        let expected = ["Tx PUBLISH t · QoS 2 Some(\"on\")", "Rx PUBLISH t · QoS 0 Some(\"on\")"];
        assert_eq!(seen.collect::<Vec<_>>(), expected);
    });
}
