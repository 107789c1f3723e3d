//! Which backend runs a plan, and what any backend gives back.

use std::ops::Range;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::Plan;
use wiretrial_format::experiment::plan::{Node, Step, Transport};
use wiretrial_network::Findings;
use wiretrial_record::{Backend, DoorRecord, LabHealth, PrintedMetric, ProgramRecord, Timing};
use wiretrial_sim::tcp::Congestion;

use crate::Error;
use crate::hosted::Hosted;
use crate::tcp::SpannedTcp;

/// How long a run that was stopped, or has failed, waits for what is under way.
pub(crate) const BRIEF_SETTLING: Time = Time::from_secs(2);
/// How long the last frames of closing connections get.
pub(crate) const FAREWELL: Time = Time::from_secs(1);

/// A run as its backend left it.
pub(crate) struct Ran {
    pub findings: Findings,
    pub timing: Timing,
    /// What fails the run, and any set that it is in.
    pub failures: Vec<Diagnostic>,
    /// What fails the run, but in a set only counts against the checks.
    pub counted_failures: Vec<Diagnostic>,
    pub notes: Vec<String>,
    pub tcp: Vec<SpannedTcp>,
    pub hosted: Hosted,
    pub live: Live,
}

impl Ran {
    pub(crate) fn used_seed(&self) -> bool {
        self.findings.used_seed || self.hosted.found.used_seed
    }
}

/// What only a run in real time has.
#[derive(Default)]
pub(crate) struct Live {
    pub programs: Vec<Spanned<ProgramRecord, Vec<PrintedMetric>>>,
    pub doors: Vec<DoorRecord>,
    pub lab: Option<LabHealth>,
    /// Something was offered to a link before the phase.
    pub carried_early: bool,
}

/// A workload's record, and what was measured in each span of time that a check names.
pub(crate) struct Spanned<Whole, Part> {
    pub whole: Whole,
    pub spans: Vec<(Range<Time>, Part)>,
}

/// Whether `backend` runs the feature with this id. What a backend runs, it runs exactly.
pub fn runs_feature(backend: Backend, feature: &str) -> bool {
    backend == Backend::Kernel || !["program", "forward", "expose"].contains(&feature)
}

/// `None` is `auto`, which takes `sim` where that gives the same answer. Its TCP is only a model.
pub(crate) fn choose(plan: &Plan, asked: Option<Backend>) -> Result<Backend, Vec<Diagnostic>> {
    let refusals = refusals_of_sim(plan);
    match asked {
        None if refusals.is_empty() && !uses_tcp(plan) => Ok(Backend::Sim),
        None | Some(Backend::Kernel) => Ok(Backend::Kernel),
        Some(Backend::Host) => {
            let message = "a scenario needs a network of its own, which `host` does not make";
            Err(vec![Diagnostic::new("backend.refused", message)])
        }
        Some(Backend::Sim) if refusals.is_empty() => Ok(Backend::Sim),
        Some(Backend::Sim) => Err(refusals),
    }
}

fn uses_tcp(plan: &Plan) -> bool {
    let of_node = |node: &Node| match &node.step {
        Step::Emulator(emulator) => emulator.service.transport() == Transport::Tcp,
        Step::Impairment(relay) => relay.transport == Transport::Tcp,
        Step::Http(_) | Step::Load(_) | Step::WaitHttp(_) | Step::Tcp(_) => true,
        Step::Mqtt(_) | Step::WaitMqtt(_) | Step::WsConnect(_) => true,
        _ => false,
    };
    !plan.tcp.is_empty()
        || plan.emulators.iter().any(|it| it.plan.service.transport() == Transport::Tcp)
        || plan.experiments.iter().flat_map(|it| &it.plan.nodes).any(of_node)
}

fn refusals_of_sim(plan: &Plan) -> Vec<Diagnostic> {
    let known = Congestion::ALL.map(|it| format!("`{}`", it.name())).join(" and ");
    let tcp = plan.tcp.iter().filter(|it| Congestion::named(&it.congestion).is_none()).map(|it| {
        (
            &it.id,
            format!("asks for `cc: {}`, but `sim` has only {known}", it.congestion),
            &it.location,
        )
    });
    let is = |what| format!("is {what}, which `sim` does not run");
    let programs = plan.programs.iter().map(|it| (&it.id, is("a program"), &it.location));
    let doors = plan.doors.iter().map(|it| (&it.id, is("a door to this machine"), &it.location));
    let tls = plan.experiments.iter().filter_map(|it| {
        let message = format!("workload `{}` uses TLS, which `sim` does not run", it.id);
        Some(plan.explain(it, it.plan.needs_tls()?.blame(refusal(message))))
    });
    (tcp.chain(programs).chain(doors))
        .map(|(id, what, location)| refusal(format!("workload `{id}` {what}")).at(location.clone()))
        .chain(tls)
        .collect()
}

fn refusal(message: String) -> Diagnostic {
    Diagnostic::new("backend.refused", message)
        .with_help("use `--backend kernel`, or leave the choice to `auto`")
}

/// The error of a machine that cannot make a lab. It offers `sim` if that can run the plan.
pub(crate) fn no_lab(plan: &Plan, problem: Diagnostic) -> Error {
    no_lab_for(refusals_of_sim(plan).is_empty().then_some("scenario"), problem)
}

/// The same, where `suits_sim` names the work if `sim` can run it.
pub(crate) fn no_lab_for(suits_sim: Option<&str>, problem: Diagnostic) -> Error {
    let Some(work) = suits_sim else { return Error::Machine(problem) };
    let offer = format!("`--backend sim` runs this {work} on any machine, in virtual time");
    let help = problem.help.as_ref().map_or(offer.clone(), |fix| format!("{fix}; or {offer}"));
    Error::Machine(problem.with_help(help))
}
