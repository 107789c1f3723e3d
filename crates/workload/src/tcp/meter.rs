//! Turns what connections and requests did into measures, without I/O or a clock.
//!
//! In a span, a request counts by when it was due, and bytes and segments by when they moved. A
//! connection counts in every span in which it was open, and as failed in the one in which it broke.

use std::ops::Range;

use wiretrial_base::Time;
use wiretrial_format::plan::{TcpPattern, TcpWorkload};
use wiretrial_network::udp::spread;
use wiretrial_record::{Requests, TcpMeasures, Transfer};
use wiretrial_stats::Histogram;

use super::Findings;

const LISTED_TRANSFERS: u64 = 1024;

pub(super) struct Meter {
    /// The whole run, then each span.
    views: Vec<View>,
    bin: Time,
    bytes_per_bin: Vec<u64>,
    transfers: Vec<Transfer>,
    accounts_opened: u64,
    congestion: String,
    was_cut_short: bool,
    has_requests: bool,
}

/// What one connection has done so far.
pub(super) struct Account {
    transfer: Transfer,
    /// For each view.
    bytes: Vec<Bytes>,
}

#[derive(Clone, Copy, Default)]
struct Bytes {
    sent: u64,
    received: u64,
}

#[derive(Default)]
struct View {
    time: Range<Time>,
    /// The counts; the rest is worked out at the end.
    measures: TcpMeasures,
    requests: Requests,
    /// From the first connect to the last end of its connections, also beyond `time`.
    activity: Option<Range<Time>>,
    last_success: Option<Time>,
    /// What was read over connections that did not fail, if there was one.
    good_bytes: Option<u64>,
    rtts: Histogram,
    latencies: Histogram,
    round_trips: Histogram,
}

impl Meter {
    pub(super) fn new(
        spec: &TcpWorkload,
        bin: Time,
        spans: impl Iterator<Item = Range<Time>>,
    ) -> Self {
        let times = std::iter::once(Time::ZERO..Time::NEVER).chain(spans);
        Self {
            views: times.map(|time| View { time, ..View::default() }).collect(),
            bin,
            bytes_per_bin: Vec::new(),
            transfers: Vec::new(),
            accounts_opened: 0,
            congestion: spec.congestion.clone(),
            was_cut_short: false,
            has_requests: matches!(spec.pattern, TcpPattern::RequestResponse { .. }),
        }
    }

    /// The first start or end of a span after `time`.
    pub(super) fn next_edge(&self, time: Time) -> Time {
        let edges = self.views.iter().flat_map(|view| [view.time.start, view.time.end]);
        edges.filter(|&edge| edge > time).min().unwrap_or(Time::NEVER)
    }

    pub(super) fn open_account(&mut self, now: Time) -> Account {
        let connection = self.accounts_opened;
        self.accounts_opened += 1;
        Account {
            transfer: Transfer { connection, started_ns: now, ..Transfer::default() },
            bytes: vec![Bytes::default(); self.views.len()],
        }
    }

    pub(super) fn established(&mut self, account: &mut Account, now: Time, congestion: String) {
        account.transfer.established_ns = Some(now);
        self.congestion = congestion;
    }

    pub(super) fn sent(&self, account: &mut Account, now: Time, bytes: u64) {
        self.bytes_at(account, now).for_each(|count| count.sent += bytes);
    }

    pub(super) fn received(&mut self, account: &mut Account, now: Time, bytes: u64) {
        self.bytes_at(account, now).for_each(|count| count.received += bytes);
        *self.bin_at(now) += bytes;
    }

    /// Segments that were sent since `since`, with no edge of a span in between.
    pub(super) fn segments(&mut self, since: Time, sent: u32, retransmitted: u32) {
        for view in self.views_at(since) {
            view.measures.sent_segments += u64::from(sent);
            view.measures.retransmitted_segments += u64::from(retransmitted);
        }
    }

    pub(super) fn rtt(&mut self, now: Time, rtt: Time) {
        self.views_at(now).for_each(|view| view.rtts.record(rtt.0));
    }

    pub(super) fn answered(&mut self, due: Time, sent: Time, now: Time) {
        for view in self.views_at(due) {
            view.requests.answered += 1;
            view.add_request(sent - due, now - due, now - sent);
        }
    }

    pub(super) fn unanswered(&mut self, due: Time, waited: Time, timeout: Time) {
        for view in self.views_at(due) {
            view.requests.failed += 1;
            view.add_request(waited, timeout, timeout);
        }
    }

    pub(super) fn cut_short(&mut self) {
        self.was_cut_short = true;
    }

    pub(super) fn close_account(&mut self, account: Account, now: Time, error: Option<String>) {
        let Account { transfer, bytes } = account;
        for (view, &bytes) in self.views.iter_mut().zip(&bytes) {
            view.add_connection(&transfer, now, bytes, error.as_deref());
        }
        self.bin_at(now);
        if transfer.connection < LISTED_TRANSFERS {
            self.transfers.push(Transfer {
                done_ns: Some(now),
                bytes_sent: bytes[0].sent,
                bytes_received: bytes[0].received,
                ok: error.is_none(),
                ..transfer
            });
        }
    }

    pub(super) fn findings(&mut self) -> Findings {
        let measures = |view: &mut View| {
            let mut measures = view.measures(self.has_requests);
            measures.congestion.clone_from(&self.congestion);
            measures.goodput.bin_ns = self.bin;
            measures.stopped = self.was_cut_short;
            measures
        };
        let mut whole = measures(&mut self.views[0]);
        let spans = self.views[1..].iter_mut().map(|it| (it.time.clone(), measures(it))).collect();
        self.transfers.sort_by_key(|transfer| transfer.connection);
        whole.transfers = std::mem::take(&mut self.transfers);
        let rate = |&bytes| bits_per_second(bytes, self.bin).round() as u64;
        whole.goodput.bits_per_second = self.bytes_per_bin.iter().map(rate).collect();
        let bytes_per_bin = std::mem::take(&mut self.bytes_per_bin);
        Findings { whole, spans, bytes_per_bin, transfer: self.views[0].activity.clone() }
    }

    fn views_at(&mut self, time: Time) -> impl Iterator<Item = &mut View> {
        self.views.iter_mut().filter(move |view| view.time.contains(&time))
    }

    fn bytes_at<'a>(
        &self,
        account: &'a mut Account,
        time: Time,
    ) -> impl Iterator<Item = &'a mut Bytes> {
        let pairs = self.views.iter().zip(&mut account.bytes);
        pairs.filter(move |(view, _)| view.time.contains(&time)).map(|(_, bytes)| bytes)
    }

    /// Adds the bins up to that one, if they are new.
    fn bin_at(&mut self, time: Time) -> &mut u64 {
        let index = (time.0 / self.bin.0) as usize;
        self.bytes_per_bin.resize(self.bytes_per_bin.len().max(index + 1), 0);
        &mut self.bytes_per_bin[index]
    }
}

impl View {
    fn add_request(&mut self, waited: Time, latency: Time, round_trip: Time) {
        self.requests.sent += 1;
        self.requests.max_wait_ns = self.requests.max_wait_ns.max(waited);
        self.latencies.record(latency.0);
        self.round_trips.record(round_trip.0);
    }

    fn add_connection(
        &mut self,
        transfer: &Transfer,
        end: Time,
        bytes: Bytes,
        error: Option<&str>,
    ) {
        let start = transfer.started_ns;
        if start >= self.time.end || end < self.time.start {
            return;
        }
        let so_far = self.activity.take().unwrap_or(start..end);
        self.activity = Some(so_far.start.min(start)..so_far.end.max(end));
        self.measures.connections += 1;
        self.measures.bytes_sent += bytes.sent;
        self.measures.bytes_received += bytes.received;
        match error.filter(|_| end < self.time.end || transfer.established_ns.is_none()) {
            Some(error) => {
                self.measures.failed_connections += 1;
                self.measures.first_error.get_or_insert_with(|| error.to_owned());
            }
            None => {
                *self.good_bytes.get_or_insert(0) += bytes.received;
                self.last_success = self.last_success.max(Some(end));
            }
        }
    }

    fn measures(&mut self, has_requests: bool) -> TcpMeasures {
        let mut measures = std::mem::take(&mut self.measures);
        if let Some(activity) = &self.activity {
            let window = activity.end.min(self.time.end) - activity.start.max(self.time.start);
            let good_bytes = self.good_bytes.filter(|_| window > Time::ZERO);
            measures.window_ns = window;
            measures.goodput.mean_bits_per_second =
                good_bytes.map(|it| bits_per_second(it, window));
            let last_success = self.last_success.filter(|&end| end < self.time.end);
            measures.completion_ns = last_success.map(|end| end - activity.start);
        }
        measures.rtt = spread(&mut self.rtts);
        measures.requests = has_requests.then(|| Requests {
            latency: spread(&mut self.latencies),
            round_trip: spread(&mut self.round_trips),
            ..self.requests
        });
        measures
    }
}

fn bits_per_second(bytes: u64, time: Time) -> f64 {
    bytes as f64 * 8.0 / time.as_secs_f64()
}
