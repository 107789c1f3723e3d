//! Drives a connection on which requests are answered in order.
//!
//! As a rule a request is answered inside the read that brings it, from the thread's buffers, so a
//! connection that waits holds none. It keeps bytes only while an answer is held back or the client
//! does not read, and stops reading when it has enough of them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::ErrorKind;

use bytes::{Buf, Bytes};
use wiretrial_base::Time;
use wiretrial_host::{Host, TcpStream};

/// So many bytes of answers are sent before the next request is looked at.
const BATCH: usize = 64 << 10;
/// How much is read ahead while an answer is held back, to learn whether the client has left.
pub(super) const READ_AHEAD: usize = 64 << 10;
const MOST_PIECES_AHEAD: usize = 256;
/// A client that has ended its side may have left, or may still listen. It gets an answer that is
/// due this soon, and holds nothing for one that is not.
const HALF_CLOSED_PATIENCE: Time = Time::from_secs(1);
/// How long a client may take to close its side once we have closed ours.
pub(super) const LINGER: Time = Time::from_secs(2);

/// A protocol, without I/O.
pub(super) trait Responder {
    /// Takes at most one request off `input`, which is not empty, and appends its answer to `out`.
    fn respond(&mut self, input: &mut &[u8], out: &mut Vec<u8>) -> Turn;

    /// When to give up on a client that sends nothing more.
    fn deadline(&mut self) -> Option<Time> {
        None
    }
}

/// What goes with an answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Turn {
    /// How long it is held back.
    pub delay: Time,
    /// Whether the connection is closed after it.
    pub closes: bool,
}

/// The client is gone.
struct Gone;

/// Sends `opening`, and then answers until either side ends the connection.
pub(super) async fn converse(
    host: &Host,
    stream: TcpStream,
    opening: Vec<u8>,
    responder: &mut impl Responder,
) {
    let mut link = Link { host, stream, unread: VecDeque::new(), has_ended: false };
    if link.answer_all(opening, responder).await.is_ok() {
        link.hang_up().await;
    }
}

struct Link<'a> {
    host: &'a Host,
    stream: TcpStream,
    /// Read and not yet looked at, as it came.
    unread: VecDeque<Bytes>,
    /// The client has ended its side.
    has_ended: bool,
}

/// What is left to do after some requests.
#[derive(Default)]
struct Rest {
    /// Answers that the socket had no room for.
    unsent: Vec<u8>,
    /// The answer to the last request, if it is held back.
    held: Vec<u8>,
    turn: Turn,
}

impl Link<'_> {
    /// Returns when it is for us to close.
    async fn answer_all(
        &mut self,
        opening: Vec<u8>,
        responder: &mut impl Responder,
    ) -> Result<(), Gone> {
        let mut rest = Rest { unsent: opening, ..Rest::default() };
        loop {
            let Rest { unsent, held, turn } = rest;
            self.send(unsent).await?;
            if turn.delay > Time::ZERO {
                self.hold(turn).await?;
                self.send(held).await?;
            }
            if turn.closes {
                return Ok(());
            }
            rest = self.answer_some(responder).await?;
        }
    }

    async fn answer_some(&mut self, responder: &mut impl Responder) -> Result<Rest, Gone> {
        let Self { host, stream, unread, .. } = self;
        if let Some(mut piece) = unread.pop_front() {
            tokio::task::coop::consume_budget().await;
            let mut input = &piece[..];
            let rest = answer_batch(stream, &mut input, responder);
            piece.advance(piece.len() - input.len());
            if !piece.is_empty() {
                unread.push_front(piece);
            }
            return rest;
        }
        let deadline = responder.deadline();
        let read = stream.read_with(|mut input| {
            if input.is_empty() {
                return Err(Gone);
            }
            let rest = answer_batch(stream, &mut input, responder);
            if !input.is_empty() {
                unread.push_back(Bytes::copy_from_slice(input));
            }
            rest
        });
        let outcome = match deadline {
            None => read.await,
            Some(deadline) => {
                let limit = Time(deadline.0.saturating_sub(host.now().0));
                host.timeout(limit, read).await.ok_or(Gone)?
            }
        };
        outcome.map_err(|_| Gone)?
    }

    async fn send(&self, bytes: Vec<u8>) -> Result<(), Gone> {
        let mut rest = offer(&self.stream, &bytes)?;
        while !rest.is_empty() {
            self.stream.writable().await.map_err(|_| Gone)?;
            rest = offer(&self.stream, rest)?;
        }
        Ok(())
    }

    /// Waits out the delay, unless the client leaves.
    async fn hold(&mut self, turn: Turn) -> Result<(), Gone> {
        let (host, due) = (self.host, self.host.now() + turn.delay);
        let Some(watched) = host.timeout(turn.delay, self.read_ahead(turn.closes)).await else {
            return Ok(());
        };
        watched?;
        if self.has_ended && due > host.now() + HALF_CLOSED_PATIENCE {
            return Err(Gone);
        }
        host.sleep_until(due).await;
        Ok(())
    }

    /// Reads until the client ends its side, or no more can be kept.
    async fn read_ahead(&mut self, discards: bool) -> Result<(), Gone> {
        if discards {
            self.unread = VecDeque::new();
        }
        let mut kept: usize = self.unread.iter().map(Bytes::len).sum();
        while !self.has_ended && kept < READ_AHEAD && self.unread.len() < MOST_PIECES_AHEAD {
            let keep = |input: &[u8]| {
                self.has_ended = input.is_empty();
                if !discards && !input.is_empty() {
                    kept += input.len();
                    self.unread.push_back(Bytes::copy_from_slice(input));
                }
            };
            self.stream.read_with(keep).await.map_err(|_| Gone)?;
        }
        Ok(())
    }

    /// Closing with bytes unread would reset the connection, which can destroy the last answer.
    async fn hang_up(mut self) {
        if self.stream.finish().is_ok() {
            self.host.timeout(LINGER, self.read_ahead(true)).await;
        }
    }
}

/// Answers requests from `input` until one needs a wait, and sends the answers in one write.
fn answer_batch(
    stream: &TcpStream,
    input: &mut &[u8],
    responder: &mut impl Responder,
) -> Result<Rest, Gone> {
    thread_local! {
        static OUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    }
    OUT.with_borrow_mut(|out| {
        out.clear();
        let (mut turn, mut last) = (Turn::default(), 0);
        while turn == Turn::default() && !input.is_empty() && out.len() < BATCH {
            last = out.len();
            turn = responder.respond(input, out);
        }
        let (due, held) = out.split_at(if turn.delay > Time::ZERO { last } else { out.len() });
        Ok(Rest { unsent: offer(stream, due)?.to_vec(), held: held.to_vec(), turn })
    })
}

/// Writes what the socket has room for, and gives the rest.
fn offer<'a>(stream: &TcpStream, bytes: &'a [u8]) -> Result<&'a [u8], Gone> {
    if bytes.is_empty() {
        return Ok(bytes);
    }
    match stream.try_write(bytes) {
        Ok(written) => Ok(&bytes[written..]),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(bytes),
        Err(_) => Err(Gone),
    }
}
