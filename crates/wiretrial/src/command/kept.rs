//! Where a command keeps its result, and how it shows one that is kept.

use std::path::Path;

use wiretrial_report::terminal::{self, Context};
use wiretrial_runner::{Destination, Kept, Record, Store};

use crate::console::{Console, command_line};

/// The folder of `--out`, or else the history.
pub(super) fn destination(out: Option<&Path>, store: &Store) -> Destination {
    out.map_or_else(|| Destination::History(store.clone()), |out| Destination::Folder(out.into()))
}

/// `repeat` is the command that made it; without one, it is repeated by a replay.
pub(super) fn print_kept(
    kept: &Kept,
    variant: Option<String>,
    repeat: Option<String>,
    console: &Console,
) {
    let folder = kept.folder.display().to_string();
    let replay = command_line(&["replay", &folder]);
    let context = Context { variant, width: console.width, repeat, replay, folder: Some(folder) };
    console.show(&match &kept.record {
        Record::Run(run) => terminal::run(run, &context),
        Record::Set(set) => terminal::set(set, &context),
        Record::Sweep(sweep) => terminal::sweep(sweep, &context),
    });
}
