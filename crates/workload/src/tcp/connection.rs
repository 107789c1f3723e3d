//! The life of one connection: opened, used, sampled meanwhile, and entered in the meter.

use std::cell::{Cell, OnceCell, RefCell};
use std::convert::Infallible;
use std::io;

use tokio::sync::oneshot;
use wiretrial_base::Time;
use wiretrial_host::{TcpInfo, TcpStream};

use super::meter::Account;
use super::{Workload, ports};

const RTT_INTERVAL: Time = Time::from_millis(100);

pub(super) struct Connection<'a> {
    workload: &'a Workload,
    account: &'a RefCell<Account>,
    pub client: TcpStream,
    server: OnceCell<TcpStream>,
    promised_server: Cell<Option<oneshot::Receiver<TcpStream>>>,
    /// When the segments were last counted, and the counts of both ends then.
    counted: Cell<(Time, Segments)>,
}

#[derive(Clone, Copy, Default)]
struct Segments {
    sent: u32,
    retransmitted: u32,
}

/// How a connection ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    NeverOpened,
    Broke,
    Finished,
}

/// Opens a connection, does `work` on it and closes it, with a reset if the work failed.
pub(super) async fn with_connection(
    workload: &Workload,
    work: impl AsyncFnOnce(&Connection) -> io::Result<()>,
) -> Fate {
    let account = RefCell::new(workload.meter.borrow_mut().open_account(workload.now()));
    let (fate, outcome) = 'life: {
        let connection = match Connection::open(workload, &account).await {
            Ok(connection) => connection,
            Err(error) => break 'life (Fate::NeverOpened, Err(error)),
        };
        let outcome = connection.carry(work).await;
        if outcome.is_err() {
            connection.abort();
        }
        (if outcome.is_ok() { Fate::Finished } else { Fate::Broke }, outcome)
    };
    let error = outcome.inspect_err(|error| workload.check_for_shortage(error)).err();
    let error = error.map(|error| error.to_string());
    workload.meter.borrow_mut().close_account(account.into_inner(), workload.now(), error);
    fate
}

impl<'a> Connection<'a> {
    async fn open(workload: &'a Workload, account: &'a RefCell<Account>) -> io::Result<Self> {
        let attempt = workload.stopped.unless_raised(ports::connect(workload)).await;
        let too_late = || io::Error::other("it was still connecting when sending ended");
        let (client, promised_server) = attempt.ok_or_else(too_late)??;
        let now = workload.now();
        workload.meter.borrow_mut().established(
            &mut account.borrow_mut(),
            now,
            client.congestion()?,
        );
        Ok(Self {
            workload,
            account,
            client,
            server: OnceCell::new(),
            promised_server: Cell::new(Some(promised_server)),
            counted: Cell::new((now, Segments::default())),
        })
    }

    async fn carry(&self, work: impl AsyncFnOnce(&Self) -> io::Result<()>) -> io::Result<()> {
        let outcome = tokio::select! {
            biased;
            never = self.keep_sampling() => match never {},
            outcome = work(self) => outcome,
            () = self.workload.given_up.raised() => {
                Err(io::Error::other("it was not finished when the run ended"))
            }
        };
        self.sample(true);
        outcome
    }

    fn abort(self) {
        [self.client].into_iter().chain(self.server.into_inner()).for_each(TcpStream::abort);
    }

    /// Waits until the listener has accepted the connection.
    pub(super) async fn server(&self) -> io::Result<&TcpStream> {
        if let Some(promise) = self.promised_server.take()
            && let Ok(stream) = promise.await
        {
            return Ok(self.server.get_or_init(|| stream));
        }
        self.server.get().ok_or_else(|| io::ErrorKind::NotConnected.into())
    }

    pub(super) fn note_sent(&self, bytes: u64) {
        self.workload.meter.borrow().sent(
            &mut self.account.borrow_mut(),
            self.workload.now(),
            bytes,
        );
    }

    pub(super) fn note_received(&self, bytes: u64) {
        let now = self.workload.now();
        self.workload.meter.borrow_mut().received(&mut self.account.borrow_mut(), now, bytes);
    }

    /// Also counts segments at the edges of spans, so that each falls on the right side.
    async fn keep_sampling(&self) -> Infallible {
        let mut rtt_due = self.workload.now() + RTT_INTERVAL;
        loop {
            let edge = self.workload.meter.borrow().next_edge(self.counted.get().0);
            self.workload.client.sleep_until(rtt_due.min(edge)).await;
            let now = self.workload.now();
            self.sample(now >= rtt_due);
            while rtt_due <= now {
                rtt_due += RTT_INTERVAL;
            }
        }
    }

    fn sample(&self, with_rtt: bool) {
        let now = self.workload.now();
        let client = self.client.info().ok();
        let server = self.server.get().and_then(|server| server.info().ok());
        let add = |sum: Segments, end: TcpInfo| Segments {
            sent: sum.sent.wrapping_add(end.sent_segments),
            retransmitted: sum.retransmitted.wrapping_add(end.retransmitted_segments),
        };
        let total = client.into_iter().chain(server).fold(Segments::default(), add);
        let (since, before) = self.counted.replace((now, total));

        let mut meter = self.workload.meter.borrow_mut();
        let sent = total.sent.wrapping_sub(before.sent);
        meter.segments(since, sent, total.retransmitted.wrapping_sub(before.retransmitted));
        // Zero stands for no estimate, as after a handshake that had to be repeated.
        if let Some(info) = client.filter(|info| with_rtt && info.smoothed_rtt > Time::ZERO) {
            meter.rtt(now, info.smoothed_rtt);
        }
    }
}

/// Writes `bytes`, telling `note` of each part.
pub(super) async fn write(
    stream: &TcpStream,
    mut bytes: u64,
    note: impl Fn(u64),
) -> io::Result<()> {
    while bytes > 0 {
        let written = stream.write_generated(bytes).await?;
        note(written);
        bytes -= written;
    }
    Ok(())
}

/// Reads `bytes`, telling `note` of each part.
pub(super) async fn read(stream: &TcpStream, mut bytes: u64, note: impl Fn(u64)) -> io::Result<()> {
    while bytes > 0 {
        let read = stream.discard(bytes).await?;
        if read == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        note(read);
        bytes -= read;
    }
    Ok(())
}
