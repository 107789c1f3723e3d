//! Which of a plan's targets virtual time cannot reach.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use wiretrial_base::Diagnostic;
use wiretrial_format::experiment::plan::{Binding, ExperimentPlan, Node, Peer};
use wiretrial_protocol::tls::codes::tls_simulated;
use wiretrial_protocol::transport::codes::transport_outside;

/// Why `plan` cannot run in virtual time, as far as is known yet: once for each destination.
pub(super) fn needing_real_time(plan: &ExperimentPlan) -> Vec<Diagnostic> {
    let mut own = BTreeMap::<_, Vec<_>>::new();
    for Binding { address, transport, .. } in plan.nodes.iter().filter_map(Node::binding) {
        own.entry((transport, address.port())).or_default().push(address.ip());
    }
    let mut seen = BTreeSet::new();
    let refusal = |Peer { destination, place, transport, is_secure }: Peer| {
        let mut bound = own.get(&(transport, destination.port)).into_iter().flatten();
        let problem = match bound.any(|&ip| may_be(ip, &destination.host)) {
            _ if is_secure => tls_simulated(&destination),
            true => return None,
            false => transport_outside(&destination),
        };
        seen.insert(destination).then(|| place.blame(problem))
    };
    plan.nodes.iter().flat_map(Node::peers).filter_map(refusal).collect()
}

/// Whether `host` may mean a socket that is bound to `ip`. The run has the last word.
fn may_be(ip: IpAddr, host: &str) -> bool {
    let is_this_machine = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
    match host.parse::<IpAddr>().map(|it| it.to_canonical()) {
        Ok(named) => named == ip || (is_this_machine(named) && is_this_machine(ip)),
        Err(_) => host.eq_ignore_ascii_case("localhost") && is_this_machine(ip),
    }
}
