//! What a run's nodes act on: its clients, its sources and its emulators.

mod listener;
mod sources;
mod subscriptions;
mod websockets;

use std::cell::{Cell, OnceCell};
use std::future::pending;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::rc::Rc;
use std::sync::Arc;

use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::{Filling, Found, Secrets, Step, Values};
use wiretrial_format::experiment::plan::{ExperimentPlan, Node, NodeIndex};
use wiretrial_host::{Host, UdpSocket, Vigil};
use wiretrial_protocol::{Context, http};
use wiretrial_record::experiment::{EmulatorRecord, ImpairmentRecord};

pub(super) use self::listener::capture_datagram;
use self::sources::Sources;
use self::subscriptions::Subscriptions;
use self::websockets::{WebSocket, WebSockets};
use super::branch::Branch;
use super::inbox::Sequence;
use super::{Result, Setup};

const RELAY_WATCH: Time = Time::from_millis(250);

pub(super) struct Stage {
    pub plan: Arc<ExperimentPlan>,
    pub seed: Seed,
    pub context: Context,
    pub sequence: Rc<Sequence>,
    pub http: http::Client,
    pub vigil: Vigil,
    pub websockets: WebSockets,
    pub sources: Sources,
    subscriptions: Subscriptions,
    /// The wait whose broker gave no subscription. Those after it have none either.
    pub unsubscribed: Option<(NodeIndex, Diagnostic)>,
    /// Whether a step has drawn from the seed.
    has_drawn: Cell<bool>,
    /// For datagrams that await no reply: one of IPv4 and one of IPv6.
    senders: [OnceCell<UdpSocket>; 2],
}

/// What the emulators and relays did, in the plan's order.
pub(super) struct Closed {
    pub emulators: Vec<(NodeIndex, EmulatorRecord)>,
    pub relays: Vec<ImpairmentRecord>,
    pub relay_fault: Option<Diagnostic>,
    pub used_seed: bool,
}

impl Stage {
    pub(super) async fn open(setup: Setup) -> Result<Self> {
        let Setup { host, emulator_host, plan, seed, job_id, secrets, inspector } = setup;
        let context = Context { host, secrets, job_id, inspector, source: "experiment" };
        let mut stage = Self {
            seed,
            sequence: Sequence::new(context.host.clone()),
            http: http::Client::new(context.clone(), plan.cookies),
            vigil: Vigil::default(),
            websockets: WebSockets::default(),
            sources: Sources::default(),
            subscriptions: Subscriptions::default(),
            unsubscribed: None,
            has_drawn: Cell::new(false),
            senders: Default::default(),
            plan,
            context,
        };
        let mut sources = Sources::default();
        let opened = sources.open(&stage, emulator_host).await;
        stage.sources = sources;
        match opened {
            Ok(()) => Ok(stage),
            Err(problem) => {
                stage.close().await;
                Err(problem)
            }
        }
    }

    pub(super) fn host(&self) -> &Host {
        &self.context.host
    }

    pub(super) fn secrets(&self) -> &Secrets {
        &self.context.secrets
    }

    /// Lends `fill` the values and the seeded stream of the `counter`-th execution of `node`.
    pub(super) fn with_filling<T>(
        &self,
        node: &Node,
        branch: &Branch,
        counter: u64,
        fill: impl FnOnce(&mut Filling) -> T,
    ) -> T {
        let scope = Scope { stage: self, branch };
        let mut filling = Filling::new(&scope, self.context.job_id, self.seed, &node.id, counter);
        let filled = fill(&mut filling);
        self.note_draw(filling.used_seed());
        filled
    }

    pub(super) fn note_draw(&self, has_drawn: bool) {
        self.has_drawn.update(|before| before || has_drawn);
    }

    pub(super) fn sender_to(&self, target: SocketAddr) -> io::Result<&UdpSocket> {
        let (sender, any): (_, IpAddr) = match target {
            SocketAddr::V4(_) => (&self.senders[0], Ipv4Addr::UNSPECIFIED.into()),
            SocketAddr::V6(_) => (&self.senders[1], Ipv6Addr::UNSPECIFIED.into()),
        };
        match sender.get() {
            Some(socket) => Ok(socket),
            None => self.host().bind_udp((any, 0).into()).map(|it| sender.get_or_init(|| it)),
        }
    }

    /// The connection that the `ws_connect` at `node` opened last.
    pub(super) fn websocket(&self, node: NodeIndex) -> Result<Rc<WebSocket>> {
        let missing =
            || wiretrial_protocol::websocket::codes::ws_not_connected(&self.plan.nodes[node].id);
        self.websockets.get(node).ok_or_else(missing)
    }

    /// From then on the run could show nothing about its peers.
    pub(super) async fn until_a_relay_fails(&self) {
        if self.sources.relays.is_empty() {
            pending().await
        }
        while self.sources.relay_fault(&self.plan).is_none() {
            self.host().sleep(RELAY_WATCH).await;
        }
    }

    /// Frees every port.
    pub(super) async fn close(self) -> Closed {
        let Self { plan, context, sequence, http, websockets, sources, senders, .. } = self;
        let (subscriptions, has_drawn) = (self.subscriptions, self.has_drawn.get());
        drop((http, senders));
        websockets.close(&context.host).await;
        // The last sends may not have reached the emulators yet.
        if !sources.emulators.is_empty() {
            context.host.drain().await;
        }
        sequence.give_turns().await;
        let relays = sources.relays.iter().map(|(&index, it)| it.record(&plan.nodes[index].id));
        let closed = Closed {
            emulators: sources.emulator_records(&plan),
            relays: relays.collect(),
            relay_fault: sources.relay_fault(&plan),
            used_seed: has_drawn || sources.have_drawn(),
        };
        subscriptions.close().await;
        sources.close().await;
        closed
    }
}

struct Scope<'a> {
    stage: &'a Stage,
    branch: &'a Branch<'a>,
}

impl Values for Scope<'_> {
    fn variable(&self, name: &str, path: &[Step]) -> Found<'_> {
        self.branch.variable(name).map_or(Found::Unknown, |value| Found::within(value, path))
    }

    fn secret(&self, name: &str) -> Option<&str> {
        self.stage.secrets().get(name)
    }

    fn now_ms(&self) -> u64 {
        self.stage.host().unix_ms()
    }
}
