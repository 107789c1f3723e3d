//! What emulators and relays outside an experiment share: they serve until they are stopped, and
//! are steered by orders, since they cannot leave their thread.

use std::any::Any;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};

use tokio::sync::mpsc::unbounded_channel;
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_host::Host;
use wiretrial_protocol::Context;
use wiretrial_runner::{ChosenSeed, Error, on_this_machine};

use super::codes;
use super::handle::{Ending, Handle};
use super::wire::{Event, Job, JobKind, JobParams};
use crate::Workbench;

pub(super) type Order = Box<dyn FnOnce(&mut dyn Any) + Send>;

pub(super) trait Service: Any + Sized {
    type Plan: Send;
    const KIND: JobKind;
    /// What a message calls one.
    const NOUN: &str;
    const NEWS_INTERVAL: Time;

    async fn open(context: Context, plan: Self::Plan, seed: Seed) -> Result<Self, Error>;
    fn address(&self) -> SocketAddr;
    /// What has happened since it was last asked, if anything has.
    fn news(&mut self) -> Option<Event>;
    /// Why it can serve no longer as it was asked to.
    fn fault(&self) -> Option<Diagnostic>;
    async fn close(self);
}

pub(super) fn start<S: Service>(
    bench: &Workbench,
    label: &str,
    plan: S::Plan,
    seed: Option<Seed>,
) -> Result<Job, Error> {
    let (seed, inspector) = (ChosenSeed::or_drawn(seed)?.value, bench.capture.inspector.clone());
    // It uses none, but its clients may send it any.
    let secrets = bench.all_secrets();
    let work = move |handle: &Arc<Handle>| {
        on_this_machine(async |host| {
            let (job_id, inspector) = (handle.id, Some(inspector));
            let context =
                Context { host: host.clone(), secrets, job_id, inspector, source: S::NOUN };
            let mut service = S::open(context, plan, seed).await?;
            let ending = serve(&mut service, &host, handle).await;
            service.close().await;
            Ok(ending)
        })?
    };
    let params = JobParams { seed: Some(seed), ..JobParams::default() };
    Ok(bench.jobs.launch(S::KIND, label, params, work).map_err(unplaced)?.job())
}

/// A service is planned from a file that is made for the purpose, and that its caller never saw.
pub(super) fn unplaced(error: impl Into<Error>) -> Error {
    error.into().map(|problem| Diagnostic { path: None, location: None, ..problem })
}

async fn serve<S: Service>(service: &mut S, host: &Host, handle: &Handle) -> Ending {
    let (sender, mut orders) = unbounded_channel::<Order>();
    handle.orders.get_or_init(|| sender);
    handle.begin(|job| job.params.local = Some(service.address().to_string()));
    let mut next_news = host.now();
    loop {
        let waiting = host.timeout(next_news - host.now(), orders.recv());
        if let Some(Some(Some(order))) = handle.stop.unless_raised(waiting).await {
            order(service);
        }
        let ending = match service.fault() {
            None => handle.stop.is_raised().then_some(Ending::STOPPED),
            fault => Some(Ending::judged_by(fault)),
        };
        if host.now() >= next_news || ending.is_some() {
            next_news = host.now() + S::NEWS_INTERVAL;
            service.news().into_iter().for_each(|news| handle.hub.tell(news));
        }
        if let Some(ending) = ending {
            return ending;
        }
    }
}

/// Has `question` put to the service on its own thread.
pub(super) fn ask<S: Service, T: Send + 'static>(
    bench: &Workbench,
    job_id: u64,
    question: impl FnOnce(&mut S) -> T + Send + 'static,
) -> Result<T, Error> {
    let (answer, answered) = mpsc::channel();
    let order: Order = Box::new(move |service| {
        service.downcast_mut().map(|service| answer.send(question(service)));
    });
    let orders = bench.jobs.find(job_id).and_then(|handle| handle.orders.get().cloned());
    let sent = orders.and_then(|orders| orders.send(order).ok());
    let answer = sent.and_then(|()| answered.recv().ok());
    answer.ok_or_else(|| codes::job_not_found(job_id, format!("running {}", S::NOUN)).into())
}
