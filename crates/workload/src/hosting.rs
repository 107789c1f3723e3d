//! A scenario's experiments and emulators, on its nodes.

use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::join_all;
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::Plan;
use wiretrial_format::plan::{EmulatorWorkload, ExperimentWorkload, Until};
use wiretrial_host::{Host, Signal};
use wiretrial_network::NodeId;
use wiretrial_protocol::{Context, Emulator};
use wiretrial_record::experiment::{EmulatorRecord, StepEvent};

use crate::experiment::{self, Finished, Opened, Setup, codes};

/// `{{run.id}}`. A run must follow from its seed alone, so it cannot count the runs before it.
const JOB_ID: u64 = 1;

/// What one run gives all its experiments and emulators.
pub struct Terms {
    pub seed: Seed,
    pub secrets: Arc<Secrets>,
    /// Takes each step event, with its experiment's position in the plan. Without it none is made.
    pub steps: Option<Rc<dyn Fn(usize, StepEvent)>>,
}

/// What [`host`] and the conductor of its run tell each other, from any thread.
#[derive(Clone, Debug, Default)]
pub struct Control {
    /// Stops the experiments. At `duration` they run out of time by themselves.
    pub stop: Signal,
    /// Closes the emulators, once the experiments are done.
    pub close: Signal,
    until_ended: Signal,
    done: Signal,
    failed: Signal,
}

impl Control {
    /// Whether the experiment that `until` names has ended.
    pub fn has_until_ended(&self) -> bool {
        self.until_ended.is_raised()
    }

    pub fn are_experiments_done(&self) -> bool {
        self.done.is_raised()
    }

    /// Whether [`host`] will give an error.
    pub fn has_failed(&self) -> bool {
        self.failed.is_raised()
    }

    fn fail(&self) {
        [&self.failed, &self.stop].into_iter().for_each(Signal::raise);
    }
}

/// In the plan's order.
#[derive(Default)]
pub struct Findings {
    pub experiments: Vec<Hosted>,
    pub emulators: Vec<EmulatorRecord>,
    pub used_seed: bool,
}

pub struct Hosted {
    /// When its first step began, on the scenario's clock.
    pub start: Time,
    pub finished: Finished,
}

/// Opens the plan's emulators and all that its experiments listen on, and sends nothing. Only then
/// does it await `origin`, which gives the start of the phase on the hosts' clock.
///
/// An error is no verdict on the network or on a peer: this machine or backend cannot make the run.
pub async fn host(
    hosts: impl Fn(NodeId) -> Host,
    plan: &Plan,
    terms: Terms,
    origin: impl Future<Output = Time>,
    control: &Control,
) -> Result<Findings, Diagnostic> {
    let found = Stay { plan, terms, control }.run(hosts, origin).await;
    if found.is_err() {
        control.fail();
    }
    control.done.raise();
    found
}

struct Stay<'a> {
    plan: &'a Plan,
    terms: Terms,
    control: &'a Control,
}

impl Stay<'_> {
    async fn run(
        &self,
        hosts: impl Fn(NodeId) -> Host,
        origin: impl Future<Output = Time>,
    ) -> Result<Findings, Diagnostic> {
        let Self { plan, control, .. } = self;
        let emulators = plan.emulators.iter().map(|it| self.open_emulator(it, hosts(it.node)));
        let emulators: Vec<_> = emulators.collect::<Result<_, _>>()?;
        let mut experiments = Vec::new();
        for workload in &plan.experiments {
            let opened = experiment::listen(self.setup(workload, hosts(workload.node))).await;
            experiments.push(opened.map_err(|it| self.explained(workload, it))?);
        }
        let schedule_from = |time| {
            let all = emulators.iter().chain(experiments.iter().flat_map(Opened::emulators));
            all.for_each(|emulator| emulator.schedule_outages_from(time));
        };
        schedule_from(Time::NEVER);
        let origin = origin.await;
        schedule_from(origin);

        let runs = experiments.into_iter().enumerate().map(async |(position, opened)| {
            let ran = self.run_experiment(position, opened, origin).await;
            if ran.is_err() {
                control.fail();
            } else if plan.until == Some(Until::Experiment(position)) {
                control.until_ended.raise();
            }
            ran
        });
        let experiments: Vec<_> = join_all(runs).await.into_iter().collect::<Result<_, _>>()?;
        control.done.raise();

        control.close.raised().await;
        let used_seed = emulators.iter().any(Emulator::has_drawn)
            || experiments.iter().any(|it| it.finished.used_seed);
        let records = plan.emulators.iter().zip(&emulators).map(|(it, open)| self.record(it, open));
        let records = records.collect::<Result<_, _>>();
        join_all(emulators.into_iter().map(Emulator::close)).await;
        Ok(Findings { experiments, emulators: records?, used_seed })
    }

    fn explained(&self, workload: &ExperimentWorkload, problem: Diagnostic) -> Diagnostic {
        self.terms.secrets.mask_problem(self.plan.explain(workload, problem))
    }

    fn seed_of(&self, id: &str) -> Seed {
        Seed::from_bits(self.terms.seed.within(&["workload", id]).0)
    }

    fn open_emulator(
        &self,
        workload: &EmulatorWorkload,
        host: Host,
    ) -> Result<Emulator, Diagnostic> {
        let secrets = self.terms.secrets.clone();
        let context = Context { secrets, job_id: JOB_ID, ..Context::new(host, "emulator") };
        Emulator::open(&context, &workload.plan, self.seed_of(&workload.id))
            .map_err(|it| Diagnostic { chain: workload.chain.clone(), ..it })
    }

    fn setup(&self, workload: &ExperimentWorkload, host: Host) -> Setup {
        Setup {
            emulator_host: host.clone(),
            host,
            plan: workload.plan.clone(),
            seed: self.seed_of(&workload.id),
            job_id: JOB_ID,
            secrets: self.terms.secrets.clone(),
            inspector: None,
        }
    }

    async fn run_experiment(
        &self,
        position: usize,
        mut opened: Opened,
        origin: Time,
    ) -> Result<Hosted, Diagnostic> {
        let (workload, stop) = (&self.plan.experiments[position], &self.control.stop);
        let (host, end) = (opened.host().clone(), origin + self.plan.duration);
        // A broker may be a program, or lie behind a link that comes up only now.
        let get_ready = async {
            host.sleep_until(end.min(origin + workload.start)).await;
            opened.subscribe().await
        };
        stop.unless_raised(get_ready)
            .await
            .transpose()
            .map_err(|it| self.explained(workload, it))?;

        let (now, own_limit) = (host.now(), workload.plan.timeout);
        let overdue = || {
            if own_limit < end - now {
                return codes::run_timeout(own_limit.as_secs_f64())
                    .with_help("allow more time with `timeout_ms` in the experiment");
            }
            codes::run_timeout((self.plan.duration - workload.start).as_secs_f64())
                .with_help("that is all the time that the scenario's `duration` leaves it")
        };
        let steps =
            self.terms.steps.clone().map(|steps| -> Rc<dyn Fn(StepEvent)> {
                Rc::new(move |event| steps(position, event))
            });
        let mut finished = opened.run_within(own_limit.min(end - now), overdue, stop, steps).await;
        finished.error = finished.error.map(|it| self.explained(workload, it));
        match &finished.error {
            Some(fault) if finished.is_local_fault => Err(fault.clone()),
            _ => Ok(Hosted { start: now - origin, finished }),
        }
    }

    fn record(
        &self,
        workload: &EmulatorWorkload,
        emulator: &Emulator,
    ) -> Result<EmulatorRecord, Diagnostic> {
        let (plan, counts) = (&workload.plan, emulator.counts());
        if counts.refused > 0 {
            let problem = plan.place.blame(codes::emulator_overloaded(&plan.name, counts.refused));
            return Err(Diagnostic { chain: workload.chain.clone(), ..problem });
        }
        Ok(EmulatorRecord {
            node: workload.id.clone(),
            name: plan.name.clone(),
            protocol: plan.service.protocol().to_owned(),
            local: emulator.address().to_string(),
            counts,
        })
    }
}
