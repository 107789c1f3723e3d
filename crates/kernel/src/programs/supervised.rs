//! One program, from before its start to after its end.

use std::process::ExitStatus;
use std::time::{Duration, Instant};

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::plan::Program;
use wiretrial_record::catalogue;

use super::launch::{Launched, Launcher};
use super::readiness::Probe;
use super::{after, problem};

/// Only a process that is stuck inside the kernel outlasts KILL by this long.
const LONGEST_DEATH: Duration = Duration::from_secs(5);

pub(super) struct Supervised<'a> {
    pub(super) program: &'a Program,
    position: usize,
    lab_node: usize,
    /// Its failures count against checks instead of failing a set.
    pub(super) is_counted: bool,
    probe: Option<Probe<'a>>,
    pub(super) launched: Option<Launched>,
    pub(super) ready_at: Option<Instant>,
    pub(super) asked_to_stop_at: Option<Instant>,
    pub(super) killed_at: Option<Instant>,
    pub(super) end: Option<(ExitStatus, Instant)>,
    pub(super) timed_out: bool,
}

impl<'a> Supervised<'a> {
    pub(super) fn new(launcher: &Launcher<'a>, position: usize, lab_node: usize) -> Self {
        let Launcher { lab, plan, surroundings, .. } = launcher;
        let program = &plan.programs[position];
        Self {
            program,
            position,
            lab_node,
            is_counted: catalogue::checks_count_failures(&program.id, &plan.expect.checks),
            probe: (program.ready.as_ref())
                .map(|readiness| Probe::new(readiness, lab, lab_node, surroundings.directory)),
            launched: None,
            ready_at: None,
            asked_to_stop_at: None,
            killed_at: None,
            end: None,
            timed_out: false,
        }
    }

    /// When in the phase it starts; absent if the phase waits for it.
    pub(super) fn start_time(&self) -> Option<Time> {
        self.program.start.or(self.probe.is_none().then_some(Time::ZERO))
    }

    /// Does nothing if it has been started.
    pub(super) fn start(
        &mut self,
        launcher: &Launcher,
        origin: Option<Instant>,
    ) -> Result<(), Diagnostic> {
        if self.launched.is_none() {
            let launched = launcher.launch(self.position, self.lab_node, origin)?;
            self.ready_at = self.probe.is_none().then_some(launched.at);
            self.launched = Some(launched);
        }
        Ok(())
    }

    pub(super) fn set_origin(&self, origin: Instant) {
        if let Some(Launched { capture: Some(capture), .. }) = &self.launched {
            capture.output().readings.origin = Some(origin);
        }
    }

    pub(super) fn notice_end(&mut self) {
        if let (Some(launched), None) = (&self.launched, self.end) {
            self.end = launched.process.wait(Some(Duration::ZERO));
        }
    }

    /// Does what is due in the phase, and says when more will be.
    pub(super) fn advance(
        &mut self,
        launcher: &Launcher,
        origin: Instant,
    ) -> Result<Option<Instant>, Diagnostic> {
        let now = Instant::now();
        if let Some(start) = self.start_time().map(|start| after(origin, start)) {
            if now < start {
                return Ok(Some(start));
            }
            self.start(launcher, Some(origin))?;
        }
        let next_look = self.check_readiness()?;
        let stop = self.program.stop.map(|stop| after(origin, stop));
        if stop.is_some_and(|stop| stop <= now) {
            self.ask_to_stop(now);
        }
        Ok(match self.asked_to_stop_at {
            Some(_) => self.press_to_stop(),
            None => next_look.into_iter().chain(stop).min(),
        })
    }

    /// Says when to look again, if its readiness is still awaited.
    pub(super) fn check_readiness(&mut self) -> Result<Option<Instant>, Diagnostic> {
        // The end is noticed before the look, so that a sign given just before it still counts.
        self.notice_end();
        let (Some(launched), Some(probe), None, None) =
            (&self.launched, &self.probe, self.ready_at, self.asked_to_stop_at)
        else {
            return Ok(None);
        };
        let now = Instant::now();
        self.ready_at = (probe.look(launched, self.end.map_or(now, |(_, at)| at)))
            .map_err(|error| problem::cannot_supervise(self.program, &error))?;
        let tail = || launched.capture.as_ref().map_or(vec![], |it| it.caught_up().stderr_tail());
        match self.end {
            _ if self.ready_at.is_some() => Ok(None),
            Some((status, _)) => Err(problem::died_unready(self.program, status, &tail())),
            None if now < probe.deadline(launched.at) => {
                Ok(Some(probe.next_look(launched.at, now)))
            }
            None => Err(problem::never_ready(self.program, probe, &tail())),
        }
    }

    /// Ends the `until` program at `duration`, unless its `stop` has already come.
    pub(super) fn time_out(&mut self, now: Instant) {
        self.timed_out = self.asked_to_stop_at.is_none();
        self.ask_to_stop(now);
    }

    /// Sends the shutdown signal, once. The group may hold children even if the program is gone.
    pub(super) fn ask_to_stop(&mut self, now: Instant) {
        if let (Some(launched), None) = (&self.launched, self.asked_to_stop_at) {
            self.asked_to_stop_at = Some(now);
            launched.process.signal(self.shutdown_signal());
            // A suspended process would not act on it.
            launched.process.signal(libc::SIGCONT);
        }
    }

    /// Kills the group when its time is up. Says until when it is worth waiting for, if it is.
    pub(super) fn press_to_stop(&mut self) -> Option<Instant> {
        self.notice_end();
        let (launched, now) = (self.launched.as_ref()?, Instant::now());
        if self.killed_at.is_none() {
            // A shell goes at once, while the server that it started is still winding down.
            let is_heard = launched.capture.as_ref().is_some_and(|it| it.output().is_open());
            let deadline = after(self.asked_to_stop_at?, self.program.shutdown_within);
            if now < deadline && (self.end.is_none() || is_heard) {
                return Some(deadline);
            }
            self.killed_at = Some(now);
            launched.process.signal(libc::SIGKILL);
        }
        Some(self.killed_at? + LONGEST_DEATH).filter(|limit| self.end.is_none() && now < *limit)
    }

    pub(super) fn shutdown_signal(&self) -> i32 {
        match self.program.shutdown_signal {
            "INT" => libc::SIGINT,
            "HUP" => libc::SIGHUP,
            "QUIT" => libc::SIGQUIT,
            "USR1" => libc::SIGUSR1,
            "USR2" => libc::SIGUSR2,
            _ => libc::SIGTERM,
        }
    }
}
