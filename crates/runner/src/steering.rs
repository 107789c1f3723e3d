//! Changes to links while a run goes on.
//!
//! A change is made into an event a little ahead of the run's clock, and the whole scenario is
//! checked again with it. So it obeys the rules of a file, and a replay needs nothing but that file.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value};
use wiretrial_base::{Diagnostic, Time, did_you_mean, quoted};
use wiretrial_format::Scenario;
use wiretrial_network::{AppliedStep, Counters, LinkId, Step, StepSource};
use wiretrial_record::{DirectionRecord, StepRecord};

use crate::{Error, record};

/// Is called at most once, on one of the run's threads. A run that is past its phase may drop it.
pub type Answer<T> = Box<dyn FnOnce(Result<T, Error>) + Send>;

/// It waits for the measured phase to begin.
pub enum LinkRequest {
    /// An event of the timeline without its time: `link`, and `set`, `down` or `up`. It is answered
    /// once it has been applied.
    Change(Map<String, Value>, Answer<Vec<StepRecord>>),
    /// What each direction has carried so far.
    Count(Answer<Vec<DirectionRecord>>),
}

/// The caller's end.
#[derive(Debug)]
pub(crate) struct Steering {
    links: Vec<String>,
    /// `None` ends a wait for requests.
    post: Sender<Option<LinkRequest>>,
    requests: Mutex<Receiver<Option<LinkRequest>>>,
}

/// The run's end.
pub(crate) struct Helm<'a> {
    steering: &'a Steering,
    pub links: Vec<LinkId>,
    /// With every change that was applied.
    scenario: Mutex<Scenario>,
}

/// A backend in its measured phase.
pub(crate) trait Steered {
    /// A time that the model has probably not reached when a change has been checked for it.
    fn soonest(&mut self) -> Time;
    /// Applies `steps` at their time. Gives none if it was too late, and `None` if the phase ended.
    fn apply(&mut self, steps: Vec<Step>) -> Result<Option<Vec<AppliedStep>>, Error>;
    /// By direction.
    fn counters(&mut self) -> Option<Vec<Counters>>;
}

impl Steering {
    pub(crate) fn new(links: Vec<String>) -> Self {
        let (post, requests) = mpsc::channel();
        Self { links, post, requests: Mutex::new(requests) }
    }

    pub(crate) fn post(&self, request: LinkRequest) {
        self.post.send(Some(request)).ok();
    }
}

impl<'a> Helm<'a> {
    pub(crate) fn new(steering: &'a Steering, scenario: &Scenario) -> Result<Self, Diagnostic> {
        let topology = &scenario.plan().topology;
        let names = topology.links().iter().map(|link| link.name.as_str());
        if let Some(name) = steering.links.iter().find(|&it| names.clone().all(|name| name != it)) {
            let message = format!("there is no link {} to make live", quoted(name));
            let help = did_you_mean(name, names);
            let help = help.unwrap_or_else(|| "`wiretrial show` lists the links".to_owned());
            return Err(Diagnostic::new("option.live", message).with_help(help));
        }
        let links =
            topology.link_ids().filter(|&id| steering.links.contains(&topology.link(id).name));
        Ok(Self { steering, links: links.collect(), scenario: Mutex::new(scenario.clone()) })
    }

    pub(crate) fn scenario(&self) -> MutexGuard<'_, Scenario> {
        self.scenario.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives `None` after `patience`, or [`Self::dismiss`].
    pub(crate) fn next_request(&self, patience: Duration) -> Option<LinkRequest> {
        self.steering.requests.lock().ok()?.recv_timeout(patience).ok()?
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn dismiss(&self) {
        self.steering.post.send(None).ok();
    }

    /// An error is the backend's, and ends the run. A change that is refused does not.
    pub(crate) fn serve(&self, request: LinkRequest, run: &mut dyn Steered) -> Result<(), Error> {
        match request {
            LinkRequest::Change(change, answer) => answer(self.change(&change, run)?),
            LinkRequest::Count(answer) => {
                let scenario = self.scenario();
                let topology = &scenario.plan().topology;
                let describe = |(id, counters)| record::of_direction(topology, id, counters);
                let counters = run.counters().ok_or_else(too_late);
                answer(
                    counters.map(|all| topology.direction_ids().zip(all).map(describe).collect()),
                );
            }
        }
        Ok(())
    }

    fn change(
        &self,
        change: &Map<String, Value>,
        run: &mut dyn Steered,
    ) -> Result<Result<Vec<StepRecord>, Error>, Error> {
        if let Err(problem) = self.check_is_live(change) {
            return Ok(Err(problem.into()));
        }
        let mut scenario = self.scenario();
        let source = StepSource::Live(scenario.document().timeline.items().count() as u32);
        loop {
            let at = run.soonest();
            if at >= scenario.plan().duration {
                return Ok(Err(too_late()));
            }
            let changed = match scenario.with_live_event(at, change) {
                Ok(changed) => changed,
                Err(problems) => return Ok(Err(problems.into())),
            };
            let steps = changed.plan().timeline.iter().filter(|step| step.source == source);
            let Some(applied) = run.apply(steps.cloned().collect())? else {
                return Ok(Err(too_late()));
            };
            if !applied.is_empty() {
                *scenario = changed;
                let describe = |step| record::of_step(&scenario.plan().topology, step);
                return Ok(Ok(applied.iter().map(describe).collect()));
            }
        }
    }

    fn check_is_live(&self, change: &Map<String, Value>) -> Result<(), Diagnostic> {
        let is_known = |key: &&String| ["link", "set", "down", "up"].contains(&key.as_str());
        if let Some(key) = change.keys().find(|key| !is_known(key)) {
            let message = format!("a live change cannot have {}", quoted(key));
            return Err(
                Diagnostic::new("option.live", message).with_help("use `set`, `down` or `up`")
            );
        }
        let link = change.get("link").and_then(Value::as_str).unwrap_or_default();
        if self.steering.links.iter().any(|live| live == link) {
            return Ok(());
        }
        let problem =
            Diagnostic::new("option.live", format!("the link {} is not live", quoted(link)));
        Err(problem.with_help("list it in `live` when the run is started"))
    }
}

fn too_late() -> Error {
    let problem = Diagnostic::new("live.late", "the run's measured phase is over");
    problem.with_help("change the link sooner, or raise `duration`").into()
}
