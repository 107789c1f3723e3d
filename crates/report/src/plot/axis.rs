//! A linear scale with round ticks.

use std::ops::Range;

use wiretrial_base::Time;
use wiretrial_stats::Unit;

use crate::number;

/// About this many steps between ticks: as many labels as fit on a phone.
const STEPS: f64 = 4.0;

pub(crate) struct Axis {
    range: Range<f64>,
    step: f64,
    unit: Unit,
    /// If there are any, they stand in place of the ticks.
    names: Vec<(f64, String)>,
}

impl Axis {
    /// Ends where `range` does.
    pub(crate) fn exact(range: Range<f64>, unit: Unit) -> Self {
        let step = round_step(range.end - range.start, unit);
        Self { range, step, unit, names: Vec::new() }
    }

    /// A stretch of length 1 for each name.
    pub(crate) fn named<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> = names.enumerate().map(|(at, name)| (at as f64 + 0.5, name)).collect();
        Self::labelled(0.0..names.len() as f64, names)
    }

    /// With these labels at these values, and no other ticks.
    pub(crate) fn labelled<'a>(
        range: Range<f64>,
        labels: impl IntoIterator<Item = (f64, &'a str)>,
    ) -> Self {
        let names = labels.into_iter().map(|(at, name)| (at, crate::printable(name))).collect();
        Self { range, step: 1.0, unit: Unit::Number, names }
    }

    /// From zero to a tick at or above every value.
    pub(crate) fn from_zero(values: impl IntoIterator<Item = f64>, unit: Unit) -> Self {
        Self::around(values.into_iter().chain([0.0]), unit)
    }

    /// Between the ticks that enclose every value.
    pub(crate) fn around(values: impl IntoIterator<Item = f64>, unit: Unit) -> Self {
        let widen = |ends: Option<(f64, f64)>, value: f64| {
            Some(ends.map_or((value, value), |(low, high)| (low.min(value), high.max(value))))
        };
        let (low, high) = match values.into_iter().fold(None, widen).unwrap_or_default() {
            (0.0, 0.0) => (0.0, if unit == Unit::Ratio { 0.01 } else { 1.0 }),
            (low, high) if high - low <= high.abs() * 1e-9 => {
                (low - low.abs() / 20.0, high + high.abs() / 20.0)
            }
            ends => ends,
        };
        let step = round_step(high - low, unit);
        let range = (low / step + SLACK).floor() * step..(high / step - SLACK).ceil() * step;
        Self { range, step, unit, names: Vec::new() }
    }

    /// Where `value` lies, from 0 to 100.
    pub(super) fn place(&self, value: f64) -> f64 {
        let share = (value - self.range.start) / (self.range.end - self.range.start);
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) * 100.0 }
    }

    pub(super) fn place_of(&self, time: Time) -> f64 {
        self.place(time.as_secs_f64())
    }

    /// Each tick's place and label.
    pub(super) fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let names = self.names.iter().map(|(at, name)| (self.place(*at), name.clone()));
        names.chain(self.round_ticks().filter(|_| self.names.is_empty()))
    }

    /// Whether a phone has room for only every other label.
    pub(super) fn is_crowded(&self) -> bool {
        self.ticks().map(|(_, label)| label.chars().count() + 1).sum::<usize>() > 32
    }

    /// The room that a y axis's labels need, in characters. Most charts get the same, so that
    /// their x axes line up.
    pub(super) fn label_width(&self) -> usize {
        self.ticks().map(|(_, label)| label.chars().count()).max().unwrap_or(0).max(10)
    }

    fn round_ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let first = (self.range.start / self.step - SLACK).ceil();
        let ticks = (0..=2 * STEPS as u32).map(move |at| (first + f64::from(at)) * self.step);
        ticks.take_while(|tick| *tick <= self.range.end + self.step * SLACK).map(|tick| {
            let near = [tick - self.step / 10.0, tick + self.step / 10.0];
            let label =
                if tick == 0.0 { "0".to_owned() } else { number::beside(tick, &near, self.unit) };
            (self.place(tick), label)
        })
    }
}

/// The part of a step by which rounding may have moved a value off its tick.
const SLACK: f64 = 1e-6;

/// 1, 2 or 5 times a power of ten. It is found in decimal, so that every platform finds the same.
fn round_step(span: f64, unit: Unit) -> f64 {
    let text = format!("{:.2e}", span / STEPS);
    let step = text.split_once('e').and_then(|(mantissa, exponent)| {
        let factor = match mantissa.parse().ok()? {
            ..1.2 => 1,
            ..2.4 => 2,
            ..6.0 => 5,
            _ => 10,
        };
        format!("{factor}e{exponent}").parse().ok()
    });
    let step: f64 = step.unwrap_or(1.0);
    // A count of several has no ticks between whole numbers.
    if unit == Unit::Number && span >= 1.0 { step.max(1.0) } else { step }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> Vec<String> {
        axis.ticks().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        let axis = Axis::from_zero([0.031], Unit::Seconds);
        assert_eq!(labels(&axis), ["0", "10 ms", "20 ms", "30 ms", "40 ms"]);
        assert!((axis.place(0.031) - 77.5).abs() < 1e-9);
        assert_eq!(labels(&Axis::from_zero([1.0], Unit::Ratio)), ["0", "50%", "100%"]);
    }

    #[test]
    fn close_ticks_have_different_labels() {
        let axis = Axis::around([0.020_000_1, 0.020_000_3], Unit::Seconds);
        assert_eq!(labels(&axis)[..2], ["20.0001 ms", "20.00015 ms"]);
    }

    #[test]
    fn a_constant_lies_inside_its_axis() {
        let place = Axis::around([0.02, 0.02], Unit::Seconds).place(0.02);
        assert!((place - 50.0).abs() < 1e-6, "{place}");
    }
}
