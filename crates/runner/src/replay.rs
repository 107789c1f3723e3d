//! Makes a kept run again from its stored scenario and seed, and says whether it went alike.

use std::path::{Path, PathBuf};

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::{LoadOptions, Scenario};
use wiretrial_record::udp::Measures;
use wiretrial_record::{
    LossDifference, Provenance, ProvenanceDifference, ReplayComparison, ReplayRecord,
    ReplayVerdict, RunRecord, SetRecord,
};

use crate::store::RUN_FILE;
use crate::trial::ChosenSeed;
use crate::{Control, Destination, Error, Events, Job, Kept, Keyring, Record};

const LISTED_DIFFERENCES: usize = 20;

pub struct Replayed {
    pub comparison: ReplayRecord,
    pub run: Kept,
}

/// What is known of the run to repeat.
struct Original<'a> {
    seed: ChosenSeed,
    settle: Option<Time>,
    digest: &'a str,
    provenance: &'a Provenance,
    /// Absent for a set's run that kept no folder.
    record: Option<Box<RunRecord>>,
}

/// `run` counts from 1, and says which run of a set. `expected` must be the stored scenario,
/// apart from its seed.
pub fn replay(
    kept: &Kept,
    run: Option<u64>,
    expected: Option<&Scenario>,
    secrets_folder: Option<PathBuf>,
    destination: &Destination,
    control: &Control,
    events: Events,
) -> Result<Replayed, Error> {
    let original = match (&kept.record, run) {
        (Record::Run(record), None) => Original::of_run(record),
        (Record::Set(set), Some(run)) => Original::in_set(set, &kept.folder, run)?,
        (Record::Sweep(_), _) => return Err(of_a_sweep()),
        (Record::Run(_), Some(_)) => {
            return Err(Diagnostic::new(
                "replay.run",
                "`--run` chooses a run of a set, and this is a single run",
            )
            .into());
        }
        (Record::Set(set), None) => {
            let example = set.runs.iter().find(|run| !run.passed).map_or(1, |run| run.index + 1);
            let problem =
                Diagnostic::new("replay.run", format!("this is a set of {} runs", set.runs.len()));
            return Err(problem.with_help(format!("choose one, such as `--run {example}`")).into());
        }
    };
    let judged = kept.record.verdict().map_or(&[][..], |verdict| &verdict.checks);
    let written_at =
        |label: &str| judged.iter().find(|check| check.name == label)?.location.clone();
    let scenario = stored_scenario(kept, expected)?.with_checks_located(written_at);
    let name = format!("{}-replay", scenario.plan().name);
    let (backend, mut keyring) = (original.provenance.backend, Keyring::new(secrets_folder));
    let job = Job::again(scenario, original.seed, original.settle, backend, &mut keyring)?;
    let again = job.run_as(&name, destination, control, events)?;
    let Record::Run(record) = &again.record else { unreachable!("a replay is one run") };
    let comparison = ReplayRecord {
        format: ReplayRecord::FORMAT.to_owned(),
        version: ReplayRecord::VERSION,
        original: kept.folder.display().to_string(),
        replay: again.folder.display().to_string(),
        seed: original.seed.value,
        comparison: original.compare(record),
    };
    Ok(Replayed { comparison, run: again })
}

fn of_a_sweep() -> Error {
    let problem = Diagnostic::new("replay.run", "this is a sweep, and not a run or a set");
    let help = "run a point again with its `-p NAME=VALUE` and the sweep's `--seed`, or name one of its `point-` folders";
    problem.with_help(help).into()
}

pub(crate) fn stored_scenario(kept: &Kept, expected: Option<&Scenario>) -> Result<Scenario, Error> {
    let path = kept.scenario_file();
    let scenario = Scenario::load(&path, &LoadOptions::default())?;
    let (recorded, found, seed) = match &kept.record {
        Record::Run(run) => (&run.scenario.hash, &scenario.plan().hash, run.seed.value),
        Record::Sweep(_) => return Err(of_a_sweep()),
        Record::Set(set) => {
            (&set.scenario.hash, &scenario.plan().hash_without_seed, set.seed.value)
        }
    };
    if recorded != found {
        let problem = Diagnostic::new(
            "replay.changed",
            format!("{} is not the scenario that was run: its hash differs", path.display()),
        );
        return Err(problem.with_help("to run it as it is now, use `wiretrial run`").into());
    }
    let differences = expected
        .map(|expected| expected.with_seed(seed).differences(&scenario))
        .unwrap_or_default();
    if differences.is_empty() {
        return Ok(scenario);
    }
    let mut fields = differences[..differences.len().min(LISTED_DIFFERENCES)].join(", ");
    if differences.len() > LISTED_DIFFERENCES {
        fields += ", and more";
    }
    Err(Diagnostic::new(
        "replay.changed",
        format!("the given scenario differs from the one that was run, in {fields}"),
    )
    .into())
}

impl<'a> Original<'a> {
    fn of_run(record: &'a RunRecord) -> Self {
        Self {
            seed: ChosenSeed { value: record.seed.value, drawn: record.seed.drawn },
            settle: record.timing.settle_fixed.then_some(record.timing.settle_ns),
            digest: &record.digest,
            provenance: &record.provenance,
            record: Some(Box::new(record.clone())),
        }
    }

    fn in_set(set: &'a SetRecord, folder: &Path, run: u64) -> Result<Self, Diagnostic> {
        let Some(entry) = set.runs.iter().find(|entry| entry.index + 1 == run) else {
            let problem = Diagnostic::new("replay.run", format!("the set has no run {run}"));
            return Err(problem.with_help(format!(
                "it has {} runs, each numbered one above its `index` in runset.json",
                set.runs.len()
            )));
        };
        // The digest decides, so a run's folder that was deleted costs only the details.
        let kept = entry
            .directory
            .as_ref()
            .and_then(|name| Kept::read(&folder.join(name).join(RUN_FILE)).ok());
        let record =
            kept.and_then(
                |kept| if let Record::Run(record) = kept.record { Some(record) } else { None },
            );
        let seed = ChosenSeed { value: entry.seed, drawn: set.seed.drawn };
        Ok(Self {
            seed,
            settle: set.settle_ns,
            digest: &entry.digest,
            provenance: &set.provenance,
            record,
        })
    }

    fn compare(&self, again: &RunRecord) -> ReplayComparison {
        let was_interrupted =
            self.record.as_ref().is_some_and(|record| record.timing.interrupted_ns.is_some());
        let (verdict, reason) = if was_interrupted {
            (ReplayVerdict::NotComparable, Some("The original run was interrupted."))
        } else if again.timing.interrupted_ns.is_some() {
            (ReplayVerdict::NotComparable, Some("The replay was interrupted."))
        } else if self.digest == again.digest {
            (ReplayVerdict::Reproduced, None)
        } else if !again.seed.loss_reproducible {
            (
                ReplayVerdict::NotPromised,
                Some(
                    "The links had the same seed, but real TCP, programs and steps in real time never run the same way twice.",
                ),
            )
        } else {
            (
                ReplayVerdict::Differs,
                Some("The same scenario and seed gave other losses or other times."),
            )
        };

        let facts = |it: &Provenance| {
            [
                ("wiretrial", it.wiretrial.clone()),
                ("platform", it.platform.clone()),
                ("cpus", it.cpus.to_string()),
            ]
        };
        let provenance: Vec<_> = (facts(self.provenance).into_iter().zip(facts(&again.provenance)))
            .filter(|(recorded, other)| recorded != other)
            .map(|((path, recorded), (_, other))| ProvenanceDifference {
                path: path.to_owned(),
                recorded,
                other,
            })
            .collect();
        let pairs = self.record.iter().flat_map(|record| &record.workloads).zip(&again.workloads);
        ReplayComparison {
            verdict,
            other_machine: provenance.iter().any(|difference| difference.path != "wiretrial"),
            reasons: reason.map(str::to_owned).into_iter().collect(),
            provenance,
            workloads: pairs
                .map(|(original, again)| {
                    loss_difference(&original.id, &original.measures, &again.measures)
                })
                .collect(),
        }
    }
}

fn loss_difference(id: &str, original: &Measures, again: &Measures) -> LossDifference {
    // Past the last run that a result lists, its losses are not known.
    let known_up_to = |Measures { loss_runs, .. }: &Measures| match loss_runs.first.last() {
        Some([_, last]) if (loss_runs.first.len() as u64) < loss_runs.runs => *last,
        _ => u64::from(u32::MAX),
    };
    let limit = known_up_to(original).min(known_up_to(again));
    let (only_original, count_only_original) =
        only_in(&original.loss_runs.first, &again.loss_runs.first, limit);
    let (only_replay, count_only_replay) =
        only_in(&again.loss_runs.first, &original.loss_runs.first, limit);
    LossDifference {
        id: id.to_owned(),
        lost_original: original.lost,
        lost_replay: again.lost,
        only_original,
        only_replay,
        count_only_original,
        count_only_replay,
    }
}

/// The numbers up to `limit` that are in `ours` and not in `theirs`: the first few, and their
/// count. Both are rising lists of inclusive ranges.
fn only_in(ours: &[[u64; 2]], theirs: &[[u64; 2]], limit: u64) -> (Vec<u64>, u64) {
    let mut gaps = Vec::new();
    for &[first, last] in ours {
        let (mut next, end) = (first, last.min(limit) + 1);
        let overlapping = theirs[theirs.partition_point(|other| other[1] < first)..]
            .iter()
            .take_while(|other| other[0] < end);
        for &[other_first, other_last] in overlapping {
            gaps.push(next..other_first);
            next = other_last.saturating_add(1);
        }
        gaps.push(next..end);
    }
    let count = gaps.iter().map(|gap| gap.end.saturating_sub(gap.start)).sum();
    (gaps.into_iter().flatten().take(LISTED_DIFFERENCES).collect(), count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_of_ranges_are_found_without_listing_them() {
        assert_eq!(
            only_in(&[[1, 5], [9, 9], [20, 30]], &[[0, 1], [3, 3], [8, 21]], 23),
            (vec![2, 4, 5, 22, 23], 5)
        );
        assert_eq!(only_in(&[[0, 3_999_999_999]], &[], u32::MAX.into()).1, 4_000_000_000);
    }
}
