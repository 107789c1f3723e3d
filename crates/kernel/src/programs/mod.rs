//! Runs a plan's programs in a lab: starts each at its time, watches it, and stops it.
//!
//! The caller's thread makes every decision. Each program has one more thread that empties its
//! pipes and one that waits for its end; they only wake the caller.

mod capture;
mod launch;
mod log;
mod outcome;
mod problem;
mod readiness;
mod readings;
mod supervised;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::Plan;
use wiretrial_format::plan::Until;
use wiretrial_network::NodeId;

use self::launch::Launcher;
pub use self::outcome::{ProgramFailure, ProgramOutcome};
pub use self::problem::is_program_fault;
pub use self::readings::SpanReadings;
use self::supervised::Supervised;
use crate::Lab;

/// The longest sleep between two looks at `should_stop`.
const LONGEST_SLEEP: Duration = Duration::from_millis(15);

/// What the programs of one run have in common.
#[derive(Clone, Copy, Debug)]
pub struct Surroundings<'a> {
    /// Their working directory.
    pub directory: &'a Path,
    /// An existing folder for their logs and readings, which they know as `WIRETRIAL_RUN_DIR`.
    /// Without one, no file is written.
    pub run_folder: Option<&'a Path>,
    pub seed: Seed,
    /// Masked in all that is kept of their output.
    pub secrets: &'a Arc<Secrets>,
    /// They get our own three standard streams, and nothing that they print is read.
    pub foreground: bool,
}

/// Why the measured phase ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhaseEnd {
    Duration,
    /// The `until` program ended at this time, well or not.
    Until(Time),
    /// At this time a program was seen to have failed the run.
    Failure(Time),
    /// At this time `should_stop` said so.
    Stopped(Time),
}

/// The programs of one run.
///
/// Call [`start_ready`](Self::start_ready), [`run_phase`](Self::run_phase) and, once the network
/// has settled, [`finish`](Self::finish). Each blocks, and each is fine for a plan without
/// programs. After an error, drop it: that shuts down whatever runs. [`is_program_fault`] tells
/// a program's errors from this machine's.
pub struct Programs<'a> {
    plan: &'a Plan,
    launcher: Launcher<'a>,
    programs: Vec<Supervised<'a>>,
    wakeups: Receiver<()>,
    origin: Option<Instant>,
}

impl<'a> Programs<'a> {
    /// Starts nothing yet. `lab_node` gives the position in `lab` of a node that has a program.
    pub fn new(
        lab: &'a Lab,
        plan: &'a Plan,
        lab_node: impl Fn(NodeId) -> usize,
        surroundings: Surroundings<'a>,
    ) -> Self {
        let (waker, wakeups) = sync_channel(1);
        let launcher = Launcher { lab, plan, surroundings, waker };
        let programs = (plan.programs.iter().enumerate())
            .map(|(position, program)| Supervised::new(&launcher, position, lab_node(program.node)))
            .collect();
        Self { plan, launcher, programs, wakeups, origin: None }
    }

    /// Starts the programs that have `ready` and no `start`, in the order of the file, each once
    /// the one before it is ready. It returns early, without an error, if `should_stop` says so.
    pub fn start_ready(&mut self, should_stop: &dyn Fn() -> bool) -> Result<(), Diagnostic> {
        for position in 0..self.programs.len() {
            if self.programs[position].start_time().is_some() {
                continue;
            }
            while self.programs[position].ready_at.is_none() {
                if should_stop() {
                    return Ok(());
                }
                let program = &mut self.programs[position];
                program.start(&self.launcher, None)?;
                if let Some(next_look) = program.check_readiness()? {
                    self.sleep_until(next_look);
                }
            }
        }
        Ok(())
    }

    /// Starts and stops programs at their times, counted from `origin`, until the measured phase
    /// ends. `origin` may lie ahead; no program starts before it. Programs run on afterwards,
    /// except an `until` program that ran out of time.
    pub fn run_phase(
        &mut self,
        origin: Instant,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<PhaseEnd, Diagnostic> {
        self.origin = Some(origin);
        self.programs.iter().for_each(|program| program.set_origin(origin));
        let end = after(origin, self.plan.duration);
        let since_origin = |instant: Instant| {
            let nanoseconds = instant.saturating_duration_since(origin).as_nanos();
            Time(nanoseconds as u64).min(self.plan.duration)
        };
        loop {
            let now = Instant::now();
            if should_stop() {
                return Ok(PhaseEnd::Stopped(since_origin(now)));
            }
            self.programs.iter_mut().for_each(Supervised::notice_end);
            if let Some(Until::Program(position)) = self.plan.until {
                let until = &mut self.programs[position];
                match until.end.map(|(_, at)| at).filter(|ended| *ended <= end) {
                    Some(ended) => {
                        until.check_readiness()?;
                        return Ok(PhaseEnd::Until(since_origin(ended)));
                    }
                    None if now >= end => until.time_out(now),
                    None => {}
                }
            }
            let mut next = end;
            for program in &mut self.programs {
                next = program.advance(&self.launcher, origin)?.map_or(next, |due| due.min(next));
            }
            if now >= end {
                return Ok(PhaseEnd::Duration);
            }
            if self.programs.iter().any(Supervised::ends_the_phase) {
                return Ok(PhaseEnd::Failure(since_origin(now)));
            }
            self.sleep_until(next);
        }
    }

    /// Shuts down what still runs, and tells how each program of the plan fared, in its order.
    /// An error is a file that could not be written.
    pub fn finish(mut self) -> Result<Vec<ProgramOutcome>, Diagnostic> {
        let origin = self.origin.unwrap_or_else(Instant::now);
        self.shut_down();
        let programs = std::mem::take(&mut self.programs);
        programs.into_iter().map(|program| program.into_outcome(self.plan, origin)).collect()
    }

    fn shut_down(&mut self) {
        // One moment counts for all, so that a client is not blamed for ending when its server
        // goes. Clients tend to be written last, and hear of it first.
        self.programs.iter_mut().for_each(Supervised::notice_end);
        let now = Instant::now();
        self.programs.iter_mut().rev().for_each(|program| program.ask_to_stop(now));
        while let Some(next) = self.programs.iter_mut().filter_map(Supervised::press_to_stop).min()
        {
            self.sleep_until(next);
        }
    }

    /// Returns early when a program ends, closes its pipes or prints its sign of readiness.
    fn sleep_until(&self, deadline: Instant) {
        let time = deadline.saturating_duration_since(Instant::now()).min(LONGEST_SLEEP);
        self.wakeups.recv_timeout(time).ok();
    }
}

impl Drop for Programs<'_> {
    fn drop(&mut self) {
        self.shut_down();
    }
}

fn after(instant: Instant, time: Time) -> Instant {
    instant + Duration::from(time)
}

/// Negative before `origin`.
fn nanoseconds_since(origin: Instant, instant: Instant) -> i64 {
    let ahead = instant.saturating_duration_since(origin).as_nanos() as i64;
    ahead - origin.saturating_duration_since(instant).as_nanos() as i64
}
