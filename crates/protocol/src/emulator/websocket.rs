//! The WebSocket emulator. It takes a handshake on any path, and the first subprotocol offered.

use std::collections::VecDeque;
use std::future::pending;
use std::net::SocketAddr;
use std::rc::Rc;

use futures_util::{SinkExt, StreamExt};
use tokio::io::AsyncWriteExt;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::plan::Dialogue;
use wiretrial_host::{TcpListener, TcpStream};

use super::codes;
use super::connections::{accept_between_outages, is_turned_away};
use super::core::Core;
use super::dialogue::Speaker;
use super::http::HEAD_TIME;
use super::link::{LINGER, READ_AHEAD};
use super::note::Note;
use crate::http::wire::{HeadReader, RequestHead, write_field};

const LONGEST_MESSAGE: usize = 16 << 20;
/// Each connection holds this much for as long as it is open.
const READ_BUFFER: usize = 4 << 10;

const REFUSAL: &[u8] = b"HTTP/1.1 426 Upgrade Required\r\nUpgrade: websocket\r\n\
    Sec-WebSocket-Version: 13\r\nConnection: Upgrade, close\r\nContent-Length: 0\r\n\r\n";

pub(super) async fn serve(core: Rc<Core>, listener: TcpListener, dialogue: Dialogue) {
    let speaker = Speaker::new(core.clone(), dialogue);
    accept_between_outages(&core, listener, |stream, from| run(speaker.clone(), stream, from))
        .await;
}

async fn run(speaker: Rc<Speaker>, mut stream: TcpStream, from: SocketAddr) {
    let (core, host) = (&speaker.core, speaker.core.host());
    if is_turned_away(core, from) {
        return;
    }
    let Some(Some(opening)) = host.timeout(HEAD_TIME, read_opening(&stream)).await else { return };
    let Opening { acceptance, early } = match opening {
        Ok(opening) => opening,
        Err(problem) => {
            reject(core, from, problem);
            return stream.write_all(REFUSAL).await.unwrap_or(());
        }
    };
    if stream.write_all(&acceptance).await.is_err() {
        return;
    }
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER)
        .write_buffer_size(0)
        // Without a limit, pongs pile up for a client that pings and never reads.
        .max_write_buffer_size(LONGEST_MESSAGE + READ_BUFFER)
        .max_message_size(Some(LONGEST_MESSAGE))
        .max_frame_size(Some(LONGEST_MESSAGE));
    let socket = WebSocketStream::from_partially_read(stream, early, Role::Server, Some(config));
    let (socket, unread) = (socket.await, VecDeque::new());
    let mut session = Session { speaker: &speaker, socket, from, unread };
    let code = match session.converse().await {
        Ok(()) => CloseCode::Normal,
        Err(Error::Capacity(_)) => {
            reject(core, from, codes::emulator_request_too_large("16 MiB"));
            CloseCode::Size
        }
        Err(Error::Protocol(ProtocolError::ResetWithoutClosingHandshake)) => return,
        Err(Error::Protocol(ProtocolError::SendAfterClosing)) => return,
        Err(error @ (Error::Protocol(_) | Error::Utf8(_))) => {
            reject(core, from, codes::emulator_request_invalid(&error));
            if let Error::Utf8(_) = error { CloseCode::Invalid } else { CloseCode::Protocol }
        }
        Err(_) => return,
    };
    host.timeout(LINGER, session.close(code)).await;
}

fn reject(core: &Core, from: SocketAddr, problem: Diagnostic) {
    core.count_unreadable();
    core.tell(from, || Note { error: Some(problem), ..Note::default() });
}

struct Opening {
    /// Our half of the handshake.
    acceptance: Vec<u8>,
    /// What the client sent behind its half.
    early: Vec<u8>,
}

/// `None` if the client leaves first.
async fn read_opening(stream: &TcpStream) -> Option<Result<Opening, Diagnostic>> {
    let mut heads = HeadReader::default();
    loop {
        let read = |mut input: &[u8]| {
            (!input.is_empty()).then(|| {
                let head = heads.request(&mut input).map_err(codes::emulator_request_invalid)?;
                let Some(head) = head else { return Ok(None) };
                let acceptance = acceptance(&head).ok_or_else(|| {
                    codes::emulator_request_invalid("it does not ask for WebSocket, version 13")
                })?;
                Ok(Some(Opening { acceptance, early: input.to_vec() }))
            })
        };
        if let Some(opening) = stream.read_with(read).await.ok()??.transpose() {
            return Some(opening);
        }
    }
}

/// By RFC 6455, section 4.2.
fn acceptance(head: &RequestHead) -> Option<Vec<u8>> {
    let fields = head.fields;
    let is_upgrade = head.method == "GET"
        && !head.is_http_10
        && fields.has_token("upgrade", "websocket")
        && fields.has_token("connection", "upgrade")
        && fields.has_token("sec-websocket-version", "13");
    let key = fields.get("sec-websocket-key").filter(|_| is_upgrade)?;
    let mut out = b"HTTP/1.1 101 Switching Protocols\r\n".to_vec();
    write_field(&mut out, "Upgrade", "websocket");
    write_field(&mut out, "Connection", "Upgrade");
    write_field(&mut out, "Sec-WebSocket-Accept", derive_accept_key(key));
    if let Some(protocol) = fields.items("sec-websocket-protocol").next() {
        write_field(&mut out, "Sec-WebSocket-Protocol", protocol);
    }
    out.extend_from_slice(b"\r\n");
    Some(out)
}

struct Session<'a> {
    speaker: &'a Speaker,
    socket: WebSocketStream<TcpStream>,
    from: SocketAddr,
    /// What came while an answer was held back.
    unread: VecDeque<Message>,
}

impl Session<'_> {
    /// Returns when a rule closes the connection.
    async fn converse(&mut self) -> Result<(), Error> {
        let speaker = self.speaker;
        if let Some(greeting) = speaker.greeting(self.from) {
            self.socket.send(Message::text(greeting)).await?;
        }
        loop {
            let message = match self.unread.pop_front() {
                Some(message) => message,
                None => self.receive().await?,
            };
            let kind = if message.is_text() { "text" } else { "binary" };
            let answer = speaker.answer(&message.into_data(), Some(kind), self.from);
            if answer.delay > Time::ZERO
                && let Some(error) =
                    speaker.core.host().timeout(answer.delay, self.read_ahead()).await
            {
                return Err(error);
            }
            if let Some(reply) = answer.reply {
                let reply = match answer.is_text {
                    true => Message::text(String::from_utf8_lossy(&reply).into_owned()),
                    false => Message::binary(reply.into_owned()),
                };
                self.socket.send(reply).await?;
            }
            if answer.closes {
                return Ok(());
            }
        }
    }

    /// The next message with data. The library answers pings and a close on the way.
    async fn receive(&mut self) -> Result<Message, Error> {
        loop {
            let message = self.socket.next().await.ok_or(Error::ConnectionClosed)??;
            if message.is_text() || message.is_binary() {
                return Ok(message);
            }
        }
    }

    /// Goes on reading for as long as there is room, and returns only if the connection ends.
    async fn read_ahead(&mut self) -> Error {
        let size = |message: &Message| message.len() + size_of::<Message>();
        let mut kept: usize = self.unread.iter().map(size).sum();
        while kept < READ_AHEAD {
            match self.receive().await {
                Ok(message) => {
                    kept += size(&message);
                    self.unread.push_back(message);
                }
                Err(error) => return error,
            }
        }
        pending().await
    }

    async fn close(&mut self, code: CloseCode) -> std::io::Result<()> {
        if self.socket.close(Some(CloseFrame { code, reason: "".into() })).await.is_ok() {
            while self.receive().await.is_ok() {}
        }
        // Closing with bytes unread would reset the connection, which can destroy the close frame.
        let stream = self.socket.get_ref();
        stream.finish()?;
        while stream.discard(u64::MAX).await? > 0 {}
        Ok(())
    }
}
