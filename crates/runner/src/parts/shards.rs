//! Finds the shards that a user names, and checks that they make one whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use wiretrial_base::Diagnostic;

use super::codes;
use super::journal::Journaled;
use crate::formats::JOURNAL;
use crate::staging::Unfinished;
use crate::store::{entries, record_of};
use crate::{Error, Store};

/// How far below a named folder shards are looked for.
const DEPTH: usize = 3;
/// The most problems that are told of one merge.
const MOST_TOLD: usize = 20;

/// Each shard once, by number, and what is wrong with them as a whole.
pub(super) fn survey(
    named: &[PathBuf],
    store: &Store,
) -> Result<(Vec<Journaled>, Vec<Diagnostic>), Error> {
    let (mut all, mut killed, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    for name in named {
        let in_history = Some(store.runs().join(name)).filter(|it| !name.exists() && it.exists());
        let before = all.len() + killed.len();
        search(in_history.as_ref().unwrap_or(name), DEPTH, &mut all, &mut killed)?;
        if all.len() + killed.len() == before {
            problems.push(codes::merge_no_shard(name.display()));
        }
    }
    let Some(usual) = most_usual(if all.is_empty() { &killed } else { &all }) else {
        return Err(problems.into());
    };
    let (usual, example) = (usual.header.clone(), usual.folder.display().to_string());

    let mut shards = BTreeMap::<u32, Journaled>::new();
    for found in all {
        let (shard, folder) = (found.header.part(), found.folder.display());
        if let Some(difference) = found.header.difference(&usual) {
            problems.push(codes::merge_foreign(shard, folder, &example, difference));
        } else if let Some(first) = shards.get(&shard.number) {
            problems.push(codes::merge_repeated(shard, first.folder.display(), folder));
        } else {
            shards.insert(shard.number, found);
        }
    }
    // What a killed process left counts only if its shard was not made again.
    for found in killed.into_iter().filter(|it| it.header.difference(&usual).is_none()) {
        shards.entry(found.header.part().number).or_insert(found);
    }
    let of = usual.part().of;
    let missing = Vec::from_iter((1..=of).filter(|number| !shards.contains_key(number)));
    if !missing.is_empty() {
        problems.insert(0, codes::merge_missing(listed(&missing, of), of));
    }
    Ok((shards.into_values().collect(), problems))
}

pub(super) fn refuse(mut problems: Vec<Diagnostic>) -> Result<(), Error> {
    let untold = problems.len().saturating_sub(MOST_TOLD);
    problems.truncate(MOST_TOLD);
    if let Some(last) = problems.last_mut().filter(|_| untold > 0) {
        last.message += &format!(" (and {untold} more problems)");
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}

fn search(
    folder: &Path,
    depth: usize,
    all: &mut Vec<Journaled>,
    killed: &mut Vec<Journaled>,
) -> Result<(), Error> {
    let is_shard = |found: &Journaled| found.header.shard.is_some();
    if folder.join(JOURNAL.file).is_file() {
        all.extend(Some(Journaled::open(folder)?).filter(is_shard));
    } else if depth > 0 && record_of(folder.to_owned()).is_none() {
        let hidden = Unfinished::all_in(folder).flat_map(|it| Journaled::open(&it.content()));
        killed.extend(hidden.filter(is_shard));
        let mut inner: Vec<_> =
            entries(folder).filter(|it| it.is_dir() && !Unfinished::is_at(it)).collect();
        inner.sort();
        inner.iter().try_for_each(|inner| search(inner, depth - 1, all, killed))?;
    }
    Ok(())
}

/// The first of the largest family, so that the odd ones out are blamed.
fn most_usual(all: &[Journaled]) -> Option<&Journaled> {
    let mut sizes = BTreeMap::<_, usize>::new();
    all.iter().for_each(|found| *sizes.entry(found.header.family()).or_default() += 1);
    all.iter().rev().max_by_key(|found| sizes[&found.header.family()])
}

/// `2/9, 4/9 to 8/9`.
fn listed(numbers: &[u32], of: u32) -> String {
    let spans = numbers.chunk_by(|a, b| a + 1 == *b).map(|span| match span {
        [first, _, .., last] => format!("{first}/{of} to {last}/{of}"),
        few => Vec::from_iter(few.iter().map(|number| format!("{number}/{of}"))).join(", "),
    });
    Vec::from_iter(spans).join(", ")
}
