//! Which axis of a sweep goes where in a plot, and so where each point goes.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use wiretrial_base::{Diagnostic, did_you_mean, quoted};
use wiretrial_record::{SweepAxis, SweepPoint, SweepRecord};

use crate::plot::SERIES_TOLD_APART;

/// Stands for the value of a param that a point leaves to the file.
pub(crate) const UNSET: &str = "(default)";
const MOST_FACETS: usize = 60;
/// The most names that a refusal lists.
const LISTED: usize = 12;

/// The axes of a plot, by name. With none, they are chosen from the sweep's.
#[derive(Clone, Debug, Default)]
pub struct Arrangement {
    pub x: Option<String>,
    /// Makes a heat map, in place of `series`.
    pub y: Option<String>,
    pub series: Option<String>,
    pub facet: Option<String>,
    /// Keeps only the points with these values.
    pub only: Vec<(String, String)>,
    /// Words to show in place of the metric's name, an axis's name or a value.
    pub labels: Vec<(String, String)>,
}

/// An axis with the values that are plotted. A part that no axis plays has one empty value.
#[derive(Clone)]
pub(crate) struct Side<'a> {
    pub(crate) name: &'a str,
    /// Ascending if they are quantities, and otherwise as typed.
    pub(crate) values: IndexSet<&'a str>,
    pub(crate) numbers: Option<Vec<f64>>,
}

pub(crate) struct Grid<'a> {
    pub(crate) x: Side<'a>,
    /// A curve for each value, or a row of a heat map.
    pub(crate) rows: Side<'a>,
    pub(crate) facets: Side<'a>,
    pub(crate) is_map: bool,
    labels: BTreeMap<String, String>,
    /// By facet, row and place on the x axis.
    pub(crate) points: BTreeMap<[usize; 3], &'a SweepPoint>,
}

impl<'a> Side<'a> {
    fn new(axis: &'a SweepAxis, points: &[&'a SweepPoint]) -> Self {
        let used: IndexSet<_> = points.iter().map(|point| value(point, &axis.name)).collect();
        let typed = axis.values.iter().map(String::as_str);
        let known = axis.numbers.as_ref().filter(|_| !used.contains(UNSET));
        let mut known: Vec<_> = typed.clone().zip(known.into_iter().flatten().copied()).collect();
        known.sort_by(|one, other| one.1.total_cmp(&other.1));
        known.retain(|(text, _)| used.contains(text));
        known.dedup();
        let sorted = known.iter().map(|(text, _)| *text);
        let values: IndexSet<_> = sorted
            .chain(typed.filter(|it| used.contains(it)))
            .chain(used.iter().copied())
            .collect();
        let numbers = (known.len() == values.len()).then(|| known.iter().map(|it| it.1).collect());
        Self { name: &axis.name, values, numbers }
    }

    fn absent() -> Self {
        Self { name: "", values: [""].into(), numbers: None }
    }

    fn place(&self, point: &SweepPoint) -> usize {
        self.values.get_index_of(value(point, self.name)).unwrap_or(0)
    }
}

impl<'a> Grid<'a> {
    pub(crate) fn new(sweep: &'a SweepRecord, asked: &Arrangement) -> Result<Self, Diagnostic> {
        let points = chosen_points(sweep, &asked.only)?;
        let mut free: Vec<_> = sweep.axes.iter().map(|axis| Side::new(axis, &points)).collect();
        let mut take = |name: &Option<String>| {
            let Some(name) = name else { return Ok(None) };
            axis(sweep, name)?;
            let at = free.iter().position(|it| it.name == name).ok_or_else(|| {
                let message = format!("the axis {} is given twice", quoted(name));
                refusal(message, "name a different axis for each of --x, --y, --series and --facet")
            })?;
            Ok::<_, Diagnostic>(Some(free.remove(at)))
        };
        let (x, mut facets) = (take(&asked.x)?, take(&asked.facet)?);
        let mut rows = take(if asked.y.is_some() { &asked.y } else { &asked.series })?;
        let is_open = x.is_none() && rows.is_none() && facets.is_none();

        // The x axis is best a quantity with many values, and the series are best few.
        free.sort_by_key(|it| (it.values.len() > 1, it.numbers.is_some(), it.values.len()));
        let x = x.or_else(|| free.pop()).unwrap_or_else(Side::absent);
        free.retain(|it| it.values.len() > 1);
        let is_map = asked.y.is_some() || (is_open && free.len() == 1);
        if is_open {
            free.sort_by_key(|it| it.values.len());
            let mut first = free.drain(..free.len().min(2));
            (rows, facets) = (first.next(), first.next());
        }
        let [rows, facets] = [rows, facets].map(|it| it.unwrap_or_else(Side::absent));
        let is_map = is_map || (is_open && rows.values.len() > SERIES_TOLD_APART);

        let mut placed = BTreeMap::new();
        for point in points {
            let place = [&facets, &rows, &x].map(|side| side.place(point));
            let Some(other) = placed.insert(place, point) else { continue };
            if let Some(left) = free.iter().find(|it| it.place(point) != it.place(other)) {
                return Err(left_over(left));
            }
        }
        if !is_map {
            check_size(&rows, SERIES_TOLD_APART, "series", "use it as --y, for a heat map")?;
        }
        check_size(&facets, MOST_FACETS, "facets", "use it as --x or --y")?;
        let labels = asked.labels.iter().cloned().collect();
        Ok(Self { x, rows, facets, is_map, labels, points: placed })
    }

    /// The caller's words for a name or a value.
    pub(crate) fn label(&self, name: &str) -> Option<&str> {
        self.labels.get(name).map(String::as_str)
    }

    /// Refuses a label for what the plot of `metric` does not show.
    pub(crate) fn check_labels(&self, metric: &str) -> Result<(), Diagnostic> {
        let sides =
            [&self.x, &self.rows, &self.facets].into_iter().filter(|it| !it.name.is_empty());
        let shown =
            sides.flat_map(|side| [side.name].into_iter().chain(side.values.iter().copied()));
        let shown = shown.chain([metric]);
        let stray = self.labels.keys().find(|name| shown.clone().all(|it| it != *name));
        stray.map_or(Ok(()), |name| Err(unknown("plotted name or value", name, shown)))
    }
}

fn value<'a>(point: &'a SweepPoint, axis: &str) -> &'a str {
    point.params.get(axis).map_or(UNSET, String::as_str)
}

fn axis<'a>(sweep: &'a SweepRecord, name: &str) -> Result<&'a SweepAxis, Diagnostic> {
    let names = sweep.axes.iter().map(|it| it.name.as_str());
    sweep.axes.iter().find(|it| it.name == name).ok_or_else(|| unknown("axis", name, names))
}

fn chosen_points<'a>(
    sweep: &'a SweepRecord,
    only: &[(String, String)],
) -> Result<Vec<&'a SweepPoint>, Diagnostic> {
    let mut points: Vec<_> = sweep.points.iter().collect();
    for (name, wanted) in only {
        let known = Side::new(axis(sweep, name)?, &points).values;
        if !known.contains(wanted.as_str()) {
            let typed = format!("{name}={wanted}");
            let known: Vec<_> = known.iter().map(|it| format!("{name}={it}")).collect();
            return Err(unknown("point with", &typed, known.iter().map(String::as_str)));
        }
        points.retain(|point| value(point, name) == wanted);
    }
    Ok(points)
}

fn left_over(Side { name, values, .. }: &Side) -> Diagnostic {
    let message = format!("the axis {} is left over, with {} values", quoted(name), values.len());
    let one = quoted(&format!("--where {name}={}", values[0]));
    refusal(message, &format!("plot it with --series or --facet, or choose a value, as in {one}"))
}

fn check_size(side: &Side, most: usize, parts: &str, help: &str) -> Result<(), Diagnostic> {
    let (name, values) = (quoted(side.name), side.values.len());
    if values > most {
        let message = format!("{name} has {values} values, and a plot at most {most} {parts}");
        return Err(refusal(message, help));
    }
    Ok(())
}

pub(crate) fn unknown<'a>(
    what: &str,
    typed: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Diagnostic {
    let help = did_you_mean(typed, known.clone()).unwrap_or_else(|| {
        let near = known.clone().filter(|it| it.contains(typed));
        let all: IndexSet<_> = near.chain(known).collect();
        let rest = if all.len() > LISTED { ", …" } else { "" };
        format!(
            "it has {}{rest}",
            Vec::from_iter(all.into_iter().take(LISTED).map(quoted)).join(", ")
        )
    });
    refusal(format!("the sweep has no {what} {}", quoted(typed)), &help)
}

pub(crate) fn refusal(message: String, help: &str) -> Diagnostic {
    Diagnostic::new("option.report", message).with_help(help)
}
