//! Scenarios, which are edited as text.

use std::collections::BTreeMap;
use std::path::Path;

use wiretrial_base::{Probability, Time, quoted};
use wiretrial_format::files::File;
use wiretrial_format::{LoadOptions, Plan, Scenario};
use wiretrial_network::{Impairments, Link, Loss};
use wiretrial_runner::{Error, workload_paths};

use super::codes;
use super::folder::{check_revision, read};
use super::wire::{
    CheckScenario, OpenScenario, OpenedScenario, SaveScenario, Saved, ScenarioCheck, TopologyFlow,
    TopologyLink, TopologyNode, TopologyPicture,
};
use crate::Workbench;

impl Workbench {
    pub(crate) fn scenario_open(&self, asked: OpenScenario) -> Result<OpenedScenario, Error> {
        let path = self.served_file(&asked.path)?;
        let file = read(&path)?.ok_or_else(|| codes::file_absent(quoted(&asked.path)))?;
        let (text, kept_at) = (file.text()?.into_owned(), path.display().to_string());
        Ok(OpenedScenario { text, revision: file.sha256(), kept_at })
    }

    pub(crate) fn scenario_save(&self, asked: SaveScenario) -> Result<Saved, Error> {
        let path = self.served_file(&asked.path)?;
        self.save(&path, |stored| {
            let before = stored.map(File::text).transpose()?;
            // A browser's text has only `\n`, and git should not see every line changed.
            let wants_crlf = before.as_ref().is_some_and(|it| it.contains("\r\n"));
            let text = match wants_crlf && !asked.text.contains('\r') {
                true => asked.text.replace('\n', "\r\n"),
                false => asked.text,
            };
            if before.is_some_and(|before| before == text) {
                return Ok(None);
            }
            check_revision(&path, stored, asked.revision.as_deref())?;
            Ok(Some(text))
        })
    }

    pub(crate) fn scenario_check(&self, asked: CheckScenario) -> Result<ScenarioCheck, Error> {
        let (problems, topology) = match self.load_scenario(&asked.path, &asked.text, Vec::new()) {
            Ok(scenario) => {
                (self.check_programs(scenario.plan()).err(), Some(picture(scenario.plan())))
            }
            Err(error) => (Some(error), None),
        };
        let problems = problems.map(|error| error.diagnostics().to_vec()).unwrap_or_default();
        Ok(ScenarioCheck { problems, topology })
    }

    /// A scenario that this server may run: the file at `path`, or `text` in its place.
    pub(crate) fn scenario_of(
        &self,
        path: &str,
        text: Option<&str>,
        params: Vec<(String, String)>,
    ) -> Result<Scenario, Error> {
        let stored =
            || self.scenario_open(OpenScenario { path: path.to_owned() }).map(|it| it.text);
        let scenario =
            self.load_scenario(path, &text.map_or_else(stored, |it| Ok(it.to_owned()))?, params)?;
        self.check_programs(scenario.plan()).map(|()| scenario)
    }

    fn load_scenario(
        &self,
        path: &str,
        text: &str,
        params: Vec<(String, String)>,
    ) -> Result<Scenario, Error> {
        let file = self.served_file(path)?;
        let options = LoadOptions { params, allow_outside_files: self.premises.allow_programs };
        Scenario::from_text(text, path, file.parent().unwrap_or(Path::new("")), &options)
            .map_err(|problems| self.masked(problems).into())
    }

    fn check_programs(&self, plan: &Plan) -> Result<(), Error> {
        let programs = plan
            .programs
            .iter()
            .map(|it| codes::program_not_allowed(&it.id).at(it.location.clone()));
        let doors =
            plan.doors.iter().map(|it| codes::door_not_allowed(&it.id).at(it.location.clone()));
        let problems =
            Vec::from_iter(programs.chain(doors).filter(|_| !self.premises.allow_programs));
        if problems.is_empty() { Ok(()) } else { Err(self.masked(problems).into()) }
    }
}

fn picture(plan: &Plan) -> TopologyPicture {
    let topology = &plan.topology;
    let emulators = plan.emulators.iter().map(|it| (it.node, "emulator", &it.id));
    let experiments = plan.experiments.iter().map(|it| (it.node, "experiment", &it.id));
    let programs = plan.programs.iter().map(|it| (it.node, "program", &it.id));
    let mut hosted = BTreeMap::<_, Vec<_>>::new();
    for (node, kind, id) in emulators.chain(experiments).chain(programs) {
        hosted.entry(&topology.node(node).name).or_default().push(format!("{kind} {id}"));
    }
    let nodes = topology.nodes().iter().map(|it| TopologyNode {
        id: it.name.clone(),
        role: it.role,
        hosted: hosted.remove(&it.name).unwrap_or_default(),
    });
    let links = topology.links().iter().map(|link| {
        let [from, to] = link.ends.map(|end| topology.node(end).name.clone());
        let [forward, reverse] = link.impairments.each_ref().map(|it| in_words(link, it));
        TopologyLink { id: link.name.clone(), from, to, forward, reverse }
    });
    let flows = workload_paths(plan).into_iter();
    TopologyPicture {
        name: plan.name.clone(),
        duration: plan.duration.to_string(),
        nodes: nodes.collect(),
        links: links.collect(),
        flows: flows
            .map(|it| TopologyFlow { id: it.id, nodes: it.path.nodes, links: it.path.links })
            .collect(),
    }
}

fn in_words(link: &Link, direction: &Impairments) -> String {
    let Impairments { rate, delay, jitter, loss, .. } = direction;
    let delay = match jitter {
        Some(jitter) => Some(format!("{delay} ± {}", jitter.amount)),
        None => (*delay > Time::ZERO).then(|| delay.to_string()),
    };
    let loss = loss.as_ref().and_then(|loss| match loss {
        Loss::Random(share) => (*share != Probability::default()).then(|| format!("{share} loss")),
        _ => Some("burst loss".to_owned()),
    });
    let model = link.model.as_ref().map(|_| "varying".to_owned());
    let words = [rate.map(|rate| rate.to_string()), delay, loss, model];
    words.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
