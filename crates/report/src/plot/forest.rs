//! Relative differences with their intervals, one to a row, around a line at no change.

use askama::Template;
use wiretrial_stats::Unit;

use super::Axis;
use crate::Tone;

/// In pixels: a line for the name, and one for the interval.
const ROW: usize = 36;

#[derive(Template)]
#[template(path = "forest.html")]
pub(crate) struct Forest {
    trees: Vec<Tree>,
    x: Axis,
}

/// Its figures are shares of the earlier mean.
pub(crate) struct Tree {
    pub(crate) label: String,
    pub(crate) words: String,
    pub(crate) tone: Tone,
    pub(crate) estimate: f64,
    pub(crate) ends: [f64; 2],
}

impl Forest {
    /// An interval far longer than the estimates runs off the axis, so as not to crush the rest.
    pub(crate) fn new(trees: Vec<Tree>) -> Self {
        let largest = trees.iter().map(|tree| tree.estimate.abs()).fold(0.0, f64::max);
        let reach = (2.0 * largest).max(1.0);
        let ends = trees.iter().flat_map(|tree| tree.ends).map(|end| end.clamp(-reach, reach));
        Self { x: Axis::from_zero(ends, Unit::Ratio), trees }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.trees.is_empty()
    }

    fn across(&self, value: &f64) -> String {
        format!("{:.2}%", self.x.place(*value))
    }
}
