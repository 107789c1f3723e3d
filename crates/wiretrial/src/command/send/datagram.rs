//! `send osc` and `send udp`.

use clap::Args;
use wiretrial_format::experiment::fields;
use wiretrial_protocol::{Context, osc, transport};

use super::parts::Content;
use super::{Fault, argument, tell_sent};
use crate::console::Console;

#[derive(Args)]
#[command(after_help = "Example:\n  wiretrial send osc 127.0.0.1:9000 /fader 3 f:0.5 s:main T")]
pub(crate) struct Osc {
    /// HOST:PORT, or several with commas between them
    #[arg(value_name = "DEST")]
    destinations: String,

    /// Such as /fader
    address: String,

    /// A number or a word; T, F or N for true, false or nil; or a value after its type: i: h: f:
    /// d: s: or b: (hex)
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    arguments: Vec<String>,
}

#[derive(Args)]
#[command(mut_group("Content", |group| group.required(true)))]
pub(crate) struct Udp {
    /// HOST:PORT, or several with commas between them
    #[arg(value_name = "DEST")]
    destinations: String,

    #[command(flatten)]
    content: Content,
}

impl Osc {
    pub(super) async fn send(&self, context: &Context, console: &Console) -> Result<(), Fault> {
        let address = argument("ADDRESS", fields::osc_address(&self.address))?;
        let values = self.arguments.iter().map(|text| fields::osc_argument(text));
        let values: Vec<_> = argument("ARG", values.collect())?;
        let datagram = osc::encode(&osc::Message::new(address, values));
        send("osc", &self.destinations, &datagram, context, console).await
    }
}

impl Udp {
    pub(super) async fn send(&self, context: &Context, console: &Console) -> Result<(), Fault> {
        let datagram = self.content.bytes()?.unwrap_or_default();
        send("udp", &self.destinations, &datagram, context, console).await
    }
}

async fn send(
    protocol: &str,
    destinations: &str,
    datagram: &[u8],
    Context { host, .. }: &Context,
    console: &Console,
) -> Result<(), Fault> {
    argument("the message", fields::datagram(datagram))?;
    for destination in argument("DEST", fields::destinations(destinations))? {
        let address = transport::resolve(host, &destination).await?;
        let sent = async { host.connect_udp(address)?.send(datagram).await };
        sent.await.map_err(|error| transport::problem(&error, &destination))?;
        tell_sent(console, protocol, &destination.to_string(), datagram.len());
    }
    Ok(())
}
