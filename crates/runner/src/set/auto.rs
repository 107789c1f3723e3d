//! A set that runs until its bounds are decided.

use wiretrial_base::Diagnostic;
use wiretrial_format::plan::Expect;
use wiretrial_record::{Backend, CheckAtLook, Look, Stopping};
use wiretrial_stats::{Interval, Looks, MAX_RUNS, MetricSummary, PartialMetric, Stop};

use super::{Gathered, MIN_RUNS, POINT, Sampler, SetPlan};
use crate::{Options, codes};

/// Without `--max-repetitions`, the greater of this and a multiple of the file's own runs.
const USUAL_MOST: u64 = 1000;
const USUAL_GROWTH: u64 = 10;

impl Options {
    /// Where a set that has at least `least` runs gives up.
    pub(crate) fn most_runs(&self, least: u64) -> u64 {
        let usual = least.saturating_mul(USUAL_GROWTH).clamp(USUAL_MOST, MAX_RUNS);
        self.max_repetitions.unwrap_or(usual)
    }
}

impl SetPlan {
    /// Its `runs` are the most that it may make.
    pub(crate) fn until_decided(expect: &Expect, options: &Options) -> Result<Self, Diagnostic> {
        if !expect.checks.iter().any(|check| check.aspect.has_interval()) {
            return Err(codes::option_nothing_to_decide());
        }
        let least = expect.repetitions.unwrap_or(MIN_RUNS);
        let plan = Self::new(options.most_runs(least), expect, options)?;
        let looks = Looks::new(&expect.checks, plan.confidence, least, plan.runs);
        Ok(Self { looks: Some(looks), ..plan })
    }
}

impl Sampler<'_> {
    /// How many runs in all the set now asks for. [`Self::look`] may raise it once they are made.
    pub(crate) fn wanted(&self, gathered: &Gathered) -> u64 {
        let next = gathered.looks.len() - usize::from(gathered.stop.is_some());
        self.plan.looks.and_then(|looks| looks.sizes().nth(next)).unwrap_or(self.plan.runs)
    }

    /// Decides whether to go on, if `gathered` has just the runs of its next look.
    pub(crate) fn look(&self, gathered: &mut Gathered) {
        let Some(looks) = self.plan.looks else { return };
        if gathered.stop.is_some() || gathered.runs.len() as u64 != self.wanted(gathered) {
            return;
        }
        let verdict = self.judge(gathered).verdict.expect("such a set has checks");
        gathered.stop = looks.stop(self.checks(), &verdict, self.runs_differ(gathered));
        let checks = self.checks().iter().zip(verdict.checks);
        let checks = checks.filter(|(check, _)| check.aspect.has_interval()).map(|(_, it)| {
            CheckAtLook { name: it.name, outcome: it.outcome, interval: it.interval }
        });
        gathered.looks.push(Look { runs: verdict.runs, checks: checks.collect() });
    }

    /// In real time they do even if nothing is drawn.
    pub(super) fn runs_differ(&self, gathered: &Gathered) -> bool {
        gathered.used_seed || self.runs.subject().provenance.backend != Backend::Sim
    }

    pub(crate) fn stopping(&self, gathered: &Gathered) -> Option<Stopping> {
        self.plan.looks.map(|looks| Stopping {
            reason: gathered.stop,
            max_repetitions: self.plan.runs,
            look_level: looks.each().level,
            looks: gathered.looks.clone(),
        })
    }

    /// The metrics that all runs have and those that some lack, with intervals like the verdict's.
    pub(crate) fn summaries(
        &self,
        gathered: &Gathered,
    ) -> (Vec<MetricSummary>, Vec<PartialMetric>) {
        let confidence = self.plan.looks.map_or(self.plan.confidence, |looks| looks.each());
        let mut whole: Vec<_> = gathered.table.summaries(POINT, confidence).collect();
        let mut partial = gathered.table.partial(POINT, confidence);
        if let Some(looks) = self.plan.looks {
            let runs_differ = gathered.stop != Some(Stop::NoChance);
            let restate = |interval: &mut Option<Interval>| {
                *interval = interval.take().map(|it| looks.stated(it, runs_differ));
            };
            whole.iter_mut().for_each(|it| restate(&mut it.interval));
            partial.iter_mut().for_each(|it| restate(&mut it.median));
        }
        (whole, partial)
    }
}
