//! A relay's profile, from the flags of a link and those that only a relay has.

use clap::{Args, ValueEnum};
use serde_json::json;
use wiretrial_base::{Diagnostic, Probability, Time};
use wiretrial_format::experiment::codes;
use wiretrial_format::experiment::plan::{Down, RelayProfile, Transport};
use wiretrial_format::profiles;
use wiretrial_network::{Impairments, Loss};
use wiretrial_report::number;
use wiretrial_runner::Error;

use crate::flags::link::{LinkFlags, SERVER};
use crate::flags::values::percent;

#[derive(Args)]
#[command(next_help_heading = "A relay's own faults")]
pub(super) struct FaultFlags {
    /// UDP: the share of datagrams that arrives twice
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    duplicate: Option<Probability>,

    /// UDP: the share of datagrams in which one bit is flipped
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    corrupt: Option<Probability>,

    /// UDP: the share of datagrams that is held back, so that others overtake
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    reorder: Option<Probability>,

    /// TCP: the chance, for each chunk, that its connection is reset
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    reset: Option<Probability>,

    /// TCP: the chance, for each chunk, that its connection falls silent
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    stall: Option<Probability>,

    /// Let nothing through, in this way; UDP has only `blackhole`
    #[arg(long, value_name = "HOW")]
    down: Option<How>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum How {
    Pause,
    Blackhole,
    Reset,
    Refuse,
}

/// A profile, and how it departs from the link that was asked for.
pub(super) struct Asked {
    pub profile: RelayProfile,
    pub departures: Vec<String>,
}

impl FaultFlags {
    pub(super) fn with(&self, link: &LinkFlags, transport: Transport) -> Result<Asked, Error> {
        self.refuse_other_protocol(link, transport)?;
        let door = json!({ "id": "to", "kind": "forward", "node": SERVER, "port": 1, "to": 1 });
        let scenario = link.scenario("relay", &[door])?;
        let [up, down] = &scenario.plan().topology.links()[0].impairments;

        let mean = |of: fn(&Impairments) -> Time| Time(of(up).0.midpoint(of(down).0));
        let delay = mean(|side| side.delay);
        let swing = mean(|side| side.jitter.as_ref().map_or(Time::ZERO, |jitter| jitter.amount));
        let rate = up.rate.into_iter().chain(down.rate).min();
        let loss = match up.loss {
            Some(Loss::Random(loss)) => loss,
            _ => Probability::default(),
        };
        let is_udp = transport == Transport::Udp;
        let profile = RelayProfile {
            down: self.down.map(Down::from),
            // A link's jitter goes up and down, and a relay's only up.
            latency: delay - swing,
            jitter: swing.times(2),
            keeps_order: true,
            rate,
            loss: if is_udp { loss } else { Probability::default() },
            duplicate: self.duplicate.unwrap_or_default(),
            corrupt: self.corrupt.unwrap_or_default(),
            reorder: self.reorder.unwrap_or_default(),
            reset: self.reset.unwrap_or_default(),
            stall: self.stall.unwrap_or_default(),
            ..RelayProfile::default()
        };

        let named = profiles().iter().find(|it| Some(it.id) == link.network.as_deref());
        let has = |key| named.is_some_and(|it| it.values.pointer(key).is_some());
        let departures = [
            (profile.loss != loss).then(|| format!("it loses no TCP segments, not {loss}")),
            (up.delay != down.delay)
                .then(|| format!("it delays each way by {}", number::time(delay))),
            (rate.filter(|_| up.rate != down.rate))
                .map(|rate| format!("it has {} each way", number::rate(rate.0 as f64))),
            has("/forward/queue").then(|| "its queue holds one second".to_owned()),
            has("/model").then(|| "it does not drop out".to_owned()),
        ];
        Ok(Asked { profile, departures: departures.into_iter().flatten().collect() })
    }

    fn refuse_other_protocol(
        &self,
        link: &LinkFlags,
        transport: Transport,
    ) -> Result<(), Diagnostic> {
        const OF_UDP: &str =
            "add `--udp`, or use `wiretrial link`, which loses the packets of TCP too";
        let of_udp = [
            ("--loss", link.loss, OF_UDP),
            ("--duplicate", self.duplicate, "add `--udp`; for TCP, a scenario's link can do it"),
            ("--corrupt", self.corrupt, "add `--udp`; for TCP, a scenario's link can do it"),
            ("--reorder", self.reorder, "add `--udp`; for TCP, a scenario's link can do it"),
        ];
        let of_tcp = [
            ("--reset", self.reset, "leave out `--udp`"),
            ("--stall", self.stall, "leave out `--udp`"),
        ];
        let (foreign, protocol) = match transport {
            Transport::Tcp => (&of_udp[..], "tcp"),
            Transport::Udp => (&of_tcp[..], "udp"),
        };
        let refuse = |flag, help| Err(codes::impair_wrong_protocol(flag, protocol).with_help(help));
        match foreign.iter().find(|(_, chance, _)| chance.is_some_and(|it| it.0 > 0)) {
            Some(&(flag, _, help)) => refuse(flag, help),
            None if transport == Transport::Udp
                && self.down.is_some_and(|it| it != How::Blackhole) =>
            {
                refuse("--down", "datagrams can only vanish: write `--down blackhole`")
            }
            None => Ok(()),
        }
    }
}

impl From<How> for Down {
    fn from(how: How) -> Self {
        match how {
            How::Pause => Self::Pause,
            How::Blackhole => Self::Blackhole,
            How::Reset => Self::Reset,
            How::Refuse => Self::Refuse,
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use wiretrial_base::BitRate;

    use super::*;

    #[derive(Parser)]
    struct Call {
        #[command(flatten)]
        link: LinkFlags,
        #[command(flatten)]
        faults: FaultFlags,
    }

    fn asked(flags: &str, transport: Transport) -> Asked {
        let call = Call::parse_from(["test"].into_iter().chain(flags.split_whitespace()));
        call.faults.with(&call.link, transport).unwrap()
    }

    #[test]
    fn jitter_goes_up_and_down_around_the_delay() {
        let Asked { profile, departures } = asked("--delay 20ms --jitter 5ms", Transport::Udp);
        assert_eq!([profile.latency, profile.jitter], [15, 10].map(Time::from_millis));
        assert!(profile.keeps_order && departures.is_empty());
    }

    #[test]
    fn an_uneven_profile_keeps_its_round_trip_and_its_slower_rate() {
        assert_eq!(asked("--network lte-good", Transport::Udp).profile.latency.as_millis(), 16);
        let Asked { profile, departures } = asked("--network 4g", Transport::Tcp);
        assert_eq!((profile.rate, profile.loss.0), (Some(BitRate(10_000_000)), 0));
        assert_eq!(
            departures,
            [
                "it loses no TCP segments, not 0.1%",
                "it has 10 Mbit/s each way",
                "its queue holds one second"
            ]
        );
    }
}
