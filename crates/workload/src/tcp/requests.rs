//! `request-response`: each connection carries one request at a time.

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use tokio::sync::Mutex;
use wiretrial_base::{Size, Time};

use super::Workload;
use super::connection::{Connection, Fate, read, with_connection, write};
use crate::RETRY_PAUSE;

#[derive(Clone, Copy)]
pub(super) struct Exchange {
    pub request: Size,
    pub response: Size,
    pub timeout: Time,
}

/// The requests of an open loop. Those that wait are only a count, so a backlog takes no memory.
struct Schedule {
    interval: Time,
    next_due: Cell<Time>,
    /// Free connections line up here, and the first sleeps until a request is due.
    line: Mutex<()>,
}

pub(super) async fn run(workload: &Rc<Workload>, exchange: Exchange, interval: Option<Time>) {
    let next_due = Cell::new(workload.spec.start);
    let schedule =
        interval.map(|interval| Rc::new(Schedule { interval, next_due, line: Mutex::new(()) }));
    let asker = |workload| Asker { workload, exchange, schedule: schedule.clone() }.run();
    workload.on_each_connection(asker).await;
    if let Some(schedule) = schedule {
        let stop = workload.stop.get();
        schedule.miss_those_before(stop, stop, workload, exchange.timeout);
    }
}

impl Schedule {
    /// Waits for the next request, and gives when it was due; `None` if no more may start.
    async fn take(&self, workload: &Workload, timeout: Time) -> Option<Time> {
        // Judged on arrival: a request is not missed because this thread woke late for it.
        let free_since = workload.now();
        if free_since >= workload.stop.get() {
            return None;
        }
        let _first_in_line = self.line.lock().await;
        self.miss_those_before(free_since - timeout, free_since, workload, timeout);
        let due = self.next_due.get();
        if due < workload.stop.get() {
            workload.stopped.unless_raised(workload.client.sleep_until(due)).await;
        }
        (due < workload.stop.get()).then(|| self.next_due.replace(due + self.interval))
    }

    /// Fails the waiting requests that were due before `limit`, as of `now`.
    fn miss_those_before(&self, limit: Time, now: Time, workload: &Workload, timeout: Time) {
        let mut meter = workload.meter.borrow_mut();
        while self.next_due.get() < limit {
            let due = self.next_due.replace(self.next_due.get() + self.interval);
            meter.unanswered(due, (now - due).min(timeout), timeout);
        }
    }
}

/// Keeps one connection at work, and replaces it when it fails.
struct Asker {
    workload: Rc<Workload>,
    exchange: Exchange,
    schedule: Option<Rc<Schedule>>,
}

impl Asker {
    async fn run(self) {
        let workload = &*self.workload;
        loop {
            // When the request under way was due, and when it was sent.
            let pending = Cell::new(None);
            let fate =
                with_connection(workload, async |it| self.keep_asking(it, &pending).await).await;
            if let Some((due, sent)) = pending.get() {
                workload.meter.borrow_mut().unanswered(due, sent - due, self.exchange.timeout);
            }
            if fate == Fate::NeverOpened {
                workload.stopped.unless_raised(workload.client.sleep(RETRY_PAUSE)).await;
            }
            let next_due = self.schedule.as_ref().map_or(Time::ZERO, |it| it.next_due.get());
            if fate == Fate::Finished || workload.now().max(next_due) >= workload.stop.get() {
                return;
            }
        }
    }

    async fn keep_asking(
        &self,
        connection: &Connection<'_>,
        pending: &Cell<Option<(Time, Time)>>,
    ) -> io::Result<()> {
        let workload = &*self.workload;
        let timeout = self.exchange.timeout;
        while let Some((due, sent)) = self.next_request().await {
            pending.set(Some((due, sent)));
            // Boxed, so that an idle connection has no room kept for it.
            let exchange = Box::pin(self.exchange.over(connection));
            let outcome = workload.client.timeout(timeout, exchange).await;
            let answered = workload.now();
            if outcome.transpose()?.is_none() || answered - sent > timeout {
                return Err(io::Error::other(format!("a request had no answer within {timeout}")));
            }
            pending.set(None);
            workload.meter.borrow_mut().answered(due, sent, answered);
        }
        Ok(())
    }

    /// Gives when it was due, and the time now.
    async fn next_request(&self) -> Option<(Time, Time)> {
        let workload = &*self.workload;
        match &self.schedule {
            Some(schedule) => {
                Some((schedule.take(workload, self.exchange.timeout).await?, workload.now()))
            }
            None => {
                Some(workload.now()).filter(|&now| now < workload.stop.get()).map(|now| (now, now))
            }
        }
    }
}

impl Exchange {
    async fn over(self, connection: &Connection<'_>) -> io::Result<()> {
        let Self { request: Size(request), response: Size(response), .. } = self;
        let ask = async {
            write(&connection.client, request, |bytes| connection.note_sent(bytes)).await?;
            read(&connection.client, response, |bytes| connection.note_received(bytes)).await
        };
        let answer = async {
            let server = connection.server().await?;
            read(server, request, drop).await?;
            write(server, response, drop).await
        };
        tokio::try_join!(biased; ask, answer).map(drop)
    }
}
