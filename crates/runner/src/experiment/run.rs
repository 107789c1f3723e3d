//! One run of an experiment, with one seed.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use wiretrial_base::{Seed, Time};
use wiretrial_host::{Host, Signal};
use wiretrial_record::experiment::{ExperimentRecord, StepEvent};
use wiretrial_workload::experiment::{Finished, Setup, open};

use super::steps::Steps;
use super::{Ended, ExperimentJob, Started, Surroundings, Watcher};
use crate::secrets::masked;
use crate::{Control, Error};

/// How often a run looks up from its work. A signal handler can set a flag, but wake no task.
const GLANCE: Time = Time::from_millis(10);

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
        let on_step = {
            let (steps, watcher) = (steps.clone(), watcher.clone());
            move |event: StepEvent| {
                steps.borrow_mut().push(&event);
                watcher.iter().for_each(|watcher| watcher.step(&event));
            }
        };
        let ran = crate::on_this_machine(async |host| {
            let stop = Signal::default();
            let _attendant = host.spawn(attend(
                host.clone(),
                around.control.clone(),
                stop.clone(),
                watcher.clone(),
            ));
            let opened = stop.unless_raised(open(self.setup(&host, seed, around))).await;
            let Some(opened) = opened.transpose()? else { return Ok(None) };
            let started = self.started(&host, seed, around);
            watcher.iter().for_each(|watcher| watcher.started(&started));
            Ok(Some((started, opened.run(self.time_limit, &stop, Rc::new(on_step)).await)))
        });
        let Some((started, finished)) = ran?.map_err(Error::of_opening)? else { return Ok(None) };

        let record = ExperimentRecord {
            experiment: started.experiment,
            file: self.file.clone(),
            seed,
            profile: started.profile,
            overrides: started.overrides,
            params: masked(&self.plan.params, around.secrets),
            started_ms: started.started_ms,
            ended_ms: finished.ended_ms,
            elapsed_ns: finished.elapsed,
            outcome: finished.outcome,
            error: finished.error.clone(),
            emulators: finished.emulators.clone(),
            impairments: finished.relays.clone(),
            nodes: finished.node_records(),
            ..ExperimentRecord::default()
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

    fn setup(&self, host: &Host, seed: Seed, around: Surroundings) -> Setup {
        Setup {
            host: host.clone(),
            emulator_host: host.clone(),
            plan: self.plan.clone(),
            seed,
            job_id: around.job_id,
            secrets: around.secrets.clone(),
            inspector: around.inspector.cloned(),
        }
    }

    fn started(&self, host: &Host, seed: Seed, around: Surroundings) -> Started {
        Started {
            job_id: around.job_id,
            experiment: self.plan.name.clone(),
            seed,
            profile: self.plan.profile.clone(),
            overridden: !self.plan.overrides.is_empty(),
            overrides: masked(&self.plan.overrides, around.secrets),
            started_ms: host.unix_ms(),
        }
    }
}

/// Passes a Stop on, and lets the watcher catch up. It is dropped with the run, which therefore
/// never waits for it.
async fn attend(host: Host, control: Control, stop: Signal, watcher: Option<Rc<dyn Watcher>>) {
    while !control.is_stopped() {
        host.sleep(GLANCE).await;
        watcher.iter().for_each(|watcher| watcher.idle());
    }
    stop.raise();
}
