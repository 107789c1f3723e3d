//! Finds what an earlier command left unfinished.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use super::journal::{JOURNAL_FILE, Journaled};
use super::{Header, codes};
use crate::staging::{Unfinished, is_of_a_result};
use crate::store::{entries, folder_of};
use crate::trial::ChosenSeed;
use crate::{Destination, Error};

/// An interrupted result, or the hidden folder of a killed process.
pub(super) struct Earlier {
    pub journal: Journaled,
    hidden: Option<Unfinished>,
}

impl Earlier {
    /// The newest that `wanted` can go on with. If there is only one that it was meant to go on
    /// with and cannot, that is an error.
    pub(super) fn find(wanted: &Header, destination: &Destination) -> Result<Option<Self>, Error> {
        let mut refusal = None;
        for (folder, hidden) in candidates(destination) {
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
            let Some(difference) = difference(wanted, found) else {
                let hidden = hidden.map(|hidden| {
                    hidden.claim().ok_or_else(|| codes::resume_running(folder.display()))
                });
                return Ok(Some(Self { journal, hidden: hidden.transpose()? }));
            };
            let changed = codes::resume_changed(folder.display(), difference);
            if is_out {
                return Err(changed.into());
            } else if wanted.out.is_some() || found.name == wanted.name {
                refusal.get_or_insert(changed);
            }
        }
        refusal.map_or(Ok(None), |refusal| Err(refusal.into()))
    }

    /// Once its runs are safe elsewhere. A folder of the user's keeps what is not ours.
    pub(super) fn remove(self, destination: &Destination) -> Result<(), Error> {
        let folder = &self.journal.folder;
        let remove = |path: &Path| {
            let removed =
                if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            removed.map_err(Error::writing(path))
        };
        match (&self.hidden, destination) {
            (Some(hidden), _) => remove(hidden.path()),
            (None, Destination::History(_)) => remove(folder),
            (None, Destination::Folder(_)) => {
                // The journal goes first, so that no half-removed result is resumed.
                remove(&folder.join(JOURNAL_FILE))?;
                entries(folder).filter(|it| is_of_a_result(it)).try_for_each(|it| remove(&it))
            }
        }
    }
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
        .filter(|(folder, _)| folder.join(JOURNAL_FILE).is_file())
        .collect();
    all.sort_by_cached_key(|(folder, hidden)| {
        let is_in_the_way = hidden.is_none() && matches!(destination, Destination::Folder(_));
        let written = folder.join(JOURNAL_FILE).metadata().and_then(|it| it.modified());
        Reverse((is_in_the_way, written.ok()))
    });
    all
}
