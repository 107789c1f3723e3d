//! Our client against Mosquitto, and our broker against its clients.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use wiretrial_format::experiment::plan::{MqttService, MqttVersion, Tls};
use wiretrial_protocol::Context;
use wiretrial_protocol::mqtt::{self, Broker, Message};

use super::{listen, message, open};
use crate::certificates::Certificates;
use crate::peers::{Peer, free_port, on_this_machine, program};
use crate::rig::{destination, ms};

const VERSIONS: [MqttVersion; 2] = [MqttVersion::V4, MqttVersion::V5];

/// Mosquitto with `settings`, which may name files in `folder`.
async fn start(context: &Context, folder: &Path, settings: &str) -> Option<(Peer, Broker)> {
    let (mut mosquitto, port) = (program("mosquitto")?, free_port(&context.host));
    // Started by root, it would become a user who cannot read the folder.
    let settings = format!("user root\nlistener {port} 127.0.0.1\n{settings}\n");
    fs::write(folder.join("conf"), settings).unwrap();
    mosquitto.args(["-c", "conf"]).current_dir(folder);
    let peer = Peer::serving(&context.host, &mut mosquitto, port).await;
    Some((peer, Broker::new(destination("localhost", port))))
}

async fn run(context: &Context, command: &mut Command, words: &str) -> Result<String, String> {
    Peer::start(&context.host, command.args(words.split(' '))).finish().await
}

async fn carries_every_qos(context: &Context, broker: &Broker) {
    for version in VERSIONS {
        let broker = Broker { version, ..broker.clone() };
        let old = Message { retain: true, ..message("t/old", "replayed", 1) };
        mqtt::publish(context, &broker, old).await.unwrap();
        let heard = listen(context, &broker, "t/+", 2).await.unwrap();
        let long = "x".repeat(300_000);
        for (payload, qos) in [("é", 0), ("", 1), (&long, 2)] {
            mqtt::publish(context, &broker, message("t/new", payload, qos)).await.unwrap();
        }
        while heard.messages.borrow().len() < 3 {
            assert_eq!(heard.breakage.take(), None);
            context.host.sleep(ms(5)).await;
        }
        heard.subscription.close().await;
        let expected = [r"t/new \xc3\xa9 0", "t/new  1", &format!("t/new {long} 2")];
        assert!(heard.messages.take() == expected);
    }
}

#[test]
fn our_client_logs_in_to_mosquitto_in_both_versions() {
    on_this_machine(async |context| {
        let (folder, mut passwd) = (TempDir::new().unwrap(), program("mosquitto_passwd")?);
        run(&context, passwd.current_dir(&folder), "-c -b logins ann s3cret").await.unwrap();
        fs::write(folder.path().join("rights"), "user ann\ntopic t/#\n").unwrap();
        let settings = "password_file logins\nacl_file rights";
        let (_mosquitto, broker) = start(&context, folder.path(), settings).await?;
        let login = |password: &str, version| Broker {
            login: Some(("ann".into(), password.into())),
            version,
            ..broker.clone()
        };
        carries_every_qos(&context, &login("s3cret", MqttVersion::V4)).await;

        let forbidden = (login("s3cret", MqttVersion::V5), "other");
        let strangers = VERSIONS.map(|version| (login("wrong", version), "t/x"));
        for (broker, topic) in strangers.into_iter().chain([forbidden]) {
            let outcome = mqtt::publish(&context, &broker, message(topic, "", 1)).await;
            assert_eq!(outcome.unwrap_err().code, "mqtt.refused_not_authorized");
        }
        Some(())
    });
}

#[test]
fn our_client_speaks_tls_to_mosquitto_if_it_trusts_it() {
    on_this_machine(async |context| {
        let certificates = Certificates::make()?;
        let settings = "allow_anonymous true\ncertfile server.pem\nkeyfile server.key";
        let (_mosquitto, plain) = start(&context, certificates.folder(), settings).await?;
        let trusting = Broker { tls: Some(certificates.trusting("ca.pem")), ..plain.clone() };
        carries_every_qos(&context, &trusting).await;

        let wary = Broker { tls: Some(Tls::default()), ..plain };
        let outcome = mqtt::publish(&context, &wary, message("t", "", 0)).await;
        assert_eq!(outcome.unwrap_err().code, "transport.tls");
        Some(())
    });
}

#[test]
fn mosquittos_clients_talk_through_our_broker_in_every_version() {
    on_this_machine(async |context| {
        let login = Some(("ann".into(), "s3cret".into()));
        let broker = open(&context, MqttService { login, ..MqttService::default() }, None);
        for (ours, theirs) in [("31", "5"), ("311", "311"), ("5", "31")] {
            let port = broker.address().port();
            let common = |version| format!("-h 127.0.0.1 -p {port} -V {version} -u ann -P s3cret");
            let publish = async |words: &str| {
                let words = format!("{} {words}", common(theirs));
                Some(run(&context, &mut program("mosquitto_pub")?, &words).await)
            };
            let subscriber = |words: &str| {
                let words = format!("{} {words}", common(ours));
                Some(Peer::start(&context.host, program("mosquitto_sub")?.args(words.split(' '))))
            };
            publish("-t t/kept -m old -r -q 1").await?.unwrap();
            let mut listener = subscriber("-t t/# -q 2 -C 5 -F %t,%p,%q,%r")?;
            let mut mortal = subscriber("-t t/kept --will-topic t/will --will-payload bye")?;
            listener.printed("old").await;
            mortal.printed("old").await;
            for qos in 0..3 {
                publish(&format!("-t t/{qos} -m new -q {qos}")).await?.unwrap();
                listener.printed(&format!("t/{qos}")).await;
            }
            drop(mortal);
            let expected =
                "t/kept,old,1,1\nt/0,new,0,0\nt/1,new,1,0\nt/2,new,2,0\nt/will,bye,0,0\n";
            assert_eq!(listener.finish().await.unwrap(), expected);

            let refusal = publish("-P wrong -t t -m x").await?.unwrap_err().to_lowercase();
            assert!(refusal.contains("bad user name or password"), "{refusal}");
        }
        Some(())
    });
}

#[test]
fn a_burst_from_mosquitto_pub_reaches_mosquitto_sub_whole() {
    on_this_machine(async |context| {
        let broker = open(&context, MqttService::default(), None);
        let common = format!("-h 127.0.0.1 -p {} -t t", broker.address().port());
        run(&context, &mut program("mosquitto_pub")?, &format!("{common} -r -m ready"))
            .await
            .unwrap();
        let words = format!("{common} -C 20001 -F %l");
        let mut listener =
            Peer::start(&context.host, program("mosquitto_sub")?.args(words.split(' ')));
        listener.printed("5").await;
        let burst = format!("{common} --repeat 20000 -m {}", "x".repeat(1000));
        run(&context, &mut program("mosquitto_pub")?, &burst).await.unwrap();
        assert!(listener.finish().await.unwrap() == format!("5\n{}", "1000\n".repeat(20_000)));
        Some(())
    });
}
