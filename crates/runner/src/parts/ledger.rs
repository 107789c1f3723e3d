//! A result that is being made, with the journal of its runs: which are its own, and which are done.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wiretrial_base::Seed;
use wiretrial_record::{Event, Provenance, SetRecord, Shard};
use wiretrial_stats::Metrics;

use super::journal::{Journal, Journaled};
use super::resume::Earlier;
use super::{Header, Key, codes, copy_kept};
use crate::formats::{JOURNAL, SHARD};
use crate::set::{Outline, Sample};
use crate::staging::{Staging, write_json};
use crate::{Destination, Error, Events, Kept, Record};

/// Which part of the work a command does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part {
    pub shard: Option<Shard>,
    /// Take over the runs that the same command has finished before.
    pub resume: bool,
}

pub(crate) struct Ledger {
    pub(super) header: Header,
    pub(super) plan: ShardFile,
    // Before `staging`, which is dropped after it.
    pub(super) journal: Journal,
    staging: Staging,
    /// The result that it has resumed, which stays until this one is whole.
    replaced: Option<PathBuf>,
    /// The runs that were made by an earlier command, or by workers.
    pub(super) resumed: BTreeSet<Key>,
    /// How many of them workers made.
    pub(super) delegated: u64,
}

/// What `merge` needs beside the journal. A shard has it once it is finished.
#[derive(Serialize, Deserialize)]
pub(super) struct ShardFile {
    format: String,
    version: u32,
    /// By point.
    pub outlines: Vec<Outline>,
}

impl Ledger {
    /// There is an outline for each point.
    pub(crate) fn open(outlines: Vec<Outline>, destination: &Destination) -> Result<Self, Error> {
        let plan = ShardFile { format: SHARD.name.to_owned(), version: SHARD.version, outlines };
        let (first, others) = plan.outlines.split_first().expect("there is a point");
        let (mut header, part) = (Header::new(first, others), first.plan.part);
        if part.shard.is_some() && header.seed.drawn {
            return Err(codes::shard_needs_seed().into());
        }
        if let Destination::Folder(out) = destination {
            header.out = Some(out.file_name().unwrap_or_default().display().to_string());
        }
        let earlier = if part.resume { Earlier::find(&header, destination)? } else { Vec::new() };
        let replaced = earlier.iter().find_map(Earlier::result).map(Path::to_owned);
        let staging = match replaced {
            Some(_) => Staging::begin_unchecked(destination)?,
            None => Staging::begin(destination)?,
        };
        if let Some(earlier) = earlier.first().filter(|_| header.seed.drawn) {
            header.seed = earlier.journal.header.seed;
        }
        let journal = Journal::new(&staging.path(), &header);
        let resumed = BTreeSet::new();
        let mut ledger = Self { header, plan, journal, staging, replaced, resumed, delegated: 0 };
        if let Err(error) = earlier.iter().try_for_each(|it| ledger.take_over(&it.journal)) {
            ledger.journal.discard();
            return Err(error);
        }
        earlier.into_iter().try_for_each(Earlier::remove_if_hidden)?;
        Ok(ledger)
    }

    /// Copying leaves behind a torn block, and the files of runs that were under way.
    fn take_over(&mut self, earlier: &Journaled) -> Result<(), Error> {
        let folder = self.folder();
        earlier.read(|key, sample, metrics| {
            if !self.resumed.insert(key) {
                return Ok(());
            }
            if let Some(name) = &sample.kept_as {
                let [from, to] =
                    [&earlier.folder, &folder].map(|it| self.header.folder_of(key.0, it));
                copy_kept(&from, &to, name)?;
            }
            self.journal.record(key, &sample, metrics)
        })?;
        self.journal.sync()
    }

    /// A drawn seed gives way to that of the earlier command.
    pub(crate) fn seed_at(&self, point: u32) -> Seed {
        self.header.seed_at(point)
    }

    /// Where the result's files go.
    pub(crate) fn folder(&self) -> PathBuf {
        self.staging.path()
    }

    /// Gives to `take` each run that was taken over and is `wanted`.
    pub(crate) fn restore(
        &self,
        wanted: impl Fn(Key) -> bool,
        mut take: impl FnMut(Key, Sample, &mut Metrics) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.resumed.iter().any(|&key| wanted(key)) {
            Journaled::open(&self.folder())?.read(|key, sample, metrics| {
                let is_wanted = self.resumed.contains(&key) && wanted(key);
                if is_wanted { take(key, sample, metrics) } else { Ok(()) }
            })?;
        }
        Ok(())
    }

    pub(crate) fn resumed(&self) -> u64 {
        self.resumed.len() as u64 - self.delegated
    }

    /// How many runs this command is to make.
    pub(crate) fn left(&self) -> u64 {
        self.header.own_runs() - self.resumed.len() as u64
    }

    /// How many of the first `runs` at `point` are its shard's.
    pub(crate) fn own_among(&self, point: u32, runs: u64) -> u64 {
        let (shard, start) = (self.header.part(), self.header.start_of(point));
        shard.share_of(start + runs) - shard.share_of(start)
    }

    pub(crate) fn wants(&self, key: Key) -> bool {
        self.header.owns(key) && !self.resumed.contains(&key)
    }

    pub(crate) fn record(&self, key: Key, sample: &Sample, metrics: &Metrics) -> Result<(), Error> {
        if sample.invalidity.is_some() { Ok(()) } else { self.journal.record(key, sample, metrics) }
    }

    pub(crate) fn keep_set(
        self,
        record: SetRecord,
        trouble: Option<Error>,
        events: Events,
    ) -> Result<Kept, Error> {
        let folder = self.commit(&record.scenario.name, &record.provenance, record.interrupted)?;
        events(Event::Finished { passed: record.passed });
        Ok(Kept { folder, record: Record::Set(Box::new(record)), trouble })
    }

    /// Puts the result in its place. It keeps the journal if that is still to be resumed or merged.
    pub(crate) fn commit(
        self,
        name: &str,
        provenance: &Provenance,
        is_interrupted: bool,
    ) -> Result<PathBuf, Error> {
        let keeps_journal = is_interrupted || self.header.shard.is_some();
        if self.header.shard.is_some() && !is_interrupted {
            write_json(&self.folder().join(SHARD.file), &self.plan, false)?;
        }
        if keeps_journal {
            self.journal.flush()?;
        }
        drop(self.journal);
        let folder = self.staging.commit_over(self.replaced.as_deref(), name, provenance)?;
        // Only now: until the result was in its place, the journal was all that kept its runs.
        if !keeps_journal {
            fs::remove_file(folder.join(JOURNAL.file)).ok();
        }
        Ok(folder)
    }
}
