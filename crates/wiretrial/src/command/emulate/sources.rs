//! Finds the emulators in what the caller named.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use wiretrial_base::{Diagnostic, quoted};
use wiretrial_expr::Params;
use wiretrial_format::experiment::plan::{EmulatorPlan, Step};
use wiretrial_format::experiment::{Choices, EmulatorFile, Experiment, codes};
use wiretrial_format::files::File;
use wiretrial_protocol::emulator::Emulator;
use wiretrial_record::experiment::{EmulatorCounts, EmulatorRecord};
use wiretrial_runner::{Content, Source};

pub(super) struct Listed {
    /// Of its node or its entry in a library.
    id: Option<String>,
    pub plan: Arc<EmulatorPlan>,
}

impl Listed {
    pub(super) fn name(&self) -> &str {
        &self.plan.name
    }

    /// As it stands, or would stand once opened.
    pub(super) fn record(&self, opened: Option<&Emulator>) -> EmulatorRecord {
        let hits = vec![0; self.plan.service.rule_count()];
        EmulatorRecord {
            node: self.id.clone().unwrap_or_default(),
            name: self.name().to_owned(),
            protocol: self.plan.service.protocol().to_owned(),
            local: opened.map_or(self.plan.bind, Emulator::address).to_string(),
            counts: opened.map_or(EmulatorCounts { hits, ..Default::default() }, Emulator::counts),
        }
    }
}

/// The emulators of all `files`, in order. A value in `params` applies wherever it has a use.
pub(super) fn load(files: &[PathBuf], params: &Params) -> Result<Vec<Listed>, Vec<Diagnostic>> {
    let (mut listed, mut unused) = (Vec::new(), params.clone());
    for path in files {
        let found = match Source::read(path, false).content {
            Content::Unusable(problems) => return Err(problems),
            Content::Experiment(_, experiment) => {
                let (experiment, mut overrides) = (experiment?, params.clone());
                let declared = experiment.params();
                overrides.retain(|name, _| declared.contains_key(name));
                unused.retain(|name, _| !declared.contains_key(name));
                of_experiment(&experiment, overrides)?
            }
            // Such a file declares no parameters, so it may use any.
            Content::Emulators(file) => {
                unused.clear();
                of_file(&file, params)?
            }
            Content::Scenario(_) | Content::Script(..) => Vec::new(),
        };
        if found.is_empty() {
            let message = format!("{} has no emulator", path.display());
            let help = "`wiretrial templates flaky-api` prints an experiment that has one";
            return Err(vec![Diagnostic::new("option.emulators", message).with_help(help)]);
        }
        listed.extend(found);
    }
    let unknown: Vec<_> = unused.keys().map(codes::run_override_unknown).collect();
    if unknown.is_empty() { Ok(listed) } else { Err(unknown) }
}

/// The emulators of a document that is in no file. One by itself needs no `name` and no `bind`, since
/// its caller says where it listens, and without `rules` it speaks HTTP.
pub(super) fn inline(
    mut document: Value,
    name: Option<&str>,
    params: &Params,
) -> Result<Vec<Listed>, Vec<Diagnostic>> {
    if let Some(keys) = document.as_object_mut().filter(|it| !it.contains_key("emulators")) {
        if !keys.contains_key("rules") {
            keys.entry("protocol").or_insert("http".into());
        }
        keys.entry("name").or_insert(name.unwrap_or("emulator").into());
        keys.insert("bind".into(), "127.0.0.1:1".into());
    }
    of_file(&File::new("<emulator>", format!("{document:#}")), params)
}

/// Those whose id is `name`, or else those that are called so.
pub(super) fn named(mut listed: Vec<Listed>, name: &str) -> Result<Vec<Listed>, Diagnostic> {
    let has_id = |it: &Listed| it.id.as_deref() == Some(name);
    if listed.iter().any(has_id) {
        listed.retain(has_id);
    } else if listed.iter().any(|it| it.name() == name) {
        listed.retain(|it| it.name() == name);
    } else {
        let problem =
            Diagnostic::new("option.name", format!("no emulator is called {}", quoted(name)));
        return Err(problem.with_help(format!("choose one of {}", names(&listed))));
    }
    Ok(listed)
}

/// What each is chosen by.
pub(super) fn names(listed: &[Listed]) -> String {
    Vec::from_iter(listed.iter().map(|it| quoted(it.id.as_deref().unwrap_or(it.name())))).join(", ")
}

fn of_file(file: &File, params: &Params) -> Result<Vec<Listed>, Vec<Diagnostic>> {
    let found = EmulatorFile::from_file(file)?.plan(params)?;
    Ok(found.into_iter().map(|it| Listed { id: it.id, plan: it.plan }).collect())
}

fn of_experiment(
    experiment: &Experiment,
    overrides: Params,
) -> Result<Vec<Listed>, Vec<Diagnostic>> {
    let plan = experiment.plan(&Choices { profile: None, overrides })?;
    let emulators = plan.nodes.iter().filter_map(|node| match &node.step {
        Step::Emulator(plan) => Some(Listed { id: Some(node.id.clone()), plan: plan.clone() }),
        _ => None,
    });
    Ok(emulators.collect())
}
