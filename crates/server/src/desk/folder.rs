//! The files of the served folder: which may be named, and saves that lose nobody's work.

use std::collections::VecDeque;
use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use wiretrial_base::{Diagnostic, quoted};
use wiretrial_format::experiment::{FileKind, declared_kind};
use wiretrial_format::files::{File, Files};
use wiretrial_runner::{Error, UserSecrets, write_atomically};

use super::codes;
use super::wire::{FolderFile, FolderFileKind, FolderListing, Saved};
use crate::Workbench;
use crate::command::Nothing;
use crate::workbench::locked;

const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];
/// They are large, and what they hold is not the user's.
const TOOLS_FOLDERS: [&str; 3] = ["node_modules", "target", "venv"];
/// Keys of reports and records, which share others with the files that were run.
const MARKS_OF_RESULTS: [&str; 2] = ["\"document_version\":", "\"provenance\":"];
/// How many names a listing looks at.
const MOST_ENTRIES: usize = 20_000;
/// How much of a file is read to tell its kind, in bytes.
const HEAD: u64 = 64 << 10;

impl Workbench {
    pub(crate) fn folder_list(&self, _: Nothing) -> Result<FolderListing, Error> {
        let own = self.own_files().map(|own| folded(&own));
        let (mut files, mut seen) = (Vec::new(), 0);
        let mut folders = VecDeque::from([(self.folder().to_owned(), String::new())]);
        while let Some((folder, prefix)) = folders.pop_front() {
            for entry in
                fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_ENTRIES - seen)
            {
                seen += 1;
                let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type())
                else {
                    continue;
                };
                if !is_plain(&name) || own.contains(&folded(&entry.path())) {
                    continue;
                }
                let path = format!("{prefix}{name}");
                if kind.is_dir() && !TOOLS_FOLDERS.contains(&name.as_str()) {
                    folders.push_back((entry.path(), path + "/"));
                } else if kind.is_file() && has_extension(&name) {
                    files.extend(kind_of_file(&entry.path()).map(|kind| FolderFile { path, kind }));
                }
            }
        }
        files.sort_by(|one, other| one.path.cmp(&other.path));
        let folder = self.folder().display().to_string();
        Ok(FolderListing { folder, files, truncated: seen == MOST_ENTRIES })
    }

    /// The only one whose files a submitted document can name.
    fn folder(&self) -> &Path {
        self.premises.folder.as_ref().unwrap_or(&self.premises.data_dir)
    }

    /// Those of the data folder, which may be the served one too.
    fn own_files(&self) -> [PathBuf; 3] {
        [self.store.runs(), self.exports(), self.working_file()]
    }

    /// Where the file is that a client calls `path`. It need not exist.
    pub(super) fn served_file(&self, path: &str) -> Result<PathBuf, Diagnostic> {
        let mut file = self.folder().to_owned();
        let is_served = has_extension(path)
            && path.split('/').all(|name| {
                file.push(name);
                is_plain(name) && !file.is_symlink()
            })
            && !self.is_own(&file);
        if is_served { Ok(file) } else { Err(codes::file_not_served(quoted(path))) }
    }

    /// Under any name that a disk may take for theirs. The user's secrets may lie in the served
    /// folder too.
    fn is_own(&self, file: &Path) -> bool {
        let secrets = UserSecrets::locate().ok().map(|it| it.path().to_owned());
        let file = folded(&resolved(file));
        let mut own = self.own_files().into_iter().chain(secrets);
        own.any(|own| file.starts_with(folded(&resolved(&own))))
    }

    /// The files that a document at `path`, or else in the served folder itself, may name.
    pub(super) fn files_beside(&self, path: Option<&str>) -> Result<Files, Diagnostic> {
        let file = path.map(|path| self.served_file(path)).transpose()?;
        let folder = file.as_deref().and_then(Path::parent).unwrap_or(self.folder());
        Ok(Files::new(folder, self.premises.allow_programs))
    }

    /// Writes what `compose` makes of the file as it is, which is nothing if that will do.
    pub(super) fn save(
        &self,
        path: &Path,
        compose: impl FnOnce(Option<&File>) -> Result<Option<String>, Error>,
    ) -> Result<Saved, Error> {
        let _turn = locked(&self.saving);
        let mut stored = read(path)?;
        if let Some(text) = compose(stored.as_deref())? {
            write_atomically(path, text.as_bytes())?;
            stored = Some(Arc::new(File::new("", text)));
        }
        let revision = stored.map(|file| file.sha256()).unwrap_or_default();
        Ok(Saved { revision, kept_at: path.display().to_string() })
    }
}

/// Nothing if there is no such file.
pub(super) fn read(path: &Path) -> Result<Option<Arc<File>>, Diagnostic> {
    if path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Ok(None);
    }
    Files::open(path, false).map(|(_, file)| Some(file))
}

/// Refuses a save that is `based_on` anything but what is `stored` at `path`.
pub(super) fn check_revision(
    path: &Path,
    stored: Option<&File>,
    based_on: Option<&str>,
) -> Result<(), Diagnostic> {
    let revision = stored.map(File::sha256).unwrap_or_default();
    match based_on {
        _ if based_on.unwrap_or_default() == revision => Ok(()),
        Some(_) => Err(codes::file_changed(path.display(), revision)),
        None => Err(codes::file_exists(path.display(), revision)),
    }
}

/// Whether it names something inside a folder that is not hidden, on any system.
pub(super) fn is_plain(name: &str) -> bool {
    // On Windows a colon names a hidden stream of another file.
    let separators: &[char] = if cfg!(windows) { &['/', '\\', ':'] } else { &['/', '\\'] };
    !name.starts_with('.')
        && !name.contains(|it: char| it.is_control() || separators.contains(&it))
        && matches!(Path::new(name).components().next(), Some(Component::Normal(_)))
}

/// As much of `path` as exists, in the system's own spelling, and then the rest.
fn resolved(path: &Path) -> PathBuf {
    let from = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(from).unwrap_or_else(|| path.to_owned())
}

/// Many disks ignore case, and Windows ignores dots and spaces at the end of a name.
fn folded(path: &Path) -> PathBuf {
    let names = path.iter().map(|name| name.to_string_lossy().to_lowercase().to_uppercase());
    names.map(|name| name.trim_end_matches(['.', ' ']).to_owned()).collect()
}

fn has_extension(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known))
}

fn kind_of_file(path: &Path) -> Option<FolderFileKind> {
    let mut head = Vec::new();
    fs::File::open(path).ok()?.take(HEAD).read_to_end(&mut head).ok()?;
    let text = encoding_rs::UTF_8.decode(&head).0;
    match declared_kind(&text)? {
        _ if MARKS_OF_RESULTS.iter().any(|mark| text.contains(mark)) => None,
        FileKind::Experiment => Some(FolderFileKind::Experiment),
        FileKind::Scenario => Some(FolderFileKind::Scenario),
        FileKind::Emulators => None,
    }
}
