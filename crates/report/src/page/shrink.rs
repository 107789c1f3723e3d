//! The report of a shrunk scenario.

use wiretrial_record::ShrinkRecord;
use wiretrial_stats::Unit;

use super::{Block, Page};
use crate::content::shrink::{conclusion, origin, sizes, symptom};
use crate::number::count;
use crate::plot::{Axis, Chart, Ink};
use crate::{Tone, printable};

impl Page {
    pub(crate) fn of_shrink(shrink: &ShrinkRecord) -> Self {
        let subtitle = format!("Shrunk {} on {}", origin(shrink), shrink.provenance.backend.name());
        let mut page = Self::new(&shrink.name, subtitle, conclusion(shrink));
        page.section("Failure", [Block::notes([symptom(shrink)])]);
        page.section("What is left", [Block::notes(&shrink.needs)]);
        page.section("Notes", [Block::notes(&shrink.notes)]);
        let lines = Vec::from_iter(shrink.text.lines().map(printable));
        page.section("Scenario", [Block::Listing(lines.join("\n"), Tone::Plain)]);
        let search = [Block::Table(sizes(shrink), None), Block::Charts(vec![descent(shrink)])];
        page.section("Search", search);
        page
    }
}

/// The size of the smallest failing scenario, as the runs went by.
fn descent(shrink: &ShrinkRecord) -> Chart {
    let ends = shrink.steps.iter().skip(1).map(|[runs, _]| *runs).chain([shrink.runs]);
    let span = |(&[from, size], to): (&[u64; 2], u64)| (from as f64..to as f64, size as f64);
    let spans = Vec::from_iter(shrink.steps.iter().zip(ends).map(span));
    let x = Axis::from_zero([shrink.runs as f64], Unit::Number);
    let y = Axis::from_zero(spans.iter().map(|(_, size)| *size), Unit::Number);
    let figure =
        format!("from {} to {}", count(shrink.before.total()), count(shrink.after.total()));
    Chart::new("Things in the scenario, by runs made", &figure, x, y).area(Ink::Throughput, &spans)
}
