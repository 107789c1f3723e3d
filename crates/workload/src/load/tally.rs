//! What became of the requests, in memory that does not grow with their number.

use std::collections::BTreeMap;

use wiretrial_base::Time;
use wiretrial_protocol::http::Figures;
use wiretrial_record::catalogue::LoadCounts;
use wiretrial_record::experiment::{Latency, LatencyBand, LoadBin, LoadRecord};
use wiretrial_stats::{Histogram, Quantile};

use super::GRACE;
use super::schedule::{Curve, Ticket};

/// A bin is sealed once requests end that were due this much later than its last timeout.
const SEALING_MARGIN: Time = Time::from_secs(5);

pub(super) struct Outcome {
    pub ticket: Ticket,
    pub fate: Fate,
    /// When it was sent, from the load's start.
    pub began: Time,
    /// How much of the time until then was this machine's doing.
    pub own_delay: Time,
}

pub(super) enum Fate {
    Answered(Figures),
    /// With the code of its cause.
    Unanswered(String),
    Missed,
    /// This machine lacked the means.
    Local,
    /// This machine lacked the time.
    Overdue,
}

#[derive(Default)]
struct Bin {
    counts: LoadBin,
    /// Until the bin is sealed.
    latency: Histogram,
}

impl Bin {
    fn seal(&mut self) {
        if let Some(latency) = Latency::of(&mut std::mem::take(&mut self.latency)) {
            self.counts.mean_ms = Some(latency.mean.as_millis_f64());
            self.counts.p95_ms = Some(latency.p95.as_millis_f64());
        }
    }
}

pub(super) struct Tally {
    timeout: Time,
    pub counts: LoadCounts,
    pub latency: Histogram,
    /// The same, had this machine sent every request on time.
    pub punctual_latency: Histogram,
    /// Requests that this machine delayed at all, and by more than [`GRACE`].
    pub delayed: u64,
    pub late: u64,
    pub overdue: u64,
    /// For how long the worst placed lane was held up, or could do no more.
    pub strain: Time,
    /// One more than the highest number of a request.
    pub numbers_used: u64,
    pub last_dispatch: Time,
    statuses: BTreeMap<u16, u64>,
    causes: BTreeMap<String, u64>,
    bands: [u64; LoadRecord::BANDS_MS.len() + 1],
    bin_width: Time,
    bins: Vec<Bin>,
    sealed_bins: usize,
}

impl Tally {
    pub(super) fn new(curve: &Curve, timeout: Time) -> Self {
        let seconds = curve.duration.as_millis().div_ceil(1000);
        let bin_width = Time::from_secs(seconds.div_ceil(LoadRecord::MOST_BINS));
        let before = |bin| curve.planned_before(bin_width.times(bin));
        let bins = (0..curve.duration.0.div_ceil(bin_width.0)).map(|bin| Bin {
            counts: LoadBin { planned: before(bin + 1) - before(bin), ..LoadBin::default() },
            ..Bin::default()
        });
        let planned = curve.planned_before(Time::NEVER);
        Self {
            timeout,
            counts: LoadCounts { planned, ..LoadCounts::default() },
            latency: Histogram::default(),
            punctual_latency: Histogram::default(),
            delayed: 0,
            late: 0,
            overdue: 0,
            strain: Time::ZERO,
            numbers_used: 0,
            last_dispatch: Time::ZERO,
            statuses: BTreeMap::new(),
            causes: BTreeMap::new(),
            bands: Default::default(),
            bin_width,
            bins: bins.collect(),
            sealed_bins: 0,
        }
    }

    pub(super) fn add(&mut self, Outcome { ticket, fate, began, own_delay }: Outcome) {
        self.numbers_used = self.numbers_used.max(ticket.number + 1);
        self.last_dispatch = self.last_dispatch.max(began);
        self.delayed += u64::from(own_delay > Time::ZERO);
        self.late += u64::from(own_delay > GRACE);
        self.seal_before(ticket.due - self.timeout - SEALING_MARGIN);

        let index = ((ticket.due.0 / self.bin_width.0) as usize).min(self.bins.len() - 1);
        let (counts, bin) = (&mut self.counts, &mut self.bins[index]);
        bin.counts.sent += u64::from(!matches!(fate, Fate::Missed));
        let (latency, own_part) = match fate {
            Fate::Answered(Figures { status, body_bytes, latency }) => {
                let is_ok = (200..300).contains(&status);
                counts.ok += u64::from(is_ok);
                counts.failed += u64::from(!is_ok);
                bin.counts.failed += u64::from(!is_ok);
                counts.received_bytes += body_bytes;
                *self.statuses.entry(status).or_default() += 1;
                (began - ticket.due + latency, own_delay)
            }
            Fate::Unanswered(code) => {
                counts.failed += 1;
                bin.counts.failed += 1;
                *self.causes.entry(code).or_default() += 1;
                (self.timeout, Time::ZERO)
            }
            Fate::Missed => {
                counts.missed += 1;
                bin.counts.missed += 1;
                (self.timeout, Time::ZERO)
            }
            Fate::Local | Fate::Overdue => {
                counts.local += 1;
                self.overdue += u64::from(matches!(fate, Fate::Overdue));
                return;
            }
        };
        if index >= self.sealed_bins {
            bin.latency.record(latency.0);
        }
        self.latency.record(latency.0);
        self.punctual_latency.record((latency - own_part).0);
        let is_beyond = |ms: &&u64| latency > Time::from_millis(**ms);
        self.bands[LoadRecord::BANDS_MS.iter().take_while(is_beyond).count()] += 1;
    }

    fn seal_before(&mut self, time: Time) {
        while self.bin_width.times(self.sealed_bins as u64 + 1) <= time
            && let Some(bin) = self.bins.get_mut(self.sealed_bins)
        {
            bin.seal();
            self.sealed_bins += 1;
        }
    }

    pub(super) fn p95(&mut self) -> Option<Time> {
        self.latency.quantiles([Quantile::P95]).map(|[p95]| Time(p95))
    }

    /// All but the thresholds. Nothing can be added afterwards.
    pub(super) fn record(&mut self) -> LoadRecord {
        self.seal_before(Time::NEVER);
        let statuses = self.statuses.iter().map(|(status, &count)| (status.to_string(), count));
        let causes = (self.causes.iter())
            .map(|(code, &count)| (code.trim_start_matches("transport.").to_owned(), count));
        let ends = LoadRecord::BANDS_MS.into_iter().map(Some).chain([None]);
        let bands = ends.zip(self.bands).map(|(upto_ms, count)| LatencyBand { upto_ms, count });
        LoadRecord {
            statuses: statuses.chain(causes).collect(),
            bin_seconds: self.bin_width.as_millis() / 1000,
            seconds: self.bins.iter().map(|bin| bin.counts).collect(),
            histogram: bands.collect(),
            ..figures(&self.counts, &mut self.latency)
        }
    }
}

/// A record with the single figures alone.
pub(super) fn figures(counts: &LoadCounts, latency: &mut Histogram) -> LoadRecord {
    let &LoadCounts { planned, ok, failed, missed, local, received_bytes, duration } = counts;
    let latency = Latency::of(latency);
    let ms = |of: fn(Latency) -> Time| latency.map(|it| of(it).as_millis_f64());
    let (errors, trials) = counts.errors();
    LoadRecord {
        planned,
        sent: counts.sent(),
        ok,
        failed,
        missed,
        local,
        duration_ms: duration.as_millis_f64(),
        rps: counts.rps(),
        error_rate: (trials > 0).then(|| 100.0 * errors as f64 / trials as f64),
        min_ms: ms(|it| it.min),
        mean_ms: ms(|it| it.mean),
        max_ms: ms(|it| it.max),
        p50_ms: ms(|it| it.p50),
        p90_ms: ms(|it| it.p90),
        p95_ms: ms(|it| it.p95),
        p99_ms: ms(|it| it.p99),
        received_bytes,
        ..LoadRecord::default()
    }
}

#[cfg(test)]
mod tests {
    use wiretrial_format::experiment::plan::Shape;

    use super::*;

    #[test]
    fn a_soak_of_a_week_keeps_few_bins_and_only_the_latest_histograms() {
        let duration = Time::from_secs(7 * 86_400);
        let curve = Curve::of(Shape::Constant { rate: 1.0, duration });
        let mut tally = Tally::new(&curve, Time::from_secs(4));
        for number in 0..7 * 86_400 {
            let ticket = Ticket { number, due: Time::from_secs(number), rate: 1.0 };
            let figures = Figures { status: 200, body_bytes: 0, latency: Time::from_millis(8) };
            let fate = Fate::Answered(figures);
            tally.add(Outcome { ticket, fate, began: ticket.due, own_delay: Time::ZERO });
        }
        assert_eq!(tally.bins.iter().filter(|bin| bin.latency.count() > 0).count(), 1);
        let record = tally.record();
        assert_eq!((record.bin_seconds, record.seconds.len()), (1008, 600));
        let is_whole =
            |bin: &LoadBin| (bin.planned, bin.sent, bin.p95_ms) == (1008, 1008, Some(8.0));
        assert!(record.seconds.iter().all(is_whole));
    }
}
