//! One link, described by flags instead of a file.

use std::path::Path;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::{Map, Value, json};
use wiretrial_base::{BitRate, Diagnostic, Probability, Seed, Time};
use wiretrial_format::{LoadOptions, Scenario, profiles};
use wiretrial_runner::{Error, LinkChoice};

use super::given::Given;
use super::given::Scope::Experiments;
use super::values::{percent, quantity};

/// The link's first node, for which a profile's forward direction is the uplink.
pub(crate) const CLIENT: &str = "client";
pub(crate) const SERVER: &str = "server";
pub(crate) const LINK: &str = "link";

/// A scenario needs an end. This one is within the limits of every profile's model.
const DURATION: &str = "720h";
const SERIES_BIN: &str = "1h";

#[derive(Args, Clone)]
#[command(next_help_heading = "The link, each way")]
pub(crate) struct LinkFlags {
    /// Start from a profile, such as 4g or wifi; `wiretrial profiles` lists them
    #[arg(
        long,
        value_name = "PROFILE",
        value_parser = PossibleValuesParser::new(profiles().iter().map(|profile| profile.id)),
        hide_possible_values = true
    )]
    pub network: Option<String>,

    /// The travel time, such as 40ms; a round trip takes twice that
    #[arg(long, value_name = "DURATION", value_parser = quantity::<Time>)]
    delay: Option<Time>,

    /// How far the delay varies up and down; frames stay in order
    #[arg(long, value_name = "DURATION", value_parser = quantity::<Time>)]
    jitter: Option<Time>,

    /// The share of frames that is lost, such as 2%
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub loss: Option<Probability>,

    /// The capacity, such as 10mbit
    #[arg(long, value_parser = quantity::<BitRate>)]
    rate: Option<BitRate>,
}

/// The seed of a link that runs by itself.
#[derive(Args)]
pub(crate) struct LinkSeed {
    /// The seed of the losses and the jitter [default: a drawn one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl LinkSeed {
    pub(crate) fn given(&self) -> Option<Seed> {
        self.seed.map(Seed)
    }
}

impl LinkFlags {
    /// Those that take a quantity.
    pub(crate) const SETTINGS: [&str; 4] = ["delay", "jitter", "loss", "rate"];

    /// The link to put an experiment behind, with one of [`Self::SETTINGS`] at `value`.
    pub(crate) fn with(&self, setting: &str, value: &str) -> Result<LinkChoice, Error> {
        let mut flags = self.clone();
        let set = match setting {
            "delay" => quantity(value).map(|it| flags.delay = Some(it)),
            "jitter" => quantity(value).map(|it| flags.jitter = Some(it)),
            "loss" => quantity(value).map(|it| flags.loss = Some(it)),
            _ => quantity(value).map(|it| flags.rate = Some(it)),
        };
        set.map_err(|message| Diagnostic::new("option.invalid", message))?;
        Ok(flags.for_experiments()?.expect("a flag asks for a link"))
    }

    pub(crate) fn given(&self) -> impl Iterator<Item = Given> {
        let flags = [
            Given::valued("--network", self.network.as_ref(), Experiments),
            Given::valued("--delay", self.delay, Experiments),
            Given::valued("--jitter", self.jitter, Experiments),
            Given::valued("--loss", self.loss, Experiments),
            Given::valued("--rate", self.rate, Experiments),
        ];
        flags.into_iter().flatten()
    }

    /// The link to put experiments behind, if any flag asks for one.
    pub(crate) fn for_experiments(&self) -> Result<Option<LinkChoice>, Vec<Diagnostic>> {
        // These two stand for the doors that the run opens as it needs them.
        let doors = [CLIENT, SERVER]
            .map(|node| json!({ "id": node, "kind": "forward", "node": node, "port": 1, "to": 1 }));
        let flags = Vec::from_iter(self.given().flat_map(Given::words));
        let scenario = (!flags.is_empty()).then(|| self.scenario("link", &doors)).transpose()?;
        Ok(scenario.map(|scenario| LinkChoice { scenario, flags }))
    }

    /// `workloads` on the nodes [`CLIENT`] and [`SERVER`], with this link between them.
    pub(crate) fn scenario(
        &self,
        name: &str,
        workloads: &[Value],
    ) -> Result<Scenario, Vec<Diagnostic>> {
        let document = json!({
            "version": 0,
            "name": name,
            "duration": DURATION,
            "topology": { "nodes": [CLIENT, SERVER], "links": [self.link()] },
            "workloads": workloads,
            "measure": { "series": { "bin": SERIES_BIN } },
        });
        // Nobody wrote this text, so a problem cannot point into it.
        let unplaced = |problem| Diagnostic { location: None, path: None, ..problem };
        Scenario::from_text(&document.to_string(), name, Path::new("."), &LoadOptions::default())
            .map_err(|problems| problems.into_iter().map(unplaced).collect())
    }

    fn link(&self) -> Value {
        // Even a jitter of zero needs a delay, so it is only written to replace a profile's.
        let amount = self.jitter.filter(|amount| *amount > Time::ZERO || self.network.is_some());
        let jitter = |amount: Time| jitter_in_order(amount.to_string().into());
        let both = map([
            ("delay", self.delay.map(|delay| delay.to_string().into())),
            ("jitter", amount.map(jitter)),
            ("loss", self.loss.map(|loss| loss.to_string().into())),
            ("rate", self.rate.map(|rate| rate.to_string().into())),
        ]);
        map([
            ("id", Some(LINK.into())),
            ("between", Some([CLIENT, SERVER].into())),
            ("profile", self.network.as_deref().map(Value::from)),
            ("both", Some(both)),
        ])
    }
}

pub(crate) fn jitter_in_order(amount: Value) -> Value {
    json!({ "amount": amount, "keep-order": true })
}

fn map<const N: usize>(keys: [(&str, Option<Value>); N]) -> Value {
    let given = keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    given.collect::<Map<_, _>>().into()
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use wiretrial_network::Loss;

    use super::*;

    #[derive(Parser)]
    struct Call {
        #[command(flatten)]
        link: LinkFlags,
    }

    fn scenario(flags: &str) -> Scenario {
        let call = Call::parse_from(["test"].into_iter().chain(flags.split_whitespace()));
        let door = json!({ "id": "d", "kind": "forward", "node": SERVER, "port": 80, "to": 80 });
        call.link.scenario("test", &[door]).unwrap_or_else(|it| panic!("{flags}: {it:?}"))
    }

    #[test]
    fn a_flag_replaces_that_value_of_any_profile_both_ways() {
        for profile in profiles() {
            let [plain, lossy] = ["", "--loss 7%"].map(|flag| {
                let scenario = scenario(&format!("--network {} {flag}", profile.id));
                scenario.plan().topology.links()[0].impairments.clone()
            });
            for (mut plain, lossy) in plain.into_iter().zip(lossy) {
                plain.loss = Some(Loss::Random(Probability::from_percent(7)));
                assert_eq!(plain, lossy);
            }
        }
    }

    #[test]
    fn zero_is_no_impairment() {
        for flags in ["--network 4g --delay 0 --jitter 0", "--jitter 0 --loss 0"] {
            for side in &scenario(flags).plan().topology.links()[0].impairments {
                assert_eq!(side.delay, Time::ZERO);
                assert!(side.jitter.as_ref().is_none_or(|jitter| jitter.amount == Time::ZERO));
            }
        }
    }

    #[test]
    fn jitter_keeps_order() {
        let scenario = scenario("--delay 20ms --jitter 5ms");
        let sides = &scenario.plan().topology.links()[0].impairments;
        assert!(sides.iter().all(|side| side.jitter.as_ref().is_some_and(|it| it.keep_order)));
    }
}
