//! Plots side by side as a picture of their own.

use askama::Template;
use textwrap::core::display_width;

use super::{EstimatePlot, HeatMap};

/// In pixels, as are those that follow.
const MARGIN: usize = 18;
const TOP: usize = 52;
const CHARACTER: usize = 7;
const CAPTION: usize = 34;
const Y_TITLE: usize = 14;
const KEY_LINE: usize = 20;
const PLOT_HEIGHT: usize = 220;

/// A plot, already drawn, and its place on the sheet.
struct Panel {
    caption: String,
    /// Only the first of a row has one.
    y_title: String,
    left: usize,
    top: usize,
    /// From `left` to where the drawing begins.
    indent: usize,
    width: usize,
    drawing: String,
}

#[derive(Template)]
#[template(path = "sheet.svg")]
pub(crate) struct Sheet<'a> {
    title: &'a str,
    subtitle: String,
    panels: Vec<Panel>,
    /// The place, class and name of each entry.
    key: Vec<(usize, usize, String, &'a str)>,
    width: usize,
    height: usize,
}

impl<'a> Sheet<'a> {
    /// In rows of up to three, over one key.
    pub(crate) fn of_plots(title: &'a str, extent: &str, plots: &'a [EstimatePlot]) -> Self {
        let columns = if plots.len() == 4 { 2 } else { plots.len().clamp(1, 3) };
        let (outer, row) = ([560, 380, 300][columns - 1], CAPTION + PLOT_HEIGHT + 60);
        let panel = |(at, plot): (usize, &EstimatePlot)| {
            let indent = plot.label_width() * CHARACTER + Y_TITLE;
            Panel {
                caption: plot.facet.clone(),
                y_title: if at % columns == 0 { plot.title.clone() } else { String::new() },
                left: MARGIN + at % columns * outer,
                top: TOP + at / columns * row,
                indent,
                width: outer.saturating_sub(indent + 12),
                drawing: plot.as_plot().to_string(),
            }
        };
        let figure = plots.first().map_or("", |it| &it.figure);
        let mut sheet = Self {
            title,
            subtitle: format!("{extent}; {figure}"),
            panels: plots.iter().enumerate().map(panel).collect(),
            key: Vec::new(),
            width: 2 * MARGIN + columns * outer,
            height: TOP + plots.len().div_ceil(columns) * row + KEY_LINE,
        };
        let mut left = MARGIN;
        for (class, name) in plots.iter().flat_map(EstimatePlot::key) {
            if sheet.key.iter().any(|known| (&known.2, known.3) == (&class, name)) {
                continue;
            }
            let room = display_width(name) * CHARACTER + 48;
            if left > MARGIN && left + room > sheet.width {
                (left, sheet.height) = (MARGIN, sheet.height + KEY_LINE);
            }
            sheet.key.push((left, sheet.height - KEY_LINE, class, name));
            left += room;
        }
        sheet
    }

    /// One under the other.
    pub(crate) fn of_maps(title: &'a str, extent: &str, maps: &[HeatMap]) -> Self {
        let (mut width, mut height) = (640, TOP);
        let panel = |map: &HeatMap| {
            let (size, top) = (map.layout(), height);
            (width, height) = (width.max(size.width()), height + CAPTION + size.height());
            let (caption, drawing) = (map.title.clone(), map.as_plot().to_string());
            Panel {
                caption,
                y_title: String::new(),
                left: MARGIN,
                top,
                indent: 0,
                width: size.width(),
                drawing,
            }
        };
        let panels = maps.iter().map(panel).collect();
        let subtitle = format!("{extent}; {}", maps.first().map_or("", |it| &it.figure));
        Self { title, subtitle, panels, key: Vec::new(), width: width + 2 * MARGIN, height }
    }
}
