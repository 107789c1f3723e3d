//! What one direction of a link does to frames. These values are already checked.

use std::fmt;
use std::sync::Arc;

use wiretrial_base::{BitRate, Probability, Size, Time};

/// The impairments of one direction, in the order in which a frame meets them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Impairments {
    /// Frames to lose, counted from 1 as they are offered, in rising order.
    pub drop: Arc<[u64]>,
    pub duplicate: Probability,
    pub loss: Option<Loss>,
    pub corrupt: Probability,
    /// Counts Ethernet frames. Zero, which only a trace can give, is a stall.
    pub rate: Option<BitRate>,
    pub delay: Time,
    pub jitter: Option<Jitter>,
    pub reorder: Option<Reorder>,
}

/// A new value for one field of [`Impairments`].
#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Drop(Arc<[u64]>),
    Duplicate(Probability),
    Loss(Option<Loss>),
    Corrupt(Probability),
    Rate(Option<BitRate>),
    Delay(Time),
    Jitter(Option<Jitter>),
    Reorder(Option<Reorder>),
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Drop(frames) => write!(f, "drop {} listed", frames.len()),
            Self::Duplicate(chance) => write!(f, "duplicate {chance}"),
            Self::Loss(None) => f.write_str("no loss"),
            Self::Loss(Some(Loss::Random(chance))) => write!(f, "loss {chance}"),
            Self::Loss(Some(Loss::GilbertElliott { .. })) => f.write_str("loss gilbert-elliott"),
            Self::Loss(Some(Loss::Markov4 { .. })) => f.write_str("loss markov4"),
            Self::Corrupt(chance) => write!(f, "corrupt {chance}"),
            Self::Rate(None) => f.write_str("no rate limit"),
            Self::Rate(Some(rate)) => write!(f, "rate {rate}"),
            Self::Delay(delay) => write!(f, "delay {delay}"),
            Self::Jitter(None) => f.write_str("no jitter"),
            Self::Jitter(Some(jitter)) => write!(f, "jitter {}", jitter.amount),
            Self::Reorder(None) => f.write_str("no reordering"),
            Self::Reorder(Some(reorder)) => write!(f, "reorder {}", reorder.share),
        }
    }
}

impl Impairments {
    pub fn apply(&mut self, setting: Setting) {
        match setting {
            Setting::Drop(frames) => self.drop = frames,
            Setting::Duplicate(chance) => self.duplicate = chance,
            Setting::Loss(loss) => self.loss = loss,
            Setting::Corrupt(chance) => self.corrupt = chance,
            Setting::Rate(rate) => self.rate = rate,
            Setting::Delay(delay) => self.delay = delay,
            Setting::Jitter(jitter) => self.jitter = jitter,
            Setting::Reorder(reorder) => self.reorder = reorder,
        }
    }

    /// The settings that turn these impairments into `target`.
    pub fn changes_to(&self, target: &Self) -> Vec<Setting> {
        let pairs = self.settings().into_iter().zip(target.settings());
        pairs.filter(|(old, new)| old != new).map(|(_, new)| new).collect()
    }

    pub(crate) fn settings(&self) -> [Setting; 8] {
        [
            Setting::Drop(self.drop.clone()),
            Setting::Duplicate(self.duplicate),
            Setting::Loss(self.loss),
            Setting::Corrupt(self.corrupt),
            Setting::Rate(self.rate),
            Setting::Delay(self.delay),
            Setting::Jitter(self.jitter.clone()),
            Setting::Reorder(self.reorder),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Random(Probability),
    /// `p` moves good to bad and `r` bad to good; the state before the move decides the loss.
    GilbertElliott {
        p: Probability,
        r: Probability,
        loss_bad: Probability,
        loss_good: Probability,
    },
    /// `pXY` moves state X to Y; a frame whose move ends in 3 or 4 is lost.
    Markov4 {
        p13: Probability,
        p31: Probability,
        p32: Probability,
        p23: Probability,
        p14: Probability,
    },
}

/// Each frame is delayed by `amount` × a draw from `shape`, on top of the fixed delay.
#[derive(Clone, Debug, PartialEq)]
pub struct Jitter {
    pub amount: Time,
    pub shape: JitterShape,
    /// A frame never leaves before the one ahead of it.
    pub keep_order: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JitterShape {
    Uniform,
    Normal,
    Pareto,
    ParetoNormal,
    /// Equally likely values.
    Table(Arc<[f64]>),
}

/// Chosen frames skip the delay. After a skip, `gap` − 1 frames are never chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reorder {
    pub share: Probability,
    pub gap: u64,
}

/// The buffer in which frames wait for the rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueSettings {
    pub discipline: Discipline,
    pub limit: QueueLimit,
}

impl Default for QueueSettings {
    fn default() -> Self {
        Self { discipline: Discipline::Fifo, limit: QueueLimit::Frames(1000) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueLimit {
    Frames(u32),
    Bytes(Size),
    /// What the link sends in this time, at its latest rate above zero or a trace's mean rate.
    SendingTime(Time),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discipline {
    Fifo,
    Codel { target: Time, interval: Time, ecn: bool },
    FqCodel { target: Time, interval: Time, ecn: bool, flows: u32, quantum: u32 },
    Pie { target: Time, t_update: Time, ecn: bool },
}

impl Discipline {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Fifo => "fifo",
            Self::Codel { .. } => "codel",
            Self::FqCodel { .. } => "fq-codel",
            Self::Pie { .. } => "pie",
        }
    }
}
