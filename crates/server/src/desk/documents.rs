//! Opening, saving and exporting experiments.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use wiretrial_base::{Diagnostic, quoted};
use wiretrial_format::experiment::{BundledTemplate, Draft, Experiment, TEMPLATES};
use wiretrial_format::files::{File, Files};
use wiretrial_format::yaml::has_comments;
use wiretrial_runner::{Error, write_new};

use super::codes;
use super::folder::{check_revision, read};
use super::wire::{
    DocumentArguments, ExperimentJson, OpenDocument, OpenedDocument, ParseArguments, SaveDocument,
    Saved, TemplateEntry,
};
use crate::Workbench;
use crate::command::Nothing;
use crate::workbench::now_ms;

/// What is open until something is saved.
const FIRST_TEMPLATE: &str = "http-check";

impl Workbench {
    pub(super) fn working_file(&self) -> PathBuf {
        self.store.root().join("experiment.json")
    }

    pub(super) fn exports(&self) -> PathBuf {
        self.store.root().join("exports")
    }

    /// A submitted document, which reads files as if it were at `path` in the served folder.
    pub(crate) fn draft(&self, document: &Json, path: Option<&str>) -> Result<Draft, Error> {
        Draft::from_json(document, self.files_beside(path)?).map_err(|it| self.unplaced(it).into())
    }

    /// A submitted file, which messages call `name`.
    pub(crate) fn experiment_in(
        &self,
        text: String,
        name: Option<&str>,
    ) -> Result<Experiment, Error> {
        let file = File::new(name.unwrap_or("the text"), text);
        Experiment::from_file(&file, self.files_beside(None)?).map_err(|it| self.masked(it).into())
    }

    /// A [draft](Self::draft) whose structure is sound. `document` is JSON, parsed or not.
    pub(crate) fn experiment_of(
        &self,
        document: &impl Display,
        path: Option<&str>,
    ) -> Result<Experiment, Error> {
        let file = File::new("experiment.json", format!("{document:#}"));
        Experiment::from_file(&file, self.files_beside(path)?)
            .map_err(|it| self.unplaced(it).into())
    }

    pub(crate) fn experiment_load(&self, _: Nothing) -> Result<ExperimentJson, Error> {
        Ok(self.document_open(OpenDocument { path: None })?.document)
    }

    pub(crate) fn document_open(&self, asked: OpenDocument) -> Result<OpenedDocument, Error> {
        let path = self.file_or_working(asked.path.as_deref())?;
        let kept_at = path.display().to_string();
        let Some(file) = read(&path)? else {
            let first = BundledTemplate::find(FIRST_TEMPLATE).filter(|_| asked.path.is_none());
            let absent = || codes::file_absent(quoted(&asked.path.unwrap_or_default()));
            let document = ExperimentJson(first.ok_or_else(absent)?.experiment().to_json());
            return Ok(OpenedDocument { document, revision: None, kept_at, drops_comments: false });
        };
        let draft = stored_draft(&file).map_err(|it| self.masked(name_file(it, &path)))?;
        Ok(OpenedDocument {
            document: ExperimentJson(draft.into_portable_json()),
            revision: Some(file.sha256()),
            kept_at,
            drops_comments: !file.name.ends_with(".json") && has_comments(&file.text()?),
        })
    }

    pub(crate) fn experiment_parse(&self, asked: ParseArguments) -> Result<ExperimentJson, Error> {
        let file = File::new("the file", asked.text);
        let draft = Draft::from_file(&file, self.files_beside(None)?);
        let draft = draft.map_err(|problems| self.masked(problems))?;
        // One that could not be saved must not replace the open one.
        draft.to_text("experiment.json")?;
        Ok(ExperimentJson(draft.into_portable_json()))
    }

    pub(crate) fn experiment_save(&self, asked: DocumentArguments) -> Result<String, Error> {
        Ok(self.save_draft(&asked.document, None, |_, _| Ok(()))?.kept_at)
    }

    pub(crate) fn document_save(&self, asked: SaveDocument) -> Result<Saved, Error> {
        self.save_draft(&asked.document, asked.path.as_deref(), |path, stored| {
            // The working experiment is one file to all, so a first save may be stale too.
            let unnamed = asked.path.is_none().then_some("");
            check_revision(path, stored, asked.revision.as_deref().or(unnamed))
        })
    }

    fn save_draft(
        &self,
        document: &ExperimentJson,
        path: Option<&str>,
        may_replace: impl FnOnce(&Path, Option<&File>) -> Result<(), Diagnostic>,
    ) -> Result<Saved, Error> {
        let file = self.file_or_working(path)?;
        let name = path.unwrap_or("experiment.json");
        let text = self.draft(&document.0, path)?.to_text(name)?;
        if path.is_none() {
            self.store.create()?;
        }
        self.save(&file, |stored| {
            let kept = |problems| {
                let cause = self.masked(problems).into_iter().next().map(|it| it.message);
                codes::file_kept(file.display(), cause.unwrap_or_default())
            };
            // An unchanged document leaves its file, and so its comments and layout, alone.
            if let Some(stored) = stored
                && stored_draft(stored).map_err(kept)?.to_text(name).is_ok_and(|it| it == text)
            {
                return Ok(None);
            }
            may_replace(&file, stored)?;
            Ok(Some(text))
        })
    }

    pub(crate) fn experiment_export(&self, asked: DocumentArguments) -> Result<String, Error> {
        let text = self.draft(&asked.document.0, None)?.to_text("experiment.json")?;
        self.store.create()?;
        let stem = format!("experiment-{}", now_ms());
        let path =
            write_new(&self.exports(), &stem, ".json", |out| out.write_all(text.as_bytes()))?;
        Ok(path.display().to_string())
    }

    pub(crate) fn experiment_templates(&self, _: Nothing) -> Result<Vec<TemplateEntry>, Error> {
        let entry = |template: &BundledTemplate| {
            let experiment = template.experiment();
            TemplateEntry {
                name: template.name,
                title: experiment.name().to_owned(),
                description: template.description,
                self_contained: template.is_self_contained,
                document: ExperimentJson(experiment.to_json()),
            }
        };
        Ok(TEMPLATES.iter().map(entry).collect())
    }

    fn file_or_working(&self, path: Option<&str>) -> Result<PathBuf, Diagnostic> {
        path.map_or_else(|| Ok(self.working_file()), |path| self.served_file(path))
    }
}

/// It is not planned, and so reads no other file.
fn stored_draft(file: &File) -> Result<Draft, Vec<Diagnostic>> {
    Draft::from_file(file, Files::new(Path::new(""), false))
}

fn name_file(mut problems: Vec<Diagnostic>, path: &Path) -> Vec<Diagnostic> {
    for problem in &mut problems {
        problem.message = format!("cannot open {}: {}", path.display(), problem.message);
        problem.params.insert("path".to_owned(), path.display().to_string());
    }
    problems
}
