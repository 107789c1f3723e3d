//! What reports show of a run's steps, gathered from their stream in bounded memory.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wiretrial_base::{Diagnostic, Time};

use super::{ExperimentRecord, NodeRecord, StepEvent, StepState};

/// As many as an experiment may have. Only a damaged report has more.
const NODES: usize = 2000;
/// The events kept from each end of the run, and from each end of a node's own.
const RUN_ENDS: usize = 400;
const NODE_ENDS: usize = 10;
/// The most bars of one node.
const BARS: usize = 100;
const TEXT_CHARACTERS: usize = 300;

#[derive(Clone, Debug)]
pub struct Timeline {
    pub log: Log,
    /// By node id, in the order in which they were first reached.
    pub lanes: IndexMap<Arc<str>, Lane>,
}

/// The first and last events of a stream, and the first failed attempts between them.
#[derive(Clone, Debug)]
pub struct Log {
    each_end: usize,
    earlier: Vec<(u64, Arc<Entry>)>,
    last: VecDeque<(u64, Arc<Entry>)>,
    /// With those that were left out.
    pub total: u64,
}

/// An event, reduced to what is shown of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub at: Time,
    pub node: Arc<str>,
    pub state: StepState,
    /// What happened and why; of a long text, its start.
    pub text: String,
}

/// What one node did.
#[derive(Clone, Debug)]
pub struct Lane {
    pub log: Log,
    /// Its first final failure.
    pub error: Option<Box<Diagnostic>>,
    /// The sum of the attempts that have ended.
    busy: Time,
    bars: Vec<Bar>,
    /// Bars that start in the same stretch of this length are one. Zero while they are few.
    grain: Time,
    /// When the attempt that is under way began.
    since: Option<Time>,
}

/// A lane without its log, as a scenario's result keeps it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LaneRecord {
    pub node: Arc<str>,
    pub busy_ns: Time,
    pub bars: Vec<Bar>,
}

/// One attempt, or several that are too close to be told apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Bar {
    #[serde(rename = "span_ns")]
    pub span: Range<Time>,
    /// The worst among them.
    pub ending: Ending,
    pub attempts: u64,
}

/// From best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Passed,
    /// It failed, and was tried again.
    Retried,
    /// The run ended first.
    Unfinished,
    Failed,
}

/// All that is known of a node.
#[derive(Clone, Copy, Debug)]
pub struct NodeRun<'a> {
    pub id: &'a str,
    /// Absent in another tool's report.
    pub figures: Option<&'a NodeRecord>,
    /// Absent if it was not reached.
    pub lane: Option<&'a Lane>,
    /// The run's error if that blames this node, else its own first.
    pub error: Option<&'a Diagnostic>,
    /// How long it was at work, without the pauses before retries.
    pub busy: Time,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { log: Log::new(RUN_ENDS), lanes: IndexMap::new() }
    }
}

impl From<&[LaneRecord]> for Timeline {
    fn from(records: &[LaneRecord]) -> Self {
        let lane =
            |it: &LaneRecord| Lane { busy: it.busy_ns, bars: it.bars.clone(), ..Lane::new() };
        let lanes = records.iter().map(|it| (it.node.clone(), lane(it))).collect();
        Self { lanes, ..Self::default() }
    }
}

impl Timeline {
    /// `end` is that of the run.
    pub fn lane_records(&self, end: Time) -> Vec<LaneRecord> {
        let record = |(node, lane): (&Arc<str>, &Lane)| LaneRecord {
            node: node.clone(),
            busy_ns: lane.busy(end),
            bars: lane.bars(end).collect(),
        };
        self.lanes.iter().map(record).collect()
    }

    pub fn push(&mut self, event: &StepEvent) {
        let (at, node, state) = (event.at_ns, event.node_id.clone(), event.state);
        let entry = Arc::new(Entry { at, node, state, text: shortened(event) });
        if self.lanes.len() < NODES || self.lanes.contains_key(&event.node_id) {
            let lane = self.lanes.entry(event.node_id.clone()).or_insert_with(Lane::new);
            lane.log.push(entry.clone());
            lane.follow(event);
        }
        self.log.total = self.log.total.saturating_add(event.omitted.unwrap_or(0));
        self.log.push(entry);
    }

    /// The record's nodes in its order, then those that only the steps name.
    pub fn nodes<'a>(&'a self, record: &'a ExperimentRecord) -> Vec<NodeRun<'a>> {
        let listed: BTreeSet<_> = record.nodes.iter().map(|node| node.id.as_str()).collect();
        let others = self.lanes.keys().filter(|id| !listed.contains(&***id));
        let ids = record.nodes.iter().map(|node| (node.id.as_str(), Some(node)));
        let node = |(id, figures): (&'a str, _)| {
            let lane = self.lanes.get(id);
            let blamed = record.error.as_ref().filter(|error| error.node.as_deref() == Some(id));
            let error = blamed.or_else(|| lane?.error.as_deref());
            let busy = lane.map_or(Time::ZERO, |lane| lane.busy(record.elapsed_ns));
            NodeRun { id, figures, lane, error, busy }
        };
        ids.chain(others.map(|id| (&**id, None))).map(node).collect()
    }
}

fn shortened(event: &StepEvent) -> String {
    let mut characters = event.words().flat_map(str::chars);
    let mut text: String = characters.by_ref().take(TEXT_CHARACTERS).collect();
    text.extend(characters.next().map(|_| '…'));
    text
}

impl Log {
    fn new(each_end: usize) -> Self {
        Self { each_end, earlier: Vec::new(), last: VecDeque::new(), total: 0 }
    }

    fn push(&mut self, entry: Arc<Entry>) {
        if self.last.len() == self.each_end
            && let Some(oldest) = self.last.pop_front()
        {
            let is_failure = matches!(oldest.1.state, StepState::Failed | StepState::Retry);
            if self.earlier.len() < self.each_end * if is_failure { 2 } else { 1 } {
                self.earlier.push(oldest);
            }
        }
        self.last.push_back((self.total, entry));
        self.total = self.total.saturating_add(1);
    }

    /// Those that were kept, each with how many were left out just before it.
    pub fn entries(&self) -> impl Iterator<Item = (u64, &Entry)> {
        self.earlier.iter().chain(&self.last).scan(0, |next, (index, entry)| {
            let gap = index - std::mem::replace(next, index.saturating_add(1));
            Some((gap, &**entry))
        })
    }
}

impl Lane {
    fn new() -> Self {
        let (log, bars) = (Log::new(NODE_ENDS), Vec::new());
        Self { log, error: None, busy: Time::ZERO, bars, grain: Time::ZERO, since: None }
    }

    /// Events do not say which branch they are of, so where several branches are in one node, a
    /// bar runs from the first one's start to the first end, and the next from there.
    fn follow(&mut self, event: &StepEvent) {
        let at = event.at_ns;
        let ending = match event.state {
            StepState::Passed => Ending::Passed,
            StepState::Retry => Ending::Retried,
            StepState::Failed => Ending::Failed,
            StepState::Running | StepState::Repeating | StepState::Load => {
                self.since.get_or_insert(at);
                return;
            }
        };
        let start = self.since.take().or(self.bars.last().map(|bar| bar.span.end));
        let span = start.unwrap_or(at).min(at)..at;
        self.busy += span.end - span.start;
        self.add(Bar { span, ending, attempts: 1 });
        match ending {
            Ending::Retried => self.since = Some(at + event.pause()),
            Ending::Failed if self.error.is_none() => self.error.clone_from(&event.error),
            _ => {}
        }
    }

    fn add(&mut self, bar: Bar) {
        let latest = bar.span.start;
        self.merge(bar);
        while self.bars.len() > BARS {
            let fitting = Time(latest.0 / (BARS as u64 / 2) + 1);
            self.grain = self.grain.times(2).max(fitting);
            std::mem::take(&mut self.bars).into_iter().for_each(|bar| self.merge(bar));
        }
    }

    fn merge(&mut self, bar: Bar) {
        let stretch = |bar: &Bar| bar.span.start.0.checked_div(self.grain.0);
        match self.bars.last_mut() {
            // A start that goes back in time is merged too, so no input keeps the bars many.
            Some(last) if self.grain > Time::ZERO && stretch(&bar) <= stretch(last) => {
                last.span.end = last.span.end.max(bar.span.end);
                last.ending = last.ending.max(bar.ending);
                last.attempts += bar.attempts;
            }
            _ => self.bars.push(bar),
        }
    }

    fn busy(&self, end: Time) -> Time {
        self.busy + self.since.map_or(Time::ZERO, |since| end - since)
    }

    /// `end` is that of the run.
    pub fn bars(&self, end: Time) -> impl Iterator<Item = Bar> {
        let open = self.since.map(|since| since.min(end)..end);
        let open = open.map(|span| Bar { span, ending: Ending::Unfinished, attempts: 1 });
        self.bars.iter().cloned().chain(open)
    }
}

impl NodeRun<'_> {
    /// The worst ending of its attempts, if it was reached or is blamed.
    pub fn ending(&self) -> Option<Ending> {
        let endings = self.lane.into_iter().flat_map(|lane| lane.bars(Time::NEVER));
        endings.map(|bar| bar.ending).chain(self.error.map(|_| Ending::Failed)).max()
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Message, message};
    use super::*;

    fn timeline(events: impl IntoIterator<Item = (u64, StepState, Message)>) -> Timeline {
        let mut timeline = Timeline::default();
        for (ms, state, message) in events {
            let at = Time::from_millis(ms);
            timeline.push(&StepEvent::new(1, ms, at, "n".into(), state, message));
        }
        timeline
    }

    #[test]
    fn a_retry_ends_one_bar_and_the_next_begins_after_its_pause() {
        let timeline = timeline([
            (10, StepState::Running, Message::default()),
            (30, StepState::Retry, message::retrying(1, 3, 100)),
            (135, StepState::Passed, Message::default()),
            (140, StepState::Running, Message::default()),
        ]);
        let bars = timeline.lanes[0].bars(Time::from_millis(200));
        let bars = bars.map(|it| (it.span.start.as_millis(), it.span.end.as_millis(), it.ending));
        assert_eq!(
            bars.collect::<Vec<_>>(),
            [(10, 30, Ending::Retried), (130, 135, Ending::Passed), (140, 200, Ending::Unfinished)]
        );
        assert_eq!(timeline.lanes[0].busy(Time::from_millis(200)), Time::from_millis(85));
    }

    #[test]
    fn a_long_run_keeps_its_ends_and_failures_and_counts_the_rest() {
        const STEPS: u64 = 100_000;
        let state = |step| if step == 54_321 { StepState::Retry } else { StepState::Passed };
        let timeline = timeline((0..STEPS).map(|step| (step, state(step), Message::default())));
        let lane = &timeline.lanes[0];
        for (log, each_end) in [(&timeline.log, RUN_ENDS), (&lane.log, NODE_ENDS)] {
            assert_eq!(log.entries().count(), 2 * each_end + 1);
            assert_eq!(log.entries().map(|(gap, _)| gap + 1).sum::<u64>(), STEPS);
            let (gap, retry) = log.entries().nth(each_end).unwrap();
            assert_eq!((gap, retry.state), (54_321 - each_end as u64, StepState::Retry));
        }
        let bars: Vec<_> = lane.bars(Time::NEVER).collect();
        assert!((BARS / 4..=BARS).contains(&bars.len()), "{}", bars.len());
        assert_eq!(bars.iter().map(|bar| bar.attempts).sum::<u64>(), STEPS);
        assert_eq!(bars.iter().filter(|bar| bar.ending == Ending::Retried).count(), 1);
    }

    #[test]
    fn steps_in_one_instant_or_out_of_order_stay_few() {
        let times: [fn(u64) -> u64; 3] = [|_| 0, |step| step % 2 * u64::MAX, |step| 9000 - step];
        for time in times {
            let steps = (0..9000).map(|step| (time(step), StepState::Passed, Message::default()));
            assert!(timeline(steps).lanes[0].bars.len() <= BARS);
        }
    }
}
