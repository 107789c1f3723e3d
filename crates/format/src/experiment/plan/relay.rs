//! A relay that impairs what passes through it.

use std::net::SocketAddr;

use wiretrial_base::{BitRate, Place, Probability, Time};

use super::{Destination, Transport};
use crate::section::Choice;

#[derive(Clone, Debug)]
pub struct RelayPlan {
    pub listen: SocketAddr,
    pub listen_place: Place,
    /// Resolved once, at the start. Only then does a ring through a name show.
    pub target: Destination,
    pub target_place: Place,
    pub transport: Transport,
    pub profile: RelayProfile,
}

/// What a relay does to each direction. The default is clean, and so are the settings of the other
/// transport.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RelayProfile {
    /// A label, which may be empty.
    pub name: String,
    /// `offline` is [`Down::Pause`] for TCP, and [`Down::Blackhole`], its only way, for UDP.
    pub down: Option<Down>,
    /// One way, plus a uniform draw up to `jitter`.
    pub latency: Time,
    pub jitter: Time,
    /// Whether jitter lets no datagram overtake another. A stream always keeps its order.
    pub keeps_order: bool,
    pub rate: Option<BitRate>,

    /// UDP, for each datagram.
    pub loss: Probability,
    pub duplicate: Probability,
    pub corrupt: Probability,
    pub reorder: Probability,
    pub burst: Option<Burst>,

    /// TCP, for each chunk.
    pub reset: Probability,
    pub stall: Probability,
}

impl RelayProfile {
    pub const PRESETS: [&str; 6] = ["lan", "wifi", "4g", "satellite", "intermittent", "offline"];

    pub fn has_chance(&self) -> bool {
        let chances = [self.loss, self.duplicate, self.reorder, self.reset, self.stall];
        let is_certain = |it| it == Probability::NEVER || it == Probability::ALWAYS;
        !chances.into_iter().all(is_certain)
            || self.corrupt != Probability::NEVER
            || self.jitter > Time::ZERO
            || self.burst.is_some()
    }

    /// One of the [`PRESETS`](Self::PRESETS), with only the settings that `transport` has.
    pub fn preset(name: &str, transport: Transport) -> Option<Self> {
        let per_mille = |count: u32| Probability(count * (Probability::ALWAYS.0 / 1000));
        let burst = |start, length| Some(Burst { start: per_mille(start), length });
        let (latency, jitter, rate_kbps) = match name {
            "lan" => (1, 1, None),
            "wifi" => (20, 30, None),
            "4g" => (60, 25, Some(20_000)),
            "satellite" => (300, 30, Some(2000)),
            "intermittent" => (30, 20, None),
            "offline" => (0, 0, None),
            _ => return None,
        };
        let mut it = Self {
            name: name.into(),
            latency: Time::from_millis(latency),
            jitter: Time::from_millis(jitter),
            rate: rate_kbps.map(|kbps| BitRate(kbps * 1000)),
            ..Self::default()
        };
        match (name, transport) {
            ("wifi", Transport::Udp) => {
                (it.loss, it.duplicate, it.reorder) = (per_mille(10), per_mille(5), per_mille(20));
                it.burst = burst(10, 3.0);
            }
            ("4g", Transport::Udp) => (it.loss, it.reorder) = (per_mille(5), per_mille(5)),
            ("satellite", Transport::Udp) => it.loss = per_mille(10),
            ("intermittent", Transport::Udp) => it.burst = burst(30, 15.0),
            ("intermittent", Transport::Tcp) => it.stall = per_mille(2),
            ("offline", _) => it.down = Some(Down::offline(transport)),
            _ => {}
        }
        Some(it)
    }

    /// Whether it leaves all traffic alone.
    pub fn is_clean(&self) -> bool {
        *self == Self { name: self.name.clone(), ..Self::default() }
    }

    /// What its phase is called: its name, or else its summary.
    pub fn label(&self, transport: Transport) -> String {
        if self.name.is_empty() { self.summary(transport) } else { self.name.clone() }
    }

    /// What it does, such as `80 ms ±10 · loss 3%`, `offline` or `clean`.
    pub fn summary(&self, transport: Transport) -> String {
        match self.down {
            Some(down) if down == Down::offline(transport) => return "offline".into(),
            Some(down) => return format!("down: {}", down.word()),
            None => {}
        }
        let mut parts = Vec::new();
        let (latency, jitter) = (self.latency.as_millis_f64(), self.jitter.as_millis_f64());
        if self.jitter > Time::ZERO {
            parts.push(format!("{latency} ms ±{jitter}"));
        } else if self.latency > Time::ZERO {
            parts.push(format!("{latency} ms"));
        }
        parts.extend(self.rate.map(|rate| rate.to_string()));
        let chances = [
            ("loss", self.loss),
            ("duplicate", self.duplicate),
            ("corrupt", self.corrupt),
            ("reorder", self.reorder),
            ("reset", self.reset),
            ("stall", self.stall),
        ];
        let chances = chances.into_iter().filter(|(_, chance)| *chance > Probability::NEVER);
        parts.extend(chances.map(|(name, chance)| format!("{name} {chance}")));
        parts.extend(self.burst.map(|it| format!("burst {} × {}", it.start, it.length)));
        if parts.is_empty() { "clean".into() } else { parts.join(" · ") }
    }
}

/// Losses that come in runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Burst {
    /// The chance that a datagram outside a burst begins one.
    pub start: Probability,
    /// The mean number of datagrams in a burst, at least 1.
    pub length: f64,
}

/// How a relay is down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Down {
    /// Streams and new connections wait, and later go on without loss.
    Pause,
    /// Data vanishes, and those connections stay dead.
    Blackhole,
    /// Connections are reset.
    Reset,
    /// New connections are refused.
    Refuse,
}

impl Down {
    /// What `offline` means.
    pub fn offline(transport: Transport) -> Self {
        if transport == Transport::Tcp { Self::Pause } else { Self::Blackhole }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_preset_has_the_settings_of_its_transport() {
        let summaries = |transport| {
            let preset = |name| RelayProfile::preset(name, transport).unwrap();
            RelayProfile::PRESETS.map(|name| preset(name).summary(transport))
        };
        let udp = [
            "1 ms ±1",
            "20 ms ±30 · loss 1% · duplicate 0.5% · reorder 2% · burst 1% × 3",
            "60 ms ±25 · 20mbit · loss 0.5% · reorder 0.5%",
            "300 ms ±30 · 2mbit · loss 1%",
            "30 ms ±20 · burst 3% × 15",
            "offline",
        ];
        let tcp = [
            "1 ms ±1",
            "20 ms ±30",
            "60 ms ±25 · 20mbit",
            "300 ms ±30 · 2mbit",
            "30 ms ±20 · stall 0.2%",
            "offline",
        ];
        assert_eq!(summaries(Transport::Udp), udp);
        assert_eq!(summaries(Transport::Tcp), tcp);
        assert_eq!(RelayProfile::preset("5g", Transport::Udp), None);
    }

    #[test]
    fn a_phase_is_called_by_its_name_or_else_by_what_it_does() {
        let mut profile = RelayProfile::default();
        assert_eq!(profile.label(Transport::Tcp), "clean");
        profile.name = "calm".into();
        assert!(profile.is_clean());
        profile.down = Some(Down::Blackhole);
        assert!(!profile.is_clean());
        assert_eq!(profile.label(Transport::Tcp), "calm");
        assert_eq!(profile.summary(Transport::Tcp), "down: blackhole");
    }
}
