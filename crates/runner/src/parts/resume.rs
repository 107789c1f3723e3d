//! Finds what an earlier command left unfinished.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::journal::Journaled;
use super::{Header, codes};
use crate::formats::JOURNAL;
use crate::staging::Unfinished;
use crate::store::{entries, folder_of};
use crate::trial::ChosenSeed;
use crate::{Destination, Error};

/// An interrupted result, or the hidden folder of a killed process.
pub(super) struct Earlier {
    pub journal: Journaled,
    hidden: Option<Unfinished>,
}

impl Earlier {
    /// The newest that `wanted` can go on with, and all that killed commands left of the same set:
    /// one that was killed as it resumed has only a part of the runs. The newest come first. If there
    /// is only one that it was meant to go on with and cannot, that is an error.
    pub(super) fn find(wanted: &Header, destination: &Destination) -> Result<Vec<Self>, Error> {
        destination.recover()?;
        let (mut wanted, mut all, mut refusal) = (wanted.clone(), Vec::<Self>::new(), None);
        for (folder, hidden) in candidates(destination) {
            if hidden.is_none() && all.iter().any(|found| found.hidden.is_none()) {
                continue;
            }
            let is_out = matches!(destination, Destination::Folder(out) if *out == folder);
            let journal = match Journaled::open(&folder) {
                Ok(journal) => journal,
                Err(error) if is_out => return Err(error),
                Err(_) => continue,
            };
            let found = &journal.header;
            let is_inside =
                matches!(destination, Destination::Folder(it) if folder.starts_with(it));
            if !is_inside && (found.out != wanted.out || found.shard != wanted.shard) {
                continue;
            }
            let Some(difference) = difference(&wanted, found) else {
                let hidden = hidden.map(|hidden| {
                    hidden.claim().ok_or_else(|| codes::resume_running(folder.display()))
                });
                wanted.seed = ChosenSeed { drawn: false, ..found.seed };
                all.push(Self { journal, hidden: hidden.transpose()? });
                continue;
            };
            let changed = codes::resume_changed(folder.display(), difference);
            if is_out {
                return Err(changed.into());
            } else if wanted.out.is_some() || found.name == wanted.name {
                refusal.get_or_insert(changed);
            }
        }
        all.sort_by_cached_key(|found| Reverse(written(&found.journal.folder)));
        refusal.filter(|_| all.is_empty()).map_or(Ok(all), |refusal| Err(refusal.into()))
    }

    /// Its folder, unless it is hidden.
    pub(super) fn result(&self) -> Option<&Path> {
        self.hidden.is_none().then_some(&self.journal.folder)
    }

    /// Once its runs are safe elsewhere.
    pub(super) fn remove_if_hidden(self) -> Result<(), Error> {
        self.hidden.map_or(Ok(()), Unfinished::remove).map_err(Error::writing(&self.journal.folder))
    }
}

fn written(folder: &Path) -> Option<SystemTime> {
    folder.join(JOURNAL.file).metadata().and_then(|it| it.modified()).ok()
}

fn difference(wanted: &Header, found: &Header) -> Option<String> {
    let seed = if wanted.seed.drawn { found.seed } else { wanted.seed };
    let mut wanted = wanted.clone();
    wanted.seed = ChosenSeed { value: seed.value, ..wanted.seed };
    let (own, other) = (wanted.part(), found.part());
    (own != other)
        .then(|| format!("the shard is {own}, not {other}"))
        .or_else(|| wanted.difference(found))
}

/// The folders with a journal, newest first, but after a result that is in the way.
fn candidates(destination: &Destination) -> Vec<(PathBuf, Option<Unfinished>)> {
    let (results, workplaces) = match destination {
        Destination::History(store) => {
            (entries(&store.runs()).collect(), vec![store.root().to_owned()])
        }
        Destination::Folder(out) => (vec![out.clone()], vec![out.clone(), folder_of(out)]),
    };
    let hidden = workplaces.iter().flat_map(|folder| Unfinished::all_in(folder));
    let mut all: Vec<_> = (results.into_iter().map(|folder| (folder, None)))
        .chain(hidden.map(|hidden| (hidden.content(), Some(hidden))))
        .filter(|(folder, _)| folder.join(JOURNAL.file).is_file())
        .collect();
    all.sort_by_cached_key(|(folder, hidden)| {
        let is_in_the_way = hidden.is_none() && matches!(destination, Destination::Folder(_));
        Reverse((is_in_the_way, written(folder)))
    });
    all
}
