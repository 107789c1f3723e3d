//! One node, performed once and without its graph, by the code that performs it in a run.

use std::cell::OnceCell;
use std::rc::Rc;

use serde_json::{Map, Value as Json};
use wiretrial_base::{Diagnostic, quoted};
use wiretrial_expr::{Filling, Found, MASK, Secrets, Step, Values, json_text};
use wiretrial_format::experiment::LoneNode;
use wiretrial_format::experiment::plan::{self, Node};
use wiretrial_host::Signal;
use wiretrial_protocol::http::Response;

use super::branch::Branch;
use super::execution::Execution;
use super::journal::Journal;
use super::node::{self, Done, Errand};
use super::stage::Stage;
use super::{Result, Setup, codes, listen};

/// All of it is masked, but for `response`.
#[derive(Default)]
pub struct Tried {
    pub detail: String,
    pub response: Option<Response>,
    /// What it received, and what the `extract` nodes after it took.
    pub vars: Map<String, Json>,
    /// Why the others took nothing.
    pub problems: Vec<Diagnostic>,
    pub frame: Option<u64>,
}

/// A node whose fields can be filled in, and which listens already if it is a wait.
pub struct Rehearsal<'a> {
    stage: Stage,
    lone: &'a LoneNode,
    variables: &'a Map<String, Json>,
}

impl<'a> Rehearsal<'a> {
    /// Sends nothing. The plan of `setup` is that of `lone`.
    pub async fn open(
        setup: Setup,
        lone: &'a LoneNode,
        variables: &'a Map<String, Json>,
    ) -> Result<Self> {
        check_values(&setup, lone, variables).map_err(|it| setup.secrets.mask_problem(it))?;
        Ok(Self { stage: listen(setup).await?.stage, lone, variables })
    }

    /// `None` if `stop` was raised. When it returns, every socket is closed.
    pub async fn perform(mut self, stop: &Signal) -> Option<Result<Tried>> {
        let tried = stop.unless_raised(Box::pin(self.attempt())).await;
        let tried =
            tried.map(|it| it.map_err(|problem| self.stage.secrets().mask_problem(problem)));
        self.stage.close().await;
        tried
    }

    async fn attempt(&mut self) -> Result<Tried> {
        self.stage.subscribe().await?;
        let stage = &self.stage;
        if let Some((wait, problem)) = &stage.unsubscribed {
            return Err(stage.plan.nodes[*wait].place.blame(problem.clone()));
        }
        let (journal, mut branch) =
            (Journal::begin(stage, None), Branch::new(stage.sequence.now()));
        for (name, value) in self.variables.iter().filter(|it| self.lone.reads.contains(it.0)) {
            branch.set(name, Rc::new(value.clone()));
        }
        let mut tried = Tried::default();
        for (index, node) in steps(self.lone) {
            let done = Execution { stage, journal: &journal, index, node }.run(&mut branch).await;
            let done = done.map_err(|problem| node.place.blame(problem))?;
            (tried.detail, tried.frame) = (done.message.detail.clone(), done.frame);
            tried.keep(done, stage.secrets());
        }
        stage.secrets().mask_in_place(&mut tried.detail);
        for extract in &self.lone.extracts {
            match extract.clone().and_then(|node| tried.extract(&node, &branch, stage.secrets())) {
                Ok(()) => {}
                Err(problem) => tried.problems.push(stage.secrets().mask_problem(problem)),
            }
        }
        tried.response = branch.response.map(Rc::unwrap_or_clone);
        tried.frame = tried.frame.or(tried.response.as_ref().and_then(|it| it.frame));
        Ok(tried)
    }
}

impl Tried {
    fn keep(&mut self, done: Done, secrets: &Secrets) {
        if let Some((name, value)) = done.variable {
            let mut value = Rc::unwrap_or_clone(value);
            secrets.mask_json(&mut value);
            self.vars.insert(name.to_owned(), value);
        }
    }

    fn extract(&mut self, node: &Node, branch: &Branch, secrets: &Secrets) -> Result<()> {
        if let plan::Step::Extract { variable, from } = &node.step {
            let done = node::Checker { branch, secrets }.extract(variable, from);
            self.keep(done.map_err(|problem| node.place.blame(problem))?, secrets);
        }
        Ok(())
    }
}

fn steps(lone: &LoneNode) -> impl Iterator<Item = (usize, &Node)> {
    lone.plan.nodes.iter().enumerate().take(lone.plan.end).skip(1)
}

/// Fills in every step, so that none is performed unless all can be.
fn check_values(setup: &Setup, lone: &LoneNode, variables: &Map<String, Json>) -> Result<()> {
    let missing = lone.reads.iter().filter(|name| !variables.contains_key(*name));
    let missing = Vec::from_iter(missing.map(|name| quoted(name)));
    if !missing.is_empty() {
        let tried = &lone.plan.nodes[lone.plan.end - 1];
        return Err(tried.place.blame(codes::name_missing(missing.join(", "))));
    }
    steps(lone).try_for_each(|(index, node)| {
        let given = Given { setup, variables, masked: OnceCell::new() };
        let mut filling = Filling::new(&given, setup.job_id, setup.seed, &node.id, 1);
        let filled = Errand::fill(index, node, &mut filling).map(drop);
        let masked = given.masked.get().map(|name| codes::name_masked(quoted(name)));
        masked.map_or(filled, Err).map_err(|problem| node.place.blame(problem))
    })
}

/// The variables that a client has sent back, in which each secret has become dots.
struct Given<'a> {
    setup: &'a Setup,
    variables: &'a Map<String, Json>,
    /// The first of which a masked part was read.
    masked: OnceCell<String>,
}

impl Values for Given<'_> {
    fn variable(&self, name: &str, path: &[Step]) -> Found<'_> {
        let found = self.variables.get(name).map_or(Found::Unknown, |it| Found::within(it, path));
        if matches!(&found, Found::Json(value) if json_text(value).contains(MASK)) {
            self.masked.get_or_init(|| name.to_owned());
        }
        found
    }

    fn secret(&self, name: &str) -> Option<&str> {
        self.setup.secrets.get(name)
    }

    fn now_ms(&self) -> u64 {
        self.setup.host.unix_ms()
    }
}
