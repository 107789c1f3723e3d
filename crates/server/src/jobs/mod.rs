//! Work that goes on after its command has returned. Each job has a thread of its own.

pub(crate) mod codes;
pub(crate) mod emulators;
pub(crate) mod experiments;
mod handle;
pub(crate) mod inspect;
pub(crate) mod library;
pub(crate) mod relays;
mod run;
pub(crate) mod scenarios;
mod service;
pub(crate) mod single;
mod steps;
pub(crate) mod wire;

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;

use wiretrial_base::codes::machine_host;
use wiretrial_runner::Error;

use self::handle::{Ending, Handle};
pub use self::run::{Run, RunResult};
use self::wire::{Job, JobKind, JobParams, JobState, StateArguments, StopArguments};
use crate::Workbench;
use crate::command::Nothing;
use crate::hub::Hub;
use crate::workbench::{STACK_BYTES, locked, now_ms};

const MOST_RUNNING: usize = 1000;
/// So many runs that have ended can still be caught up with.
const REMEMBERED: usize = 128;

pub(crate) struct Jobs {
    hub: Arc<Hub>,
    /// For steps that outgrow memory.
    folder: PathBuf,
    register: Mutex<Register>,
}

#[derive(Default)]
struct Register {
    last_id: u64,
    running: BTreeMap<u64, Arc<Handle>>,
    ended: VecDeque<Arc<Handle>>,
    is_closed: bool,
}

impl Jobs {
    pub(crate) fn new(hub: Arc<Hub>, folder: PathBuf) -> Self {
        Self { hub, folder, register: Mutex::default() }
    }

    /// Returns once `work` has [begun](Handle::begin). If it ends before that, nobody but the caller
    /// hears of the job.
    fn launch(
        self: &Arc<Self>,
        kind: JobKind,
        label: &str,
        params: JobParams,
        work: impl FnOnce(&Arc<Handle>) -> Result<Ending, Error> + Send + 'static,
    ) -> Result<Arc<Handle>, Error> {
        let handle = self.enter(kind, label, params)?;
        let (jobs, own) = (self.clone(), handle.clone());
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        if let Err(error) = builder.spawn(move || jobs.retire(&own, work(&own))) {
            self.retire(&handle, Err(Error::Machine(machine_host(error))));
        }
        handle.wait_until_begun().map(|()| handle)
    }

    fn enter(&self, kind: JobKind, label: &str, params: JobParams) -> Result<Arc<Handle>, Error> {
        let mut register = locked(&self.register);
        if register.is_closed {
            return Err(codes::job_stopped().into());
        }
        if register.running.len() >= MOST_RUNNING {
            return Err(Error::Machine(codes::job_too_many(MOST_RUNNING)));
        }
        register.last_id += 1;
        let (id, label) = (register.last_id, label.to_owned());
        let job = Job { id, kind, label, params, started_ms: now_ms() };
        let handle = Arc::new(Handle::new(job, self.hub.clone(), &self.folder));
        register.running.insert(id, handle.clone());
        Ok(handle)
    }

    /// Whoever hears of the end, or finds the job no longer listed, also finds its outcome.
    fn retire(&self, handle: &Arc<Handle>, ending: Result<Ending, Error>) {
        let mut register = locked(&self.register);
        register.running.remove(&handle.id);
        if matches!(handle.kind, JobKind::Experiment | JobKind::Scenario) && handle.has_begun() {
            register.ended.push_front(handle.clone());
            register.ended.truncate(REMEMBERED);
        }
        handle.end(ending);
    }

    fn find(&self, id: u64) -> Option<Arc<Handle>> {
        let Register { running, ended, .. } = &*locked(&self.register);
        running.get(&id).or_else(|| ended.iter().find(|handle| handle.id == id)).cloned()
    }

    fn running(&self) -> Vec<Arc<Handle>> {
        locked(&self.register).running.values().cloned().collect()
    }

    fn stop_all(&self) {
        let running = self.running();
        running.iter().for_each(|handle| handle.ask_to_stop());
        running.iter().for_each(|handle| handle.wait_until_ended());
    }

    pub(crate) fn close(&self) {
        locked(&self.register).is_closed = true;
        self.stop_all();
    }
}

pub(crate) fn list(bench: &Workbench, _: Nothing) -> Result<Vec<Job>, Error> {
    Ok(bench.jobs.running().iter().filter(|it| it.has_begun()).map(|it| it.job()).collect())
}

pub(crate) fn state(bench: &Workbench, asked: StateArguments) -> Result<JobState, Error> {
    let handle = bench.jobs.find(asked.job_id);
    handle.ok_or_else(|| codes::job_not_found(asked.job_id, "job"))?.state(asked.from)
}

pub(crate) fn stop(bench: &Workbench, StopArguments { id }: StopArguments) -> Result<bool, Error> {
    let handle = locked(&bench.jobs.register).running.get(&id).cloned();
    let Some(handle) = handle else { return Ok(false) };
    handle.ask_to_stop();
    handle.wait_until_ended();
    Ok(true)
}

pub(crate) fn stop_all(bench: &Workbench, _: Nothing) -> Result<(), Error> {
    bench.jobs.stop_all();
    Ok(())
}
