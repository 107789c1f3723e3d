//! An experiment's steps over time: a row for each node and a bar for each attempt, above what the
//! links did meanwhile.

use std::collections::BTreeSet;

use askama::Template;
use wiretrial_base::Time;
use wiretrial_record::experiment::{Bar, Ending, NodeRun};
use wiretrial_record::{DirectionHistory, Loss, Underlay};
use wiretrial_stats::Unit;

use super::Axis;
use super::links::{self, LETTER_WIDTH, Links, Mark, PANEL_HEIGHT, PLOT_HEIGHT, STRIP_HEIGHT};
use crate::content::experiment::ending_look;
use crate::content::underlay::in_brief;
use crate::number::{counted, time};
use crate::printable;
use crate::text::shortened;

/// In pixels.
const ROW_HEIGHT: usize = 22;
const NOTE_HEIGHT: usize = 16;
const LONGEST_LABEL: usize = 22;
const LONGEST_NOTE: usize = 70;
/// More threads than this would hide the data.
const THREADS: usize = 30;
/// Up to this many dots in a panel are large, and stand on stems.
const FEW_DOTS: usize = 80;

/// As a figure of a page.
#[derive(Template)]
#[template(path = "waterfall.html")]
pub(crate) struct Waterfall {
    x: Axis,
    rows: Vec<Row>,
    links: Links,
    threads: Vec<Thread>,
    height: usize,
    /// The class and the meaning of each thing that occurs.
    key: Vec<(&'static str, &'static str)>,
}

/// As a file of its own.
#[derive(Template)]
#[template(path = "waterfall.svg", escape = "html")]
pub(crate) struct Picture<'a> {
    pub(crate) title: &'a str,
    pub(crate) subtitle: &'a str,
    pub(crate) chart: &'a Waterfall,
}

struct Row {
    label: String,
    /// Shows under the pointer, as each stroke's does.
    tip: String,
    busy: String,
    /// From the top of the figure.
    middle: usize,
    strokes: Vec<Stroke>,
    crosses: Vec<Mark>,
    /// Names the frames that were lost.
    note: Option<Note>,
}

struct Stroke {
    class: &'static str,
    left: f64,
    right: f64,
    tip: String,
}

struct Note {
    text: String,
    place: f64,
    /// It ends at its place, for want of room after it.
    is_before: bool,
}

/// Leads from a step down to a frame that was lost during it.
struct Thread {
    place: f64,
    top: usize,
    bottom: usize,
}

impl Waterfall {
    /// `end` is that of the run, on its own clock.
    pub(crate) fn new(nodes: &[NodeRun], end: Time, underlay: Option<&Underlay>) -> Self {
        let start = underlay.map_or(Time::ZERO, |it| it.span.start);
        // A run in virtual time can take none.
        let span = [start, start + end.max(Time::from_micros(1))].map(Time::as_secs_f64);
        let x = Axis::exact(span[0]..span[1], Unit::Seconds);
        let (mut endings, mut rows, mut height) = (BTreeSet::<Ending>::new(), Vec::new(), 0);
        let mut met = Vec::new();
        for (node, lane) in nodes.iter().filter_map(|node| Some((node, node.lane?))) {
            endings.extend(lane.bars(end).map(|bar| bar.ending));
            let lost = underlay.map(|it| it.lost_at(node)).unwrap_or_default();
            let stroke = |bar: Bar| {
                Stroke::new(&bar, start, underlay.map_or(&[], |it| it.lost_in(&bar)), &x)
            };
            let row = Row::new(node, lane.bars(end).map(stroke).collect(), &lost, &x, height);
            met.extend(lost.iter().take(THREADS + 1).map(|&loss| (row.middle, loss)));
            height += ROW_HEIGHT + row.note.as_ref().map_or(0, |_| NOTE_HEIGHT);
            rows.push(row);
        }
        let (links, ways) = underlay.map(|it| Links::new(it, &x, height + 6)).unwrap_or_default();
        let threads = threads(&met, &links, &ways, &x);
        let height = links.panels.last().map_or(height, |last| last.top + PANEL_HEIGHT);
        Self { key: key(endings, &links), x, rows, links, threads, height }
    }

    /// In characters.
    fn label_width(&self) -> usize {
        let of_panels = self.links.panels.iter().flat_map(|it| [&it.label, &it.link]);
        let labels = self.rows.iter().map(|row| &row.label).chain(of_panels);
        labels.map(|label| label.chars().count()).max().unwrap_or(0)
    }

    /// The room under the plot, in pixels, which the captions of changes need.
    fn footroom(&self) -> usize {
        if self.links.changes.is_empty() { 8 } else { 22 }
    }
}

fn threads(
    met: &[(usize, Loss)],
    links: &Links,
    ways: &[&DirectionHistory],
    x: &Axis,
) -> Vec<Thread> {
    let thread = |&(top, loss): &(usize, Loss)| {
        let panel = &links.panels[ways.iter().position(|&way| std::ptr::eq(way, loss.way))?];
        Some(Thread { place: x.place_of(loss.at), top, bottom: panel.top + STRIP_HEIGHT / 2 })
    };
    met.iter().filter(|_| met.len() <= THREADS).filter_map(thread).collect()
}

fn key(endings: BTreeSet<Ending>, links: &Links) -> Vec<(&'static str, &'static str)> {
    let panels = || links.panels.iter();
    let of_links = [
        (panels().any(|it| !it.dots.is_empty()), "run", "delivered frame"),
        (panels().any(|it| !it.crosses.is_empty()), "cross", "lost frame"),
        (panels().any(|it| !it.unnamed.is_empty()), "unnamed", "other loss"),
        (!links.outages.is_empty(), "outage", "link out"),
        (!links.changes.is_empty(), "step", "change"),
    ];
    let of_links = of_links.into_iter().filter(|it| it.0).map(|(_, class, name)| (class, name));
    endings.into_iter().map(|it| (ending_look(it).0, ending_look(it).0)).chain(of_links).collect()
}

impl Row {
    fn new(node: &NodeRun, strokes: Vec<Stroke>, lost: &[Loss], x: &Axis, top: usize) -> Self {
        let kind = node.figures.map(|it| format!(": {}", it.label)).unwrap_or_default();
        let note = lost.first().map(|first| {
            let text = printable(&shortened(&format!("lost {}", in_brief(lost)), LONGEST_NOTE));
            let place = x.place_of(first.at);
            let is_before = place + text.chars().count() as f64 * LETTER_WIDTH > 105.0;
            Note { text, place, is_before }
        });
        Self {
            label: printable(&shortened(node.id, LONGEST_LABEL)),
            tip: links::tip(Some(format!("{}{kind}", node.id)), lost),
            busy: time(node.busy),
            middle: top + ROW_HEIGHT / 2,
            strokes,
            crosses: links::crosses(lost, x),
            note,
        }
    }
}

impl Stroke {
    /// The bar's times count from `zero`.
    fn new(Bar { span, ending, attempts }: &Bar, zero: Time, lost: &[Loss], x: &Axis) -> Self {
        let (class, start, length) =
            (ending_look(*ending).0, time(zero + span.start), time(span.end - span.start));
        let lead = match attempts {
            1 => format!("{class}: {length} from {start}"),
            _ => format!("{} in {length} from {start}", counted(*attempts, "attempt")),
        };
        let [left, right] = [span.start, span.end].map(|at| x.place_of(zero + at));
        Self { class, left, right, tip: links::tip(Some(lead), lost) }
    }
}

impl Picture<'_> {
    const WIDTH: usize = 860;
    const TOP: usize = 68;

    fn left(&self) -> usize {
        30 + self.chart.label_width() * 7
    }

    fn key_top(&self) -> usize {
        Self::TOP + self.chart.height + self.chart.footroom() + 12
    }

    /// Each entry with where it begins.
    fn key(&self) -> impl Iterator<Item = (usize, &'static str, &'static str)> {
        self.chart.key.iter().scan(self.left(), |next, &(class, name)| {
            Some((std::mem::replace(next, *next + 36 + name.len() * 6), class, name))
        })
    }
}
