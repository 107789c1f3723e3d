//! An experiment's steps as they happen: lines for people on standard error, or JSON.

use std::cell::RefCell;
use std::io::Write;

use serde::Serialize;
use wiretrial_format::experiment::plan::ExperimentPlan;
use wiretrial_record::experiment::{StepEvent, Timeline};
use wiretrial_report::terminal::{self, EventLines};
use wiretrial_runner::{Ended, Started, Watcher};

use crate::console::Console;
use crate::refusals::About;

/// More output than this is not held back until the run waits.
const HELD_BACK: usize = 1 << 16;

pub(super) struct Live {
    console: Console,
    about: About,
    pending: RefCell<Pending>,
    /// Gathered only for those who will read it.
    timeline: Option<RefCell<Timeline>>,
}

enum Pending {
    Text(EventLines, String),
    Json(Vec<u8>),
    Unwanted,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line<'a> {
    Started {
        #[serde(flatten)]
        started: &'a Started,
        #[serde(flatten)]
        about: &'a About,
    },
    Step(&'a StepEvent),
    /// The result follows, which names its file itself.
    Ended {
        #[serde(skip_serializing_if = "Option::is_none")]
        matrix: Option<&'a serde_json::Value>,
    },
}

impl Live {
    pub(super) fn new(
        console: &Console,
        about: About,
        plan: &ExperimentPlan,
        keeps_timeline: bool,
    ) -> Self {
        let ids = plan.nodes.iter().map(|node| node.id.as_str());
        let pending = match console.json {
            true => Pending::Json(Vec::new()),
            false => Pending::Text(EventLines::new(ids), String::new()),
        };
        let timeline = keeps_timeline.then(RefCell::default);
        Self { console: console.clone(), about, pending: pending.into(), timeline }
    }

    pub(super) fn unless(self, is_unwanted: bool) -> Self {
        if is_unwanted { Self { pending: Pending::Unwanted.into(), ..self } } else { self }
    }

    /// Writes what is held back and, as JSON, the result. Gives what was gathered of the steps.
    pub(super) fn finish(&self, ended: &Ended) -> Timeline {
        self.idle();
        if self.console.json && self.console.caller.is_none() {
            let lead = Line::Ended { matrix: self.about.matrix.as_ref() };
            self.console
                .emit_with(|out| ended.write_result(&lead, out).and_then(|()| writeln!(out)));
        }
        self.timeline.as_ref().map(RefCell::take).unwrap_or_default()
    }
}

impl Watcher for Live {
    fn started(&self, started: &Started) {
        let Started { experiment, seed, profile, overrides, .. } = started;
        match &mut *self.pending.borrow_mut() {
            Pending::Json(lines) => push(&Line::Started { started, about: &self.about }, lines),
            Pending::Text(_, text) => {
                let (profile, width) = (profile.as_deref(), self.console.width);
                *text += &terminal::experiment_title(experiment, *seed, profile, overrides, width);
            }
            Pending::Unwanted => {}
        }
    }

    fn step(&self, event: &StepEvent) {
        self.timeline.iter().for_each(|timeline| timeline.borrow_mut().push(event));
        let held_back = match &mut *self.pending.borrow_mut() {
            Pending::Json(lines) => {
                push(&Line::Step(event), lines);
                lines.len()
            }
            Pending::Text(lines, text) => {
                lines.step(event, text);
                text.len()
            }
            Pending::Unwanted => 0,
        };
        if held_back > HELD_BACK {
            self.idle();
        }
    }

    fn idle(&self) {
        match &mut *self.pending.borrow_mut() {
            Pending::Json(lines) if !lines.is_empty() => {
                self.console.emit_with(|out| out.write_all(lines));
                lines.clear();
            }
            Pending::Text(_, text) if !text.is_empty() => {
                self.console.tell(text);
                text.clear();
            }
            _ => {}
        }
    }
}

fn push(line: &Line, lines: &mut Vec<u8>) {
    serde_json::to_writer(&mut *lines, line).expect("its keys are text, and memory takes all");
    lines.push(b'\n');
}
