//! One of the parts into which a set or a sweep is split.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Part `number` of `of`. Runs are dealt out in turn, so that the slow points of a sweep are shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: u32,
    pub of: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, of: 1 };
    pub const MOST: u32 = 100_000;

    pub fn is_valid(self) -> bool {
        (1..=self.of).contains(&self.number) && self.of <= Self::MOST
    }

    /// Whether it makes the run at this place among all, counted from 0.
    pub fn has(self, place: u64) -> bool {
        place.checked_rem(self.of.into()).map(|rest| rest + 1) == Some(self.number.into())
    }

    /// How many of `runs` are its own.
    pub fn share_of(self, runs: u64) -> u64 {
        let before = u64::from(self.number.saturating_sub(1));
        runs.saturating_sub(before).div_ceil(self.of.max(1).into())
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(number, of)| {
            Some(Self { number: number.trim().parse().ok()?, of: of.trim().parse().ok()? })
        });
        match numbers {
            None => Err("write it as 2/8, for the second of eight".to_owned()),
            Some(shard) if shard.is_valid() => Ok(shard),
            Some(Self { of: of @ 1..=Self::MOST, .. }) => {
                Err(format!("shards are counted from 1/{of} to {of}/{of}"))
            }
            Some(_) => Err(format!("there can be 1 to {} shards", Self::MOST)),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}
