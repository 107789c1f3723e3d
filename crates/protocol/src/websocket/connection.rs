//! An open connection: its owner writes, and a task of its own reads.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{self, Poll};

use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::sync::Mutex;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message as Frame};
use url::Url;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::plan::Destination;
use wiretrial_host::{Signal, Task};
use wiretrial_record::experiment::{Direction, Protocol};

use super::handshake::Upgraded;
use super::{Event, Message, codes};
use crate::http::Request;
use crate::inspector::{Sampler, Traffic};
use crate::transport::codes::transport_timeout;
use crate::{Context, tls};

/// The largest message, in either direction.
pub const MESSAGE_LIMIT: usize = 16 << 20;
const CLOSE_LIMIT: Time = Time::from_secs(2);
/// A message has this long to leave, or as long as the handshake had if that is more.
const LEAST_SEND_LIMIT: Time = Time::from_secs(10);

/// Close codes of RFC 6455, section 7.4.1.
const NORMAL: u16 = 1000;
const PROTOCOL_ERROR: u16 = 1002;
const NO_CODE: u16 = 1005;
const NO_CLOSE_FRAME: u16 = 1006;
const INVALID_TEXT: u16 = 1007;
const TOO_LARGE: u16 = 1009;

type Socket = WebSocketStream<tls::Stream>;

/// How a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Closed {
    pub by: Side,
    /// That of the first close frame: 1005 if it had none, and 1006 if there was no such frame.
    pub code: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Client,
    Server,
    /// The connection broke.
    Link,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Client => "client",
            Self::Server => "server",
            Self::Link => "link",
        })
    }
}

/// Dropping it sends a close frame if that needs no waiting, and closes the socket.
pub struct Connection {
    shared: Rc<Shared>,
    protocol: Option<String>,
    latency: Time,
    send_limit: Time,
    _reader: Task<()>,
}

struct Shared {
    context: Context,
    url: Url,
    target: Destination,
    local: String,
    /// Borrowed only for the length of a poll.
    socket: RefCell<Option<Socket>>,
    /// The socket wakes only one writer.
    turn_to_write: Mutex<()>,
    /// The code of our close frame.
    closing_with: Cell<Option<u16>>,
    end: OnceCell<(Closed, Diagnostic)>,
    has_ended: Signal,
    frames: Sampler,
}

impl Connection {
    pub(super) async fn start(
        context: &Context,
        request: &Request,
        Upgraded { stream, first_frames, protocol }: Upgraded,
        latency: Time,
        listener: impl FnMut(Event) + 'static,
    ) -> Self {
        let local = stream.tcp().address().map(|it| it.to_string()).unwrap_or_default();
        let config = WebSocketConfig::default()
            .read_buffer_size(16 << 10)
            .max_message_size(Some(MESSAGE_LIMIT))
            .max_frame_size(Some(MESSAGE_LIMIT))
            // Bounds the pongs that wait for a server which pings and does not read.
            .max_write_buffer_size(MESSAGE_LIMIT + (1 << 20));
        let socket = Socket::from_partially_read(stream, first_frames, Role::Client, Some(config));
        let shared = Rc::new(Shared {
            context: context.clone(),
            url: request.url().clone(),
            target: request.origin.destination.clone(),
            local,
            socket: RefCell::new(Some(socket.await)),
            turn_to_write: Mutex::new(()),
            closing_with: Cell::new(None),
            end: OnceCell::new(),
            has_ended: Signal::default(),
            frames: Sampler::new(200, Time::from_secs(1)),
        });
        let _reader = context.host.spawn(shared.clone().read(listener));
        let send_limit = request.timeout().max(LEAST_SEND_LIMIT);
        Self { shared, protocol, latency, send_limit, _reader }
    }

    /// Without the login that it may have had.
    pub fn url(&self) -> &Url {
        &self.shared.url
    }

    /// The subprotocol that the server chose.
    pub fn protocol(&self) -> Option<&str> {
        self.protocol.as_deref()
    }

    /// How long opening it took.
    pub fn latency(&self) -> Time {
        self.latency
    }

    /// Waits until the socket has taken all of `message`. Gives its number in the Inspector.
    pub async fn send(&self, message: &Message) -> Result<Option<u64>, Diagnostic> {
        let shared = &*self.shared;
        if message.bytes().len() > MESSAGE_LIMIT {
            return Err(codes::ws_message_too_large(MESSAGE_LIMIT));
        }
        let frame = match message {
            Message::Text(text) => Frame::text(text.as_str()),
            Message::Binary(bytes) => Frame::binary(bytes.clone()),
        };
        let write = shared.has_ended.unless_raised(shared.write(frame));
        let written =
            shared.context.host.timeout(self.send_limit, write).await.ok_or_else(|| {
                let limit = self.send_limit.as_millis();
                transport_timeout(&shared.target)
                    .with_detail(format!("the server did not take the message in {limit} ms"))
            })?;
        match (written, shared.end.get()) {
            (Some(Ok(())), _) => Ok(shared.capture(Direction::Tx, message)),
            (_, Some((_, problem))) => Err(problem.clone()),
            (_, None) => Err(shared.closed(shared.closing_with.get().unwrap_or(NO_CLOSE_FRAME))),
        }
    }

    /// Makes the close handshake, waiting 2 s at most, unless the connection has ended already.
    /// `reason` has up to 123 bytes.
    pub async fn close(&self, code: u16, reason: &str) -> Closed {
        let shared = &*self.shared;
        let handshake = shared.has_ended.unless_raised(async {
            // If the connection is broken, the reader finds that too.
            let _ = shared.write_close(code, reason).await;
            std::future::pending::<()>().await;
        });
        if shared.context.host.timeout(CLOSE_LIMIT, handshake).await.is_none() {
            shared.end_with(Closed { by: Side::Client, code }, shared.closed(code));
            shared.socket.take();
        }
        shared.end.get().map_or(Closed { by: Side::Client, code }, |(closed, _)| *closed)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.shared.end.get().is_none() {
            tokio::task::unconstrained(self.shared.write_close(NORMAL, "")).now_or_never();
        }
        self.shared.socket.take();
    }
}

impl Shared {
    async fn read(self: Rc<Self>, mut listener: impl FnMut(Event)) {
        let mut complaint = None;
        while let Some(frame) = self.has_ended.unless_raised(self.next_frame()).await {
            let message = match frame {
                Ok(Frame::Text(text)) => Message::Text(text.as_str().to_owned()),
                Ok(Frame::Binary(bytes)) => Message::Binary(bytes.into()),
                Ok(Frame::Close(frame)) => {
                    self.take_close(frame);
                    break;
                }
                Ok(_) => continue,
                Err(error) => {
                    complaint = self.take_error(error);
                    break;
                }
            };
            let number = self.capture(Direction::Rx, &message);
            listener(Event::Message(message, number));
        }
        if let Some((_, problem)) = self.end.get() {
            listener(Event::Ended(problem.clone().into()));
        }
        // Reading on sends our half of the close handshake, and lets the server close first.
        let farewell = async {
            if let Some(code) = complaint {
                let _ = self.write_close(code, "").await;
            }
            while self.next_frame().await.is_ok() {}
        };
        self.context.host.timeout(CLOSE_LIMIT, farewell).await;
        self.socket.take();
    }

    fn take_close(&self, frame: Option<CloseFrame>) {
        let closed = match self.closing_with.get() {
            Some(code) => Closed { by: Side::Client, code },
            None => Closed {
                by: Side::Server,
                code: frame.as_ref().map_or(NO_CODE, |it| it.code.into()),
            },
        };
        let detail = frame.map(|it| it.reason.to_string()).filter(|reason| !reason.is_empty());
        self.end_with(closed, Diagnostic { detail, ..self.closed(closed.code) });
    }

    /// Gives the code to close with, if the server is at fault.
    fn take_error(&self, error: Error) -> Option<u16> {
        let (problem, complaint) = match error {
            Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => {
                (self.closed(NO_CLOSE_FRAME), None)
            }
            Error::Capacity(_) => (codes::ws_message_too_large(MESSAGE_LIMIT), Some(TOO_LARGE)),
            Error::Protocol(_) => (codes::ws_protocol_error(&self.url), Some(PROTOCOL_ERROR)),
            Error::Utf8(_) => (codes::ws_protocol_error(&self.url), Some(INVALID_TEXT)),
            _ => (self.closed(NO_CLOSE_FRAME), None),
        };
        let closed = match self.closing_with.get().or(complaint) {
            Some(code) => Closed { by: Side::Client, code },
            None => Closed { by: Side::Link, code: NO_CLOSE_FRAME },
        };
        self.end_with(closed, problem.with_detail(error));
        complaint
    }

    fn closed(&self, code: u16) -> Diagnostic {
        codes::ws_closed(&self.url, code)
    }

    /// The first end is the one that counts.
    fn end_with(&self, closed: Closed, problem: Diagnostic) {
        self.end.get_or_init(|| (closed, problem));
        self.has_ended.raise();
    }

    async fn next_frame(&self) -> Result<Frame, Error> {
        self.with_socket(|socket, context| {
            socket.poll_next_unpin(context).map(|it| it.unwrap_or(Err(Error::ConnectionClosed)))
        })
        .await
    }

    async fn write_close(&self, code: u16, reason: &str) -> Result<(), Error> {
        self.closing_with.update(|earlier| earlier.or(Some(code)));
        self.write(Frame::Close(Some(CloseFrame { code: code.into(), reason: reason.into() })))
            .await
    }

    async fn write(&self, frame: Frame) -> Result<(), Error> {
        let _turn = self.turn_to_write.lock().await;
        self.with_socket(Socket::poll_ready_unpin).await?;
        self.socket.borrow_mut().as_mut().ok_or(Error::AlreadyClosed)?.start_send_unpin(frame)?;
        self.with_socket(Socket::poll_flush_unpin).await
    }

    fn with_socket<T>(
        &self,
        poll: impl Fn(&mut Socket, &mut task::Context) -> Poll<Result<T, Error>>,
    ) -> impl Future<Output = Result<T, Error>> {
        poll_fn(move |context| match &mut *self.socket.borrow_mut() {
            Some(socket) => poll(socket, context),
            None => Poll::Ready(Err(Error::AlreadyClosed)),
        })
    }

    fn capture(&self, dir: Direction, message: &Message) -> Option<u64> {
        self.context.capture_sampled(&self.frames, || Traffic {
            proto: Protocol::Ws,
            dir,
            local: self.local.clone(),
            remote: self.url.to_string(),
            bytes: message.bytes().into(),
            summary: match message {
                Message::Text(text) => text.clone(),
                Message::Binary(bytes) => format!("{} binary bytes", bytes.len()),
            },
            ..Traffic::default()
        })
    }
}
