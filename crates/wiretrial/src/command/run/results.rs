//! Shows what became of each entry, and sums all up.

use std::fmt::Display;
use std::io::Write;
use std::rc::Rc;

use serde::Serialize;
use wiretrial_base::Time;
use wiretrial_format::experiment::plan::ExperimentPlan;
use wiretrial_record::experiment::Timeline;
use wiretrial_record::tree::ResultLine;
use wiretrial_report::terminal::{self, Context};
use wiretrial_report::{Tone, number, printable};
use wiretrial_runner::{
    Audience, Contents, Ended, Entry, Error, Events, Forecast, Kept, Record, ScriptEvent, Scripted,
    Sequel, Tally, Turn, Watcher,
};

use super::forecast::announcement;
use super::live::Live;
use super::reports::Reports;
use super::{Run, resuming};
use crate::command::kept::print_kept;
use crate::console::Console;
use crate::engine::Whereabouts;
use crate::exit::Exit;
use crate::interrupt::Interrupt;
use crate::progress::with_progress;
use crate::refusals::Refusals;

/// The most entries that the last word names.
const NAMED: usize = 20;

pub(super) struct Results<'a> {
    run: &'a Run,
    console: &'a Console,
    contents: Contents,
    reports: Reports<'a>,
    refusals: Refusals,
    /// Of the experiment that is running.
    live: Option<Rc<Live>>,
    /// Why the attempt that has just ended is not retried.
    futility: Option<&'static str>,
    exit: Exit,
    has_begun: bool,
    has_matrix: bool,
    /// The first that did not pass.
    failed: Vec<String>,
}

impl<'a> Results<'a> {
    pub(super) fn new(
        run: &'a Run,
        console: &'a Console,
        contents: Contents,
        reports: Reports<'a>,
    ) -> Self {
        Self {
            run,
            console,
            contents,
            reports,
            refusals: Refusals::default(),
            live: None,
            futility: None,
            exit: Exit::Passed,
            has_begun: false,
            has_matrix: false,
            failed: Vec::new(),
        }
    }

    /// Shows an error, and lets it count for the exit code.
    pub(super) fn note(&mut self, outcome: Result<(), Error>) {
        if let Err(error) = outcome {
            self.exit = self.exit.max(self.console.fail(&error));
        }
    }

    pub(super) fn conclude(mut self, tally: Tally, interrupt: &Interrupt) -> Exit {
        #[derive(Serialize)]
        #[serde(tag = "type", rename = "summary")]
        struct Summary {
            #[serde(flatten)]
            tally: Tally,
            exit_code: u8,
        }
        let written = self.reports.finish(self.run.retry.fails_on_flaky());
        self.note(written);
        let trees = self.reports.trees();
        let is_too_flaky =
            self.run.retry.fails_on_flaky() && trees.iter().any(|tree| !tree.flaky().is_empty());
        let exit = interrupt.or(self.exit.max(Exit::of_verdict(!is_too_flaky)));
        let ends_in_tree = self.reports.ends_in_tree();
        match self.console.json {
            true if self.contents.has_experiments => {
                self.console.emit_json(&Summary { tally, exit_code: exit.code() });
            }
            false if ends_in_tree => self.console.show(&format!("\n{}", terminal::tree(trees))),
            false if tally.total > 1 => self.console.show(&self.last_word(tally)),
            _ => {}
        }
        if ends_in_tree && self.console.json {
            self.console.emit_json(&ResultLine::new(trees));
        }
        if is_too_flaky {
            self.console.tell("`--flaky fail`: something passed only on a retry\n");
        }
        exit
    }

    /// Without it, the last entry's verdict would pass for that of all.
    fn last_word(&self, tally: Tally) -> String {
        let tone = if tally.passed == tally.total { Tone::Good } else { Tone::Bad };
        let all = number::counted(tally.total, if self.has_matrix { "run" } else { "file" });
        let count = tone.paint(&format!("{} of {all} passed", number::count(tally.passed)));
        let named = self.failed.iter().map(|entry| format!("  did not pass: {entry}\n"));
        let counts = [
            ("others that did not pass", tally.failed - self.failed.len() as u64),
            ("not started", tally.not_started),
        ];
        let counts = counts.into_iter().filter(|(_, count)| *count > 0);
        let counts = counts.map(|(which, count)| format!("  {which}: {}\n", number::count(count)));
        format!("\n{count}\n{}", named.chain(counts).collect::<String>())
    }

    fn begin(&mut self) {
        if std::mem::replace(&mut self.has_begun, true) && !self.console.json {
            self.console.show("\n");
        }
    }

    fn show(&mut self, entry: &Entry, turn: &Turn) -> Timeline {
        let mut timeline = Timeline::default();
        match turn {
            Turn::NotStarted(_) | Turn::CalledOff(_) => {}
            Turn::Refused(error) => {
                self.refusals.show(entry, error, self.console);
                self.exit = self.exit.max(error.into());
            }
            Turn::Scripted(ran) => self.show_scripted(ran),
            Turn::Kept(kept) => self.show_kept(entry, kept),
            Turn::Ended(ended) => timeline = self.show_ended(entry, ended),
        }
        timeline
    }

    fn say(&self, entry: &dyn Display, news: &str) {
        if !self.console.json {
            self.console.show(&format!("{}\n", Tone::Doubtful.paint(&format!("{entry}: {news}"))));
        }
    }

    fn show_scripted(&mut self, ran: &Scripted) {
        if !self.console.json {
            let kept = ran.folder.iter().map(|it| format!("kept in {}", it.display()));
            let kept = kept.map(|it| Tone::Faint.paint(&printable(&it)) + "\n");
            self.console.show(&(terminal::failures(&ran.record.tree) + &String::from_iter(kept)));
        }
        ran.troubles.iter().for_each(|trouble| self.note(Err(trouble.clone())));
        self.exit = self.exit.max(ran.signal.map_or(Exit::Passed, Exit::Signal));
    }

    fn announce_retry(&self, what: &dyn Display, number: usize, retries: u32, wait: Time) {
        self.say(what, &format!("retry {number} of {retries} in {}", number::time(wait)));
    }

    fn show_kept(&mut self, entry: &Entry, kept: &Kept) {
        let is_unsaved = self.console.unsaved().is_some_and(|it| !it.is_saved_as(&entry.file));
        let stored = is_unsaved.then(|| entry.as_stored_in(kept));
        let is_set = !matches!(kept.record, Record::Run(_));
        let repeat = self.run.command_for(stored.as_ref().unwrap_or(entry), is_set);
        if self.console.caller.is_some() {
            self.console.emit_json(&Whereabouts::of_kept(entry.number, kept, repeat));
        } else if self.console.json {
            self.console.emit_json(&kept.record);
        } else {
            print_kept(kept, entry.variant(), Some(repeat), self.console);
            self.console.show(&resuming::advice(&kept.record, self.run.set.resumes()));
        }
        self.note(kept.trouble.clone().map_or(Ok(()), Err));
    }

    fn show_ended(&mut self, entry: &Entry, ended: &Ended) -> Timeline {
        let timeline = self.live.take().map(|live| live.finish(ended)).unwrap_or_default();
        if self.console.caller.is_some() {
            let repeat = self.run.command_for(entry, false);
            self.console.emit_json(&Whereabouts::of_ended(entry.number, ended, repeat));
        } else if !self.console.json {
            let context = Context {
                variant: entry.variant(),
                width: self.console.width,
                folder: ended.report_path().map(|path| path.display().to_string()),
                repeat: Some(self.run.command_for(entry, false)),
                replay: String::new(),
            };
            self.console.show(&terminal::experiment(&ended.record, &timeline, &context));
        }
        if let Some(fault) = ended.fault() {
            self.exit = self.exit.max((&fault).into());
            // Others find it in the result.
            if self.console.caller.is_some() {
                self.console.fail(&fault);
            }
        }
        self.note(ended.report_error().cloned().map_or(Ok(()), Err));
        timeline
    }
}

impl Audience for Results<'_> {
    fn watcher(&mut self, entry: &Entry, plan: &ExperimentPlan) -> Rc<dyn Watcher> {
        self.begin();
        let is_linked = self.run.link.given().next().is_some();
        let keeps_timeline = is_linked || self.reports.needs_timeline();
        let live = Live::new(self.console, entry.into(), plan, keeps_timeline);
        let live = live.unless(self.console.caller.is_some() && !self.run.output.events);
        self.live.insert(Rc::new(live)).clone()
    }

    fn announce(&mut self, name: &str, forecast: Forecast) {
        #[derive(Serialize)]
        #[serde(tag = "event", rename = "sweep-planned")]
        struct Planned {
            #[serde(flatten)]
            forecast: Forecast,
        }
        if self.run.output.events {
            self.console.emit_json(&Planned { forecast });
        } else if !self.console.json {
            self.console.tell(&announcement(name, forecast));
        }
    }

    fn follow<T>(&mut self, name: &str, job: impl FnOnce(Events) -> T) -> T {
        self.begin();
        with_progress(&printable(name), self.console, self.run.output.events, job)
    }

    fn hear(&mut self, event: ScriptEvent) {
        match event {
            ScriptEvent::Printed(bytes) if !self.console.json => {
                self.console.write(std::io::stdout().lock(), |out| out.write_all(bytes));
            }
            ScriptEvent::Printed(_) => {}
            ScriptEvent::Retrying { label, number, retries, wait } => {
                self.announce_retry(&printable(label), number, retries, wait);
            }
        }
    }

    fn attempted(&mut self, entry: &Entry, turn: &Turn, sequel: Sequel) {
        match sequel {
            Sequel::Futile(why) => self.futility = Some(why),
            Sequel::Again { number, retries, wait } => {
                // Only the last attempt counts for the exit code.
                let exit = self.exit;
                let timeline = self.show(entry, turn);
                self.exit = exit;
                self.reports.add_attempt(entry, turn, &timeline);
                self.announce_retry(entry, number, retries, wait);
            }
        }
    }

    fn finished(&mut self, entry: &Entry, turn: Turn) {
        let timeline = self.show(entry, &turn);
        let remark = self.futility.take().map(|why| format!("not retried: {why}"));
        remark.iter().for_each(|remark| self.say(entry, remark));
        self.exit = self.exit.max(Exit::of_verdict(turn.passed()));
        self.has_matrix |= !entry.matrix.is_empty();
        if !turn.passed() && !matches!(turn, Turn::NotStarted(_)) && self.failed.len() < NAMED {
            self.failed.push(printable(&entry.to_string()));
        }
        let written = self.reports.add(entry, (&turn, remark), &timeline, self.console);
        self.note(written);
    }
}
