//! What a run of a plan will measure, which is known before it runs.

use wiretrial_base::Time;
use wiretrial_record::catalogue::{self, Subject};
use wiretrial_stats::Unit;

use super::{ExperimentPlan, Step, Until};

impl ExperimentPlan {
    /// The metrics that every run gives, without a prefix, and their units.
    pub fn metric_names(&self) -> Vec<(String, Unit)> {
        let of_nodes = self.nodes.iter().flat_map(|node| {
            let step = Subject::Step { is_timed: node.step.patience().is_some() };
            let own = match &node.step {
                Step::Emulator(plan) => {
                    Some(Subject::Emulator { rules: plan.service.rule_count() })
                }
                Step::Impairment(_) => Some(Subject::Relay),
                Step::Load(_) => Some(Subject::Load),
                _ => None,
            };
            let names = [step].into_iter().chain(own).flat_map(catalogue::names);
            names.map(|(name, unit)| (format!("{}.{name}", node.id), unit))
        });
        catalogue::names(Subject::Experiment).into_iter().chain(of_nodes).collect()
    }
}

impl Step {
    /// How long a step that has a latency waits for its answer. An attempt without one counts as
    /// having taken that long.
    pub fn patience(&self) -> Option<Time> {
        let until: &Until = match self {
            Self::Http(request) => return Some(request.timeout),
            Self::Load(load) => return Some(load.request.timeout),
            Self::WsConnect(connect) => return Some(connect.timeout),
            Self::Tcp(send) => &send.reply.as_ref()?.until,
            Self::Udp(send) => &send.reply.as_ref()?.wait.until,
            Self::Osc(send) => &send.reply.as_ref()?.wait.until,
            Self::WaitOsc(wait) => &wait.until,
            Self::WaitUdp(wait) => &wait.until,
            Self::WaitMqtt(wait) => &wait.until,
            Self::WaitWs(wait) => &wait.until,
            Self::WaitHttp(wait) => &wait.until,
            _ => return None,
        };
        // Silence has no latency.
        (until.count != Some(0)).then_some(until.timeout)
    }
}
