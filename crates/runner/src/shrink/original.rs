//! The failing run that is to be shrunk.

use std::path::Path;

use wiretrial_base::Seed;
use wiretrial_format::Scenario;
use wiretrial_record::{Backend, RunRecord};

use super::codes;
use crate::replay::stored_scenario;
use crate::store::RUN_FILE;
use crate::{Error, Kept, Record};

pub(super) struct Original {
    pub scenario: Scenario,
    pub seed: Seed,
    pub backend: Backend,
    /// Which of a set's runs, from 1.
    pub run: Option<u64>,
    /// Absent for a set's run that kept no folder.
    pub record: Option<Box<RunRecord>>,
}

impl Original {
    /// Of a set, it is `run` or else the first that failed.
    pub(super) fn of(kept: &Kept, run: Option<u64>) -> Result<Self, Error> {
        let name = kept.folder.display();
        let (seed, backend, run, record) = match &kept.record {
            Record::Run(_) if run.is_some() => return Err(codes::shrink_not_set(name).into()),
            Record::Run(run) if run.passed => return Err(codes::shrink_passed(name).into()),
            Record::Run(run) if run.timing.interrupted_ns.is_some() => {
                return Err(codes::shrink_interrupted(name).into());
            }
            Record::Run(run) => (run.seed.value, run.backend, None, Some(run.clone())),
            Record::Sweep(_) => return Err(codes::shrink_sweep(name).into()),
            Record::Set(set) => {
                let entry = match run {
                    Some(run) => (set.runs.iter().find(|entry| entry.index + 1 == run))
                        .ok_or_else(|| codes::shrink_no_run(run, set.runs.len()))?,
                    None => (set.runs.iter().find(|entry| !entry.passed))
                        .ok_or_else(|| codes::shrink_none_failed(&name))?,
                };
                let run = entry.index + 1;
                if entry.passed {
                    return Err(codes::shrink_passed(format!("run {run} of {name}")).into());
                }
                let record =
                    entry.directory.as_ref().and_then(|it| record_in(&kept.folder.join(it)));
                (entry.seed, set.backend, Some(run), record)
            }
        };
        Ok(Self { scenario: stored_scenario(kept, None)?, seed, backend, run, record })
    }
}

fn record_in(folder: &Path) -> Option<Box<RunRecord>> {
    let Record::Run(record) = Kept::read(&folder.join(RUN_FILE)).ok()?.record else { return None };
    Some(record)
}
