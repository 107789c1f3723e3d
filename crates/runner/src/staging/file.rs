//! Single files that are never seen half-written: each is written under a hidden name, and then
//! renamed.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;
use tempfile::NamedTempFile;

use super::unfinished::hidden_file;
use super::{Destination, WORTH_SYNCING, sync, take_free_name};
use crate::Error;
use crate::store::folder_of;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(crate) type Buffered<'a> = BufWriter<&'a File>;

/// A result of one file that is being written. Dropping it removes it.
pub(crate) struct StagedFile {
    file: NamedTempFile,
    folder: PathBuf,
    /// The folder that it is bound for.
    target: PathBuf,
    began: Instant,
}

impl StagedFile {
    pub(crate) fn begin(destination: &Destination) -> Result<Self, Error> {
        destination.check()?;
        let folder = destination.workplace()?;
        let target = match destination {
            Destination::History(store) => store.runs(),
            Destination::Folder(folder) => folder.clone(),
        };
        let file = hidden_file(&folder, false).map_err(Error::writing(&folder))?;
        Ok(Self { file, folder, target, began: Instant::now() })
    }

    /// Where it is until it is committed.
    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The file that has the name which this one would get.
    pub(crate) fn rival(&self, stem: &str, extension: &str) -> Option<PathBuf> {
        Some(self.target.join(format!("{stem}{extension}"))).filter(|path| path.is_file())
    }

    /// Fills it, and names it as [`write_new`] does.
    pub(crate) fn commit(
        self,
        stem: &str,
        extension: &str,
        write: impl FnOnce(&mut Buffered) -> io::Result<()>,
    ) -> Result<PathBuf, Error> {
        let syncs = self.began.elapsed() >= WORTH_SYNCING;
        (fill(self.file.as_file(), write, syncs).and_then(|()| fs::create_dir_all(&self.target)))
            .map_err(Error::writing(&self.target))?;
        let path = name_anew(self.file, &self.target, stem, extension)?;
        if syncs {
            sync(&self.target).ok();
        }
        Ok(path)
    }
}

/// Makes or replaces a file, which keeps its permissions. Whatever befalls the process or the
/// machine, it holds all of the old content or all of the new. What is no plain file, such as
/// `/dev/stdout`, is written through instead.
pub fn write_atomically(path: &Path, mut content: impl Read) -> Result<(), Error> {
    let written = match plain_file(path) {
        Some(file) => replace(&file, content, false),
        None => File::create(path).and_then(|mut out| io::copy(&mut content, &mut out)).map(drop),
    };
    written.map_err(Error::writing(path))
}

/// The same for a file that only its owner may read. It follows no link.
pub fn write_privately(path: &Path, content: &[u8]) -> io::Result<()> {
    replace(path, content, true)
}

/// Makes a file in `folder` that is named `stem` and `extension`, with a number between them if
/// that is taken.
pub fn write_new(
    folder: &Path,
    stem: &str,
    extension: &str,
    write: impl FnOnce(&mut Buffered) -> io::Result<()>,
) -> Result<PathBuf, Error> {
    let file = fs::create_dir_all(folder).and_then(|()| hidden_file(folder, false));
    let file = file.and_then(|file| fill(file.as_file(), write, true).map(|()| file));
    let path = name_anew(file.map_err(Error::writing(folder))?, folder, stem, extension)?;
    sync(folder).ok();
    Ok(path)
}

/// Writes a file inside a staged result. If that fails there is none, since a set that is cut short
/// is still kept.
pub(crate) fn write_staged(
    path: &Path,
    write: impl FnOnce(&mut Buffered) -> io::Result<()>,
) -> Result<(), Error> {
    let written = File::create(path).and_then(|file| fill(&file, write, false));
    written.inspect_err(|_| drop(fs::remove_file(path))).map_err(Error::writing(path))
}

/// As [`write_staged`].
pub(crate) fn write_text(path: &Path, text: &str) -> Result<(), Error> {
    write_staged(path, |out| out.write_all(text.as_bytes()))
}

/// As [`write_staged`].
pub(crate) fn write_json(path: &Path, value: &impl Serialize, pretty: bool) -> Result<(), Error> {
    write_staged(path, |out| {
        if pretty {
            serde_json::to_writer_pretty(&mut *out, value)
        } else {
            serde_json::to_writer(&mut *out, value)
        }?;
        out.write_all(b"\n")
    })
}

/// Finds out before a long job whether [`write_atomically`] could keep its result at `path`.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    let probe = || match plain_file(path).as_deref().map(folder_of) {
        _ if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        // To open a pipe would be to wait for its reader.
        None => Ok(()),
        Some(folder) => {
            let nearest = folder.ancestors().find(|it| it.exists()).unwrap_or(Path::new("."));
            hidden_file(nearest, false).map(drop)
        }
    };
    probe().map_err(Error::writing(path))
}

fn fill(
    file: &File,
    write: impl FnOnce(&mut Buffered) -> io::Result<()>,
    syncs: bool,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    write(&mut out)?;
    out.flush()?;
    if syncs { file.sync_all() } else { Ok(()) }
}

fn replace(path: &Path, mut content: impl Read, is_private: bool) -> io::Result<()> {
    let folder = folder_of(path);
    fs::create_dir_all(&folder)?;
    let file = hidden_file(&folder, is_private)?;
    if let (Ok(existing), false) = (path.metadata(), is_private) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    fill(file.as_file(), |out| io::copy(&mut content, out).map(drop), true)?;
    file.persist(path)?;
    // Not every system can sync a folder, and the file is in its place by now.
    sync(&folder).ok();
    Ok(())
}

fn name_anew(
    file: NamedTempFile,
    folder: &Path,
    stem: &str,
    extension: &str,
) -> Result<PathBuf, Error> {
    let mut unnamed = Some(file);
    take_free_name(folder, stem, extension, |path| {
        let file = unnamed.take().expect("it comes back from each failure");
        file.persist_noclobber(path).map(drop).map_err(|refusal| {
            unnamed = Some(refusal.file);
            refusal.error
        })
    })
}

/// Where `path` leads, if that is a plain file or nothing yet.
fn plain_file(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match path.read_link() {
            // These stand for a file that is open, and that a rename would not reach.
            Ok(_) if path.starts_with("/dev") || path.starts_with("/proc") => return None,
            Ok(target) => path = folder_of(&path).join(target),
            Err(_) => return (path.is_file() || !path.exists()).then_some(path),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taken_name_gets_a_number() {
        let root = tempfile::tempdir().unwrap();
        let contents = ["first", "second", "third"];
        for content in contents {
            write_new(root.path(), "run-1", ".json", |out| write!(out, "{content}")).unwrap();
        }
        let read = |name| fs::read_to_string(root.path().join(name)).unwrap();
        assert_eq!(["run-1.json", "run-1-2.json", "run-1-3.json"].map(read), contents);
    }

    #[cfg(unix)]
    #[test]
    fn a_replaced_file_keeps_its_link_and_its_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let root = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| root.path().join(name));
        write_privately(&file, b"old").unwrap();
        symlink("file", &link).unwrap();
        write_atomically(&link, "new".as_bytes()).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&file).unwrap(), "new");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}
