//! One run in virtual time. With TCP it has the stages of one in real time: the phase, settling,
//! and the closing of connections.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::Plan;
use wiretrial_host::Host;
use wiretrial_network::{Extremes, NodeId, Observer, Reach, Setup};
use wiretrial_record::Timing;
use wiretrial_sim::{FRAME_LIMIT, SETTLE_LIMIT, Simulated, Simulation, Task, simulate};
use wiretrial_workload::tcp;

use crate::Error;
use crate::backend::{BRIEF_SETTLING, FAREWELL, Live, Ran};
use crate::tcp::tcp_records;
use crate::trial::Bench;

type Found = Result<Vec<tcp::Findings>, Diagnostic>;

/// `should_stop` is asked now and then, with the time.
pub(crate) fn run(
    &Bench { plan, settle, .. }: &Bench,
    setup: Setup,
    observer: &mut dyn Observer,
    should_stop: &mut dyn FnMut(Time) -> bool,
) -> Result<Ran, Error> {
    let (run, tcp) = if plan.tcp.is_empty() {
        let mut watch =
            |now| if should_stop(now) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        (simulate(setup, settle, observer, &mut watch), Vec::new())
    } else {
        Conductor::new(plan, setup, observer, should_stop).conduct(plan, settle)?
    };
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
        live: Live::default(),
    })
}

struct Conductor<'a> {
    simulation: Simulation<'a>,
    workloads: Task<Found>,
    control: tcp::Control,
    observer: &'a mut dyn Observer,
    should_stop: &'a mut dyn FnMut(Time) -> bool,
    interrupted_at: Option<Time>,
    overfull_at: Option<Time>,
}

impl<'a> Conductor<'a> {
    fn new(
        plan: &Plan,
        setup: Setup<'a>,
        observer: &'a mut dyn Observer,
        should_stop: &'a mut dyn FnMut(Time) -> bool,
    ) -> Self {
        let topology = &plan.topology;
        let ends: BTreeSet<_> = plan.tcp.iter().flat_map(|it| [it.from, it.to]).collect();
        let reach = Reach::between(
            topology,
            &Extremes::of(topology, &plan.timeline),
            &Vec::from_iter(ends),
        );
        let simulation = Simulation::new(setup, reach.tcp_buffers());
        let hosts = topology.node_ids().map(|id| Host::simulated(simulation.node(id))).collect();
        let control = tcp::Control::default();
        let workloads = simulation.spawn(run_workloads(hosts, plan.clone(), control.clone()));
        let (interrupted_at, overfull_at) = (None, None);
        Self { simulation, workloads, control, observer, should_stop, interrupted_at, overfull_at }
    }

    fn conduct(
        mut self,
        plan: &Plan,
        settle: Option<Time>,
    ) -> Result<(Simulated, Vec<tcp::Findings>), Diagnostic> {
        // With nothing but TCP, the rest of the phase could change no figure.
        let only_tcp = plan.flows.is_empty();
        self.run_until(plan.duration, |_, is_tcp_done| only_tcp && is_tcp_done)?;
        let (phase_end, was_cut_short) = (self.simulation.now(), self.is_cut_short());
        self.simulation.stop_sending();
        self.control.stop_sending.raise();

        let is_settled = |simulation: &Simulation, is_tcp_done| {
            settle.is_none() && is_tcp_done && (only_tcp || simulation.is_quiet())
        };
        let limit = phase_end + settle.unwrap_or(SETTLE_LIMIT);
        if !self.is_cut_short() {
            self.run_until(limit, is_settled)?;
        }
        if self.is_cut_short() {
            self.run_until(limit.min(phase_end + BRIEF_SETTLING), is_settled)?;
        }
        let settled_for = self.simulation.now() - phase_end;

        self.control.give_up.raise();
        let is_over = |simulation: &Simulation, is_tcp_done| is_tcp_done && simulation.is_quiet();
        let limit = self.simulation.now() + FAREWELL;
        while !self.run_until(limit, is_over)? {}
        let found =
            self.workloads.take_outcome().expect("workloads that are given up end at once")?;
        let Self { simulation, observer, interrupted_at, overfull_at, .. } = self;
        let findings = simulation.finish(observer);
        let ended_early_at = Some(phase_end).filter(|&at| at < plan.duration && !was_cut_short);
        Ok((
            Simulated { findings, settled_for, ended_early_at, interrupted_at, overfull_at },
            found,
        ))
    }

    /// Runs until `end` or `is_done`, which is also told whether the workloads are. Gives `false`
    /// if the run was cut short before that, which it does only once.
    fn run_until(
        &mut self,
        end: Time,
        is_done: impl Fn(&Simulation, bool) -> bool,
    ) -> Result<bool, Diagnostic> {
        let end = end.min(Time::NEVER - Time(2));
        loop {
            let is_done =
                |simulation: &Simulation| is_done(simulation, self.workloads.is_finished());
            if self.simulation.advance(end, self.observer, is_done)? {
                return Ok(true);
            }
            if !self.is_cut_short() {
                let now = self.simulation.now();
                self.interrupted_at = (self.should_stop)(now).then_some(now);
                self.overfull_at = (self.simulation.held_frames() > FRAME_LIMIT).then_some(now);
                if self.is_cut_short() {
                    return Ok(false);
                }
            }
        }
    }

    fn is_cut_short(&self) -> bool {
        self.interrupted_at.or(self.overfull_at).is_some()
    }
}

async fn run_workloads(hosts: Vec<Host>, plan: Plan, control: tcp::Control) -> Found {
    tcp::prepare(|node: NodeId| hosts[node.index()].clone(), &plan).await?.run(&control).await
}
