//! A scenario with the caller's options, checked against each other and ready to run.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Probability, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::{Plan, Scenario};
use wiretrial_record::{Backend, Event};
use wiretrial_stats::{Aspect, Metrics, Statistic};

use crate::set::{Keeping, Sampler, SetPlan};
use crate::spread::{Luggage, from_here};
use crate::staging::Staging;
use crate::trial::{Bench, ChosenSeed};
use crate::{
    Control, Destination, Error, Events, Kept, Keyring, Part, Record, backend, codes, progress,
};

/// What is absent comes from the file, or has its default.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub seed: Option<Seed>,
    /// Stands for every seed that would be drawn, so that the points of a matrix share one.
    pub drawn_seed: Option<Seed>,
    /// `Some(None)` is `auto`, whatever the scenario says.
    pub backend: Option<Option<Backend>>,
    /// A fixed wait after the measured phase.
    pub settle: Option<Time>,
    /// Where programs run, in place of the scenario's folder.
    pub working_dir: Option<PathBuf>,
    /// Of each run of an experiment.
    pub time_limit: Option<Time>,
    pub repetitions: Option<u64>,
    /// Runs until the bounds are decided. `repetitions` is then absent.
    pub until_decided: bool,
    /// Nothing will run, so checks on a set may leave its size to a later command.
    pub only_validates: bool,
    /// Where that gives up.
    pub max_repetitions: Option<u64>,
    /// Of an experiment's runs, so many must pass. Otherwise all must.
    pub share: Option<Probability>,
    pub statistic: Option<Statistic>,
    /// Strictly between 0 and 1.
    pub confidence: Option<f64>,
    /// Runs at once. By default that is one for each core on `sim`, and on `kernel` as many as stay
    /// healthy, or one if there are programs or doors. An experiment's runs go one at a time.
    pub jobs: Option<NonZeroUsize>,
    pub keep: Keep,
    pub part: Part,
}

impl Options {
    pub(crate) fn draw_once(&mut self) -> Result<(), Error> {
        self.drawn_seed = Some(ChosenSeed::or_drawn(self.drawn_seed)?.value);
        Ok(())
    }

    /// The caller's seed, else the one `written` in the file, else a drawn one.
    pub(crate) fn chosen_seed(&self, written: Option<Seed>) -> Result<ChosenSeed, Error> {
        match (self.seed.or(written), self.drawn_seed) {
            (None, Some(value)) => Ok(ChosenSeed { value, drawn: true }),
            (given, _) => ChosenSeed::or_drawn(given),
        }
    }
}

/// Which runs of a set keep a folder or a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    /// The first, and the first twenty that fail.
    #[default]
    Failing,
    All,
}

pub struct Job {
    pub(crate) scenario: Scenario,
    pub(crate) backend: Backend,
    /// The programs' working directory.
    directory: PathBuf,
    seed: ChosenSeed,
    settle: Option<Time>,
    pub(crate) set: Option<SetPlan>,
    secrets: Arc<Secrets>,
}

impl Job {
    /// With secrets from the default places.
    pub fn new(scenario: Scenario, options: &Options) -> Result<Self, Error> {
        Self::with_keyring(scenario, options, &mut Keyring::new(None))
    }

    pub fn with_keyring(
        scenario: Scenario,
        options: &Options,
        keyring: &mut Keyring,
    ) -> Result<Self, Error> {
        let secrets = keyring.secrets_of(&scenario)?;
        let plan = scenario.plan();
        let backend = backend::choose(plan, options.backend.unwrap_or(plan.backend))
            .map_err(|refusals| Error::from(refusals).map(|it| secrets.mask_problem(it)))?;
        let runs = options.repetitions.or(plan.expect.repetitions);
        let set = match options.until_decided {
            true => Some(SetPlan::until_decided(&plan.expect, options)?),
            false => runs.map(|runs| SetPlan::new(runs, &plan.expect, options)).transpose()?,
        };
        if set.is_none() && (options.statistic.is_some() || options.confidence.is_some()) {
            return Err(codes::option_needs_set("a statistic or a confidence level").into());
        }
        let of_a_set = plan.expect.checks.iter().find(|check| check.aspect != Aspect::Value);
        if let Some(check) = of_a_set.filter(|_| set.is_none() && !options.only_validates) {
            let problem = codes::check_needs_set(check.aspect.key()).at(check.location.clone());
            return Err(secrets.mask_problem(problem).into());
        }
        let seed = options.chosen_seed(plan.seed)?;
        Ok(Self {
            directory: options.working_dir.as_deref().unwrap_or(scenario.folder()).to_owned(),
            scenario,
            backend,
            seed,
            settle: options.settle,
            set,
            secrets,
        })
    }

    /// Whether it runs only when the caller says how often.
    pub fn needs_repetitions(&self) -> bool {
        let checks = &self.scenario.plan().expect.checks;
        self.set.is_none() && checks.iter().any(|check| check.aspect != Aspect::Value)
    }

    /// One run with exactly this seed, even of a scenario that asks for a set. A stored scenario
    /// has left its programs behind, so they are looked for from the working folder.
    pub(crate) fn again(
        scenario: Scenario,
        seed: ChosenSeed,
        settle: Option<Time>,
        backend: Backend,
        keyring: &mut Keyring,
    ) -> Result<Self, Error> {
        let backend = backend::choose(scenario.plan(), Some(backend))?;
        let secrets = keyring.secrets_of(&scenario)?;
        Ok(Self { scenario, backend, directory: ".".into(), seed, settle, set: None, secrets })
    }

    pub fn name(&self) -> &str {
        &self.plan().name
    }

    pub fn seed(&self) -> Seed {
        self.seed.value
    }

    pub fn plan(&self) -> &Plan {
        self.scenario.plan()
    }

    pub(crate) fn is_set(&self) -> bool {
        self.set.is_some()
    }

    /// Adds what it needs apart from its own file.
    pub(crate) fn pack(&self, luggage: &mut Luggage) -> Result<Backend, Error> {
        let (folder, directory) = (from_here(self.scenario.folder())?, from_here(&self.directory)?);
        luggage.add_mentions(&folder, self.scenario.mentions());
        self.plan().programs.iter().for_each(|program| luggage.add_program(&directory, program));
        luggage.folders.extend([folder, directory]);
        Ok(self.backend)
    }

    /// Of a set.
    pub(crate) fn sampler<'a>(&'a self, keeping: Option<Keeping<'a>>) -> Option<Sampler<'a>> {
        Some(self.set.as_ref()?.sampler(self.bench().into(), self.seed, keeping))
    }

    fn bench(&self) -> Bench<'_> {
        let mut bench = Bench::new(&self.scenario, self.scenario.plan(), self.backend, self.settle);
        bench.directory = &self.directory;
        bench.secrets = self.secrets.clone();
        bench
    }

    /// Runs it and keeps the result. A job that is stopped keeps what it has.
    pub fn run(
        &self,
        destination: &Destination,
        control: &Control,
        events: Events,
    ) -> Result<Kept, Error> {
        self.run_as(self.name(), destination, control, events)
    }

    pub(crate) fn run_as(
        &self,
        name: &str,
        destination: &Destination,
        control: &Control,
        events: Events,
    ) -> Result<Kept, Error> {
        let mut bench = self.bench();
        bench.obey(control)?;
        if bench.helm.is_some() && self.is_set() {
            let problem = Diagnostic::new("option.live", "a set of runs cannot have live links");
            return Err(problem.with_help("start one run, without `repetitions`").into());
        }
        if let Some(set) = &self.set {
            return set.run_scenario(bench.into(), self.seed, destination, control, events);
        }
        let staging = Staging::begin(destination)?;
        let (folder, mut metrics) = (staging.path(), Metrics::new());
        let mut run =
            |events: Events| bench.record(self.seed, &folder, None, &mut metrics, control, events);
        let made =
            if bench.is_real_time() { progress::unblocked(events, run) } else { run(events) };
        let (trial, record) = made?.expect("only a gate turns a run away");
        let (record, trouble) = (Record::Run(Box::new(record)), trial.invalidity());
        let folder = staging.commit(name, &bench.provenance)?;
        events(Event::Finished { passed: record.passed() });
        Ok(Kept { folder, record, trouble })
    }
}
