//! The options of `report` that ask for one plot of a sweep.

use clap::Args;
use wiretrial_base::Diagnostic;
use wiretrial_report::{Arrangement, Plot, html, svg};
use wiretrial_runner::{Error, Record, Stored};

use super::format::{Format, not_rendered};
use crate::flags::values::param;

#[derive(Args, Default, PartialEq)]
pub(super) struct PlotFlags {
    /// Plot this metric, as SVG or HTML [default: the first in the sweep's table]
    #[arg(long, value_name = "METRIC")]
    plot: Option<String>,

    /// The param that goes across
    #[arg(long, value_name = "AXIS")]
    x: Option<String>,

    /// A curve for each value of this param
    #[arg(long, value_name = "AXIS")]
    series: Option<String>,

    /// A heat map, with a row for each value of this param
    #[arg(long, value_name = "AXIS", conflicts_with = "series")]
    y: Option<String>,

    /// A plot for each value of this param
    #[arg(long, value_name = "AXIS")]
    facet: Option<String>,

    /// Only the points with this value; may be repeated
    #[arg(long = "where", value_name = "AXIS=VALUE", value_parser = param)]
    only: Vec<(String, String)>,

    /// Show this text in place of the metric's name, a param's name or a value; may be repeated
    #[arg(long = "label", value_name = "NAME=TEXT", value_parser = param)]
    labels: Vec<(String, String)>,
}

impl PlotFlags {
    pub(super) fn is_given(&self) -> bool {
        *self != Self::default()
    }

    pub(super) fn render(&self, stored: &Stored, format: Format) -> Result<String, Error> {
        let refuse = |message, help| Err(Diagnostic::new("option.report", message).with_help(help));
        let [metric, x, y, series, facet] =
            [&self.plot, &self.x, &self.y, &self.series, &self.facet].map(Clone::clone);
        let [only, labels] = [&self.only, &self.labels].map(Clone::clone);
        let plot = Plot { metric, axes: Arrangement { x, y, series, facet, only, labels } };
        let record = if let Stored::Folder(kept) = stored { Some(&kept.record) } else { None };
        let drawn = match record {
            Some(Record::Sweep(sweep)) => match format {
                Format::Svg => svg::plot(sweep, &plot),
                Format::Html => html::plot(sweep, &plot),
                _ => refuse("a plot is SVG or HTML", "end the name of --out in .svg or .html"),
            },
            _ => {
                refuse("only a sweep has axes to plot", "make one with --matrix and --repetitions")
            }
        };
        drawn?.map_err(not_rendered)
    }
}
