//! Queues.

use wiretrial_base::{Size, Time};
use wiretrial_network::{Discipline, QueueLimit, QueueSettings};

use crate::document::{self, Limit, Queue};
use crate::findings::Findings;

const MOST_FRAMES: u64 = 1_000_000;
const MOST_BYTES: Size = Size(1 << 30);

pub(super) fn plan(queue: &Queue, mtu: u16, findings: &mut Findings) -> Option<QueueSettings> {
    let limit = limit(queue, findings)?;
    let (target, interval, ecn) =
        (queue.target.copied(), queue.interval.copied(), queue.ecn.copied());
    let discipline = match queue.discipline.get()? {
        document::Discipline::Fifo => Discipline::Fifo,
        document::Discipline::Codel => {
            Discipline::Codel { target: target?, interval: interval?, ecn: ecn? }
        }
        document::Discipline::FqCodel => Discipline::FqCodel {
            target: target?,
            interval: interval?,
            ecn: ecn?,
            flows: queue.flows.copied()? as u32,
            quantum: queue.quantum.optional()?.map_or(mtu.into(), |size| size.0 as u32),
        },
        document::Discipline::Pie => {
            Discipline::Pie { target: target?, t_update: queue.t_update.copied()?, ecn: ecn? }
        }
    };
    Some(QueueSettings { discipline, limit })
}

fn limit(queue: &Queue, findings: &mut Findings) -> Option<QueueLimit> {
    let is_fifo = *queue.discipline.get()? == document::Discipline::Fifo;
    let (message, help) = match queue.limit.copied()? {
        Limit::Frames(frames @ 1..=MOST_FRAMES) => return Some(QueueLimit::Frames(frames as u32)),
        Limit::Bytes(_) if !is_fifo => {
            ("only a `fifo` has a limit in bytes", "write frames, as in `100p`, or a time")
        }
        Limit::Bytes(size) if size > Size(0) && size <= MOST_BYTES => {
            return Some(QueueLimit::Bytes(size));
        }
        Limit::SendingTime(time) if time > Time::ZERO => {
            return Some(QueueLimit::SendingTime(time));
        }
        _ => (
            "`limit` is out of range",
            "write `1p` to `1000000p`, `1b` to `1gib`, or a time above zero",
        ),
    };
    findings.add(queue.limit.span(), "value.range", message).help(help);
    None
}
