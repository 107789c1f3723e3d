//! One run in virtual time. With tasks it has the stages of one in real time: the phase, settling,
//! and the closing of connections.

use std::collections::BTreeSet;
use std::future::ready;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::Plan;
use wiretrial_host::Host;
use wiretrial_network::{AppliedStep, Counters, NodeId, Observer, Reach, Setup, Step};
use wiretrial_record::{Event, Timing};
use wiretrial_sim::{FRAME_LIMIT, Flows, SETTLE_LIMIT, Simulated, Simulation, Task};
use wiretrial_workload::{hosting, tcp};

use crate::backend::{BRIEF_SETTLING, FAREWELL, Live, Ran};
use crate::hosted::{self, Hosted, Lodging};
use crate::paced::{self, Phase};
use crate::tcp::tcp_records;
use crate::trial::Bench;
use crate::{Error, Events, progress};

/// `should_stop` is asked now and then, with the time.
pub(crate) fn run(
    bench @ &Bench { plan, settle, .. }: &Bench,
    setup: Setup,
    (events, folder): (Events, Option<&Path>),
    observer: &mut dyn Observer,
    should_stop: &mut dyn FnMut(Time) -> bool,
) -> Result<Ran, Error> {
    let seed = setup.seed;
    let lead = |phase: &mut dyn Phase| {
        events(progress::provisioned(plan));
        events(progress::receivers_ready(plan));
        let origin = Instant::now();
        events(Event::Started { seed, duration_ns: plan.duration });
        paced::run(phase, plan.duration, origin, bench.helm.as_ref())?;
        events(Event::Settling { wait_ns: settle.unwrap_or(SETTLE_LIMIT) });
        Ok::<_, Error>(())
    };
    let (run, tcp, hosted) = if plan.tcp.is_empty() && !hosted::has_any(plan) {
        let mut phase = OnlyFlows { flows: Flows::new(setup), observer, should_stop };
        lead(&mut phase)?;
        phase.flows.settle(settle, phase.observer);
        events(Event::Collecting);
        (phase.flows.finish(phase.observer), Vec::new(), Hosted::default())
    } else {
        let mut conductor = Conductor::new(bench, setup, folder, observer, should_stop);
        lead(&mut conductor)?;
        conductor.conclude(plan, settle, events)?
    };
    events(Event::TearingDown);
    let overfull = run.overfull_at.map(|_| {
        let message = format!(
            "over {FRAME_LIMIT} frames were on the links at once, so the senders were stopped"
        );
        Diagnostic::new("run.too_many_frames", message)
            .with_help("lower the packet rate, the delay or the queue limits")
    });
    let timing = Timing {
        duration_ns: plan.duration,
        settle_ns: run.settled_for,
        settle_fixed: settle.is_some(),
        interrupted_ns: run.interrupted_at,
        ended_early_ns: run.ended_early_at,
    };
    Ok(Ran {
        tcp: tcp_records(plan, tcp, &run.findings.disturbances),
        findings: run.findings,
        timing,
        failures: Vec::from_iter(overfull),
        counted_failures: Vec::new(),
        notes: Vec::new(),
        hosted,
        live: Live::default(),
    })
}

struct OnlyFlows<'a> {
    flows: Flows<'a>,
    observer: &'a mut dyn Observer,
    should_stop: &'a mut dyn FnMut(Time) -> bool,
}

impl Phase for OnlyFlows<'_> {
    fn advance(&mut self, end: Time) -> Result<bool, Diagnostic> {
        Ok(self.flows.advance(end, self.observer, self.should_stop))
    }

    fn add_steps(&mut self, steps: Vec<Step>) {
        self.flows.world().add_steps(steps);
    }

    fn live_steps(&mut self, at: Time) -> Vec<AppliedStep> {
        self.flows.world().live_steps(at)
    }

    fn counters(&mut self, now: Time) -> Vec<Counters> {
        self.flows.world().counters(now)
    }
}

struct Conductor<'a> {
    duration: Time,
    /// Without flows, the rest of the phase could change no figure once the tasks are done.
    only_tasks: bool,
    simulation: Simulation<'a>,
    tcp: Task<Result<Vec<tcp::Findings>, Diagnostic>>,
    tcp_control: tcp::Control,
    hosted: Task<Result<Hosted, Error>>,
    hosting: hosting::Control,
    observer: &'a mut dyn Observer,
    should_stop: &'a mut dyn FnMut(Time) -> bool,
    interrupted_at: Option<Time>,
    overfull_at: Option<Time>,
}

impl Phase for Conductor<'_> {
    fn advance(&mut self, end: Time) -> Result<bool, Diagnostic> {
        let (only_tasks, hosting) = (self.only_tasks, self.hosting.clone());
        let is_over = |are_tasks_done| {
            (only_tasks && are_tasks_done) || hosting.has_until_ended() || hosting.has_failed()
        };
        let goes_on = self.run_until(end, |_, are_tasks_done| is_over(are_tasks_done))?
            && !is_over(are_tasks_done(&self.tcp, &hosting));
        Ok(goes_on && (end == self.duration || !self.cut_short()))
    }

    fn add_steps(&mut self, steps: Vec<Step>) {
        self.simulation.world().add_steps(steps);
    }

    fn live_steps(&mut self, at: Time) -> Vec<AppliedStep> {
        self.simulation.world().live_steps(at)
    }

    fn counters(&mut self, now: Time) -> Vec<Counters> {
        self.simulation.world().counters(now)
    }
}

impl<'a> Conductor<'a> {
    fn new(
        bench @ &Bench { plan, .. }: &Bench,
        setup: Setup<'a>,
        folder: Option<&Path>,
        observer: &'a mut dyn Observer,
        should_stop: &'a mut dyn FnMut(Time) -> bool,
    ) -> Self {
        let topology = &plan.topology;
        let ends = plan.tcp.iter().flat_map(|it| [it.from, it.to]);
        let ends = ends.chain(plan.experiments.iter().map(|it| it.node));
        let ends: BTreeSet<_> = ends.chain(plan.emulators.iter().map(|it| it.node)).collect();
        let reach = Reach::between(topology, &plan.timeline, &Vec::from_iter(ends));
        let lodging = Lodging::new(bench, setup.seed, folder);
        let simulation = Simulation::new(setup, reach.tcp_buffers());
        let hosts: Rc<[_]> =
            topology.node_ids().map(|id| Host::simulated(simulation.node(id))).collect();
        let hosts = move |node: NodeId| hosts[node.index()].clone();
        let (hosting, tcp_control) = (hosting::Control::default(), tcp::Control::default());
        let hosted = simulation.spawn({
            let (hosts, plan, control) = (hosts.clone(), bench.shared_plan(), hosting.clone());
            async move { lodging.host(hosts, &plan, ready(Time::ZERO), &control).await }
        });
        let tcp = simulation.spawn({
            let (plan, control) = (bench.shared_plan(), tcp_control.clone());
            async move { tcp::prepare(hosts, &plan).await?.run(&control).await }
        });
        Self {
            duration: plan.duration,
            only_tasks: plan.flows.is_empty(),
            simulation,
            tcp,
            tcp_control,
            hosted,
            hosting,
            observer,
            should_stop,
            interrupted_at: None,
            overfull_at: None,
        }
    }

    /// What follows the phase.
    fn conclude(
        mut self,
        plan: &Plan,
        settle: Option<Time>,
        events: Events,
    ) -> Result<(Simulated, Vec<tcp::Findings>, Hosted), Error> {
        let (only_tasks, hosting) = (self.only_tasks, self.hosting.clone());
        let (phase_end, was_cut_short) = (self.simulation.now(), self.is_cut_short());
        self.simulation.stop_sending();
        self.tcp_control.stop_sending.raise();
        if phase_end < plan.duration {
            hosting.stop.raise();
        }

        let only_tcp = only_tasks && !hosted::has_any(plan);
        let is_settled = |simulation: &Simulation, are_tasks_done| {
            settle.is_none() && are_tasks_done && (only_tcp || simulation.is_quiet())
        };
        let limit = phase_end + settle.unwrap_or(SETTLE_LIMIT);
        if !self.is_cut_short() {
            self.run_until(limit, is_settled)?;
        }
        if self.is_cut_short() {
            self.run_until(limit.min(phase_end + BRIEF_SETTLING), is_settled)?;
        }
        let settled_for = self.simulation.now() - phase_end;

        events(Event::Collecting);
        self.tcp_control.give_up.raise();
        hosting.close.raise();
        // An experiment that has ended may still be closing its connections, within a time limit.
        while !self.hosted.is_finished() {
            self.simulation.advance(Time::NEVER, self.observer, |_| self.hosted.is_finished())?;
        }
        let is_over =
            |simulation: &Simulation, are_tasks_done| are_tasks_done && simulation.is_quiet();
        let limit = self.simulation.now() + FAREWELL;
        while !self.run_until(limit, is_over)? {}
        let hosted = self.hosted.take_outcome().expect("it was waited for")?;
        let tcp = self.tcp.take_outcome().expect("workloads that are given up end at once")?;
        let Self { simulation, observer, interrupted_at, overfull_at, .. } = self;
        let findings = simulation.finish(observer);
        let ended_early_at = Some(phase_end).filter(|&at| at < plan.duration && !was_cut_short);
        let run = Simulated { findings, settled_for, ended_early_at, interrupted_at, overfull_at };
        Ok((run, tcp, hosted))
    }

    /// Runs until `end` or `is_done`, which is also told whether TCP and the experiments are. Gives `false`
    /// if the run was cut short before that, which it does only once.
    fn run_until(
        &mut self,
        end: Time,
        is_done: impl Fn(&Simulation, bool) -> bool,
    ) -> Result<bool, Diagnostic> {
        let end = end.min(Time::NEVER - Time(2));
        loop {
            let (tcp, hosting) = (&self.tcp, &self.hosting);
            let is_done =
                |simulation: &Simulation| is_done(simulation, are_tasks_done(tcp, hosting));
            if self.simulation.advance(end, self.observer, is_done)? {
                return Ok(true);
            }
            if !self.is_cut_short() && self.cut_short() {
                return Ok(false);
            }
        }
    }

    /// Cuts the run short if it was stopped or has too many frames, and says so.
    fn cut_short(&mut self) -> bool {
        let now = self.simulation.now();
        self.interrupted_at = (self.should_stop)(now).then_some(now);
        self.overfull_at = (self.simulation.held_frames() > FRAME_LIMIT).then_some(now);
        self.is_cut_short()
    }

    fn is_cut_short(&self) -> bool {
        self.interrupted_at.or(self.overfull_at).is_some()
    }
}

fn are_tasks_done<T>(tcp: &Task<T>, hosting: &hosting::Control) -> bool {
    tcp.is_finished() && hosting.are_experiments_done()
}
