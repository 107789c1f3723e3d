//! What a profile does to the datagrams of one direction, decided by the network's stages.

use wiretrial_base::{Probability, Seed, Stream, Time};
use wiretrial_format::experiment::plan::{Burst, RelayProfile};
use wiretrial_network::stage::{Chance, Hazards};
use wiretrial_network::{Impairments, Loss, Setting};

use crate::relay::passage::{LONGEST_QUEUE, Passage};
use crate::relay::verdict::Verdict;

/// A reordered datagram is held back by the latency, but at least by this.
const SHORTEST_HOLD: Time = Time::from_millis(20);

pub(super) struct Fates {
    is_offline: bool,
    /// Apart from the other hazards, since a stage has one loss model.
    bursts: Hazards,
    hazards: Hazards,
    passage: Passage,
    reorder: Chance,
    reorder_stream: Stream,
    hold: Time,
    /// If order is kept: when the last datagram was due, before any holding back.
    last_due: Option<Time>,
}

/// Of one copy of a datagram.
pub(super) struct Fate {
    pub due: Time,
    pub flipped_bit: Option<u32>,
    pub is_reordered: bool,
}

impl Fates {
    pub(super) fn new(profile: &RelayProfile, seed: Seed) -> Self {
        let none = Impairments::default();
        let mut fates = Self {
            is_offline: false,
            bursts: Hazards::new(&none, seed.within(&["burst"])),
            hazards: Hazards::new(&none, seed),
            passage: Passage::new(profile, seed),
            reorder: Chance::new(Probability::NEVER),
            reorder_stream: seed.stream(&["hold"]),
            hold: Time::ZERO,
            last_due: None,
        };
        fates.apply(profile);
        fates
    }

    /// Ends a burst. The draws go on where they were, so like phases do not repeat each other.
    pub(super) fn apply(&mut self, profile: &RelayProfile) {
        self.is_offline = profile.down.is_some();
        self.bursts.apply(&Setting::Loss(profile.burst.map(chain_of)));
        self.hazards.apply(&Setting::Loss(Some(Loss::Random(profile.loss))));
        self.hazards.apply(&Setting::Duplicate(profile.duplicate));
        self.hazards.apply(&Setting::Corrupt(profile.corrupt));
        self.passage.apply(profile);
        self.reorder = Chance::new(profile.reorder);
        self.hold = profile.latency.max(SHORTEST_HOLD);
        self.last_due = profile.keeps_order.then_some(self.last_due.unwrap_or_default());
    }

    /// When the rate will have sent a datagram, and whether it becomes two; or why it is lost.
    pub(super) fn admit(&mut self, now: Time, length: usize) -> Result<(Time, bool), Verdict> {
        if self.is_offline {
            Err(Verdict::Dropped("offline"))
        } else if self.bursts.loses() {
            Err(Verdict::Dropped("burst"))
        } else if self.hazards.loses() {
            Err(Verdict::Dropped("loss"))
        } else if self.passage.backlog(now) > LONGEST_QUEUE {
            Err(Verdict::Throttled)
        } else {
            Ok((self.passage.transmit(now, length), self.hazards.duplicates()))
        }
    }

    /// For each copy of a datagram that was admitted.
    pub(super) fn draw(&mut self, sent: Time, length: usize) -> Fate {
        let flipped_bit = if length > 0 { self.hazards.corrupts(length as u32) } else { None };
        let is_reordered = self.reorder.hits(&mut self.reorder_stream);
        let in_turn = (sent + self.passage.delay()).max(self.last_due.unwrap_or_default());
        self.last_due = self.last_due.and(Some(in_turn));
        let due = in_turn + if is_reordered { self.hold } else { Time::ZERO };
        Fate { due, flipped_bit, is_reordered }
    }
}

/// A run of losses ends when its burst does and the next datagram begins no new one.
fn chain_of(Burst { start, length }: Burst) -> Loss {
    let end = f64::from(Probability::ALWAYS.0.saturating_sub(start.0)) / length.max(1.0);
    let (p31, never) = (Probability(end.round() as u32), Probability::NEVER);
    Loss::Markov4 { p13: start, p31, p32: never, p23: never, p14: never }
}
