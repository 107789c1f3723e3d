//! The addresses that a plan is known to bind and to reach, before it runs.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};

use wiretrial_base::{Diagnostic, Place};
use wiretrial_expr::Late;
use wiretrial_format::experiment::plan::{
    Broker, Destination, ExperimentPlan, Node, Step, Transport,
};
use wiretrial_protocol::tls::codes::tls_simulated;
use wiretrial_protocol::transport::codes::transport_outside;

pub(super) struct Bound<'a> {
    pub address: SocketAddr,
    pub place: &'a Place,
    transport: Transport,
}

struct Target<'a> {
    destination: Destination,
    place: &'a Place,
    transport: Transport,
    is_secure: bool,
}

pub(super) fn bound_by(node: &Node) -> Option<Bound<'_>> {
    let bound = |address, place, transport| Some(Bound { address, place, transport });
    let (listener, transport) = match &node.step {
        Step::Emulator(it) => return bound(it.bind, &it.place, it.service.transport()),
        Step::Impairment(it) => return bound(it.listen, &it.listen_place, it.transport),
        Step::Udp(send) => (&send.reply.as_ref()?.wait.source, Transport::Udp),
        Step::Osc(send) => (&send.reply.as_ref()?.wait.source, Transport::Udp),
        Step::WaitUdp(wait) => (&wait.source, Transport::Udp),
        Step::WaitOsc(wait) => (&wait.source, Transport::Udp),
        Step::WaitHttp(wait) => (&wait.source, Transport::Tcp),
        _ => return None,
    };
    bound(listener.bind, &listener.place, transport)
}

/// Why `plan` cannot run in virtual time, as far as is known yet: once for each destination.
pub(super) fn needing_real_time(plan: &ExperimentPlan) -> Vec<Diagnostic> {
    let mut own = BTreeMap::<_, Vec<_>>::new();
    for Bound { address, transport, .. } in plan.nodes.iter().filter_map(bound_by) {
        own.entry((transport, address.port())).or_default().push(address.ip());
    }
    let mut seen = BTreeSet::new();
    let refusal = |Target { destination, place, transport, is_secure }: Target| {
        let mut bound = own.get(&(transport, destination.port)).into_iter().flatten();
        let problem = match bound.any(|&ip| may_be(ip, &destination.host)) {
            _ if is_secure => tls_simulated(&destination),
            true => return None,
            false => transport_outside(&destination),
        };
        seen.insert(destination).then(|| place.blame(problem))
    };
    plan.nodes.iter().flat_map(targets).filter_map(refusal).collect()
}

/// Whether `host` may mean a socket that is bound to `ip`. The run has the last word.
fn may_be(ip: IpAddr, host: &str) -> bool {
    let is_this_machine = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
    match host.parse::<IpAddr>().map(|it| it.to_canonical()) {
        Ok(named) => named == ip || (is_this_machine(named) && is_this_machine(ip)),
        Err(_) => host.eq_ignore_ascii_case("localhost") && is_this_machine(ip),
    }
}

fn targets<'a>(node: &'a Node) -> Vec<Target<'a>> {
    let all = |found: &[Destination], place, transport, is_secure| {
        let target = |destination| Target { destination, place, transport, is_secure };
        found.iter().cloned().map(target).collect()
    };
    let of_stream = |to: &'a Late<Destination>, is_secure| {
        all(to.fixed().cloned().as_slice(), to.place(), Transport::Tcp, is_secure)
    };
    let of_broker = |broker: &'a Broker| of_stream(&broker.address, broker.tls.is_some());
    let of_datagram = |to: &'a Late<Vec<Destination>>| {
        all(to.fixed().map_or(&[], Vec::as_slice), to.place(), Transport::Udp, false)
    };
    let url = match &node.step {
        Step::Http(request) => &request.url,
        Step::Load(load) => &load.request.url,
        Step::WsConnect(connect) => &connect.url,
        Step::Tcp(send) => return of_stream(&send.target, false),
        Step::Mqtt(publish) => return of_broker(&publish.broker),
        Step::WaitMqtt(wait) => return of_broker(&wait.source.broker),
        Step::Udp(send) => return of_datagram(&send.targets),
        Step::Osc(send) => return of_datagram(&send.targets),
        Step::Impairment(it) => {
            return all(std::slice::from_ref(&it.target), &it.target_place, it.transport, false);
        }
        _ => return Vec::new(),
    };
    let is_secure = url.fixed().is_some_and(|it| matches!(it.scheme(), "https" | "wss"));
    all(
        url.fixed().and_then(Destination::of_url).as_slice(),
        url.place(),
        Transport::Tcp,
        is_secure,
    )
}
