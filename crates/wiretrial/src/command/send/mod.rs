//! `wiretrial send`: one message, without a file.
//!
//! Arguments are judged by the rules of an experiment's fields, but are never templates.

mod datagram;
mod http;
mod mqtt;
mod output;
mod parts;
mod stream;

use clap::Subcommand;
use serde_json::{Value as Json, json};
use wiretrial_base::Diagnostic;
use wiretrial_protocol::{Context, transport};
use wiretrial_report::{Tone, number};
use wiretrial_runner::{Error, on_this_machine};

use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;

#[derive(Subcommand)]
pub(crate) enum Send {
    /// Send an OSC message
    Osc(datagram::Osc),
    /// Send a UDP datagram
    Udp(datagram::Udp),
    /// Send on a new TCP connection, and print the answer if one is awaited
    Tcp(stream::Tcp),
    /// Make an HTTP request, and print the response's body
    Http(Box<http::Http>),
    /// Send a WebSocket message, and print the answer if one is awaited
    Ws(Box<stream::Ws>),
    /// Publish an MQTT message
    Mqtt(mqtt::Mqtt),
}

/// Why a send did not succeed.
enum Fault {
    /// The call is wrong, so nothing was sent.
    Call(Error),
    Exchange(Diagnostic),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Call(error)
    }
}

impl From<Diagnostic> for Fault {
    fn from(problem: Diagnostic) -> Self {
        Self::Exchange(problem)
    }
}

/// A value that was parsed from the argument `name`.
fn argument<T>(name: &str, parsed: Result<T, Diagnostic>) -> Result<T, Error> {
    parsed.map_err(|problem| Diagnostic { path: Some(format!("in {name}")), ..problem }.into())
}

impl Send {
    pub(crate) fn execute(&self, console: &Console) -> Outcome {
        let outcome = on_this_machine(async |host| {
            let context = &Context::new(host, "send");
            match self {
                Self::Osc(osc) => osc.send(context, console).await,
                Self::Udp(udp) => udp.send(context, console).await,
                Self::Tcp(tcp) => tcp.send(context, console).await,
                Self::Http(http) => http.send(context, console).await,
                Self::Ws(ws) => ws.send(context, console).await,
                Self::Mqtt(mqtt) => mqtt.send(context, console).await,
            }
        });
        match outcome? {
            Ok(()) => Ok(Exit::Passed),
            Err(Fault::Call(error)) => Err(error),
            Err(Fault::Exchange(it)) if transport::is_local(&it) => Err(Error::Machine(it)),
            Err(Fault::Exchange(problem)) => Ok(console.fail_with(Exit::Failed, &[problem])),
        }
    }
}

/// Says what happened: as `line` to a program, or in `words` beside the command's result.
fn tell(console: &Console, line: Json, words: &str) {
    if console.json {
        console.emit_json(&line);
    }
    console.tell(&(Tone::Faint.paint(words) + "\n"));
}

fn tell_sent(console: &Console, protocol: &str, target: &str, bytes: usize) {
    let line = json!({ "type": "sent", "protocol": protocol, "target": target, "bytes": bytes });
    tell(console, line, &format!("sent {} to {target}", number::bytes(bytes as u64)));
}
