//! A workload's plots over time, one line each, and the axis under them.

use anstyle::AnsiColor;
use wiretrial_base::Time;

use super::screen::Screen;
use super::sparkline;
use crate::content::disturbances::Disturbances;
use crate::number::time;
use crate::{Tone, printable};

/// The columns for a plot's name, and for the figures after it.
const NAME_WIDTH: usize = 12;
const FIGURES_WIDTH: usize = 42;

/// How high the bar over some points is.
pub(super) type Height<T> = fn(&[T]) -> Option<f64>;

/// The highest that a single point reaches.
pub(super) fn top<T>(points: &[T], height: Height<T>) -> f64 {
    points.chunks(1).filter_map(height).fold(0.0, f64::max)
}

impl Screen {
    fn plot_width(&self) -> usize {
        self.width.saturating_sub(NAME_WIDTH + FIGURES_WIDTH).clamp(16, 60)
    }

    pub(super) fn plot<T>(
        &mut self,
        name: &str,
        colour: AnsiColor,
        (points, height): (&[T], Height<T>),
        figures: &str,
    ) {
        let columns = sparkline::columns(points, self.plot_width()).map(height);
        let (bars, style) = (sparkline::bars(columns, top(points, height)), colour.on_default());
        self.indented(&format!("{name:NAME_WIDTH$}{style}{bars}{style:#}  {figures}"));
    }

    /// Figures that have no plot, in line with the plots.
    pub(super) fn figures(&mut self, name: &str, figures: &str) {
        self.indented(&format!("{name:NAME_WIDTH$}{}", printable(figures)));
    }

    /// The time axis with its steps and outages, its end, and a key to what is on it.
    pub(super) fn axis(&mut self, disturbances: &Disturbances, end: Time) {
        let width = self.plot_width();
        let column = |at: Time| {
            ((at.as_secs_f64() / end.as_secs_f64() * width as f64) as usize).min(width - 1)
        };
        let mut line = vec!['─'; width];
        for step in disturbances.marks.iter().filter(|step| step.applied_ns < end) {
            line[column(step.applied_ns)] = '┴';
        }
        for outage in disturbances.outages.iter().filter(|outage| outage.start < end) {
            line[column(outage.start)..=column(outage.end.max(outage.start))].fill('╳');
        }
        let key = [('┴', "change"), ('╳', "link out")];
        let key = key.into_iter().filter(|(sign, _)| line.contains(sign));
        let key: String = key.map(|(sign, meaning)| format!("   {sign} {meaning}")).collect();
        let (line, end) = (String::from_iter(&line), time(end));
        self.indented(&Tone::Faint.paint(&format!(
            "{:>1$} {line}  {end}{key}",
            "0",
            NAME_WIDTH - 1
        )));
    }
}
