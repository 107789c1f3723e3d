//! The library of emulators, in the data folder.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::{Value as Json, json};
use wiretrial_format::experiment::EmulatorFile;
use wiretrial_format::files::{File, Files};
use wiretrial_runner::{Error, write_atomically};

use super::wire::{LoadedLibrary, SaveLibrary};
use crate::Workbench;
use crate::command::Nothing;
use crate::workbench::locked;

const FILE: &str = "emulators.json";

#[derive(Default)]
pub(crate) struct Library {
    /// What the file held when it was last read or written.
    known: Mutex<Option<Json>>,
}

pub(crate) fn load(bench: &Workbench, _: Nothing) -> Result<LoadedLibrary, Error> {
    let (path, mut known) = (path(bench), locked(&bench.library.known));
    *known = read(&path)?;
    let library = known.clone().unwrap_or_else(|| json!({ "version": 1, "emulators": [] }));
    Ok(LoadedLibrary { path: path.display().to_string(), library, seeded: known.is_none() })
}

pub(crate) fn save(bench: &Workbench, mut asked: SaveLibrary) -> Result<String, Error> {
    // Without this key it would be read as one emulator.
    asked.library.entry("emulators").or_insert(Json::Null);
    let library = content(&File::new(FILE, Json::from(asked.library).to_string()))?;
    let text = format!("{library:#}\n");
    // With its indents and defaults it may have grown too large to be read again.
    content(&File::new(FILE, text.as_str()))?;
    let (path, mut known) = (path(bench), locked(&bench.library.known));
    if read(&path)?.is_some_and(|stored| Some(&stored) != known.as_ref()) {
        return Err(crate::desk::codes::file_changed(path.display(), "").into());
    }
    bench.store.create()?;
    write_atomically(&path, text.as_bytes())?;
    *known = Some(library);
    Ok(path.display().to_string())
}

fn path(bench: &Workbench) -> PathBuf {
    bench.store.root().join(FILE)
}

fn read(path: &Path) -> Result<Option<Json>, Error> {
    let is_there = path.symlink_metadata().is_ok();
    is_there.then(|| content(&Files::open(path, false)?.1)).transpose()
}

fn content(file: &File) -> Result<Json, Error> {
    Ok(EmulatorFile::from_file(file)?.to_json())
}
