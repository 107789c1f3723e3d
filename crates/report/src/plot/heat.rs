//! A metric over two axes, as coloured cells.
//!
//! The colours are the same on a light and a dark page and darken steadily, so they keep their
//! order in grey and for the colour-blind. A verdict is a sign, never a colour.

use std::ops::Range;

use askama::Template;
use textwrap::core::display_width;
use wiretrial_stats::Unit;

use crate::text::shortened;
use crate::{Tone, number, printable};

/// From the lowest value to the highest.
const COLOURS: [[f64; 3]; 4] =
    [[247.0, 246.0, 205.0], [140.0, 208.0, 186.0], [42.0, 128.0, 180.0], [36.0, 52.0, 128.0]];
/// From here up the scale, white text has more contrast than black.
const DARK_FROM: f64 = 0.69;
/// A wider map has no room for values in its cells.
const COLUMNS_WITH_VALUES: usize = 24;
const LONGEST_LABEL: usize = 24;
/// In pixels, as are those that follow.
const CHARACTER: usize = 7;
const USUAL_WIDTH: usize = 840;
const WIDEST_CELL: usize = 150;
const LEGEND_STEPS: usize = 40;

pub(crate) struct Tile {
    pub(crate) value: Option<f64>,
    /// A `Bad` one is crossed, and a `Doubtful` one ringed.
    pub(crate) tone: Tone,
    /// Shows under the pointer.
    pub(crate) tip: String,
}

/// An axis's name and its values.
pub(crate) type Side<'a> = (&'a str, Vec<&'a str>);

#[derive(Template)]
#[template(path = "heat.html", blocks = ["plot"])]
pub(crate) struct HeatMap {
    pub(super) title: String,
    pub(super) figure: String,
    x_title: String,
    y_title: String,
    columns: Vec<String>,
    rows: Vec<String>,
    /// Row by row, from the bottom.
    tiles: Vec<Tile>,
    scale: Range<f64>,
    unit: Unit,
}

impl HeatMap {
    /// `scale` is given, so that maps side by side can share one.
    pub(crate) fn new(
        (title, figure): (&str, &str),
        [(x_title, columns), (y_title, rows)]: [Side; 2],
        tiles: Vec<Tile>,
        (scale, unit): (Range<f64>, Unit),
    ) -> Self {
        let [title, figure, x_title, y_title] = [title, figure, x_title, y_title].map(printable);
        let [columns, rows] = [columns, rows].map(|all| {
            all.into_iter().map(|it| printable(&shortened(it, LONGEST_LABEL))).collect()
        });
        let tiles = tiles.into_iter().map(|it| Tile { tip: printable(&it.tip), ..it }).collect();
        Self { title, figure, x_title, y_title, columns, rows, tiles, scale, unit }
    }

    pub(super) fn layout(&self) -> Layout {
        let widest = |all: &[String]| all.iter().map(|it| display_width(it)).max().unwrap_or(0);
        let texts: Vec<_> = self.tiles.iter().map(|it| self.text(it)).collect();
        let label = widest(&self.columns) * CHARACTER + 8;
        let least = match self.columns.len() <= COLUMNS_WITH_VALUES {
            true => label.max(widest(&texts) * (CHARACTER - 1) + 14),
            false => 14,
        };
        let cell_width = (USUAL_WIDTH / self.columns.len().max(1)).min(WIDEST_CELL).max(least);
        let cell_height = if self.rows.len() > 12 { 26 } else { 38 };
        let left = widest(&self.rows) * CHARACTER + 14;
        let (right, bottom) =
            (left + cell_width * self.columns.len(), Layout::TOP + cell_height * self.rows.len());
        let labelled = label.div_ceil(cell_width);
        Layout { left, right, bottom, cell_width, cell_height, labelled }
    }

    fn text(&self, tile: &Tile) -> String {
        match tile.value {
            _ if self.columns.len() > COLUMNS_WITH_VALUES => String::new(),
            Some(value) => self.shown(&value),
            None => crate::content::ABSENT.to_owned(),
        }
    }

    fn shown(&self, value: &f64) -> String {
        number::quantity(*value, self.unit)
    }

    /// The class and the colour of a tile.
    fn look(&self, tile: &Tile) -> (&'static str, String) {
        let Some(value) = tile.value else { return ("blank", "none".to_owned()) };
        let share = (value - self.scale.start) / (self.scale.end - self.scale.start);
        let share = if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) };
        (if share < DARK_FROM { "pale" } else { "deep" }, colour(share))
    }

    fn legend(&self) -> impl Iterator<Item = String> {
        let top = if self.scale.is_empty() { 0.0 } else { 1.0 };
        (0..LEGEND_STEPS).map(move |at| colour(top * at as f64 / (LEGEND_STEPS - 1) as f64))
    }

    fn has(&self, tone: Tone) -> bool {
        self.tiles.iter().any(|it| it.tone == tone)
    }
}

/// In pixels.
pub(super) struct Layout {
    left: usize,
    right: usize,
    bottom: usize,
    cell_width: usize,
    cell_height: usize,
    /// One column in so many has a label.
    labelled: usize,
}

impl Layout {
    const TOP: usize = 24;

    pub(super) fn width(&self) -> usize {
        self.right.max(self.left + 400) + 12
    }

    pub(super) fn height(&self) -> usize {
        self.bottom + 84
    }
}

fn colour(share: f64) -> String {
    let place = share * (COLOURS.len() - 1) as f64;
    let from = (place as usize).min(COLOURS.len() - 2);
    let [red, green, blue] = [0, 1, 2].map(|part| {
        let (start, end) = (COLOURS[from][part], COLOURS[from + 1][part]);
        (start + (end - start) * (place - from as f64)).round() as u8
    });
    format!("#{red:02x}{green:02x}{blue:02x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// WCAG 2's relative luminance.
    fn luminance(colour: &str) -> f64 {
        let linear = |at: usize| {
            let part = f64::from(u8::from_str_radix(&colour[at..at + 2], 16).unwrap()) / 255.0;
            if part <= 0.04045 { part / 12.92 } else { ((part + 0.055) / 1.055).powf(2.4) }
        };
        0.2126 * linear(1) + 0.7152 * linear(3) + 0.0722 * linear(5)
    }

    #[test]
    fn colours_darken_steadily_and_their_text_can_be_read() {
        let mut last = 1.0;
        for share in (0..=50).map(|step| f64::from(step) / 50.0) {
            let tile = luminance(&colour(share));
            let contrast =
                if share < DARK_FROM { (tile + 0.05) / 0.05 } else { 1.05 / (tile + 0.05) };
            assert!(tile < last && contrast >= 4.5, "{share}: {contrast}");
            last = tile;
        }
    }
}
