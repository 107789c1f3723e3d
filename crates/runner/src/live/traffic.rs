//! The thread on which the TCP workloads and the doors run.

use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::Instant;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::Plan;
use wiretrial_host::{Host, Signal};
use wiretrial_kernel::{Site, lab_failure};
use wiretrial_network::NodeId;
use wiretrial_record::DoorRecord;
use wiretrial_workload::{door, tcp};

/// How often the doors are looked at while the run winds down.
const DOOR_STEP: Time = Time::from_millis(2);

/// What the conductor and this thread tell each other.
#[derive(Default)]
pub(super) struct Traffic {
    pub tcp: tcp::Control,
    origin: OnceLock<Instant>,
    /// Raised also when there will be no phase.
    begun: Signal,
    closing: Signal,
    tcp_done: AtomicBool,
    failed: AtomicBool,
    doors_idle: AtomicBool,
}

pub(super) type Found = (Vec<tcp::Findings>, Vec<DoorRecord>);

impl Traffic {
    /// Listens, tells `ready` where the doors are, and runs until [`Self::close`].
    pub(super) fn run(
        &self,
        plan: &Plan,
        site: &Site,
        ready: Sender<Vec<SocketAddr>>,
    ) -> Result<Found, Diagnostic> {
        let found =
            wiretrial_host::run(async |machine| self.serve(machine, plan, site, ready).await);
        let found = found.unwrap_or_else(|error| Err(lab_failure("start its workloads", &error)));
        self.failed.store(found.is_err(), Ordering::Relaxed);
        self.tcp_done.store(true, Ordering::Relaxed);
        self.doors_idle.store(true, Ordering::Relaxed);
        found
    }

    pub(super) fn begin(&self, origin: Instant) {
        self.origin.get_or_init(|| origin);
        self.begun.raise();
    }

    pub(super) fn close(&self) {
        [&self.tcp.stop_sending, &self.tcp.give_up, &self.begun, &self.closing]
            .into_iter()
            .for_each(Signal::raise);
    }

    pub(super) fn is_tcp_done(&self) -> bool {
        self.tcp_done.load(Ordering::Relaxed)
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed)
    }

    /// Known only once TCP has been told to give up.
    pub(super) fn are_doors_idle(&self) -> bool {
        self.doors_idle.load(Ordering::Relaxed)
    }

    async fn serve(
        &self,
        machine: Host,
        plan: &Plan,
        site: &Site,
        ready: Sender<Vec<SocketAddr>>,
    ) -> Result<Found, Diagnostic> {
        let hosts = hosts_of(site, &machine, &site.names);
        let doors = door::open(&machine, &hosts, plan).await?;
        let workloads = tcp::prepare(hosts, plan).await?;
        ready.send(doors.addresses().collect()).ok();

        self.begun.raised().await;
        machine.set_zero(*self.origin.get_or_init(Instant::now));
        let findings = workloads.run(&self.tcp).await?;
        self.tcp_done.store(true, Ordering::Relaxed);

        self.tcp.give_up.raised().await;
        loop {
            self.doors_idle.store(!doors.is_busy(), Ordering::Relaxed);
            if self.closing.unless_raised(machine.sleep(DOOR_STEP)).await.is_none() {
                return Ok((findings, doors.close().await));
            }
        }
    }
}

/// The host of each node that runs something, on the clock of `machine`, and knowing these `names`.
pub(crate) fn hosts_of(
    site: &Site,
    machine: &Host,
    names: &[(String, IpAddr)],
) -> impl Fn(NodeId) -> Host {
    let names: Rc<[_]> = names.into();
    move |node| {
        let (lab, position) = (site.lab.clone(), site.position(node));
        machine.node(move |kind| lab.socket(position, kind), names.clone())
    }
}
