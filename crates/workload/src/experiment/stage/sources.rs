//! All that is opened before the first step: emulators, relays, and what waits listen to.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::join_all;
use wiretrial_base::Diagnostic;
use wiretrial_format::experiment::plan::{
    EmulatorPlan, ExperimentPlan, Listener, NodeIndex, Service, Step, Transport,
};
use wiretrial_host::{Host, Task, UdpSocket};
use wiretrial_protocol::relay::Relay;
use wiretrial_protocol::{Context, Emulator};
use wiretrial_record::experiment::EmulatorRecord;

use super::Stage;
use super::listener::Ear;
use crate::experiment::inbox::Inbox;
use crate::experiment::{Result, codes, relays};

#[derive(Default)]
pub(in crate::experiment) struct Sources {
    pub emulators: BTreeMap<NodeIndex, (Arc<EmulatorPlan>, Emulator)>,
    pub relays: BTreeMap<NodeIndex, Relay>,
    /// Of every node that waits, but for those on a connection.
    pub inboxes: BTreeMap<NodeIndex, Rc<Inbox>>,
    /// The address and socket that a datagram with a `reply` leaves from.
    pub reply_sockets: BTreeMap<NodeIndex, (SocketAddr, Rc<UdpSocket>)>,
    readers: Vec<Task<()>>,
    http_listeners: Vec<Emulator>,
}

/// Nodes that listen at one place share it.
struct Opening<'a> {
    sources: &'a mut Sources,
    stage: &'a Stage,
    context: Context,
    /// By address, and by group where that needs a socket of its own.
    ports: BTreeMap<(SocketAddr, Option<IpAddr>), Port>,
    memberships: BTreeSet<(SocketAddr, IpAddr)>,
    http_inboxes: BTreeMap<SocketAddr, Rc<Inbox>>,
}

#[derive(Clone)]
struct Port {
    address: SocketAddr,
    socket: Rc<UdpSocket>,
    inbox: Rc<Inbox>,
}

impl Sources {
    /// If it fails, what it has opened so far is still to be closed.
    pub(super) async fn open(&mut self, stage: &Stage, emulator_host: Host) -> Result<()> {
        let nodes = || stage.plan.nodes.iter().enumerate();
        let context = Context { host: emulator_host, ..stage.context.clone() };
        // These come first, since a wait may listen on one.
        for (index, node) in nodes() {
            if let Step::Emulator(plan) = &node.step {
                let emulator = Emulator::open(&context, plan, stage.seed)?;
                self.emulators.insert(index, (plan.clone(), emulator));
            }
        }
        let (indices, plans): (Vec<_>, Vec<_>) = nodes()
            .filter_map(|(index, node)| match &node.step {
                Step::Impairment(plan) => Some((index, (node.id.as_str(), &**plan))),
                _ => None,
            })
            .unzip();
        let relays = relays::open(&stage.context, &plans, stage.seed).await?;
        self.relays = indices.into_iter().zip(relays).collect();
        let mut opening = Opening {
            sources: self,
            stage,
            context: stage.context.with_source("experiment-wait"),
            ports: BTreeMap::new(),
            memberships: BTreeSet::new(),
            http_inboxes: BTreeMap::new(),
        };
        for (index, node) in nodes() {
            let inbox = opening.open(index).map_err(|problem| node.place.blame(problem))?;
            opening.sources.inboxes.extend(inbox.map(|inbox| (index, inbox)));
        }
        Ok(())
    }

    pub(super) fn emulator_records(
        &self,
        plan: &ExperimentPlan,
    ) -> Vec<(NodeIndex, EmulatorRecord)> {
        let records = self.emulators.iter().map(|(&index, (emulated, emulator))| {
            let record = EmulatorRecord {
                node: plan.nodes[index].id.clone(),
                name: emulated.name.clone(),
                protocol: emulated.service.protocol().to_owned(),
                local: emulator.address().to_string(),
                counts: emulator.counts(),
            };
            (index, record)
        });
        records.collect()
    }

    pub(super) fn relay_fault(&self, plan: &ExperimentPlan) -> Option<Diagnostic> {
        let mut all = self.relays.iter();
        all.find_map(|(&index, relay)| Some(plan.nodes[index].place.blame(relays::fault(relay)?)))
    }

    pub(super) fn have_drawn(&self) -> bool {
        self.emulators.values().any(|(_, emulator)| emulator.has_drawn())
            || self.relays.values().any(Relay::has_left_to_chance)
    }

    pub(super) async fn close(self) {
        join_all(self.readers.into_iter().map(Task::cancel)).await;
        join_all(self.relays.into_values().map(Relay::close)).await;
        let emulators = self.emulators.into_values().map(|(_, emulator)| emulator);
        join_all(emulators.chain(self.http_listeners).map(Emulator::close)).await;
    }

    fn emulator_on(&self, bind: SocketAddr, serves: fn(&Service) -> bool) -> Option<&Emulator> {
        let mut emulators = self.emulators.values();
        emulators.find(|(plan, _)| plan.bind == bind && serves(&plan.service)).map(|it| &it.1)
    }
}

impl Opening<'_> {
    /// The node's inbox, if it needs one that lasts for the whole run.
    fn open(&mut self, index: NodeIndex) -> Result<Option<Rc<Inbox>>> {
        let (listener, is_sender) = match &self.stage.plan.nodes[index].step {
            Step::WaitHttp(wait) => return self.http_inbox(&wait.source).map(Some),
            Step::WaitOsc(wait) => (Some(&wait.source), false),
            Step::WaitUdp(wait) => (Some(&wait.source), false),
            Step::Osc(send) => (send.reply.as_ref().map(|it| &it.wait.source), true),
            Step::Udp(send) => (send.reply.as_ref().map(|it| &it.wait.source), true),
            _ => (None, false),
        };
        let Some(listener) = listener else { return Ok(None) };
        let port = self.port(listener).map_err(|error| bind_failed(listener, error))?;
        if is_sender {
            self.sources.reply_sockets.insert(index, (port.address, port.socket));
        }
        Ok(Some(port.inbox))
    }

    fn port(&mut self, &Listener { bind, group, .. }: &Listener) -> std::io::Result<Port> {
        let (joined, apart) =
            if bind.ip().is_unspecified() { (group, None) } else { (None, group) };
        let port = match self.ports.get(&(bind, apart)) {
            Some(port) => port.clone(),
            None => self.new_port(bind, apart)?,
        };
        self.ports.insert((bind, apart), port.clone());
        if let Some(group) = joined.filter(|&group| self.memberships.insert((bind, group))) {
            port.socket.join(group)?;
        }
        Ok(port)
    }

    fn new_port(&mut self, bind: SocketAddr, group: Option<IpAddr>) -> std::io::Result<Port> {
        let host = self.stage.host();
        let emulator = self.sources.emulator_on(bind, |it| it.transport() == Transport::Udp);
        let emulator = emulator.filter(|_| group.is_none());
        let socket = match (emulator.and_then(Emulator::udp_socket), group) {
            (Some(socket), _) => socket,
            (None, Some(group)) => host.bind_group(bind, group)?.into(),
            (None, None) => host.bind_udp(bind)?.into(),
        };
        let address = socket.address()?;
        let (ear, heard) = (self.ear(address), socket.clone());
        let inbox = ear.inbox.clone();
        match emulator {
            Some(emulator) => {
                emulator
                    .on_datagram(move |bytes, from| ear.take_datagram(&heard, bytes.into(), from));
            }
            None => self.sources.readers.push(host.spawn(ear.listen(heard))),
        }
        Ok(Port { address, socket, inbox })
    }

    fn http_inbox(&mut self, listener: &Listener) -> Result<Rc<Inbox>> {
        let bind = listener.bind;
        if let Some(inbox) = self.http_inboxes.get(&bind) {
            return Ok(inbox.clone());
        }
        let ear = self.ear(bind);
        let inbox = self.http_inboxes.entry(bind).or_insert(ear.inbox.clone()).clone();
        let observer = move |request| ear.take_request(request);
        match self.sources.emulator_on(bind, |it| matches!(it, Service::Http(_))) {
            Some(emulator) => emulator.on_request(observer),
            None => {
                let own = Emulator::open_listener(&self.context.with_source("http"), bind)
                    .map_err(|it| bind_failed(listener, it.detail.unwrap_or(it.message)))?;
                own.on_request(observer);
                self.sources.http_listeners.push(own);
            }
        }
        Ok(inbox)
    }

    fn ear(&self, address: SocketAddr) -> Ear {
        let inbox = Inbox::new(&self.stage.sequence, address.to_string());
        Ear { context: self.context.clone(), inbox }
    }
}

fn bind_failed(listener: &Listener, cause: impl std::fmt::Display) -> Diagnostic {
    listener.place.blame(codes::wait_bind_failed(listener.bind).with_detail(cause))
}
