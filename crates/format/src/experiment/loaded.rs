//! An experiment that can be opened and saved, though perhaps not yet run.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value as Json;
use wiretrial_base::Diagnostic;
use wiretrial_expr::Params;

use super::document::Document;
use super::plan::ExperimentPlan;
use super::planner::Gaps;
use super::reading::Reading;
use super::structure::{self, Link};
use super::{planner, text};
use crate::files::{File, Files, Mentions};
use crate::findings::Findings;
use crate::section::Written;
use crate::source::Sources;
use crate::tree::Node;

/// What the caller of a run chooses.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// Instead of the document's active profile. Empty text means none.
    pub profile: Option<String>,
    /// Values for parameters, which win over the profile's.
    pub overrides: Params,
}

/// The first reason why a profile would not run.
#[derive(Clone, Debug)]
pub struct ProfileIssue {
    pub profile: String,
    pub error: Diagnostic,
}

/// A document whose structure is sound, migrated to the current version.
#[derive(Clone, Debug)]
pub struct Experiment {
    document: Document,
    links: Vec<Link>,
    reading: Reading,
    files: Files,
}

impl Experiment {
    /// Loads the file at `path`, or gives the problems of its structure in file order.
    /// `allow_outside_files` lets it name files outside its folder.
    pub fn load(path: &Path, allow_outside_files: bool) -> Result<Self, Vec<Diagnostic>> {
        let (files, file) = text::open(path, allow_outside_files)?;
        Self::from_file(&file, files)
    }

    /// Loads `text` as if it were the file `name` in the folder `base_dir`.
    pub fn from_text(
        text: &str,
        name: &str,
        base_dir: &Path,
        allow_outside_files: bool,
    ) -> Result<Self, Vec<Diagnostic>> {
        Self::from_file(&File::new(name, text), Files::new(base_dir, allow_outside_files))
    }

    /// Loads a file that has been read. The files that it names are found through `files`.
    pub fn from_file(file: &File, files: Files) -> Result<Self, Vec<Diagnostic>> {
        let (root, sources) = text::parse(file)?;
        Self::from_tree(root, sources, files)
    }

    /// Loads `root`, which may be a part of another document in `sources`.
    pub fn from_tree(
        root: Node,
        sources: Arc<Sources>,
        files: Files,
    ) -> Result<Self, Vec<Diagnostic>> {
        let (reading, (document, links)) = Reading::of(root, sources, structure::read)?;
        Ok(Self { document, links, reading, files })
    }

    pub fn name(&self) -> &str {
        self.document.name.given()
    }

    /// The files that its plans so far have needed.
    pub fn mentions(&self) -> Mentions {
        self.files.mentions()
    }

    /// Every parameter with its default, in file order.
    pub fn params(&self) -> Params {
        self.document.defaults()
    }

    /// The names of the profiles, in file order.
    pub fn profiles(&self) -> impl Iterator<Item = &str> {
        self.document.profiles.items().map(|profile| profile.trimmed_name())
    }

    /// The document in the current version, with its defaults and edges written out.
    pub fn to_json(&self) -> Json {
        self.document.write()
    }

    /// [`Self::to_json`] as a file, unless that would be too large to load again.
    pub fn to_text(&self) -> Result<String, Diagnostic> {
        let text = format!("{:#}\n", self.to_json());
        text::check_size(text.len()).map(|()| text)
    }

    /// The plan, or all the problems of the first stage that has any, in file order.
    pub fn plan(&self, choices: &Choices) -> Result<Arc<ExperimentPlan>, Vec<Diagnostic>> {
        self.reading.plan(|sources, findings| {
            self.plan_with(choices, Gaps::EndChecks, sources, findings).map(Arc::new)
        })
    }

    /// Its nodes, whatever their graph is like, and the variables that they read.
    pub(super) fn plan_unwired(
        &self,
    ) -> Result<(ExperimentPlan, IndexSet<String>), Vec<Diagnostic>> {
        self.reading.plan(|sources, findings| {
            planner::plan_unwired(&self.document, sources, self.files.clone(), findings)
        })
    }

    /// The problems of every stage, though one may follow from another.
    pub(super) fn all_problems(&self, choices: &Choices) -> Vec<Diagnostic> {
        self.reading.all_problems(|sources, findings| {
            self.plan_with(choices, Gaps::AreSteppedOver, sources, findings);
        })
    }

    fn plan_with(
        &self,
        choices: &Choices,
        gaps: Gaps,
        sources: &Sources,
        findings: &mut Findings,
    ) -> Option<ExperimentPlan> {
        let files = self.files.clone();
        planner::plan(&self.document, &self.links, choices, gaps, sources, files, findings)
    }

    /// Every parameter with its value in the active profile.
    pub(super) fn active_values(&self) -> Params {
        planner::choose_values(&self.document, &Choices::default(), &mut Findings::default()).1
    }

    /// The profiles that would not run, but for the one that `choices` leads to.
    pub fn profile_issues(&self, choices: &Choices) -> Vec<ProfileIssue> {
        let chosen = self.document.chosen_profile(choices.profile.as_deref());
        let issue = |profile: &str| {
            let choices = Choices { profile: Some(profile.to_owned()), ..choices.clone() };
            let error = self.plan(&choices).err()?.into_iter().next()?;
            Some(ProfileIssue { profile: profile.to_owned(), error })
        };
        self.profiles().filter(|profile| Some(*profile) != chosen).filter_map(issue).collect()
    }
}
