//! The record of a sweep, from the sets of its points.

use std::path::Path;
use std::sync::OnceLock;

use indexmap::{IndexMap, IndexSet};
use wiretrial_format::files::File;
use wiretrial_record::{SetHead, SetRecord, SweepPoint, SweepRecord};
use wiretrial_stats::{Confidence, Outcome};

use super::Outline;
use super::axes::axes_of;
use crate::Error;
use crate::set::{Gathered, Sampler, Subject};

const NOTES_SHOWN: usize = 8;

/// What the points have shown so far. Any thread may add one.
pub(super) struct Findings<'a> {
    outlines: &'a [Outline],
    /// Of the first point, when the sweep began.
    subject: Subject,
    confidence: Confidence,
    points: Vec<OnceLock<Finding>>,
}

struct Finding {
    point: SweepPoint,
    notes: Vec<String>,
    workloads: Vec<String>,
    used_seed: bool,
}

impl<'a> Findings<'a> {
    pub(super) fn new(outlines: &'a [Outline]) -> Self {
        let first = &outlines[0].set;
        Self {
            outlines,
            subject: first.subject.clone(),
            confidence: first.plan.confidence,
            points: outlines.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// Judges a point. If its runs have kept files in `folder`, that becomes a set of its own.
    pub(crate) fn add(
        &self,
        point: u32,
        sampler: &Sampler,
        mut gathered: Gathered,
        folder: Option<&Path>,
    ) -> Result<(), Error> {
        let set = match folder {
            Some(folder) => {
                for run in &mut gathered.runs {
                    run.directory.take_if(|name| !folder.join(name).exists());
                }
                sampler.runs.keep_source(folder, sampler.seed)?;
                sampler.conclude(gathered, folder)?
            }
            None => sampler.record(gathered),
        };
        let nth = point as usize;
        self.points[nth].get_or_init(|| Finding::new(&self.outlines[nth], set));
        Ok(())
    }

    pub(crate) fn into_record(self) -> SweepRecord {
        let Subject { mut facts, provenance, mut seed, .. } = self.subject;
        let outlines = self.outlines;
        let (mut points, mut workloads) = (Vec::new(), IndexSet::new());
        // Each note, with the first point that has it and how many do.
        let mut notes = IndexMap::<String, (usize, usize)>::new();
        for (nth, (outline, finding)) in outlines.iter().zip(self.points).enumerate() {
            let Some(finding) = finding.into_inner() else {
                points.push(without_runs(outline));
                continue;
            };
            finding.notes.into_iter().for_each(|it| notes.entry(it).or_insert((nth, 0)).1 += 1);
            workloads.extend(finding.workloads);
            seed.used |= finding.used_seed;
            points.push(finding.point);
        }
        let begun = points.iter().filter(|point| point.runs > 0).count();
        let notes = notes.into_iter().take(NOTES_SHOWN).map(|(note, (nth, count))| match count {
            _ if count == begun => note,
            1 => format!("At {}: {note}", points[nth].label()),
            _ => format!("At {count} points, such as {}: {note}", points[nth].label()),
        });

        let axes = axes_of(points.iter().map(|point| &point.params));
        facts.params.retain(|name, _| axes.iter().all(|axis| axis.name != *name));
        let hashes = outlines.iter().zip(&points).map(|(it, point)| point.label() + &it.hash);
        facts.hash = format!("sha256:{}", File::new("", String::from_iter(hashes)).sha256());
        let outcome = points.iter().map(|point| point.outcome).max().unwrap_or(Outcome::Passed);
        SweepRecord {
            format: SweepRecord::FORMAT.to_owned(),
            version: SweepRecord::VERSION,
            head: SetHead {
                scenario: facts,
                backend: provenance.backend,
                passed: outcome == Outcome::Passed,
                outcome,
                notes: notes.collect(),
                provenance,
                seed,
                repetitions: points[0].repetitions,
                interrupted: points.iter().any(|point| point.runs < point.repetitions),
                shard: None,
                resumed: 0,
                confidence: self.confidence,
                workloads: workloads.into_iter().collect(),
            },
            axes,
            points,
        }
    }
}

impl Finding {
    fn new(outline: &Outline, set: SetRecord) -> Self {
        let runs = set.runs.len() as u64;
        let has_gaps = set.runs.last().is_some_and(|run| run.index >= runs);
        let point = SweepPoint {
            passed: set.head.passed,
            outcome: set.head.outcome,
            repetitions: set.head.repetitions,
            runs,
            indices: has_gaps.then(|| set.runs.iter().map(|run| run.index).collect()),
            failures: set.failures,
            expect: set.expect,
            failing_seeds: set.failing_seeds,
            lab: set.lab,
            metrics: set.metrics,
            partial: set.partial,
            ..without_runs(outline)
        };
        let SetHead { notes, workloads, seed, .. } = set.head;
        Self { point, notes, workloads, used_seed: seed.used }
    }
}

fn without_runs(outline: &Outline) -> SweepPoint {
    SweepPoint {
        params: outline.params.iter().cloned().collect(),
        seed: outline.seed,
        passed: false,
        outcome: Outcome::Undecided,
        repetitions: outline.runs,
        runs: 0,
        indices: None,
        failures: Vec::new(),
        expect: None,
        failing_seeds: Vec::new(),
        lab: None,
        metrics: Vec::new(),
        partial: Vec::new(),
    }
}
