//! Two sets or sweeps on a terminal.

use wiretrial_record::SetComparison;

use super::screen::Screen;
use crate::Tone;
use crate::content::differences::{self, Groups};
use crate::content::verdict::Conclusion;

const CHANGES_SHOWN: usize = 20;
const OTHERS_SHOWN: usize = 5;

pub fn differences(comparison: &SetComparison, width: usize) -> String {
    let (mut screen, groups) = (Screen::new(width), Groups::of(comparison));
    let title = differences::title(comparison);
    screen.heading(&title, "");
    // A wrapped name could not be copied.
    screen.indented(&differences::sides(comparison).render(usize::MAX));
    screen.sentence("", &differences::method(comparison), Tone::Faint);

    let others = if groups.changed.is_empty() { CHANGES_SHOWN } else { OTHERS_SHOWN };
    screen.table("Changed", "", &differences::table(&groups.changed, CHANGES_SHOWN));
    screen.table("Unclear", "", &differences::table(&groups.unclear, others));
    screen.table("Not compared", "", &differences::reasons(&groups.not_compared, OTHERS_SHOWN));
    if groups.unchanged.len() <= OTHERS_SHOWN {
        screen.table("No change seen", "", &differences::table(&groups.unchanged, OTHERS_SHOWN));
    }
    if let Some(gate) = &comparison.gate {
        screen.table("Differences", "", &differences::table(&groups.gated, CHANGES_SHOWN));
        screen.heading("Gate", "");
        let rulings =
            groups.gated.iter().filter_map(|row| differences::ruling(*row, gate.tolerance));
        rulings.take(CHANGES_SHOWN).for_each(|(words, tone)| screen.sentence("• ", &words, tone));
        screen.rest(groups.gated.len(), CHANGES_SHOWN, "metric");
    }
    screen.notes("Notes", &comparison.notes);
    screen.finish(None, &comparison.b.name, &Conclusion::of_differences(comparison, &groups))
}
