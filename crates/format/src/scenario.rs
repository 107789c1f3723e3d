//! A scenario that has been loaded: its document in long form, and its plan.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value as Json};
use wiretrial_base::{Diagnostic, Location, Probability, Seed, Time, quoted};
use wiretrial_network::udp::RecoveryBasis;

use crate::budget::{check_listed_maps, check_listed_maps_of_json};
use crate::canonical::Canonical;
use crate::document::{Document, Field, Name};
use crate::expand::{Expanded, expand};
use crate::experiment::{Experiment, FileKind, kind_of};
use crate::files::{File, Files, Mentions, check_document_size};
use crate::findings::Findings;
use crate::plan::Plan;
use crate::section::Written;
use crate::source::{Problems, Sources, Span};
use crate::text_writer::to_yaml;
use crate::{differences, json, long_form, planner, written_out};

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Values for the file's params, as text. Of two for one param the later counts.
    pub params: Vec<(String, String)>,
    /// Lets the scenario read files outside its folder.
    pub allow_outside_files: bool,
}

/// Values that replace those under `measure`.
#[derive(Clone, Debug, Default)]
pub struct MeasureOverrides {
    pub bin: Option<Time>,
    pub recovery_basis: Option<RecoveryBasis>,
    pub recovery_baseline_bins: Option<u64>,
    pub recovery_window_bins: Option<u64>,
    pub recovery_fraction: Option<Probability>,
    pub capture: Option<Capture>,
    pub packets: Option<bool>,
}

/// The links to capture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Capture {
    All,
    Links(Vec<String>),
}

/// A valid scenario. It never changes: the `with_` methods give another.
#[derive(Clone, Debug)]
pub struct Scenario {
    document: Document,
    plan: Plan,
    canonical: Arc<Canonical>,
    sources: Arc<Sources>,
    files: Files,
}

impl Scenario {
    /// Loads the file at `path`, or gives all its problems in file order.
    pub fn load(path: &Path, options: &LoadOptions) -> Result<Self, Vec<Diagnostic>> {
        let (files, file) =
            Files::open(path, options.allow_outside_files).map_err(|it| vec![it])?;
        Self::from_file(&file, files, options)
    }

    /// Loads `text` as if it were the file `name` in the folder `base_dir`.
    pub fn from_text(
        text: &str,
        name: &str,
        base_dir: &Path,
        options: &LoadOptions,
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut file = File::new(name, text);
        file.name = Path::new(name).file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self::from_file(&file, Files::new(base_dir, options.allow_outside_files), options)
    }

    fn from_file(
        file: &File,
        files: Files,
        options: &LoadOptions,
    ) -> Result<Self, Vec<Diagnostic>> {
        Self::read(file, files.clone(), options).map_err(|problems| {
            let is_experiment =
                file.text().is_ok_and(|text| kind_of(&text) == FileKind::Experiment)
                    && Experiment::from_file(file, files).is_ok();
            if !is_experiment {
                return problems;
            }
            let message = format!("{} holds an experiment, not a scenario", quoted(&file.name));
            vec![Diagnostic::new("file.other-kind", message).with_help("give the file to `run`")]
        })
    }

    fn read(file: &File, mut files: Files, options: &LoadOptions) -> Result<Self, Vec<Diagnostic>> {
        let Expanded { root, sources, mut problems } =
            expand(file, &mut files, &options.params).map_err(|problem| vec![problem])?;
        check_listed_maps(&root).map_err(|problem| vec![sources.place(root.span, problem)])?;
        let (sources, mut findings) = (Arc::new(sources), Findings::default());
        let planned = Document::read(&root, &mut findings).and_then(|mut document| {
            let plan = settle(&mut document, Some(root.span), &sources, &mut files, &mut findings)?;
            Some((document, plan))
        });
        findings.report(&root, &mut problems);
        // The canonical form takes its place in memory.
        drop(root);
        if !problems.is_empty() {
            return Err(problems.resolve(&sources));
        }
        Self::assemble(planned, sources, files)
    }

    fn assemble(
        planned: Option<(Document, Plan)>,
        sources: Arc<Sources>,
        files: Files,
    ) -> Result<Self, Vec<Diagnostic>> {
        let Some((document, mut plan)) = planned else {
            let problem =
                Diagnostic::new("scenario.incomplete", "a part of the scenario is missing");
            return Err(vec![problem.with_help("give every item of a list a value")]);
        };
        let (canonical, seed) = (Canonical::of(&document), document.seed.copied());
        // A result that could not be loaded again could not be replayed.
        let text = canonical.text(seed);
        check_document_size(text.as_bytes(), "the long form of this scenario")
            .and_then(|()| check_listed_maps_of_json(&text))
            .map_err(|problem| vec![problem.with_help("use fewer or shorter traces and lists")])?;
        plan.hash_without_seed = canonical.hash(None);
        plan.hash = seed.map_or_else(|| plan.hash_without_seed.clone(), |_| canonical.hash(seed));
        Ok(Self { document, plan, canonical: Arc::new(canonical), sources, files })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The document, in long form.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// The folder that its paths start from.
    pub fn folder(&self) -> &Path {
        Some(self.files.folder())
            .filter(|folder| *folder != Path::new(""))
            .unwrap_or(Path::new("."))
    }

    /// Every file that was read, by name: the scenario's own, included ones and data files.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.files.all()
    }

    /// The other files that loading it needs, with those of its experiments.
    pub fn mentions(&self) -> Mentions {
        self.files.mentions()
    }

    /// The long form as one line of JSON, whose SHA-256 is [`Plan::hash`]. It is a scenario that
    /// needs no other file, and loads to the same hash.
    pub fn canonical_json(&self) -> String {
        self.canonical.text(self.document.seed.copied())
    }

    /// The long form as YAML, which loads to the same hash.
    pub fn to_yaml(&self) -> String {
        to_yaml(&self.document.write())
    }

    /// The paths of the fields in which the long forms differ.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let [ours, theirs]: [Json; 2] = [self, other].map(|scenario| scenario.document.write());
        differences::differences(&ours, &theirs)
    }

    /// The scenario that `edit` makes of this one, checked as a file is. Its problems have no
    /// location, since no file holds them.
    pub fn edited(&self, edit: impl FnOnce(&mut Document)) -> Result<Self, Vec<Diagnostic>> {
        let mut document = self.document.clone();
        edit(&mut document);
        self.with_document(document)
    }

    /// The scenario with one more event, which happens live at `at`. `change` has its other keys.
    pub fn with_live_event(
        &self,
        at: Time,
        change: &Map<String, Json>,
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut keys = change.clone();
        keys.extend([("at".to_owned(), at.write()), ("live".to_owned(), true.into())]);
        let (mut sources, mut findings) = (Sources::default(), Findings::default());
        let source = sources.add("", Json::Object(keys).to_string());
        let node = json::parse(source, &sources, &mut Problems::default());
        let node = node.map_err(|problem| vec![problem.at(None)])?;
        let event = Field::read(&node, &mut findings);
        if findings.len() > 0 {
            return Err(findings.into_unplaced());
        }
        self.edited(|document| document.timeline.get_or_insert_default().push(event))
    }

    fn with_document(&self, mut document: Document) -> Result<Self, Vec<Diagnostic>> {
        let (mut files, mut findings) = (self.files.clone(), Findings::default());
        let plan = settle(&mut document, None, &self.sources, &mut files, &mut findings);
        if findings.len() > 0 {
            return Err(findings.into_unplaced());
        }
        Self::assemble(plan.map(|plan| (document, plan)), self.sources.clone(), files)
    }

    /// The scenario as it is run with `seed`.
    pub fn with_seed(&self, seed: Seed) -> Self {
        let mut seeded = self.clone();
        seeded.document.seed = seed.0.into();
        seeded.plan.seed = Some(seed);
        seeded.plan.hash = self.canonical.hash(Some(seed.0));
        seeded
    }

    /// Points each check, by its label, at the place in the file from which this one was stored.
    pub fn with_checks_located(mut self, locate: impl Fn(&str) -> Option<Location>) -> Self {
        self.plan.expect.checks.iter_mut().for_each(|check| check.location = locate(&check.label));
        self
    }

    pub fn with_measure(&self, overrides: &MeasureOverrides) -> Result<Self, Vec<Diagnostic>> {
        fn replace<T>(field: &mut Field<T>, value: Option<T>) {
            if let Some(value) = value {
                *field = value.into();
            }
        }
        let capture = overrides.capture.as_ref().map(|capture| match capture {
            Capture::All => self.plan.topology.links().iter().map(|link| &link.name).collect(),
            Capture::Links(names) => names.iter().collect::<Vec<_>>(),
        });
        // One that is not even a name is refused as a link that does not exist.
        let capture =
            capture.map(|names| names.into_iter().map(|it| Name::unchecked(it).into()).collect());
        self.edited(|document| {
            let measure = document.measure.get_or_insert_default();
            replace(&mut measure.series.get_or_insert_default().bin, overrides.bin);
            replace(&mut measure.capture, capture);
            replace(&mut measure.packets, overrides.packets);
            let recovery = measure.recovery.get_or_insert_default();
            replace(&mut recovery.basis, overrides.recovery_basis);
            replace(&mut recovery.baseline_bins, overrides.recovery_baseline_bins);
            replace(&mut recovery.window_bins, overrides.recovery_window_bins);
            replace(&mut recovery.fraction, overrides.recovery_fraction);
        })
    }

    /// The scenario with `seed`, and with its repeats and what its link models do with that seed
    /// as plain events. A trace that stalls, or is replayed by opportunities, stays a model.
    pub fn with_events_written_out(&self, seed: Seed) -> Result<Self, Vec<Diagnostic>> {
        let mut document = Document { seed: seed.0.into(), ..self.document.clone() };
        written_out::write_out_events(&mut document, &self.plan, seed).map_err(|it| vec![it])?;
        self.with_document(document)
    }
}

/// Checks `document`, brings it into long form and plans it.
fn settle(
    document: &mut Document,
    span: Option<Span>,
    sources: &Arc<Sources>,
    files: &mut Files,
    findings: &mut Findings,
) -> Option<Plan> {
    document.check(span, findings);
    long_form::write_out(document, sources, files, findings);
    planner::plan(document, sources, findings)
}
