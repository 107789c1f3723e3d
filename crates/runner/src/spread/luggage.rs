//! The files that a worker needs for a scenario or an experiment.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use wiretrial_base::{Diagnostic, Size};
use wiretrial_expr::Secrets;
use wiretrial_format::files::{Mentions, Used};
use wiretrial_format::plan::Program;

use super::codes;
use crate::Error;
use crate::store::{entries, unreadable};

/// Of all files together, which the caller and each worker hold in memory.
const LIMIT: Size = Size(512 << 20);

/// By their paths from the working folder.
#[derive(Default)]
pub(crate) struct Luggage {
    files: BTreeMap<PathBuf, Used>,
    /// Those that must be there even without a file.
    pub folders: BTreeSet<PathBuf>,
}

#[derive(Serialize)]
pub(super) struct Piece {
    path: PathBuf,
    /// What is sent in place of its content.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

impl Luggage {
    pub(crate) fn add(&mut self, path: &Path) {
        self.files.entry(path.to_owned()).or_insert(Used::Whole);
    }

    /// A file that is named by an absolute path is each machine's own.
    pub(crate) fn add_mentions(&mut self, folder: &Path, mentions: Mentions) {
        let relative = mentions.into_iter().filter(|(path, _)| path.is_relative());
        self.files.extend(relative.map(|(path, used)| (folder.join(path), used)));
    }

    /// What a word of its command or of its `env` names below `folder`, in which it runs.
    pub(crate) fn add_program(&mut self, folder: &Path, program: &Program) {
        let texts = program.run.iter().chain(program.env.iter().map(|(_, value)| value));
        let is_between = |it: char| it.is_whitespace() || "=:;,'\"<>|&()".contains(it);
        let words = texts.flat_map(|text| text.split(is_between).chain([text.as_str()]));
        for path in words.map(Path::new) {
            let is_name = |part: &Component| matches!(part, Component::Normal(_));
            let mut parts = path.components().filter(|part| *part != Component::CurDir).peekable();
            if parts.peek().is_some() && parts.all(|part| is_name(&part)) {
                self.add_tree(&folder.join(path));
            }
        }
    }

    /// Without what is hidden in a folder, such as `.env`, and without links to further folders.
    fn add_tree(&mut self, path: &Path) {
        if path.is_file() {
            return self.add(path);
        }
        let is_hidden =
            |path: &Path| path.file_name().is_some_and(|it| it.as_encoded_bytes()[0] == b'.');
        let inside = entries(path).filter(|it| !(is_hidden(it) || it.is_symlink() && it.is_dir()));
        inside.for_each(|it| self.add_tree(&it));
    }

    /// Refuses what is too large, and a file that holds one of `secrets`.
    pub(super) fn checked(self, secrets: &Secrets) -> Result<Vec<Piece>, Error> {
        let (mut total, mut pieces) = (0, Vec::new());
        for (path, used) in self.files {
            let cannot = |error| unreadable(&path, error);
            total += fs::metadata(&path).map_err(cannot)?.len();
            if total > LIMIT.0 {
                return Err(codes::spread_too_large(path.display(), LIMIT.0 >> 20).into());
            }
            let text = match used {
                Used::Certificates(text) => Some(text),
                Used::Whole if secrets.is_empty() => None,
                Used::Whole => {
                    let bytes = fs::read(&path).map_err(cannot)?;
                    free_of(secrets, &String::from_utf8_lossy(&bytes), &path.display())?;
                    None
                }
            };
            pieces.push(Piece { path, text });
        }
        Ok(pieces)
    }
}

pub(super) fn free_of(
    secrets: &Secrets,
    text: &str,
    place: &dyn std::fmt::Display,
) -> Result<(), Diagnostic> {
    if secrets.mask(text) == text { Ok(()) } else { Err(codes::spread_secret(place)) }
}
