//! The WebSocket client.

mod python;
mod scripted;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use wiretrial_base::Diagnostic;
use wiretrial_protocol::Context;
use wiretrial_protocol::websocket::{self, Connection, Event, Handshake, Message};

use crate::rig::ms;

fn handshake(url: &str, protocols: &[&str]) -> Handshake {
    Handshake {
        url: url.parse().unwrap(),
        headers: Vec::new(),
        protocols: protocols.iter().map(|&name| name.to_owned()).collect(),
        timeout: ms(30_000),
        tls: Default::default(),
    }
}

struct Events(UnboundedReceiver<Event>);

impl Events {
    async fn next(&mut self) -> Result<Message, Diagnostic> {
        match self.0.recv().await.unwrap() {
            Event::Message(message, _) => Ok(message),
            Event::Ended(problem) => Err(*problem),
        }
    }
}

async fn open(context: &Context, to: &Handshake) -> Result<(Connection, Events), Diagnostic> {
    let (sender, receiver) = unbounded_channel();
    let connection = websocket::connect(context, to, move |event| drop(sender.send(event))).await?;
    Ok((connection, Events(receiver)))
}

fn text(text: &str) -> Message {
    Message::Text(text.to_owned())
}
