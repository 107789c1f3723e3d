//! A set at each combination of a matrix, all with the same seeds: choose the runs, gather them,
//! and conclude.

mod axes;
mod conclude;
mod forecast;
mod gather;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use wiretrial_base::{Diagnostic, Seed};
use wiretrial_record::{Backend, Event, SweepRecord};

use self::conclude::Findings;
pub use self::forecast::{Forecast, Guess};
pub(crate) use self::gather::Task;
use crate::batch::{Point, label};
use crate::set::{Gathered, Sampler};
use crate::staging::{Staging, write_json};
use crate::store::SWEEP_FILE;
use crate::threads::in_parallel;
use crate::{
    Combination, Control, Error, Events, Kept, Matrix, Record, Surroundings, Varied, codes, record,
};

/// The record holds every run's values, and a summary of every metric at each point.
const MOST_RUNS: u64 = 1_000_000;
const MOST_POINTS: u64 = 10_000;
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
}

impl Sweep {
    pub(crate) fn new(varied: Varied, matrix: Matrix) -> Result<Self, Error> {
        let size = matrix.size();
        if size > MOST_POINTS {
            return Err(codes::matrix_too_large(size, MOST_POINTS).into());
        }
        let checked = Vec::from_iter((0..size).map(|_| OnceLock::new()));
        let (name, held) = (OnceLock::new(), AtomicUsize::new(0));
        in_parallel(size, record::cpus(), &Control::default(), |nth, _| {
            let outline = varied.at(&matrix.combination(nth)).map(|point| {
                if nth == 0 {
                    name.get_or_init(|| point.name().to_owned());
                }
                let has_room = held.fetch_add(point.weight(), Ordering::Relaxed) < HELD;
                Outline::of(point, has_room)
            });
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
        if runs > MOST_RUNS {
            return Err(codes::run_too_many(MOST_RUNS).into());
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
        let staging = Staging::begin(around.destination)?;
        let folder = staging.path();
        let findings = Findings::new(self)?;
        events(Event::SetStarted { seed: self.points[0].seed, total: self.runs() });
        let conclude = |point, sampler: &Sampler, gathered| {
            findings.add(point, sampler, gathered, self.folder_of(point, &folder).as_deref())
        };
        let trouble = self.gather(self.tasks().collect(), around, &folder, events, &conclude).err();
        let record = findings.into_record();
        let trouble = match trouble {
            Some(error) if record.points.iter().all(|point| point.runs == 0) => return Err(error),
            trouble => trouble,
        };
        let kept = keep(staging, record, trouble)?;
        events(Event::Finished { passed: kept.record.passed() });
        Ok(kept)
    }

    /// Every run of every point.
    pub(crate) fn tasks(&self) -> impl Iterator<Item = Task> {
        self.points.iter().zip(0..).map(|(outline, point)| Task {
            point,
            indices: (0..outline.runs).collect(),
            gathered: Gathered::default(),
        })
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
        Self {
            params: point.shown.clone(),
            seed: point.seed(),
            runs: point.runs(),
            offset: 0,
            backend: point.backend(),
            hash: point.hash().to_owned(),
            weight: point.weight(),
            held: is_held.then_some(point),
        }
    }
}

fn keep(staging: Staging, record: SweepRecord, trouble: Option<Error>) -> Result<Kept, Error> {
    write_json(&staging.path().join(SWEEP_FILE), &record, false)?;
    let folder = staging.commit(&record.scenario.name, &record.provenance)?;
    Ok(Kept { folder, record: Record::Sweep(Box::new(record)), trouble })
}
