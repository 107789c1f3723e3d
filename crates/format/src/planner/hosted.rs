//! Experiments and emulators on nodes.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use wiretrial_base::{Diagnostic, Location, Place, Time, quoted};
use wiretrial_network::{Family, NodeId};

use super::door::Ports;
use super::network::Network;
use crate::document::{ContentState, Workload};
use crate::experiment::plan::{EmulatorPlan, Node, Transport};
use crate::findings::Findings;
use crate::plan::{EmulatorWorkload, ExperimentWorkload, Program};
use crate::source::{Sources, Span};

pub(super) struct Hosting<'a> {
    pub(super) network: &'a Network<'a>,
    pub(super) sources: &'a Sources,
}

impl Hosting<'_> {
    pub(super) fn experiment<'w>(
        &self,
        workload: &'w Workload,
        duration: Option<Time>,
        ports: &mut Ports<'w>,
        findings: &mut Findings,
    ) -> Option<ExperimentWorkload> {
        let node = self.network.node(&workload.node, findings);
        super::check_before_end("start", &workload.start, duration, findings);
        let ContentState::Experiment(_, plan) = &workload.experiment.get()?.state else {
            return None;
        };
        for binding in plan.nodes.iter().filter_map(Node::binding) {
            ports.add_binding(workload, node?, binding, workload.experiment.span(), findings);
        }
        Some(ExperimentWorkload {
            id: workload.id.get()?.to_string(),
            location: self.locate(workload.kind.span()),
            node: node?,
            plan: Arc::clone(plan),
            chain: self.chain(workload.experiment.span(), workload.file.is_written()),
            start: workload.start.copied().unwrap_or_default(),
            may_fail: false,
        })
    }

    pub(super) fn emulator<'w>(
        &self,
        workload: &'w Workload,
        ports: &mut Ports<'w>,
        findings: &mut Findings,
    ) -> Option<EmulatorWorkload> {
        let node = self.network.node(&workload.node, findings);
        let ContentState::Emulator(_, plan) = &workload.emulator.get()?.state else { return None };
        let (plan, span) = (self.rebound(plan, workload, findings)?, bind_span(workload));
        self.check_address(&plan, node?, workload, findings)?;
        ports.add_binding(workload, node?, plan.binding(), span, findings);
        Some(EmulatorWorkload {
            id: workload.id.get()?.to_string(),
            location: self.locate(workload.kind.span()),
            node: node?,
            plan,
            chain: self.chain(span, workload.file.is_written() && !workload.bind.is_written()),
        })
    }

    fn locate(&self, span: Option<Span>) -> Option<Location> {
        Some(self.sources.locate(span?))
    }

    fn chain(&self, span: Option<Span>, names_file: bool) -> Vec<Location> {
        let uses = span.into_iter().flat_map(|span| self.sources.chain(span));
        self.locate(span).filter(|_| names_file).into_iter().chain(uses).collect()
    }

    /// `plan`, at the workload's `bind` if it has one.
    fn rebound(
        &self,
        plan: &Arc<EmulatorPlan>,
        workload: &Workload,
        findings: &mut Findings,
    ) -> Option<Arc<EmulatorPlan>> {
        let Some(text) = workload.bind.optional()? else { return Some(Arc::clone(plan)) };
        let with_own_port = |ip: IpAddr| SocketAddr::new(ip, plan.bind.port());
        let parsed = text.trim().parse().or_else(|_| text.trim().parse().map(with_own_port));
        let Some(bind) = parsed.ok().filter(|it| it.port() != 0) else {
            let message = format!("{} is not an address to listen on", quoted(text));
            findings
                .add(workload.bind.span(), "bind.invalid", message)
                .help("write `IP:port`, such as `0.0.0.0:8080`, or only the IP to keep the port");
            return None;
        };
        let place = Place { location: self.locate(workload.bind.span()), ..plan.place.clone() };
        Some(Arc::new(EmulatorPlan { bind, place, ..EmulatorPlan::clone(plan) }))
    }

    fn check_address(
        &self,
        plan: &EmulatorPlan,
        node: NodeId,
        workload: &Workload,
        findings: &mut Findings,
    ) -> Option<()> {
        let (topology, ip) = (self.network.topology.as_ref()?, plan.bind.ip());
        let is_own = topology.owner(ip).is_some_and(|owner| topology.node_of(owner) == node);
        let is_any = ip.is_unspecified() && topology.ip().has(Family::of(ip));
        if is_own || is_any || ip.is_loopback() {
            return Some(());
        }
        let message = format!("the node `{}` has no address {ip}", workload.node.get()?);
        refuse_bind("bind.foreign", message, plan, workload, self.network, findings);
        None
    }
}

/// Refuses the emulators on a loopback that nothing on their nodes could talk to.
pub(super) fn check_loopbacks(
    emulators: &[(&Workload, Option<EmulatorWorkload>)],
    experiments: &[Option<ExperimentWorkload>],
    programs: &[Option<Program>],
    network: &Network,
    findings: &mut Findings,
) -> Option<()> {
    let of_experiments = experiments.iter().map(|it| Some(it.as_ref()?.node));
    let of_programs = programs.iter().map(|it| Some(it.as_ref()?.node));
    let talkers: Vec<_> = of_experiments.chain(of_programs).collect::<Option<_>>()?;
    let sound = emulators.iter().filter_map(|(workload, it)| Some((*workload, it.as_ref()?)));
    let is_udp = |it: &EmulatorWorkload| it.plan.service.transport() == Transport::Udp;
    for (workload, it) in sound.clone().filter(|(_, it)| it.plan.bind.ip().is_loopback()) {
        // An emulator of datagrams may send its answers on to another.
        let may_pass_on = |other: &EmulatorWorkload| {
            other.node == it.node && is_udp(other) && !other.plan.bind.ip().is_loopback()
        };
        let is_fed = is_udp(it) && sound.clone().any(|(_, other)| may_pass_on(other));
        if !talkers.contains(&it.node) && !is_fed {
            let (id, bind, node) = (&it.id, it.plan.bind, workload.node.get()?);
            let message = format!(
                "nothing can reach `{id}`: it listens on {bind}, the loopback of the node `{node}`"
            );
            refuse_bind("bind.loopback", message, &it.plan, workload, network, findings);
        }
    }
    Some(())
}

fn bind_span(workload: &Workload) -> Option<Span> {
    workload.bind.span().or(workload.emulator.span())
}

fn refuse_bind(
    code: &str,
    message: String,
    plan: &EmulatorPlan,
    workload: &Workload,
    network: &Network,
    findings: &mut Findings,
) {
    let any = crate::hosted::any_address(network.ip.map_or(Family::V4, |ip| ip.default_family()));
    let help = format!("give the workload `bind: \"{any}\"`, so that it listens on every address");
    let problem = Diagnostic::new(code, message).with_help(help);
    findings.push(bind_span(workload), plan.place.blame(problem));
}
