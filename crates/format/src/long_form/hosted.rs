//! Loads and plans the experiments and emulators of workloads, and embeds them whole.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value as Json;
use wiretrial_base::{Diagnostic, Size, quoted};
use wiretrial_expr::{Need, Params, Template};

use super::addresses::Addresses;
use crate::document::{Content, ContentState, Document, Field, Workload, WorkloadKind};
use crate::experiment::plan::ExperimentPlan;
use crate::experiment::{Choices, EmulatorFile, Experiment, FileKind, VERSION, kind_of};
use crate::files::{Allowance, DOCUMENT_LIMIT, File, Files, certificates};
use crate::findings::Findings;
use crate::planner::exactly_one;
use crate::source::{Sources, Span};
use crate::tree::{Entry, Node, Scalar, Value};

/// A file counts at each use, since each workload has a copy and a plan of its own.
const HOSTED_LIMIT: Size = Size(8 << 20);

pub(super) fn embed(
    document: &mut Document,
    sources: &Arc<Sources>,
    files: &mut Files,
    findings: &mut Findings,
) {
    let addresses = Addresses::of(document.topology.get());
    let allowance = Allowance::new("the experiments and emulators of all workloads", HOSTED_LIMIT);
    let mut loader = Loader { addresses, sources, files, allowance, findings };
    for field in document.workloads.get_mut().into_iter().flatten() {
        let span = field.span();
        let Some(workload) = field.get_mut() else { continue };
        let Some((kind, slot)) = workload.content_mut() else { continue };
        let written = slot.take();
        let loaded = loader.load(workload, kind, &written, span);
        let origin = workload.file.span().or(written.span());
        if let Some((_, slot)) = workload.content_mut() {
            *slot = loaded.map_or(Field::refused(origin), |it| Field::at(it, origin));
        }
        // The long form is the same wherever the content came from.
        workload.file.set_implied(true);
        workload.verbatim = true.into();
    }
}

struct Loader<'a> {
    addresses: Addresses<'a>,
    sources: &'a Arc<Sources>,
    files: &'a mut Files,
    allowance: Allowance,
    findings: &'a mut Findings,
}

/// Where a document comes from.
enum Origin {
    File(Arc<File>),
    Inline(Node),
}

impl Loader<'_> {
    fn load(
        &mut self,
        workload: &mut Workload,
        kind: FileKind,
        written: &Field<Content>,
        span: Option<Span>,
    ) -> Option<Content> {
        let params = self.params(workload);
        let at = workload.file.span().or(written.span());
        let origin = match written.get().map(|content| &content.state) {
            Some(ContentState::Experiment(it, _)) => {
                return self.experiment(Arc::clone(it), workload, params?, at);
            }
            Some(ContentState::Emulator(it, _)) => {
                return self.emulator(Arc::clone(it), workload, params?, at);
            }
            _ => self.origin(workload, kind, written, span)?,
        };
        let sources = Arc::clone(self.sources);
        if kind == FileKind::Experiment {
            let loaded = match origin {
                Origin::File(file) => Experiment::from_file(&file, self.files.beside(&file.name)),
                Origin::Inline(root) => {
                    let files = self.files.beside(&self.file_of(Some(root.span)));
                    Experiment::from_tree(root, sources, files)
                }
            };
            let experiment = self.accept(loaded, at)?;
            return self.experiment(experiment.into(), workload, params?, at);
        }
        let loaded = match origin {
            Origin::File(file) => EmulatorFile::from_file(&file),
            Origin::Inline(root) => EmulatorFile::from_tree(root, sources),
        };
        let emulator = self.accept(loaded, at)?;
        self.emulator(emulator.into(), workload, params?, at)
    }

    /// With addresses filled in, there and in `bind`.
    fn params(&mut self, workload: &mut Workload) -> Option<Params> {
        let mut is_sound = !workload.params.is_refused();
        let params = workload.params.get_mut().filter(|_| workload.verbatim.copied() != Some(true));
        for field in params.into_iter().flat_map(|it| it.values_mut()).chain([&mut workload.bind]) {
            is_sound &= self.addresses.fill_field(field, self.findings).is_some();
        }
        let params = workload.params.get().into_iter().flatten();
        let params = params.map(|(name, value)| Some((name.clone(), value.get()?.clone())));
        params.collect::<Option<_>>().filter(|_| is_sound)
    }

    fn origin(
        &mut self,
        workload: &Workload,
        kind: FileKind,
        written: &Field<Content>,
        span: Option<Span>,
    ) -> Option<Origin> {
        let key = if kind == FileKind::Experiment { "experiment" } else { "emulator" };
        let keys = [workload.file.presence("file"), written.presence(key)];
        exactly_one(&format!("`kind: {key}`"), &keys, span, self.findings)?;
        let Some(ContentState::Unread(root)) = written.get().map(|it| &it.state) else {
            return self.open(&workload.file, kind).map(Origin::File);
        };
        let mut root = root.clone();
        if workload.verbatim.copied() != Some(true) {
            self.addresses.fill_tree(&mut root, self.findings)?;
        }
        if root.get("emulators").is_none() {
            imply(&mut root, "name", workload.id.get()?.to_string());
        }
        if kind == FileKind::Experiment {
            imply(&mut root, "version", VERSION.to_string());
        }
        Some(Origin::Inline(root))
    }

    fn open(&mut self, path: &Field<String>, kind: FileKind) -> Option<Arc<File>> {
        let written = path.get().filter(|_| !self.allowance.is_exceeded())?;
        let read = self.files.read_beside(&self.file_of(path.span()), written, DOCUMENT_LIMIT);
        let read = read
            .and_then(|file| self.allowance.spend(written, file.bytes.len() as u64).map(|()| file));
        let file = self.accept(read.map_err(|problem| vec![problem]), path.span())?;
        let (what, help) = match (kind, file.text().map(|text| kind_of(&text))) {
            (FileKind::Experiment, Ok(FileKind::Emulators)) => {
                ("an emulator", "write `kind: emulator`")
            }
            (FileKind::Emulators, Ok(FileKind::Experiment))
                if Experiment::from_file(&file, self.files.clone()).is_ok() =>
            {
                ("an experiment", "write `kind: experiment`")
            }
            _ => return Some(file),
        };
        let message = format!("{} holds {what}", quoted(&file.name));
        self.findings.add(path.span(), "file.other-kind", message).help(help);
        None
    }

    /// The [`File::name`] of the file in which `span` lies.
    fn file_of(&self, span: Option<Span>) -> String {
        let shown_as = span.map(|span| self.sources.get(span.source()).name());
        let file = self.files.all().find(|file| Some(file.shown_as.as_str()) == shown_as);
        file.map(|file| file.name.clone()).unwrap_or_default()
    }

    fn accept<T>(&mut self, result: Result<T, Vec<Diagnostic>>, at: Option<Span>) -> Option<T> {
        result.map_err(|all| all.into_iter().for_each(|it| self.findings.push(at, it))).ok()
    }

    fn experiment(
        &mut self,
        experiment: Arc<Experiment>,
        workload: &Workload,
        overrides: Params,
        at: Option<Span>,
    ) -> Option<Content> {
        let declared = experiment.params();
        let are_known = self.check_params(workload, &declared.keys().cloned().collect());
        let profile = workload.profile.optional()?.cloned();
        let chosen = profile.as_deref().map(str::trim).filter(|name| !name.is_empty());
        if let Some(name) = chosen.filter(|name| experiment.profiles().all(|it| it != *name)) {
            let message = format!("the experiment has no profile {}", quoted(name));
            let known: Vec<_> = experiment.profiles().collect();
            self.findings
                .add(workload.profile.span(), "profile.unknown", message)
                .suggest(name, known.into_iter());
            return None;
        }
        are_known?;
        let plan = self.accept(experiment.plan(&Choices { profile, overrides }), at)?;
        let mut json = experiment.to_json();
        embed_certificates(&mut json, &plan);
        Some(Content { state: ContentState::Experiment(experiment, plan), json })
    }

    fn emulator(
        &mut self,
        file: Arc<EmulatorFile>,
        workload: &Workload,
        params: Params,
        at: Option<Span>,
    ) -> Option<Content> {
        let mut all = file.each_to_json();
        let (count, json) = (all.len(), all.pop().filter(|_| all.is_empty()));
        let Some(json) = json else {
            let message = format!("a workload is one emulator, but here are {count}");
            self.findings
                .add(at, "emulator.not-one", message)
                .help("give each emulator a file and a workload of its own");
            return None;
        };
        let mut used = BTreeSet::new();
        collect_names(&json, &mut used);
        self.check_params(workload, &used)?;
        let plan = self.accept(file.plan(&params), at)?.pop()?.plan;
        Some(Content { state: ContentState::Emulator(file, plan), json })
    }

    fn check_params(&mut self, workload: &Workload, known: &BTreeSet<String>) -> Option<()> {
        let before = self.findings.len();
        for (name, value) in workload.params.get().into_iter().flatten() {
            if !known.contains(name) {
                let message = format!("`{}` has no param {}", workload.id.get()?, quoted(name));
                self.findings
                    .add(value.span(), "param.unknown", message)
                    .suggest(name, known.iter().map(String::as_str));
            }
        }
        (self.findings.len() == before).then_some(())
    }
}

impl Workload {
    /// The key that holds its document, if its kind has one.
    fn content_mut(&mut self) -> Option<(FileKind, &mut Field<Content>)> {
        match self.kind.copied()? {
            WorkloadKind::Experiment => Some((FileKind::Experiment, &mut self.experiment)),
            WorkloadKind::Emulator => Some((FileKind::Emulators, &mut self.emulator)),
            _ => None,
        }
    }
}

/// Gives `root` the `key`, unless it has it.
fn imply(root: &mut Node, key: &str, text: String) {
    let (span, is_absent) = (root.span, root.get(key).is_none());
    if let (Value::Map(entries), true) = (&mut root.value, is_absent) {
        let value = Node { value: Value::Scalar(Scalar { text, quoted: false }), span };
        entries.push(Entry { key: key.to_owned(), key_span: span, value });
    }
}

/// An emulator declares no params: it has those that its templates name.
fn collect_names(json: &Json, names: &mut BTreeSet<String>) {
    match json {
        Json::String(text) => {
            for need in Template::parse(text).iter().flat_map(Template::needs) {
                if let Need::Variable(name) = need {
                    names.insert(name.to_owned());
                }
            }
        }
        Json::Array(items) => items.iter().for_each(|item| collect_names(item, names)),
        Json::Object(map) => map.values().for_each(|value| collect_names(value, names)),
        _ => {}
    }
}

/// Replaces each `ca` by the certificates that it stands for.
fn embed_certificates(json: &mut Json, plan: &ExperimentPlan) {
    let nodes = json.get_mut("nodes").and_then(Json::as_array_mut).into_iter().flatten();
    for (written, node) in nodes.zip(&plan.nodes) {
        let pem = node.trust().and_then(|tls| tls.ca.as_deref()).unwrap_or_default();
        for path in ["/ca", "/request/ca"] {
            if let Some(ca) = written.pointer_mut(path) {
                *ca = certificates(&String::from_utf8_lossy(pem)).into();
            }
        }
    }
}
