//! The secrets of a scenario's experiments, and what keeps them out of its folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use etherparse::{LaxSlicedPacket, TransportSlice};
use wiretrial_expr::Secrets;
use wiretrial_format::Scenario;

use super::Keyring;
use crate::{Error, codes};

impl Keyring {
    /// Those that `scenario` uses. It is refused if it holds one itself: a replay needs the stored
    /// copy exactly, so that cannot be masked.
    pub(crate) fn secrets_of(&mut self, scenario: &Scenario) -> Result<Arc<Secrets>, Error> {
        let plan = scenario.plan();
        let mut uses = BTreeMap::new();
        for workload in &plan.experiments {
            let explained = |problem| plan.explain(workload, problem);
            let required = self.require(&workload.plan.secrets).map_err(|it| it.map(explained));
            required.map_err(|error| error.map(|it| self.secrets().mask_problem(it)))?;
            uses.extend(workload.plan.secrets.iter().map(|(name, place)| (name, place)));
        }

        uses.retain(|name, _| self.values.contains_key(*name));
        let pair = |name: &String| (name.clone(), self.values[name].clone());
        let secrets = Secrets::new(uses.keys().copied().map(pair));
        let stored = if uses.is_empty() { String::new() } else { scenario.canonical_json() };
        let is_held = |secrets: &Secrets| secrets.mask(&stored) != stored;
        let has_any = is_held(&secrets);
        let held = uses.iter().filter(|(name, _)| has_any && is_held(&Secrets::new([pair(name)])));
        let problems: Vec<_> = held
            .map(|(name, place)| secrets.mask_problem(place.blame(codes::secret_in_scenario(name))))
            .collect();
        if problems.is_empty() { Ok(secrets.into()) } else { Err(problems.into()) }
    }
}

/// An Ethernet frame without what it carries. Frames cannot be searched for a secret, which may be
/// split over two of them or hidden by a WebSocket's mask.
pub(crate) fn headers_of(frame: &[u8]) -> &[u8] {
    let Ok(packet) = LaxSlicedPacket::from_ethernet(frame) else { return frame };
    let payload = match &packet.transport {
        Some(TransportSlice::Tcp(tcp)) => Some(tcp.payload()),
        Some(TransportSlice::Udp(udp)) => Some(udp.payload()),
        _ => packet.ip_payload().map(|ip| ip.payload),
    };
    let start = payload.and_then(|payload| frame.element_offset(payload.first()?));
    &frame[..start.unwrap_or(frame.len())]
}
