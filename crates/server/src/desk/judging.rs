//! What the engine makes of a document that is being edited.

use serde_json::{Map, Value as Json, json};
use wiretrial_base::{Diagnostic, Time, quoted};
use wiretrial_expr::{Found, MASK, Secrets, Step, Values};
use wiretrial_format::experiment::plan::{self, Shape};
use wiretrial_format::experiment::{
    Choices, DEFAULT_TIMEOUT_MS, Experiment, VERSION, node_catalogue, node_settings,
};
use wiretrial_runner::Error;
use wiretrial_workload::load::planned_requests;

use super::codes;
use super::presets::relay_presets;
use super::wire::{
    Catalogue, CurveArguments, DocumentCheck, JudgeDocument, ProfileProblem, RateCurve, RatePoint,
    ResolveArguments, ResolvedNode, UnwiredOutput,
};
use crate::Workbench;
use crate::command::Nothing;
use crate::jobs::wire::ParamValues;
use crate::workbench::now_ms;

impl Workbench {
    pub(crate) fn experiment_catalogue(&self, _: Nothing) -> Result<Catalogue, Error> {
        Ok(Catalogue {
            version: VERSION,
            nodes: node_catalogue(),
            settings: node_settings(),
            relay_presets: relay_presets(),
            default_timeout_ms: DEFAULT_TIMEOUT_MS,
        })
    }

    pub(crate) fn experiment_validate(
        &self,
        asked: JudgeDocument,
    ) -> Result<Vec<ProfileProblem>, Error> {
        let experiment = self.experiment_of(&asked.document.0, asked.path.as_deref())?;
        let choices = choices(asked.overrides);
        let plan = experiment.plan(&choices).map_err(|problems| self.unplaced(problems))?;
        self.keyring()
            .require(&plan.secrets)
            .map_err(|it| self.unplaced(it.diagnostics().to_vec()))?;
        Ok(self.profile_problems(&experiment, &choices))
    }

    pub(crate) fn experiment_check(&self, asked: JudgeDocument) -> Result<DocumentCheck, Error> {
        let choices = choices(asked.overrides);
        let draft = match self.draft(&asked.document.0, asked.path.as_deref()) {
            Ok(draft) => draft,
            Err(error) => {
                let problems = error.diagnostics().to_vec();
                return Ok(DocumentCheck { problems, ..DocumentCheck::default() });
            }
        };
        let mut problems = draft.problems(&choices);
        let profile_issues = match draft.experiment() {
            Ok(experiment) if problems.is_empty() => self.profile_problems(experiment, &choices),
            _ => Vec::new(),
        };
        let (uses, mut keyring) = (Vec::from_iter(draft.secrets()), self.keyring());
        if let Err(error) = keyring.require(&uses) {
            problems.extend_from_slice(error.diagnostics());
        }
        let is_set = |name: &str| keyring.names().any(|it| it == name);
        let unwired = draft.unwired().into_iter();
        Ok(DocumentCheck {
            problems: self.unplaced(problems),
            unreachable: draft.unreachable().map(str::to_owned).collect(),
            unwired: unwired
                .map(|(id, port)| UnwiredOutput { node: id.to_owned(), port })
                .collect(),
            profile_issues,
            secrets: uses.iter().map(|(name, _)| (name.clone(), is_set(name))).collect(),
        })
    }

    fn profile_problems(&self, experiment: &Experiment, choices: &Choices) -> Vec<ProfileProblem> {
        let issues = experiment.profile_issues(choices).into_iter();
        let (profiles, errors): (Vec<_>, _) = issues.map(|it| (it.profile, it.error)).unzip();
        let pairs = profiles.into_iter().zip(self.unplaced(errors));
        pairs.map(|(profile, error)| ProfileProblem { profile, error }).collect()
    }

    pub(crate) fn experiment_resolve(
        &self,
        asked: ResolveArguments,
    ) -> Result<ResolvedNode, Error> {
        let secrets = self.all_secrets();
        let known = Known { variables: &asked.vars, secrets: &secrets };
        let preview = self.draft(&asked.document.0, None)?.preview(&asked.node_id, &known);
        let mut preview = preview.ok_or_else(|| codes::node_not_found(quoted(&asked.node_id)))?;
        // A filter may have encoded the mask, and a parameter or variable may hold a secret.
        let mask = Secrets::new([(String::new(), MASK.to_owned())]);
        for value in preview.node.values_mut() {
            [&mask, &secrets].iter().for_each(|it| it.mask_json(value));
        }
        Ok(ResolvedNode { node: preview.node, missing: preview.missing.into_iter().collect() })
    }

    pub(crate) fn load_curve(&self, asked: CurveArguments) -> Result<RateCurve, Error> {
        let shape = self.shape_of(asked.profile)?;
        let (mut points, mut start) = (Vec::<RatePoint>::new(), Time::ZERO);
        for (length, from, to) in shape.pieces().into_iter().filter(|it| it.0 > Time::ZERO) {
            let ends = [(start, from), (start + length, to)];
            points.extend(
                ends.map(|(at, rate)| RatePoint { at_ms: at.as_millis(), rate: rate.max(0.0) }),
            );
            start += length;
        }
        Ok(RateCurve {
            peak: points.iter().map(|point| point.rate).fold(0.0, f64::max),
            points,
            duration_ms: start.as_millis(),
            requests: planned_requests(shape),
        })
    }

    /// The profile is judged as a run would judge it, as that of an experiment's only request.
    fn shape_of(&self, profile: Map<String, Json>) -> Result<Shape, Error> {
        let request = json!({ "method": "GET", "url": "http://127.0.0.1/" });
        let document = json!({ "version": VERSION, "name": "load", "nodes": [
            { "id": "start", "type": "start" },
            { "id": "load", "type": "http", "request": request, "load": { "profile": profile } },
            { "id": "end", "type": "end" },
        ] });
        let plan = self.experiment_of(&document, None)?.plan(&Choices::default());
        match &plan.map_err(|problems| self.unplaced(problems))?.nodes[1].step {
            plan::Step::Load(load) => Ok(load.shape),
            _ => Err(Diagnostic::new("load.nothing_planned", "the profile is empty").into()),
        }
    }
}

fn choices(overrides: Option<ParamValues>) -> Choices {
    Choices { profile: None, overrides: overrides.unwrap_or_default().into() }
}

/// What a preview can read. It is never given a secret's value.
struct Known<'a> {
    variables: &'a Map<String, Json>,
    secrets: &'a Secrets,
}

impl Values for Known<'_> {
    fn variable(&self, name: &str, path: &[Step]) -> Found<'_> {
        self.variables.get(name).map_or(Found::Unknown, |value| Found::within(value, path))
    }

    fn secret(&self, name: &str) -> Option<&str> {
        self.secrets.get(name).map(|_| MASK)
    }

    fn now_ms(&self) -> u64 {
        now_ms()
    }
}
