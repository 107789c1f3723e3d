//! Single files that are never seen half-written.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use super::{Destination, PREFIX, take_free_name};
use crate::Error;
use crate::store::folder_of;

/// A result of one file that is being written. Dropping it removes it.
pub(crate) struct StagedFile {
    file: NamedTempFile,
    folder: PathBuf,
    /// The folder that it is bound for.
    target: PathBuf,
}

impl StagedFile {
    pub(crate) fn begin(destination: &Destination) -> Result<Self, Error> {
        let folder = destination.workplace()?;
        let target = match destination {
            Destination::History(store) => store.runs(),
            Destination::Folder(folder) => folder.clone(),
        };
        // With a length, it is cleared away if this process is killed before it writes.
        let file = hidden_file(&folder).and_then(|file| file.as_file().set_len(1).map(|()| file));
        Ok(Self { file: file.map_err(Error::writing(&folder))?, folder, target })
    }

    /// Where it is until it is committed.
    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn file(&self) -> &File {
        self.file.as_file()
    }

    /// The file that has the name which this one would get.
    pub(crate) fn rival(&self, stem: &str, extension: &str) -> Option<PathBuf> {
        Some(self.target.join(format!("{stem}{extension}"))).filter(|path| path.is_file())
    }

    /// Gives it the name `stem` and `extension`, with a number between them if that is taken.
    pub(crate) fn commit(self, stem: &str, extension: &str) -> Result<PathBuf, Error> {
        fs::create_dir_all(&self.target).map_err(Error::writing(&self.target))?;
        let mut unnamed = Some(self.file);
        take_free_name(&self.target, stem, extension, |path| {
            let file = unnamed.take().expect("it comes back from each failure");
            file.persist_noclobber(path).map(drop).map_err(|refusal| {
                unnamed = Some(refusal.file);
                refusal.error
            })
        })
    }
}

/// Unlike a usual temporary file, it has the permissions of any other.
fn hidden_file(folder: &Path) -> io::Result<NamedTempFile> {
    let create = |path: &Path| File::create_new(path);
    let file = tempfile::Builder::new().prefix(PREFIX).make_in(folder, create)?;
    // Where locks do not work, nobody can take the file for abandoned either.
    file.as_file().lock().ok();
    Ok(file)
}

/// Writes a file inside a staged result.
pub(crate) fn write_json(path: &Path, value: &impl Serialize, pretty: bool) -> Result<(), Error> {
    let write = || {
        let mut file = BufWriter::with_capacity(1 << 16, File::create(path)?);
        if pretty {
            serde_json::to_writer_pretty(&mut file, value)
        } else {
            serde_json::to_writer(&mut file, value)
        }?;
        file.write_all(b"\n")?;
        file.flush()
    };
    write().map_err(Error::writing(path))
}

/// Makes or replaces a file, so that it is never seen half-written. What is not a plain file,
/// such as `/dev/stdout` or a link, is written through instead.
pub fn write_atomically(path: &Path, mut content: impl Read) -> Result<(), Error> {
    let mut write = || {
        if path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
            return io::copy(&mut content, &mut File::create(path)?).map(drop);
        }
        fs::create_dir_all(folder_of(path))?;
        let mut file = hidden_file(&folder_of(path))?;
        io::copy(&mut content, file.as_file_mut())?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(Error::writing(path))
}

/// Makes or replaces a file that someone has worked on. It keeps its permissions, and once this
/// returns it outlasts a loss of power.
pub fn write_durably(path: &Path, content: &[u8]) -> Result<(), Error> {
    let write = || {
        let folder = folder_of(path);
        fs::create_dir_all(&folder)?;
        let mut file = hidden_file(&folder)?;
        if let Ok(existing) = path.metadata() {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
    };
    write().map_err(Error::writing(path))
}

/// Finds out before a long job whether [`write_atomically`] could keep its result at `path`.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    let folder = folder_of(path);
    let probe = || match path.symlink_metadata() {
        _ if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        // To open a pipe would be to wait for its reader.
        Ok(existing) if !existing.is_file() => Ok(()),
        _ => hidden_file(folder.ancestors().find(|it| it.exists()).unwrap_or(Path::new(".")))
            .map(drop),
    };
    probe().map_err(Error::writing(path))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    #[test]
    fn a_taken_name_gets_a_number() {
        let root = tempfile::tempdir().unwrap();
        let history = Destination::History(Store::new(root.path().to_owned()));
        let contents = ["first", "second", "third"];
        for content in contents {
            let staged = StagedFile::begin(&history).unwrap();
            staged.file().write_all(content.as_bytes()).unwrap();
            staged.commit("run-1-1", ".json").unwrap();
        }
        let read = |name| fs::read_to_string(root.path().join("runs").join(name)).unwrap();
        assert_eq!(["run-1-1.json", "run-1-1-2.json", "run-1-1-3.json"].map(read), contents);
    }
}
