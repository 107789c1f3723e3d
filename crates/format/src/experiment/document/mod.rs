//! An experiment as it is written: every key with its type, default, range and meaning.

/// Declares maps as [`section!`](crate::section::section) does, with the habits of experiments:
/// keys in snake case, defaults written out, and `node.range` for a value out of range.
macro_rules! keys {
    ($(
        $(#[doc = $doc:literal])+
        struct $name:ident $(by $kind:ident)? $(with $($part:ident: $part_type:ident),+)? {
            $(
                $(#[doc = $key_doc:literal])+
                $key:ident: $type:ty $(=> $($rule:ident($($argument:expr),*)).+)?,
            )*
        }
    )+) => {$(
        $crate::section::section! {
            spelt by snake_name;
            $(#[doc = $doc])+
            pub(crate) struct $name $(by $kind)? $(with $($part: $part_type),+)? {
                $(
                    $(#[doc = $key_doc])+
                    $key: $type => written_out(true)
                        .else_raise($crate::experiment::document::out_of_range)
                        $($(.$rule($($argument),*))+)?,
                )*
            }
        }

        impl $crate::section::Section for $name {}
    )+};
}

mod actions;
mod checks;
mod emulator;
mod node;
mod relay;
mod settings;
mod values;
mod waits;

pub(crate) use actions::*;
pub(crate) use checks::*;
pub(crate) use emulator::*;
pub(crate) use node::*;
pub(crate) use relay::*;
pub(crate) use settings::*;
pub use values::OscType;
pub(crate) use values::*;
pub(crate) use waits::*;
use wiretrial_base::Diagnostic;
use wiretrial_expr::Params;

use super::plan::{LONGEST_RUN, Port};
use super::{VERSION, codes};
use crate::section::{Excess, List, Table};

/// The time limit of a document that has none.
pub const DEFAULT_TIMEOUT_MS: u64 = 300_000;
pub(crate) const LONGEST_RUN_MS: u64 = LONGEST_RUN.as_millis();
/// Of one step.
const LONGEST_TIMEOUT_MS: u64 = 120_000;
const LONGEST_PAUSE_MS: u64 = 60_000;
/// The largest whole number that JavaScript holds exactly.
const LARGEST_SEED: u64 = (1 << 53) - 1;

fn out_of_range(it: Excess) -> Diagnostic {
    codes::node_range(it.key, it.min, it.max, it.found).with_help(it.summary)
}

fn too_long(it: Excess) -> Diagnostic {
    codes::node_too_long(it.max, "characters")
}

keys! {
    /// A graph of steps that talk to devices and services, play their dependencies and check what
    /// comes back.
    struct Document {
        /// Where an editor finds the schema of this file.
        dollar_schema: String,
        /// The version of the format.
        version: u64 => required().within(1, VERSION),
        /// What its runs are listed under.
        name: String => required(),
        /// Values that templates can use, and that a profile or a caller can change.
        params: List<Param> => or(Vec::new()).within(0, 64)
            .else_raise(|it| codes::params_too_many(it.max)),
        /// Named sets of values for the parameters.
        profiles: List<Profile> => or(Vec::new()).within(0, 32)
            .else_raise(|it| codes::profiles_too_many(it.max)),
        /// The profile that applies unless the caller chooses another.
        profile: Option<String> => or(None),
        /// The root of all randomness. Without it, each run draws one.
        seed: Option<u64> => or(None).within(0, LARGEST_SEED)
            .else_raise(|it| codes::seed_range(it.max)),
        /// Whether a run keeps the cookies that it is given. Before version 8 it never does.
        cookies: bool => or(true),
        /// How long a run may take, unless the caller says otherwise.
        timeout_ms: u64 => or(DEFAULT_TIMEOUT_MS).within(1, LONGEST_RUN_MS).written_out(false),
        /// The steps.
        nodes: List<Node> => required().within(1, 2000)
            .else_raise(|it| codes::doc_node_count(it.max)),
        /// What follows what. Without this key, the nodes run in the order written.
        edges: List<Edge>,
    }

    /// A value that templates can use.
    struct Param {
        /// What templates call it.
        name: String => required(),
        /// Its value, unless a profile or the caller gives another. Up to 64 KiB.
        value: String => or(String::new()),
    }

    /// A named set of values for the parameters.
    struct Profile {
        /// What it is chosen by.
        name: String => required(),
        /// The values, by the names of their parameters.
        values: Table<String> => or(Table::new()).within(0, 64)
            .else_raise(|it| codes::profile_values_too_many(it.max)),
    }

    /// A step that follows another. Of several edges of one output, each after the first begins a
    /// branch of its own.
    struct Edge {
        /// The id of the node that comes first.
        from: String => required(),
        /// The id of the node that follows.
        to: String => required(),
        /// The output of the first node.
        port: Port => or(Port::Next),
    }
}

impl Document {
    pub(crate) fn defaults(&self) -> Params {
        self.params.items().map(|it| (it.name.given().clone(), it.value.given().clone())).collect()
    }

    /// The name of the profile that applies when the caller has `chosen` this.
    pub(crate) fn chosen_profile<'a>(&'a self, chosen: Option<&'a str>) -> Option<&'a str> {
        chosen.or(self.profile.given().as_deref()).map(str::trim).filter(|name| !name.is_empty())
    }
}

impl Profile {
    pub(crate) fn trimmed_name(&self) -> &str {
        self.name.given().trim()
    }
}
