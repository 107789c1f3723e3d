//! The plans of relays.

use wiretrial_base::{BitRate, Probability, Time};

use super::Planner;
use super::ports::Owner;
use crate::experiment::document::{self, Action, HIGHEST_RATE_KBPS, LONGEST_BURST};
use crate::experiment::plan::{Burst, Down, RelayPlan, RelayProfile, Step, Transport};
use crate::experiment::{codes, fields};
use crate::section::{Choice, Field};

/// One byte a millisecond.
const LOWEST_RATE_KBPS: f64 = 8.0;

fn number(field: &Field<f64>) -> f64 {
    field.copied().unwrap_or_default()
}

fn chance(field: &Field<f64>) -> Probability {
    Probability((number(field) * f64::from(Probability::ALWAYS.0)).round() as u32)
}

fn delay(milliseconds: &Field<f64>) -> Time {
    Time((number(milliseconds) * 1e6).round() as u64)
}

impl Planner<'_> {
    pub(super) fn relay(&mut self, relay: &document::Impairment) -> Option<RelayPlan> {
        let transport = *relay.protocol.given();
        let profile = self.relay_profile(relay.impairing.profile.given(), transport);
        let listen = self.fixed(&relay.listen, fields::bind);
        let (target, listen) = (self.fixed(&relay.target, fields::destination)?, listen?);
        let owner = Owner::Relay { target: target.clone(), written: self.mark(&relay.target) };
        self.open(&relay.listen, transport, listen, owner);
        let (listen_place, target_place) = (self.place(&relay.listen), self.place(&relay.target));
        Some(RelayPlan { listen, listen_place, target, target_place, transport, profile })
    }

    pub(super) fn relay_change(&mut self, change: &document::ImpairmentChange) -> Option<Step> {
        let relay = self.reference(&change.relay, "impairment", codes::impair_relay_unknown)?;
        let Action::Impairment(changed) = &self.nodes[relay].given().variant else { return None };
        let profile =
            self.relay_profile(change.impairing.profile.given(), *changed.protocol.given());
        Some(Step::ImpairmentChange { relay, profile: profile.into() })
    }

    fn relay_profile(&mut self, it: &document::RelayProfile, transport: Transport) -> RelayProfile {
        self.refuse_other_protocol(it, transport);
        let (rate, has_bursts) = (number(&it.rate_kbps), number(&it.burst_start) > 0.0);
        if rate > 0.0 {
            self.at_least(&it.rate_kbps, LOWEST_RATE_KBPS, HIGHEST_RATE_KBPS);
        }
        if has_bursts && transport == Transport::Udp {
            self.at_least(&it.burst_length, 1.0, LONGEST_BURST);
        }
        let offline = Down::offline(transport);
        let burst = Burst { start: chance(&it.burst_start), length: number(&it.burst_length) };
        RelayProfile {
            name: it.name.get().cloned().unwrap_or_default(),
            down: it.down.copied().or((it.offline.copied() == Some(true)).then_some(offline)),
            latency: delay(&it.latency_ms),
            jitter: delay(&it.jitter_ms),
            keeps_order: false,
            rate: (rate > 0.0).then(|| BitRate((rate * 1000.0).round() as u64)),
            loss: chance(&it.loss),
            duplicate: chance(&it.duplicate),
            corrupt: chance(&it.corrupt),
            reorder: chance(&it.reorder),
            burst: has_bursts.then_some(burst),
            reset: chance(&it.reset),
            stall: chance(&it.stall),
        }
    }

    /// The range of a key while it is in use; its declared one begins at 0.
    fn at_least(&mut self, field: &Field<f64>, least: f64, most: f64) {
        if (0.0..least).contains(&number(field)) {
            self.refuse(field, codes::node_range(field.key, least, most, number(field)));
        }
    }

    fn refuse_other_protocol(&mut self, it: &document::RelayProfile, transport: Transport) {
        let of_udp =
            [&it.loss, &it.duplicate, &it.corrupt, &it.reorder, &it.burst_start, &it.burst_length];
        let of_tcp = [&it.reset, &it.stall];
        let wrong = |key| {
            let problem = codes::impair_wrong_protocol(key, transport.word());
            match transport {
                Transport::Tcp => problem,
                Transport::Udp => problem.with_help("remove it, or give the relay `protocol: tcp`"),
            }
        };
        let foreign = if transport == Transport::Tcp { &of_udp[..] } else { &of_tcp };
        for field in foreign.iter().filter(|field| number(field) != 0.0) {
            self.refuse(field, wrong(field.key));
        }
        if transport == Transport::Udp && it.down.is_written() {
            self.refuse(&it.down, wrong(it.down.key).with_help("write `offline: true`"));
        }
    }
}
