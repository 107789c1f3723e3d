//! Runs of experiments.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, mpsc};

use tokio::sync::oneshot;
use wiretrial_base::{Diagnostic, Seed, Time, did_you_mean, quoted};
use wiretrial_format::experiment::{BundledTemplate, Choices, Experiment, TEMPLATES};
use wiretrial_record::experiment::StepEvent;
use wiretrial_runner::{
    Destination, Error, ExperimentJob, Options, Started, Surroundings, Watcher, problem_masker,
};

use super::handle::{Ending, Handle};
use super::wire::{
    Event, Job, JobKind, JobParams, NumberedStep, ParamValues, RunRequest, StartExperiment,
};
use super::{Run, codes};
use crate::Workbench;

/// Steps are passed on when the run looks up from its work, or when they come to this much.
const BATCH_BYTES: usize = 32 << 10;

/// What the caller chooses for one run.
struct Terms {
    overrides: Option<ParamValues>,
    profile: Option<String>,
    seed: Option<Seed>,
    timeout: Option<f64>,
}

pub(crate) fn start(bench: &Workbench, asked: StartExperiment) -> Result<Job, Error> {
    let StartExperiment { document, path, overrides, profile, seed, timeout } = asked;
    let experiment = bench.experiment_of(&document, path.as_deref())?;
    let run = bench.launch(experiment, path, Terms { overrides, profile, seed, timeout })?;
    Ok(run.handle.job())
}

impl RunRequest {
    pub(crate) fn check_source(&self) -> Result<(), Diagnostic> {
        let given = [self.document.is_some(), self.text.is_some(), self.template.is_some()];
        let is_one = given.into_iter().filter(|&is_given| is_given).count() == 1;
        if is_one { Ok(()) } else { Err(codes::api_run_source()) }
    }
}

impl Workbench {
    /// Blocks until the run's ports are open. After an error, nothing has run.
    pub fn run(&self, request: RunRequest) -> Result<Run, Error> {
        request.check_source()?;
        let RunRequest { file, template, overrides, profile, seed, timeout, .. } = request;
        let experiment = match (request.document, request.text) {
            (Some(document), _) => self.experiment_of(&document, None)?,
            (_, Some(text)) => self.experiment_in(text, file.as_deref())?,
            _ => bundled(template.as_deref().unwrap_or_default())?,
        };
        self.launch(experiment, file.or(template), Terms { overrides, profile, seed, timeout })
    }

    fn launch(
        &self,
        experiment: Experiment,
        file: Option<String>,
        terms: Terms,
    ) -> Result<Run, Error> {
        let overrides = terms.overrides.unwrap_or_default().into();
        let choices = Choices { profile: terms.profile, overrides };
        let time_limit = terms.timeout.map(|seconds| Time((seconds * 1e9).round() as u64));
        let options = Options { seed: terms.seed, time_limit, ..Options::default() };
        let mut keyring = self.full_keyring();
        let plan = experiment.plan(&choices).map_err(Error::from);
        let plan = plan.and_then(|plan| keyring.require(&plan.secrets).map(|()| plan));
        let plan = plan.map_err(|error| {
            error.map(problem_masker(Some(&experiment), &choices, keyring.secrets()))
        })?;
        let job = ExperimentJob::new(plan, file.clone(), &options)?;

        let (secrets, inspector) = (keyring.secrets().clone(), self.capture.inspector.clone());
        let destination = Destination::History(self.store.clone());
        let ((tell_started, started), (tell_ended, ended)) = (mpsc::channel(), oneshot::channel());
        let work = move |handle: &Arc<Handle>| {
            let around = Surroundings {
                job_id: handle.id,
                secrets: &secrets,
                inspector: Some(&inspector),
                destination: &destination,
                control: &handle.control,
            };
            let batch = RefCell::default();
            let herald = Rc::new(Herald { handle: handle.clone(), started: tell_started, batch });
            let Some(ended) = job.run(around, herald.clone())? else { return Ok(Ending::STOPPED) };
            herald.idle();
            let timed = ended.record.nodes.iter().filter(|node| node.latency_ns.is_some());
            let ending = Ending {
                outcome: ended.record.outcome,
                error: ended.record.error.clone(),
                report: ended.report.clone(),
                emulators: ended.record.emulators.clone(),
                impairments: ended.record.impairments.clone(),
                timed_nodes: timed.cloned().collect(),
            };
            tell_ended.send(ended).ok();
            Ok(ending)
        };
        let params = JobParams { path: file, ..JobParams::default() };
        let handle = self.jobs.launch(JobKind::Experiment, experiment.name(), params, work)?;
        let started = started.recv().map_err(|_| codes::job_stopped())?;
        Ok(Run { started, handle, position: 0, ended })
    }
}

fn bundled(name: &str) -> Result<Experiment, Error> {
    BundledTemplate::find(name).map(BundledTemplate::experiment).ok_or_else(|| {
        let mut problem = codes::api_template_unknown(quoted(name));
        problem.help = did_you_mean(name, TEMPLATES.iter().map(|it| it.name)).or(problem.help);
        problem.into()
    })
}

/// Passes a run's steps on in batches, to its log and to the listeners.
struct Herald {
    handle: Arc<Handle>,
    started: mpsc::Sender<Started>,
    batch: RefCell<Batch>,
}

#[derive(Default)]
struct Batch {
    steps: Vec<StepEvent>,
    lines: Vec<u8>,
}

impl Herald {
    /// The log comes first, so that it has all that a listener can have missed.
    fn pass_on(&self, Batch { steps, lines }: &mut Batch) {
        let first = self.handle.steps.count();
        self.handle.steps.append(lines, steps.len() as u64);
        lines.clear();
        let numbered = (first..).zip(steps.drain(..)).map(|(seq, step)| NumberedStep { seq, step });
        self.handle.hub.tell_all(numbered.map(Event::Step));
    }
}

impl Watcher for Herald {
    fn started(&self, started: &Started) {
        self.handle.begin(|job| {
            job.started_ms = started.started_ms;
            job.params.seed = Some(started.seed);
            job.params.profile = started.profile.clone();
            job.params.overridden = started.overridden;
        });
        self.started.send(started.clone()).ok();
    }

    fn step(&self, event: &StepEvent) {
        let batch = &mut *self.batch.borrow_mut();
        serde_json::to_writer(&mut batch.lines, event).expect("a step's keys are text");
        batch.lines.push(b'\n');
        batch.steps.push(event.clone());
        if batch.lines.len() >= BATCH_BYTES {
            self.pass_on(batch);
        }
    }

    fn idle(&self) {
        let batch = &mut *self.batch.borrow_mut();
        if !batch.steps.is_empty() {
            self.pass_on(batch);
        }
    }
}
