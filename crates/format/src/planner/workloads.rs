//! The workloads, sorted by kind.

use std::collections::BTreeMap;

use wiretrial_base::Time;
use wiretrial_network::udp::FlowSpec;
use wiretrial_record::catalogue::Subject;

use super::contents::Contents;
use super::door::{self, Ports};
use super::hosted::{self, Hosting};
use super::names::Names;
use super::network::Network;
use super::paths::Paths;
use super::program;
use super::traffic::{self, Common};
use crate::document::{Field, List, Name, Workload, WorkloadKind};
use crate::findings::Findings;
use crate::plan::{
    Door, EmulatorWorkload, ExperimentWorkload, Program, SpanSubject, TcpWorkload, Until,
};
use crate::source::Sources;

/// What could be made of the workloads. One that is wrong keeps its place, as `None`.
pub(super) struct Workloads<'a> {
    pub(super) names: Names<'a>,
    /// By position in the file: which metrics each has, and its place among those of its kind
    /// if they can be limited to a span of time.
    pub(super) subjects: Vec<Option<(Subject, Option<SpanSubject>)>>,
    pub(super) flows: Vec<Option<FlowSpec>>,
    pub(super) tcp: Vec<Option<TcpWorkload>>,
    pub(super) programs: Vec<Option<Program>>,
    pub(super) doors: Vec<Option<Door>>,
    pub(super) experiments: Vec<Option<ExperimentWorkload>>,
    pub(super) emulators: Vec<Option<EmulatorWorkload>>,
    /// By position in the file, the place of each experiment among `experiments`.
    pub(super) experiment_at: BTreeMap<usize, usize>,
}

impl<'a> Workloads<'a> {
    pub(super) fn new(
        list: &'a Field<List<Workload>>,
        network: &Network,
        duration: Option<Time>,
        sources: &Sources,
        findings: &mut Findings,
    ) -> Self {
        let names = Names::of("workload", list, |workload| &workload.id, findings);
        let (mut flows, mut tcp, mut programs) = (Vec::new(), Vec::new(), Vec::new());
        let (mut paths, mut contents) = (Paths::new(network), Contents::default());
        let (mut doors, mut ports) = (Vec::new(), Ports::default());
        let (mut experiments, mut emulators) = (Vec::new(), Vec::new());
        let (hosting, mut experiment_at) = (Hosting { network, sources }, BTreeMap::new());
        let mut listeners = BTreeMap::new();
        let mut plan = |(position, field): (usize, &'a Field<Workload>)| {
            let workload = field.get()?;
            let location = || Some(sources.locate(workload.kind.span()?));
            match workload.kind.copied() {
                Some(WorkloadKind::Command) => {
                    let program = program::plan(workload, location(), network, duration, findings);
                    program.iter().for_each(|it| ports.add_program(workload, it.node, findings));
                    programs.push(program);
                    return Some((
                        Subject::Program,
                        Some(SpanSubject::Program(programs.len() - 1)),
                    ));
                }
                Some(WorkloadKind::Forward | WorkloadKind::Expose) => {
                    let door = ports.plan_door(workload, location(), network, &mut paths, findings);
                    doors.push((workload, door));
                    return Some((Subject::Door, None));
                }
                Some(WorkloadKind::Experiment) => {
                    experiment_at.insert(position, experiments.len());
                    experiments.push(hosting.experiment(workload, duration, &mut ports, findings));
                    return Some((Subject::Experiment, None));
                }
                Some(WorkloadKind::Emulator) => {
                    let emulator = hosting.emulator(workload, &mut ports, findings);
                    let rules = emulator.as_ref().map(|it| it.plan.service.rule_count());
                    emulators.push((workload, emulator));
                    return Some((Subject::Emulator { rules: rules? }, None));
                }
                _ => {}
            }
            let common = Common::new(workload, network, duration, findings);
            let subject = match workload.kind.get()? {
                WorkloadKind::TcpBulk => Subject::TcpBulk,
                WorkloadKind::RequestResponse => Subject::RequestResponse,
                _ => {
                    if flows.len() == FlowSpec::MAX_FLOWS {
                        let message = format!("there are more than {} UDP workloads", flows.len());
                        findings
                            .add(field.span(), "limit.flows", message)
                            .help("each needs a port");
                    }
                    flows.push(traffic::udp(workload, common, &mut paths, &mut contents, findings));
                    let echo = workload.echo.copied() != Some(false);
                    return Some((Subject::Udp { echo }, Some(SpanSubject::Flow(flows.len() - 1))));
                }
            };
            let planned = traffic::tcp(workload, common, location(), &mut paths, findings);
            if let Some(TcpWorkload { to, .. }) = &planned {
                let most = TcpWorkload::SERVER_PORTS.len();
                let listeners = listeners.entry(*to).or_insert(0);
                *listeners += 1;
                if *listeners == most + 1 {
                    let message = format!("more than {most} TCP workloads lead to this node");
                    let help = "each needs a port there; let one workload have many `connections`";
                    findings.add(workload.to.span(), "limit.flows", message).help(help);
                }
            }
            tcp.push(planned);
            Some((subject, Some(SpanSubject::Tcp(tcp.len() - 1))))
        };
        let subjects = list.fields().iter().enumerate().map(&mut plan).collect();
        let sound = doors.iter().filter_map(|(workload, door)| Some((*workload, door.as_ref()?)));
        door::check_circles(&sound.collect::<Vec<_>>(), findings);
        let doors = doors.into_iter().map(|(_, door)| door).collect();
        hosted::check_loopbacks(&emulators, &experiments, &programs, network, findings);
        let emulators = emulators.into_iter().map(|(_, emulator)| emulator).collect();
        Self { names, subjects, flows, tcp, programs, doors, experiments, emulators, experiment_at }
    }

    pub(super) fn until(&self, name: &Field<Name>, findings: &mut Findings) -> Option<Until> {
        let in_file = self.names.resolve(name, findings)?;
        if let Some(position) = self.experiment_at.get(&in_file) {
            return Some(Until::Experiment(*position));
        }
        if let (_, Some(SpanSubject::Program(position))) = self.subjects[in_file]? {
            return Some(Until::Program(position));
        }
        findings
            .add(name.span(), "until.kind", format!("`{}` is neither a program nor an experiment", name.get()?))
            .help("`until` names a workload of `kind: command` or `experiment`; generated traffic has `stop`");
        None
    }
}
