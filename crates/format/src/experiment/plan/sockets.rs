//! Where a plan listens and whom it talks to, as far as that is known before a run.

use std::net::SocketAddr;

use url::Url;
use wiretrial_base::Place;
use wiretrial_expr::Late;

use super::{Broker, Destination, ExperimentPlan, Node, Step, Tls, Transport};

/// A socket that is opened before the first step.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub transport: Transport,
    pub address: SocketAddr,
    pub place: &'a Place,
}

/// Something that a step sends to.
#[derive(Clone, Debug)]
pub struct Peer<'a> {
    pub transport: Transport,
    pub destination: Destination,
    pub place: &'a Place,
    pub is_secure: bool,
}

impl ExperimentPlan {
    /// The first target that is known to be reached through TLS.
    pub fn needs_tls(&self) -> Option<Place> {
        self.nodes.iter().find_map(|node| {
            let of_broker = node.broker().filter(|it| it.tls.is_some());
            let of_url = node.url().filter(|(url, _)| url.fixed().is_some_and(is_secure));
            of_broker.map(|it| it.address.place()).or(of_url.map(|(url, _)| url.place())).cloned()
        })
    }
}

impl Node {
    pub fn binding(&self) -> Option<Binding<'_>> {
        let (transport, listener) = match &self.step {
            Step::Emulator(it) => return Some(it.binding()),
            Step::Impairment(it) => {
                let (transport, address) = (it.transport, it.listen);
                return Some(Binding { transport, address, place: &it.listen_place });
            }
            Step::WaitHttp(wait) => (Transport::Tcp, &wait.source),
            Step::WaitOsc(wait) => (Transport::Udp, &wait.source),
            Step::WaitUdp(wait) => (Transport::Udp, &wait.source),
            Step::Osc(send) => (Transport::Udp, &send.reply.as_ref()?.wait.source),
            Step::Udp(send) => (Transport::Udp, &send.reply.as_ref()?.wait.source),
            _ => return None,
        };
        Some(Binding { transport, address: listener.bind, place: &listener.place })
    }

    /// Without those that a template names only during the run.
    pub fn peers(&self) -> Vec<Peer<'_>> {
        let one = |to: &Late<Destination>| Vec::from_iter(to.fixed().cloned());
        let (transport, destinations, place, is_secure) = match &self.step {
            Step::Tcp(send) => (Transport::Tcp, one(&send.target), send.target.place(), false),
            Step::Udp(send) => datagrams(&send.targets),
            Step::Osc(send) => datagrams(&send.targets),
            Step::Impairment(it) => {
                (it.transport, vec![it.target.clone()], &it.target_place, false)
            }
            _ => match (self.broker(), self.url()) {
                (Some(it), _) => {
                    (Transport::Tcp, one(&it.address), it.address.place(), it.tls.is_some())
                }
                (_, Some((url, _))) => {
                    let destinations = Vec::from_iter(url.fixed().and_then(Destination::of_url));
                    (Transport::Tcp, destinations, url.place(), url.fixed().is_some_and(is_secure))
                }
                _ => return Vec::new(),
            },
        };
        let peer = |destination| Peer { transport, destination, place, is_secure };
        destinations.into_iter().map(peer).collect()
    }

    /// Whom it trusts, if it may speak TLS.
    pub(crate) fn trust(&self) -> Option<&Tls> {
        self.url().map(|(_, tls)| tls).or_else(|| self.broker()?.tls.as_ref())
    }

    fn url(&self) -> Option<(&Late<Url>, &Tls)> {
        match &self.step {
            Step::Http(request) => Some((&request.url, &request.tls)),
            Step::Load(load) => Some((&load.request.url, &load.request.tls)),
            Step::WsConnect(connect) => Some((&connect.url, &connect.tls)),
            _ => None,
        }
    }

    fn broker(&self) -> Option<&Broker> {
        match &self.step {
            Step::Mqtt(publish) => Some(&publish.broker),
            Step::WaitMqtt(wait) => Some(&wait.source.broker),
            _ => None,
        }
    }
}

impl super::EmulatorPlan {
    pub fn binding(&self) -> Binding<'_> {
        Binding { transport: self.service.transport(), address: self.bind, place: &self.place }
    }
}

fn datagrams(to: &Late<Vec<Destination>>) -> (Transport, Vec<Destination>, &Place, bool) {
    (Transport::Udp, to.fixed().cloned().unwrap_or_default(), to.place(), false)
}

fn is_secure(url: &Url) -> bool {
    matches!(url.scheme(), "https" | "wss")
}
