//! Brings a result into a folder that exists already, and so cannot be renamed into place.
//!
//! The whole result enters the folder under a hidden name, in one step, and is unpacked from there.
//! If a kill cuts that short, the next command that is sent to the folder finishes it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::formats::StoredFormat;
use crate::store::{SCENARIO_FILE, entries};

const ARRIVING: &str = ".wiretrial-arriving";

/// Of two results that are sent to one folder, only the first gets in.
pub(super) fn move_into(content: &Path, folder: &Path) -> io::Result<()> {
    let arriving = folder.join(ARRIVING);
    fs::rename(content, &arriving)?;
    if is_in_conflict(&arriving, folder) {
        fs::rename(&arriving, content)?;
        return Err(ErrorKind::AlreadyExists.into());
    }
    unpack(&arriving, folder)
}

pub(super) fn finish_move(folder: &Path) -> io::Result<()> {
    let arriving = folder.join(ARRIVING);
    let is_due = arriving.symlink_metadata().is_ok_and(|it| it.is_dir());
    if is_due && !is_in_conflict(&arriving, folder) { unpack(&arriving, folder) } else { Ok(()) }
}

fn is_in_conflict(arriving: &Path, folder: &Path) -> bool {
    // Another process may be unpacking it meanwhile, hence the second look.
    entries(arriving)
        .any(|it| folder.join(it.file_name().unwrap_or_default()).exists() && it.exists())
}

fn unpack(arriving: &Path, folder: &Path) -> io::Result<()> {
    let mut paths = Vec::from_iter(entries(arriving));
    // The record goes last, since it is what makes a folder a result.
    paths.sort_by_key(|it| (StoredFormat::of_record(it).is_some(), !it.ends_with(SCENARIO_FILE)));
    for path in paths {
        match fs::rename(&path, folder.join(path.file_name().unwrap_or_default())) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            moved => moved?,
        }
    }
    // It is not empty if the next result has come, whose own process deals with it.
    fs::remove_dir(arriving).ok();
    Ok(())
}
