//! Takes things out of a failing scenario until none can go.

use wiretrial_network::DropCause;
use wiretrial_record::DropList;

use super::Progress;
use super::draft::{Draft, STEADY, Thing};
use super::judge::{Failing, Judge};
use super::minimise::minimise;

/// More events than this are not worth trying in place of a model or a repeat.
const MOST_WRITTEN_OUT: u64 = 2000;
/// With more than this many left, the model or the repeat is the shorter way to say it.
const MOST_LEFT_WRITTEN_OUT: u64 = 20;

pub(super) struct Search<'a> {
    pub judge: Judge<'a>,
    /// The smallest scenario that is known to fail.
    pub best: Draft,
    pub failing: Failing,
    pub steps: Vec<[u64; 2]>,
    progress: Progress<'a>,
    /// The original does not fail on links with only these impairments. A candidate that does has
    /// lost something that it needs, such as its server, and fails for that reason.
    harmless: Option<&'static [&'static str]>,
    /// A candidate may not fail by more than the original. That keeps a harmless change from
    /// becoming the cause because the event that undid it has gone.
    is_cautious: bool,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        mut judge: Judge<'a>,
        best: Draft,
        failing: Failing,
        progress: Progress<'a>,
    ) -> Self {
        let harmless =
            [&STEADY[..], &[]].into_iter().find(|kept| judge.fails(&best.calmed(kept)).is_none());
        Self { judge, best, failing, steps: Vec::new(), progress, harmless, is_cautious: false }
    }

    pub(super) fn run(&mut self) {
        self.repeat(|search| search.round(true));
        self.write_out_events();
        self.repeat(|search| {
            search.round(false);
            search.close_gaps();
            search.renumber_without_workloads();
        });
        // How a metric is measured is part of what it means.
        let plain = self.best.without_keys(&["/measure"]);
        if plain != self.best
            && self.judge.fails(&plain).is_some_and(|it| it.value == self.failing.value)
        {
            self.best = plain;
        }
    }

    fn repeat(&mut self, step: impl Fn(&mut Self)) {
        while !self.judge.must_stop() {
            let before = self.best.clone();
            step(self);
            if self.best == before {
                return;
            }
        }
    }

    fn round(&mut self, is_cautious: bool) {
        self.list_losses(&["loss"], &[DropCause::Listed, DropCause::Loss]);
        self.list_losses(&["corrupt"], &[DropCause::Listed, DropCause::Corrupted]);
        self.prune(Draft::frames);
        self.is_cautious = is_cautious;
        self.prune(Draft::events);
        self.prune(Draft::settings);
        self.renumber_without_bystanders();
        self.prune(self.removable_workloads());
        self.prune(Draft::places);
        self.is_cautious = false;
    }

    fn removable_workloads(&self) -> fn(&Draft) -> Vec<Thing> {
        if self.harmless.is_some() { Draft::workloads } else { Draft::traffic }
    }

    /// Makes `candidate` the best, if it fails in the same way and for a reason of the original's.
    fn offer(&mut self, candidate: Draft) -> bool {
        (self.progress)(self.judge.runs, self.steps.last().map_or(0, |&[_, size]| size));
        let Some(failing) = self.judge.fails(&candidate) else { return false };
        if self.is_cautious && self.judge.symptom.is_worsened_by(failing.value)
            || self.harmless.is_some_and(|kept| self.judge.fails(&candidate.calmed(kept)).is_some())
            || self.judge.must_stop()
        {
            return false;
        }
        self.adopt(candidate, failing);
        true
    }

    fn adopt(&mut self, draft: Draft, failing: Failing) {
        self.steps.push([self.judge.runs, draft.extent().total()]);
        (self.best, self.failing) = (draft, failing);
    }

    fn prune(&mut self, things_of: fn(&Draft) -> Vec<Thing>) {
        let (whole, things) = (self.best.clone(), things_of(&self.best));
        minimise(Vec::from_iter(0..things.len()), |kept| {
            let gone = (0..things.len()).filter(|at| kept.binary_search(at).is_err());
            !self.judge.must_stop() && self.offer(whole.without(gone.map(|at| &things[at])))
        });
    }

    /// Replaces the impairments called `keys` with lists of the frames that were lost by `causes`.
    fn list_losses(&mut self, keys: &[&str], causes: &[DropCause]) {
        let hazards = self.best.hazards(keys);
        if !hazards.is_empty()
            && let Some(seen) = self.judge.failing_run(&self.best)
        {
            self.offer(self.best.without(&hazards).with_drop_lists(&seen.lost_by(causes)));
        }
    }

    /// Replaces models and repeats with those of their steps that matter, if these are few.
    fn write_out_events(&mut self) {
        let seed = self.judge.setting.seed;
        let written = self.best.load().and_then(|it| it.with_events_written_out(seed));
        let Ok(written) = written.as_ref().map(Draft::of) else { return };
        let (before, failing) = (self.best.clone(), self.failing);
        let is_new = |it: &Draft| {
            it.impairments() != before.impairments() || it.extent().events != before.extent().events
        };
        if is_new(&written) && written.extent().events <= MOST_WRITTEN_OUT && self.offer(written) {
            self.repeat(|search| search.round(true));
            if self.best.extent().events > before.extent().events + MOST_LEFT_WRITTEN_OUT {
                self.adopt(before, failing);
            }
        }
    }

    /// A frame that is no longer lost is not sent again either, so those after it come one earlier.
    fn close_gaps(&mut self) {
        let resends =
            self.best.load().is_ok_and(|it| it.plan().flows.len() < self.best.workloads().len());
        let mut lists = if resends { self.best.drop_lists() } else { Vec::new() };
        for list in 0..lists.len() {
            for at in (0..lists[list].frames.len().saturating_sub(1)).rev() {
                let mut shorter: Vec<DropList> = lists.clone();
                shorter[list].frames.remove(at);
                shorter[list].frames[at..].iter_mut().for_each(|frame| *frame -= 1);
                if self.judge.must_stop() {
                    return;
                } else if self.offer(self.best.with_drop_lists(&shorter)) {
                    lists = shorter;
                }
            }
        }
    }

    /// A workload may be needed only because its frames are counted. So each is taken out, and the
    /// frames that are then sent at the same times are lost instead.
    fn renumber_without_workloads(&mut self) {
        if self.best.frames().is_empty() {
            return;
        }
        for workload in self.removable_workloads()(&self.best).iter().rev() {
            self.renumber_without([workload]);
        }
    }

    /// The same for all the traffic that nothing names, which saves several runs for each flow.
    fn renumber_without_bystanders(&mut self) {
        if self.best.frames().is_empty() {
            return;
        }
        let mut bystanders = self.best.traffic();
        bystanders.retain(|it| self.best.without([it]).load().is_ok());
        if bystanders.len() > 1 {
            self.renumber_without(&bystanders);
        }
    }

    fn renumber_without<'t>(&mut self, workloads: impl IntoIterator<Item = &'t Thing>) {
        let fewer = self.best.without(workloads);
        if let Ok(scenario) = fewer.load()
            && let Some(with) = self.judge.failing_run(&self.best)
            && let Some(without) = self.judge.run(&scenario, true)
        {
            self.offer(fewer.with_drop_lists(&with.listed_as_in(&without)));
        }
    }
}
