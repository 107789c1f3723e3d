//! An experiment's steps over time: a row for each node, and a bar for each attempt.

use std::collections::BTreeSet;

use askama::Template;
use wiretrial_base::Time;
use wiretrial_record::experiment::{Bar, Ending, NodeRun};
use wiretrial_stats::Unit;

use super::Axis;
use crate::content::experiment::ending_look;
use crate::number::{counted, time};
use crate::printable;
use crate::text::shortened;

/// In pixels.
const ROW_HEIGHT: usize = 20;
const LONGEST_LABEL: usize = 22;

#[derive(Template)]
#[template(path = "waterfall.html")]
pub(crate) struct Waterfall {
    x: Axis,
    rows: Vec<Row>,
    /// The endings that occur.
    key: Vec<&'static str>,
}

struct Row {
    label: String,
    /// Shows under the pointer, as each stroke's does.
    tip: String,
    busy: String,
    strokes: Vec<Stroke>,
}

struct Stroke {
    class: &'static str,
    left: f64,
    right: f64,
    tip: String,
}

impl Waterfall {
    /// `end` is that of the run.
    pub(crate) fn new(nodes: &[NodeRun], end: Time) -> Self {
        // A run in virtual time can take none.
        let x = Axis::exact(0.0..end.max(Time::from_micros(1)).as_secs_f64(), Unit::Seconds);
        let mut endings = BTreeSet::<Ending>::new();
        let mut rows = Vec::new();
        for (node, lane) in nodes.iter().filter_map(|node| Some((node, node.lane?))) {
            endings.extend(lane.bars(end).map(|bar| bar.ending));
            let kind = node.figures.map(|it| format!(": {}", it.label)).unwrap_or_default();
            rows.push(Row {
                label: printable(&shortened(node.id, LONGEST_LABEL)),
                tip: printable(&format!("{}{kind}", node.id)),
                busy: time(node.busy),
                strokes: lane.bars(end).map(|bar| Stroke::new(&bar, &x)).collect(),
            });
        }
        Self { x, rows, key: endings.into_iter().map(|it| ending_look(it).0).collect() }
    }

    /// In characters.
    fn label_width(&self) -> usize {
        self.rows.iter().map(|row| row.label.chars().count()).max().unwrap_or(0)
    }
}

impl Stroke {
    fn new(Bar { span, ending, attempts }: &Bar, x: &Axis) -> Self {
        let (class, start, length) =
            (ending_look(*ending).0, time(span.start), time(span.end - span.start));
        let tip = match attempts {
            1 => format!("{class}: {length} from {start}"),
            _ => format!("{} in {length} from {start}", counted(*attempts, "attempt")),
        };
        let [left, right] = [span.start, span.end].map(|at| x.place(at.as_secs_f64()));
        Self { class, left, right, tip }
    }
}
