//! Leads a run in real time through its stages: getting ready, the phase, settling, shutdown.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::Plan;
use wiretrial_format::plan::Way;
use wiretrial_kernel::{PhaseEnd, ProgramOutcome, Programs, Surroundings, is_program_fault};
use wiretrial_kernel::{Remote, Site};
use wiretrial_network::Step;
use wiretrial_record::{DoorRecord, Event, Timing};
use wiretrial_sim::SETTLE_LIMIT;
use wiretrial_workload::tcp;

use super::Venue;
use super::lodgers::Lodgers;
use super::steered::SteeredLab;
use super::traffic::Traffic;
use crate::backend::{self, BRIEF_SETTLING};
use crate::hosted::{self, Hosted, Lodging};
use crate::steering::Helm;
use crate::threads::{Finally, join};
use crate::{Error, progress};

/// Also how long a silent door is waited for.
const FAREWELL: Duration = Duration::from_nanos(backend::FAREWELL.0);
const POLL: Duration = Duration::from_micros(500);

pub(super) struct Conductor<'a> {
    pub plan: &'a Plan,
    pub seed: Seed,
    pub settle: Option<Time>,
    pub secrets: &'a Arc<Secrets>,
    pub lodging: Lodging,
    pub lodgers: Lodgers,
    pub venue: Venue<'a>,
    pub folder: Option<&'a Path>,
    pub helm: Option<&'a Helm<'a>>,
    pub site: &'a Site,
    pub remote: &'a Remote,
    pub is_stopped: &'a (dyn Fn() -> bool + Sync),
}

pub(super) struct Conducted {
    pub timing: Timing,
    pub tcp: Vec<tcp::Findings>,
    pub programs: Vec<ProgramOutcome>,
    pub doors: Vec<DoorRecord>,
}

impl Conductor<'_> {
    /// The pump runs until this returns.
    pub(super) fn conduct(&self) -> Result<(Conducted, Hosted), Error> {
        let _finish = Finally(|| self.remote.finish());
        let Self { plan, site, lodgers, .. } = self;
        if !hosted::has_any(plan) {
            return Ok((self.with_traffic()?, Hosted::default()));
        }
        thread::scope(|scope| {
            let (ready, listening) = channel();
            let running = thread::Builder::new()
                .spawn_scoped(scope, || lodgers.run(plan, site, self.lodging.clone(), ready))
                .map_err(no_thread)?;
            let conducted = {
                let _close = Finally(|| lodgers.close());
                listening.recv().ok().map(|()| self.with_traffic())
            };
            let hosted = join(running)?;
            Ok((conducted.expect("what did not fail was listening")?, hosted))
        })
    }

    fn are_tasks_done(&self, traffic: &Traffic) -> bool {
        traffic.is_tcp_done() && self.are_experiments_done()
    }

    fn are_experiments_done(&self) -> bool {
        self.plan.experiments.is_empty() || self.lodgers.control.are_experiments_done()
    }

    fn with_traffic(&self) -> Result<Conducted, Error> {
        let traffic = Traffic::default();
        thread::scope(|scope| {
            let (ready, addresses) = channel();
            let running = thread::Builder::new()
                .spawn_scoped(scope, || traffic.run(self.plan, self.site, ready))
                .map_err(no_thread)?;
            let led = {
                let _close = Finally(|| traffic.close());
                // If the workloads cannot listen they hang up, and their error is the run's.
                addresses.recv().ok().map(|addresses| {
                    let ids = self.plan.doors.iter().map(|door| door.id.clone());
                    self.lead(&traffic, &Vec::from_iter(ids.zip(addresses)))
                })
            };
            let (tcp, doors) = join(running).map_err(Error::Machine)?;
            let (timing, programs) = led.expect("workloads that did not fail were ready")?;
            Ok(Conducted { timing, tcp, programs, doors })
        })
    }

    fn lead(
        &self,
        traffic: &Traffic,
        doors: &[(String, SocketAddr)],
    ) -> Result<(Timing, Vec<ProgramOutcome>), Error> {
        let (plan, site, hosting) = (self.plan, self.site, &self.lodgers.control);
        let surroundings = Surroundings {
            directory: self.venue.directory,
            run_folder: self.folder,
            seed: self.seed,
            secrets: self.secrets,
            foreground: self.venue.guest.is_some(),
        };
        let mut programs = Programs::new(&site.lab, plan, |node| site.position(node), surroundings);
        let must_stop = || (self.is_stopped)() || traffic.has_failed() || hosting.has_failed();
        // What comes through a door before the phase is not counted, so the doors are announced
        // that early only if a program may need them to get ready.
        let has_prelude = plan.programs.iter().any(|program| program.ready.is_some());
        if has_prelude {
            (self.venue.opened)(doors);
        }
        programs.start_ready(&must_stop).map_err(program_error)?;

        // A link that is down from the start must be so for a program that starts then.
        let mut changes = site.route_steps(plan, self.seed).peekable();
        while let Some((_, step)) = changes.next_if(|(at, _)| *at == Time::ZERO) {
            site.follow(&plan.topology, &step).map_err(Error::Machine)?;
        }
        (self.venue.events)(progress::receivers_ready(plan));
        let origin = self.remote.begin();
        traffic.begin(origin);
        self.lodgers.begin(origin);
        (self.venue.events)(Event::Started { seed: self.seed, duration_ns: plan.duration });
        if !has_prelude {
            (self.venue.opened)(doors);
        }
        // The rest of the phase could then change no figure once the tasks are done.
        let only_tasks = plan.flows.is_empty() && plan.programs.is_empty() && plan.doors.is_empty();
        let (end, settle_ns) = self.following_links(origin, changes, || {
            let is_over =
                || hosting.has_until_ended() || (only_tasks && self.are_tasks_done(traffic));
            let end = match programs.run_phase(origin, &|| must_stop() || is_over())? {
                PhaseEnd::Stopped(at) if !must_stop() => PhaseEnd::Until(at),
                end => end,
            };
            Ok((end, self.settle(origin, end, traffic)))
        })?;
        (self.venue.events)(Event::Collecting);
        let outcomes = programs.finish().map_err(program_error)?;
        // One that is running out of time this very moment must not pass for one that was stopped.
        wait_until(|| self.are_experiments_done() || must_stop());
        hosting.close.raise();
        self.see_off(traffic);

        let (interrupted_ns, ended_early_ns) = match end {
            PhaseEnd::Stopped(at) if must_stop() => (Some(at), None),
            PhaseEnd::Stopped(at) | PhaseEnd::Until(at) | PhaseEnd::Failure(at) => {
                (None, Some(at).filter(|&at| at < plan.duration))
            }
            // Transfers that were cut off while settling are no finding either.
            PhaseEnd::Duration => (must_stop().then_some(plan.duration), None),
        };
        Ok((
            Timing {
                duration_ns: plan.duration,
                settle_ns,
                settle_fixed: self.settle.is_some(),
                interrupted_ns,
                ended_early_ns,
            },
            outcomes,
        ))
    }

    /// Does `work` while a thread keeps the nodes' routes in step with their links, and another
    /// makes the live changes.
    fn following_links<T>(
        &self,
        origin: Instant,
        changes: impl Iterator<Item = (Time, Step)> + Send,
        work: impl FnOnce() -> Result<T, Diagnostic>,
    ) -> Result<T, Error> {
        thread::scope(|scope| {
            let topology = &self.plan.topology;
            let (going, ended): (_, Receiver<()>) = channel();
            let follow = move || {
                let is_reached = |(at, _): &(Time, Step)| {
                    let wait = Duration::from(*at).saturating_sub(origin.elapsed());
                    ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout)
                };
                changes
                    .take_while(is_reached)
                    .try_for_each(|(_, step)| self.site.follow(topology, &step))
            };
            let following =
                thread::Builder::new().spawn_scoped(scope, follow).map_err(no_thread)?;
            let lab = SteeredLab::new(topology, self.site, self.remote, origin);
            let steer = |helm| thread::Builder::new().spawn_scoped(scope, move || lab.obey(helm));
            let steering = self.helm.map(steer).transpose().map_err(no_thread)?;
            let outcome = {
                let _dismiss = Finally(|| self.helm.into_iter().for_each(Helm::dismiss));
                work()
            };
            drop(going);
            steering.map(join).transpose()?;
            join(following).map_err(Error::Machine)?;
            outcome.map_err(program_error)
        })
    }

    /// Ends the phase, waits for what was sent in it, and says how long that took.
    fn settle(&self, origin: Instant, end: PhaseEnd, traffic: &Traffic) -> Time {
        let (at, limit) = match end {
            PhaseEnd::Duration => (self.plan.duration, SETTLE_LIMIT),
            PhaseEnd::Until(at) => (at, SETTLE_LIMIT),
            PhaseEnd::Stopped(at) | PhaseEnd::Failure(at) => (at, BRIEF_SETTLING),
        };
        let ended = origin + Duration::from(at);
        self.remote.end_phase(ended);
        traffic.tcp.stop_sending.raise();
        if at < self.plan.duration {
            self.lodgers.control.stop.raise();
        }
        (self.venue.events)(Event::Settling { wait_ns: self.settle.unwrap_or(limit) });
        let waited = || Time::from(ended.elapsed());
        let is_settled =
            || self.settle.is_none() && self.remote.is_settled() && self.are_tasks_done(traffic);
        wait_until(|| {
            is_settled()
                || waited() >= self.settle.unwrap_or(limit)
                || ((self.is_stopped)() && waited() >= BRIEF_SETTLING)
        });
        traffic.tcp.give_up.raise();
        self.settle.map_or(waited(), |fixed| if (self.is_stopped)() { waited() } else { fixed })
    }

    /// Lets connections close. What a program wrote just before it ended is still in its node's
    /// kernel, and must reach the service behind a forward, however slow the link is. A client
    /// from outside, though, may never stop.
    fn see_off(&self, traffic: &Traffic) {
        let has_outsiders =
            self.plan.doors.iter().any(|door| matches!(door.way, Way::Expose { .. }));
        let (start, mut last_frame) = (Instant::now(), Instant::now());
        self.remote.look_again();
        wait_until(|| {
            let (is_empty, doors_idle) = (self.remote.is_empty(), traffic.are_doors_idle());
            if !is_empty {
                last_frame = Instant::now();
            }
            let is_patient = !doors_idle && !has_outsiders && !(self.is_stopped)();
            let limit = if is_patient { Duration::from(SETTLE_LIMIT) } else { FAREWELL };
            (is_empty && doors_idle) || start.elapsed() >= limit || last_frame.elapsed() >= FAREWELL
        });
    }
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        thread::sleep(POLL.max(start.elapsed() / 20).min(20 * POLL));
    }
}

fn program_error(problem: Diagnostic) -> Error {
    if is_program_fault(&problem) { Error::Program(problem) } else { Error::Machine(problem) }
}

fn no_thread(error: std::io::Error) -> Error {
    Error::in_lab("start a thread")(error)
}
