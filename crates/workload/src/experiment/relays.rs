//! Relays that open together, and what makes one a fault of this machine.

use futures_util::future::join_all;
use wiretrial_base::{Diagnostic, Seed};
use wiretrial_format::experiment::codes::impair_loop;
use wiretrial_format::experiment::plan::{Hop, RelayPlan, rings};
use wiretrial_protocol::relay::Relay;
use wiretrial_protocol::{Context, transport};

use super::{Result, codes};

/// Opens a relay for each id and plan, or none. Each target is resolved once, and only then does a
/// ring through a name, or through another address of this host, show.
pub async fn open(
    context: &Context,
    plans: &[(&str, &RelayPlan)],
    seed: Seed,
) -> Result<Vec<Relay>> {
    let (host, context) = (&context.host, context.with_source("netsim"));
    let mut hops = Vec::new();
    for (_, plan) in plans {
        let targets = transport::resolve_all(host, &plan.target).await;
        let targets = targets.map_err(|problem| plan.target_place.blame(problem))?;
        hops.push(Hop { transport: plan.transport, listen: plan.listen, targets });
    }
    // A socket can be bound only to an address of its own host.
    if let Some(&closer) = rings(&hops, |ip| host.bind_udp((ip, 0).into()).is_ok()).first() {
        let (_, plan) = plans[closer];
        return Err(plan.target_place.blame(impair_loop(&plan.target)));
    }
    let mut relays = Vec::new();
    for ((id, plan), hop) in plans.iter().zip(hops) {
        match Relay::open(&context, host, plan, hop.targets, seed, id) {
            Ok(relay) => relays.push(relay),
            Err(problem) => {
                join_all(relays.into_iter().map(Relay::close)).await;
                return Err(problem);
            }
        }
    }
    Ok(relays)
}

/// Whether `relay` has lost traffic that its profile did not ask it to.
pub fn fault(relay: &Relay) -> Option<Diagnostic> {
    match (relay.error(), relay.counts().failed) {
        (Some(cause), _) => Some(died(relay, &cause)),
        (None, 0) => None,
        (None, failed) => Some(codes::impair_overloaded(relay.address(), failed)),
    }
}

pub(super) fn died(relay: &Relay, cause: &Diagnostic) -> Diagnostic {
    codes::impair_died(relay.address()).with_detail(cause.detail.as_ref().unwrap_or(&cause.message))
}
