//! What a search is asked, checked before its first run.

use std::sync::Arc;

use wiretrial_base::{Diagnostic, did_you_mean, quoted};
use wiretrial_format::plan::Expect;
use wiretrial_record::Backend;
use wiretrial_stats::{Confidence, MAX_RUNS};

use super::range::Range;
use super::search::Search;
use crate::batch::{Point, SetJob};
use crate::set::SetPlan;
use crate::{Contents, Error, LinkChoice, Request, Varied, codes};

/// The caller's link with one of its settings at this value.
pub type LinkAt<'a> = Box<dyn Fn(&str) -> Result<LinkChoice, Error> + 'a>;

pub struct LimitQuestion<'a> {
    /// A param of the file or, failing that, the setting of `link`.
    pub name: &'a str,
    /// `LOW..HIGH`.
    pub range: &'a str,
    pub precision: Option<&'a str>,
    /// If `name` could be a setting of an experiment's link: its flag, and how to set it.
    pub link: Option<(String, LinkAt<'a>)>,
}

/// A search that is ready to run.
pub struct Limit<'a> {
    varied: Varied,
    link: Option<LinkAt<'a>>,
    pub(super) parameter: String,
    pub(super) range: Range,
    pub(super) backend: Backend,
    pub(super) confidence: Confidence,
    pub(super) repetitions: u64,
    pub(super) max_repetitions: u64,
}

impl<'a> Limit<'a> {
    /// Reads the one file of `request` at values all over the range, and sends nothing.
    pub fn new(mut request: Request, question: LimitQuestion<'a>) -> Result<Self, Error> {
        let LimitQuestion { name, range, precision, link } = question;
        if request.loading.params.iter().any(|(given, _)| given == name) {
            return Err(codes::limit_conflict(quoted(name)).into());
        }
        // How many of the set's runs are made is decided at each value.
        let options = request.options.clone();
        request.options.repetitions = Some(MAX_RUNS);
        request.options.max_repetitions = None;
        let varied = Varied::new(request, &[])?;

        let defaults = varied.defaults()?;
        let (parameter, link) = match link {
            _ if defaults.contains_key(name) => (name.to_owned(), None),
            Some((flag, link)) if varied.is_experiment() => (flag, Some(link)),
            _ => {
                let mut problem = codes::limit_unknown(quoted(name));
                let names = defaults.keys().map(String::as_str);
                problem.help = did_you_mean(name, names).or(problem.help);
                return Err(problem.into());
            }
        };
        let usual = defaults.get(name).and_then(Option::as_deref);
        let mut limit = Self {
            range: Range::new(range, precision, usual)?,
            varied,
            link,
            parameter,
            backend: Backend::Sim,
            confidence: Confidence::default(),
            repetitions: 1,
            max_repetitions: 1,
        };
        for step in Search::new(limit.range.last()).probes() {
            limit.at(step)?;
        }

        let point = limit.at(0)?;
        let unchecked = Expect::default();
        let expect = match &point.job {
            SetJob::Experiment(_) => &unchecked,
            SetJob::Scenario(job) => {
                let plan = job.plan();
                if plan.expect.checks.is_empty() && plan.experiments.is_empty() {
                    return Err(codes::limit_no_checks(quoted(&plan.name)).into());
                }
                &plan.expect
            }
        };
        for runs in options.repetitions.into_iter().chain(options.max_repetitions) {
            SetPlan::new(runs, expect, &options)?;
        }
        limit.repetitions = options.repetitions.or(expect.repetitions).unwrap_or(1);
        limit.max_repetitions = options.most_runs(limit.repetitions);
        if limit.max_repetitions < limit.repetitions {
            let message = "`--max-repetitions` is below `--repetitions`";
            return Err(Diagnostic::new("option.repetitions", message).into());
        }
        limit.confidence = point.sampler().plan.confidence;
        limit.backend = point.backend();
        Ok(limit)
    }

    /// For the flags that fit only one kind of file.
    pub fn contents(&self) -> Contents {
        let has_experiments = self.varied.is_experiment();
        Contents {
            entries: 1,
            has_scenarios: !has_experiments,
            has_experiments,
            has_sets: true,
            is_valid: true,
            ..Contents::default()
        }
    }

    pub fn varies_link(&self) -> bool {
        self.link.is_some()
    }

    pub(super) fn at(&mut self, step: u64) -> Result<Point, Error> {
        let value = self.range.text(step);
        let point = match &self.link {
            Some(link) => link(&value).and_then(|link| {
                self.varied.put_behind(Arc::new(link));
                self.varied.at(&Vec::new())
            }),
            None => self.varied.at(&vec![(self.parameter.clone(), value.clone())]),
        };
        let at_value = |problem: Diagnostic| {
            let message = format!("{} (with {} at {value})", problem.message, self.parameter);
            Diagnostic { message, ..problem }
        };
        point.map_err(|error| error.map(at_value))
    }
}
