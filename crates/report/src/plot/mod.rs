//! Charts as inline SVG, coloured by the page's style sheet.
//!
//! Places are percentages of the plot, so a chart takes any width while its text and strokes keep
//! their size.

mod axis;
mod estimates;
mod forest;
mod heat;
mod links;
mod sheet;
mod waterfall;

use std::ops::Range;

use askama::Template;

pub(crate) use self::axis::Axis;
pub(crate) use self::estimates::{Estimate, EstimatePlot, SERIES_TOLD_APART};
pub(crate) use self::forest::{Forest, Tree};
pub(crate) use self::heat::{HeatMap, Tile};
pub(crate) use self::sheet::Sheet;
pub(crate) use self::waterfall::{Picture, Waterfall};
use crate::printable;

/// The style sheet of a picture of its own, with the light colours written out: librsvg, and so much
/// that turns SVG into PDF, draws a CSS variable black.
fn picture_style() -> String {
    let light = include_str!("../../templates/colours.css").split('@').next().unwrap_or_default();
    let colours = light.split(';').filter_map(|it| it.trim().split_once(": "));
    let style = include_str!("../../templates/plot.css").trim_end().to_owned();
    colours.fold(style, |style, (name, colour)| style.replace(&format!("var({name})"), colour))
}

/// A value that holds over a stretch of the x axis.
pub(crate) type Span = (Range<f64>, f64);

/// What something on a chart stands for, and so how the style sheet draws it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ink {
    Planned,
    Throughput,
    Loss,
    Delay,
    P95,
    P99,
    Outage,
    Step,
    Run,
    Missed,
    Estimate,
    Interval,
}

impl Ink {
    fn class(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Template)]
#[template(path = "chart.html")]
pub(crate) struct Chart {
    title: String,
    /// The main figure, which stands beside the title.
    figure: String,
    x: Axis,
    y: Axis,
    /// Paths in a square of 100 by 100, with the kind of shape that each is.
    paths: Vec<(Ink, &'static str, String)>,
    uprights: Vec<(Ink, f64, String)>,
    dots: Vec<(Ink, f64, f64, String)>,
    key: Vec<(Ink, String)>,
}

impl Chart {
    pub(crate) fn new(title: &str, figure: &str, x: Axis, y: Axis) -> Self {
        let (title, figure) = (printable(title), printable(figure));
        Self { title, figure, x, y, paths: vec![], uprights: vec![], dots: vec![], key: vec![] }
    }

    /// Explains an ink under the chart, once.
    pub(crate) fn keyed(mut self, ink: Ink, name: &str) -> Self {
        if self.key.iter().all(|(known, _)| *known != ink) {
            self.key.push((ink, name.to_owned()));
        }
        self
    }

    /// Level over each span, and filled down to the axis.
    pub(crate) fn area(self, ink: Ink, spans: &[Span]) -> Self {
        let (mut fill, mut edge) = (String::new(), String::new());
        for stretch in stretches(spans) {
            let (start, steps) = self.steps(stretch);
            fill += &format!("M{start:.2} 100V{steps}V100Z");
            edge += &format!("M{start:.2} {steps}");
        }
        self.path(ink, "area", fill).path(ink, "line", edge)
    }

    /// Level over each span, with gaps where there is none.
    pub(crate) fn line(self, ink: Ink, name: &str, spans: &[Span]) -> Self {
        let parts = stretches(spans).map(|stretch| self.steps(stretch));
        let data = parts.map(|(start, steps)| format!("M{start:.2} {steps}")).collect();
        self.path(ink, "line", data).keyed(ink, name)
    }

    /// Straight from point to point.
    pub(crate) fn curve(self, ink: Ink, name: &str, points: &[(f64, f64)]) -> Self {
        let point = |&(x, y): &(f64, f64)| format!("{:.2} {:.2}", self.x.place(x), self.down(y));
        let points: Vec<_> = points.iter().map(point).collect();
        match points.first() {
            // The first point is drawn twice, so that it shows even if it is the only one.
            Some(first) => {
                self.path(ink, "line", format!("M{first}L{}", points.join("L"))).keyed(ink, name)
            }
            None => self,
        }
    }

    /// Shades stretches of the x axis.
    pub(crate) fn columns(
        self,
        ink: Ink,
        name: &str,
        all: impl IntoIterator<Item = Range<f64>>,
    ) -> Self {
        let places = all.into_iter().map(|it| (self.x.place(it.start), self.x.place(it.end)));
        let shown = places.filter(|(left, _)| *left < 100.0);
        let data: String =
            shown.map(|(left, right)| format!("M{left:.2} 0H{right:.2}V100H{left:.2}Z")).collect();
        if data.is_empty() { self } else { self.path(ink, "shade", data).keyed(ink, name) }
    }

    /// Shades a stretch of the y axis.
    pub(crate) fn band(self, ink: Ink, name: &str, values: Range<f64>) -> Self {
        let data = format!("M0 {:.2}H100V{:.2}H0Z", self.down(values.start), self.down(values.end));
        self.path(ink, "shade", data).keyed(ink, name)
    }

    pub(crate) fn level(self, ink: Ink, name: &str, y: f64) -> Self {
        let data = format!("M0 {:.2}H100", self.down(y));
        self.path(ink, "line", data).keyed(ink, name)
    }

    /// `tip` shows under the pointer.
    pub(crate) fn upright(mut self, ink: Ink, name: &str, x: f64, tip: &str) -> Self {
        self.uprights.push((ink, self.x.place(x), printable(tip)));
        self.keyed(ink, name)
    }

    pub(crate) fn dot(mut self, ink: Ink, name: &str, (x, y): (f64, f64), tip: &str) -> Self {
        self.dots.push((ink, self.x.place(x), self.down(y), printable(tip)));
        self.keyed(ink, name)
    }

    fn path(mut self, ink: Ink, shape: &'static str, data: String) -> Self {
        self.paths.push((ink, shape, data));
        self
    }

    /// SVG counts from the top.
    fn down(&self, y: f64) -> f64 {
        100.0 - self.y.place(y)
    }

    /// Where adjoining spans start, and their outline from the first one's height on.
    fn steps(&self, stretch: &[Span]) -> (f64, String) {
        let levels = stretch.chunk_by(|one, other| one.1 == other.1).map(|level| {
            let (span, value) = &level[level.len() - 1];
            format!("{:.2}H{:.2}", self.down(*value), self.x.place(span.end))
        });
        (self.x.place(stretch[0].0.start), levels.collect::<Vec<_>>().join("V"))
    }
}

fn stretches(spans: &[Span]) -> impl Iterator<Item = &[Span]> {
    spans.chunk_by(|one, other| one.0.end == other.0.start)
}

#[cfg(test)]
mod tests {
    use wiretrial_stats::Unit;

    use super::*;

    #[test]
    fn a_line_breaks_where_there_is_no_data() {
        let axis = || Axis::exact(0.0..10.0, Unit::Number);
        let spans = [(0.0..1.0, 2.0), (1.0..2.0, 2.0), (2.0..3.0, 5.0), (6.0..7.0, 10.0)];
        let chart = Chart::new("", "", axis(), axis()).line(Ink::Delay, "", &spans);
        assert_eq!(chart.paths[0].2, "M0.00 80.00H20.00V50.00H30.00M60.00 0.00H70.00");
    }
}
