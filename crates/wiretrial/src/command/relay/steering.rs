//! What the engine's caller may ask of a running relay.

use clap::Args;
use serde::Deserialize;
use serde_json::{Value, json};
use wiretrial_format::experiment::plan::{Down, RelayProfile};
use wiretrial_protocol::relay::Relay;
use wiretrial_runner::Error;

use super::flags::{Asked, FaultFlags};
use crate::engine::flags_of;
use crate::flags::link::LinkFlags;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(super) enum Request {
    Counts,
    /// All the flags of the new profile. An outage goes on. The answer is the profile's departures.
    Set {
        words: Vec<String>,
    },
    Down {
        how: Option<String>,
    },
    Up,
}

#[derive(Args)]
struct Flags {
    #[command(flatten)]
    link: LinkFlags,
    #[command(flatten)]
    faults: FaultFlags,
}

impl Request {
    /// `profile` is the one that `relay` has.
    pub(super) fn answer(self, relay: &Relay, profile: &mut RelayProfile) -> Result<Value, Error> {
        let transport = relay.transport();
        let asked = |words| {
            let Flags { link, faults } = flags_of(words)?;
            faults.with(&link, transport)
        };
        let mut answer = Value::Null;
        match self {
            Self::Counts => return Ok(json!(relay.counts())),
            Self::Set { words } => {
                let Asked { profile: new, departures } = asked(words)?;
                *profile = RelayProfile { down: profile.down, ..new };
                answer = departures.into();
            }
            Self::Down { how: Some(how) } => {
                profile.down = asked(vec![format!("--down={how}")])?.profile.down;
            }
            Self::Down { how: None } => profile.down = Some(Down::offline(transport)),
            Self::Up => profile.down = None,
        }
        relay.set_profile(profile.clone()).map_err(Error::Machine)?;
        Ok(answer)
    }
}
