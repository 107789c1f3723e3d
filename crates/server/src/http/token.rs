//! The one secret that grants everything.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use subtle::ConstantTimeEq;
use wiretrial_base::Diagnostic;
use wiretrial_runner::{Error, Store, write_privately};

use super::codes::{token_invalid, token_unreadable};

const SHORTEST: usize = 24;
/// A file that never ends, such as a device, is read no further.
const MOST_READ: u64 = 4096;

pub struct Token(String);

impl Token {
    /// `source` says where `text` is from.
    pub fn new(text: &str, source: &str) -> Result<Self, Diagnostic> {
        let text = text.trim_start_matches('\u{feff}').trim();
        match text.len() >= SHORTEST && text.bytes().all(|byte| byte.is_ascii_graphic()) {
            true => Ok(Self(text.to_owned())),
            false => Err(token_invalid(source, SHORTEST)),
        }
    }

    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let text = File::open(path).and_then(|file| io::read_to_string(file.take(MOST_READ)));
        let text = text.map_err(|error| token_unreadable(path.display(), error))?;
        Self::new(&text, &format!("what {} holds", path.display()))
    }

    /// The one in the data folder. It is made anew unless it is there and its owner's alone: one
    /// that came with a clone of a project is known to others.
    pub fn kept_in(store: &Store) -> Result<Self, Error> {
        let path = store.create()?.join("token");
        if path.symlink_metadata().is_ok_and(|file| is_private(&file)) {
            return Ok(Self::read(&path)?);
        }
        let token = Self::draw().and_then(|token| {
            write_privately(&path, format!("{}\n", token.0).as_bytes()).map(|()| token)
        });
        token.map_err(Error::writing(&path))
    }

    pub(super) fn draw() -> io::Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(hex::encode(bytes)))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// The time that it takes does not tell how much of `guess` is right.
    pub(super) fn is(&self, guess: &str) -> bool {
        self.0.as_bytes().ct_eq(guess.trim().as_bytes()).into()
    }
}

fn is_private(file: &fs::Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(file) & 0o077 != 0 {
        return false;
    }
    file.is_file()
}
