//! What one direction of a link does to frames.

use schemars::{Schema, SchemaGenerator};
use wiretrial_base::{BitRate, Probability, Time};

use super::{JitterTable, Queue};
use crate::findings::Findings;
use crate::section::{Field, List, Ranged, Section, Written, choice, section};
use crate::tree::Node;

const NO_CORRELATION: (&str, &str) =
    ("correlation", "for losses that come in bursts, use `loss: { model: gilbert-elliott, … }`");

section! {
    /// What happens to the frames of one direction, in the order in which it happens.
    pub struct Impairments {
        /// The chance that a frame is sent twice.
        duplicate: Probability,
        /// The frames to lose, counted from 1.
        drop: List<u64>,
        /// How frames are lost. A percentage is short for `{ model: random, p: … }`.
        loss: Loss,
        /// The chance that one bit of a frame is flipped.
        corrupt: Probability,
        /// How fast Ethernet frames are sent: a UDP packet costs its payload and 42 bytes.
        rate: BitRate => positive(),
        /// Where frames wait for the rate. Without it, 1,000 may wait.
        queue: Queue,
        /// How long a frame travels once it is sent.
        delay: Time,
        /// How the delay varies. A duration is short for `{ amount: … }`.
        jitter: Jitter,
        /// Which frames skip the delay. A percentage is short for `{ share: … }`.
        reorder: Reorder,
    }
}

impl Section for Impairments {
    const REFUSED: &[(&str, &str)] = &[NO_CORRELATION];
}

section! {
    /// A change to one direction. An absent key stays as it is, and `null` removes one.
    pub struct Patch {
        /// The chance that a frame is sent twice.
        duplicate: Option<Probability>,
        /// The frames to lose, counted from 1 since the start of the run.
        drop: Option<List<u64>>,
        /// How frames are lost.
        loss: Option<Loss>,
        /// The chance that one bit of a frame is flipped.
        corrupt: Option<Probability>,
        /// How fast Ethernet frames are sent. To stop a link, use `outage` or `down`.
        rate: Option<BitRate> => positive(),
        /// How long a frame travels once it is sent.
        delay: Option<Time>,
        /// How the delay varies.
        jitter: Option<Jitter>,
        /// Which frames skip the delay.
        reorder: Option<Reorder>,
    }
}

/// What turns a perfect direction into this one, apart from its queue.
impl From<Impairments> for Patch {
    fn from(written: Impairments) -> Self {
        Self {
            duplicate: written.duplicate.map(Some),
            drop: written.drop.map(Some),
            loss: written.loss.map(Some),
            corrupt: written.corrupt.map(Some),
            rate: written.rate.map(Some),
            delay: written.delay.map(Some),
            jitter: written.jitter.map(Some),
            reorder: written.reorder.map(Some),
        }
    }
}

impl Section for Patch {
    const REFUSED: &[(&str, &str)] =
        &[NO_CORRELATION, ("queue", "a queue cannot change during a run; write it on the link")];
}

/// A direction without a rate is as fast as can be.
impl Ranged for Option<BitRate> {
    type Limit = BitRate;

    fn measure(&self) -> BitRate {
        self.unwrap_or(BitRate(u64::MAX))
    }
}

choice! {
    /// How losses follow each other.
    pub enum LossModel {
        Random = "random",
        GilbertElliott = "gilbert-elliott",
        Markov4 = "markov4",
    }
}

use LossModel::{GilbertElliott, Markov4, Random};

section! {
    /// How frames are lost as they enter a direction.
    pub struct Loss by model {
        /// `random` for independent losses; `gilbert-elliott` or `markov4` for bursts.
        model: LossModel => required(),
        /// The chance of a loss; in `gilbert-elliott`, of moving from the good state to the bad.
        p: Probability => only(&[Random, GilbertElliott]).required(),
        /// The chance of moving from the bad state to the good.
        r: Probability => only(&[GilbertElliott]).required(),
        /// The chance of a loss in the bad state.
        loss_bad: Probability => only(&[GilbertElliott]).required(),
        /// The chance of a loss in the good state.
        loss_good: Probability => only(&[GilbertElliott]).required(),
        /// The chance of moving from a quiet spell into a burst of losses.
        p13: Probability => only(&[Markov4]).required(),
        /// The chance of moving from a loss in a burst to a quiet spell.
        p31: Probability => only(&[Markov4]).required(),
        /// The chance of moving from a loss to a delivery within a burst.
        p32: Probability => only(&[Markov4]).required(),
        /// The chance of moving from a delivery to a loss within a burst.
        p23: Probability => only(&[Markov4]).required(),
        /// The chance of an isolated loss in a quiet spell.
        p14: Probability => only(&[Markov4]).required(),
    }
}

impl Loss {
    pub fn random(p: impl Into<Field<Probability>>) -> Self {
        Self { model: Random.into(), p: p.into(), ..Self::default() }
    }
}

impl Section for Loss {
    const REFUSED: &[(&str, &str)] = &[NO_CORRELATION];

    fn from_scalar(node: &Node, findings: &mut Findings) -> Option<Self> {
        Some(Self::random(Field::read(node, findings)))
    }

    fn scalar_schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(Probability::schema(generator))
    }
}

choice! {
    /// The shape of a jitter.
    pub enum JitterShape {
        Uniform = "uniform",
        Normal = "normal",
        Pareto = "pareto",
        ParetoNormal = "paretonormal",
        Table = "table",
    }
}

section! {
    /// Each frame's delay is `delay` plus `amount` times a draw from the distribution.
    pub struct Jitter by distribution {
        /// The half-width of a uniform jitter, and about the standard deviation of any other.
        amount: Time => required(),
        /// What the draws come from.
        distribution: JitterShape => or(JitterShape::Uniform),
        /// The samples whose shape the draws follow.
        table: JitterTable => only(&[JitterShape::Table]),
        /// Whether a frame waits for the one before it instead of overtaking it.
        keep_order: bool => or(false),
    }
}

impl Section for Jitter {
    const REFUSED: &[(&str, &str)] = &[NO_CORRELATION];

    fn from_scalar(node: &Node, findings: &mut Findings) -> Option<Self> {
        Some(Self { amount: Field::read(node, findings), ..Self::default() })
    }

    fn scalar_schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(Time::schema(generator))
    }
}

section! {
    /// Chosen frames skip the delay, and so overtake.
    pub struct Reorder {
        /// The chance that a frame skips the delay.
        share: Probability => required(),
        /// After a skip, one frame less than this is delayed before the next may skip.
        gap: u64 => within(1, u32::MAX.into()).or(1),
    }
}

impl Section for Reorder {
    const REFUSED: &[(&str, &str)] = &[NO_CORRELATION];

    fn from_scalar(node: &Node, findings: &mut Findings) -> Option<Self> {
        Some(Self { share: Field::read(node, findings), ..Self::default() })
    }

    fn scalar_schema(generator: &mut SchemaGenerator) -> Option<Schema> {
        Some(Probability::schema(generator))
    }
}
