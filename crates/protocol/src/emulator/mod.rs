//! Stand-ins for devices and services, which answer by rules and count what they were asked.
//!
//! Each protocol has a module that finds the rule for a request and sends its reply. All share a
//! `Core`, which counts, draws, knows of outages and tells the observers.

mod connections;
mod core;
mod datagram;
mod dialogue;
mod http;
mod link;
mod mqtt;
mod note;
mod tcp;
mod view;
mod websocket;

use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;

use wiretrial_base::{Diagnostic, Place, Seed, Time};
use wiretrial_expr::{Late, Template};
use wiretrial_format::experiment::plan::{
    Delay, EmulatorPlan, Fault, HttpService, Response, ResponseFault, Service, Transport,
};
use wiretrial_host::{Task, UdpSocket};
use wiretrial_record::experiment::{EmulatorCounts, Exchange};

use self::core::Core;
pub use self::http::Request;
use crate::{Context, transport};
pub(crate) use view::SUMMARY_CHARACTERS;
pub use view::{MessageView, PayloadView, View, summary};

pub mod codes {
    wiretrial_base::codes! {
        emulator_replies_waiting(max) = "emulator.replies_waiting",
            "{max} delayed replies are waiting already",
            "shorten the rule's delay, or send to the emulator more slowly";
        emulator_request_invalid(reason) = "emulator.request_invalid",
            "the request cannot be read: {reason}",
            "check that the client speaks the emulator's protocol, without TLS";
        emulator_request_too_large(limit) = "emulator.request_too_large",
            "the request is larger than {limit}",
            "send less in one request";
    }
}

/// Serves from when it is opened until it is closed or dropped.
///
/// It calls its observers on its own thread, from inside its reads: they must not read from a
/// socket. One of a kind replaces the one before it.
pub struct Emulator {
    core: Rc<Core>,
    server: Option<Task<()>>,
    socket: Option<Rc<UdpSocket>>,
}

impl Emulator {
    /// Port 0 picks a port.
    pub fn open(
        context: &Context,
        plan: &Arc<EmulatorPlan>,
        seed: Seed,
    ) -> Result<Self, Diagnostic> {
        Self::start(context.with_source("emulator"), plan, seed)
            .map_err(|error| plan.place.blame(transport::problem(&error, plan.bind)))
    }

    /// An HTTP emulator that answers 204 to everything, for waits that have no other.
    pub fn open_listener(context: &Context, bind: SocketAddr) -> Result<Self, Diagnostic> {
        let no_content = Response {
            status: 204,
            headers: Vec::new(),
            body: Late::text(Template::literal(""), Place::default()),
            fault: ResponseFault::None,
            weight: 1,
            delay: Delay::default(),
        };
        let plan = EmulatorPlan {
            name: bind.to_string(),
            bind,
            place: Place::default(),
            outage: None,
            service: Service::Http(HttpService { routes: Vec::new(), fallback: Some(no_content) }),
        };
        Self::start(context.clone(), &plan, Seed(0)).map_err(|it| transport::problem(&it, bind))
    }

    fn start(context: Context, plan: &EmulatorPlan, seed: Seed) -> std::io::Result<Self> {
        let host = context.host.clone();
        if plan.service.transport() == Transport::Udp {
            let socket = Rc::new(host.bind_udp(plan.bind)?);
            let core = Core::new(context, plan, socket.address()?, seed);
            let server = datagram::serve(core.clone(), socket.clone(), plan.service.clone());
            return Ok(Self { core, server: Some(host.spawn(server)), socket: Some(socket) });
        }
        let listener = host.listen(plan.bind, None)?;
        let core = Core::new(context, plan, listener.address()?, seed);
        let server = match plan.service.clone() {
            Service::Http(service) => host.spawn(http::serve(core.clone(), listener, service)),
            Service::Tcp { delimiter, dialogue } => {
                host.spawn(tcp::serve(core.clone(), listener, delimiter, dialogue))
            }
            Service::WebSocket(dialogue) => {
                host.spawn(websocket::serve(core.clone(), listener, dialogue))
            }
            Service::Mqtt(service) => host.spawn(mqtt::serve(core.clone(), listener, service)),
            Service::Osc(_) | Service::Udp(_) => unreachable!("their transport is UDP"),
        };
        Ok(Self { core, server: Some(server), socket: None })
    }

    pub fn address(&self) -> SocketAddr {
        self.core.address
    }

    /// `refused` above 0 means that this machine, not the emulator's rules, turned clients away.
    pub fn counts(&self) -> EmulatorCounts {
        self.core.counts.borrow().clone()
    }

    /// How many connections it has open.
    pub fn connections(&self) -> usize {
        self.core.connections.len()
    }

    /// Holds it down whatever its schedule says. `None` hands it back to the schedule.
    pub fn hold_down(&self, fault: Option<Fault>) {
        self.core.hold_down(fault);
    }

    /// Counts its `outage` from `origin`, not from when it was opened. Until then it is up.
    pub fn schedule_outages_from(&self, origin: Time) {
        self.core.schedule_from(origin);
    }

    /// Whether another seed could have given other answers.
    pub fn has_drawn(&self) -> bool {
        self.core.has_drawn.get()
    }

    /// Adds to the delay of every answer from now on.
    pub fn set_extra_delay(&self, delay: Time) {
        self.core.extra_delay.set(delay);
    }

    /// Tells of each request, masked, as soon as its answer is decided.
    pub fn on_exchange(&self, observer: impl Fn(Exchange) + 'static) {
        self.core.observers.borrow_mut().exchange = Some(Box::new(observer));
    }

    /// Asks `is_wanted` before each exchange, and spends no words on one that is not.
    pub fn filter_exchanges(&self, is_wanted: impl Fn() -> bool + 'static) {
        self.core.observers.borrow_mut().wants_exchange = Box::new(is_wanted);
    }

    /// Hands over each whole HTTP request, also while it is down.
    pub fn on_request(&self, observer: impl Fn(Request) + 'static) {
        self.core.observers.borrow_mut().request = Some(Box::new(observer));
    }

    /// Shows each datagram and its sender, also while it is down.
    pub fn on_datagram(&self, observer: impl Fn(&[u8], SocketAddr) + 'static) {
        self.core.observers.borrow_mut().datagram = Some(Box::new(observer));
    }

    /// The socket of an OSC or UDP emulator, to send from. The port is free only once this is
    /// dropped too.
    pub fn udp_socket(&self) -> Option<Rc<UdpSocket>> {
        self.socket.clone()
    }

    /// Returns when its port and all its connections are free. Answers that are held back are
    /// never sent.
    pub async fn close(mut self) {
        if let Some(server) = self.server.take() {
            server.cancel().await;
        }
        self.core.connections.cancel_all().await;
        self.core.delayed.cancel_all().await;
    }
}

impl Drop for Emulator {
    /// The core and its tasks hold each other.
    fn drop(&mut self) {
        self.core.connections.clear();
        self.core.delayed.clear();
    }
}
