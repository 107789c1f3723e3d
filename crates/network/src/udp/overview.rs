//! Joins a series' bins into few enough points to plot. Percentiles come from the joined
//! histograms, not from the bins' percentiles.

use wiretrial_base::Time;
use wiretrial_stats::{Histogram, Quantile};

use super::meter::brief_spread;
use super::{Bin, Overview, OverviewPoint, SeriesPlan};

/// A flow's points, and those of all flows together, which keeps a large run's result small.
const POINTS: std::ops::RangeInclusive<u64> = 12..=240;
const POINTS_IN_ALL: u64 = 12_000;
/// In thousandths.
const DISTRIBUTION: [u32; 21] = [
    0, 10, 50, 100, 150, 200, 300, 400, 500, 600, 700, 750, 800, 850, 900, 925, 950, 975, 990, 999,
    1000,
];

pub(super) struct OverviewBuilder {
    width: Time,
    duration: Time,
    points: Vec<OverviewPoint>,
    sent: u64,
    lost: u64,
    bits: u64,
    delays: Histogram,
}

impl OverviewBuilder {
    pub(super) fn new(plan: &SeriesPlan) -> Self {
        let points = (POINTS_IN_ALL / plan.flows as u64).clamp(*POINTS.start(), *POINTS.end());
        let width = plan.bin.times(plan.duration.0.div_ceil(plan.bin.0).div_ceil(points));
        Self {
            width,
            duration: plan.duration,
            points: Vec::new(),
            sent: 0,
            lost: 0,
            bits: 0,
            delays: Histogram::default(),
        }
    }

    /// Takes every bin in turn, with the delays of what was sent in it. Settling is left out.
    pub(super) fn add(&mut self, bin: &Bin, delays: &Histogram) {
        if bin.start_ns >= self.duration {
            return;
        }
        if bin.start_ns >= self.point_start() + self.width {
            self.close_point();
        }
        self.sent += bin.by_send.sent;
        self.lost += bin.by_send.lost;
        self.bits += bin.by_arrival.bits;
        self.delays.merge(delays);
    }

    pub(super) fn finish(mut self, all_delays: &mut Histogram) -> Overview {
        while self.point_start() < self.duration {
            self.close_point();
        }
        let quantiles = DISTRIBUTION.map(|thousandths| Quantile(thousandths * 1000));
        let delays = all_delays.quantiles(quantiles).into_iter().flatten().map(Time);
        Overview {
            bin_ns: self.width,
            points: self.points,
            delay_distribution: quantiles.map(Quantile::as_f64).into_iter().zip(delays).collect(),
        }
    }

    fn point_start(&self) -> Time {
        self.width.times(self.points.len() as u64)
    }

    fn close_point(&mut self) {
        let width = self.width.min(self.duration - self.point_start());
        self.points.push(OverviewPoint {
            sent: self.sent,
            loss_ratio: (self.sent > 0).then(|| self.lost as f64 / self.sent as f64),
            delay: brief_spread(&mut std::mem::take(&mut self.delays)),
            bits_per_second: self.bits as f64 / width.as_secs_f64(),
        });
        (self.sent, self.lost, self.bits) = (0, 0, 0);
    }
}
