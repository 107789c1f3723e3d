//! The report of two sets or sweeps, compared.

use wiretrial_record::SetComparison;

use super::{Block, Page};
use crate::content::differences::{self, Groups, Row};
use crate::content::verdict::Conclusion;
use crate::plot::{Forest, Tree};
use crate::printable;

/// The most rows that are in sight at first.
const UNFOLDED: usize = 10;
const PLOTTED: usize = 24;

impl Page {
    /// No table has more than `rows`.
    pub(crate) fn of_differences(comparison: &SetComparison, rows: usize) -> Self {
        let groups = Groups::of(comparison);
        let mut page = Self::new(
            &differences::title(comparison),
            differences::method(comparison),
            Conclusion::of_differences(comparison, &groups),
        );
        let unfolded = UNFOLDED.min(rows);
        let folded = |all: &[Row], things| Block::folded(differences::table(all, rows), things);
        let first_in_sight = |all: &[Row]| {
            let (first, rest) = all.split_at(unfolded.min(all.len()));
            [Block::Table(differences::table(first, unfolded), None), folded(rest, "more")]
        };
        if let Some(gate) = &comparison.gate {
            let rulings =
                groups.gated.iter().filter_map(|row| differences::ruling(*row, gate.tolerance));
            let rulings = Block::notes(rulings.take(unfolded).map(|(words, _)| words));
            page.section("Gate", [rulings].into_iter().chain(first_in_sight(&groups.gated)));
        }
        let plotted = groups.gated.iter().chain(&groups.changed).chain(&groups.unclear);
        let forest = Forest::new(plotted.filter_map(tree).take(PLOTTED).collect());
        page.section("Differences", [Block::Forest(forest)]);
        page.section("Changed", first_in_sight(&groups.changed));
        let not_compared = differences::reasons(&groups.not_compared, rows);
        page.section(
            "Other metrics",
            [
                Block::folded(not_compared, "those not compared"),
                folded(&groups.unclear, "unclear ones"),
                folded(&groups.unchanged, "those with no change seen"),
            ],
        );
        let notes = Block::notes(&comparison.notes);
        page.section("Runs", [Block::Table(differences::sides(comparison), None), notes]);
        page
    }
}

/// A change from 0 is no share of anything, so it has no place on the plot.
fn tree(row @ (_, it): &Row) -> Option<Tree> {
    let (before, (word, tone)) = (it.a?.abs(), differences::look(it.finding));
    let [change, interval] = differences::change(it);
    Some(Tree {
        label: printable(&differences::label(*row)),
        words: format!("{word}: {change} ({interval})"),
        tone,
        estimate: it.relative?,
        ends: [it.low? / before, it.high? / before],
    })
}
