//! One run of a plan with one seed.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs;
use std::net::SocketAddr;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::plan::SpanSubject;
use wiretrial_format::{Plan, Scenario};
use wiretrial_network::{DirectionId, LinkId, NoObserver, Observer, Setup};
use wiretrial_record::{Backend, Event, LabHealth, Provenance, RunRecord};
use wiretrial_stats::Metrics;

use crate::backend::Ran;
use crate::evidence::{Evidence, FileNames, Witness, read_lanes};
use crate::gate::{Gate, Strain};
use crate::live::{self, Venue};
use crate::progress::Herald;
use crate::staging::{write_json, write_text};
use crate::steering::Helm;
use crate::store::{RUN_FILE, SCENARIO_FILE};
use crate::{Control, Error, Events, hosted, metrics, record, simulated};

/// How often a run is made before its lab is given up on.
const TRIES: usize = 3;

/// What all runs of a scenario share, worked out once.
pub(crate) struct Bench<'a> {
    pub scenario: &'a Scenario,
    pub plan: &'a Plan,
    pub backend: Backend,
    pub settle: Option<Time>,
    /// The programs' working directory.
    pub directory: &'a Path,
    pub provenance: Provenance,
    pub secrets: Arc<Secrets>,
    /// The directions that a workload can use or a check names.
    pub directions: BTreeSet<DirectionId>,
    pub direction_spans: Vec<(DirectionId, Range<Time>)>,
    pub files: FileNames,
    /// The directions whose frames a kept run follows, for the time axis.
    pub watched: Vec<DirectionId>,
    /// Those of which an observer hears each frame.
    pub followed: Vec<DirectionId>,
    /// Of a run with live links.
    pub helm: Option<Helm<'a>>,
    shared_plan: OnceLock<Arc<Plan>>,
    flow_directions: Vec<Vec<DirectionId>>,
    flow_spans: Vec<(usize, Range<Time>)>,
}

/// A finished run, apart from its metrics.
pub(crate) struct Trial {
    pub ran: Ran,
    pub passed: bool,
    pub digest: String,
}

/// A run's seed, and whether it came from chance and not from the user.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ChosenSeed {
    pub value: Seed,
    pub drawn: bool,
}

impl ChosenSeed {
    pub fn or_drawn(given: Option<Seed>) -> Result<Self, Error> {
        let cannot = |error| {
            Error::Machine(Diagnostic::new("seed.draw", format!("cannot draw a seed: {error}")))
        };
        let value =
            given.map_or_else(|| getrandom::u64().map(Seed::from_bits).map_err(cannot), Ok)?;
        Ok(Self { value, drawn: given.is_none() })
    }
}

impl Trial {
    pub(crate) fn is_interrupted(&self) -> bool {
        self.ran.timing.interrupted_ns.is_some()
    }

    /// The error of a run whose lab fell behind, and which therefore says nothing of the network.
    pub(crate) fn invalidity(&self) -> Option<Error> {
        fell_behind(self.ran.live.lab.as_ref()?).map(Error::Machine)
    }
}

/// The problem of a lab that did not keep up.
pub fn fell_behind(lab: &LabHealth) -> Option<Diagnostic> {
    let cause = lab.cause.as_ref()?;
    let problem = Diagnostic::new("lab.invalid", format!("the run is not valid: {cause}"));
    Some(problem.with_help("lower the traffic or the link's rate, or use a quieter machine; `wiretrial doctor --timers` measures this one"))
}

impl<'a> Bench<'a> {
    pub(crate) fn new(
        scenario: &'a Scenario,
        plan: &'a Plan,
        backend: Backend,
        settle: Option<Time>,
    ) -> Self {
        let reachable = |from, to| plan.topology.reachable(from, to).into_iter();
        let flow_directions: Vec<Vec<_>> =
            plan.flows.iter().map(|flow| reachable(flow.from, flow.to).collect()).collect();
        let ways_back = plan
            .flows
            .iter()
            .filter(|flow| flow.echo)
            .flat_map(|flow| reachable(flow.to, flow.from));
        let of_tcp = plan
            .tcp
            .iter()
            .flat_map(|it| reachable(it.from, it.to).chain(reachable(it.to, it.from)));
        // A program may send anywhere.
        let any = plan.topology.direction_ids().filter(|_| has_outsiders(plan));
        let named = flow_directions.iter().flatten().chain(&plan.expect.directions).copied();
        let watched = Vec::from_iter(hosted::directions(plan));
        let used = ways_back.chain(of_tcp).chain(watched.iter().copied());
        let directions = named.chain(used).chain(any).collect();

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
            backend,
            directory: scenario.folder(),
            provenance: record::provenance(backend),
            directions,
            direction_spans,
            files: FileNames::new(plan),
            followed: Witness::within_limit(&watched).to_vec(),
            watched,
            secrets: Arc::default(),
            helm: None,
            shared_plan: OnceLock::new(),
            flow_directions,
            flow_spans,
        }
    }

    /// Lets `control` change its live links, if it has any.
    pub(crate) fn obey(&mut self, control: &'a Control) -> Result<(), Diagnostic> {
        let steering = control.steering.as_ref();
        self.helm = steering.map(|steering| Helm::new(steering, self.scenario)).transpose()?;
        Ok(())
    }

    pub(crate) fn live_links(&self) -> &[LinkId] {
        self.helm.as_ref().map_or(&[], |helm| &helm.links)
    }

    pub(crate) fn is_real_time(&self) -> bool {
        self.backend == Backend::Kernel || self.helm.is_some()
    }

    /// For tasks, which cannot borrow it.
    pub(crate) fn shared_plan(&self) -> Arc<Plan> {
        self.shared_plan.get_or_init(|| self.plan.clone().into()).clone()
    }

    /// A run that leaves only its metrics, which replace those of an earlier run in `metrics`.
    pub(crate) fn measure(
        &self,
        seed: Seed,
        metrics: &mut Metrics,
        control: &Control,
    ) -> Result<Trial, Error> {
        self.run_once(seed, self.venue(), None, metrics, control, &mut |_| false)
    }

    /// A run that writes all its files into `folder`. One whose lab fell behind is made again,
    /// unless that would repeat something outside the lab. `None` if it was stopped at the gate.
    pub(crate) fn record(
        &self,
        seed: ChosenSeed,
        folder: &Path,
        gate: Option<&Gate>,
        metrics: &mut Metrics,
        control: &Control,
        events: Events,
    ) -> Result<Option<(Trial, RunRecord)>, Error> {
        let mut earlier_tries = Vec::new();
        loop {
            let pass = match gate.map(|gate| gate.enter(control)) {
                Some(None) => return Ok(None),
                pass => pass.flatten(),
            };
            let store = |scenario: &Scenario| {
                let as_run = scenario.with_seed(seed.value);
                fs::create_dir_all(folder).map_err(Error::writing(folder))?;
                write_text(&folder.join(SCENARIO_FILE), &as_run.canonical_json()).map(|()| as_run)
            };
            let mut as_run = store(self.scenario)?;

            let herald = Herald::new(events, self.plan.duration, self.is_real_time());
            let events = &|event| herald.tell(event);
            let shared = pass.as_ref().is_some_and(|pass| pass.shared);
            let opened = |doors: &[(String, SocketAddr)]| {
                doors.iter().for_each(|(id, address)| {
                    events(Event::DoorOpened { id: id.clone(), address: *address })
                });
            };
            let venue = Venue {
                opened: &opened,
                events,
                alone: !shared,
                roominess: 1 << (2 * earlier_tries.len()),
                ..self.venue()
            };
            let failure = OnceCell::new();
            let mut evidence = Evidence::new(
                self.plan,
                &self.files,
                folder,
                Witness::new(self.watched.clone()),
                !self.secrets.is_empty(),
                &failure,
                events,
            );
            let mut watch = |now| {
                herald.note_time(now);
                failure.get().is_some()
            };
            let mut trial = self.run_once(
                seed.value,
                venue,
                Some((&mut evidence, folder)),
                metrics,
                control,
                &mut watch,
            )?;
            let (captures, network) = evidence.finish(&trial.ran.findings);
            failure.into_inner().map_or(Ok(()), Err)?;

            if let Some(lab) = &mut trial.ran.live.lab {
                pass.iter().for_each(|pass| pass.report(Strain::of(lab)));
                let may_help =
                    !has_outsiders(self.plan) && self.helm.is_none() && !control.is_stopped();
                if let Some(cause) =
                    lab.cause.clone().filter(|_| may_help && earlier_tries.len() + 1 < TRIES)
                {
                    earlier_tries.push(cause);
                    fs::remove_dir_all(folder).map_err(Error::writing(folder))?;
                    continue;
                }
                lab.earlier_tries = earlier_tries;
            }
            if let Some(helm) = &self.helm {
                as_run = store(&helm.scenario())?;
            }
            let mut record =
                record::of_run(self, as_run.plan(), seed, &mut trial, metrics, captures);
            record.network = network;
            record.experiments = trial.ran.hosted.keep(self, folder)?;
            read_lanes(&mut record.experiments, folder)?;
            write_json(&folder.join(RUN_FILE), &record, true)?;
            return Ok(Some((trial, record)));
        }
    }

    /// `watch` is told the time now and then, and says whether to give up.
    pub(crate) fn run_once(
        &self,
        seed: Seed,
        venue: Venue,
        evidence: Option<(&mut dyn Observer, &Path)>,
        metrics: &mut Metrics,
        control: &Control,
        watch: &mut dyn FnMut(Time) -> bool,
    ) -> Result<Trial, Error> {
        let (plan, detailed) = (self.plan, evidence.is_some());
        let setup = Setup {
            topology: &plan.topology,
            timeline: &plan.timeline,
            live: self.live_links(),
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
            watched: if detailed { &self.followed } else { &[] },
        };
        let (observer, folder): (&mut dyn Observer, _) = match evidence {
            Some((observer, folder)) => (observer, Some(folder)),
            None => (&mut NoObserver, None),
        };
        let mut should_stop = |now| watch(now) || control.is_stopped();
        let ran = match self.backend {
            Backend::Sim => {
                simulated::run(self, setup, (venue.events, folder), observer, &mut should_stop)
            }
            Backend::Host => unreachable!("`backend::choose` refuses it"),
            Backend::Kernel => {
                live::run(self, setup, (venue, folder), observer, control, &mut should_stop)
            }
        };
        let mut ran = ran.map_err(|error| error.map(|it| self.secrets.mask_problem(it)))?;

        hosted::judge(plan, &mut ran);
        for failures in [&mut ran.failures, &mut ran.counted_failures] {
            *failures = failures.drain(..).map(|it| self.secrets.mask_problem(it)).collect();
        }
        metrics::collect(self, &ran, metrics);
        let completed = ran.timing.interrupted_ns.is_none();
        // A workload that failed is explanation enough.
        let is_unexplained =
            completed && ran.failures.is_empty() && ran.counted_failures.is_empty();
        if is_unexplained && ran.findings.counters.iter().all(|counters| counters.sent == 0) {
            if ran.live.carried_early {
                ran.notes.push(
                    "All traffic was over before the measured phase began, so no link counts it."
                        .to_owned(),
                );
            } else {
                ran.failures.push(no_traffic(plan));
            }
        }
        let passed = completed
            && ran.failures.is_empty()
            && ran.counted_failures.is_empty()
            && ran.live.lab.as_ref().is_none_or(|lab| lab.valid)
            && !plan.expect.checks.iter().any(|check| check.misses(metrics));
        Ok(Trial { digest: metrics::digest(&ran), ran, passed })
    }

    pub(crate) fn venue(&self) -> Venue<'_> {
        Venue {
            directory: self.directory,
            guest: None,
            opened: &|_| {},
            events: &|_| {},
            alone: true,
            roominess: 1,
        }
    }
}

/// Whether something takes part that wiretrial does not control.
pub(crate) fn has_outsiders(plan: &Plan) -> bool {
    !plan.programs.is_empty() || !plan.doors.is_empty()
}

fn no_traffic(plan: &Plan) -> Diagnostic {
    let help = if has_outsiders(plan) {
        "traffic to `localhost`, over a Unix socket or from a container goes round the network: send to another node's name"
    } else if hosted::has_any(plan) {
        "an experiment must send to another node's name: `localhost` and its own emulators are on its own node"
    } else {
        "check that a workload sends while its first link is up, and that its packets may be fragmented or fit the MTU"
    };
    Diagnostic::new("run.no_traffic", "nothing was offered to any link, so the run shows nothing")
        .with_help(help)
}
