//! Links that change by themselves.

use wiretrial_base::{Probability, Time};

use super::{Changes, Directions, LinkTrace, Spread};
use crate::section::{List, Name, Section, Table, choice, section};

choice! {
    /// What drives a link's model.
    pub enum ModelKind {
        Periodic = "periodic",
        Markov = "markov",
        Trace = "trace",
    }
}

use ModelKind::{Markov, Periodic, Trace};

section! {
    /// How a link changes by itself over time.
    pub struct Model by kind {
        /// `periodic` goes through its states in turn, `markov` at random; `trace` follows a file.
        kind: ModelKind => required(),
        /// When the model takes over. Until then the link is as written.
        begin: Time => or(Time::ZERO),
        /// What the link can be like.
        states: List<State> => only(&[Periodic, Markov]).required().at_least(1),
        /// The id of the first state.
        start: Name => only(&[Markov]).required(),
        /// The trace from the first node to the second.
        forward: LinkTrace => only(&[Trace]),
        /// The trace from the second node to the first.
        reverse: LinkTrace => only(&[Trace]),
        /// The trace either way.
        both: LinkTrace => only(&[Trace]),
        /// With `false`, the link is as written again after one pass.
        repeat: bool => only(&[Periodic, Trace]).or(true),
    }
}

impl Section for Model {}

section! {
    /// One state of a model: the link as written, with these changes.
    pub struct State {
        /// The state's name, which a `markov` model needs.
        id: Name,
        /// In a `periodic` model, how long the state lasts.
        r#for: Time => positive(),
        /// In a `markov` model, how long the state lasts: on average, unless it is `fixed`.
        stay: Time => positive(),
        /// In a `markov` model, whether `stay` is a mean or exact.
        distribution: Spread => or(Spread::Exponential),
        /// In a `markov` model, the chance that each other state is next. They total 100%.
        to: Table<Probability>,
        /// How the link differs from what is written.
        set: Changes,
        /// Whether every frame that would leave the link is lost.
        outage: bool => or(false),
        /// The direction of the outage.
        direction: Directions => or(Directions::Both),
        /// Whether the link is down.
        down: bool => or(false),
    }
}

impl Section for State {}
