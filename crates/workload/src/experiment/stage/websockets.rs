//! The connections that `ws_connect` nodes have opened.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::future::join_all;
use wiretrial_base::Time;
use wiretrial_format::experiment::plan::{Destination, NodeIndex};
use wiretrial_host::Host;
use wiretrial_protocol::websocket::{self, Connection, Event, Handshake};

use super::Stage;
use crate::experiment::Result;
use crate::experiment::inbox::Inbox;
use crate::experiment::message::{Content, Message, Sender};

const NORMAL_CLOSURE: u16 = 1000;
/// At the end of a run, servers have this long to answer a close frame.
const PARTING_TIME: Time = Time::from_millis(100);

pub(in crate::experiment) struct WebSocket {
    pub connection: Connection,
    pub inbox: Rc<Inbox>,
}

#[derive(Default)]
pub(in crate::experiment) struct WebSockets(RefCell<BTreeMap<NodeIndex, Rc<WebSocket>>>);

impl WebSockets {
    pub(super) fn get(&self, node: NodeIndex) -> Option<Rc<WebSocket>> {
        self.0.borrow().get(&node).cloned()
    }

    /// Closes the node's former connection first.
    pub(in crate::experiment) async fn connect(
        &self,
        stage: &Stage,
        node: NodeIndex,
        handshake: &Handshake,
    ) -> Result<Rc<WebSocket>> {
        if let Some(former) = self.get(node) {
            former.connection.close(NORMAL_CLOSURE, "").await;
        }
        let url = &handshake.url;
        let server = Destination {
            host: url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
            port: url.port_or_known_default().unwrap_or_default(),
        };
        let inbox = Inbox::new(&stage.sequence, server.to_string());
        let (from, filled) = (Sender::Named(inbox.name.as_str().into()), inbox.clone());
        let listener = move |event| match event {
            Event::Message(message, frame) => {
                let content = Content::WebSocket(message);
                filled.deliver(Message { from: from.clone(), frame, content });
            }
            Event::Ended(cause) => filled.close(*cause),
        };
        let connection = websocket::connect(&stage.context, handshake, listener).await?;
        let websocket = Rc::new(WebSocket { connection, inbox });
        self.0.borrow_mut().insert(node, websocket.clone());
        Ok(websocket)
    }

    pub(super) async fn close(self, host: &Host) {
        let all = self.0.into_inner();
        let closing = all.values().map(|it| it.connection.close(NORMAL_CLOSURE, ""));
        host.timeout(PARTING_TIME, join_all(closing)).await;
    }
}
