//! A shrunk scenario on a terminal.

use wiretrial_record::ShrinkRecord;

use super::Context;
use super::screen::Screen;
use crate::Tone;
use crate::content::shrink::{conclusion, origin, sizes, symptom};

/// What still fails, what that takes, and where the scenario is.
pub fn shrink(shrink: &ShrinkRecord, context: &Context) -> String {
    let mut screen = Screen::new(context.width);
    screen.heading(&shrink.name, &origin(shrink));
    screen.sentence("✗ ", &symptom(shrink), Tone::Plain);
    screen.subtable(&sizes(shrink));
    screen.notes("Left", &shrink.needs);
    screen.notes("Notes", &shrink.notes);
    let kept = context.folder.as_ref().map(|it| format!("{it}/{}", ShrinkRecord::SCENARIO_FILE));
    if let Some(file) = shrink.file.as_ref().or(kept.as_ref()) {
        screen.heading("Scenario in", file);
    }
    screen.finish(context.folder.as_deref(), &shrink.name, &conclusion(shrink))
}
