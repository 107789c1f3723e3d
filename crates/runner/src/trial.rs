//! One run of a plan with one seed.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};
use std::path::Path;

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::plan::SpanSubject;
use wiretrial_format::{Plan, Scenario};
use wiretrial_network::{DirectionId, NoObserver, Observer, Setup};
use wiretrial_record::{Event, Provenance, RunRecord};
use wiretrial_sim::{FRAME_LIMIT, Simulated, simulate};
use wiretrial_stats::Metrics;

use crate::evidence::{Evidence, FileNames};
use crate::staging::write_json;
use crate::store::{RUN_FILE, SCENARIO_FILE};
use crate::{Control, Error, Events, metrics, record};

/// What all runs of a scenario share, worked out once.
pub(crate) struct Bench<'a> {
    pub scenario: &'a Scenario,
    pub plan: &'a Plan,
    pub settle: Option<Time>,
    pub provenance: Provenance,
    /// The directions that a workload can use or a check names.
    pub directions: BTreeSet<DirectionId>,
    pub direction_spans: Vec<(DirectionId, Range<Time>)>,
    pub files: FileNames,
    flow_directions: Vec<Vec<DirectionId>>,
    flow_spans: Vec<(usize, Range<Time>)>,
}

/// A finished run, apart from its metrics.
pub(crate) struct Trial {
    pub simulated: Simulated,
    pub failures: Vec<Diagnostic>,
    pub passed: bool,
    pub digest: String,
}

/// A run's seed, and whether it came from chance and not from the user.
#[derive(Clone, Copy)]
pub(crate) struct ChosenSeed {
    pub value: Seed,
    pub drawn: bool,
}

impl<'a> Bench<'a> {
    pub(crate) fn new(scenario: &'a Scenario, settle: Option<Time>) -> Self {
        let plan = scenario.plan();
        let reachable = |from, to| plan.topology.reachable(from, to).into_iter();
        let flow_directions: Vec<Vec<_>> =
            plan.flows.iter().map(|flow| reachable(flow.from, flow.to).collect()).collect();
        let ways_back = plan
            .flows
            .iter()
            .filter(|flow| flow.echo)
            .flat_map(|flow| reachable(flow.to, flow.from));
        let directions = flow_directions
            .iter()
            .flatten()
            .chain(&plan.expect.directions)
            .copied()
            .chain(ways_back)
            .collect();

        let (mut flow_spans, mut direction_spans) = (Vec::new(), Vec::new());
        for span in &plan.expect.spans {
            match span.subject {
                SpanSubject::Flow(flow) => flow_spans.push((flow, span.time.clone())),
                SpanSubject::Direction(direction) => {
                    direction_spans.push((direction, span.time.clone()))
                }
                SpanSubject::Tcp(_) | SpanSubject::Program(_) => {}
            }
        }
        Self {
            scenario,
            plan,
            settle,
            provenance: record::provenance(),
            directions,
            direction_spans,
            files: FileNames::new(plan),
            flow_directions,
            flow_spans,
        }
    }

    /// A run that leaves only its metrics, which replace those of an earlier run in `metrics`.
    pub(crate) fn measure(&self, seed: Seed, metrics: &mut Metrics, control: &Control) -> Trial {
        self.run(seed, None, metrics, &mut |_| control.is_stopped())
    }

    /// A run that writes all its files into `folder`.
    pub(crate) fn record(
        &self,
        seed: ChosenSeed,
        folder: &Path,
        metrics: &mut Metrics,
        control: &Control,
        events: Events,
    ) -> Result<(Trial, RunRecord), Error> {
        let as_run = self.scenario.with_seed(seed.value);
        let path = folder.join(SCENARIO_FILE);
        std::fs::write(&path, as_run.canonical_json()).map_err(Error::writing(&path))?;

        let failure = OnceCell::new();
        let mut evidence = Evidence::new(self.plan, &self.files, folder, &failure);
        let total_ns = self.plan.duration;
        let mut next_report = Time::ZERO;
        let mut watch = |elapsed_ns| {
            if elapsed_ns >= next_report {
                events(Event::Progress { elapsed_ns, total_ns });
                next_report = elapsed_ns + Time(total_ns.0 / 200);
            }
            control.is_stopped() || failure.get().is_some()
        };
        let mut trial = self.run(seed.value, Some(&mut evidence), metrics, &mut watch);
        let captures = evidence.finish();
        if let Some(error) = failure.into_inner() {
            return Err(error);
        }
        let record = record::of_run(self, &as_run.plan().hash, seed, &mut trial, metrics, captures);
        write_json(&folder.join(RUN_FILE), &record, true)?;
        Ok((trial, record))
    }

    /// `should_stop` is asked now and then, with the time.
    fn run(
        &self,
        seed: Seed,
        evidence: Option<&mut dyn Observer>,
        metrics: &mut Metrics,
        should_stop: &mut dyn FnMut(Time) -> bool,
    ) -> Trial {
        let (plan, detailed) = (self.plan, evidence.is_some());
        let setup = Setup {
            topology: &plan.topology,
            timeline: &plan.timeline,
            flows: &plan.flows,
            flow_directions: &self.flow_directions,
            duration: plan.duration,
            seed,
            bin: plan.measure.bin,
            recovery: plan.measure.recovery,
            flow_spans: &self.flow_spans,
            direction_spans: &self.direction_spans,
            detailed,
            driver_sends: false,
            packets: detailed && plan.measure.packets,
            captures: if detailed { &plan.measure.capture } else { &[] },
        };
        let mut watch =
            |now| if should_stop(now) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let simulated = match evidence {
            Some(evidence) => simulate(setup, self.settle, evidence, &mut watch),
            None => simulate(setup, self.settle, &mut NoObserver, &mut watch),
        };

        metrics::collect(self, &simulated.findings, metrics);
        let completed = simulated.interrupted_at.is_none();
        let idle =
            completed && simulated.findings.counters.iter().all(|counters| counters.sent == 0);
        let mut failures = Vec::from_iter(idle.then(|| {
            let problem = Diagnostic::new("run.no_traffic", "nothing was offered to any link, so the run shows nothing");
            problem.with_help("check that a workload sends while its first link is up, and that its packets may be fragmented or fit the MTU")
        }));
        failures.extend(simulated.overfull_at.map(|_| {
            let problem = Diagnostic::new("run.too_many_frames", format!("over {FRAME_LIMIT} frames were on the links at once, so the senders were stopped"));
            problem.with_help("lower the packet rate, the delay or the queue limits")
        }));
        let passed = completed
            && failures.is_empty()
            && !plan.expect.checks.iter().any(|check| check.misses(metrics));
        Trial { digest: metrics::digest(&simulated.findings), simulated, failures, passed }
    }
}
