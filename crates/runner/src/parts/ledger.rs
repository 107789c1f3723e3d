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
use crate::set::{Outline, Sample};
use crate::staging::{Staging, write_json};
use crate::store::unreadable;
use crate::{Destination, Error, Events, Kept, Record};

pub(crate) const SHARD_FILE: &str = "shard.json";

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
    /// The runs that were made by an earlier command, or by workers.
    pub(super) resumed: BTreeSet<Key>,
    /// How many of them workers made.
    pub(super) delegated: u64,
}

/// What `merge` needs beside the journal. A shard has it once it is finished.
#[derive(Serialize, Deserialize)]
pub(super) struct ShardFile {
    /// By point.
    pub outlines: Vec<Outline>,
}

impl ShardFile {
    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(SHARD_FILE);
        let bytes = fs::read(&path).map_err(|error| unreadable(&path, error))?;
        serde_json::from_slice(&bytes).map_err(|error| unreadable(&path, error))
    }
}

impl Ledger {
    /// There is an outline for each point.
    pub(crate) fn open(outlines: Vec<Outline>, destination: &Destination) -> Result<Self, Error> {
        let plan = ShardFile { outlines };
        let (first, others) = plan.outlines.split_first().expect("there is a point");
        let (mut header, part) = (Header::new(first, others), first.plan.part);
        if part.shard.is_some() && header.seed.drawn {
            return Err(codes::shard_needs_seed().into());
        }
        if let Destination::Folder(out) = destination {
            header.out = Some(out.file_name().unwrap_or_default().display().to_string());
        }
        let earlier = part.resume.then(|| Earlier::find(&header, destination)).transpose()?;
        let Some(earlier) = earlier.flatten() else {
            return Ok(Self::new(header, plan, Staging::begin(destination)?));
        };
        if header.seed.drawn {
            header.seed = earlier.journal.header.seed;
        }
        let mut ledger = Self::new(header, plan, Staging::begin_unchecked(destination)?);
        if let Err(error) = ledger.take_over(&earlier.journal) {
            ledger.journal.discard().ok();
            return Err(error);
        }
        earlier.remove(destination)?;
        destination.check()?;
        Ok(ledger)
    }

    fn new(header: Header, plan: ShardFile, staging: Staging) -> Self {
        let journal = Journal::new(&staging.path(), &header);
        Self { header, plan, journal, staging, resumed: BTreeSet::new(), delegated: 0 }
    }

    /// Copying leaves behind a torn block, and the files of runs that were under way.
    fn take_over(&mut self, earlier: &Journaled) -> Result<(), Error> {
        let folder = self.folder();
        earlier.read(|key, sample, metrics| {
            self.resumed.insert(key);
            if let Some(name) = &sample.kept_as {
                let [from, to] =
                    [&earlier.folder, &folder].map(|it| self.header.folder_of(key.0, it));
                copy_kept(&from, &to, name)?;
            }
            self.journal.record(key, &sample, metrics)
        })?;
        self.journal.flush()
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
        if self.header.shard.is_some() && !is_interrupted {
            write_json(&self.folder().join(SHARD_FILE), &self.plan, false)?;
        }
        if is_interrupted || self.header.shard.is_some() {
            self.journal.flush()?;
            drop(self.journal);
        } else {
            self.journal.discard()?;
        }
        self.staging.commit(name, provenance)
    }
}
