//! An experiment that is ready to run: checked, immutable, and with its parameters filled in.
//!
//! A templated field is a [`Late`](wiretrial_expr::Late) of its parsed type. The templates of one
//! execution draw from one seeded stream, so they are filled in the order of their declaration.

mod emulator;
mod load;
mod metrics;
mod pattern;
mod relay;
mod ring;
mod sockets;
mod step;
mod values;

pub use emulator::*;
pub use load::*;
pub use pattern::*;
pub use relay::*;
pub use ring::*;
pub use sockets::*;
pub use step::*;
pub use values::*;
use wiretrial_base::{Place, RetryPolicy, Seed, Time};
use wiretrial_expr::Params;

/// A node's position in [`ExperimentPlan::nodes`].
pub type NodeIndex = usize;

/// The longest time limit of a run, and the longest Repeat or load.
pub const LONGEST_RUN: Time = Time::from_secs(7 * 24 * 3600);

#[derive(Clone, Debug)]
pub struct ExperimentPlan {
    pub name: String,
    /// The seed that the document pins.
    pub seed: Option<Seed>,
    /// The profile that was applied.
    pub profile: Option<String>,
    /// Every parameter with its final value, in file order.
    pub params: Params,
    /// The values that the caller gave.
    pub overrides: Params,
    /// Whether the run keeps a cookie jar.
    pub cookies: bool,
    /// The time limit, unless the caller gives one: the document's, else 300 s.
    pub timeout: Time,
    /// In file order.
    pub nodes: Vec<Node>,
    pub start: NodeIndex,
    pub end: NodeIndex,
    /// Each secret that a template names, once, with its first use.
    pub secrets: Vec<(String, Place)>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub id: String,
    /// The `type` as written, such as `assert_status`.
    pub type_name: &'static str,
    /// The type's name for people, such as "Check status".
    pub label: &'static str,
    pub place: Place,
    pub step: Step,
    /// [`RetryPolicy::ONCE`] without `retry`.
    pub retry: RetryPolicy,
    /// The HTTP statuses that count as a failed attempt.
    pub retry_on_status: Vec<u16>,
    pub repeat: Option<Repeat>,
    /// The edges that leave the node, in file order.
    pub outputs: Vec<Edge>,
    /// How many edges arrive.
    pub inputs: usize,
}

impl Node {
    /// The edges of one output, in file order.
    pub fn edges(&self, port: Port) -> impl Iterator<Item = &Edge> {
        self.outputs.iter().filter(move |edge| edge.port == port)
    }

    pub fn is_wired(&self, port: Port) -> bool {
        self.edges(port).next().is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub port: Port,
    pub to: NodeIndex,
    /// Its position, from 0 and in file order, among the edges that arrive at `to`.
    pub input: usize,
    /// Whether it leads from a loop's body back to the loop.
    pub returns: bool,
}

/// An output of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Port {
    Next,
    Yes,
    No,
    Branch1,
    Branch2,
    Matched,
    Timeout,
    Body,
    Done,
    Limit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeat {
    pub until: RepeatLimit,
    /// The pause after each send is this, plus a whole number of milliseconds up to `jitter`.
    pub interval: Time,
    pub jitter: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RepeatLimit {
    Count(u64),
    Duration(Time),
}
