//! One metric over the runs of a set: its statistics and its interval.

use crate::moments::Moments;
use crate::quantile::{clopper_pearson, median_rank};
use crate::{Confidence, Interval, Nature, Statistic};

/// The values are held sorted, so nothing here depends on the order of the runs.
pub(crate) struct Sample {
    /// Runs that were cut short stand at one end, as infinities.
    sorted: Vec<f64>,
    /// A proportion's counts are those of all the runs together.
    nature: Nature,
    moments: Moments,
}

impl Sample {
    /// `values` are finite. There is no sample of none.
    pub(crate) fn new(mut values: Vec<f64>, nature: Nature) -> Option<Self> {
        values.sort_unstable_by(f64::total_cmp);
        (!values.is_empty()).then(|| Self { moments: Moments::of(&values), sorted: values, nature })
    }

    /// Adds `runs` runs that have a rank but no value. `worst` is the infinity on their side.
    pub(crate) fn with_cut_short(mut self, runs: u64, worst: f64) -> Self {
        let end = if worst < 0.0 { 0 } else { self.sorted.len() };
        self.sorted.splice(end..end, std::iter::repeat_n(worst, runs as usize));
        self
    }

    /// Whether every run has a value. If not, only ranks mean anything.
    pub(crate) fn has_mean(&self) -> bool {
        self.min().is_finite() && self.max().is_finite()
    }

    /// What an interval surrounds. The median of yes and no says only which is commoner.
    pub(crate) fn statistic(&self, confidence: Confidence) -> Statistic {
        if self.nature == Nature::YesNo { Statistic::Mean } else { confidence.statistic }
    }

    pub(crate) fn runs(&self) -> u64 {
        self.sorted.len() as u64
    }

    pub(crate) fn min(&self) -> f64 {
        self.sorted[0]
    }

    pub(crate) fn max(&self) -> f64 {
        self.sorted[self.sorted.len() - 1]
    }

    pub(crate) fn mean(&self) -> f64 {
        self.moments.mean
    }

    pub(crate) fn stddev(&self) -> f64 {
        self.moments.stddev
    }

    pub(crate) fn median(&self) -> f64 {
        let count = self.sorted.len();
        self.sorted[(count - 1) / 2].midpoint(self.sorted[count / 2])
    }

    /// One run has no interval, unless it is a yes or a no.
    pub(crate) fn interval(&self, confidence: Confidence) -> Option<Interval> {
        (self.runs() > 1 || self.nature == Nature::YesNo)
            .then(|| self.projected_interval(confidence, self.runs()))
    }

    /// The interval that `runs` runs would give if they were spread as these are.
    pub(crate) fn projected_interval(&self, confidence: Confidence, runs: u64) -> Interval {
        let level = confidence.level;
        let statistic = self.statistic(confidence);
        let (estimate, ((low, high), method)) = match statistic {
            Statistic::Mean => (self.mean(), self.around_mean(runs, level)),
            Statistic::Median => (self.median(), self.around_median(runs, level)),
        };
        Interval { statistic, estimate, low, high, level, method: method.to_owned(), runs }
    }

    fn around_mean(&self, runs: u64, level: f64) -> ((f64, f64), &'static str) {
        let counted = |hits: f64, trials: f64| {
            let growth = runs as f64 / self.runs() as f64;
            clopper_pearson(hits * growth, (trials - hits).max(0.0) * growth, level)
        };
        let measured = |floor: f64, ceiling: f64| {
            let (low, high) = self.moments.interval(runs, level);
            // A value outside the expected range widens it: the mean stays inside its interval.
            (low.max(floor.min(self.min())), high.min(ceiling.max(self.max())))
        };
        match self.nature {
            Nature::Magnitude => (measured(0.0, f64::MAX), "student-willink"),
            Nature::Signed => (measured(f64::MIN, f64::MAX), "student-willink"),
            Nature::Proportion { hits, trials } => (
                hull(measured(0.0, 1.0), counted(hits as f64, trials as f64)),
                "student-willink-clopper-pearson",
            ),
            Nature::YesNo => {
                let noes = self.sorted.partition_point(|&value| value == 0.0);
                (counted((self.sorted.len() - noes) as f64, self.runs() as f64), "clopper-pearson")
            }
        }
    }

    fn around_median(&self, runs: u64, level: f64) -> ((f64, f64), &'static str) {
        match median_rank(runs, level) {
            Some(rank) => {
                ((self.ranked(rank, runs), self.ranked(runs + 1 - rank, runs)), "order-statistics")
            }
            None => {
                let unknown = (f64::NEG_INFINITY, f64::INFINITY);
                let mean = if self.has_mean() { self.around_mean(runs, level).0 } else { unknown };
                (hull((self.min(), self.max()), mean), "range-and-mean")
            }
        }
    }

    /// The value of `rank` (from 1) among `runs`: interpolated, if those are more than were made.
    fn ranked(&self, rank: u64, runs: u64) -> f64 {
        let count = self.sorted.len() as f64;
        let place = ((rank as f64 - 0.5) * count / runs as f64 - 0.5).clamp(0.0, count - 1.0);
        let (below, above) = (self.sorted[place as usize], self.sorted[place.ceil() as usize]);
        let cut_short = [below, above].into_iter().find(|value| value.is_infinite());
        cut_short.unwrap_or(below + (above - below) * place.fract())
    }
}

fn hull(one: (f64, f64), other: (f64, f64)) -> (f64, f64) {
    (one.0.min(other.0), one.1.max(other.1))
}

#[cfg(test)]
mod tests {
    use wiretrial_base::Seed;

    use super::*;

    const MEAN: Confidence = Confidence { statistic: Statistic::Mean, level: 0.95 };
    const MEDIAN: Confidence = Confidence { statistic: Statistic::Median, level: 0.95 };

    fn sample(values: &[f64], nature: Nature) -> Sample {
        Sample::new(values.to_vec(), nature).unwrap()
    }

    fn ends(values: &[f64], nature: Nature, confidence: Confidence) -> (f64, f64) {
        let interval = sample(values, nature).interval(confidence).unwrap();
        (interval.low, interval.high)
    }

    #[track_caller]
    fn assert_close(got: (f64, f64), expected: (f64, f64)) {
        let close = |got: f64, expected: f64| (got - expected).abs() <= 1e-11 * expected.abs();
        assert!(close(got.0, expected.0) && close(got.1, expected.1), "{got:?}, not {expected:?}");
    }

    // The expected ends come from SciPy's t.isf, sem, skew(bias=False) and beta.

    #[test]
    fn the_long_tail_takes_willinks_end_and_the_other_students() {
        let right = [1.0, 2.0, 3.0, 4.0, 15.0];
        assert_close(ends(&right, Nature::Signed, MEAN), (-2.0785738849113597, 23.43437556860245));
        let left = [12.1, 9.8, 11.4, 10.9, 3.2, 11.8, 12.5, 10.2];
        assert_close(
            ends(&left, Nature::Signed, Confidence { level: 0.99, ..MEAN }),
            (1.5102775226014007, 13.935649891287206),
        );
    }

    #[test]
    fn two_values_have_students_interval_and_one_has_none() {
        let t = 12.706204736174694;
        assert_close(ends(&[1.0, 3.0], Nature::Signed, MEAN), (2.0 - t, 2.0 + t));
        assert_eq!(sample(&[1.0], Nature::Signed).interval(MEAN), None);
    }

    #[test]
    fn an_interval_is_clipped_to_what_the_metric_can_be() {
        assert_eq!(ends(&[1.0, 2.0, 3.0, 4.0, 15.0], Nature::Magnitude, MEAN).0, 0.0);
        let half = Nature::Proportion { hits: 100, trials: 200 };
        assert_eq!(ends(&[0.1, 0.9], half, MEAN), (0.0, 1.0));
    }

    #[test]
    fn a_proportion_takes_the_wider_of_the_spread_and_the_pooled_counts() {
        let clean = Nature::Proportion { hits: 0, trials: 5000 };
        assert_close(ends(&[0.0; 5], clean, MEAN), (0.0, 0.0007375038011081052));
        let bursty = Nature::Proportion { hits: 310, trials: 5000 };
        assert_close(ends(&[0.01, 0.02, 0.03, 0.05, 0.2], bursty, MEAN), (0.0, 0.3141622834047343));
    }

    #[test]
    fn yes_or_no_is_clopper_pearson_whatever_the_statistic() {
        let answers = [1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0];
        for confidence in [MEAN, MEDIAN] {
            let expected = (0.4439045376923585, 0.9747892736731666);
            assert_close(ends(&answers, Nature::YesNo, confidence), expected);
        }
    }

    #[test]
    fn a_median_lies_between_order_statistics() {
        let values: Vec<f64> = (1..=100).rev().map(f64::from).collect();
        assert_eq!(sample(&values, Nature::Magnitude).median(), 50.5);
        assert_eq!(ends(&values, Nature::Magnitude, MEDIAN), (40.0, 61.0));
    }

    #[test]
    fn too_few_runs_for_a_median_take_the_hull_of_the_range_and_the_means_interval() {
        let even = [1.0, 2.0, 3.0, 4.0, 5.0];
        assert_eq!(ends(&even, Nature::Signed, MEDIAN), (1.0, 5.0));
        let skewed = [1.0, 2.0, 3.0, 4.0, 15.0];
        assert_eq!(ends(&skewed, Nature::Signed, MEDIAN), ends(&skewed, Nature::Signed, MEAN));
    }

    #[test]
    fn constant_values_give_exactly_that_value() {
        for (value, runs) in [(0.1, 5), (0.02, 7), (1.0 / 3.0, 100_000), (1e308, 6)] {
            let values = vec![value; runs];
            let constant = sample(&values, Nature::Magnitude);
            assert_eq!((constant.mean(), constant.median()), (value, value));
            assert_eq!(constant.stddev(), 0.0);
            assert_eq!(ends(&values, Nature::Magnitude, MEAN), (value, value));
            assert_eq!(ends(&values, Nature::Magnitude, MEDIAN), (value, value));
        }
    }

    #[test]
    fn a_mean_does_not_drift() {
        // Each pair averages exactly 0.1; a plain running sum does not.
        assert_eq!(sample(&[0.0, 0.2].repeat(50_000), Nature::Magnitude).mean(), 0.1);
    }

    #[test]
    fn the_size_of_the_numbers_does_not_matter() {
        for scale in [1e-300, 1e300] {
            let values = [1.0, 2.0, 3.0, 4.0, 15.0].map(|value| value * scale);
            let expected = (-2.0785738849113597 * scale, 23.43437556860245 * scale);
            assert_close(ends(&values, Nature::Signed, MEAN), expected);
        }
        assert_eq!(ends(&[f64::MIN, f64::MAX], Nature::Signed, MEAN), (f64::MIN, f64::MAX));
    }

    /// The percentage of 200,000 sets of exponential values whose interval holds `truth`. Its
    /// standard error is about 0.05 points.
    fn coverage(runs: usize, confidence: Confidence, truth: f64) -> f64 {
        let mut stream = Seed(1).stream(&["coverage"]);
        let covered = (0..200_000).filter(|_| {
            let values: Vec<f64> = (0..runs).map(|_| stream.exponential(1.0)).collect();
            let (low, high) = ends(&values, Nature::Magnitude, confidence);
            (low..=high).contains(&truth)
        });
        covered.count() as f64 / 2000.0
    }

    #[test]
    fn the_means_coverage_on_exponential_data_is_as_documented() {
        for (runs, expected) in [(5, 93.7), (10, 94.8), (30, 96.1)] {
            let percent = coverage(runs, MEAN, 1.0);
            println!("mean of {runs}: {percent}%");
            assert!((percent - expected).abs() < 0.25, "{runs} runs: {percent}%");
        }
    }

    #[test]
    fn the_medians_coverage_is_at_least_the_level() {
        for runs in [5, 10, 30] {
            let median = std::f64::consts::LN_2;
            let percent = coverage(runs, MEDIAN, median);
            println!("median of {runs}: {percent}%");
            assert!(percent > 95.0, "{runs} runs: {percent}%");
        }
    }
}
