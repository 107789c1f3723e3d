//! Which backend runs a plan, and what any backend gives back.

use std::ops::{ControlFlow, Range};

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::Plan;
use wiretrial_network::udp::SlowestRecovery;
use wiretrial_network::{Findings, Observer, Setup};
use wiretrial_record::{
    Backend, DoorRecord, LabHealth, PrintedMetric, ProgramRecord, TcpMeasures, TcpRecord, Timing,
};
use wiretrial_sim::{FRAME_LIMIT, simulate};

/// A run as its backend left it.
pub(crate) struct Ran {
    pub findings: Findings,
    pub timing: Timing,
    /// What fails the run, and any set that it is in.
    pub failures: Vec<Diagnostic>,
    pub live: Live,
}

/// What only a run in real time has.
#[derive(Default)]
pub(crate) struct Live {
    pub tcp: Vec<Spanned<TcpRecord, (TcpMeasures, SlowestRecovery)>>,
    pub programs: Vec<Spanned<ProgramRecord, Vec<PrintedMetric>>>,
    pub doors: Vec<DoorRecord>,
    pub lab: Option<LabHealth>,
    /// What fails the run, but in a set only counts against the checks.
    pub counted_failures: Vec<Diagnostic>,
    pub notes: Vec<String>,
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
    backend == Backend::Kernel
        || !["tcp-workloads", "program", "forward", "expose"].contains(&feature)
}

/// `None` is `auto`, which takes `sim` where that gives the same answer.
pub(crate) fn choose(plan: &Plan, asked: Option<Backend>) -> Result<Backend, Vec<Diagnostic>> {
    let tcp = plan.tcp.iter().map(|workload| (&workload.id, "TCP", &workload.location));
    let programs =
        plan.programs.iter().map(|program| (&program.id, "a program", &program.location));
    let doors = plan.doors.iter().map(|door| (&door.id, "a door to this machine", &door.location));
    let mut real = tcp.chain(programs).chain(doors).peekable();
    match (asked, real.peek()) {
        (None | Some(Backend::Sim), None) => Ok(Backend::Sim),
        (None | Some(Backend::Kernel), _) => Ok(Backend::Kernel),
        (Some(Backend::Sim), Some(_)) => Err(real
            .map(|(id, what, location)| {
                let problem = Diagnostic::new(
                    "backend.refused",
                    format!("workload `{id}` is {what}, which `sim` does not run"),
                );
                problem
                    .with_help("use `--backend kernel`, or leave the choice to `auto`")
                    .at(location.clone())
            })
            .collect()),
    }
}

/// `should_stop` is asked now and then, with the time.
pub(crate) fn run_simulated(
    setup: Setup,
    settle: Option<Time>,
    observer: &mut dyn Observer,
    should_stop: &mut dyn FnMut(Time) -> bool,
) -> Ran {
    let duration_ns = setup.duration;
    let mut watch =
        |now| if should_stop(now) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let run = simulate(setup, settle, observer, &mut watch);
    let overfull = run.overfull_at.map(|_| {
        let message = format!(
            "over {FRAME_LIMIT} frames were on the links at once, so the senders were stopped"
        );
        Diagnostic::new("run.too_many_frames", message)
            .with_help("lower the packet rate, the delay or the queue limits")
    });
    let timing = Timing {
        duration_ns,
        settle_ns: run.settled_for,
        settle_fixed: settle.is_some(),
        interrupted_ns: run.interrupted_at,
        ended_early_ns: None,
    };
    Ran {
        findings: run.findings,
        timing,
        failures: Vec::from_iter(overfull),
        live: Live::default(),
    }
}
