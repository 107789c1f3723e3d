//! Where the values of secrets come from: the environment, a folder, and the user's own file.

mod problems;
mod scenario;
mod user_file;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use wiretrial_base::{Diagnostic, Place, quoted};
use wiretrial_expr::{Secrets, is_identifier};
use wiretrial_format::files::File;

pub use self::problems::problem_masker;
pub(crate) use self::scenario::headers_of;
pub use self::user_file::UserSecrets;
use crate::store::entries;
use crate::{Error, codes};

const DEFAULT_FOLDER: &str = "/run/secrets/wiretrial";
const VARIABLE_PREFIX: &str = "WIRETRIAL_SECRET_";
const LONGEST_NAME: usize = 128;
const LARGEST_VALUE: usize = 16 << 10;

/// The secrets of one command or request. Each is read once, when it is first needed.
#[derive(Clone, Default)]
pub struct Keyring {
    /// Unlike the default one, a folder that was named must exist.
    folder: Option<PathBuf>,
    /// None is missed, since others use their own.
    is_only_for_masking: bool,
    values: BTreeMap<String, String>,
    secrets: OnceCell<Arc<Secrets>>,
}

impl Keyring {
    /// Without `folder`, that is `WIRETRIAL_SECRETS_DIR`, else `/run/secrets/wiretrial`.
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder: folder.or_else(|| path_in("WIRETRIAL_SECRETS_DIR")), ..Self::default() }
    }

    pub(crate) fn only_for_masking(self, is_only_for_masking: bool) -> Self {
        Self { is_only_for_masking, ..self }
    }

    /// Reads those that a plan uses, and names all that are missing.
    pub fn require(&mut self, uses: &[(String, Place)]) -> Result<(), Error> {
        let mut problems = Vec::new();
        for (name, place) in uses {
            match self.fetch(name) {
                Ok(true) => {}
                _ if self.is_only_for_masking => {}
                Ok(false) => {
                    problems.push(place.blame(codes::secret_missing(name, self.folder().display())))
                }
                Err(Error::Invalid(found)) => {
                    problems.extend(found.into_iter().map(|problem| place.blame(problem)))
                }
                Err(error) => return Err(error),
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
    }

    /// Reads those that `text` seems to name. A document that has no plan cannot tell which it
    /// uses, yet its problems may quote a parameter that holds one.
    pub(crate) fn learn_from(&mut self, text: &str) {
        for rest in text.split("secret.").skip(1) {
            let mut words = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            self.fetch(words.next().unwrap_or_default()).ok();
        }
    }

    /// Reads those that are set as variables, which a script inherits and may print.
    pub(crate) fn learn_from_environment(&mut self) {
        for (variable, _) in env::vars_os() {
            if let Some(name) = variable.to_str().and_then(|it| it.strip_prefix(VARIABLE_PREFIX)) {
                self.fetch(name).ok();
            }
        }
    }

    /// Reads all that can be listed: the variables, the folder's files and the user's own.
    pub fn learn_all(&mut self) {
        self.learn_from_environment();
        let files = entries(self.folder()).filter_map(|it| Some(it.file_name()?.to_str()?.into()));
        let stored = UserSecrets::locate().and_then(|file| file.names()).unwrap_or_default();
        for name in files.chain(stored) {
            self.fetch(&name).ok();
        }
    }

    /// Of those that were read, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// All that were read, so that what one file keeps secret is masked in the output of another.
    pub fn secrets(&self) -> &Arc<Secrets> {
        self.secrets.get_or_init(|| Arc::new(Secrets::new(self.values.clone())))
    }

    /// Whether it is set.
    pub fn fetch(&mut self, name: &str) -> Result<bool, Error> {
        if !self.values.contains_key(name) {
            let Some(value) = self.look_up(name)? else { return Ok(false) };
            self.values.insert(name.to_owned(), value);
            self.secrets.take();
        }
        Ok(true)
    }

    fn look_up(&self, name: &str) -> Result<Option<String>, Error> {
        check_secret_name(name)?;
        let variable = env::var_os(format!("{VARIABLE_PREFIX}{name}")).unwrap_or_default();
        let mut value = value_of(name, variable.into_encoded_bytes())?;
        if value.is_none() {
            value = self.in_folder(name)?;
        }
        match (value, UserSecrets::locate()) {
            (None, Ok(file)) => file.get(name),
            (value, _) => Ok(value),
        }
    }

    fn in_folder(&self, name: &str) -> Result<Option<String>, Error> {
        if let Some(folder) = self.folder.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(codes::secret_store(folder.display(), "there is no such folder").into());
        }
        let path = self.folder().join(name);
        // Asked before opening, since opening a FIFO waits for a writer.
        let is_file = fs::metadata(&path).map(|metadata| metadata.is_file());
        let read = |is_file| match is_file {
            true => read_bounded(fs::File::open(&path)?),
            false => Err(io::Error::other("it is not a file")),
        };
        match is_file.and_then(read) {
            Ok(bytes) => Ok(value_of(name, bytes)?),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(unusable(&path, error)),
        }
    }

    fn folder(&self) -> &Path {
        self.folder.as_deref().unwrap_or(Path::new(DEFAULT_FOLDER))
    }
}

/// Names and values, with the values masked.
pub(crate) fn masked<'a, Pairs: FromIterator<(String, String)>>(
    pairs: impl IntoIterator<Item = (&'a String, &'a String)>,
    secrets: &Secrets,
) -> Pairs {
    pairs.into_iter().map(|(name, value)| (name.clone(), secrets.mask(value).into())).collect()
}

/// The path in an environment variable, unless that is unset or empty.
fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Refuses what cannot name a secret.
pub fn check_secret_name(name: &str) -> Result<(), Diagnostic> {
    if is_identifier(name) && name.len() <= LONGEST_NAME {
        return Ok(());
    }
    // Someone who typed `NAME=value` must not see the value again.
    let shown = name.split_once('=').map_or(name.to_owned(), |(name, _)| format!("{name}=…"));
    Err(codes::secret_name_invalid(quoted(&shown)))
}

/// Enough to tell a value that is too large, in any encoding.
fn read_bounded(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(4 * LARGEST_VALUE as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text without the line break at its end, and a single line without the blank ones after it.
/// An empty secret is not set.
fn value_of(name: &str, bytes: Vec<u8>) -> Result<Option<String>, Diagnostic> {
    let too_large = || codes::secret_too_large(name, LARGEST_VALUE);
    if bytes.len() >= 4 * LARGEST_VALUE {
        return Err(too_large());
    }
    let file = File::new(name, bytes);
    // The file's own error would quote it.
    let text = file.text().map_err(|_| codes::secret_not_text(name))?;
    let value = match text.split_once(['\r', '\n']) {
        Some((line, rest)) if rest.trim().is_empty() => line,
        _ => text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text),
    };
    if value.len() > LARGEST_VALUE {
        return Err(too_large());
    }
    Ok((!value.is_empty()).then(|| value.to_owned()))
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Machine(codes::secret_store(path.display(), cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_as_people_save_it() {
        let read = |bytes: &[u8]| value_of("A", bytes.to_vec()).map_err(|problem| problem.code);
        for saved in [&b" k"[..], b" k\n", b"\xef\xbb\xbf k\r\n", b"\xff\xfe \0k\0\r\0\n\0"] {
            assert_eq!(read(saved), Ok(Some(" k".to_owned())));
        }
        for ending in ["\r", "\n\n\n", "\r\n\r\n", "\n  \n"] {
            assert_eq!(read(format!("k {ending}").as_bytes()), Ok(Some("k ".to_owned())));
        }
        assert_eq!(read(b"a\nb\n\n"), Ok(Some("a\nb\n".to_owned())));
        assert_eq!(read(b"\r\n"), Ok(None));
        assert_eq!(read(b"caf\xe9"), Err("secret.not_text".to_owned()));
        let largest = "x".repeat(16 * 1024);
        assert_eq!(read(format!("{largest}\n").as_bytes()), Ok(Some(largest.clone())));
        assert_eq!(read(format!("{largest}x").as_bytes()), Err("secret.too_large".to_owned()));
    }
}
