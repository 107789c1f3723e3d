//! An experiment on a terminal: its title, a line for each event as it happens, and its verdict.

use std::fmt::Write;

use indexmap::IndexMap;
use textwrap::core::display_width;
use wiretrial_base::{Seed, Time};
use wiretrial_record::experiment::{
    EmulatorRecord, Exchange, ExperimentRecord, LoadRecord, RelayCounts, StepEvent, StepState,
    Timeline,
};
use wiretrial_record::{RunRecord, Underlay};

use super::Context;
use super::screen::Screen;
use crate::content::experiment as content;
use crate::content::verdict::Conclusion;
use crate::content::{load, relay, underlay, worst};
use crate::table::more;
use crate::text::push_printable;
use crate::{Tone, printable};

const EXPERIMENTS_SHOWN: usize = 3;
const VERDICTS_SHOWN: usize = 8;
const STEPS_SHOWN: usize = 12;
const EMULATORS_SHOWN: usize = 20;
const RELAYS_SHOWN: usize = 20;
const PHASES_SHOWN: usize = 20;
const LOADS_SHOWN: usize = 5;
const STATUSES_SHOWN: usize = 6;
/// A longer name pushes its own line out, not everybody's.
const WIDEST_NAME: usize = 28;
const STATE_WIDTH: usize = "repeating".len();

/// Stands above the events. `overrides` are the values that were given for this run.
pub fn experiment_title(
    name: &str,
    seed: Seed,
    profile: Option<&str>,
    overrides: &IndexMap<String, String>,
    width: usize,
) -> String {
    let mut screen = Screen::new(width);
    screen.heading(name, &content::choices(seed, profile));
    screen.params(overrides);
    screen.into_text()
}

/// Stands below the events: the counts of emulators and relays, the loads, the failure and the
/// verdict. Only a run behind a link needs its `timeline`.
pub fn experiment(record: &ExperimentRecord, timeline: &Timeline, context: &Context) -> String {
    let mut screen = Screen::new(context.width);
    screen.table("Emulators", "", &content::emulators(&record.emulators, EMULATORS_SHOWN));
    relays_and_loads(&mut screen, record);
    if let Some(link) = &record.link {
        let remark = format!("on {}", link.backend.name());
        super::run::show_carried(&mut screen, &link.directions, &remark);
    }
    if let Some(under) = Underlay::of_experiment(record) {
        let steps = underlay::at_work(&timeline.nodes(record), record.elapsed_ns);
        screen.table("Steps", "", &underlay::steps(&steps, Some(&under), STEPS_SHOWN));
        show_omissions(&mut screen, &under);
    }
    screen.problems(content::problem(record, context.repeat_with(record.seed)).as_slice());
    let conclusion = Conclusion::of_experiment(record);
    let label = context.label(&record.experiment);
    format!("\n{}", screen.finish(context.folder.as_deref(), &label, &conclusion))
}

/// The experiments and emulators of a scenario's run.
pub(super) fn hosted(screen: &mut Screen, run: &RunRecord) {
    let is_crowd = run.experiments.len() > EXPERIMENTS_SHOWN;
    if is_crowd {
        screen.table("Experiments", "", &content::verdicts(run, VERDICTS_SHOWN));
    }
    for hosted in content::hosted(run, if is_crowd { 1 } else { EXPERIMENTS_SHOWN }) {
        let (record, timeline) = (&hosted.record, hosted.timeline());
        screen.heading(&hosted.id, &format!("{} on {}", record.experiment, hosted.node));
        let (word, detail) = content::verdict(record);
        screen.sentence("", &format!("{}: {detail}", word.text), word.tone);
        let steps = underlay::at_work(&timeline.nodes(record), record.elapsed_ns);
        let under = Underlay::of_hosted(run, hosted);
        screen.subtable(&underlay::steps(&steps, under.as_ref(), STEPS_SHOWN));
        under.iter().for_each(|under| show_omissions(screen, under));
        relays_and_loads(screen, record);
    }
    screen.table(
        "Emulators",
        "",
        &content::emulators(&content::all_emulators(run), EMULATORS_SHOWN),
    );
}

fn show_omissions(screen: &mut Screen, under: &Underlay) {
    underlay::omissions(under).iter().for_each(|it| screen.sentence("", it, Tone::Faint));
}

fn relays_and_loads(screen: &mut Screen, record: &ExperimentRecord) {
    screen.table("Relays", "", &relay::relays(&record.impairments, RELAYS_SHOWN));
    let changed = record.impairments.iter().filter(|it| it.phases.len() > 1);
    screen.table("Phases", "", &relay::phases(changed, PHASES_SHOWN));
    let broke = |(_, it): &(_, &LoadRecord)| it.thresholds.iter().any(|threshold| !threshold.held);
    for (node, measured) in worst(record.loads(), LOADS_SHOWN, broke) {
        show_load(screen, node, measured);
    }
    screen.rest(record.loads().count(), LOADS_SHOWN, "load");
}

fn show_load(screen: &mut Screen, node: &str, measured: &LoadRecord) {
    screen.table(&format!("Load {node}"), "", &load::counts(measured));
    screen.subtable(&load::latency(measured));
    screen.subtable(&load::status_table(measured, STATUSES_SHOWN));
    screen.subtable(&load::thresholds(&measured.thresholds));
    if let Some(warning) = load::local_warning(measured) {
        screen.sentence("! ", &warning, Tone::Bad);
    }
}

/// One line, without styles or a line break.
pub fn relay_counts(counts: &RelayCounts) -> String {
    relay::in_a_line(counts)
}

/// What emulators were asked, without a verdict.
pub fn emulators(emulators: &[EmulatorRecord], width: usize) -> String {
    content::emulators(emulators, usize::MAX).render(width)
}

/// Writes aligned lines for events as they come. A line is appended to the caller's buffer, and
/// an ordinary one costs no allocation.
#[derive(Clone, Copy, Debug)]
pub struct EventLines {
    name_width: usize,
}

impl EventLines {
    /// `names` are the ids of the nodes, or the names of the emulators.
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let widths = names.into_iter().map(name_width).filter(|width| *width <= WIDEST_NAME);
        Self { name_width: widths.max().unwrap_or(0) }
    }

    pub fn step(self, event: &StepEvent, out: &mut String) {
        let is_quiet = event.state == StepState::Running;
        self.begin(event.at_ns, &event.node_id, is_quiet, out);
        let state = event.state.name();
        content::state_tone(event.state).paint_onto(state, out);
        let mut words = event.words().peekable();
        if words.peek().is_some() {
            pad(STATE_WIDTH - state.len() + 1, out);
        }
        words.for_each(|piece| push_printable(piece, out));
        out.push('\n');
    }

    /// `at` counts from when the emulator `name` opened.
    pub fn exchange(self, at: Time, name: &str, exchange: &Exchange, out: &mut String) {
        self.begin(at, name, false, out);
        push_printable(&exchange.request, out);
        let (tone, fate) = match (&exchange.error, exchange.rule) {
            (Some(error), _) => (Tone::Bad, format!("failed: {}", error.message)),
            (None, _) if exchange.down => (Tone::Doubtful, "down".to_owned()),
            (None, Some(rule)) => (Tone::Good, format!("rule {rule}")),
            (None, None) => (Tone::Doubtful, "no rule".to_owned()),
        };
        if !exchange.reply.is_empty() {
            out.push_str(" → ");
            push_printable(&exchange.reply, out);
        }
        pad(2, out);
        tone.paint_onto(&fate, out);
        let mut rest = String::new();
        rest.extend(exchange.fault.iter().map(|fault| format!(" · fault {fault}")));
        rest.extend((exchange.ms > 0).then(|| format!(" · after {} ms", exchange.ms)));
        Tone::Faint.paint_onto(&format!("{rest} · from {}", exchange.from), out);
        out.push('\n');
    }

    /// Stands for exchanges that got no line.
    pub fn omitted(self, at: Time, name: &str, exchanges: u64, out: &mut String) {
        self.begin(at, name, true, out);
        Tone::Faint.paint_onto(&more(exchanges as usize, "exchange"), out);
        out.push('\n');
    }

    /// The time and the name, up to where the next column starts.
    fn begin(self, at: Time, name: &str, is_quiet: bool, out: &mut String) {
        let (faint, ms) = (Tone::Faint.style(), (at + Time::from_micros(500)).as_millis());
        // Writing to a string cannot fail.
        write!(out, "{faint}{:>4}.{:03}{faint:#}  ", ms / 1000, ms % 1000).ok();
        let tone = if is_quiet { Tone::Faint } else { Tone::Plain };
        tone.paint_onto(name, out);
        pad(self.name_width.saturating_sub(name_width(name)) + 2, out);
    }
}

fn name_width(name: &str) -> usize {
    if name.is_ascii() { name.len() } else { display_width(&printable(name)) }
}

fn pad(columns: usize, out: &mut String) {
    out.extend(std::iter::repeat_n(' ', columns));
}
