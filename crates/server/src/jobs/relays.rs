//! Relays outside an experiment.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::experiment::plan::{RelayPlan, Step};
use wiretrial_format::experiment::{Choices, Experiment, VERSION};
use wiretrial_protocol::Context;
use wiretrial_protocol::relay::Relay;
use wiretrial_record::experiment::RelayCounts;
use wiretrial_runner::Error;
use wiretrial_workload::experiment::relays;

use super::service::{self, Service};
use super::wire::{ChangeRelay, Event, Job, JobKind, RelayConfig, RelayStat, StartRelay};
use crate::Workbench;

/// Its draws are keyed by this, as are those of `wiretrial relay`.
const ID: &str = "relay";

pub(crate) fn start(bench: &Workbench, asked: StartRelay) -> Result<Job, Error> {
    let RelayConfig { listen, target, profile, protocol, seed } = asked.config;
    let node = json!({
        "id": ID, "type": "impairment", "listen": listen, "target": target, "profile": profile,
        "protocol": protocol.as_deref().unwrap_or("udp"),
    });
    let plan = plan(&node)?;
    service::start::<Served>(bench, &format!("{listen} → {target}"), (node, plan), seed)
}

pub(crate) fn set_profile(bench: &Workbench, asked: ChangeRelay) -> Result<(), Error> {
    let mut node = service::ask(bench, asked.job_id, |it: &mut Served| it.node.clone())?;
    node["profile"] = asked.profile.into();
    let profile = plan(&node)?.profile.clone();
    let change = move |it: &mut Served| it.relay.set_profile(profile);
    service::ask(bench, asked.job_id, change)?.map_err(Error::Machine)
}

/// A relay is held to the rules of an experiment in which it is the only step.
fn plan(node: &Json) -> Result<Arc<RelayPlan>, Error> {
    let nodes = json!([{ "id": "start", "type": "start" }, node, { "id": "end", "type": "end" }]);
    let document = json!({ "version": VERSION, "name": ID, "nodes": nodes }).to_string();
    let experiment = Experiment::from_text(&document, "relay.json", Path::new(""), false);
    let plan = experiment.and_then(|experiment| experiment.plan(&Choices::default()));
    match &plan.map_err(service::unplaced)?.nodes[1].step {
        Step::Impairment(plan) => Ok(plan.clone()),
        _ => unreachable!("its type is `impairment`"),
    }
}

struct Served {
    job_id: u64,
    /// As it was asked for.
    node: Json,
    relay: Relay,
    told: RelayCounts,
}

impl Service for Served {
    type Plan = (Json, Arc<RelayPlan>);
    const KIND: JobKind = JobKind::Netsim;
    const NOUN: &str = "relay";
    const NEWS_INTERVAL: Time = Time::from_millis(250);

    async fn open(context: Context, (node, plan): Self::Plan, seed: Seed) -> Result<Self, Error> {
        let opened = relays::open(&context, &[(ID, &plan)], seed).await;
        let relay = opened.map_err(Error::of_opening)?.remove(0);
        Ok(Self { job_id: context.job_id, node, relay, told: RelayCounts::default() })
    }

    fn address(&self) -> SocketAddr {
        self.relay.address()
    }

    fn news(&mut self) -> Option<Event> {
        let counts = self.relay.counts();
        let is_new = counts != std::mem::replace(&mut self.told, counts);
        is_new.then_some(Event::RelayStat(RelayStat { job_id: self.job_id, counts }))
    }

    fn fault(&self) -> Option<Diagnostic> {
        self.relay.error().and_then(|_| relays::fault(&self.relay))
    }

    async fn close(self) {
        self.relay.close().await;
    }
}
