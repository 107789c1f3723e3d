//! One measure of a sweep as curves or heat maps, one for each facet, on one scale.

use std::collections::BTreeSet;

use wiretrial_record::{SweepPoint, SweepRecord};

use crate::content::checks;
use crate::content::sweep::grid::{Grid, Side};
use crate::content::sweep::measure::Measure;
use crate::content::sweep::{self, checks_of};
use crate::plot::{Axis, Estimate, EstimatePlot, HeatMap, Tile};
use crate::text::shortened;

/// About so many characters fit along the x axis of a small plot.
const CHARACTERS_ACROSS: usize = 48;
/// A bound is drawn unless it is so many times larger than every value, which it would flatten.
const FARTHEST_BOUND: f64 = 5.0;

pub(crate) fn curves(sweep: &SweepRecord, grid: &Grid, measure: &Measure) -> Vec<EstimatePlot> {
    let (places, is_logarithmic) = places(&grid.x);
    let estimate = |[facet, row, at]: [usize; 3]| {
        let point = grid.points.get(&[facet, row, at])?;
        let (reading, tip) = (measure.at(point)?, tip(measure, point));
        let tone = sweep::look(point).2;
        Some(Estimate {
            x: places[at],
            value: reading.value,
            interval: reading.interval,
            tone,
            tip,
        })
    };
    let all: Vec<_> = grid.points.keys().filter_map(|place| estimate(*place)).collect();
    let values = || all.iter().flat_map(Estimate::extent);
    let reach = values().map(f64::abs).fold(0.0, f64::max) * FARTHEST_BOUND;
    let mut bounds = common_bounds(grid, measure);
    bounds.retain(|(level, _)| level.abs() <= reach || reach == 0.0);

    let x_title =
        format!("{}{}", name(grid, grid.x.name), if is_logarithmic { " (log scale)" } else { "" });
    let plot = |facet| {
        let y = Axis::around(values().chain(bounds.iter().map(|it| it.0)), measure.unit);
        let (title, x) = (name(grid, &measure.name), x_axis(grid, &places));
        let mut plot = EstimatePlot::new(title, &sweep::figure(sweep), (&x_title, x), y)
            .facet(&caption(grid, &grid.facets, facet))
            .meaning("the point failed", "undecided");
        for row in 0..grid.rows.values.len() {
            // A place that the sweep skips is no gap in a curve, as one without a value is.
            let made = grid.points.range([facet, row, 0]..[facet, row + 1, 0]);
            let estimates: Vec<_> = made.map(|(place, _)| estimate(*place)).collect();
            let name = caption(grid, &grid.rows, row);
            plot = match grid.x.numbers {
                Some(_) => plot.curve(&name, &estimates),
                None => plot.points(&name, estimates.into_iter().flatten().collect()),
            };
        }
        bounds.iter().fold(plot, |plot, (level, label)| plot.bound(*level, label))
    };
    (0..grid.facets.values.len()).map(plot).collect()
}

pub(crate) fn maps(sweep: &SweepRecord, grid: &Grid, measure: &Measure) -> Vec<HeatMap> {
    let value = |point: &SweepPoint| measure.at(point).map(|it| it.value);
    let values = || grid.points.values().filter_map(|point| value(point));
    let [low, high] = [f64::min, f64::max].map(|end| values().reduce(end).unwrap_or(0.0));
    let statistic = checks::statistic_name(sweep.confidence.statistic);
    let figure = match sweep::repetitions(sweep).as_str() {
        "1" => "one run".to_owned(),
        runs => format!("{statistic} of {runs} runs"),
    };
    let map = |facet| {
        let (columns, rows) = (grid.x.values.len(), grid.rows.values.len());
        let tile = |at| match grid.points.get(&[facet, at / columns, at % columns]) {
            Some(it) => Tile { value: value(it), tone: sweep::look(it).2, tip: tip(measure, it) },
            None => Tile { value: None, tone: Default::default(), tip: "not swept".to_owned() },
        };
        let sides = [&grid.x, &grid.rows].map(|side| (name(grid, side.name), labels(grid, side)));
        let tiles = (0..columns * rows).map(tile).collect();
        HeatMap::new(
            (&title(measure, grid, facet), &figure),
            sides,
            tiles,
            (low..high, measure.unit),
        )
    };
    (0..grid.facets.values.len()).map(map).collect()
}

fn title(measure: &Measure, grid: &Grid, facet: usize) -> String {
    match (name(grid, &measure.name), caption(grid, &grid.facets, facet).as_str()) {
        (name, "") => name.to_owned(),
        (name, facet) => format!("{name}, {facet}"),
    }
}

fn name<'a>(grid: &'a Grid, name: &'a str) -> &'a str {
    grid.label(name).unwrap_or(name)
}

/// `cc=cubic`, the value's own label, or nothing if no axis plays this part.
fn caption(grid: &Grid, side: &Side, at: usize) -> String {
    match grid.label(side.values[at]) {
        _ if side.name.is_empty() => String::new(),
        Some(label) => label.to_owned(),
        None => format!("{}={}", name(grid, side.name), labels(grid, side)[at]),
    }
}

fn tip(measure: &Measure, point: &SweepPoint) -> String {
    let [value, interval] = measure.words(point);
    let interval = if interval.is_empty() { interval } else { format!(" ({interval})") };
    let missed = checks_of(point).iter().find(|it| !it.passed);
    let missed = missed.map(|it| format!(": {}", it.name)).unwrap_or_default();
    format!("{}: {value}{interval}; {}{missed}", point.label(), sweep::look(point).1)
}

/// The level and the label of each bound that is the same at every judged point.
fn common_bounds(grid: &Grid, measure: &Measure) -> Vec<(f64, String)> {
    let bounds = |point: &&SweepPoint| -> Vec<_> {
        let levels = measure.checks(point).filter(|it| it.statistic != "stddev");
        levels.map(|it| (it.threshold, format!("{} {}", it.statistic, it.bound))).collect()
    };
    let each = grid.points.values().map(bounds).filter(|it| !it.is_empty());
    let common = each.reduce(|mut common, own| {
        common.retain(|it| own.contains(it));
        common
    });
    common.unwrap_or_default()
}

/// Files go by their own names where those tell them apart.
fn labels<'a>(grid: &'a Grid, side: &Side<'a>) -> Vec<&'a str> {
    let names = side.values.iter().map(|it| it.rsplit_once('/').map_or(*it, |(_, name)| name));
    let is_file = |name: &&str| name.contains('.');
    let are_files = names.clone().filter(is_file).collect::<BTreeSet<_>>().len() == names.len();
    let label = |(value, name)| grid.label(value).unwrap_or(if are_files { name } else { value });
    side.values.iter().copied().zip(names).map(label).collect()
}

/// Where each value lies, and whether that is its logarithm, which spreads 1, 10, 100 more evenly.
fn places(side: &Side) -> (Vec<f64>, bool) {
    let Some(numbers) = &side.numbers else {
        return ((0..side.values.len()).map(|at| at as f64 + 0.5).collect(), false);
    };
    let widest_gap = |all: &[f64]| {
        let gaps = || all.windows(2).map(|pair| pair[1] - pair[0]);
        gaps().fold(0.0, f64::max) / gaps().sum::<f64>()
    };
    let logarithms: Vec<_> = numbers.iter().map(|it| it.ln()).collect();
    let is_wide = matches!(numbers[..], [low, _, .., high] if low > 0.0 && high >= 8.0 * low);
    if is_wide && widest_gap(&logarithms) < 0.85 * widest_gap(numbers) {
        (logarithms, true)
    } else {
        (numbers.clone(), false)
    }
}

/// Labelled with the values as they were typed, as many as have room.
fn x_axis(grid: &Grid, places: &[f64]) -> Axis {
    let labels = labels(grid, &grid.x);
    let (Some(_), &[first, .., last]) = (&grid.x.numbers, places) else {
        let room = (2 * CHARACTERS_ACROSS / labels.len().max(1)).max(6);
        let names: Vec<_> = labels.iter().map(|it| shortened(it, room)).collect();
        let first = places.first().map_or(0.0, |it| it - 0.5);
        let names = places.iter().copied().zip(names.iter().map(AsRef::as_ref));
        return Axis::labelled(first..first + labels.len() as f64, names);
    };
    let character = (last - first) / CHARACTERS_ACROSS as f64;
    let mut free_from = f64::NEG_INFINITY;
    let spaced = places.iter().copied().zip(labels).filter(|(place, label)| {
        let half = character * (label.chars().count() + 1) as f64 / 2.0;
        let fits = place - half >= free_from;
        free_from = if fits { place + half } else { free_from };
        fits
    });
    Axis::labelled(first - 1.5 * character..last + 1.5 * character, spaced)
}
