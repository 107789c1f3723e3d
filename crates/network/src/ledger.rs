//! What became of a direction's frames: always their counts, and each one's fate if it is watched.

use wiretrial_base::Time;

use crate::queue::Waiting;
use crate::stage::DelayLine;
use crate::{Counters, DropCause, Packet};

#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Ledger<P> {
    watch: Option<Box<Watch<P>>>,
    pub counters: Counters,
}

#[derive(Clone, Debug)]
struct Watch<P> {
    /// Moves in step with the direction's own line, whose frames therefore carry no ticket.
    line: DelayLine<Ticket>,
    passages: Vec<Passage<P>>,
}

/// When a packet entered the direction, and the low bits of its last frame's number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket(Time, u32);

/// One packet's way through a watched direction.
#[derive(Clone, Debug)]
pub(crate) struct Passage<P> {
    pub since: Time,
    /// Of its first frame, from 1.
    pub number: u64,
    pub fate: Fate<P>,
}

#[derive(Clone, Debug)]
pub(crate) enum Fate<P> {
    Delivered { frames: u64, delay: Time },
    Lost(DropCause, P),
}

impl<P> Waiting<P> {
    pub(crate) fn ticket(&self) -> Ticket {
        Ticket(self.since, self.number)
    }
}

impl<P: Packet> Ledger<P> {
    pub(crate) fn new() -> Self {
        Self { watch: None, counters: Counters::default() }
    }

    /// Before the first frame.
    pub(crate) fn watch(&mut self) {
        self.watch = Some(Box::new(Watch { line: DelayLine::default(), passages: Vec::new() }));
    }

    pub(crate) fn take_passages(&mut self) -> impl Iterator<Item = Passage<P>> {
        self.watch.iter_mut().flat_map(|watch| watch.passages.drain(..))
    }

    /// Loses the frame that was last offered, at `now`.
    pub(crate) fn refuse(&mut self, now: Time, packet: &P, cause: DropCause) {
        self.counters.count_drops(cause, 1);
        self.note_loss(Ticket(now, self.counters.sent as u32), packet, cause);
    }

    #[inline]
    pub(crate) fn lose(&mut self, frame: &Waiting<P>, cause: DropCause) {
        self.counters.count_drops(cause, frame.packet.frames());
        self.note_loss(frame.ticket(), &frame.packet, cause);
    }

    /// Follows the release of a frame into the direction's line.
    #[inline(always)]
    pub(crate) fn enter_line(&mut self, frame: &Waiting<u64>, due: Time) {
        if let Some(watch) = &mut self.watch {
            watch.release(frame.ticket(), due, frame.keep_order);
        }
    }

    /// Counts a packet that the line has just given up, and that is delivered unless `loss`.
    #[inline(always)]
    pub(crate) fn leave_line(&mut self, now: Time, packet: &P, loss: Option<DropCause>) {
        match loss {
            Some(cause) => self.counters.count_drops(cause, packet.frames()),
            None => {
                self.counters.delivered += packet.frames();
                self.counters.delivered_bytes += u64::from(packet.frame_length());
            }
        }
        if self.watch.is_some() {
            self.note_leaving(now, packet.clone(), loss);
        }
    }

    /// Turns the last delivery into a loss.
    #[inline]
    pub(crate) fn revoke_delivery(&mut self, packet: &P, cause: DropCause) {
        self.counters.delivered -= packet.frames();
        self.counters.delivered_bytes -= u64::from(packet.frame_length());
        self.counters.count_drops(cause, packet.frames());
        if let Some(last) = self.watch.as_mut().and_then(|watch| watch.passages.last_mut()) {
            last.fate = Fate::Lost(cause, packet.clone());
        }
    }

    /// Loses all that is in `line`. `staged` is the ticket of the frame that is being sent.
    pub(crate) fn lose_line(
        &mut self,
        line: DelayLine<P>,
        staged: Option<Ticket>,
        cause: DropCause,
    ) {
        self.counters.count_drops(cause, line.items().map(P::frames).sum());
        let Some(watch) = &mut self.watch else { return };
        let mut tickets = std::mem::take(&mut watch.line);
        staged.into_iter().for_each(|ticket| tickets.stage(ticket));
        for (&ticket, packet) in tickets.items().zip(line.items()) {
            self.note_loss(ticket, packet, cause);
        }
    }

    #[cold]
    fn note_leaving(&mut self, now: Time, packet: P, loss: Option<DropCause>) {
        let Some(ticket) = self.watch.as_mut().and_then(|watch| watch.line.pop(now)) else {
            return;
        };
        let frames = packet.frames();
        let delivered = Fate::Delivered { frames, delay: now - ticket.0 };
        self.note(ticket, frames, loss.map_or(delivered, |cause| Fate::Lost(cause, packet)));
    }

    #[inline]
    fn note_loss(&mut self, ticket: Ticket, packet: &P, cause: DropCause) {
        if self.watch.is_some() {
            self.note(ticket, packet.frames(), Fate::Lost(cause, packet.clone()));
        }
    }

    #[cold]
    fn note(&mut self, Ticket(since, low_bits): Ticket, frames: u64, fate: Fate<P>) {
        let offered_since = (self.counters.sent as u32).wrapping_sub(low_bits);
        let number = self.counters.sent - u64::from(offered_since) + 1 - frames;
        if let Some(watch) = &mut self.watch {
            watch.passages.push(Passage { since, number, fate });
        }
    }
}

impl<P> Watch<P> {
    #[cold]
    fn release(&mut self, ticket: Ticket, due: Time, keep_order: bool) {
        self.line.stage(ticket);
        self.line.release(due, keep_order);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use wiretrial_base::{BitRate, Seed};

    use super::*;
    use crate::{
        Action, Direction, Discipline, Impairments, Jitter, JitterShape, Loss, NodeId, QueueLimit,
        QueueSettings, Side,
    };

    /// Knows its own number, and whether it is ruined.
    #[derive(Clone, Debug)]
    struct Numbered(u64, bool);

    impl Packet for Numbered {
        fn ip_length(&self) -> u32 {
            if self.0.is_multiple_of(97) { 2000 } else { 1000 }
        }

        fn flow(&self) -> u32 {
            (self.0 % 3) as u32 * 0x5000_0000
        }

        fn destination(&self) -> NodeId {
            NodeId(1)
        }

        fn spend_hop(&mut self) -> bool {
            true
        }

        fn mark_congestion(&mut self) -> bool {
            false
        }

        fn corrupted(self, _: u32) -> Self {
            Self(self.0, true)
        }

        fn is_ruined(&self) -> bool {
            self.1
        }
    }

    /// Frame n is offered at n ms, faster than the rate.
    #[test]
    fn every_fate_names_its_own_frame() {
        let ms = Time::from_millis;
        let impairments = Impairments {
            drop: [5].into(),
            duplicate: "2%".parse().unwrap(),
            loss: Some(Loss::Random("2%".parse().unwrap())),
            corrupt: "2%".parse().unwrap(),
            rate: Some(BitRate(5_000_000)),
            delay: ms(20),
            jitter: Some(Jitter { amount: ms(10), shape: JitterShape::Uniform, keep_order: false }),
            reorder: None,
        };
        let (target, interval, ecn) = (ms(5), ms(100), false);
        let mut causes = BTreeSet::new();
        for discipline in [
            Discipline::Fifo,
            Discipline::Codel { target, interval, ecn },
            Discipline::FqCodel { target, interval, ecn, flows: 16, quantum: 1514 },
            Discipline::Pie { target, t_update: ms(15), ecn },
        ] {
            let queue = QueueSettings { discipline, limit: QueueLimit::Frames(40) };
            let mut direction = Direction::<Numbered>::new(&impairments, queue, 1500, Seed(1));
            direction.watch();
            let mut deliveries = Vec::new();
            for number in 1..=2000 {
                let now = ms(number);
                while direction.poll_timeout() <= now {
                    let due = direction.poll_timeout();
                    deliveries.extend(direction.poll_delivery(due).map(|it| (it.0, due)));
                }
                match number {
                    500 => direction.handle_action(now, &Action::OutageStart(Side::Forward)),
                    600 => direction.handle_action(now, &Action::OutageEnd(Side::Forward)),
                    1000 => direction.handle_action(now, &Action::Down),
                    1010 => direction.handle_action(now, &Action::Up),
                    _ => {}
                }
                direction.handle_packet(now, Numbered(number, false));
            }
            direction.discard_all(ms(2000), DropCause::Unsettled);

            let (mut told, mut losses) = (Vec::new(), Counters::default());
            for Passage { since, number, fate } in direction.take_passages() {
                assert_eq!(since, ms(number));
                match fate {
                    Fate::Delivered { delay, .. } => told.push((number, since + delay)),
                    Fate::Lost(cause, packet) => {
                        assert_eq!(packet.0, number, "{cause:?}");
                        losses.count_drops(cause, 1);
                        causes.insert(cause.explanation());
                    }
                }
            }
            assert_eq!(told, deliveries);
            let counters = direction.counters(ms(2000));
            for cause in DropCause::ALL {
                assert_eq!(losses.dropped_by(cause), counters.dropped_by(cause), "{cause:?}");
            }
        }
        // Only a router loses frames for want of a route or of time to live.
        assert_eq!(causes.len(), DropCause::ALL.len() - 2);
    }
}
