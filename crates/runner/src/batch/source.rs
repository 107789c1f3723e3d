//! A file or bundled template that the caller named, read as far as is needed to tell what it is
//! and which parameters it has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, closest};
use wiretrial_format::budget::Budget;
use wiretrial_format::experiment::{
    BundledTemplate, Experiment, FileKind, TEMPLATES, declared_kind, kind_of,
};
use wiretrial_format::files::{File, Files};
use wiretrial_format::source::{Problems, Sources};
use wiretrial_format::tree::{Entry, Node, Value};
use wiretrial_format::{LoadOptions, Scenario, yaml};

use super::named::{Named, python_kind};
use crate::ScriptKind;

pub(crate) type Defaults = BTreeMap<String, Option<String>>;

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    Unusable(Vec<Diagnostic>),
    /// It is loaded for each run, since its params shape all of it.
    Scenario(Arc<File>),
    Experiment(Arc<File>, Result<Arc<Experiment>, Vec<Diagnostic>>),
    /// They can be served, but not run.
    Emulators(Arc<File>),
    /// Python, at that path.
    Script(ScriptKind, PathBuf),
}

/// A scenario that a program holds as text.
#[derive(Serialize, Deserialize)]
pub struct Unsaved {
    pub(crate) text: String,
    /// Where its paths start from.
    pub(super) base_dir: PathBuf,
}

impl Unsaved {
    /// Messages call it `name`.
    pub fn load(&self, name: &Path, options: &LoadOptions) -> Result<Scenario, Vec<Diagnostic>> {
        Scenario::from_text(&self.text, &name.to_string_lossy(), &self.base_dir, options)
    }

    pub fn is_saved_as(&self, path: &Path) -> bool {
        let saved = Files::open(path, false);
        saved
            .is_ok_and(|(_, file)| file.text().is_ok_and(|text| text.lines().eq(self.text.lines())))
    }

    pub(super) fn source(&self, name: &Path) -> Source {
        let file = File::new(&name.to_string_lossy(), self.text.as_str());
        Source { path: name.to_owned(), content: Content::Scenario(Arc::new(file)) }
    }
}

impl Source {
    /// A real file wins over a template of its name.
    pub fn read(path: &Path, allow_outside_files: bool) -> Self {
        let typed = path.to_string_lossy();
        let content = match BundledTemplate::find(&typed).filter(|_| !path.is_file()) {
            Some(template) => {
                let file = Arc::new(File::new(&typed, template.text));
                Content::Experiment(file, Ok(Arc::new(template.experiment())))
            }
            None => Content::read(path, allow_outside_files).unwrap_or_else(|mut problem| {
                let near = closest(&typed, TEMPLATES.iter().map(|template| template.name));
                let hint = near.map(|near| format!("did you mean the bundled template `{near}`?"));
                problem.help = hint.or(problem.help);
                Content::Unusable(vec![problem])
            }),
        };
        Self { path: path.to_owned(), content }
    }

    pub(super) fn of(named: Named, allow_outside_files: bool) -> Self {
        let (path, job) = match named {
            Named::File(path) => return Self::read(path, allow_outside_files),
            Named::Job(path) => (path, path.to_owned()),
            Named::Manifest(path) => (path, path.with_extension("py")),
        };
        let problem = [path, &job].into_iter().find_map(|it| Files::open(it, false).err());
        let content = match problem {
            Some(problem) => Content::Unusable(vec![problem]),
            None => Content::Script(ScriptKind::Job, job),
        };
        Self { path: path.to_owned(), content }
    }

    /// The names of its parameters, unless it is too broken to tell.
    pub(super) fn params(&self) -> Option<BTreeSet<String>> {
        Some(self.defaults()?.into_keys().collect())
    }

    /// The same, each with its default if that is plain text.
    pub(super) fn defaults(&self) -> Option<Defaults> {
        match &self.content {
            Content::Unusable(_) | Content::Emulators(_) | Content::Experiment(_, Err(_)) => None,
            // It takes any.
            Content::Script(..) => None,
            Content::Experiment(_, Ok(experiment)) => {
                Some(experiment.params().into_iter().map(|(name, it)| (name, Some(it))).collect())
            }
            Content::Scenario(file) => {
                let root = parse(file).ok()?;
                match root.get("params").map(|params| &params.value) {
                    Some(Value::Map(entries)) => {
                        let default =
                            |it: &Entry| (it.key.clone(), it.value.text().map(Into::into));
                        Some(entries.iter().map(default).collect())
                    }
                    None | Some(Value::Null) => Some(Defaults::new()),
                    Some(_) => None,
                }
            }
        }
    }
}

impl Content {
    fn read(path: &Path, allow_outside_files: bool) -> Result<Self, Diagnostic> {
        let (files, file) = Files::open(path, allow_outside_files)?;
        if let Some(kind) = python_kind(path, &file.bytes) {
            return Ok(Self::Script(kind, path.to_owned()));
        }
        let text = file.text()?;
        let declared = declared_kind(&text);
        match declared.unwrap_or_else(|| kind_of(&text)) {
            FileKind::Scenario if declared.is_some() => Ok(Self::Scenario(file.clone())),
            // Also any file whose syntax breaks before it says what it is.
            FileKind::Scenario => parse(&file).map(|_| Self::Scenario(file)),
            FileKind::Experiment => {
                let experiment = Experiment::from_file(&file, files).map(Arc::new);
                Ok(Self::Experiment(file, experiment))
            }
            FileKind::Emulators => Ok(Self::Emulators(file)),
        }
    }
}

fn parse(file: &File) -> Result<Node, Diagnostic> {
    yaml::parse(file, &mut Sources::default(), &mut Problems::default(), &mut Budget::default())
}
