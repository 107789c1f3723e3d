//! The connections to one origin, and which of them a request takes.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use tokio::sync::Mutex;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_host::Host;

use super::request::{Extras, Origin, Request};
use super::response::Answer;
use super::{http1, http2};
use crate::Context;
use crate::tls::{Connector, Stream};

/// After this, something on the way may have forgotten a connection without telling either end.
const IDLE_LIMIT: Time = Time::from_secs(90);
const MOST_RESENDS: u32 = 3;

/// Why an exchange on one connection failed.
pub(super) struct Failure {
    problem: Box<Diagnostic>,
    /// Whether the server has shown that it did not take the request, so that sending it again
    /// neither repeats its effect nor hides a fault. One that takes it and hangs up has not.
    is_unheard: bool,
}

impl Failure {
    pub(super) fn new(problem: Diagnostic, is_unheard: bool) -> Self {
        Self { problem: Box::new(problem), is_unheard }
    }
}

impl From<Diagnostic> for Failure {
    fn from(problem: Diagnostic) -> Self {
        Self::new(problem, false)
    }
}

pub(super) struct Pool {
    connector: Connector,
    /// Connections of HTTP/1.1, and since when they are idle: the longest first.
    idle: RefCell<VecDeque<(Stream, Time)>>,
    /// Each exchange on one holds a reference to it.
    shared: RefCell<Vec<Rc<http2::Connection>>>,
    /// While the next connection is likely to be shared, only the holder of `turn` opens one.
    expects_http2: Cell<bool>,
    turn: Mutex<()>,
}

enum Connection {
    Own(Stream),
    Shared(Rc<http2::Connection>),
}

impl Pool {
    pub(super) fn new(origin: &Origin) -> Result<Self, Diagnostic> {
        let Origin { destination, tls } = origin;
        Ok(Self {
            connector: Connector::new(destination, tls.as_ref(), &["h2", "http/1.1"])?,
            idle: RefCell::default(),
            shared: RefCell::default(),
            expects_http2: Cell::new(tls.is_some()),
            turn: Mutex::new(()),
        })
    }

    /// Sends `request` and reads its response into `answer`.
    pub(super) async fn exchange(
        &self,
        context: &Context,
        request: &Request,
        extras: &Extras,
        answer: &mut Answer,
    ) -> Result<(), Box<Diagnostic>> {
        let mut resends = 0;
        loop {
            let idle = if resends == 0 { self.take_idle(context.host.now()) } else { None };
            let is_reused = idle.is_some();
            let connection = match idle.map(Connection::Own).or_else(|| self.share()) {
                Some(connection) => connection,
                // The rarer ways are boxed, to keep small what each request in flight holds.
                None => Box::pin(self.open(&context.host, &request.origin)).await?,
            };
            if context.is_capturing() {
                answer.local = connection.address().map(Box::new);
            }
            let (outcome, may_resend) = match connection {
                Connection::Own(mut stream) => {
                    let outcome = http1::exchange(&mut stream, request, extras, answer).await;
                    if let Ok(true) = outcome {
                        self.idle.borrow_mut().push_back((stream, context.host.now()));
                    }
                    (outcome.map(drop), is_reused)
                }
                Connection::Shared(it) => {
                    (Box::pin(it.exchange(request, extras, answer)).await, true)
                }
            };
            match outcome {
                Err(failure) if failure.is_unheard && may_resend && resends < MOST_RESENDS => {
                    resends += 1;
                }
                outcome => return outcome.map_err(|failure| failure.problem),
            }
        }
    }

    /// The connection that was used last, which lets those that a burst left behind grow old.
    fn take_idle(&self, now: Time) -> Option<Stream> {
        let is_fit =
            |(stream, since): &(Stream, Time)| now < *since + IDLE_LIMIT && stream.is_silent();
        let mut idle = self.idle.borrow_mut();
        while idle.len() > 1 && idle.pop_front_if(|oldest| !is_fit(oldest)).is_some() {}
        std::iter::from_fn(|| idle.pop_back()).find(is_fit).map(|(stream, _)| stream)
    }

    /// A connection of HTTP/2 with room for one more exchange.
    fn share(&self) -> Option<Connection> {
        let mut shared = self.shared.borrow_mut();
        let has_room = |it: &Rc<http2::Connection>| Rc::strong_count(it) <= it.stream_limit();
        loop {
            let index = shared.iter().rposition(has_room)?;
            if shared[index].is_open() {
                return Some(Connection::Shared(shared[index].clone()));
            }
            shared.remove(index);
        }
    }

    async fn open(&self, host: &Host, origin: &Origin) -> Result<Connection, Diagnostic> {
        let mut turn = None;
        if self.expects_http2.get() {
            turn = Some(self.turn.lock().await);
            if let Some(connection) = self.share() {
                return Ok(connection);
            }
        }
        let _turn = turn.filter(|_| self.expects_http2.get());
        let stream = self.connector.connect(host).await;
        self.expects_http2.set(stream.as_ref().is_ok_and(|it| it.alpn() == Some(b"h2")));
        if !self.expects_http2.get() {
            return stream.map(Connection::Own);
        }
        let connection = Box::pin(http2::Connection::open(host, stream?, &origin.destination));
        let connection = Rc::new(connection.await?);
        let mut shared = self.shared.borrow_mut();
        shared.retain(|it| it.is_open());
        shared.push(connection.clone());
        Ok(Connection::Shared(connection))
    }
}

impl Connection {
    fn address(&self) -> Option<std::net::SocketAddr> {
        match self {
            Self::Own(stream) => stream.tcp().address().ok(),
            Self::Shared(connection) => connection.local,
        }
    }
}
