//! `send mqtt`.

use clap::{Args, value_parser};
use wiretrial_format::experiment::fields;
use wiretrial_format::experiment::plan::MqttVersion;
use wiretrial_protocol::Context;
use wiretrial_protocol::mqtt::{Broker, Message, publish};

use super::parts::{Trust, login};
use super::{Fault, argument, tell_sent};
use crate::console::Console;

#[derive(Args)]
pub(crate) struct Mqtt {
    /// The broker; its port is 1883 unless given, or with TLS 8883
    #[arg(value_name = "HOST[:PORT]")]
    broker: String,

    /// Without wildcards
    topic: String,

    /// The message [default: an empty one]
    #[arg(default_value = "", hide_default_value = true, allow_negative_numbers = true)]
    payload: String,

    /// 0, 1 or 2
    #[arg(long, default_value_t = 0, value_parser = value_parser!(u8).range(..=2))]
    qos: u8,

    /// Have the broker keep it for later subscribers
    #[arg(long)]
    retain: bool,

    /// Log in
    #[arg(short, long, value_name = "USER:PASSWORD")]
    user: Option<String>,

    /// Speak MQTT 5, not 3.1.1
    #[arg(long)]
    v5: bool,

    /// Use TLS, as --ca also does
    #[arg(long)]
    tls: bool,

    #[command(flatten)]
    trust: Trust,
}

impl Mqtt {
    pub(super) async fn send(&self, context: &Context, console: &Console) -> Result<(), Fault> {
        let tls = (self.tls || self.trust.ca.is_some()).then(|| self.trust.tls()).transpose()?;
        let port = if tls.is_some() { 8883 } else { 1883 };
        let address =
            fields::host(&self.broker, port).or_else(|_| fields::destination(&self.broker));
        let broker = Broker {
            login: self.user.as_deref().map(login),
            tls,
            version: if self.v5 { MqttVersion::V5 } else { MqttVersion::V4 },
            ..Broker::new(argument("HOST", address)?)
        };
        let (topic, payload) =
            (&argument("TOPIC", fields::topic(&self.topic))?, self.payload.as_bytes());
        publish(context, &broker, Message { topic, payload, qos: self.qos, retain: self.retain })
            .await?;
        tell_sent(console, "mqtt", &broker.address.to_string(), payload.len());
        Ok(())
    }
}
