//! What happens to links at set times.

use wiretrial_base::Time;
use wiretrial_network::Side;

use super::{IN_A_DIRECTION, Patch};
use crate::section::{Field, Name, Section, choice, section};

section! {
    /// One of `set`, `outage`, `down` and `up` on a link, once or again and again.
    pub struct Event {
        /// When it happens.
        at: Time => required(),
        /// The link that it happens to.
        link: Name => required(),
        /// Changes the link's values.
        set: Changes,
        /// Loses every frame that would leave the link for this long.
        outage: Time => positive(),
        /// The direction of an outage.
        direction: Directions => or(Directions::Both),
        /// `true` takes the link down: its frames are discarded and routes fail over.
        down: bool,
        /// `true` brings the link up again.
        up: bool,
        /// Repeats the event at this interval.
        every: Time => positive(),
        /// The time before which the repeats end.
        until: Time,
        /// How often the event happens in all.
        count: u64 => at_least(1),
        /// `true` marks a change that was made while a run went on. TCP's buffers are not sized for it.
        live: bool,
    }
}

impl Section for Event {}

section! {
    /// Changes to a link's directions, applied in the order `forward`, `reverse`, `both`.
    pub struct Changes {
        /// The change from the first node to the second.
        forward: Patch,
        /// The change from the second node to the first.
        reverse: Patch,
        /// The change either way.
        both: Patch,
    }
}

impl Changes {
    /// The parts that apply to `side`, in order.
    pub(crate) fn for_side(&self, side: Side) -> [&Field<Patch>; 2] {
        [[&self.forward, &self.reverse][side.index()], &self.both]
    }
}

impl Section for Changes {
    const REFUSED: &[(&str, &str)] = &[
        ("delay", IN_A_DIRECTION),
        ("jitter", IN_A_DIRECTION),
        ("loss", IN_A_DIRECTION),
        ("rate", IN_A_DIRECTION),
    ];
}

choice! {
    /// One or both directions of a link.
    pub enum Directions {
        Forward = "forward",
        Reverse = "reverse",
        Both = "both",
    }
}

impl Directions {
    /// Whether it holds the forward and the reverse direction.
    pub(crate) fn sides(self) -> [bool; 2] {
        [self != Self::Reverse, self != Self::Forward]
    }
}
