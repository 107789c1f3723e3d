//! The broker's rules, byte by byte.

use wiretrial_base::{Place, Time};
use wiretrial_expr::{Late, Matcher, Mode, Template, TopicFilter};
use wiretrial_format::experiment::plan::{
    Delay, Fault, MqttRule, MqttService, MqttVersion, Outage, Publication, Retained,
};
use wiretrial_protocol::Context;
use wiretrial_protocol::mqtt::{self, Broker};

use super::wire::*;
use super::{broker_on_b, listen, message, open, open_plain};
use crate::rig::{Rig, ms};

/// Clean session and a will of QoS 0.
const WITH_WILL: u8 = 0b110;

fn rule(filter: &str, regex: &str, reply: Option<[&str; 2]>, delay: Time) -> MqttRule {
    let late = |text| Late::text(Template::parse(text).unwrap(), Place::default());
    let reply = reply.map(|texts| texts.map(late));
    MqttRule {
        filter: TopicFilter::parse(filter).unwrap(),
        matcher: Matcher::new(Mode::Regex, regex).unwrap(),
        reply: reply.map(|[topic, payload]| Publication { topic, payload, qos: 1, retain: false }),
        delay: Delay { fixed: delay, ..Delay::default() },
    }
}

/// A client of version 5, with the properties of its CONNECT and its subscription's options.
async fn subscriber_5(context: &Context, properties: &[u8], options: u8) -> Wire {
    let length = [properties.len() as u8];
    let connect = packet(0x10, &[&text("MQTT"), &[5, 2, 0, 0], &length, properties, &text("")]);
    let mut wire = Wire::open(context, &connect).await;
    assert_eq!(wire.next().await.unwrap()[2..4], [0, 0]);
    wire.send(&packet(0x82, &[&[0, 1, 0], &text("t"), &[options]])).await;
    wire.expect(&[&[0x90, 4, 0, 1, 0, options & 3]]).await;
    wire
}

#[test]
fn a_message_comes_once_at_the_lower_of_the_two_qos_until_it_is_unsubscribed() {
    Rig::default().run(async |a, b| {
        let _broker = open_plain(&b);
        let mut overlapping = Wire::subscriber(&a, "#", 0).await;
        overlapping.subscribe("a/+", 1).await;
        let mut plain =
            [Wire::subscriber(&a, "a/#", 0).await, Wire::subscriber(&a, "+/b", 0).await];
        let mut system = Wire::subscriber(&a, "$SYS/#", 2).await;

        let mut publisher = Wire::client(&a).await;
        let twice = [publish(0b0100, 7, "a/b", "1"), publish(0b1100, 7, "a/b", "1")].concat();
        publisher
            .send(&[&twice, &[0x62, 2, 0, 7][..], &publish(4, 7, "$SYS/b", "2")].concat())
            .await;
        assert_eq!(publisher.rest().await, [0x50, 0x50, 0x70, 0x50].map(|kind| [kind, 2, 0, 7]));
        assert_eq!(overlapping.rest().await, [publish(2, 1, "a/b", "1")]);
        for subscriber in &mut plain {
            assert_eq!(subscriber.rest().await, [publish(0, 0, "a/b", "1")]);
        }
        system.send(&[0x50, 2, 0, 1]).await;
        system.expect(&[&publish(4, 1, "$SYS/b", "2"), &[0x62, 2, 0, 1]]).await;

        overlapping.send(&packet(0xa2, &[&[0, 2], &text("a/+")])).await;
        overlapping.expect(&[&[0xb0, 2, 0, 2]]).await;
        publisher.send(&publish(2, 8, "a/b", "3")).await;
        assert_eq!(overlapping.rest().await, [publish(0, 0, "a/b", "3")]);
    });
}

#[test]
fn retained_messages_are_replayed_replaced_and_cleared() {
    Rig::default().run(async |a, b| {
        let held = |topic: &str| Retained { topic: topic.into(), payload: "0".into(), qos: 1 };
        let retained = ["r/1", "r/2", "r/3", "other"].map(held).into();
        let _broker = open(&b, MqttService { retained, ..MqttService::default() }, None);
        let mut early = Wire::subscriber(&a, "r/2", 0).await;
        early.send(&[publish(1, 0, "r/2", "new"), publish(1, 0, "r/3", "")].concat()).await;
        assert_eq!(early.rest().await, [publish(1, 0, "r/2", "0"), publish(0, 0, "r/2", "new")]);
        let replayed = Wire::subscriber(&a, "r/+", 2).await.rest().await;
        assert_eq!(replayed, [publish(3, 1, "r/1", "0"), publish(1, 0, "r/2", "new")]);
    });
}

#[test]
fn a_will_follows_every_end_but_a_disconnect() {
    Rig::default().run(async |a, b| {
        let _broker = open_plain(&b);
        let mut mourner = Wire::subscriber(&a, "will", 0).await;
        let client = async |id, keep_alive| {
            Wire::accepted(&a, &connect(WITH_WILL, keep_alive, &[id, "will", id])).await
        };
        client("polite", 0).await.send(DISCONNECT).await;
        drop(client("gone", 0).await);
        client("rude", 0).await.send(ACCEPTED).await;
        let mut first = client("twin", 0).await;
        let _second = client("twin", 0).await;
        assert_eq!(first.next().await, None);
        let wills = ["gone", "rude", "twin"].map(|id| publish(0, 0, "will", id));
        assert_eq!(mourner.rest().await, wills);

        let mut silent = client("silent", 2).await;
        a.host.sleep(ms(2500)).await;
        silent.send(PINGREQ).await;
        silent.expect(&[PINGRESP]).await;
        let last_heard = a.host.now();
        mourner.expect(&[&publish(0, 0, "will", "silent")]).await;
        assert_eq!((silent.next().await, a.host.now() - last_heard), (None, ms(3000)));
    });
}

#[test]
fn only_the_right_login_is_let_in() {
    Rig::default().run(async |a, b| {
        let login = |name: &str, password: &str| Some((name.to_owned(), password.to_owned()));
        let broker = open(&b, MqttService { login: login("u", "p"), ..Default::default() }, None);
        for version in [MqttVersion::V4, MqttVersion::V5] {
            let client = |login| Broker { login, version, ..broker_on_b() };
            for wrong in [None, login("u", ""), login("u", "P"), login("v", "p")] {
                let outcome = mqtt::publish(&a, &client(wrong), message("t", "", 0)).await;
                assert_eq!(outcome.unwrap_err().code, "mqtt.refused_credentials");
            }
            mqtt::publish(&a, &client(login("u", "p")), message("t", "", 0)).await.unwrap();
        }
        let counts = broker.counts();
        assert_eq!((counts.total, counts.failed, counts.unmatched), (10, 8, 2));
    });
}

#[test]
fn the_first_rule_that_matches_replies_and_no_rule_sees_a_reply() {
    Rig::default().run(async |a, b| {
        let fields = "{{request.json.n}} {{request.match}} {{request.qos}} {{request.retain}} \
                      {{request.client}} {{request.topic}} {{counter}}";
        let rules = vec![
            rule("ask/+", r"(\d+)", Some(["ask/{{request.levels[1]}}", fields]), ms(0)),
            rule("ask/#", "slow", Some(["late", "{{request.payload}}"]), ms(300)),
            rule("ask/#", "bad", Some(["t", "{{request.nothing}}"]), ms(0)),
            rule("ask/#", "", None, ms(0)),
        ];
        let broker = open(&b, MqttService { rules, ..MqttService::default() }, None);
        let mut client = Wire::accepted(&a, &connect(2, 0, &["me"])).await;
        client.subscribe("#", 0).await;

        let question = publish(0, 0, "ask/lamp", r#"{"n":42}"#);
        client.send(&question).await;
        let reply = publish(0, 0, "ask/lamp", "42 42 0 false me ask/lamp 1");
        assert_eq!(client.rest().await, [question, reply]);

        broker.set_extra_delay(ms(50));
        let (start, question) = (a.host.now(), publish(0, 0, "ask", "slow"));
        client.send(&question).await;
        client.expect(&[&question, &publish(0, 0, "late", "slow")]).await;
        assert_eq!(a.host.now() - start, ms(20 + 300 + 50));

        let unanswered = [("ask", "bad"), ("ask", "other"), ("tell", "1")];
        let unanswered = unanswered.map(|(topic, payload)| publish(0, 0, topic, payload));
        client.send(&unanswered.concat()).await;
        assert_eq!(client.rest().await, unanswered);
        let counts = broker.counts();
        assert_eq!((counts.total, counts.unmatched, counts.failed), (5, 1, 1));
        assert_eq!(counts.hits, [1, 1, 1, 1]);
    });
}

#[test]
fn an_outage_drops_clients_without_their_wills_and_turns_new_ones_away() {
    Rig::default().run(async |a, b| {
        let outage = Outage { up: ms(1000), down: ms(500), fault: Fault::Unavailable };
        let broker = open(&b, MqttService::default(), Some(outage));
        let with_retained_will = connect(WITH_WILL | 0x20, 0, &["id", "will", "x"]);
        let mut client = Wire::accepted(&a, &with_retained_will).await;
        client.send(&publish(1, 0, "kept", "1")).await;
        assert_eq!((client.next().await, a.host.now()), (None, ms(1010)));
        assert_eq!(Wire::open(&a, &with_retained_will).await.rest().await, [[0x20, 2, 0, 3]]);

        a.host.sleep_until(ms(1500)).await;
        let mut subscriber = Wire::subscriber(&a, "#", 0).await;
        assert_eq!(subscriber.rest().await, [publish(1, 0, "kept", "1")]);
        broker.hold_down(Some(Fault::Unavailable));
        assert_eq!(subscriber.next().await, None);
        let modern = Broker { version: MqttVersion::V5, ..broker_on_b() };
        let outcome = mqtt::publish(&a, &modern, message("t", "", 0)).await;
        assert_eq!(outcome.unwrap_err().code, "mqtt.refused_unavailable");
        assert_eq!((broker.counts().total, broker.counts().down), (3, 2));
    });
}

#[test]
fn version_5_keeps_properties_and_its_subscription_options() {
    Rig::default().run(async |a, b| {
        let _broker = open_plain(&b);
        let (no_local, retain_as_published, no_replay) = (4, 8, 0x20);
        let mut sender = subscriber_5(&a, &[], no_local).await;
        let mut faithful = subscriber_5(&a, &[], retain_as_published).await;
        let mut old = Wire::subscriber(&a, "t", 0).await;
        let mut small = subscriber_5(&a, &[0x27, 0, 0, 0, 16], 0).await;

        // It expires after 5 s, and has a response topic.
        let properties = [&[12, 0x02, 0, 0, 0, 5, 0x08][..], &text("back")].concat();
        let retained = packet(0x31, &[&text("t"), &properties, b"x"]);
        sender.send(&retained).await;
        assert_eq!(faithful.rest().await, [&retained[..]]);
        assert_eq!(old.rest().await, [publish(0, 0, "t", "x")]);
        assert!(sender.rest().await.is_empty() && small.rest().await.is_empty());

        assert_eq!(subscriber_5(&a, &[], 0).await.rest().await, [retained]);
        assert!(subscriber_5(&a, &[], no_replay).await.rest().await.is_empty());
        a.host.sleep(ms(5000)).await;
        assert!(subscriber_5(&a, &[], 0).await.rest().await.is_empty());
    });
}

#[test]
fn no_more_messages_are_in_flight_than_the_client_allows() {
    Rig::default().run(async |a, b| {
        let _broker = open_plain(&b);
        let mut subscriber = subscriber_5(&a, &[0x21, 0, 2], 1).await;
        let mut publisher = Wire::client(&a).await;
        publisher.send(&[1, 2, 3].map(|id| publish(2, id, "t", "")).concat()).await;
        let numbered = |id| packet(0x32, &[&text("t"), &[0, id, 0]]);
        assert_eq!(subscriber.rest().await, [numbered(1), numbered(2)]);
        subscriber.send(&[0x40, 2, 0, 1]).await;
        assert_eq!(subscriber.rest().await, [numbered(3)]);
    });
}

#[test]
fn our_client_and_our_broker_lose_and_repeat_nothing_on_a_bad_link() {
    Rig { link: "delay: 20ms, loss: 5%", ..Rig::default() }.run(async |a, b| {
        let broker = open_plain(&b);
        let client = |version| Broker { version, ..broker_on_b() };
        let heard = listen(&a, &client(MqttVersion::V5), "n", 2).await.unwrap();
        for number in 0..30 {
            let version = [MqttVersion::V4, MqttVersion::V5][usize::from(number % 2)];
            let payload = number.to_string();
            mqtt::publish(&a, &client(version), message("n", &payload, number % 3)).await.unwrap();
        }
        a.host.sleep(ms(5000)).await;
        let expected: Vec<_> = (0..30).map(|number| format!("n {number} {}", number % 3)).collect();
        assert_eq!(heard.messages.take(), expected);
        heard.subscription.close().await;
        a.host.sleep(ms(5000)).await;
        assert_eq!((heard.breakage.take(), broker.connections()), (None, 0));
    });
}
