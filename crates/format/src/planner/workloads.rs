//! The workloads, sorted by kind.

use wiretrial_base::Time;
use wiretrial_network::udp::FlowSpec;
use wiretrial_record::catalogue::Subject;

use super::contents::Contents;
use super::door::{self, Ports};
use super::names::Names;
use super::network::Network;
use super::paths::Paths;
use super::traffic::{self, Common};
use super::{Locate, program};
use crate::document::{Field, List, Name, Workload, WorkloadKind};
use crate::findings::Findings;
use crate::plan::{Door, Program, SpanSubject, TcpWorkload, Until};

/// What could be made of the workloads. One that is wrong keeps its place, as `None`.
pub(super) struct Workloads<'a> {
    pub(super) names: Names<'a>,
    /// By position in the file: which metrics each has, and its place among those of its kind
    /// unless it is a door.
    pub(super) subjects: Vec<Option<(Subject, Option<SpanSubject>)>>,
    pub(super) flows: Vec<Option<FlowSpec>>,
    pub(super) tcp: Vec<Option<TcpWorkload>>,
    pub(super) programs: Vec<Option<Program>>,
    pub(super) doors: Vec<Option<Door>>,
}

impl<'a> Workloads<'a> {
    pub(super) fn new(
        list: &'a Field<List<Workload>>,
        network: &Network,
        duration: Option<Time>,
        locate: Locate,
        findings: &mut Findings,
    ) -> Self {
        let names = Names::of("workload", list, |workload| &workload.id, findings);
        let (mut flows, mut tcp, mut programs) = (Vec::new(), Vec::new(), Vec::new());
        let (mut paths, mut contents) = (Paths::new(network), Contents::default());
        let (mut doors, mut ports) = (Vec::new(), Ports::default());
        let mut plan = |field: &'a Field<Workload>| {
            let workload = field.get()?;
            let location = || locate(workload.kind.span());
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
            tcp.push(traffic::tcp(workload, common, location(), &mut paths, findings));
            Some((subject, Some(SpanSubject::Tcp(tcp.len() - 1))))
        };
        let subjects = list.fields().iter().map(&mut plan).collect();
        let sound = doors.iter().filter_map(|(workload, door)| Some((*workload, door.as_ref()?)));
        door::check_circles(&sound.collect::<Vec<_>>(), findings);
        let doors = doors.into_iter().map(|(_, door)| door).collect();
        Self { names, subjects, flows, tcp, programs, doors }
    }

    /// The position among the programs of the one that `until` names.
    pub(super) fn until(&self, name: &Field<Name>, findings: &mut Findings) -> Option<Until> {
        if let (_, Some(SpanSubject::Program(position))) =
            self.subjects[self.names.resolve(name, findings)?]?
        {
            return Some(Until::Program(position));
        }
        findings
            .add(name.span(), "until.kind", format!("`{}` is not a program", name.get()?))
            .help("`until` names a workload of `kind: command`; generated traffic has `stop`");
        None
    }
}
