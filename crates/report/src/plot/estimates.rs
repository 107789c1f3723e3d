//! Estimates with their intervals over a numeric or a named axis, in one series or several.

use std::ops::Range;

use askama::Template;

use super::Axis;
use crate::{Tone, printable};

/// The style sheet tells this many series apart, by colour and dashes.
pub(crate) const SERIES_TOLD_APART: usize = 12;
/// Of the plot's width, in percent, between the whiskers of series that share a place.
const DODGE: f64 = 2.0;

#[derive(Clone, Debug)]
pub(crate) struct Estimate {
    /// On a named axis, the middle of the first name is 0.5.
    pub(crate) x: f64,
    pub(crate) value: f64,
    pub(crate) interval: Option<Range<f64>>,
    /// A `Bad` one is crossed, and a `Doubtful` one hollow.
    pub(crate) tone: Tone,
    /// Shows under the pointer.
    pub(crate) tip: String,
}

impl Estimate {
    /// What the y axis must enclose.
    pub(crate) fn extent(&self) -> impl Iterator<Item = f64> {
        self.interval.iter().flat_map(|it| [it.start, it.end]).chain([self.value])
    }
}

struct Series {
    name: String,
    /// Stretches of estimates that a line and a band join. Without a line there is one.
    stretches: Vec<Vec<Estimate>>,
    is_joined: bool,
}

/// An estimate in percent of the plot, from its top left.
struct Dot {
    across: f64,
    down: f64,
    whisker: Option<(f64, f64)>,
    tone: Tone,
    tip: String,
}

#[derive(Template)]
#[template(path = "estimates.html", blocks = ["plot"])]
pub(crate) struct EstimatePlot {
    /// What the y axis shows.
    pub(super) title: String,
    /// Which of several like plots it is.
    pub(super) facet: String,
    /// Stands beside the title, such as `mean and 95% interval`.
    pub(super) figure: String,
    x_title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
    bounds: Vec<(f64, String)>,
    marks: Vec<(f64, String)>,
    shades: Vec<Range<f64>>,
    /// What a crossed and a hollow estimate mean.
    meanings: [&'static str; 2],
}

impl EstimatePlot {
    pub(crate) fn new(title: &str, figure: &str, (x_title, x): (&str, Axis), y: Axis) -> Self {
        let [title, figure, x_title] = [title, figure, x_title].map(printable);
        let (facet, series, bounds, marks, shades) = Default::default();
        let meanings = ["failed", "undecided"];
        Self { title, facet, figure, x_title, x, y, series, bounds, marks, shades, meanings }
    }

    pub(crate) fn facet(self, name: &str) -> Self {
        Self { facet: printable(name), ..self }
    }

    /// Dots with whiskers. A series without a name has no entry in the key.
    pub(crate) fn points(mut self, name: &str, estimates: Vec<Estimate>) -> Self {
        let (name, stretches) = (printable(name), vec![estimates]);
        self.series.push(Series { name, stretches, is_joined: false });
        self
    }

    /// A line in a band, in the order given, which breaks at each `None`.
    pub(crate) fn curve(mut self, name: &str, estimates: &[Option<Estimate>]) -> Self {
        let stretches = estimates.split(Option::is_none).filter(|it| !it.is_empty());
        let stretches = stretches.map(|it| it.iter().flatten().cloned().collect()).collect();
        self.series.push(Series { name: printable(name), stretches, is_joined: true });
        self
    }

    /// A labelled level, such as a check's bound.
    pub(crate) fn bound(mut self, y: f64, label: &str) -> Self {
        self.bounds.push((self.down(y), printable(label)));
        self
    }

    /// A labelled upright line.
    pub(crate) fn mark(mut self, x: f64, label: &str) -> Self {
        self.marks.push((self.x.place(x), printable(label)));
        self
    }

    /// Shades a stretch of the x axis.
    pub(crate) fn shade(mut self, x: Range<f64>) -> Self {
        let [start, end] = [x.start, x.end].map(|it| self.x.place(it));
        self.shades.push(start.min(end)..start.max(end));
        self
    }

    /// Renames the crossed and the hollow estimates in the key.
    pub(crate) fn meaning(self, bad: &'static str, doubtful: &'static str) -> Self {
        Self { meanings: [bad, doubtful], ..self }
    }

    pub(super) fn label_width(&self) -> usize {
        self.y.label_width()
    }

    fn down(&self, y: f64) -> f64 {
        100.0 - self.y.place(y)
    }

    /// The outline of a series' band, in a square of 100 by 100.
    fn band(&self, series: &Series) -> String {
        let corner = |x: f64, y: f64| format!("{:.2} {:.2}", self.x.place(x), self.down(y));
        let mut band = String::new();
        for stretch in series.stretches.iter().filter(|_| series.is_joined) {
            let edge = |it: &Estimate, end: fn(&Range<f64>) -> f64| {
                corner(it.x, it.interval.as_ref().map_or(it.value, end))
            };
            let upper = stretch.iter().map(|it| edge(it, |it| it.end));
            let lower = stretch.iter().rev().map(|it| edge(it, |it| it.start));
            band += &format!("M{}Z", Vec::from_iter(upper.chain(lower)).join("L"));
        }
        band
    }

    /// A series' line. As a path in the band's square, its stroke would be stretched by all but
    /// browsers.
    fn segments(&self, at: usize) -> Vec<[String; 4]> {
        let series = &self.series[at];
        let pairs =
            series.stretches.iter().filter(|_| series.is_joined).flat_map(|it| it.windows(2));
        let ends = |pair: &[Estimate]| {
            let [from, to] = [&pair[0], &pair[1]];
            [self.x.place(from.x), self.down(from.value), self.x.place(to.x), self.down(to.value)]
        };
        pairs.map(|pair| ends(pair).map(share)).collect()
    }

    fn dots(&self, at: usize) -> Vec<Dot> {
        let series = &self.series[at];
        let loose = |all: &[Series]| all.iter().filter(|it| !it.is_joined).count() as f64;
        let shift = match series.is_joined {
            true => 0.0,
            false => (loose(&self.series[..at]) - (loose(&self.series) - 1.0) / 2.0) * DODGE,
        };
        let dot = |it: &Estimate| Dot {
            across: self.x.place(it.x) + shift,
            down: self.down(it.value),
            whisker: it.interval.as_ref().map(|it| (self.down(it.start), self.down(it.end))),
            tone: it.tone,
            tip: printable(&it.tip),
        };
        series.stretches.iter().flatten().map(dot).collect()
    }

    /// The class and the name of each entry.
    pub(super) fn key(&self) -> Vec<(String, &str)> {
        let named = self.series.iter().enumerate().filter(|(_, it)| !it.name.is_empty());
        let named = named.map(|(at, it)| (series_class(at), it.name.as_str()));
        let all = || self.series.iter().flat_map(|it| it.stretches.iter().flatten());
        let signs = [(Tone::Bad, "crossed"), (Tone::Doubtful, "hollow")].into_iter();
        let signs =
            signs.zip(self.meanings).filter(|((tone, _), _)| all().any(|it| it.tone == *tone));
        named.chain(signs.map(|((_, class), name)| (class.to_owned(), name))).collect()
    }
}

fn series_class(at: usize) -> String {
    const COLOURS: usize = SERIES_TOLD_APART / 2;
    // Neighbours differ in their dashes too, for print without colour.
    let dashes = if (at + at / COLOURS).is_multiple_of(2) { "" } else { " dashed" };
    format!("series{}{dashes}", at % COLOURS)
}

/// A place in a plot, as an attribute.
fn share(place: impl std::borrow::Borrow<f64>) -> String {
    format!("{:.2}%", place.borrow())
}
