//! Where frames wait for a link's rate.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::Value as Json;
use wiretrial_base::{Dimension, Quantity, Size, Time, quoted};

use crate::findings::Findings;
use crate::section::{Section, Written, choice, scalar_text, section};
use crate::tree::Node;

choice! {
    /// How a queue chooses the frames to drop.
    pub enum Discipline {
        Fifo = "fifo",
        Codel = "codel",
        FqCodel = "fq-codel",
        Pie = "pie",
    }
}

use Discipline::{Codel, FqCodel, Pie};

const LONGEST: Time = Time::from_secs(10);

section! {
    /// The buffer ahead of a direction's rate.
    pub struct Queue by discipline {
        /// `fifo` drops at the tail; the others are those of RFC 8289, RFC 8290 and RFC 8033.
        discipline: Discipline => or(Discipline::Fifo),
        /// What may wait: frames (`100p`), sending time (`50ms`) or, in a `fifo`, bytes (`64kb`).
        limit: Limit => or(Limit::Frames(1000)).or_for(&[FqCodel], Limit::Frames(10_240)),
        /// The wait that the queue aims at.
        target: Time => only(&[Codel, FqCodel, Pie]).positive_up_to(LONGEST)
            .or(Time::from_millis(5)).or_for(&[Pie], Time::from_millis(15)),
        /// How long the wait may stay above the target before frames are dropped.
        interval: Time => only(&[Codel, FqCodel]).positive_up_to(LONGEST)
            .or(Time::from_millis(100)),
        /// How often the chance of a drop is updated.
        t_update: Time => only(&[Pie]).positive_up_to(LONGEST).or(Time::from_millis(15)),
        /// Whether ECN-capable packets are marked instead of dropped.
        ecn: bool => only(&[Codel, FqCodel, Pie]).or(false).or_for(&[FqCodel], true),
        /// How many queues the flows are hashed into.
        flows: u64 => only(&[FqCodel]).within(1, 65_536).or(1024),
        /// What a flow may send in one round; if absent, the link's MTU.
        quantum: Size => only(&[FqCodel]).positive_up_to(Size(1 << 20)),
    }
}

impl Section for Queue {
    const COUNTS_WHEN_EMPTY: bool = true;
}

/// How much may wait in a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Frames(u64),
    Bytes(Size),
    /// What the link sends in this time.
    SendingTime(Time),
}

impl Written for Limit {
    fn read(node: &Node, findings: &mut Findings) -> Option<Self> {
        const FORMS: &str = "frames such as `100p`, a size such as `64kb` or a time such as `50ms`";
        let text = scalar_text(node, FORMS, findings)?;
        let frames = text.trim().strip_suffix(['p', 'P']).map(|count| count.trim_end().parse());
        match (frames, Quantity::dimension_of(text)) {
            (Some(Ok(frames)), _) => Some(Self::Frames(frames)),
            (_, Some(Dimension::Size)) => Size::read(node, findings).map(Self::Bytes),
            (_, Some(Dimension::Duration)) => Time::read(node, findings).map(Self::SendingTime),
            _ => {
                let message = format!("{} is not a queue limit", quoted(text));
                findings
                    .add(Some(node.span), "value.quantity", message)
                    .help(format!("write {FORMS}"));
                None
            }
        }
    }

    fn write(&self) -> Json {
        match self {
            Self::Frames(frames) => format!("{frames}p").into(),
            Self::Bytes(size) => size.write(),
            Self::SendingTime(time) => time.write(),
        }
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": r"^\s*[0-9.]" })
    }
}
