//! Finds the smallest scenario that fails as a kept run did.
//!
//! The stored scenario is narrowed to the one `symptom`. The `search` then makes candidates, each a
//! `draft` with something less, and keeps those that the `judge` sees fail in the same way.

pub(crate) mod codes;
mod draft;
mod judge;
mod minimise;
mod original;
mod search;
mod symptom;
mod witness;
mod words;

use std::path::{Path, PathBuf};

use wiretrial_format::Scenario;
use wiretrial_network::DropCause;
use wiretrial_record::{Backend, Extent, MissedCheck, Repeats, ShrinkRecord};

use self::draft::Draft;
use self::judge::Judge;
use self::original::Original;
use self::search::Search;
use self::symptom::Symptom;
use self::witness::{Seen, Setting};
use crate::staging::{Staging, write_json, write_text};
use crate::store::SHRINK_FILE;
use crate::{
    Control, Destination, Error, Keyring, Store, backend, check_writable, record, write_atomically,
};

/// How many times its tries the original gets to fail again in real time, and the answer is run.
const THOROUGHNESS: u64 = 3;

/// Is told the runs so far, and how many things the smallest failing scenario has.
type Progress<'a> = &'a dyn Fn(u64, u64);

pub struct Shrink {
    /// A result's folder, its name in the history, or `last`.
    pub result: PathBuf,
    /// Which run of a set, from 1. By default it is the first that failed.
    pub run: Option<u64>,
    /// Where to write the scenario.
    pub out: Option<PathBuf>,
    /// `out` may be replaced.
    pub force: bool,
    /// How often a candidate is run in real time.
    pub tries: u64,
    /// The search ends after so many.
    pub most_runs: u64,
    pub secrets_folder: Option<PathBuf>,
}

impl Shrink {
    /// Gives the record and its folder. A search that is stopped keeps the best that it has.
    pub fn run(
        &self,
        store: &Store,
        control: &Control,
        progress: Progress,
    ) -> Result<(ShrinkRecord, PathBuf), Error> {
        let kept = store.open(&self.result, self.run.is_some()).map_err(|error| {
            match store.find(&self.result) {
                Ok(_) => codes::shrink_not_scenario(self.result.display()).into(),
                Err(_) => error,
            }
        })?;
        let original = Original::of(&kept, self.run)?;
        self.out.as_deref().map(|out| self.check_out(out)).transpose()?;
        let staging = Staging::begin(&Destination::History(store.clone()))?;
        let provenance = record::provenance(original.backend);

        let whole = Draft::of(&original.scenario);
        let not_repeated = || match control.is_stopped() {
            true => codes::shrink_interrupted("the first repeat of the run"),
            false => codes::shrink_not_repeated(kept.folder.display()),
        };
        let (judge, start, seen) =
            self.reproduce(&original, &whole, control)?.ok_or_else(not_repeated)?;
        let by_chance = seen.lost_by(&[DropCause::Listed, DropCause::Loss, DropCause::Corrupted]);
        let lost_frames = by_chance.iter().map(|list| list.frames.len() as u64).sum();
        let before = Extent { lost_frames, ..whole.extent() };
        let failing = judge.failing(&seen);
        let mut search = Search::new(judge, start, failing, progress);
        search.steps.push([0, before.total()]);
        search.run();

        let Search { mut judge, best, failing: last, steps, .. } = search;
        let minimal = !judge.must_stop();
        let scenario = standalone(&best, &original, last.used_seed)?;
        let repeats = (original.backend != Backend::Sim).then(|| confirm(&mut judge, &scenario));
        let cause = words::cause(&best);
        let check = scenario.plan().expect.checks.first().map(|check| MissedCheck {
            name: check.label.clone(),
            metric: check.metric.clone(),
            unit: check.unit,
            bound: check.bound.text.clone(),
            threshold: check.bound.threshold,
            original: failing.value,
            value: last.value,
        });
        let record = ShrinkRecord {
            format: ShrinkRecord::FORMAT.to_owned(),
            version: ShrinkRecord::VERSION,
            name: scenario.plan().name.clone(),
            original: kept.folder.display().to_string(),
            run: original.run,
            seed: original.seed,
            text: format!("# This {cause}.\n{}", scenario.to_yaml()),
            cause,
            check,
            failure: match judge.symptom {
                Symptom::Failure(failure) => Some(failure.at(None)),
                Symptom::Check { .. } => None,
            },
            lost: best.drop_lists(),
            needs: words::needs(&best),
            seeded: last.used_seed,
            before,
            after: best.extent(),
            runs: judge.runs,
            minimal,
            interrupted: control.is_stopped(),
            repeats,
            steps,
            notes: notes(&scenario, minimal, control),
            provenance,
            file: self.out.as_ref().map(|out| out.display().to_string()),
        };

        write_text(&staging.path().join(ShrinkRecord::SCENARIO_FILE), &record.text)?;
        write_json(&staging.path().join(SHRINK_FILE), &record, true)?;
        let folder = staging.commit(&record.name, &record.provenance)?;
        if let Some(out) = &self.out {
            self.check_out(out)?;
            let is_json = out.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
            let text = if is_json { scenario.canonical_json() + "\n" } else { record.text.clone() };
            write_atomically(out, text.as_bytes())?;
        }
        Ok((record, folder))
    }

    fn check_out(&self, out: &Path) -> Result<(), Error> {
        if out.is_file() && !self.force {
            return Err(codes::shrink_exists(out.display()).into());
        }
        check_writable(out)
    }

    /// Learns how the original fails. Gives it narrowed to that, with a failing run of it.
    fn reproduce<'a>(
        &self,
        original: &Original,
        whole: &Draft,
        control: &'a Control,
    ) -> Result<Option<(Judge<'a>, Draft, Seen)>, Error> {
        let &Original { ref scenario, seed, backend, ref record, .. } = original;
        let secrets = Keyring::new(self.secrets_folder.clone()).secrets_of(scenario)?;
        let mut setting = Setting { backend, seed, secrets, control, most_frames: u64::MAX };
        let (tries, patience) =
            if backend == Backend::Sim { (1, 1) } else { (self.tries, THOROUGHNESS * self.tries) };

        let (mut runs, mut found) = (0, None);
        while found.is_none() && runs < patience && !control.is_stopped() {
            runs += 1;
            found = setting.run(&whole.load()?, false)?.and_then(|seen| {
                Symptom::of(&scenario.plan().expect.checks, &seen, record.as_deref())
                    .zip(Some(seen))
            });
        }
        let Some((symptom, first)) = found else { return Ok(None) };
        setting.most_frames = 10 * first.frames + 100_000;

        let mut start = symptom.narrow(whole).without_keys(&["/params"]);
        let name = &scenario.plan().name;
        let mut renamed = start.clone();
        renamed.0["name"] = format!("{}-shrunk", name.trim_end_matches("-shrunk")).into();
        // A name has a greatest length.
        if renamed.load().is_ok() {
            start = renamed;
        }

        // Without the other checks, a program's bad end may be a failure that it was not before.
        let (narrowed, mut known) = (start.load()?, first.failures.clone());
        let mut failed = 0;
        for _ in 0..tries {
            runs += 1;
            let seen = setting.run(&narrowed, false)?;
            if let Some(seen) = seen.filter(|seen| symptom.shows_in(seen, &seen.failures)) {
                failed += 1;
                known.extend(seen.failures);
            }
        }
        if backend == Backend::Sim && failed == 0 {
            return Ok(None);
        }
        // A failure that came often must not be traded for one that is rare.
        let quorum =
            Repeats { failed: if 2 * failed > tries { tries / 2 + 1 } else { 1 }, of: tries };
        let (most_runs, verdicts) = (self.most_runs, Default::default());
        let judge = Judge { setting, symptom, known, quorum, runs, most_runs, verdicts };
        Ok(Some((judge, start, first)))
    }
}

/// With all that it needs to fail without any option.
fn standalone(draft: &Draft, original: &Original, used_seed: bool) -> Result<Scenario, Error> {
    let mut draft = draft.without_keys(&["/backend"]).folded();
    if backend::choose(draft.load()?.plan(), None).ok() != Some(original.backend) {
        draft.0["backend"] = original.backend.name().into();
    }
    let scenario = draft.load()?;
    Ok(if used_seed { scenario.with_seed(original.seed) } else { scenario })
}

/// The runs that chose the answer would flatter it, so it gets new ones.
fn confirm(judge: &mut Judge, scenario: &Scenario) -> Repeats {
    let mut repeats = Repeats { failed: 0, of: 0 };
    judge.most_runs = judge.runs + THOROUGHNESS * judge.quorum.of;
    while !judge.must_stop() {
        if let Some(seen) = judge.run(scenario, false) {
            repeats.of += 1;
            repeats.failed += u64::from(judge.is_shown(&seen));
        }
    }
    repeats
}

fn notes(scenario: &Scenario, minimal: bool, control: &Control) -> Vec<String> {
    let plan = scenario.plan();
    let why = if control.is_stopped() { "was interrupted" } else { "reached `--max-runs`" };
    let notes = [
        (!minimal).then(|| format!("The search {why}, so a smaller scenario may fail too.")),
        plan.seed.map(|seed| {
            format!(
                "Chance that no `drop` list can replace is left, so the file has the seed {seed}."
            )
        }),
        (!plan.programs.is_empty()).then(|| {
            "Its programs ran in the working folder, and will run in the folder of the file."
                .to_owned()
        }),
    ];
    notes.into_iter().flatten().collect()
}
