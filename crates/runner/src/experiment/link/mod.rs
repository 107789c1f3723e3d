//! An experiment behind a link: its steps are on the first node, and all else is beyond the second.

#[cfg(target_os = "linux")]
mod lab;
mod simulated;

use std::sync::Arc;

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::experiment::plan::ExperimentPlan;
use wiretrial_format::{Plan, Scenario};
use wiretrial_host::{End, Host, Span, Tunnel};
use wiretrial_network::{Family, NodeId, Setup};
use wiretrial_protocol::transport::codes::transport_outside;
use wiretrial_protocol::transport::needs_real_time;
use wiretrial_record::{Backend, LinkRecord, NetworkRecord};

use super::addresses::needing_real_time;
use super::run::{Performance, Performed};
use crate::backend::{FAREWELL, no_lab_for};
use crate::evidence::Witness;
use crate::trial::fell_behind;
use crate::{Error, record};

const ENDS: [NodeId; 2] = [NodeId(0), NodeId(1)];

/// The link that a caller asks for.
#[derive(Debug)]
pub struct LinkChoice {
    /// Two nodes and the link between them. Its workloads do not run, but each node needs one to
    /// be built.
    pub scenario: Scenario,
    /// The words of a command line that describe it, for the report.
    pub flags: Vec<String>,
}

pub(super) struct Link {
    choice: Arc<LinkChoice>,
    pub backend: Backend,
    /// As far as its plan shows, the experiment could run in virtual time.
    suits_sim: bool,
}

/// What became of the link during a run.
pub(super) struct Carried {
    pub link: LinkRecord,
    pub network: NetworkRecord,
}

impl Link {
    /// Its TCP is only a model, so `sim` must be `asked` for.
    pub(super) fn new(
        choice: Arc<LinkChoice>,
        asked: Option<Backend>,
        experiment: &ExperimentPlan,
    ) -> Result<Self, Error> {
        let refusals = needing_real_time(experiment);
        let suits_sim = refusals.is_empty();
        match asked {
            Some(Backend::Sim) if !suits_sim => Err(refusals.into()),
            Some(Backend::Sim) => Ok(Self { choice, backend: Backend::Sim, suits_sim }),
            _ => Ok(Self { choice, backend: Backend::Kernel, suits_sim }),
        }
    }

    pub(super) fn scenario_hash(&self) -> &str {
        &self.choice.scenario.plan().hash_without_seed
    }

    /// `None` if it was stopped before its first step.
    pub(super) fn run(
        &self,
        seed: Seed,
        performance: Performance,
    ) -> Result<Option<(Performed, Carried)>, Error> {
        let plan @ Plan { topology, timeline, duration, .. } = self.choice.scenario.plan();
        let watched = Vec::from_iter(topology.direction_ids());
        let mut witness = Witness::new(watched.iter().copied());
        let setup = Setup {
            watched: &watched,
            detailed: true,
            bin: plan.measure.bin,
            ..Setup::bare(topology, timeline, *duration, seed)
        };
        let (performed, findings, lab) = if self.backend == Backend::Sim {
            let (performed, findings) = simulated::run(plan, setup, &mut witness, performance)?;
            (performed, findings, None)
        } else {
            let (performed, findings, lab) = lab::run(self, setup, &mut witness, performance)?;
            (performed, findings, Some(lab))
        };
        let Some(mut performed) = performed else { return Ok(None) };
        performed.finished.used_seed |= findings.used_seed;
        lab.iter().filter_map(fell_behind).for_each(|problem| performed.void(problem));

        let direction = |id| record::of_direction(topology, id, findings.counters[id.index()]);
        let directions = topology.direction_ids().map(direction).collect();
        let link =
            LinkRecord { backend: self.backend, flags: self.choice.flags.clone(), directions, lab };
        let network =
            NetworkRecord { origin_ns: performed.origin, ..witness.finish(topology, &findings) };
        Ok(Some((performed, Carried { link, network })))
    }

    /// The error of a machine that cannot make a lab.
    fn no_lab(&self, problem: Diagnostic) -> Error {
        no_lab_for(self.suits_sim.then_some("experiment"), problem)
    }
}

#[cfg(not(target_os = "linux"))]
mod lab {
    use super::*;

    pub(super) fn run(
        link: &Link,
        _: Setup,
        _: &mut Witness,
        _: Performance,
    ) -> Result<(Option<Performed>, wiretrial_network::Findings, wiretrial_record::LabHealth), Error>
    {
        let spec = wiretrial_kernel::LabSpec { nodes: Vec::new(), names: Vec::new() };
        match wiretrial_kernel::Lab::start(&spec).map_err(|it| link.no_lab(it))? {}
    }
}

fn span(plan: &Plan, host: impl Fn(NodeId) -> Host, is_empty: impl Fn() -> bool + 'static) -> Span {
    let [near, far] = ENDS.map(|node| End { host: host(node), address: node.address(Family::V4) });
    let sides = plan.topology.links().iter().flat_map(|link| &link.impairments);
    // Jitter at most doubles a delay.
    let crossing = sides.fold(Time::ZERO, |sum, side| sum + side.delay.times(2));
    Span { near, far, is_empty: Box::new(is_empty), patience: FAREWELL + crossing }
}

async fn perform(tunnel: Tunnel, performance: Performance) -> Result<Option<Performed>, Error> {
    let secrets = performance.secrets.clone();
    let mut performed = performance.on(tunnel.near(), tunnel.far()).await?;
    tunnel.see_off().await;
    // A relay or an emulator that strayed has told no step of it.
    if let Some(performed) = &mut performed
        && let Some(stray) = tunnel.first_stray()
        && !performed.finished.error.as_ref().is_some_and(needs_real_time)
    {
        performed.void(secrets.mask_problem(transport_outside(&stray.0)));
    }
    Ok(performed)
}
