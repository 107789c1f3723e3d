//! An experiment at run time.
//!
//! [`open`] makes all that must exist before the first step, and [`Opened::run`] walks the graph.
//! The branches are futures inside that one call, so to drop it is to end them all.
//!
//! - `walk` leads branches along edges, and `execution` adds Retry and Repeat to one node.
//! - `loading` is the step that hands its request to [`load`](crate::load).
//! - `node` fills in and performs a node, and knows nothing of the graph.
//! - `alone` tries one node without the graph.
//! - `stage` holds what the nodes act on; what arrives there waits in an `inbox`.
//! - `journal` is the gate by which everything leaves, masked.

mod alone;
mod branch;
pub mod codes;
mod execution;
mod finished;
mod inbox;
mod journal;
mod loading;
mod message;
mod node;
pub mod relays;
mod stage;
mod walk;

use std::rc::Rc;
use std::sync::Arc;

pub use alone::{Rehearsal, Tried};
pub use finished::{Finished, NodeTally};
use futures_util::FutureExt;
use futures_util::future::select;
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::experiment::plan::ExperimentPlan;
use wiretrial_host::{Host, Signal};
use wiretrial_protocol::{Emulator, Inspector, transport};
use wiretrial_record::experiment::StepEvent;

use self::journal::Journal;
use self::stage::Stage;

type Result<T> = std::result::Result<T, Diagnostic>;

pub struct Setup {
    /// Where the steps run.
    pub host: Host,
    /// Where the emulators serve. It shares the clock of `host`.
    pub emulator_host: Host,
    pub plan: Arc<ExperimentPlan>,
    pub seed: Seed,
    pub job_id: u64,
    pub secrets: Arc<Secrets>,
    pub inspector: Option<Inspector>,
}

/// An experiment whose emulators serve, and whose waits already listen.
pub struct Opened {
    stage: Stage,
}

/// If it fails, all that it had opened is closed again and the error is masked.
/// [`is_local`] tells whether this machine is at fault.
pub async fn open(setup: Setup) -> Result<Opened> {
    let mut opened = listen(setup).await?;
    match opened.subscribe().await {
        Ok(()) => Ok(opened),
        Err(problem) => {
            opened.stage.close().await;
            Err(problem)
        }
    }
}

/// The part of [`open`] that sends nothing. [`Opened::subscribe`] is the rest.
pub(crate) async fn listen(setup: Setup) -> Result<Opened> {
    let secrets = setup.secrets.clone();
    let stage = Stage::open(setup).await.map_err(|problem| secrets.mask_problem(problem))?;
    Ok(Opened { stage })
}

impl Opened {
    pub(crate) fn host(&self) -> &Host {
        self.stage.host()
    }

    pub(crate) fn emulators(&self) -> impl Iterator<Item = &Emulator> {
        self.stage.sources.emulators.values().map(|(_, emulator)| emulator)
    }

    pub(crate) async fn subscribe(&mut self) -> Result<()> {
        let subscribed = self.stage.subscribe().await;
        subscribed.map_err(|problem| self.stage.secrets().mask_problem(problem))
    }

    /// Runs until the graph is done, `time_limit` has passed or `stop` is raised. When it returns,
    /// every socket is closed.
    pub async fn run(
        self,
        time_limit: Time,
        stop: &Signal,
        events: Rc<dyn Fn(StepEvent)>,
    ) -> Finished {
        let overdue = || codes::run_timeout(time_limit.as_secs_f64());
        self.run_within(time_limit, overdue, stop, Some(events)).await
    }

    pub(crate) async fn run_within(
        self,
        time_limit: Time,
        overdue: impl FnOnce() -> Diagnostic,
        stop: &Signal,
        events: Option<Rc<dyn Fn(StepEvent)>>,
    ) -> Finished {
        let Self { stage } = self;
        let journal = Journal::begin(&stage, events);
        let walk = Box::pin(walk::walk(&stage, &journal, stop));
        let walk =
            stop.unless_raised(select(walk, Box::pin(stage.until_a_relay_fails())).map(drop));
        match stage.host().timeout(time_limit, walk).await {
            Some(Some(())) => {}
            Some(None) => journal.stop(),
            None => journal.run_out_of_time(overdue()),
        }
        let elapsed = journal.elapsed();
        journal.finish(elapsed, stage.close().await)
    }
}

/// Whether this machine is at fault, so that `problem` says nothing about the peer.
pub fn is_local(problem: &Diagnostic) -> bool {
    const OWN: &[&str] = &[
        "impair.died",
        "impair.overloaded",
        "wait.bind_failed",
        "wait.receive_failed",
        "emulator.overloaded",
    ];
    const OF_LOAD: [&str; 2] = ["load.behind", "load.too_many_in_flight"];
    transport::is_local(problem)
        || OF_LOAD.contains(&problem.code.as_str())
        || OWN.contains(&problem.code.as_str())
}

/// A user's or a peer's text as a message shows it: masked first, and then cut.
fn excerpt(secrets: &Secrets, text: &str) -> String {
    secrets.excerpt(text, 120)
}
