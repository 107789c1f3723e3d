//! Finds the emulators in what the caller named.

use std::path::PathBuf;
use std::sync::Arc;

use wiretrial_base::Diagnostic;
use wiretrial_expr::Params;
use wiretrial_format::experiment::plan::{EmulatorPlan, Step};
use wiretrial_format::experiment::{Choices, EmulatorFile, Experiment, codes};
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
                let found = EmulatorFile::from_file(&file)?.plan(params)?;
                found.into_iter().map(|it| Listed { id: it.id, plan: it.plan }).collect()
            }
            Content::Scenario(_) => Vec::new(),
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
