//! `tcp-bulk` and `request-response`.
//!
//! One task drives both ends of a connection. So the payload needs no framing, and a request of one
//! byte is one byte on the wire.

mod bulk;
mod connection;
mod meter;
mod ports;
mod requests;

use std::cell::{Cell, OnceCell, RefCell};
use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::ops::Range;
use std::rc::Rc;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::Plan;
use wiretrial_format::plan::{SpanSubject, TcpPattern, TcpWorkload};
use wiretrial_host::{Host, Signal, TcpListener, is_shortage};
use wiretrial_network::{Family, NodeId};
use wiretrial_record::TcpMeasures;

use meter::Meter;
use ports::Pairing;
pub use ports::is_own_connection;

/// Ends the workloads early. Both signals may be raised from any thread, at any time.
#[derive(Clone, Debug, Default)]
pub struct Control {
    /// As if every workload's `stop` had come: what is under way is still finished.
    pub stop_sending: Signal,
    /// Connections that are not finished are reset, and they and their requests count as failed.
    pub give_up: Signal,
}

/// What one workload measured.
#[derive(Clone, Debug)]
pub struct Findings {
    pub whole: TcpMeasures,
    /// One for each of the plan's spans that is about this workload, in the plan's order. They have
    /// neither `transfers` nor a list of goodputs.
    pub spans: Vec<(Range<Time>, TcpMeasures)>,
    /// The payload read in each `measure.series.bin`, from time zero to the end of `transfer`.
    pub bytes_per_bin: Vec<u64>,
    /// From the first connect to the last end; `None` if it was stopped before its start.
    pub transfer: Option<Range<Time>>,
}

/// The plan's TCP workloads, listening.
pub struct Prepared(Vec<(Workload, TcpListener)>);

/// Makes the listeners of `plan.tcp`, and sends nothing. `hosts` is asked only for the nodes that
/// these name. A client connects to the first address of the right family that it finds under its
/// server's node name.
///
/// Fails with `tcp.congestion` or `tcp.listen`: this machine cannot run the workload.
pub async fn prepare(hosts: impl Fn(NodeId) -> Host, plan: &Plan) -> Result<Prepared, Diagnostic> {
    let mut prepared = Vec::new();
    for (position, spec) in plan.tcp.iter().enumerate() {
        let client = hosts(spec.from);
        let server_name = &plan.topology.node(spec.to).name;
        let (listener, server) = listen(spec, &client, &hosts(spec.to), server_name)
            .await
            .map_err(|problem| problem.at(spec.location.clone()))?;
        let spans = plan.expect.spans.iter().filter(|it| it.subject == SpanSubject::Tcp(position));
        let meter = Meter::new(spec, plan.measure.bin, spans.map(|span| span.time.clone()));
        let workload = Workload {
            spec: spec.clone(),
            client,
            server,
            pairing: Pairing::new(&spec.id),
            meter: RefCell::new(meter),
            stop: Cell::new(spec.stop),
            stopped: Signal::default(),
            given_up: Signal::default(),
            shortage: OnceCell::new(),
        };
        prepared.push((workload, listener));
    }
    Ok(Prepared(prepared))
}

async fn listen(
    spec: &TcpWorkload,
    client: &Host,
    server: &Host,
    server_name: &str,
) -> Result<(TcpListener, SocketAddr), Diagnostic> {
    let TcpWorkload { id, congestion, .. } = spec;
    let cannot_listen = |cause: io::Error| {
        Diagnostic::new("tcp.listen", format!("`{id}` cannot listen on `{server_name}`: {cause}"))
    };
    let addresses = client.look_up(server_name).await.map_err(cannot_listen)?;
    let address = addresses
        .into_iter()
        .find(|address| address.is_ipv4() == (spec.family == Family::V4))
        .ok_or_else(|| cannot_listen(io::ErrorKind::AddrNotAvailable.into()))?;
    ports::listen(server, address, spec).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied => {
            let message =
                format!("`{id}` asks for `cc: {congestion}`, which this kernel does not offer");
            Diagnostic::new("tcp.congestion", message).with_help(format!(
                "`sysctl net.ipv4.tcp_available_congestion_control` lists those it has, and \
                 `sudo modprobe tcp_{congestion}` loads one that is a module"
            ))
        }
        _ => cannot_listen(cause),
    })
}

impl Prepared {
    /// Runs every workload from its `start` on the hosts' clock, whose zero must have been set,
    /// until all its connections have ended. Over a dead link that is only when `control` gives up.
    /// The findings are in the order of `plan.tcp`.
    ///
    /// Fails with `tcp.shortage` if this machine ran out of sockets, which is no fault of the network.
    pub async fn run(self, control: &Control) -> Result<Vec<Findings>, Diagnostic> {
        let start = |(workload, listener): (Workload, _)| {
            workload.client.clone().spawn(Rc::new(workload).run(listener, control.clone()))
        };
        let tasks: Vec<_> = self.0.into_iter().map(start).collect();
        let mut findings = Vec::new();
        for task in tasks {
            findings.push(task.await?);
        }
        Ok(findings)
    }
}

/// What the tasks of one workload share.
struct Workload {
    spec: TcpWorkload,
    client: Host,
    server: SocketAddr,
    pairing: Pairing,
    meter: RefCell<Meter>,
    /// When sending ends, or ended.
    stop: Cell<Time>,
    stopped: Signal,
    given_up: Signal,
    shortage: OnceCell<String>,
}

impl Workload {
    async fn run(
        self: Rc<Self>,
        listener: TcpListener,
        control: Control,
    ) -> Result<Findings, Diagnostic> {
        tokio::select! {
            biased;
            never = self.obey(&control) => match never {},
            never = ports::accept_all(&self, &listener) => match never {},
            () = self.send() => {}
        }
        if let Some(cause) = self.shortage.get() {
            let message =
                format!("this machine ran out of sockets for `{}`: {cause}", self.spec.id);
            let help = "each connection takes two open files; `ulimit -Hn` shows the limit";
            let problem = Diagnostic::new("tcp.shortage", message).with_help(help);
            return Err(problem.at(self.spec.location.clone()));
        }
        Ok(self.meter.borrow_mut().findings())
    }

    async fn obey(&self, control: &Control) -> Infallible {
        let planned_stop =
            control.stop_sending.unless_raised(self.client.sleep_until(self.spec.stop));
        control.give_up.unless_raised(planned_stop).await;
        self.stop_sending();
        control.give_up.raised().await;
        self.given_up.raise();
        std::future::pending().await
    }

    async fn send(self: &Rc<Self>) {
        self.stopped.unless_raised(self.client.sleep_until(self.spec.start)).await;
        if self.stop.get() <= self.spec.start {
            return;
        }
        match self.spec.pattern {
            TcpPattern::Bulk { bytes } => {
                self.on_each_connection(|workload| bulk::transfer(workload, bytes)).await;
            }
            TcpPattern::RequestResponse { request, response, interval, timeout } => {
                requests::run(self, requests::Exchange { request, response, timeout }, interval)
                    .await;
            }
        }
    }

    async fn on_each_connection<F>(self: &Rc<Self>, work: impl Fn(Rc<Self>) -> F)
    where
        F: Future<Output = ()> + 'static,
    {
        let start = |_| self.client.spawn(work(self.clone()));
        let tasks: Vec<_> = (0..self.spec.connections).map(start).collect();
        for task in tasks {
            task.await;
        }
    }

    fn now(&self) -> Time {
        self.client.now()
    }

    fn stop_sending(&self) {
        self.stop.set(self.stop.get().min(self.now()));
        self.stopped.raise();
    }

    /// Ends the workload if `error` is this machine's fault.
    fn check_for_shortage(&self, error: &io::Error) {
        if is_shortage(error) {
            self.shortage.get_or_init(|| error.to_string());
            self.stop_sending();
            self.given_up.raise();
        }
    }
}
