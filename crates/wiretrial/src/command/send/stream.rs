//! `send tcp` and `send ws`, which may wait for an answer.

use std::cell::Cell;
use std::rc::Rc;

use clap::Args;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::sync::oneshot;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::{Matcher, hex};
use wiretrial_format::experiment::fields;
use wiretrial_protocol::websocket::{self, Event, Handshake, Message};
use wiretrial_protocol::{Context, Hearing, transport};
use wiretrial_report::number;
use wiretrial_workload::experiment::codes::wait_timeout;

use super::output::PeerOutput;
use super::parts::{Content, Expectation, Headers, Trust, timeout};
use super::{Fault, argument, tell, tell_sent};
use crate::console::Console;

const NORMAL_CLOSURE: u16 = 1000;

#[derive(Args)]
pub(crate) struct Tcp {
    /// HOST:PORT
    #[arg(value_name = "DEST")]
    destination: String,

    #[command(flatten)]
    talk: Talk,
}

#[derive(Args)]
pub(crate) struct Ws {
    /// ws or wss
    url: String,

    #[command(flatten)]
    talk: Talk,

    #[command(flatten)]
    headers: Headers,

    /// Offer a subprotocol; may be repeated
    #[arg(long = "protocol", value_name = "NAME")]
    protocols: Vec<String>,

    #[command(flatten)]
    trust: Trust,
}

#[derive(Args)]
struct Talk {
    #[command(flatten)]
    content: Content,

    #[command(flatten)]
    expectation: Expectation,

    /// For connecting, and again for the answer: milliseconds, or such as 5s
    #[arg(long, value_name = "MS", default_value = "2000", value_parser = timeout)]
    timeout: Time,
}

impl Tcp {
    pub(super) async fn send(&self, context: &Context, console: &Console) -> Result<(), Fault> {
        let (host, Talk { content, expectation, timeout }) = (&context.host, &self.talk);
        let destination = argument("DEST", fields::destination(&self.destination))?;
        let (payload, matcher) = (content.bytes()?.unwrap_or_default(), expectation.matcher()?);
        let broken = |error| transport::problem(&error, &destination);
        let sending = async {
            let mut stream = transport::connect(host, &destination).await?;
            stream.write_all(&payload).await.map_err(broken)?;
            Ok(stream)
        };
        let late = || Err(transport::codes::transport_timeout(&destination));
        let stream = host.timeout(*timeout, sending).await.unwrap_or_else(late)?;
        tell_sent(console, "tcp", &destination.to_string(), payload.len());

        let Some(matcher) = matcher else { return Ok(()) };
        let (start, mut hearing) = (host.now(), Hearing::new(stream, &context.secrets));
        let found = host.timeout(*timeout, hearing.read_match(&matcher)).await;
        let answer = hearing.heard;
        let others = u64::from(!answer.is_empty());
        found.ok_or_else(|| self.talk.silence(others, &destination))?.map_err(broken)?;
        show_answer(&answer, &answer, host.now() - start, console);
        Ok(())
    }
}

impl Ws {
    pub(super) async fn send(&self, context: &Context, console: &Console) -> Result<(), Fault> {
        let (host, Talk { content, expectation, timeout }) = (&context.host, &self.talk);
        let protocols = self.protocols.iter().map(|name| fields::ws_protocol(name));
        let handshake = Handshake {
            url: argument("URL", fields::ws_url(&self.url))?,
            headers: self.headers.fields()?,
            protocols: argument("--protocol", protocols.collect())?,
            timeout: *timeout,
            tls: self.trust.tls()?,
        };
        let text = content.text.clone().map(Message::Text);
        let (message, matcher) =
            (text.or(content.bytes()?.map(Message::Binary)), expectation.matcher()?);
        let (waits, others) = (matcher.is_some(), Rc::new(Cell::new(0)));
        let (listener, answer) = first_match(matcher.unwrap_or_default(), others.clone());

        let connection = websocket::connect(context, &handshake, listener).await?;
        let (start, url) = (host.now(), connection.url().as_str());
        if let Some(message) = &message {
            connection.send(message).await?;
        }
        tell_sent(console, "ws", url, message.map_or(0, |it| it.bytes().len()));
        if waits {
            let answer = host.timeout(*timeout, answer).await.and_then(Result::ok);
            let answer = answer.ok_or_else(|| self.talk.silence(others.get(), &url))??;
            let line = match &answer {
                Message::Text(text) => format!("{text}\n"),
                Message::Binary(bytes) => hex::show_up_to(bytes, bytes.len()) + "\n",
            };
            show_answer(answer.bytes(), line.as_bytes(), host.now() - start, console);
        }
        connection.close(NORMAL_CLOSURE, "").await;
        Ok(())
    }
}

/// A connection's listener, and where it puts the first match or the reason why none will come.
/// It counts the `others`.
fn first_match(
    matcher: Matcher,
    others: Rc<Cell<u64>>,
) -> (impl FnMut(Event), oneshot::Receiver<Result<Message, Diagnostic>>) {
    let (sender, receiver) = oneshot::channel();
    let mut sender = Some(sender);
    let listener = move |event| {
        let outcome = match event {
            Event::Message(message, _) if matcher.find(message.bytes()).is_some() => Ok(message),
            Event::Message(..) => return others.update(|others| others + 1),
            Event::Ended(problem) => Err(*problem),
        };
        sender.take().and_then(|sender| sender.send(outcome).ok());
    };
    (listener, receiver)
}

impl Talk {
    fn silence(&self, others: u64, peer: &dyn std::fmt::Display) -> Diagnostic {
        wait_timeout(self.timeout.as_millis(), others, peer)
            .with_help("`--timeout` allows more time")
    }
}

/// `printed` is the form in which people get it.
fn show_answer(answer: &[u8], printed: &[u8], after: Time, console: &Console) {
    if !console.json {
        PeerOutput::new(console).write(printed);
    }
    let line = json!({
        "type": "reply",
        "text": String::from_utf8_lossy(answer),
        "hex": hex::show(answer),
        "bytes": answer.len(),
        "ms": after.as_millis(),
    });
    let size = number::bytes(answer.len() as u64);
    tell(console, line, &format!("received {size} after {}", number::time(after)));
}
