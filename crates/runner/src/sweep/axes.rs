//! The parameters that vary, with their values as numbers where they have one meaning.

use indexmap::{IndexMap, IndexSet};
use wiretrial_base::{Dimension, Quantity, Time};
use wiretrial_record::SweepAxis;
use wiretrial_stats::Unit;

/// A ratio of 1, in the steps of a percentage.
const WHOLE: f64 = 1e8;

/// `points` are the values of each.
pub fn axes_of<'a>(points: impl Iterator<Item = &'a IndexMap<String, String>>) -> Vec<SweepAxis> {
    let mut axes = IndexMap::<&String, IndexSet<&String>>::new();
    for (name, value) in points.flatten() {
        axes.entry(name).or_default().insert(value);
    }
    let axis = |(name, values): (&String, IndexSet<&String>)| {
        let values = Vec::from_iter(values.into_iter().cloned());
        let (numbers, unit) = numbers(&values).unzip();
        SweepAxis { name: name.clone(), values, numbers, unit }
    };
    axes.into_iter().map(axis).collect()
}

/// A bare zero takes the unit of the others.
fn numbers(values: &[String]) -> Option<(Vec<f64>, Unit)> {
    let dimension = values.iter().find_map(|value| Quantity::dimension_of(value));
    let amount = |value: &str, dimension| Some(Quantity::parse(value, dimension).ok()?.amount);
    let number = |value: &String| match dimension {
        None => value.trim().parse().ok().filter(|number: &f64| number.is_finite()),
        Some(it @ Dimension::Duration) => Some(Time(amount(value, it)?).as_secs_f64()),
        Some(it @ Dimension::Percentage) => Some(amount(value, it)? as f64 / WHOLE),
        Some(it @ (Dimension::Rate | Dimension::Size)) => Some(amount(value, it)? as f64),
    };
    let unit = match dimension {
        Some(Dimension::Duration) => Unit::Seconds,
        Some(Dimension::Rate) => Unit::BitsPerSecond,
        Some(Dimension::Percentage) => Unit::Ratio,
        Some(Dimension::Size) | None => Unit::Number,
    };
    Some((values.iter().map(number).collect::<Option<_>>()?, unit))
}
