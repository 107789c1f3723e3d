//! What `run` writes for other tools: JUnit XML, reports, and annotations for GitHub Actions.

use std::path::{Path, PathBuf, is_separator};

use wiretrial_base::Diagnostic;
use wiretrial_record::experiment::Timeline;
use wiretrial_record::tree::Node;
use wiretrial_report::github;
use wiretrial_runner::{
    Contents, Entry, Error, Store, StoredReport, Turn, check_writable, write_atomically,
};

use super::OutputFlags;
use super::singles::Singles;
use super::trees::{self, Trees};
use crate::command::report::{Format, no_format, no_table};
use crate::console::Console;

pub(super) struct Reports<'a> {
    junit: Option<&'a Path>,
    csv: Option<&'a Path>,
    singles: Singles<'a>,
    trees: Trees,
    store: &'a Store,
    ends_in_tree: bool,
    report: Option<Target<'a>>,
    is_on_github: bool,
}

enum Target<'a> {
    /// The report of the only result.
    File(&'a Path, Format),
    /// One report of all the trees.
    Whole(&'a Path, Format),
    /// Its files are numbered with so many digits.
    Folder(&'a Path, usize),
}

impl<'a> Reports<'a> {
    pub(super) fn new(
        output: &'a OutputFlags,
        store: &'a Store,
        contents: Contents,
        ends_in_tree: bool,
    ) -> Result<Self, Diagnostic> {
        let (junit, report) = (output.junit.as_deref(), output.report.as_deref());
        let (mut csv, mut report, mut tables) = (output.csv.as_deref(), report, Vec::new());
        if contents.is_one_matrix {
            tables.extend(csv.take());
            tables.extend(report.take_if(|path| Format::of_file(path) == Some(Format::Csv)));
        }
        let report =
            report.map(|path| Target::new(path, contents.entries, ends_in_tree)).transpose()?;
        let is_one_table = contents.entries == 1 && (contents.has_sets || contents.has_scenarios);
        let wants_table = csv.is_some() || matches!(report, Some(Target::File(_, Format::Csv)));
        if wants_table && contents.is_valid && !is_one_table {
            return Err(no_table());
        }
        let is_junit = junit.is_some() || matches!(report, Some(Target::Whole(_, Format::Junit)));
        Ok(Self {
            junit,
            csv,
            singles: Singles::new(tables),
            trees: Trees::new(is_junit),
            store,
            ends_in_tree,
            report,
            is_on_github: is_on_github(),
        })
    }

    /// So that no run is made for a report that cannot be kept.
    pub(super) fn check_writable(&self) -> Result<(), Error> {
        let report = match self.report {
            Some(Target::File(path, _) | Target::Whole(path, _)) => Some(path),
            _ => None,
        };
        let tables = self.csv.into_iter().chain(self.singles.files());
        self.junit.into_iter().chain(tables).chain(report).try_for_each(check_writable)
    }

    /// Whether the command's own output ends with the tree.
    pub(super) fn ends_in_tree(&self) -> bool {
        self.ends_in_tree
    }

    pub(super) fn needs_timeline(&self) -> bool {
        self.junit.is_some() || self.sums_up()
    }

    fn sums_up(&self) -> bool {
        self.ends_in_tree || matches!(self.report, Some(Target::Whole(..)))
    }

    pub(super) fn trees(&self) -> &[Node] {
        &self.trees.all
    }

    /// One that another follows.
    pub(super) fn add_attempt(&mut self, entry: &Entry, turn: &Turn, timeline: &Timeline) {
        self.trees.add_attempt(trees::of_turn(entry, turn, timeline, true));
    }

    /// The last attempt at `entry`, and why there is no other.
    pub(super) fn add(
        &mut self,
        entry: &Entry,
        (turn, remark): (&Turn, Option<String>),
        timeline: &Timeline,
        console: &Console,
    ) -> Result<(), Error> {
        let is_annotated = self.is_on_github && !console.json && !turn.passed();
        if is_annotated || self.needs_timeline() {
            let mut tree = self.trees.join(trees::of_turn(entry, turn, timeline, self.sums_up()));
            tree.reason = tree.reason.into_iter().chain(remark).reduce(|a, b| format!("{a}; {b}"));
            if is_annotated {
                console.emit(&github::annotations(&entry.to_string(), &tree));
            }
            self.trees.add(tree);
        }
        self.singles.add(entry, turn);
        if let (Some(path), Turn::Kept(kept)) = (self.csv, turn) {
            write_atomically(path, Format::Csv.render(&kept.record)?.as_bytes())?;
        }
        let Some((path, format)) = self.report.as_ref().and_then(|target| target.for_entry(entry))
        else {
            return Ok(());
        };
        let text = match turn {
            Turn::Refused(_) | Turn::NotStarted(_) | Turn::CalledOff(_) => return Ok(()),
            Turn::Kept(kept) => format.render(&kept.record)?,
            Turn::Scripted(ran) => format.render_script(&ran.record, self.store)?,
            Turn::Ended(ended) => {
                let Some(kept) = ended.report_path() else { return Ok(()) };
                let report = StoredReport { path: kept.to_owned() };
                return write_atomically(&path, format.render_report(&report)?);
            }
        };
        write_atomically(&path, text.as_bytes())
    }

    pub(super) fn finish(&mut self, fails_on_flaky: bool) -> Result<(), Error> {
        if fails_on_flaky {
            self.trees.all.iter_mut().for_each(Node::fail_flaky);
        }
        let write = |path, format: Format| {
            write_atomically(path, format.render_all(self.trees(), self.store)?.as_bytes())
        };
        let junit = self.junit.map_or(Ok(()), |path| write(path, Format::Junit));
        let junit = junit.and(self.singles.write());
        match self.report {
            Some(Target::Whole(path, format)) => junit.and(write(path, format)),
            _ => junit,
        }
    }
}

pub(crate) fn is_on_github() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

impl<'a> Target<'a> {
    fn new(path: &'a Path, entries: u64, ends_in_tree: bool) -> Result<Self, Diagnostic> {
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with(is_separator);
        match (Format::of_file(path).filter(|_| !is_folder), entries > 1) {
            (Some(format), _) if ends_in_tree && !matches!(format, Format::Svg | Format::Csv) => {
                Ok(Self::Whole(path, format))
            }
            (Some(format @ (Format::Html | Format::Md | Format::Junit)), true) => {
                Ok(Self::Whole(path, format))
            }
            (Some(format), false) => Ok(Self::File(path, format)),
            (None, false) if !is_folder => Err(no_format(path)),
            (None, _) if !path.is_file() => {
                Ok(Self::Folder(path, entries.to_string().len().max(2)))
            }
            _ => {
                let message =
                    format!("{} is one file, and there are {entries} results", path.display());
                Err(Diagnostic::new("option.report", message)
                    .with_help("name a folder, or a file that ends in .html, .md or .xml"))
            }
        }
    }

    fn for_entry(&self, entry: &Entry) -> Option<(PathBuf, Format)> {
        match *self {
            Self::File(path, format) => Some((path.to_owned(), format)),
            Self::Whole(..) => None,
            Self::Folder(folder, digits) => {
                let stem = entry.file.file_stem().unwrap_or_default().display();
                Some((folder.join(format!("{:0digits$}-{stem}.json", entry.number)), Format::Json))
            }
        }
    }
}
