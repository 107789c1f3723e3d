//! One metric at one point, before and after.

use std::collections::BTreeMap;

use wiretrial_record::{Difference, MetricGate, catalogue};
use wiretrial_stats::{
    Better, Contrast, Finding, GateOutcome, MAX_RUNS, Regression, Series, Tolerance, Unit,
};

use super::side::Point;

pub(super) const SIDES: [&str; 2] = ["A", "B"];

/// The same point of both sides, and which of its runs are compared.
pub(super) struct Pair<'a> {
    pub points: [&'a Point<'a>; 2],
    /// Positions among each side's runs.
    pub rows: [Vec<usize>; 2],
    pub is_paired: bool,
    /// Both are the same runs of the same scenario, as any further runs would be.
    is_repeat: bool,
}

impl<'a> Pair<'a> {
    /// Runs are paired if that uses at least half of those of each side.
    pub(super) fn new(points: [&'a Point<'a>; 2], is_same_engine: bool) -> Self {
        let [a, b] = points;
        let in_b: BTreeMap<_, _> = b.seeds.iter().map(|seed| seed.0).zip(0..).collect();
        let shared = (0..).zip(&a.seeds).filter_map(|(row, seed)| Some((row, *in_b.get(&seed.0)?)));
        let shared: (Vec<usize>, Vec<usize>) = shared.unzip();
        let is_paired = a.has_chance
            && b.has_chance
            && 2 * shared.0.len() >= a.seeds.len().max(b.seeds.len()).max(3);
        let rows = if is_paired {
            shared.into()
        } else {
            points.map(|point| (0..point.seeds.len()).collect())
        };
        let is_repeat = is_paired && is_same_engine && a.recipe.is_some() && a.recipe == b.recipe;
        Self { points, rows, is_paired, is_repeat }
    }

    pub(super) fn unit(&self, metric: &str) -> Option<Unit> {
        self.points.iter().find_map(|point| Some(point.metrics.get(metric)?.unit))
    }

    fn least_mean(&self, metric: &str) -> Option<f64> {
        self.points
            .iter()
            .filter_map(|point| Some(point.metrics.get(metric)?.mean))
            .reduce(f64::min)
    }

    /// The catalogue comes first, since a check such as `delay.min >= 20ms` may only make sure that
    /// a link was as bad as it was meant to be.
    pub(super) fn better(&self, metric: &str) -> Option<Better> {
        catalogue::better(metric, self.unit(metric)?, |other| self.least_mean(other)).or_else(
            || {
                let mut wishes = self.points.iter().flat_map(|point| point.wishes(metric));
                wishes.next().filter(|first| wishes.all(|it| it == *first))
            },
        )
    }

    /// Or why there is none.
    pub(super) fn contrast(&self, metric: &str) -> Result<Contrast, String> {
        let [Some(a), Some(b)] = self.points.map(|point| point.metrics.get(metric)) else {
            return Err(self.absence(metric));
        };
        if a.unit != b.unit {
            return Err("it has another unit in B than in A".to_owned());
        }
        let values = [(a, &self.rows[0]), (b, &self.rows[1])].map(|(summary, rows)| {
            Vec::from_iter(rows.iter().map_while(|row| summary.values.get(*row)))
        });
        if values.iter().zip(&self.rows).any(|(values, rows)| values.len() < rows.len()) {
            return Err("its record has fewer values than runs".to_owned());
        }
        let is_repeat = self.is_repeat && values[0] == values[1];
        let series =
            |values, point: &Point| Series { values, has_chance: point.has_chance && !is_repeat };
        let grain = catalogue::grain(metric, a.unit, |other| self.least_mean(other));
        let [before, after] = values;
        Contrast::new(
            series(before, self.points[0]),
            series(after, self.points[1]),
            self.is_paired,
            grain,
        )
        .ok_or_else(|| "one run gives no interval".to_owned())
    }

    fn absence(&self, metric: &str) -> String {
        let lacking =
            SIDES.iter().zip(self.points).filter(|(_, it)| !it.metrics.contains_key(metric));
        let reasons = lacking.map(|(side, point)| match point.partial.get(metric) {
            Some(it) => format!("only {} of {} runs of {side} have it", it.present_in, it.of),
            None if point.seeds.is_empty() => format!("{side} has no runs here"),
            None => format!("no run of {side} has it"),
        });
        Vec::from_iter(reasons).join(", and ")
    }

    /// `level` is that of this one interval.
    pub(super) fn difference(
        &self,
        metric: &str,
        level: f64,
        tolerance: Option<Tolerance>,
    ) -> Difference {
        let (better, found) = (self.better(metric), self.contrast(metric));
        let contrast = found.as_ref().ok();
        let whole_means = || self.points.map(|point| Some(point.metrics.get(metric)?.mean));
        let [a, b] = contrast.map_or_else(whole_means, |it| it.means().map(Some));
        let difference = contrast.map(Contrast::estimate);
        let interval = contrast.map(|it| it.interval(level));
        let finding = contrast.zip(interval).map_or(Finding::NotCompared, |(it, interval)| {
            Finding::of(interval, it.has_chance(), better)
        });
        let gate = tolerance.map(|tolerance| match (&found, better) {
            (Ok(contrast), Some(better)) => {
                self.gate(contrast.regression(better, tolerance, level))
            }
            (Ok(_), None) => cannot_tell("no check says which way is better here".to_owned()),
            (Err(reason), _) => cannot_tell(reason.clone()),
        });
        Difference {
            metric: metric.to_owned(),
            unit: self.unit(metric),
            better,
            finding,
            a,
            b,
            difference,
            low: interval.map(|it| it.0),
            high: interval.map(|it| it.1),
            relative: difference.zip(a.filter(|a| *a != 0.0)).map(|(it, a)| it / a.abs()),
            constant: contrast.is_some_and(Contrast::is_constant),
            reason: found.err(),
            gate,
        }
    }

    fn gate(
        &self,
        Regression { outcome, allowed, at_most, runs_to_settle }: Regression,
    ) -> MetricGate {
        let mut sides = SIDES.iter().zip(self.points);
        let flaw = sides.find_map(|(side, point)| Some(format!("{side} {}", point.flaw?)));
        let gate = match (outcome, flaw, runs_to_settle) {
            // The runs that are missing may be just the slow ones.
            (GateOutcome::Passed | GateOutcome::CannotTell, Some(flaw), _) => cannot_tell(flaw),
            (GateOutcome::CannotTell, None, None) if allowed == 0.0 => cannot_tell(
                "the tolerance comes to 0, which no number of runs can show; give it as an amount, \
                 such as `2ms`, `0.1points` or `1`"
                    .to_owned(),
            ),
            (GateOutcome::CannotTell, None, None) => {
                cannot_tell(format!("it would take more than {MAX_RUNS} runs"))
            }
            _ => MetricGate { outcome, allowed: None, at_most: None, runs_to_settle, reason: None },
        };
        MetricGate { allowed: Some(allowed), at_most: Some(at_most), ..gate }
    }
}

fn cannot_tell(reason: String) -> MetricGate {
    MetricGate {
        outcome: GateOutcome::CannotTell,
        allowed: None,
        at_most: None,
        runs_to_settle: None,
        reason: Some(reason),
    }
}
