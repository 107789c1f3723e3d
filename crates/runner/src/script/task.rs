//! The tree of one script as it grows, and whether a section gets another attempt. It has no I/O.

use std::num::NonZeroU32;

use serde_json::Value as Json;
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_format::retry::{Retry, RetrySettings, SectionName};
use wiretrial_record::tree::{Kind, Node, Status};

use super::coverage::without_values;
use super::seeds::Seeds;
use super::wire::{Begin, End, Part};
use super::{Selection, codes};
use crate::Sequel;

/// Times are nanoseconds since 1970.
pub(super) struct Task {
    root: Attempt,
    /// Outermost first.
    open: Vec<Attempt>,
    /// That whose retry is the next to begin.
    earlier: Option<Node>,
    pub selection: Selection,
    max_failures: Option<NonZeroU32>,
    failures: u32,
    seeds: Seeds,
}

struct Attempt {
    node: Node,
    /// Of its class or method.
    name: String,
    began: u64,
    retry: Option<Retry>,
    earlier: Option<Node>,
    runs: usize,
    has_failed_set: bool,
}

/// An attempt that has ended.
pub(super) struct Outcome {
    pub result: Status,
    /// With the attempt's label, if its result is one to retry.
    pub sequel: Option<(String, Sequel)>,
}

impl Task {
    pub(super) fn new(selection: Selection, max_failures: Option<NonZeroU32>) -> Self {
        Self {
            root: Attempt::new(String::new(), Kind::Script, 0),
            open: Vec::new(),
            earlier: None,
            selection,
            max_failures,
            failures: 0,
            seeds: Seeds::default(),
        }
    }

    pub(super) fn start(&mut self, label: String, now: u64, output: Vec<String>) {
        self.root = Attempt::new(label, Kind::Script, now);
        self.root.node.output = output;
    }

    pub(super) fn takes(&self, kind: Part, uid: &str, groups: &[String]) -> bool {
        let labels = self.open.iter().map(|it| it.node.name.as_str()).chain([uid]);
        self.selection.takes(kind, &Vec::from_iter(labels), groups)
    }

    pub(super) fn begin(
        &mut self,
        Begin { kind, uid, name, retry, at }: Begin,
        now: u64,
        settings: Option<&RetrySettings>,
    ) -> Result<(), Diagnostic> {
        let mut attempt = Attempt::new(uid, kind.into(), at.unwrap_or(now));
        attempt.name = name.unwrap_or(attempt.name);
        attempt.earlier = self.earlier.take();
        let container = self.open.first().unwrap_or(&attempt);
        let name = SectionName {
            container: &[&container.name, without_values(&container.node.name)],
            method: self.open.first().map(|_| attempt.name.as_str()),
        };
        attempt.retry = match settings.and_then(|it| it.policy_for(&attempt.node.kind, name)) {
            None => retry.as_ref().map(Retry::of_decorator).transpose()?,
            chosen => chosen,
        };
        self.open.push(attempt);
        Ok(())
    }

    pub(super) fn has_retry(&self) -> bool {
        self.open.last().is_some_and(|it| it.retry.is_some())
    }

    pub(super) fn is_in_step(&self) -> bool {
        self.open.last().is_some_and(|it| it.node.kind == Kind::Step)
    }

    /// Ends what was begun last. `None` if nothing is open.
    pub(super) fn end(&mut self, end: End, now: u64, output: Vec<String>) -> Option<Outcome> {
        let mut attempt = self.open.pop()?;
        let (retry, has_failed_set) = (attempt.retry.take(), attempt.has_failed_set);
        let may_retry = end.ran;
        attempt.node.output = output;
        let mut node = attempt.end(end, now);
        let (result, number) = (node.result, node.attempts.len());
        let retry = retry.filter(|_| may_retry);
        let due = retry.and_then(|it| Some((it.retries, it.wait_before(number + 1, result)?)));
        let sequel = due.map(|(retries, wait)| match has_failed_set {
            true => (node.label(number), Sequel::Futile(Sequel::OF_A_SET)),
            false => (node.label(number), Sequel::Again { number: number + 1, retries, wait }),
        });
        if let Some((_, Sequel::Futile(why))) = sequel {
            let reasons = node.reason.take().into_iter().chain([format!("not retried: {why}")]);
            node.reason = Some(Vec::from_iter(reasons).join("; "));
        }
        match sequel {
            Some((_, Sequel::Again { .. })) => self.earlier = Some(node),
            _ => self.adopt(node, has_failed_set),
        }
        Some(Outcome { result, sequel })
    }

    /// Ends the retry that was waited for, and never began.
    pub(super) fn call_off_retry(&mut self, result: Status, reason: &str) {
        if let Some(earlier) = self.earlier.take() {
            let retry = Node::new(&earlier.name, earlier.kind.clone(), result);
            self.adopt(retry.because(Some(reason.to_owned())).after(earlier), false);
        }
    }

    /// Why no further Testcase may run.
    pub(super) fn block(&self) -> Option<String> {
        let most = self.max_failures.filter(|most| self.failures >= most.get())?;
        Some(format!("the limit of failed Testcases, {most}, is reached"))
    }

    pub(super) fn ask_seed(&mut self) -> (usize, Option<Seed>) {
        let is_retry = self.open.iter().any(|it| it.earlier.is_some());
        let depth = self.open.iter().take_while(|it| it.node.kind != Kind::Step).count();
        let labels = self.open[..depth].iter().map(|it| it.node.name.clone()).collect();
        let section = self.open[..depth].last_mut().unwrap_or(&mut self.root);
        section.runs += 1;
        self.seeds.ask((labels, section.runs), is_retry)
    }

    pub(super) fn add_run(&mut self, run: Node, seed: Option<(usize, Seed)>) {
        if let Some((ticket, seed)) = seed {
            self.seeds.note(ticket, seed);
        }
        let is_failed_set = run.kind == Kind::Set && run.result == Status::Failed;
        self.adopt(run, is_failed_set);
    }

    /// `cut` is the result of all that is still open, and why.
    pub(super) fn close(
        mut self,
        now: u64,
        mut output: Vec<String>,
        cut: Option<(Status, &str)>,
    ) -> Node {
        let (result, reason) = cut.unwrap_or((Status::Errored, "it never ended"));
        let early =
            || End { result: Some(result), reason: Some(reason.to_owned()), ..End::default() };
        self.call_off_retry(result, reason);
        while !self.open.is_empty() {
            let output = if self.is_in_step() { Vec::new() } else { std::mem::take(&mut output) };
            self.end(early(), now, output);
        }
        self.root.node.output.extend(output);
        self.root.end(cut.map_or_else(End::default, |_| early()), now)
    }

    fn adopt(&mut self, mut node: Node, has_failed_set: bool) {
        self.failures += u32::from(node.kind == Kind::Testcase && node.result >= Status::Failed);
        let parent = self.open.last_mut().unwrap_or(&mut self.root);
        parent.has_failed_set |= has_failed_set;
        // What happened within a step is listed flat, after it.
        let inner =
            if node.kind == Kind::Step { std::mem::take(&mut node.children) } else { vec![] };
        parent.node.children.extend([node].into_iter().chain(inner));
    }
}

impl Attempt {
    fn new(label: String, kind: Kind, began: u64) -> Self {
        Self {
            name: without_values(&label).to_owned(),
            node: Node::new(label, kind, Status::Skipped),
            began,
            retry: None,
            earlier: None,
            runs: 0,
            has_failed_set: false,
        }
    }

    fn end(mut self, End { result, reason, traceback, data, at, .. }: End, now: u64) -> Node {
        let children = std::mem::take(&mut self.node.children);
        let began = jiff::Timestamp::from_nanosecond(self.began.into());
        let value = |value| if let Json::String(text) = value { text } else { value.to_string() };
        let node = Node {
            result: result.unwrap_or(if children.is_empty() {
                Status::Passed
            } else {
                Status::Skipped
            }),
            diagnostics: Vec::from_iter(traceback.map(|traceback| {
                let cause = reason.as_deref().or(traceback.lines().last()).unwrap_or_default();
                with_traceback(codes::section_exception(cause), &traceback)
            })),
            reason,
            properties: data.into_iter().flatten().map(|(key, it)| (key, value(it))).collect(),
            started_at: began.ok().map(|began| format!("{began:.3}")),
            elapsed_ns: Time(at.unwrap_or(now).saturating_sub(self.began)),
            ..self.node
        };
        self.earlier.into_iter().fold(node.with_children(children), Node::after)
    }
}

pub(super) fn with_traceback(problem: Diagnostic, traceback: &str) -> Diagnostic {
    Diagnostic { quoted: traceback.lines().map(str::to_owned).collect(), ..problem }
}

impl From<Part> for Kind {
    fn from(part: Part) -> Self {
        match part {
            Part::CommonSetup => Self::CommonSetup,
            Part::Testcase => Self::Testcase,
            Part::CommonCleanup => Self::CommonCleanup,
            Part::Subsection => Self::Subsection,
            Part::Setup => Self::Setup,
            Part::Test => Self::Test,
            Part::Cleanup => Self::Cleanup,
            Part::Step => Self::Step,
        }
    }
}
