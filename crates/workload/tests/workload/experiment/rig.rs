//! Runs a document on the simulated host `a`. Its emulators serve on `b`, 10 ms away.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::path::Path;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value as Json;
use wiretrial_base::{Diagnostic, Seed, Time};
use wiretrial_expr::Secrets;
use wiretrial_format::experiment::plan::ExperimentPlan;
use wiretrial_format::experiment::{Choices, Experiment};
use wiretrial_format::{LoadOptions, Scenario};
use wiretrial_host::{Host, Signal};
use wiretrial_network::{NodeId, TcpBuffers};
use wiretrial_protocol::Inspector;
use wiretrial_record::experiment::{RunOutcome, StepEvent, StepState};
use wiretrial_sim::Simulation;
use wiretrial_workload::experiment::{Finished, NodeTally, Setup, open};

pub(super) const JOB: u64 = 4;

type Peer = Box<dyn FnOnce(Host, Host) -> Pin<Box<dyn Future<Output = ()>>>>;

pub(super) struct Trial {
    pub plan: ExperimentPlan,
    pub seed: u64,
    pub time_limit: Time,
    pub secrets: Secrets,
    pub inspector: Option<Inspector>,
    /// The impairments of each direction of the link.
    pub link: &'static str,
    pub emulates_on_a: bool,
    pub stop: Signal,
    /// Raises `stop` at the first event of that node.
    pub stop_at: Option<&'static str>,
    peers: Vec<Peer>,
}

/// `nodes` are the items of a YAML list. They run in order, between `start` and `end`.
pub(super) fn steps(nodes: &str) -> Trial {
    document(&with_nodes(nodes))
}

/// `paths` such as `start fork:branch1 a join end` list the edges, one path a line.
pub(super) fn graph(nodes: &str, paths: &str) -> Trial {
    let mut text = with_nodes(nodes) + "edges:\n";
    for path in paths.lines() {
        for edge in Vec::from_iter(path.split_whitespace()).windows(2) {
            let [(from, port), (to, _)] =
                [edge[0], edge[1]].map(|stop| stop.split_once(':').unwrap_or((stop, "next")));
            text += &format!("- {{ from: {from}, to: {to}, port: {port} }}\n");
        }
    }
    document(&text)
}

fn with_nodes(nodes: &str) -> String {
    let indented = |line: &str| {
        let line = line.trim();
        format!("{}{line}\n", if line.starts_with("- ") { "" } else { "    " })
    };
    let nodes = String::from_iter(nodes.lines().map(indented));
    format!(
        "version: 9\nname: test\nnodes:\n- {{ id: start, type: start }}\n{nodes}\
         - {{ id: end, type: end }}\n"
    )
}

pub(super) fn document(text: &str) -> Trial {
    let experiment = Experiment::from_text(text, "test.yaml", Path::new("."), false);
    let plan = experiment.and_then(|it| it.plan(&Choices::default()));
    Trial {
        plan: Arc::unwrap_or_clone(plan.unwrap_or_else(|problems| panic!("{problems:#?}"))),
        seed: 7,
        time_limit: Time::from_secs(300),
        secrets: Secrets::default(),
        inspector: None,
        link: "delay: 10ms",
        emulates_on_a: false,
        stop: Signal::default(),
        stop_at: None,
        peers: Vec::new(),
    }
}

impl Trial {
    pub(super) fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// `script` is given `a` and `b`, and starts just before the experiment is opened.
    pub(super) fn peer(mut self, script: impl AsyncFnOnce(Host, Host) + 'static) -> Self {
        self.peers.push(Box::new(|a, b| Box::pin(script(a, b))));
        self
    }

    /// Opens the emulators among `nodes` on `a`, outside the run.
    pub(super) fn beside(self, nodes: &str) -> Self {
        let plan = Arc::new(steps(nodes).plan);
        self.peer(async |a, _| {
            let _serving = open(setup(&a, plan)).await.unwrap();
            std::future::pending().await
        })
    }

    /// `b` sends each text to port 9001 of `a`, so that it arrives at its time in milliseconds.
    pub(super) fn hearing(self, datagrams: &[(u64, &str)]) -> Self {
        let datagrams = Vec::from_iter(datagrams.iter().map(|&(at, text)| (at, text.to_owned())));
        self.peer(async |_, b| {
            let (socket, a) = (b.bind_udp(any(7000)).unwrap(), address_of(&b, "a", 9001).await);
            for (arrival, text) in datagrams {
                b.sleep_until(ms(arrival - 10)).await;
                socket.send_to(text.as_bytes(), a).await.unwrap();
            }
        })
    }

    pub(super) fn run(self) -> Run {
        self.try_run().unwrap()
    }

    pub(super) fn try_run(self) -> Result<Run, Diagnostic> {
        self.run_and(async |_, _| {})
    }

    /// `afterwards` is given `a` and `b` at the instant at which the run is over.
    pub(super) fn run_and(
        self,
        afterwards: impl AsyncFnOnce(Host, Host) + 'static,
    ) -> Result<Run, Diagnostic> {
        on_two_hosts(self.link, async move |a, b| {
            let peers = self.peers.into_iter().map(|script| a.spawn(script(a.clone(), b.clone())));
            let _peers = Vec::from_iter(peers);
            for _ in 0..2 {
                tokio::task::yield_now().await;
            }
            let plan = Arc::new(self.plan);
            let setup = Setup {
                emulator_host: if self.emulates_on_a { a.clone() } else { b.clone() },
                seed: Seed(self.seed),
                secrets: self.secrets.into(),
                inspector: self.inspector,
                ..setup(&a, plan.clone())
            };
            let events = Rc::new(RefCell::new(Vec::new()));
            let (kept, stop) = (events.clone(), self.stop.clone());
            let keep = Rc::new(move |event: StepEvent| {
                if self.stop_at == Some(&event.node_id) {
                    stop.raise();
                }
                kept.borrow_mut().push(event);
            });
            let finished = match open(setup).await {
                Ok(opened) => Ok(opened.run(self.time_limit, &self.stop, keep).await),
                Err(error) => Err(error),
            };
            afterwards(a, b).await;
            Ok(Run { finished: finished?, events: events.take(), plan })
        })
    }
}

pub(super) fn setup(host: &Host, plan: Arc<ExperimentPlan>) -> Setup {
    let (host, emulator_host, secrets) = (host.clone(), host.clone(), Arc::default());
    Setup { host, emulator_host, plan, seed: Seed(0), job_id: JOB, secrets, inspector: None }
}

fn on_two_hosts<T: 'static>(link: &str, work: impl AsyncFnOnce(Host, Host) -> T + 'static) -> T {
    let text = format!(
        "version: 0\nname: test\nduration: 3600s
topology:
  ip: dual
  nodes: [a, b]
  links: [{{ id: link, between: [a, b], both: {{ {link} }} }}]
workloads: [{{ id: unused, kind: tcp-bulk, from: a, to: b }}]"
    );
    let scenario = Scenario::from_text(&text, "test.yaml", Path::new("."), &LoadOptions::default());
    let scenario = scenario.unwrap_or_else(|problems| panic!("{problems:#?}"));
    let plan = scenario.plan();
    let setup =
        wiretrial_network::Setup::bare(&plan.topology, &plan.timeline, plan.duration, Seed(1));
    let mut simulation = Simulation::new(setup, TcpBuffers { most: 6 << 20, at_once: false });
    let [a, b] = [0, 1].map(|node| Host::simulated(simulation.node(NodeId(node))));
    simulation.block_on(work(a, b)).unwrap()
}

pub(super) struct Run {
    pub finished: Finished,
    pub events: Vec<StepEvent>,
    pub plan: Arc<ExperimentPlan>,
}

impl Run {
    #[track_caller]
    pub(super) fn passes(self) -> Self {
        assert_eq!(self.finished.error, None, "{:#?}", self.timeline());
        assert_eq!(self.finished.outcome, RunOutcome::Passed);
        self
    }

    /// The run's error must have `code` and all of `params`, and be blamed on `node`.
    #[track_caller]
    pub(super) fn fails(self, node: &str, code: &str, params: &[(&str, &str)]) -> Self {
        assert_eq!(self.finished.outcome, RunOutcome::Failed, "{:#?}", self.timeline());
        let error = self.error();
        assert_eq!((error.node.as_deref(), &*error.code), (Some(node), code), "{error:#?}");
        assert!(error.location.is_some(), "{error:#?}");
        for &(name, value) in params {
            assert_eq!(error.params[name], value, "{name}");
        }
        assert!(self.of(node, StepState::Failed).any(|it| it.error.as_deref() == Some(error)));
        self
    }

    #[track_caller]
    pub(super) fn lasts(self, millis: u64) -> Self {
        assert_eq!(self.finished.elapsed.as_millis(), millis, "{:#?}", self.timeline());
        self
    }

    pub(super) fn error(&self) -> &Diagnostic {
        self.finished.error.as_ref().unwrap()
    }

    /// Each event as its millisecond, node and state.
    pub(super) fn timeline(&self) -> Vec<String> {
        let line =
            |it: &StepEvent| format!("{} {} {}", it.at_ns.as_millis(), it.node_id, it.state.name());
        self.events.iter().map(line).collect()
    }

    pub(super) fn of(&self, node: &str, state: StepState) -> impl Iterator<Item = &StepEvent> {
        self.events.iter().filter(move |it| *it.node_id == *node && it.state == state)
    }

    pub(super) fn times(&self, node: &str, state: StepState) -> Vec<u64> {
        self.of(node, state).map(|it| it.at_ns.as_millis()).collect()
    }

    /// What the node said each time that it passed.
    pub(super) fn details(&self, node: &str) -> Vec<&str> {
        self.of(node, StepState::Passed).map(|it| &*it.detail).collect()
    }

    /// The keys of those messages, without `exp.step.`.
    pub(super) fn keys(&self, node: &str) -> Vec<&str> {
        let keys = self.of(node, StepState::Passed).map(|it| it.message_key.as_deref().unwrap());
        keys.map(|key| key.strip_prefix("exp.step.").unwrap()).collect()
    }

    /// The value that the node stored last.
    #[track_caller]
    pub(super) fn stored(&self, node: &str) -> &Json {
        let event = self.of(node, StepState::Passed).last().unwrap();
        event.vars.as_ref().unwrap().values().next().unwrap()
    }

    pub(super) fn tally(&self, node: &str) -> &NodeTally {
        &self.finished.nodes[self.plan.nodes.iter().position(|it| it.id == node).unwrap()]
    }

    /// Executions, attempts and failures.
    pub(super) fn counts(&self, node: &str) -> [u64; 3] {
        let tally = self.tally(node);
        [tally.executions, tally.attempts, tally.failures]
    }
}

pub(super) fn ms(millis: u64) -> Time {
    Time::from_millis(millis)
}

pub(super) fn any(port: u16) -> SocketAddr {
    ([0, 0, 0, 0], port).into()
}

pub(super) async fn address_of(host: &Host, name: &str, port: u16) -> SocketAddr {
    let addresses = host.look_up(name).await.unwrap();
    (addresses.into_iter().find(|it| it.is_ipv4()).unwrap(), port).into()
}

/// An emulator node called `id` on `port`; `rest` begins with its protocol.
pub(super) fn emulator(id: &str, port: u16, rest: &str) -> String {
    format!(
        "- {{ id: {id}, type: emulator,
              emulator: {{ name: {id}, bind: '0.0.0.0:{port}', protocol: {rest} }} }}\n"
    )
}

/// The emulator `api`, which gives `responses` in turn on port 80.
pub(super) fn api(responses: &str) -> String {
    emulator("api", 80, &format!("http, routes: [{{ path: '/*', responses: [{responses}] }}]"))
}

/// The emulator `echo`, which returns each datagram to port 9000.
pub(super) fn echo() -> String {
    emulator("echo", 9000, "udp, rules: [{ reply: { kind: text, text: '{{request.text}}' } }]")
}

/// A request to [`api`], with the keys in `rest`.
pub(super) fn get(id: &str, rest: &str) -> String {
    format!(
        "- {{ id: {id}, type: http, request: {{ method: GET, url: 'http://b/{id}' }}, {rest} }}\n"
    )
}
