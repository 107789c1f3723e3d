//! How a run or a set came out, and what stood in its way.

use wiretrial_base::Diagnostic;
use wiretrial_record::experiment::RunOutcome;
use wiretrial_record::{LabHealth, RunRecord, RunSeed, SetRecord, Shard};
use wiretrial_stats::{CheckResult, Outcome, Stop, Verdict};

use super::{checks, lab, worst_first};
use crate::problem::Problem;
use crate::{Tone, number};

#[derive(Clone, Debug)]
pub(crate) struct Conclusion {
    /// Such as `FAILED`.
    pub(crate) word: &'static str,
    pub(crate) tone: Tone,
    /// Such as `1 of 3 checks failed`.
    pub(crate) detail: String,
}

impl Conclusion {
    pub(crate) fn of_run(run: &RunRecord) -> Self {
        if let Some(at) = run.timing.interrupted_ns {
            let (at, of) = (number::time(at), number::time(run.timing.duration_ns));
            return Self::interrupted(&format!("{at} of {of}"));
        }
        if let Some(cause) = lab::fault(&run.lab) {
            return Self::invalid(cause);
        }
        let is_undecided = run.failures.is_empty()
            && run.expect.as_ref().is_some_and(|it| it.outcome == Outcome::Undecided);
        let outcome = match (run.passed, is_undecided) {
            (true, _) => Outcome::Passed,
            (false, true) => Outcome::Undecided,
            (false, false) => Outcome::Failed,
        };
        let conclusion = Self::judged(outcome, &run.failures, checks::all(&run.expect), "");
        let passed = run.experiments.iter().filter(|it| it.record.outcome == RunOutcome::Passed);
        match passed.count() as u64 {
            passed @ 1.. if run.passed && run.expect.is_none() => Self {
                detail: format!("{} passed", number::counted(passed, "experiment")),
                ..conclusion
            },
            _ => conclusion,
        }
    }

    pub(crate) fn of_set(set: &SetRecord) -> Self {
        let asked = number::counted(set.own_runs(), "run");
        if set.interrupted {
            return Self::interrupted(&format!(
                "{} of {asked}",
                number::count(set.runs.len() as _)
            ));
        }
        if let Some(cause) = lab::fault(&set.lab) {
            return Self::invalid(cause);
        }
        if let Some(shard) = set.shard {
            return Self::of_shard(shard, set.own_runs());
        }
        if set.is_of_experiment() && set.expect.is_none() {
            let detail = match set.failing_seeds.len() as u64 {
                0 => format!("all {asked} passed"),
                failed => format!("{} of {asked} failed", number::count(failed)),
            };
            return Self { detail, ..Self::judged(set.outcome, &[], &[], "") };
        }
        let checks = checks::all(&set.expect);
        let why = match set.stopping.as_ref().and_then(|stopping| stopping.reason) {
            None => "",
            Some(Stop::Decided) => ", which were enough to decide",
            Some(Stop::NoChance) => ", which were all the same",
            Some(Stop::Undecidable) => ", and more would not help",
            Some(Stop::MaxRepetitions) => ", the most allowed",
        };
        let scope = format!(" in {asked}{why}");
        let conclusion = Self::judged(set.outcome, &set.failures, checks, &scope);
        if set.passed
            && checks.is_empty()
            && super::set::pass_rates(set).any(|(_, it)| it.min == 1.0)
        {
            return Self { detail: format!("all {asked} passed"), ..conclusion };
        }
        conclusion
    }

    pub(super) fn of_shard(shard: Shard, runs: u64) -> Self {
        let runs = number::counted(runs, "run");
        let detail =
            format!("{runs} of shard {shard}, which `wiretrial merge` judges with the rest");
        Self { word: "FINISHED", tone: Tone::Strong, detail }
    }

    pub(super) fn interrupted(progress: &str) -> Self {
        let detail = format!("stopped after {progress}, so nothing was judged");
        Self { word: "INTERRUPTED", tone: Tone::Doubtful, detail }
    }

    fn invalid(cause: &str) -> Self {
        let detail = format!("{cause}, so nothing was judged");
        Self { word: "INVALID", tone: Tone::Doubtful, detail }
    }

    pub(super) fn judged(
        outcome: Outcome,
        failures: &[Diagnostic],
        checks: &[CheckResult],
        scope: &str,
    ) -> Self {
        let total = number::counted(checks.len() as u64, "check");
        let mut parts = Vec::new();
        for outcome in [Outcome::Failed, Outcome::Undecided] {
            let some = checks.iter().filter(|check| check.outcome == outcome).count() as u64;
            let word = checks::look(outcome).1;
            match some {
                0 => {}
                _ if some == checks.len() as u64 => parts.push(format!("{total} {word}")),
                _ => parts.push(format!("{} of {total} {word}", number::count(some))),
            }
        }
        let checked = match (checks.len(), parts.is_empty()) {
            (0, _) => format!("nothing was checked{scope}"),
            (_, true) => format!("{total} held{scope}"),
            (_, false) => parts.join(", ") + scope,
        };
        let detail = match failures.first() {
            Some(failure) if checks.is_empty() => failure.message.clone(),
            Some(failure) => format!("{}; {checked}", failure.message),
            None => checked,
        };
        let word = match outcome {
            Outcome::Passed => "PASSED",
            Outcome::Undecided => "UNDECIDED",
            Outcome::Failed => "FAILED",
        };
        Self { word, tone: checks::look(outcome).2, detail }
    }
}

/// Checks on what an overloaded lab measured say nothing of the network, and are not shown.
pub(crate) fn if_valid<'a>(
    verdict: &'a Option<Verdict>,
    lab: &Option<LabHealth>,
) -> Option<&'a Verdict> {
    verdict.as_ref().filter(|_| lab::fault(lab).is_none())
}

pub(crate) fn seed(seed: &RunSeed) -> String {
    format!("{}{}", seed.value, if seed.drawn { " (drawn)" } else { "" })
}

/// A run's failures and missed checks, worst first, each with the command that repeats the run.
pub(crate) fn run_problems(run: &RunRecord, command: &str) -> Vec<Problem> {
    let repeated = |(problem, _)| Problem {
        command: Some(("repeat this run".to_owned(), command.to_owned())),
        ..problem
    };
    problems(&run.failures, if_valid(&run.expect, &run.lab)).map(repeated).collect()
}

/// The same for a set, where `replay` begins the command that repeats one of its runs.
pub(crate) fn set_problems(set: &SetRecord, replay: &str) -> Vec<Problem> {
    let replayed = |(problem, check): (Problem, Option<&CheckResult>)| Problem {
        command: check.and_then(|check| check.example_run).filter(|_| !set.is_of_experiment()).map(
            |index| ("replay the worst run".to_owned(), format!("{replay} --run {}", index + 1)),
        ),
        ..problem
    };
    problems(&set.failures, if_valid(&set.expect, &set.lab)).map(replayed).collect()
}

fn problems<'a>(
    failures: &[Diagnostic],
    verdict: Option<&'a Verdict>,
) -> impl Iterator<Item = (Problem, Option<&'a CheckResult>)> {
    let checks = verdict.into_iter().flat_map(|verdict| &verdict.checks);
    let missed = worst_first(checks.filter(|it| !it.passed), |it| checks::badness(it));
    let failures = failures.iter().map(|failure| (Problem::from(failure), None));
    failures.chain(missed.map(|check| (checks::problem(check), Some(check))))
}
