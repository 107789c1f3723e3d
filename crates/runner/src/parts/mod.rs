//! Sets and sweeps that are made in parts: on several machines, or by several commands in turn.

pub(crate) mod codes;
mod delegate;
mod header;
mod journal;
mod ledger;
mod merge;
mod resume;
mod rows;
mod shards;

use std::path::Path;
use std::{fs, io};

use self::header::Header;
pub(crate) use self::ledger::Ledger;
pub use self::ledger::Part;
pub use self::merge::merge;
pub(crate) use self::rows::Key;
use crate::Error;

/// Gives `to` the file or folder `name` of `from`, if that is there.
fn copy_kept(from: &Path, to: &Path, name: &str) -> Result<(), Error> {
    let (from, to) = (from.join(name), to.join(name));
    if !from.exists() {
        return Ok(());
    }
    let made = to.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| copy(&from, &to)).map_err(Error::writing(&to))
}

/// Results never change, so they can share files. They hold no symbolic links.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let kind = from.symlink_metadata()?.file_type();
    if kind.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
    } else if kind.is_file() && fs::hard_link(from, to).is_err() {
        fs::copy(from, to)?;
    }
    Ok(())
}
