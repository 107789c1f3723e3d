//! The two ways in which tasks can keep a run from ending, and how they are told of.

use std::collections::BTreeSet;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_network::Topology;

use crate::executor::{Executor, TaskName};

/// Turns and calls in one instant, beyond which the tasks are taken to spin. A gigabyte that crosses
/// a link with neither rate nor delay takes fewer.
const EFFORT_LIMIT: u64 = 4_000_000;
const EFFORT_PER_TASK: u64 = 1000;
/// How long they are then watched, to learn which take part.
const WATCHED_EFFORT: u64 = 100_000;
const LISTED_TASKS: usize = 8;

#[derive(Default)]
pub(crate) struct SpinWatch {
    suspects: BTreeSet<TaskName>,
}

impl SpinWatch {
    /// Runs one round of the tasks, and fails if they have long been running without time passing.
    #[inline]
    pub(crate) fn run_round(
        &mut self,
        executor: &Executor,
        topology: &Topology,
    ) -> Result<(), Diagnostic> {
        let limit = EFFORT_LIMIT + EFFORT_PER_TASK * executor.task_count() as u64;
        if executor.effort() < limit {
            executor.run_round(drop);
            return Ok(());
        }
        executor.run_round(|name| _ = self.suspects.insert(name));
        if executor.effort() < limit + WATCHED_EFFORT || self.suspects.is_empty() {
            return Ok(());
        }
        let (now, names) = (executor.now(), list(&self.suspects, topology));
        let message = format!("at {now}, tasks keep running while no virtual time passes: {names}");
        Err(Diagnostic::new("sim.spinning", message).with_help(
            "nodes take no time, so traffic that never pauses needs a `rate` or a `delay` on its path",
        ))
    }
}

pub(crate) fn stuck(now: Time, tasks: &BTreeSet<TaskName>, topology: &Topology) -> Diagnostic {
    let names = list(tasks, topology);
    let message = format!("at {now}, every task waits for something that cannot happen: {names}");
    Diagnostic::new("sim.stuck", message)
}

fn list(tasks: &BTreeSet<TaskName>, topology: &Topology) -> String {
    let name = |&(function, node): &TaskName| {
        let function = function.trim_end_matches("::{{closure}}");
        let place = node.map(|node| format!(" on `{}`", topology.node(node).name));
        format!("`{function}`{}", place.unwrap_or_default())
    };
    let others = tasks.len().saturating_sub(LISTED_TASKS);
    let others = (others > 0).then(|| format!("and {others} more"));
    Vec::from_iter(tasks.iter().take(LISTED_TASKS).map(name).chain(others)).join(", ")
}
