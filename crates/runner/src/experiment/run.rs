//! One run of an experiment, with one seed.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::experiment::plan::ExperimentPlan;
use wiretrial_host::{Host, Signal};
use wiretrial_protocol::Inspector;
use wiretrial_record::experiment::{ExperimentRecord, RunOutcome, StepEvent};
use wiretrial_workload::experiment::{Finished, Setup, open};

use super::steps::Steps;
use super::{Ended, ExperimentJob, Started, Surroundings, Watcher, record_of};
use crate::secrets::masked;
use crate::{Control, Error};

/// How often a run looks up from its work. A signal handler can set a flag, but wake no task.
pub(super) const GLANCE: Time = Time::from_millis(10);

/// A run that needs only its hosts.
pub(super) struct Performance {
    plan: Arc<ExperimentPlan>,
    seed: Seed,
    job_id: u64,
    time_limit: Time,
    pub secrets: Arc<Secrets>,
    inspector: Option<Inspector>,
    steps: Rc<RefCell<Steps>>,
    pub attendant: Attendant,
}

pub(super) struct Performed {
    started_ms: u64,
    /// When the first step began, on the hosts' clock.
    pub origin: Time,
    pub finished: Finished,
}

/// Passes a Stop on, and lets the watcher catch up.
#[derive(Clone)]
pub(super) struct Attendant {
    control: Control,
    pub stop: Signal,
    watcher: Option<Rc<dyn Watcher>>,
}

impl ExperimentJob {
    /// Steps that outgrow memory wait in `folder`. `None` if it was stopped before its first step.
    pub(super) fn run_once(
        &self,
        seed: Seed,
        around: Surroundings,
        folder: &Path,
        watcher: Option<Rc<dyn Watcher>>,
    ) -> Result<Option<(Ended, Finished)>, Error> {
        let steps = Rc::new(RefCell::new(Steps::new(folder)));
        let control = around.control.clone();
        let performance = Performance {
            plan: self.plan.clone(),
            seed,
            job_id: around.job_id,
            time_limit: self.time_limit,
            secrets: around.secrets.clone(),
            inspector: around.inspector.cloned(),
            steps: steps.clone(),
            attendant: Attendant { control, stop: Signal::default(), watcher },
        };
        let (performed, carried) = match &self.link {
            Some(link) => link.run(seed, performance)?.unzip(),
            None => (performance.on_this_machine()?, None),
        };
        let Some(Performed { started_ms, finished, .. }) = performed else { return Ok(None) };

        let (link, network) = carried.map(|it| (it.link, it.network)).unzip();
        let record = ExperimentRecord {
            file: self.file.clone(),
            started_ms,
            ended_ms: started_ms + finished.elapsed.as_millis(),
            link,
            network,
            ..record_of(&self.plan, &finished, around.secrets)
        };
        let ended = Ended {
            job_id: around.job_id,
            record,
            is_local_fault: finished.is_local_fault,
            report: None,
            steps: steps.take(),
        };
        Ok(Some((ended, finished)))
    }
}

impl Performance {
    fn on_this_machine(self) -> Result<Option<Performed>, Error> {
        crate::on_this_machine(async |host| {
            let _attendant = host.spawn(self.attendant.clone().attend(host.clone()));
            self.on(host.clone(), host).await
        })?
    }

    /// `None` if it was stopped before its first step.
    pub(super) async fn on(
        self,
        host: Host,
        emulator_host: Host,
    ) -> Result<Option<Performed>, Error> {
        let Self { plan, seed, job_id, time_limit, secrets, inspector, steps, attendant } = self;
        let Attendant { stop, watcher, .. } = attendant;
        let mut started = Started {
            job_id,
            experiment: plan.name.clone(),
            seed,
            profile: plan.profile.clone(),
            overridden: !plan.overrides.is_empty(),
            overrides: masked(&plan.overrides, &secrets),
            started_ms: 0,
        };
        let setup =
            Setup { host: host.clone(), emulator_host, plan, seed, job_id, secrets, inspector };
        let opened = stop.unless_raised(open(setup)).await;
        let Some(opened) = opened.transpose().map_err(Error::of_opening)? else { return Ok(None) };
        // The history goes by the real date, in virtual time too.
        started.started_ms = jiff::Timestamp::now().as_millisecond().max(0) as u64;
        watcher.iter().for_each(|watcher| watcher.started(&started));
        let on_step = move |event: StepEvent| {
            steps.borrow_mut().push(&event);
            watcher.iter().for_each(|watcher| watcher.step(&event));
        };
        let origin = host.now();
        let finished = opened.run(time_limit, &stop, Rc::new(on_step)).await;
        Ok(Some(Performed { started_ms: started.started_ms, origin, finished }))
    }
}

impl Performed {
    /// Whatever its steps found, `problem` makes the run say nothing of its peers.
    pub(super) fn void(&mut self, problem: Diagnostic) {
        let finished = &mut self.finished;
        (finished.error, finished.is_local_fault) = (Some(problem), true);
        if finished.outcome == RunOutcome::Passed {
            finished.outcome = RunOutcome::Failed;
        }
    }
}

impl Attendant {
    pub(super) fn glance(&self) {
        self.watcher.iter().for_each(|watcher| watcher.idle());
        if self.control.is_stopped() {
            self.stop.raise();
        }
    }

    /// It is dropped with the run, which therefore never waits for it.
    pub(super) async fn attend(self, host: Host) {
        loop {
            self.glance();
            host.sleep(GLANCE).await;
        }
    }
}
