//! An MQTT client for versions 3.1.1 and 5, on TCP or TLS.
//!
//! Every connection is a clean session under a new client id. None is made again when it breaks,
//! since what was missed meanwhile would go unnoticed.

pub(crate) mod codec;
pub mod codes;
mod connection;
mod publish;
pub(crate) mod receipts;
mod subscription;

use std::fmt::Display;

pub use publish::publish;
pub use subscription::Subscription;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::Filling;
use wiretrial_format::experiment::plan::{self, Destination, MqttVersion, Tls};
use wiretrial_record::experiment::Publish;

/// For a whole publish, or for making a subscription.
const TIME_LIMIT: Time = Time::from_secs(15);

/// A broker, and how to speak to it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Broker {
    pub address: Destination,
    /// A user name and a password.
    pub login: Option<(String, String)>,
    /// `None` for plain TCP.
    pub tls: Option<Tls>,
    pub version: MqttVersion,
    /// In seconds; 0 turns it off. A broker that has gone is noticed within twice this.
    pub keep_alive_s: u16,
}

impl Broker {
    /// Version 3.1.1 on plain TCP, without a login.
    pub fn new(address: Destination) -> Self {
        Self { address, login: None, tls: None, version: MqttVersion::V4, keep_alive_s: 30 }
    }

    pub fn fill(plan: &plan::Broker, filling: &mut Filling) -> Result<Self, Diagnostic> {
        let mut broker = Self::new(plan.address.fill(filling)?.into_owned());
        if let Some(plan::Login { username, password }) = &plan.login {
            broker.login =
                Some((username.fill(filling)?.into_owned(), password.fill(filling)?.into_owned()));
        }
        Ok(Self { tls: plan.tls.clone(), version: plan.version, ..broker })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    pub topic: &'a str,
    pub payload: &'a [u8],
    /// 0, 1 or 2.
    pub qos: u8,
    pub retain: bool,
}

impl Message<'_> {
    /// As a frame holds it.
    pub(crate) fn to_record(self, broker: &dyn Display) -> Publish {
        let Self { topic, payload, qos, retain } = self;
        let text = str::from_utf8(payload).ok().map(str::to_owned);
        Publish { broker: broker.to_string(), topic: topic.to_owned(), qos, retain, text }
    }
}
