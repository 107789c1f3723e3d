//! A search for a limit on a terminal.

use wiretrial_record::LimitRecord;

use super::Context;
use super::screen::Screen;
use crate::content;
use crate::content::verdict::{self, Conclusion};

/// The values that were tried, what breaks first, and the answer.
pub fn limit(limit: &LimitRecord, context: &Context) -> String {
    let mut screen = Screen::new(context.width);
    let (extent, seed) = (content::limit::extent(limit), verdict::seed(&limit.seed));
    screen.title(&limit.scenario, &format!("{extent}, seed {seed}"));
    screen.table("Values", "", &content::limit::points(limit));
    screen.notes("Notes", &limit.notes);
    screen.problems(&content::limit::problems(limit));
    let label = format!("{} in {}", limit.parameter, limit.scenario.name);
    screen.finish(context.folder.as_deref(), &label, &Conclusion::of_limit(limit))
}
