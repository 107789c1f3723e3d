//! Makes runs of many points on one group of threads. The thread that makes a point's last run
//! also concludes it, so that only the points under way hold their tables.

use std::fs;
use std::mem::{replace, take};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use wiretrial_record::{Backend, Event};
use wiretrial_stats::Metrics;

use super::{HELD, Sweep, point_name};
use crate::parts::Ledger;
use crate::set::{Gathered, Keeping, Sampler};
use crate::threads::{in_parallel, in_parallel_with};
use crate::{Control, Error, Events, Keep, Surroundings, record};

/// What is to be done at one point.
pub(crate) struct Task {
    pub point: u32,
    /// The runs to make.
    pub indices: Vec<u64>,
    /// Those that were made before.
    pub gathered: Gathered,
}

/// Takes all the runs of a point.
type Conclude<'a> = &'a (dyn Fn(u32, &Sampler, Gathered) -> Result<(), Error> + Sync);

/// A task under way.
struct Slot<'a> {
    point: u32,
    indices: Vec<u64>,
    sampler: OnceLock<Sampler<'a>>,
    gathered: Mutex<Gathered>,
    unfinished: AtomicUsize,
}

impl Sweep {
    /// Gives `conclude` each point that has any runs, also after an error or a Stop. Runs that keep
    /// files do so in the ledger's folder.
    pub(crate) fn gather(
        &self,
        tasks: Vec<Task>,
        around: Surroundings,
        ledger: &Ledger,
        events: Events,
        conclude: Conclude,
    ) -> Result<(), Error> {
        // How many labs fit on this machine is measured for one point, and may not hold for another.
        let may_mix = self.varied.options().jobs.is_some()
            || self.points.iter().all(|point| point.backend == Backend::Sim);
        let (mut tasks, mut outcome) = (tasks.into_iter().peekable(), Ok(()));
        while tasks.peek().is_some() {
            let (mut wave, mut weight) = (Vec::new(), 0);
            while let Some(task) = tasks.next_if(|_| wave.is_empty() || may_mix && weight < HELD) {
                weight += self.points[task.point as usize].weight;
                wave.push(task);
            }
            if outcome.is_err() || around.control.is_stopped() {
                wave.iter_mut().for_each(|task| task.indices.clear());
            }
            wave.retain(|task| !task.indices.is_empty() || !task.gathered.runs.is_empty());
            outcome = outcome.and(self.gather_wave(wave, around, ledger, events, conclude));
        }
        outcome
    }

    /// Where a point's runs keep their files. Simulated ones come back from their seeds.
    pub(super) fn folder_of(&self, point: u32, folder: &Path) -> Option<PathBuf> {
        let keeps = self.varied.options().keep == Keep::All
            || self.points[point as usize].backend != Backend::Sim;
        keeps.then(|| folder.join(point_name(point, self.points.len())))
    }

    /// An event of a point's set, as one of the whole sweep.
    fn among_all(&self, point: u32, event: Event) -> Option<Event> {
        let (offset, total) = (self.points[point as usize].offset, self.runs());
        Some(match event {
            Event::SetStarted { .. } => return None,
            Event::RepetitionStarted { index, .. } => {
                Event::RepetitionStarted { index: offset + index, total }
            }
            Event::RepetitionFinished { index, seed, passed, .. } => {
                Event::RepetitionFinished { index: offset + index, total, seed, passed }
            }
            event => event,
        })
    }

    /// All of `tasks` fit in memory together.
    fn gather_wave(
        &self,
        tasks: Vec<Task>,
        Surroundings { job_id, inspector, control, .. }: Surroundings,
        ledger: &Ledger,
        events: Events,
        conclude: Conclude,
    ) -> Result<(), Error> {
        let folder = &ledger.folder();
        let rooms = Vec::from_iter(tasks.iter().map(|_| OnceLock::new()));
        let folders = Vec::from_iter(tasks.iter().map(|task| self.folder_of(task.point, folder)));
        let slots = Vec::from_iter(tasks.into_iter().map(Slot::from));
        let sampler_of = |nth: usize| {
            let Slot { point, sampler, .. } = &slots[nth];
            if let Some(sampler) = sampler.get() {
                return Ok(sampler);
            }
            let loaded = self.point(*point, &rooms[nth])?;
            let folder = folders[nth].as_deref();
            folder.map_or(Ok(()), |it| fs::create_dir_all(it).map_err(Error::writing(it)))?;
            let keeping = folder.map(|folder| Keeping { folder, events });
            let job_id = job_id + self.points[*point as usize].offset;
            Ok::<_, Error>(sampler.get_or_init(|| {
                loaded.sampler_for(job_id, inspector, keeping).with_ledger(ledger, *point)
            }))
        };
        let finish = |nth: usize| {
            let slot = &slots[nth];
            let gathered = take(&mut *slot.gathered.lock().unwrap_or_else(PoisonError::into_inner));
            match gathered.runs.is_empty() {
                true => Ok(()),
                false => conclude(slot.point, sampler_of(nth)?, gathered),
            }
        };

        if self.varied.options().until_decided {
            // Each point chooses its own runs, look by look.
            return slots.iter().enumerate().try_for_each(|(nth, slot)| {
                if control.is_stopped() {
                    return Ok(());
                }
                let events =
                    &|event| self.among_all(slot.point, event).into_iter().for_each(events);
                let (gathered, trouble) = sampler_of(nth)?.gather_all(control, events);
                *slot.gathered.lock().unwrap_or_else(PoisonError::into_inner) = gathered;
                trouble.map_or(Ok(()), Err).and(finish(nth))
            });
        }
        let ends = Vec::from_iter(slots.iter().scan(0, |end, slot| {
            *end += slot.indices.len();
            Some(*end)
        }));
        let Some(&count) = ends.last() else { return Ok(()) };
        let make = |number: u64, (filled_for, metrics): &mut (usize, Metrics)| {
            let nth = ends.partition_point(|&end| end <= number as usize);
            // A run fills in the names that it finds, and another point's may differ.
            if replace(filled_for, nth) != nth {
                metrics.clear();
            }
            let slot = &slots[nth];
            let index = slot.indices[slot.indices.len() - (ends[nth] - number as usize)];
            let events = &|event| self.among_all(slot.point, event).into_iter().for_each(events);
            sampler_of(nth)?.gather_one(index, &slot.gathered, metrics, control, events)?;
            if slot.unfinished.fetch_sub(1, Ordering::AcqRel) == 1 { finish(nth) } else { Ok(()) }
        };
        let made = in_parallel_with(count as u64, sampler_of(0)?.jobs(), control, make);

        // Those that had nothing to make, or were cut short.
        let left = (0..slots.len()).filter(|&nth| {
            slots[nth].indices.is_empty() || slots[nth].unfinished.load(Ordering::Acquire) > 0
        });
        let left = Vec::from_iter(left);
        made.and(in_parallel(left.len() as u64, record::cpus(), &Control::default(), |nth, _| {
            finish(left[nth as usize])
        }))
    }
}

impl From<Task> for Slot<'_> {
    fn from(Task { point, indices, gathered }: Task) -> Self {
        let unfinished = indices.len().into();
        Self { point, indices, sampler: OnceLock::new(), gathered: gathered.into(), unfinished }
    }
}
