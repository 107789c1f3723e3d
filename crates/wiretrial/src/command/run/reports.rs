//! What `run` writes for other tools: JUnit XML, reports, and annotations for GitHub Actions.

use std::path::{Path, PathBuf, is_separator};

use wiretrial_base::Diagnostic;
use wiretrial_record::experiment::Timeline;
use wiretrial_record::tree::Node;
use wiretrial_report::github;
use wiretrial_runner::{Entry, Error, StoredReport, Turn, check_writable, write_atomically};

use crate::command::report::{self, Format};
use crate::console::Console;

pub(super) struct Reports<'a> {
    junit: Option<&'a Path>,
    trees: Vec<Node>,
    report: Option<Target<'a>>,
    is_on_github: bool,
}

enum Target<'a> {
    File(&'a Path, Format),
    /// Its files are numbered with so many digits.
    Folder(&'a Path, usize),
}

impl<'a> Reports<'a> {
    pub(super) fn new(
        junit: Option<&'a Path>,
        report: Option<&'a Path>,
        entries: u64,
    ) -> Result<Self, Diagnostic> {
        Ok(Self {
            junit,
            trees: Vec::new(),
            report: report.map(|path| Target::new(path, entries)).transpose()?,
            is_on_github: std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true"),
        })
    }

    /// So that no run is made for a report that cannot be kept.
    pub(super) fn check_writable(&self) -> Result<(), Error> {
        let report = match self.report {
            Some(Target::File(path, _)) => Some(path),
            _ => None,
        };
        self.junit.into_iter().chain(report).try_for_each(check_writable)
    }

    pub(super) fn needs_timeline(&self) -> bool {
        self.junit.is_some()
    }

    pub(super) fn add(
        &mut self,
        entry: &Entry,
        turn: &Turn,
        timeline: &Timeline,
        console: &Console,
    ) -> Result<(), Error> {
        if self.is_on_github && !console.json && !turn.passed() {
            console.emit(&github::annotations(&entry.to_string(), &tree(entry, turn, timeline)));
        }
        self.trees.extend(self.junit.map(|_| tree(entry, turn, timeline)));
        let Some((path, format)) = self.report.as_ref().map(|target| target.for_entry(entry))
        else {
            return Ok(());
        };
        let text = match turn {
            Turn::Refused(_) | Turn::NotStarted(_) => return Ok(()),
            Turn::Kept(kept) => format.render(&kept.record)?,
            Turn::Ended(ended) => {
                let Some(kept) = ended.report_path() else { return Ok(()) };
                let report = StoredReport { path: kept.to_owned() };
                return write_atomically(&path, format.render_report(&report)?);
            }
        };
        write_atomically(&path, text.as_bytes())
    }

    pub(super) fn finish(&self) -> Result<(), Error> {
        let write = |path| write_atomically(path, report::junit(&self.trees)?.as_bytes());
        self.junit.map_or(Ok(()), write)
    }
}

impl<'a> Target<'a> {
    fn new(path: &'a Path, entries: u64) -> Result<Self, Diagnostic> {
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with(is_separator);
        let refuse = |fault: &str, help: &str| {
            Err(Diagnostic::new("option.report", format!("{} {fault}", path.display()))
                .with_help(help))
        };
        match (Format::of_file(path).filter(|_| !is_folder), entries > 1) {
            (Some(format), false) => Ok(Self::File(path, format)),
            (None, false) if !is_folder => refuse(
                "does not say which kind of report to write",
                "end its name in .html, .md, .xml or .json",
            ),
            (None, _) if !path.is_file() => {
                Ok(Self::Folder(path, entries.to_string().len().max(2)))
            }
            _ => refuse(
                &format!("is one file, and there are {entries} results"),
                "name a folder, or use `--junit`",
            ),
        }
    }

    fn for_entry(&self, entry: &Entry) -> (PathBuf, Format) {
        match *self {
            Self::File(path, format) => (path.to_owned(), format),
            Self::Folder(folder, digits) => {
                let stem = entry.file.file_stem().unwrap_or_default().display();
                (folder.join(format!("{:0digits$}-{stem}.json", entry.number)), Format::Json)
            }
        }
    }
}

fn tree(entry: &Entry, turn: &Turn, timeline: &Timeline) -> Node {
    let file = entry.file.display().to_string();
    let mut tree = match turn {
        Turn::Refused(error) => Node::errored(file, error.diagnostics().to_vec()),
        Turn::NotStarted(reason) => Node::skipped(file, reason),
        Turn::Kept(kept) => report::tree(&kept.record),
        Turn::Ended(ended) => {
            let mut tree = Node::of_experiment(&ended.record, timeline);
            let path = ended.report_path().map(|path| path.display().to_string());
            tree.properties.extend(path.map(|path| ("report".to_owned(), path)));
            tree
        }
    };
    let values = entry.matrix.iter().map(|(name, value)| (format!("param.{name}"), value.clone()));
    tree.properties.extend(values);
    tree.variant = entry.variant();
    tree
}
