//! Joins two streams into one connection.

use std::cell::Cell;
use std::io;
use std::pin::pin;

use wiretrial_base::Time;

use crate::tcp::LONG_TRANSFER;
use crate::{Host, TcpStream};

/// How long a reset may wait behind the bytes that came before it.
const RESET_DELAY_LIMIT: Time = Time::from_secs(5);
const FIRST_DELIVERY_CHECK: Time = Time::from_millis(1);
const SLOWEST_DELIVERY_CHECK: Time = Time::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toward {
    Server,
    Client,
}

/// Which end of a direction broke.
enum Break {
    Source(io::Error),
    Sink(io::Error),
}

impl Host {
    /// Passes bytes both ways, telling `passed` of them, until both ways have ended and all is
    /// delivered. The streams may belong to any hosts of the scope.
    ///
    /// The end of one stream is passed on while the other way stays open. A peer that does not read
    /// holds the other back. If either breaks, or this is cancelled, both are reset, so that a cut
    /// stream never looks complete.
    pub async fn forward(
        &self,
        client: TcpStream,
        server: TcpStream,
        passed: impl Fn(Toward, u64),
    ) -> io::Result<()> {
        let streams = [&client, &server];
        streams.iter().for_each(|stream| stream.set_abort_on_drop(true));
        let is_broken = Cell::new(false);
        let mut out = pin!(pass(&client, &server, Toward::Server, &passed, &is_broken));
        let mut back = pin!(pass(&server, &client, Toward::Client, &passed, &is_broken));
        let (first, other) = tokio::select! {
            biased;
            outcome = &mut out => (outcome, back),
            outcome = &mut back => (outcome, out),
        };
        let outcome = match first {
            Ok(()) => other.await,
            Err(Break::Source(_)) => first,
            Err(Break::Sink(_)) => {
                // What that peer sent before it broke may not have been read yet.
                self.timeout(RESET_DELAY_LIMIT, other).await;
                first
            }
        };
        if let Err(Break::Source(error) | Break::Sink(error)) = outcome {
            self.timeout(RESET_DELAY_LIMIT, self.delivery(streams)).await;
            return Err(error);
        }
        streams.iter().for_each(|stream| stream.set_abort_on_drop(false));
        self.delivery(streams).await;
        Ok(())
    }

    /// No system signals that all was acknowledged, so this asks now and then.
    async fn delivery(&self, streams: [&TcpStream; 2]) {
        let is_busy = |it: &&TcpStream| it.info().is_ok_and(|info| info.unacknowledged_bytes > 0);
        let mut pause = FIRST_DELIVERY_CHECK;
        while streams.iter().any(is_busy) {
            self.sleep(pause).await;
            pause = pause.times(2).min(SLOWEST_DELIVERY_CHECK);
        }
    }
}

async fn pass(
    source: &TcpStream,
    sink: &TcpStream,
    toward: Toward,
    passed: &impl Fn(Toward, u64),
    is_broken: &Cell<bool>,
) -> Result<(), Break> {
    // Gives how many of the bytes the sink took.
    let offer = |bytes: &[u8]| match sink.try_write(bytes) {
        Ok(taken) => {
            passed(toward, taken as u64);
            Ok(taken)
        }
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(0),
        Err(error) => {
            is_broken.set(true);
            Err(Break::Sink(error))
        }
    };
    loop {
        let offer_at_once = |bytes: &[u8]| match bytes {
            [] => Ok(None),
            _ => Ok(Some((bytes.len(), bytes[offer(bytes)?..].to_vec()))),
        };
        let read = source.read_with(offer_at_once).await.map_err(Break::Source)??;
        let Some((length, held)) = read else { break };
        let mut rest = &held[..];
        while !rest.is_empty() {
            sink.writable().await.map_err(Break::Sink)?;
            rest = &rest[offer(rest)?..];
        }
        if length == LONG_TRANSFER {
            tokio::task::yield_now().await;
        }
    }
    // A reset is reported once. If a write was told of it, reading finds what looks like an end.
    if is_broken.get() { Ok(()) } else { sink.finish().map_err(Break::Sink) }
}
