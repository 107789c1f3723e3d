//! A scenario that has been checked. The engine takes nothing else, and never changes it.

use std::net::SocketAddr;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use indexmap::IndexMap;
use wiretrial_base::{Location, Seed, Size, Time};
use wiretrial_network::udp::{FlowSpec, RecoveryRule};
use wiretrial_network::{DirectionId, Family, LinkId, NodeId, Step, Topology};
use wiretrial_record::Backend;
use wiretrial_stats::{Check, Statistic};

use crate::experiment::plan::{EmulatorPlan, ExperimentPlan};

#[derive(Clone, Debug)]
pub struct Plan {
    pub name: String,
    /// `sha256:<hex>` of the canonical form.
    pub hash: String,
    pub hash_without_seed: String,
    pub seed: Option<Seed>,
    pub duration: Time,
    /// `None` is `auto`.
    pub backend: Option<Backend>,
    pub until: Option<Until>,
    /// The effective values, as text.
    pub params: IndexMap<String, String>,
    /// The profile of each link that names one.
    pub profiles: IndexMap<String, String>,
    /// The ids of the features that it needs.
    pub features: Vec<&'static str>,
    pub topology: Topology,
    /// Sorted by time, with repeats written out. At equal times outages end first; the rest keep
    /// the order of the file.
    pub timeline: Arc<Vec<Step>>,
    pub flows: Vec<FlowSpec>,
    pub tcp: Vec<TcpWorkload>,
    pub programs: Vec<Program>,
    pub doors: Vec<Door>,
    pub experiments: Vec<ExperimentWorkload>,
    pub emulators: Vec<EmulatorWorkload>,
    pub measure: Measure,
    pub expect: Expect,
}

/// The workload whose end ends the run, by its position in the plan's list of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    Program(usize),
    Experiment(usize),
}

#[derive(Clone, Debug)]
pub struct Measure {
    pub bin: Time,
    pub recovery: RecoveryRule,
    pub capture: Vec<LinkId>,
    pub packets: bool,
}

/// What must hold. Without an `expect` section it is empty.
#[derive(Clone, Debug, Default)]
pub struct Expect {
    pub checks: Vec<Check>,
    /// The spans of time that checks are limited to, each once.
    pub spans: Vec<Span>,
    /// The directions that checks name, each once.
    pub directions: Vec<DirectionId>,
    pub repetitions: Option<u64>,
    pub statistic: Option<Statistic>,
    /// Strictly between 0 and 1.
    pub confidence: Option<f64>,
}

/// A subject's metrics are also measured over `time`, and kept under
/// [`wiretrial_record::catalogue::spanned_path`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub subject: SpanSubject,
    pub time: Range<Time>,
}

/// Workloads are named by their position in the plan's list of their kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanSubject {
    Flow(usize),
    Tcp(usize),
    Program(usize),
    Direction(DirectionId),
}

#[derive(Clone, Debug)]
pub struct TcpWorkload {
    pub id: String,
    /// Where its `kind` is written.
    pub location: Option<Location>,
    pub from: NodeId,
    pub to: NodeId,
    pub start: Time,
    pub stop: Time,
    pub family: Family,
    pub connections: u32,
    pub congestion: String,
    pub pattern: TcpPattern,
}

impl TcpWorkload {
    /// Each listens on one of these, which lie above those that Linux hands out.
    pub const SERVER_PORTS: RangeInclusive<u16> = 61_000..=61_999;
}

#[derive(Clone, Copy, Debug)]
pub enum TcpPattern {
    /// `bytes` is per connection; without it, sending goes on until `stop`.
    Bulk {
        bytes: Option<Size>,
    },
    RequestResponse {
        request: Size,
        response: Size,
        interval: Option<Time>,
        timeout: Time,
    },
}

#[derive(Clone, Debug)]
pub struct Program {
    pub id: String,
    /// Where its `kind` is written.
    pub location: Option<Location>,
    pub node: NodeId,
    /// With addresses filled in and braces unescaped, as are the values of `env`.
    pub run: Vec<String>,
    pub env: Vec<(String, String)>,
    pub ready: Option<Readiness>,
    pub start: Option<Time>,
    pub stop: Option<Time>,
    /// An end that is not a success does not fail the run: the file says `on-exit: continue`, or
    /// a check names its `exit_code` or `succeeded`.
    pub may_fail: bool,
    /// Without `SIG`, such as `TERM`.
    pub shutdown_signal: &'static str,
    pub shutdown_within: Time,
}

#[derive(Clone, Debug)]
pub enum Readiness {
    Delay(Time),
    Seen { sign: ReadySign, within: Time },
}

#[derive(Clone, Debug)]
pub enum ReadySign {
    UdpPort(u16),
    TcpPort(u16),
    StdoutLine(String),
    File(String),
}

#[derive(Clone, Debug)]
pub struct ExperimentWorkload {
    pub id: String,
    /// Where its `kind` is written.
    pub location: Option<Location>,
    pub node: NodeId,
    pub plan: Arc<ExperimentPlan>,
    /// The `chain` of its problems: where its file is named, and the uses that led there.
    pub chain: Vec<Location>,
    pub start: Time,
    /// Its failure does not fail the run: a check on it has `share`, or names its `passed`.
    pub may_fail: bool,
}

/// It listens before anything starts, and until the run ends.
#[derive(Clone, Debug)]
pub struct EmulatorWorkload {
    pub id: String,
    /// Where its `kind` is written.
    pub location: Option<Location>,
    pub node: NodeId,
    pub plan: Arc<EmulatorPlan>,
    /// The `chain` of its problems: where its file is named, and the uses that led there.
    pub chain: Vec<Location>,
}

/// A way for traffic to cross between the lab and this machine.
#[derive(Clone, Debug)]
pub struct Door {
    pub id: String,
    /// Where its `kind` is written.
    pub location: Option<Location>,
    pub node: NodeId,
    pub protocol: Protocol,
    pub way: Way,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protocol {
    Tcp,
    Udp,
}

#[derive(Clone, Debug)]
pub enum Way {
    /// `port` of the node leads to `to`, a `host:port` as this machine resolves it.
    Forward { port: u16, to: String },
    /// `listen`, on this machine's loopback, leads from the node to `to` in the lab.
    Expose { listen: SocketAddr, to: (NodeId, u16) },
}
