//! Judges the shards of a set or a sweep as one.

use std::path::{Path, PathBuf};

use wiretrial_record::{Backend, Event};

use super::journal::Journaled;
use super::ledger::ShardFile;
use super::shards::{refuse, survey};
use super::{codes, copy_kept};
use crate::formats::SHARD;
use crate::set::{FAILING_KEPT, Gathered, Outline, POINT};
use crate::staging::Staging;
use crate::store::{SCENARIO_FILE, unreadable};
use crate::{Control, Destination, Error, Events, Kept, Record, Store, sweep};

/// `named` are shards, or folders that hold them. `None` if it was stopped.
pub fn merge(
    named: &[PathBuf],
    store: &Store,
    destination: &Destination,
    control: &Control,
    events: Events,
) -> Result<Option<Kept>, Error> {
    destination.check()?;
    let (shards, mut problems) = survey(named, store)?;
    let Some(first) = shards.first().map(|first| &first.header) else {
        return Err(problems.into());
    };
    let (seed, total) = (first.seed.value, first.runs());
    events(Event::SetStarted { seed, total });

    let mut points = Vec::from_iter((0..first.points()).map(|_| Gathered::default()));
    for shard in &shards {
        if control.is_stopped() {
            return Ok(None);
        }
        let finished = shard.read(|(point, index), sample, metrics| {
            let (seed, passed) = (shard.header.seed_at(point).for_run(index), sample.passed);
            points[point as usize].add(index, seed, sample, metrics)?;
            events(Event::RepetitionFinished { index, total, seed, passed });
            Ok(())
        })?;
        let (part, runs) = (shard.header.part(), shard.header.own_runs());
        if finished < runs || !shard.folder.join(SHARD.file).is_file() {
            problems.push(codes::merge_unfinished(part, shard.folder.display(), finished, runs));
        }
    }
    refuse(problems)?;

    let ShardFile { outlines, .. } = SHARD.read(&shards[0].folder.join(SHARD.file))?;
    let staging = Staging::begin(destination)?;
    let folder = staging.path();
    if outlines.len() != points.len() {
        return Err(unreadable(&shards[0].folder, "it is damaged"));
    }
    let collect = |point: u32, gathered: &mut Gathered| {
        collect_kept(point, &outlines[point as usize], &shards, gathered, &folder)
    };
    let record = if first.is_sweep {
        let record = sweep::merged(&outlines, points, &folder, collect)?;
        Record::Sweep(Box::new(record))
    } else {
        let mut gathered = points.swap_remove(0);
        collect(POINT, &mut gathered)?;
        let record = outlines[0].sampler().conclude(gathered, &folder)?;
        Record::Set(Box::new(record))
    };
    let subject = &outlines[0].subject;
    let folder = staging.commit(&subject.facts.name, &subject.provenance)?;
    events(Event::Finished { passed: record.passed() });
    Ok(Some(Kept { folder, record, trouble: None }))
}

/// The first runs to fail in the set are among the first to fail in their shards, which kept them.
fn collect_kept(
    point: u32,
    Outline { plan, subject, .. }: &Outline,
    shards: &[Journaled],
    gathered: &mut Gathered,
    folder: &Path,
) -> Result<(), Error> {
    let is_experiment = subject.experiment.is_some();
    let keeps_all = !is_experiment && subject.provenance.backend != Backend::Sim;
    let header = &shards[0].header;
    let folder = &header.folder_of(point, folder);
    let source_of = |index: u64| {
        let shard = &shards[((header.start_of(point) + index) % shards.len() as u64) as usize];
        header.folder_of(point, &shard.folder)
    };
    copy_kept(&source_of(0), folder, SCENARIO_FILE)?;
    let mut failed = 0;
    gathered.sort();
    for run in &mut gathered.runs {
        failed += usize::from(!run.passed);
        run.directory = None;
        if keeps_all || plan.always_keeps(run.index) || !run.passed && failed <= FAILING_KEPT {
            let name = plan.run_name(run.index) + if is_experiment { ".json" } else { "" };
            copy_kept(&source_of(run.index), folder, &name)?;
            run.directory = Some(name).filter(|name| folder.join(name).exists());
        }
    }
    Ok(())
}
