//! The only way to read a user's file: confined to a folder, bounded in size, and read once.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};
use wiretrial_base::{Diagnostic, Size, quoted};

use crate::codes;
use crate::source::Source;

/// The largest scenario or included file, without the data embedded in it.
pub const DOCUMENT_LIMIT: Size = Size(4 << 20);
/// The same for a canonical form, in which templates and shortcuts are written out.
const CANONICAL_LIMIT: Size = Size(32 << 20);
/// The largest scenario with its embedded data.
const EMBEDDED_LIMIT: Size = Size(256 << 20);
/// The largest file of samples or packets.
pub const DATA_LIMIT: Size = Size(16 << 20);
/// The largest link trace: room for 2,000,000 rows with every column.
pub const TRACE_LIMIT: Size = Size(128 << 20);

#[derive(Debug, PartialEq, Eq)]
pub struct File {
    /// Relative to the scenario's folder, with `/`; absolute if it lies outside.
    pub name: String,
    /// How messages name the file: as seen from the working folder.
    pub shown_as: String,
    pub bytes: Vec<u8>,
}

impl File {
    /// A file that was handed over in memory.
    pub fn new(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.to_owned(), shown_as: name.to_owned(), bytes: bytes.into() }
    }

    /// In lower-case hex.
    pub fn sha256(&self) -> String {
        hex::encode(Sha256::digest(&self.bytes))
    }

    /// The content as UTF-8, or as UTF-16 if a byte order mark says so.
    pub fn text(&self) -> Result<Cow<'_, str>, Diagnostic> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&self.bytes);
        let stray = if malformed { char::REPLACEMENT_CHARACTER } else { '\0' };
        let Some(at) = text.find(stray) else { return Ok(text) };
        let location = Source::new(&self.shown_as, text.into()).locate(at..at + stray.len_utf8());
        Err(Diagnostic::new("file.encoding", "the file is not UTF-8 text")
            .with_help("save it with the encoding UTF-8")
            .at(Some(location)))
    }
}

/// A bound on the size of several files together.
#[derive(Clone, Debug)]
pub(crate) struct Allowance {
    files: &'static str,
    limit: Size,
    spent: u64,
}

impl Allowance {
    /// `files` is what a refusal calls them.
    pub(crate) fn new(files: &'static str, limit: Size) -> Self {
        Self { files, limit, spent: 0 }
    }

    pub(crate) fn spend(&mut self, name: &str, bytes: u64) -> Result<(), Diagnostic> {
        self.spent += bytes;
        if self.is_exceeded() {
            return Err(codes::file_total(quoted(name), self.files, self.limit.0 >> 20));
        }
        Ok(())
    }

    pub(crate) fn is_exceeded(&self) -> bool {
        self.spent > self.limit.0
    }
}

/// The files that one scenario refers to.
#[derive(Clone, Debug)]
pub struct Files {
    folder: PathBuf,
    allow_outside: bool,
    /// The [`File::name`] of the file that [`Self::read`] starts from; empty for the scenario.
    neighbour: String,
    read: BTreeMap<String, Arc<File>>,
    allowance: Allowance,
    /// Shared with all clones, since each plan of an experiment reads through one of its own.
    mentions: Arc<Mutex<Mentions>>,
}

/// Paths as documents write them, from the scenario's folder, with what is used of each file.
pub type Mentions = BTreeMap<PathBuf, Used>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Used {
    Whole,
    Certificates(String),
}

impl Files {
    /// For a scenario in `folder`; an empty path is the working folder.
    pub fn new(folder: &Path, allow_outside: bool) -> Self {
        Self {
            folder: folder.to_owned(),
            allow_outside,
            neighbour: String::new(),
            read: BTreeMap::new(),
            allowance: Allowance::new("the files that are named", EMBEDDED_LIMIT),
            mentions: Arc::default(),
        }
    }

    /// The same files, for a document in the one whose [`File::name`] is `neighbour`.
    pub(crate) fn beside(&self, neighbour: &str) -> Self {
        Self { neighbour: neighbour.to_owned(), ..self.clone() }
    }

    /// Reads the scenario at `path`, whose folder confines the files it refers to.
    pub fn open(path: &Path, allow_outside: bool) -> Result<(Self, Arc<File>), Diagnostic> {
        Self::open_up_to(path, allow_outside, EMBEDDED_LIMIT)
    }

    /// As [`Self::open`], for a kind of file that is at most `limit` long.
    pub(crate) fn open_up_to(
        path: &Path,
        allow_outside: bool,
        limit: Size,
    ) -> Result<(Self, Arc<File>), Diagnostic> {
        let shown_as = path.display().to_string();
        let bytes = read_bounded(path, &shown_as, limit, |_| Ok(()))?;
        // Even telling the kind of a file may take many times its size.
        check_document_size(&bytes, &shown_as)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file = Arc::new(File { name: name.clone(), shown_as, bytes });
        let mut files = Self::new(path.parent().unwrap_or(Path::new("")), allow_outside);
        files.read.insert(name, Arc::clone(&file));
        Ok((files, file))
    }

    /// The scenario's folder; empty for the working folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Reads the path `written` in the document that these files belong to.
    pub fn read(&mut self, written: &str, limit: Size) -> Result<Arc<File>, Diagnostic> {
        self.read_beside(&self.neighbour.clone(), written, limit)
    }

    /// Reads the path `written`, relative to the file whose [`File::name`] is `neighbour`.
    pub fn read_beside(
        &mut self,
        neighbour: &str,
        written: &str,
        limit: Size,
    ) -> Result<Arc<File>, Diagnostic> {
        let path = self.resolve(Path::new(neighbour).parent().unwrap_or(Path::new("")), written)?;
        self.mention(neighbour, written, Used::Whole);
        let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if let Some(file) = self.read.get(&name) {
            check_size(file.bytes.len() as u64, written, limit)?;
            return Ok(Arc::clone(file));
        }
        let path = self.folder.join(path);
        let bytes =
            read_bounded(&path, written, limit, |size| self.allowance.spend(written, size))?;
        let shown_as = path.display().to_string();
        let file = Arc::new(File { name: name.clone(), shown_as, bytes });
        self.read.insert(name, Arc::clone(&file));
        Ok(file)
    }

    /// Reads a PEM file, of which only the certificates are used.
    pub(crate) fn read_certificates(&mut self, written: &str) -> Result<Arc<File>, Diagnostic> {
        let file = self.read(written, DOCUMENT_LIMIT)?;
        let used = Used::Certificates(certificates(&file.text().unwrap_or_default()));
        self.mention(&self.neighbour, written, used);
        Ok(file)
    }

    /// What has been read through these files or any clone, apart from the scenario itself.
    pub fn mentions(&self) -> Mentions {
        self.shared().clone()
    }

    fn mention(&self, neighbour: &str, written: &str, used: Used) {
        let base = Path::new(neighbour).parent().unwrap_or(Path::new(""));
        self.shared().insert(base.join(written.replace('\\', "/")), used);
    }

    fn shared(&self) -> MutexGuard<'_, Mentions> {
        self.mentions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every file read so far, by name.
    pub fn all(&self) -> impl Iterator<Item = &Arc<File>> {
        self.read.values()
    }

    /// The path without links or `..`: relative to the folder if it lies inside.
    fn resolve(&self, base: &Path, written: &str) -> Result<PathBuf, Diagnostic> {
        if written.contains(char::is_control) {
            return Err(codes::file_path(quoted(written)));
        }
        let outside = |fault: &str| codes::file_outside(quoted(written), fault);
        let portable = written.replace('\\', "/");
        let absolute = matches!(portable.as_bytes(), [b'/', ..] | [_, b':', b'/', ..]);
        if absolute && !self.allow_outside {
            return Err(outside("is an absolute path"));
        }
        let path = base.join(portable);
        let folder = self.folder.join(".").canonicalize().map_err(|e| unreadable(written, &e))?;
        match folder.join(&path).canonicalize() {
            Ok(real) => match real.strip_prefix(&folder) {
                Ok(inside) => return Ok(inside.to_owned()),
                Err(_) if self.allow_outside => return Ok(real),
                Err(_) => {}
            },
            Err(error) if self.allow_outside || !climbs_out(&path) => {
                return Err(unreadable(written, &error));
            }
            // The same refusal as for a file that exists, so that it tells nothing of what does.
            Err(_) => {}
        }
        Err(outside("lies outside the folder of the scenario or experiment"))
    }
}

/// Nothing but the certificates, since a PEM file may hold a private key as well.
pub(crate) fn certificates(pem: &str) -> String {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    const END: &str = "-----END CERTIFICATE-----";
    let bodies = pem.split(BEGIN).skip(1).filter_map(|block| block.split("-----").next());
    bodies.map(|body| format!("{BEGIN}{body}{END}\n")).collect()
}

fn climbs_out(path: &Path) -> bool {
    let step = |depth: usize, part| match part {
        Component::ParentDir => depth.checked_sub(1),
        Component::CurDir => Some(depth),
        _ => Some(depth + 1),
    };
    path.components().try_fold(0, step).is_none()
}

/// `admit` is told the size before anything is read.
fn read_bounded(
    path: &Path,
    written: &str,
    limit: Size,
    admit: impl FnOnce(u64) -> Result<(), Diagnostic>,
) -> Result<Vec<u8>, Diagnostic> {
    let failed = |error| unreadable(written, &error);
    // Asked before opening, since opening a FIFO waits for a writer.
    let metadata = fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a folder" } else { "a pipe, socket or device" };
        return Err(codes::file_not_regular(quoted(written), kind));
    }
    check_size(metadata.len(), written, limit)?;
    admit(metadata.len())?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let file = fs::File::open(path).map_err(failed)?;
    file.take(limit.0 + 1).read_to_end(&mut bytes).map_err(failed)?;
    check_size(bytes.len() as u64, written, limit)?;
    Ok(bytes)
}

/// Embedded data, a long run of hex digits, is one value however long, and so costs little to read.
pub(crate) fn check_document_size(bytes: &[u8], name: &str) -> Result<(), Diagnostic> {
    const SHORTEST_DATA: usize = 256;
    if bytes.len() as u64 <= DOCUMENT_LIMIT.0 {
        return Ok(());
    }
    check_size(bytes.len() as u64, name, EMBEDDED_LIMIT)?;
    let is_canonical = bytes.starts_with(br#"{"version":0,"name":""#);
    let limit = if is_canonical { CANONICAL_LIMIT } else { DOCUMENT_LIMIT };
    if bytes.len() as u64 <= limit.0 {
        return Ok(());
    }
    let mut length = 0;
    for run in bytes.split(|byte| !byte.is_ascii_hexdigit()) {
        length += if run.len() < SHORTEST_DATA { run.len() as u64 } else { 0 };
        check_size(length, name, limit)?;
        length += 1;
    }
    Ok(())
}

fn check_size(length: u64, name: &str, limit: Size) -> Result<(), Diagnostic> {
    if length <= limit.0 {
        return Ok(());
    }
    let message = format!("{} is larger than the limit of {} MiB", quoted(name), limit.0 >> 20);
    Err(Diagnostic::new("file.too-large", message))
}

fn unreadable(written: &str, error: &io::Error) -> Diagnostic {
    match error.kind() {
        io::ErrorKind::NotFound => codes::file_missing(quoted(written)),
        kind => codes::file_unreadable(quoted(written), kind),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `project/` holds `parts/a.csv`; `other.csv` lies beside it.
    fn project(allow_outside: bool) -> (tempfile::TempDir, Files) {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("project/parts")).unwrap();
        fs::write(root.path().join("project/parts/a.csv"), "abc").unwrap();
        fs::write(root.path().join("other.csv"), "other").unwrap();
        let files = Files::new(&root.path().join("project"), allow_outside);
        (root, files)
    }

    fn refusal(files: &mut Files, written: &str) -> String {
        files.read(written, DATA_LIMIT).unwrap_err().code
    }

    #[test]
    fn a_file_is_read_once_however_it_is_spelled() {
        let (root, mut files) = project(false);
        let first = files.read("parts\\a.csv", DATA_LIMIT).unwrap();
        fs::write(root.path().join("project/parts/a.csv"), "changed").unwrap();
        let second = files.read_beside("parts/b.yaml", "../parts/./a.csv", DATA_LIMIT).unwrap();
        assert_eq!((second.name.as_str(), &second), ("parts/a.csv", &first));
        assert_eq!(files.all().count(), 1);
        // FIPS 180-2, appendix B.1.
        assert!(first.sha256().starts_with("ba7816bf8f01cfea414140de5dae2223"));
    }

    #[test]
    fn paths_out_of_the_folder_need_leave() {
        let (root, mut files) = project(false);
        let absolute = root.path().join("other.csv");
        for path in ["../other.csv", "..\\absent.csv", "C:\\a.csv", absolute.to_str().unwrap()] {
            assert_eq!(refusal(&mut files, path), "file.outside", "{path}");
        }
        let (_root, mut files) = project(true);
        assert_eq!(files.read("../other.csv", DATA_LIMIT).unwrap().bytes, b"other");
    }

    #[cfg(unix)]
    #[test]
    fn links_out_and_pipes_are_refused() {
        let (root, mut files) = project(false);
        std::os::unix::fs::symlink("../other.csv", root.path().join("project/link")).unwrap();
        assert_eq!(refusal(&mut files, "link"), "file.outside");
        let pipe = root.path().join("project/pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        assert_eq!(refusal(&mut files, "pipe"), "file.not-regular");
        assert_eq!(Files::open(&pipe, false).unwrap_err().code, "file.not-regular");
    }

    #[test]
    fn other_refusals_name_their_cause() {
        let (_root, mut files) = project(false);
        assert_eq!(refusal(&mut files, "absent.csv"), "file.missing");
        assert_eq!(refusal(&mut files, "parts"), "file.not-regular");
        assert_eq!(refusal(&mut files, "parts\trace.csv"), "file.path");
        assert_eq!(files.read("parts/a.csv", Size(2)).unwrap_err().code, "file.too-large");
        assert!(files.read("parts/a.csv", Size(3)).is_ok());
    }

    #[test]
    fn text_follows_its_byte_order_mark() {
        for bytes in [&b"\xef\xbb\xbf\xc2\xb5s"[..], b"\xff\xfe\xb5\0s\0", b"\xfe\xff\0\xb5\0s"] {
            assert_eq!(File::new("a", bytes).text().unwrap(), "µs");
        }
        let latin1 = File::new("a", b"a: 1\nb: 5\xb5s").text().unwrap_err();
        assert_eq!(latin1.to_string(), "a:2:5: the file is not UTF-8 text");
        assert_eq!(File::new("a", b"a\0:\0").text().unwrap_err().code, "file.encoding");
    }
}
