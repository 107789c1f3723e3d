//! All that one command runs: scenarios, experiments, scripts and bundled templates, each with every
//! combination of a matrix, checked before the first is started.

mod entry;
mod matrix;
mod named;
mod order;
mod retries;
mod source;
mod turns;
mod varied;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use wiretrial_base::{did_you_mean, quoted};
use wiretrial_format::experiment::{Choices, Experiment};
use wiretrial_format::files::File;
use wiretrial_format::retry::RetrySettings;
use wiretrial_format::{LoadOptions, MeasureOverrides, Scenario};
use wiretrial_stats::MAX_RUNS;

pub use self::entry::Entry;
pub(crate) use self::matrix::label;
pub use self::matrix::{Combination, Matrix};
pub use self::named::manifests_among;
use self::named::{Named, named};
pub use self::retries::Sequel;
pub use self::source::{Content, Source, Unsaved};
pub use self::turns::{Audience, Conduct, Tally, Turn};
pub use self::varied::Varied;
pub(crate) use self::varied::{Point, SetJob};
use crate::experiment::Submission;
use crate::script::Coverage;
use crate::secrets::masked;
use crate::sweep::MOST_POINTS;
use crate::{
    Error, ExperimentJob, ExperimentSet, Job, Keyring, LinkChoice, Options, Remote, Script,
    ScriptKind, ScriptOptions, Sweep, codes,
};

/// So many jobs are kept from their check. Later ones are made again when their turn comes.
const JOBS_HELD: usize = 16;
/// The same for scripts, whose import may have effects. Each that is held is a waiting Python.
const SCRIPTS_HELD: usize = 64;

/// Each choice applies to the files for which it makes sense.
#[derive(Default)]
pub struct Request {
    /// Paths, or names of bundled templates.
    pub files: Vec<PathBuf>,
    /// Stands for each of `files`, which then only names it.
    pub unsaved: Option<Arc<Unsaved>>,
    /// A param applies to the files that declare it, of which there must be one.
    pub loading: LoadOptions,
    pub matrix: Matrix,
    /// A file whose runs are sets makes one sweep of its matrix, and not an entry of each combination.
    pub sweeps: bool,
    /// Every experiment must have it. Empty means the defaults.
    pub profile: Option<String>,
    pub secrets_folder: Option<PathBuf>,
    /// Workers make the runs, so a secret need not be set here.
    pub has_workers: bool,
    pub measure: Option<MeasureOverrides>,
    /// What experiments are put behind.
    pub link: Option<Arc<LinkChoice>>,
    /// Who runs the experiments, if not this process.
    pub server: Option<Arc<Remote>>,
    pub options: Options,
    pub retry: Option<RetrySettings>,
    pub scripts: ScriptOptions,
}

impl Request {
    fn keyring(&self) -> Keyring {
        Keyring::new(self.secrets_folder.clone()).only_for_masking(self.has_workers)
    }
}

pub struct Batch {
    request: Request,
    members: Vec<Member>,
    keyring: Keyring,
    /// By the number of the entry.
    held: BTreeMap<u64, Result<Work, Error>>,
    contents: Contents,
    coverage: Coverage,
}

/// What a batch holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    /// One for each sweep, and for each other file and combination.
    pub entries: u64,
    pub has_scenarios: bool,
    pub has_experiments: bool,
    pub has_scripts: bool,
    pub has_manifest: bool,
    pub has_sets: bool,
    /// Its entries are the single runs of one file's matrix, and few enough for one table.
    pub is_one_matrix: bool,
    pub is_valid: bool,
}

/// A file, and those of the caller's values that it takes.
#[derive(Clone)]
struct Member {
    source: Source,
    params: Combination,
    matrix: Matrix,
    is_sweep: bool,
}

/// An entry that is ready to run.
pub enum Work {
    Scenario(Box<Job>),
    Experiment(ExperimentJob),
    ExperimentSet(ExperimentSet),
    Sweep(Box<Sweep>),
    Script(Box<Script>),
}

impl Batch {
    /// Reads and checks everything, and sends nothing. An error is one of the call as a whole;
    /// those of single files come with their entries.
    pub fn new(mut request: Request) -> Result<Self, Error> {
        let mut members = members(&request, &request.matrix.names())?;
        if !request.matrix.names().is_empty() {
            request.options.draw_once()?;
        }
        if request.options.max_repetitions.is_some() && !request.options.until_decided {
            return Err(codes::option_needs_auto().into());
        }
        let mut keyring = request.keyring();
        for member in members.iter_mut().filter(|_| request.sweeps) {
            member.is_sweep = member.makes_sets(&request, &mut keyring);
        }
        let (mut contents, mut runs) = (Contents { is_valid: true, ..Contents::default() }, 0);
        for member @ Member { source, is_sweep, .. } in &members {
            let is_experiment = matches!(source.content, Content::Experiment(..));
            contents.has_experiments |= is_experiment;
            contents.has_scenarios |= matches!(source.content, Content::Scenario(_));
            contents.has_scripts |= matches!(source.content, Content::Script(..));
            contents.entries = contents.entries.saturating_add(member.entries());
            // A sweep, and a set that is too large by itself, are refused in their own words.
            let each = request
                .options
                .repetitions
                .filter(|&runs| is_experiment && !is_sweep && runs <= MAX_RUNS);
            runs = member.entries().saturating_mul(each.unwrap_or(1).max(1)).saturating_add(runs);
        }
        contents.is_one_matrix = !contents.has_scripts
            && contents.entries <= MOST_POINTS
            && matches!(&members[..], [it] if !it.is_sweep && !it.matrix.names().is_empty());
        contents.has_manifest = manifests_among(&request.files).next().is_some();
        if runs > MAX_RUNS {
            return Err(codes::run_too_many(MAX_RUNS).into());
        }

        let (mut held, mut scripts, mut others) = (BTreeMap::new(), 0, 0);
        let (mut coverage, mut previous) = (Coverage::default(), None);
        for ((member, combination), number) in each_entry(&members).zip(1..) {
            let is_repeat = previous.replace(member).is_some_and(|it| std::ptr::eq(it, member));
            let (count, most) = match member.source.content {
                // Its import does not see the values, so one check holds for a whole matrix.
                Content::Script(kind, _) if is_repeat => {
                    coverage.jobs_left += u64::from(kind == ScriptKind::Job);
                    continue;
                }
                Content::Script(..) => (&mut scripts, SCRIPTS_HELD),
                _ => (&mut others, JOBS_HELD),
            };
            let work = member.work(&combination, &request, &mut keyring);
            contents.is_valid &= work.is_ok();
            contents.has_sets |= work.as_ref().is_ok_and(Work::is_set);
            match &work {
                Ok(Work::Script(script)) => script.cover(&mut coverage),
                Ok(work) => coverage.add_file(work.names(&member.source.path)),
                Err(_) => {}
            }
            request.scripts.attach = None;
            *count += 1;
            held.extend((*count <= most).then_some((number, work)));
        }
        if contents.is_valid {
            coverage.check(request.retry.as_ref(), &request.scripts.selection)?;
        }
        Ok(Self { request, members, keyring, held, contents, coverage })
    }

    pub fn contents(&self) -> Contents {
        self.contents
    }

    /// Each entry in order, ready to run or with what is wrong with it.
    pub fn entries(&mut self) -> impl Iterator<Item = (Entry, Result<Work, Error>)> {
        let Self { request, members, keyring, held, .. } = self;
        let secrets = keyring.secrets().clone();
        each_entry(members).zip(1..).map(move |((member, combination), number)| {
            let work =
                held.remove(&number).unwrap_or_else(|| member.work(&combination, request, keyring));
            let shown =
                |values: &Combination| masked(values.iter().map(|it| (&it.0, &it.1)), &secrets);
            let entry = Entry {
                number,
                file: member.source.path.clone(),
                params: shown(&member.params),
                matrix: shown(&combination),
                experiment: member.experiment().cloned(),
                choices: member.choices(&combination, request),
                secrets: secrets.clone(),
            };
            let work = work.map_err(|error| entry.masked(error));
            (entry, work)
        })
    }
}

/// Deals the caller's values out to the files.
fn members(request: &Request, varied: &BTreeSet<&str>) -> Result<Vec<Member>, Error> {
    let params = &request.loading.params;
    if let Some((name, _)) = params.iter().find(|(name, _)| varied.contains(name.as_str())) {
        return Err(codes::matrix_conflict(quoted(name)).into());
    }
    let sources: Vec<_> = named(&request.files)
        .map(|named| match (named, &request.unsaved) {
            (Named::File(path), Some(unsaved)) => unsaved.source(path),
            _ => Source::of(named, request.loading.allow_outside_files),
        })
        .collect();
    let has_values = !params.is_empty() || !varied.is_empty();
    let declared: Vec<_> = sources.iter().map(|it| has_values.then(|| it.params())?).collect();
    let known: BTreeSet<_> = declared.iter().flatten().flatten().map(String::as_str).collect();
    let is_unknown = |name: &str| !known.contains(name) && declared.iter().all(Option::is_some);
    if let Some(name) = varied.iter().find(|name| is_unknown(name)) {
        let mut problem = codes::matrix_unknown(quoted(name));
        problem.help = did_you_mean(name, known.iter().copied()).or(problem.help);
        return Err(problem.into());
    }
    let unknown: BTreeSet<_> = params.iter().map(|it| &it.0).filter(|it| is_unknown(it)).collect();
    let member = |(source, declared): (Source, &Option<BTreeSet<String>>)| {
        let is_script = matches!(source.content, Content::Script(..));
        let has =
            |name: &str| is_script || declared.as_ref().is_some_and(|names| names.contains(name));
        // A name that no file has goes to all, and each refuses it in the terms of its format.
        let params = params.iter().filter(|(name, _)| has(name) || unknown.contains(name));
        Member {
            source,
            params: params.cloned().collect(),
            matrix: request.matrix.limited_to(has),
            is_sweep: false,
        }
    };
    Ok(sources.into_iter().zip(&declared).map(member).collect())
}

fn each_entry(members: &[Member]) -> impl Iterator<Item = (&Member, Combination)> {
    members.iter().flat_map(|member| {
        (0..member.entries()).map(move |index| match member.is_sweep {
            true => (member, Combination::new()),
            false => (member, member.matrix.combination(index)),
        })
    })
}

impl Member {
    fn experiment(&self) -> Option<&Arc<Experiment>> {
        match &self.source.content {
            Content::Experiment(_, Ok(experiment)) => Some(experiment),
            _ => None,
        }
    }

    fn choices(&self, combination: &Combination, request: &Request) -> Choices {
        let overrides = self.params.iter().chain(combination).cloned().collect();
        Choices { profile: request.profile.clone(), overrides }
    }

    fn entries(&self) -> u64 {
        if self.is_sweep { 1 } else { self.matrix.size() }
    }

    /// Whether it has a matrix, whose first valid combination is a set.
    fn makes_sets(&self, request: &Request, keyring: &mut Keyring) -> bool {
        let size = self.matrix.size();
        if self.matrix.names().is_empty() || matches!(self.source.content, Content::Script(..)) {
            return false;
        }
        let tried = 0..if size > MAX_RUNS { 1 } else { size };
        let mut valid = tried
            .filter_map(|nth| self.prepare(&self.matrix.combination(nth), request, keyring).ok());
        let Options { repetitions, until_decided, .. } = request.options;
        valid.next().map_or(repetitions.is_some() || until_decided, |work| work.is_set())
    }

    /// Of one of its entries.
    fn work(
        &self,
        combination: &Combination,
        request: &Request,
        keyring: &mut Keyring,
    ) -> Result<Work, Error> {
        if !self.is_sweep {
            return self.prepare(combination, request, keyring);
        }
        let varied = Varied::of_member(self, request, keyring);
        Ok(Work::Sweep(Box::new(Sweep::new(varied, self.matrix.clone())?)))
    }

    fn prepare(
        &self,
        combination: &Combination,
        request: &Request,
        keyring: &mut Keyring,
    ) -> Result<Work, Error> {
        match &self.source.content {
            Content::Unusable(problems) => Err(problems.clone().into()),
            Content::Emulators(_) => {
                Err(codes::run_emulators_only(self.source.path.display()).into())
            }
            Content::Script(..) | Content::Scenario(_) if request.server.is_some() => {
                Err(codes::option_server(self.source.path.display()).into())
            }
            Content::Script(kind, path) => {
                keyring.learn_from_environment();
                let params = [&self.params[..], combination].concat();
                Ok(Work::Script(Box::new(Script::load(*kind, path, &params, request)?)))
            }
            Content::Scenario(_) if request.link.is_some() => {
                Err(codes::option_link(self.source.path.display()).into())
            }
            Content::Scenario(file) => {
                let params = [&self.params[..], combination].concat();
                let loading = LoadOptions { params, ..request.loading.clone() };
                let loaded = match &request.unsaved {
                    Some(unsaved) => unsaved.load(&self.source.path, &loading),
                    None => Scenario::load(&self.source.path, &loading),
                };
                let mut scenario = loaded.inspect_err(|_| {
                    keyring.learn_from(&file.text().unwrap_or_default());
                })?;
                if let Some(measure) = &request.measure {
                    scenario = scenario.with_measure(measure)?;
                }
                let job = Job::with_keyring(scenario, &request.options, keyring)?;
                Ok(Work::Scenario(Box::new(job)))
            }
            Content::Experiment(file, experiment) => {
                let choices = self.choices(combination, request);
                let plan = experiment.clone().and_then(|experiment| experiment.plan(&choices));
                let plan = plan.inspect_err(|_| {
                    keyring.learn_from(&file.text().unwrap_or_default());
                })?;
                let required = keyring.require(&plan.secrets);
                // A server has its own secrets. Those that are known here too are still masked.
                required.or_else(|error| request.server.as_ref().map(drop).ok_or(error))?;
                let job = ExperimentJob::new(plan, Some(file.shown_as.clone()), &request.options)?;
                let job = match (request.server.clone(), &request.link) {
                    (Some(server), _) => {
                        job.submitted(Submission { server, text: file.text()?.into(), choices })
                    }
                    (None, Some(link)) => job.behind(link.clone(), &request.options)?,
                    (None, None) => job,
                };
                as_asked(job, file, &request.options)
            }
        }
    }
}

fn as_asked(job: ExperimentJob, file: &File, options: &Options) -> Result<Work, Error> {
    let runs = options.repetitions;
    match (options.until_decided, runs, options.share) {
        (true, _, None) => return Err(codes::option_auto_experiment(&file.shown_as).into()),
        (false, None, Some(_)) => return Err(codes::option_needs_set("`--share`").into()),
        (false, None, None) => return Ok(Work::Experiment(job)),
        _ => {}
    }
    let hash = format!("sha256:{}", file.sha256());
    ExperimentSet::new(job, runs, hash, options).map(Work::ExperimentSet)
}

impl Work {
    pub fn name(&self) -> &str {
        match self {
            Self::Scenario(job) => job.name(),
            Self::Experiment(job) => &job.plan().name,
            Self::ExperimentSet(set) => &set.job().plan().name,
            Self::Sweep(sweep) => sweep.name(),
            Self::Script(script) => script.name(),
        }
    }

    fn is_set(&self) -> bool {
        match self {
            Self::Scenario(job) => job.is_set(),
            Self::Experiment(_) | Self::Script(_) => false,
            Self::ExperimentSet(_) | Self::Sweep(_) => true,
        }
    }
}
