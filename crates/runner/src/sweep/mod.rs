//! A set at each combination of a matrix, all with the same seeds: choose the runs, gather them,
//! and conclude.

mod axes;
mod conclude;
mod forecast;
mod gather;

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use wiretrial_base::{Diagnostic, Seed};
use wiretrial_record::{Backend, Event, SweepRecord};

pub use self::axes::axes_of;
use self::conclude::Findings;
pub use self::forecast::{Forecast, Guess, Timespan};
pub(crate) use self::gather::Task;
use crate::batch::{Point, label};
use crate::parts::Ledger;
use crate::set::{self, Gathered, Sampler};
use crate::staging::write_json;
use crate::store::SWEEP_FILE;
use crate::threads::in_parallel;
use crate::{
    Combination, Control, Error, Events, Kept, Matrix, Record, Surroundings, Varied, codes, record,
};

/// The record holds every run's values, and a summary of every metric at each point.
const MOST_RUNS: u64 = 1_000_000;
pub(crate) const MOST_POINTS: u64 = 10_000;
/// About so many bytes of points are kept from their check. Others are loaded again in their turn.
const HELD: usize = 64 << 20;
const PROBLEMS_SHOWN: usize = 20;

/// Every point of it has been checked.
pub struct Sweep {
    varied: Varied,
    matrix: Matrix,
    name: String,
    points: Vec<Outline>,
}

/// What the check of a point found.
struct Outline {
    /// Masked.
    params: Combination,
    seed: Seed,
    runs: u64,
    /// The runs of all earlier points.
    offset: u64,
    backend: Backend,
    hash: String,
    weight: usize,
    held: Option<Point>,
    set: set::Outline,
}

impl Sweep {
    pub(crate) fn new(varied: Varied, matrix: Matrix) -> Result<Self, Error> {
        let size = matrix.size();
        if size > MOST_POINTS {
            return Err(codes::matrix_too_large(size, MOST_POINTS).into());
        }
        let checked = Vec::from_iter((0..size).map(|_| OnceLock::new()));
        let (name, held) = (OnceLock::new(), AtomicUsize::new(0));
        let runs_so_far = AtomicU64::new(0);
        in_parallel(size, record::cpus(), &Control::default(), |nth, _| {
            let outline = varied.at(&matrix.combination(nth)).map(|point| {
                if nth == 0 {
                    name.get_or_init(|| point.name().to_owned());
                }
                let has_room = held.fetch_add(point.weight(), Ordering::Relaxed) < HELD;
                Outline::of(point, has_room)
            });
            let runs = outline.as_ref().map_or(0, |outline| outline.runs);
            if runs_so_far.fetch_add(runs, Ordering::Relaxed) + runs > MOST_RUNS {
                return Err(codes::run_too_many(MOST_RUNS).into());
            }
            checked[nth as usize].get_or_init(|| outline);
            Ok(())
        })?;

        let (mut points, mut problems, mut runs) = (Vec::new(), Vec::new(), 0);
        for (outline, nth) in checked.into_iter().filter_map(OnceLock::into_inner).zip(0..) {
            match outline {
                Ok(outline) => {
                    let offset = runs;
                    runs += outline.runs;
                    points.push(Outline { offset, ..outline });
                }
                Err(Error::Invalid(found)) => {
                    let is_new = |it: &Diagnostic| problems.iter().all(|(_, known)| known != it);
                    let found = Vec::from_iter(found.into_iter().filter(is_new));
                    problems.extend(found.into_iter().map(|problem| (nth, problem)));
                    problems.truncate(PROBLEMS_SHOWN);
                }
                Err(error) => return Err(error),
            }
        }
        if !problems.is_empty() {
            // What is wrong at every point is not the fault of one.
            let blame = |(nth, mut problem): (u64, Diagnostic)| {
                if !points.is_empty() {
                    let values = label(&varied.shown(&matrix.combination(nth)));
                    problem.message = format!("with {values}: {}", problem.message);
                }
                problem
            };
            return Err(Error::Invalid(problems.into_iter().map(blame).collect()));
        }
        if points.windows(2).any(|pair| pair[0].set.plan.confidence != pair[1].set.plan.confidence)
        {
            return Err(codes::matrix_confidence().into());
        }
        Ok(Self { varied, matrix, name: name.into_inner().unwrap_or_default(), points })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Of all points together.
    pub fn runs(&self) -> u64 {
        self.points.last().map_or(0, |point| point.offset + point.runs)
    }

    /// Runs it and keeps the result. A sweep that is stopped, or that this machine lets down, keeps
    /// the runs that were finished.
    pub fn run(&self, around: Surroundings, events: Events) -> Result<Kept, Error> {
        let outlines = self.points.iter().map(|point| point.set.clone());
        let ledger = Ledger::open(outlines.collect(), around.destination)?;
        let ledger = ledger.delegated(around.control, events)?;
        let (folder, findings) = (ledger.folder(), Findings::new(&self.points));
        if around.control.workers.is_none() {
            events(Event::SetStarted { seed: ledger.seed_at(0), total: ledger.left() });
        }
        let conclude = |point, sampler: &Sampler, gathered| {
            findings.add(point, sampler, gathered, self.folder_of(point, &folder).as_deref())
        };
        let trouble = self.gather(self.tasks(&ledger)?, around, &ledger, events, &conclude).err();
        let mut record = findings.into_record();
        let made: u64 = record.points.iter().map(|point| point.runs).sum();
        let trouble = match trouble {
            Some(error) if made == 0 => return Err(error),
            trouble => trouble,
        };
        record.points.iter_mut().zip(0..).for_each(|(point, nth)| point.seed = ledger.seed_at(nth));
        let head = &mut record.head;
        (head.seed.value, head.resumed) = (ledger.seed_at(0), ledger.resumed());
        if let Some(shard) = self.varied.options().part.shard {
            (head.shard, head.interrupted) = (Some(shard), made < shard.share_of(self.runs()));
        }
        write_json(&folder.join(SWEEP_FILE), &record, false)?;
        let folder = ledger.commit(&self.name, &record.provenance, record.interrupted)?;
        events(Event::Finished { passed: record.passed });
        Ok(Kept { folder, record: Record::Sweep(Box::new(record)), trouble })
    }

    /// The runs that `ledger` wants at every point, and those that it has.
    fn tasks(&self, ledger: &Ledger) -> Result<Vec<Task>, Error> {
        let mut tasks = Vec::from_iter(self.points.iter().zip(0..).map(|(outline, point)| Task {
            point,
            indices: (0..outline.runs).collect(),
            gathered: Gathered::default(),
        }));
        // A point that chooses its own runs asks the ledger look by look.
        if !self.varied.options().until_decided {
            for Task { point, indices, .. } in &mut tasks {
                indices.retain(|&index| ledger.wants((*point, index)));
            }
            ledger.restore(
                |_| true,
                |(point, index), sample, metrics| {
                    let seed = ledger.seed_at(point).for_run(index);
                    tasks[point as usize].gathered.add(index, seed, sample, metrics)
                },
            )?;
        }
        Ok(tasks)
    }

    /// The point as it was checked. `room` holds it if it has to be loaded again.
    fn point<'a>(&'a self, nth: u32, room: &'a OnceLock<Point>) -> Result<&'a Point, Error> {
        let outline = &self.points[nth as usize];
        if let Some(point) = outline.held.as_ref().or(room.get()) {
            return Ok(point);
        }
        let point = self.varied.at(&self.matrix.combination(nth.into()))?;
        if point.hash() != outline.hash {
            return Err(codes::matrix_changed(&self.name).into());
        }
        Ok(room.get_or_init(|| point))
    }
}

impl Outline {
    fn of(point: Point, is_held: bool) -> Self {
        let set = set::Outline { values: Some(point.shown.clone()), ..point.sampler().outline() };
        Self {
            params: point.shown.clone(),
            seed: point.seed(),
            runs: point.runs(),
            offset: 0,
            backend: point.backend(),
            hash: point.hash().to_owned(),
            weight: point.weight(),
            held: is_held.then_some(point),
            set,
        }
    }

    /// Of a point whose runs were made elsewhere.
    fn stored(set: &set::Outline) -> Self {
        Self {
            params: set.values.clone().unwrap_or_default(),
            seed: set.subject.seed.value,
            runs: set.plan.runs,
            offset: 0,
            backend: set.subject.provenance.backend,
            hash: set.subject.facts.hash.clone(),
            weight: 0,
            held: None,
            set: set.clone(),
        }
    }
}

/// The folder of one of so many `points`.
pub(crate) fn point_name(point: u32, points: usize) -> String {
    let digits = (points.ilog10() as usize + 1).max(3);
    format!("point-{:0digits$}", point + 1)
}

/// Judges the runs of shards, and writes the record into `folder`. `collect` brings a point's
/// files there.
pub(crate) fn merged(
    sets: &[set::Outline],
    points: Vec<Gathered>,
    folder: &Path,
    collect: impl Fn(u32, &mut Gathered) -> Result<(), Error>,
) -> Result<SweepRecord, Error> {
    let outlines = Vec::from_iter(sets.iter().map(Outline::stored));
    let findings = Findings::new(&outlines);
    for ((set, mut gathered), point) in sets.iter().zip(points).zip(0..) {
        collect(point, &mut gathered)?;
        let own = Some(folder.join(point_name(point, sets.len()))).filter(|it| it.is_dir());
        findings.add(point, &set.sampler(), gathered, own.as_deref())?;
    }
    let record = findings.into_record();
    write_json(&folder.join(SWEEP_FILE), &record, false)?;
    Ok(record)
}
