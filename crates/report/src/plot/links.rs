//! What lies under a waterfall on its time axis: a panel for each direction, with its frames'
//! delays and its lost frames, and the links' outages and changes.

use wiretrial_base::Time;
use wiretrial_record::{DirectionHistory, FramePoint, Loss, Underlay};
use wiretrial_stats::Unit;

use super::Axis;
use crate::content::disturbances::Disturbances;
use crate::content::network::step_text;
use crate::content::worst;
use crate::number::{counted, time};
use crate::printable;
use crate::table::more;
use crate::text::shortened;

/// In pixels: the strip for lost frames, and the plot of delays under it.
pub(super) const STRIP_HEIGHT: usize = 34;
pub(super) const PLOT_HEIGHT: usize = 48;
pub(super) const PANEL_HEIGHT: usize = STRIP_HEIGHT + PLOT_HEIGHT + 10;
const PANELS: usize = 6;
const CHANGES: usize = 40;
const LONGEST_NAME: usize = 12;
const LONGEST_CAPTION: usize = 40;
const LOSSES_IN_A_TIP: usize = 8;
/// In parts of a hundred of the width: how close two crosses may be, and what a letter takes.
const CROSS_WIDTH: f64 = 1.6;
pub(super) const LETTER_WIDTH: f64 = 1.0;

#[derive(Default)]
pub(super) struct Links {
    pub panels: Vec<Panel>,
    /// How many more directions carried frames.
    pub panels_omitted: usize,
    pub outages: Vec<Outage>,
    pub changes: Vec<Mark>,
}

pub(super) struct Panel {
    pub label: String,
    pub link: String,
    /// From the top of the figure.
    pub top: usize,
    /// Each with its height under the panel's top.
    pub ticks: Vec<(f64, String)>,
    pub dots: Vec<Dot>,
    pub crosses: Vec<Mark>,
    /// Where frames were lost that the record does not name.
    pub unnamed: Vec<Mark>,
}

/// The frames of one point. Heights are under the panel's top.
pub(super) struct Dot {
    pub place: f64,
    pub mean: f64,
    pub spread: Option<(f64, f64)>,
    pub tip: String,
}

pub(super) struct Mark {
    pub place: f64,
    /// Empty where there is no room.
    pub caption: String,
    pub tip: String,
}

pub(super) struct Outage {
    pub left: f64,
    pub right: f64,
    pub tip: String,
}

impl Links {
    /// The first panel begins at `top`. Also gives the directions that have the panels.
    pub(super) fn new<'a>(
        underlay: &Underlay<'a>,
        x: &Axis,
        top: usize,
    ) -> (Self, Vec<&'a DirectionHistory>) {
        let network = underlay.network;
        let used: Vec<_> =
            network.directions.iter().filter(|it| points(underlay, it).next().is_some()).collect();
        let ways = worst(used.iter().copied(), PANELS, |it| it.lost.len());
        let panel = |(at, way): (usize, &&DirectionHistory)| {
            Panel::new(underlay, way, x, top + at * PANEL_HEIGHT)
        };

        let shown = |at: Time| at - network.origin_ns;
        let Disturbances { marks, outages } =
            Disturbances::of(network.events.iter().collect(), network.events_omitted);
        let outages = outages.into_iter().map(|it| shown(it.start)..shown(it.end));
        let outages =
            outages.filter(|it| it.start < underlay.span.end && it.end > underlay.span.start);
        let outages = outages.map(|it| Outage {
            left: x.place_of(it.start),
            right: x.place_of(it.end),
            tip: format!("link out from {}", time(it.start)),
        });
        let changes = marks.into_iter().filter(|it| underlay.span.contains(&shown(it.applied_ns)));
        let changes = changes.take(CHANGES).map(|step| {
            let (at, text) = (shown(step.applied_ns), printable(&step_text(step)));
            Mark {
                place: x.place_of(at),
                tip: format!("{}, {}: {text}", time(at), printable(&step.link)),
                caption: shortened(&text, LONGEST_CAPTION).into_owned(),
            }
        });
        let links = Self {
            panels: ways.iter().enumerate().map(panel).collect(),
            panels_omitted: used.len() - ways.len(),
            outages: outages.collect(),
            changes: uncrowded(changes.collect()),
        };
        (links, ways)
    }
}

/// Those that overlap the experiment, each with its time.
fn points<'a>(
    underlay: &Underlay,
    way: &'a DirectionHistory,
) -> impl Iterator<Item = (Time, &'a FramePoint)> {
    let origin = underlay.network.origin_ns;
    let (start, end) = (origin + underlay.span.start, origin + underlay.span.end);
    let points =
        way.points.iter().filter(move |it| it.at_ns + way.grain_ns > start && it.at_ns <= end);
    points.map(move |it| (it.at_ns - origin, it))
}

impl Panel {
    fn new(underlay: &Underlay, way: &DirectionHistory, x: &Axis, top: usize) -> Self {
        let delays = || points(underlay, way).filter_map(|(at, it)| Some((at, it, it.delay_ns?)));
        let y = Axis::from_zero(delays().map(|(.., it)| it.max.as_secs_f64()), Unit::Seconds);
        let height = |place: f64| STRIP_HEIGHT as f64 + PLOT_HEIGHT as f64 * (1.0 - place / 100.0);
        let dots = delays().map(|(at, point, delay)| {
            let [min, mean, max] =
                [delay.min, delay.mean, delay.max].map(|it| height(y.place_of(it)));
            let took = match delay.min == delay.max {
                true => time(delay.max),
                false => format!("{} to {}", time(delay.min), time(delay.max)),
            };
            let tip =
                format!("{} sent at {} took {took}", counted(point.delivered, "frame"), time(at));
            Dot {
                place: x.place_of(at),
                mean,
                spread: (min - max > 2.0).then_some((min, max)),
                tip,
            }
        });

        let is_named = |point: &FramePoint| {
            let stretch = |at: Time| at.0.checked_div(way.grain_ns.0);
            let first = way.lost.partition_point(|it| it.at_ns < point.at_ns);
            way.lost.get(first).is_some_and(|it| stretch(it.at_ns) == stretch(point.at_ns))
        };
        let unnamed = points(underlay, way).filter(|(_, it)| it.lost > 0 && !is_named(it));
        let unnamed = unnamed.map(|(at, point)| Mark {
            place: x.place_of(at),
            caption: String::new(),
            tip: format!("{} lost from {}", counted(point.lost, "frame"), time(at)),
        });

        let losses = underlay.losses.iter().filter(|it| std::ptr::eq(it.way, way));
        let ticks: Vec<_> = y.ticks().map(|(place, label)| (height(place), label)).collect();
        let ends = [ticks.first(), ticks.last().filter(|_| delays().next().is_some())];
        let short = |name| shortened(name, LONGEST_NAME);
        Self {
            label: printable(&format!("{} → {}", short(&way.from), short(&way.to))),
            link: printable(&format!("delay on {}", short(&way.link))),
            top,
            ticks: ends.into_iter().flatten().cloned().collect(),
            dots: dots.collect(),
            crosses: uncrowded(crosses(&losses.copied().collect::<Vec<_>>(), x)),
            unnamed: unnamed.collect(),
        }
    }
}

/// One for each of `losses`, which are in order, or for several that would cover each other.
pub(super) fn crosses(losses: &[Loss], x: &Axis) -> Vec<Mark> {
    let cross = |losses: &[Loss]| Mark {
        place: x.place_of(losses[0].at),
        caption: match losses {
            [loss] => loss.frame.kind.name().to_owned(),
            _ => counted(losses.len() as u64, "frame"),
        },
        tip: tip(None, losses),
    };
    let (mut marks, mut rest) = (Vec::new(), losses);
    while let Some(first) = rest.first() {
        let edge = x.place_of(first.at) + CROSS_WIDTH;
        let covered = rest.iter().take_while(|it| x.place_of(it.at) < edge).count();
        marks.push(cross(&rest[..covered]));
        rest = &rest[covered..];
    }
    marks
}

/// `lead`, and then a line for each of the first lost frames.
pub(super) fn tip(lead: Option<String>, losses: &[Loss]) -> String {
    let named = losses.iter().take(LOSSES_IN_A_TIP);
    let named = named.map(|loss| format!("{}: {}", time(loss.at), loss.in_words()));
    let rest = losses.len().saturating_sub(LOSSES_IN_A_TIP);
    let lines = lead.into_iter().chain(named).chain((rest > 0).then(|| more(rest, "frame")));
    Vec::from_iter(lines.map(|line| printable(&line))).join("\n")
}

/// Takes away each caption that would run into the next mark or off the plot, or would seem to be
/// of a whole cluster.
fn uncrowded(mut marks: Vec<Mark>) -> Vec<Mark> {
    let mut last = f64::NEG_INFINITY;
    for mark in &mut marks {
        if mark.place - std::mem::replace(&mut last, mark.place) < 2.0 * CROSS_WIDTH {
            mark.caption.clear();
        }
    }
    let mut next = 100.0 + 5.0 * LETTER_WIDTH;
    for mark in marks.iter_mut().rev() {
        if mark.place + (mark.caption.chars().count() + 2) as f64 * LETTER_WIDTH > next {
            mark.caption.clear();
        }
        next = mark.place;
    }
    marks
}
