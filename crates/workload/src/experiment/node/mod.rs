//! One node alone: its fields are filled in once, and what it does can then be attempted any number
//! of times.

mod check;
mod datagram;
mod errand;
mod expectation;
mod goal;
mod tcp;
mod wait;

use std::rc::Rc;

use serde_json::Value as Json;
use wiretrial_base::Time;
use wiretrial_format::experiment::plan::{Node, NodeIndex, Port, Step, Test};
use wiretrial_protocol::http::Response;
use wiretrial_record::experiment::{Message, message};

pub(super) use self::check::Checker;
pub(super) use self::errand::Errand;
use super::Result;
use super::branch::Branch;
use super::stage::Stage;

/// What a step that passed has to show.
pub(super) struct Done<'p> {
    pub message: Message,
    pub port: Port,
    pub variable: Option<(&'p str, Rc<Json>)>,
    pub response: Option<Rc<Response>>,
    /// That of the message which it matched.
    pub frame: Option<u64>,
    /// Until its answer came, if one did.
    pub latency: Option<Time>,
}

impl Done<'_> {
    pub(super) fn new(message: Message) -> Self {
        let port = Port::Next;
        Self { message, port, variable: None, response: None, frame: None, latency: None }
    }

    pub(super) fn by(self, port: Port) -> Self {
        Self { port, ..self }
    }
}

pub(super) enum Filled<'p> {
    /// The node needs nothing but its values.
    Done(Done<'p>),
    Errand(Box<Errand<'p>>),
}

/// Fills in the node for its `counter`-th execution. Nothing is sent, and nothing changes.
pub(super) fn fill<'p>(
    stage: &'p Stage,
    index: NodeIndex,
    branch: &Branch,
    counter: u64,
) -> Result<Filled<'p>> {
    let node = &stage.plan.nodes[index];
    stage.with_filling(node, branch, counter, |filling| {
        let checker = Checker { branch, secrets: stage.secrets() };
        Ok(Filled::Done(match &node.step {
            Step::Start => Done::new(message::started(stage.seed.0)),
            Step::Fork => Done::new(message::forked()),
            Step::Log(text) => Done::new(Message::plain(text.fill(filling)?.into_owned())),
            Step::Emulator(plan) => {
                Done::new(message::emulating(&*plan.name, plan.bind.to_string()))
            }
            Step::Impairment(plan) => {
                let (listen, target) = (plan.listen.to_string(), plan.target.to_string());
                Done::new(message::impairing(listen, target, plan.profile.label(plan.transport)))
            }
            Step::BranchStatus(status) => checker.branch_on_status(*status)?,
            Step::BranchValue(test) => checker.branch_on_value(test, filling)?,
            Step::AssertStatus(status) => checker.status(*status)?,
            Step::AssertBody { contains } => checker.body(contains, filling)?,
            Step::AssertHeader { name, contains } => checker.header(name, contains, filling)?,
            Step::AssertLatency(limit) => checker.latency(*limit)?,
            Step::AssertValue(test) => checker.value(test, filling)?,
            Step::Extract { variable, from } => checker.extract(variable, from)?,
            _ => return Ok(Filled::Errand(Errand::fill(index, node, filling)?.into())),
        }))
    })
}

/// Whether `test` holds in the `counter`-th execution of `node`.
pub(super) fn holds(
    stage: &Stage,
    node: &Node,
    test: &Test,
    branch: &Branch,
    counter: u64,
) -> Result<bool> {
    let checker = Checker { branch, secrets: stage.secrets() };
    stage.with_filling(node, branch, counter, |filling| Ok(checker.compare(test, filling)?.0))
}
