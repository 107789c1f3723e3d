//! The result tree: one shape for whatever was run, from which JUnit and summaries are made.

mod attempts;
mod experiment;
mod line;
mod sweep;
mod workloads;

use std::fmt;

use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Time};
use wiretrial_stats::{CheckResult, Outcome, Verdict};

pub use self::line::ResultLine;
use crate::{Backend, LabHealth, RunEntry, RunRecord, SetRecord, Shard};

/// A set of up to this many runs has a node for each.
const RUNS_LISTED: usize = 1000;
/// A larger set has nodes for this many failed runs, and one for all the others.
const FAILED_RUNS_LISTED: usize = 100;

/// The seven results, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Skipped,
    Passed,
    /// Passed with a reservation, such as only on a retry.
    Passx,
    /// Not run, because something that it needs did not pass.
    Blocked,
    Failed,
    /// Could not be run or judged.
    Errored,
    /// Stopped from outside.
    Aborted,
}

impl Status {
    pub const ALL: [Self; 7] = [
        Self::Skipped,
        Self::Passed,
        Self::Passx,
        Self::Blocked,
        Self::Failed,
        Self::Errored,
        Self::Aborted,
    ];

    /// The worst of the trees' results.
    pub fn of_all(trees: &[Node]) -> Self {
        trees.iter().map(|tree| tree.result).max().unwrap_or(Self::Skipped)
    }

    /// Whether a command that ends with this result has succeeded.
    pub fn is_success(self) -> bool {
        self <= Self::Passx
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Skipped => "SKIPPED",
            Self::Passed => "PASSED",
            Self::Passx => "PASSX",
            Self::Blocked => "BLOCKED",
            Self::Failed => "FAILED",
            Self::Errored => "ERRORED",
            Self::Aborted => "ABORTED",
        })
    }
}

/// What a node stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "check", rename_all = "kebab-case")]
pub enum Kind {
    /// A file that did not get as far as a result.
    File,
    Scenario,
    Set,
    Workload,
    /// An undecided check is FAILED, and its own outcome tells the two apart.
    Check(Box<CheckResult>),
    /// One run of a set, or all those that are not listed.
    Run,
    Experiment,
    /// A node of an experiment, with all its executions, or a step of a section.
    Step,
    /// A job file or a manifest. Its children are scripts.
    Job,
    /// Named as its task is, such as `Task-1: smoke`. Its children are containers.
    Script,
    CommonSetup,
    Testcase,
    CommonCleanup,
    Subsection,
    Setup,
    Test,
    Cleanup,
}

impl Kind {
    /// Whether it is a method of a script. Its children are its steps, and the runs that it made.
    pub fn is_section(&self) -> bool {
        matches!(self, Self::Subsection | Self::Setup | Self::Test | Self::Cleanup)
    }
}

/// The last attempt at something, with its parts and the attempts before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// The same in every attempt: [`Self::label`] adds which one it is.
    pub name: String,
    /// Which values of a matrix it ran with, such as `[room=B2]`.
    pub variant: Option<String>,
    #[serde(flatten)]
    pub kind: Kind,
    /// Never better than that of a child.
    pub result: Status,
    pub reason: Option<String>,
    /// What went wrong here, apart from what the children tell.
    pub diagnostics: Vec<Diagnostic>,
    /// Lines that tell what it did.
    pub output: Vec<String>,
    pub properties: Vec<(String, String)>,
    /// RFC 3339.
    pub started_at: Option<String>,
    /// Real time, so zero for what ran in virtual time.
    pub elapsed_ns: Time,
    /// The earlier ones, oldest first. They do not roll up.
    pub attempts: Vec<Node>,
    pub children: Vec<Node>,
}

impl Node {
    /// The properties that say where a scenario's result and an experiment's are kept.
    pub const EVIDENCE: [&str; 2] = ["folder", "report"];

    pub fn new(name: impl Into<String>, kind: Kind, result: Status) -> Self {
        Self {
            name: name.into(),
            variant: None,
            kind,
            result,
            reason: None,
            diagnostics: Vec::new(),
            output: Vec::new(),
            properties: Vec::new(),
            started_at: None,
            elapsed_ns: Time::ZERO,
            attempts: Vec::new(),
            children: Vec::new(),
        }
    }

    /// A file that could not be loaded or run.
    pub fn errored(file: impl Into<String>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, ..Self::new(file, Kind::File, Status::Errored) }
    }

    /// A file whose turn never came.
    pub fn skipped(file: impl Into<String>, reason: &str) -> Self {
        Self::new(file, Kind::File, Status::Skipped).because(Some(reason.to_owned()))
    }

    /// Adds children, and rolls their results up: the worst wins.
    pub fn with_children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        for child in children {
            self.result = self.result.max(child.result);
            self.children.push(child);
        }
        self
    }

    /// Whether its result is worse than any child's, and so its own.
    pub fn exceeds_its_children(&self) -> bool {
        self.children.iter().all(|child| child.result < self.result)
    }

    /// Where its result is kept.
    pub fn evidence(&self) -> Option<&str> {
        // The properties of a script's own nodes are its data.
        if !matches!(self.kind, Kind::Scenario | Kind::Set | Kind::Experiment) {
            return None;
        }
        let found =
            self.properties.iter().find(|(name, _)| Self::EVIDENCE.contains(&name.as_str()));
        found.map(|(_, path)| path.as_str())
    }

    /// Adds children. What an invalid lab measured is no verdict: the whole is then an error, and
    /// its parts are skipped.
    fn with_results(self, children: impl Iterator<Item = Self>, lab: &Option<LabHealth>) -> Self {
        let Some(cause) = fault(lab).filter(|_| self.result != Status::Aborted) else {
            return self.with_children(children);
        };
        let reason = Some(format!("not valid, so nothing was judged: {cause}"));
        let skipped = |child| Self { result: Status::Skipped, ..child }.because(reason.clone());
        Self { result: Status::Errored, ..self }
            .with_children(children.map(skipped))
            .because(reason)
    }

    fn awaiting_merge(self, shard: Shard) -> Self {
        let reason = Some(format!("shard {shard} is judged when all are merged"));
        Self { result: Status::Skipped, reason, diagnostics: Vec::new(), ..self }
    }

    pub fn because(self, reason: Option<String>) -> Self {
        Self { reason, ..self }
    }
}

impl From<&RunRecord> for Node {
    fn from(run: &RunRecord) -> Self {
        let name = &run.scenario.name;
        let stop = run.timing.interrupted_ns.map(|at| {
            format!("interrupted after {:.3} s of {}", at.as_secs_f64(), run.timing.duration_ns)
        });
        let mut properties = vec![property(name, "seed", run.seed.value)];
        properties.extend(lab_properties(name, &run.lab));
        if fault(&run.lab).is_none() {
            properties.extend(workloads::properties(run));
        }
        let workloads = workloads::nodes(run).map(|node| match stop {
            Some(_) => Self { result: Status::Aborted, ..node }.because(stop.clone()),
            None => node,
        });
        let end = run.timing.interrupted_ns.or(run.timing.ended_early_ns);
        let root = Self {
            reason: stop.clone(),
            diagnostics: run.failures.iter().filter(|it| !is_of_a_step(run, it)).cloned().collect(),
            properties,
            started_at: Some(run.provenance.started_at.clone()),
            elapsed_ns: real_time(
                run.backend,
                end.unwrap_or(run.timing.duration_ns) + run.timing.settle_ns,
            ),
            ..Self::new(name, Kind::Scenario, overall(run.passed, stop.is_some()))
        };
        root.with_results(workloads.chain(checks(run.expect.as_ref())), &run.lab)
    }
}

impl From<&SetRecord> for Node {
    fn from(set: &SetRecord) -> Self {
        let name = &set.scenario.name;
        let mut properties = vec![
            property(name, "seed", set.seed.value),
            property(name, "repetitions", set.repetitions),
            property(name, "confidence", set.confidence.level),
        ];
        properties.extend(lab_properties(name, &set.lab));
        for metric in set.metrics.iter().filter(|_| fault(&set.lab).is_none()) {
            let ends = metric.interval.iter().flat_map(|it| [("low", it.low), ("high", it.high)]);
            for (key, value) in [("mean", metric.mean)].into_iter().chain(ends) {
                properties.push(property(name, &format!("{}.{key}", metric.name), value));
            }
        }
        let root = Self {
            reason: set.interrupted.then(|| {
                format!("interrupted after {} of {} runs", set.runs.len(), set.own_runs())
            }),
            diagnostics: set.failures.clone(),
            properties,
            started_at: Some(set.provenance.started_at.clone()),
            elapsed_ns: real_time(set.backend, set.duration_ns.times(set.runs.len() as u64)),
            ..Self::new(name, Kind::Set, overall(set.passed, set.interrupted))
        };
        if let Some(shard) = set.finished_shard() {
            return root.awaiting_merge(shard);
        }
        root.with_results(checks(set.expect.as_ref()).chain(runs(set)), &set.lab)
    }
}

/// Whether an experiment's own node tells of this failure, as it does in a run that failed.
fn is_of_a_step(run: &RunRecord, failure: &Diagnostic) -> bool {
    !run.passed && run.experiments.iter().any(|it| it.record.error.as_ref() == Some(failure))
}

fn fault(lab: &Option<LabHealth>) -> Option<&str> {
    lab.as_ref()?.fault()
}

fn lab_properties(scenario: &str, lab: &Option<LabHealth>) -> Vec<(String, String)> {
    let Some(lab) = lab else { return Vec::new() };
    let late =
        lab.lateness_ns.map(|it| property(scenario, "lab.lateness_p99_s", it.p99.as_secs_f64()));
    [property(scenario, "lab.valid", lab.valid), property(scenario, "lab.dropped", lab.dropped)]
        .into_iter()
        .chain(late)
        .collect()
}

fn overall(passed: bool, interrupted: bool) -> Status {
    if interrupted { Status::Aborted } else { passed_if(passed) }
}

fn passed_if(passed: bool) -> Status {
    if passed { Status::Passed } else { Status::Failed }
}

fn real_time(backend: Backend, time: Time) -> Time {
    match backend {
        Backend::Sim => Time::ZERO,
        Backend::Kernel | Backend::Host => time,
    }
}

fn property(scenario: &str, key: &str, value: impl ToString) -> (String, String) {
    (format!("wiretrial.{scenario}.{key}"), value.to_string())
}

fn checks(verdict: Option<&Verdict>) -> impl Iterator<Item = Node> {
    verdict.into_iter().flat_map(|verdict| &verdict.checks).map(|check| {
        let kind = Kind::Check(Box::new(check.clone()));
        Node::new(format!("expect: {}", check.name), kind, passed_if(check.passed))
    })
}

fn runs(set: &SetRecord) -> Vec<Node> {
    // A run's miss is a failure only where such misses failed the set: `share` allows some.
    let misses_count = !set.passed
        && (!set.failures.is_empty()
            || (set.expect.iter().flat_map(|verdict| &verdict.checks))
                .any(|check| check.outcome == Outcome::Failed && check.runs_missed > 0));
    let fails = |run: &&RunEntry| misses_count && !run.passed;
    let node = |run: &RunEntry| {
        let number = run.index + 1;
        let reason = (!run.passed).then(|| match set.is_of_experiment() {
            true => format!("it failed; repeat it with --seed {}", run.seed),
            false => {
                format!("seed {} did not pass by itself; replay it with --run {number}", run.seed)
            }
        });
        Node::new(format!("run-{number:03}"), Kind::Run, passed_if(!fails(&run))).because(reason)
    };
    if set.runs.len() <= RUNS_LISTED {
        return set.runs.iter().map(node).collect();
    }
    let mut failed = set.runs.iter().filter(fails);
    let mut nodes: Vec<_> = failed.by_ref().take(FAILED_RUNS_LISTED).map(node).collect();
    let (others, others_failed) = (set.runs.len() - nodes.len(), failed.count());
    nodes.push(
        Node::new("other runs", Kind::Run, passed_if(others_failed == 0))
            .because(Some(format!("{others_failed} of these {others} runs failed"))),
    );
    nodes
}

#[cfg(test)]
mod tests {
    use super::Status::*;
    use super::*;

    fn node(result: Status) -> Node {
        Node::new("n", Kind::Workload, result)
    }

    #[test]
    fn the_worst_result_rolls_up() {
        let order = [Skipped, Passed, Passx, Blocked, Failed, Errored, Aborted];
        assert_eq!(order, Status::ALL);
        for (at, &worse) in order.iter().enumerate() {
            for &better in &order[..=at] {
                assert_eq!(node(Skipped).with_children([worse, better].map(node)).result, worse);
                assert_eq!(node(worse).with_children([node(better)]).result, worse);
            }
            assert_eq!(worse.is_success(), at < 3);
        }
    }
}
