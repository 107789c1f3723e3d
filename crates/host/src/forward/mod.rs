//! Joins two streams into one connection.

#[cfg_attr(not(target_os = "linux"), path = "no_pipe.rs")]
mod pipe;
mod way;

use std::cell::Cell;
use std::io;
use std::pin::pin;

use wiretrial_base::Time;

use crate::{Host, TcpStream};
pub use way::{Progress, Stop, Way};

/// How long a reset may wait behind the bytes that came before it.
const RESET_DELAY_LIMIT: Time = Time::from_secs(5);
const FIRST_DELIVERY_CHECK: Time = Time::from_millis(1);
const SLOWEST_DELIVERY_CHECK: Time = Time::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toward {
    Server,
    Client,
}

/// Why a direction did not reach its end.
#[derive(Debug)]
pub enum Break {
    Source(io::Error),
    Sink(io::Error),
    /// Its carrier gave the connection up, so nothing more is waited for.
    Cut,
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
        let carry = async |way: &Way| {
            let tell = |progress: Progress| passed(way.toward(), progress.written as u64);
            way.pass_while(|| usize::MAX, tell).await.map(drop)
        };
        self.join(&client, &server, carry, || Time::ZERO).await.map_err(|cause| match cause {
            Break::Source(error) | Break::Sink(error) => error,
            Break::Cut => io::ErrorKind::ConnectionAborted.into(),
        })
    }

    /// [`forward`](Self::forward), with the bytes of each way moved by `carry`, which returns when
    /// it has written the last of them. `holding` gives the longest that it now keeps a byte.
    ///
    /// Unless this succeeds, dropping the streams resets them.
    pub async fn join(
        &self,
        client: &TcpStream,
        server: &TcpStream,
        carry: impl AsyncFn(&Way) -> Result<(), Break>,
        holding: impl Fn() -> Time,
    ) -> Result<(), Break> {
        let streams = [client, server];
        streams.iter().for_each(|stream| stream.set_abort_on_drop(true));
        let is_broken = Cell::new(false);
        let pass = async |source, sink, toward| {
            let way = Way { source, sink, toward, is_broken: &is_broken };
            carry(&way).await?;
            way.finish()
        };
        let mut out = pin!(pass(client, server, Toward::Server));
        let mut back = pin!(pass(server, client, Toward::Client));
        let (first, other) = tokio::select! {
            biased;
            outcome = &mut out => (outcome, back),
            outcome = &mut back => (outcome, out),
        };
        let outcome = match first {
            Ok(()) => other.await,
            Err(Break::Source(_) | Break::Cut) => first,
            // What that peer sent before it broke may not have been passed on yet.
            Err(Break::Sink(_)) => match self.timeout(RESET_DELAY_LIMIT + holding(), other).await {
                Some(Err(Break::Cut)) => Err(Break::Cut),
                _ => first,
            },
        };
        match outcome {
            Ok(()) => {
                streams.iter().for_each(|stream| stream.set_abort_on_drop(false));
                self.delivery(streams).await;
            }
            Err(Break::Cut) => {}
            Err(_) => drop(self.timeout(RESET_DELAY_LIMIT, self.delivery(streams)).await),
        }
        outcome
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
