//! Every direction of a topology under one schedule, with routers forwarding between them.
//!
//! Nothing follows from an arrival at a *passive* node, one that only takes note of it. So the
//! direction into such a node has no place in the schedule: it gives up its due frames whenever
//! it is touched anyway. That saves a flow the wake-up of its last hop.

use wiretrial_base::{Seed, Time, hash_name, mix};

use crate::deadlines::Deadlines;
use crate::forwarding::Forwarding;
use crate::{Action, Direction, DirectionId, DropCause, NodeId, Packet, Role, Step, Topology};

/// The driver sends, sets timers and applies steps, and in between calls [`poll`](Self::poll).
/// Its times never decrease.
pub struct Network<'a, P> {
    lanes: Vec<Lane<P>>,
    forwarding: Forwarding<'a>,
    /// Rises whenever routes may have changed.
    route_epoch: u32,
    /// The driver's timers, then the directions in `scheduled`.
    deadlines: Deadlines,
    timers: usize,
    scheduled: Vec<DirectionId>,
    passive: Vec<DirectionId>,
    /// What reached passive nodes, and when; in order for each node.
    noted: Vec<(Time, P)>,
}

// Not aligned to cache lines: that rounds it to a power of two, and a thousand lanes then crowd
// into the same few sets of the cache.
#[repr(C)]
struct Lane<P> {
    /// The deadline that the schedule has for it.
    due: Time,
    /// Absent if the far end is passive.
    slot: Option<u32>,
    far_end: NodeId,
    far_end_forwards: bool,
    direction: Direction<P>,
}

#[derive(Debug)]
pub enum Happening<P> {
    /// The driver's timer of this number is due. It stays due until it is set again.
    Timer(usize),
    /// A frame reached its destination.
    Arrived(P),
    /// This node could not pass a frame on.
    Stuck(NodeId, P, Obstacle),
    /// A frame was forwarded or lost, or a direction woke early.
    Nothing,
}

/// What a router would tell the sender of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoRoute,
    Expired,
    /// It exceeds the MTU of this direction. Unlike the others this is not counted as a drop
    /// yet: the driver sends fragments in its place, or else the frame, which is then dropped.
    TooBig(DirectionId),
}

impl<'a, P: Packet> Network<'a, P> {
    /// The driver gets a timer for each of `timer_names`. `is_urgent` says where it must hear of
    /// an arrival on time. The other hosts are passive, if they have one link: over two, their
    /// arrivals would be noted out of order.
    pub fn new<'n>(
        topology: &'a Topology,
        seed: Seed,
        timer_names: impl Iterator<Item = &'n str>,
        is_urgent: impl Fn(DirectionId) -> bool,
    ) -> Self {
        let mut salts: Vec<_> = timer_names.map(|name| mix(hash_name(name))).collect();
        let (timers, mut scheduled) = (salts.len(), Vec::new());
        let lane = |id: DirectionId| {
            let (link, side, far_end) = (topology.link(id.link()), id.side(), topology.far_end(id));
            let far_end_forwards = topology.node(far_end).role == Role::Router;
            let slot = (far_end_forwards || topology.exits(far_end).len() > 1 || is_urgent(id))
                .then(|| {
                    scheduled.push(id);
                    salts.push(mix(hash_name(&link.name) ^ (1 + side as u64)));
                    salts.len() as u32 - 1
                });
            let seed = seed.within(&["link", &link.name, side.name()]);
            let direction = Direction::new(
                &link.impairments[side.index()],
                link.queues[side.index()].unwrap_or_default(),
                link.mtu,
                seed,
            );
            Lane { due: Time::NEVER, slot, far_end, far_end_forwards, direction }
        };
        let lanes: Vec<_> = topology.direction_ids().map(lane).collect();
        let passive =
            topology.direction_ids().filter(|id| lanes[id.index()].slot.is_none()).collect();
        Self {
            lanes,
            forwarding: Forwarding::new(topology),
            route_epoch: 0,
            deadlines: Deadlines::new(salts),
            timers,
            scheduled,
            passive,
            noted: Vec::new(),
        }
    }

    /// The direction that `node` sends a flow's packets for `to` into, and its MTU. The answer
    /// holds as long as [`Self::route_epoch`] stays the same.
    pub fn route(&mut self, node: NodeId, to: NodeId, flow: u32) -> Option<(DirectionId, u16)> {
        let via = self.next_hop(node, to, flow)?;
        Some((via, self.lanes[via.index()].direction.mtu()))
    }

    #[inline]
    pub fn route_epoch(&self) -> u32 {
        self.route_epoch
    }

    #[inline(always)]
    pub fn send(&mut self, now: Time, via: DirectionId, packet: P) {
        let lane = &mut self.lanes[via.index()];
        if lane.slot.is_none() {
            lane.note_arrivals(now, &mut self.noted);
        }
        lane.direction.handle_packet(now, packet);
        lane.reschedule(&mut self.deadlines);
    }

    /// [`Time::NEVER`] turns the timer off.
    #[inline]
    pub fn set_timer(&mut self, timer: usize, at: Time) {
        self.deadlines.set(timer, at);
    }

    pub fn apply(&mut self, step: &Step) {
        for id in step.directions() {
            self.direction(step.at, id).handle_action(step.at, &step.action);
            self.lanes[id.index()].reschedule(&mut self.deadlines);
        }
        if matches!(step.action, Action::Down | Action::Up) {
            self.forwarding.forget();
            self.route_epoch += 1;
        }
    }

    /// When [`poll`](Self::poll) next has something to do.
    #[inline]
    pub fn poll_timeout(&self) -> Time {
        self.deadlines.earliest().0
    }

    /// Does the one thing that is due at [`poll_timeout`](Self::poll_timeout), which must not be
    /// never. `tap` is shown each frame that reaches the end of a link.
    #[inline(always)]
    pub fn poll(&mut self, tap: impl FnOnce(DirectionId, &P)) -> Happening<P> {
        let (now, slot) = self.deadlines.earliest();
        let Some(position) = slot.checked_sub(self.timers) else { return Happening::Timer(slot) };
        let id = self.scheduled[position];
        let lane = &mut self.lanes[id.index()];
        let delivery = lane.direction.poll_delivery(now);
        lane.reschedule(&mut self.deadlines);
        let Some(packet) = delivery else { return Happening::Nothing };
        tap(id, &packet);
        if packet.destination() == lane.far_end {
            return Happening::Arrived(packet);
        }
        self.forward(now, id, packet)
    }

    /// Fills the empty `arrivals` with what reached passive nodes before `end`, with the times. Gives the time
    /// of the last thing that happened on the way to them.
    pub fn take_noted(&mut self, end: Time, arrivals: &mut Vec<(Time, P)>) -> Time {
        let last = self
            .passive
            .iter()
            .map(|id| self.lanes[id.index()].note_arrivals(end, &mut self.noted))
            .max();
        std::mem::swap(arrivals, &mut self.noted);
        last.unwrap_or_default()
    }

    /// The direction as it is just before `now`, for its counters and its queue.
    pub fn direction(&mut self, now: Time, id: DirectionId) -> &mut Direction<P> {
        let lane = &mut self.lanes[id.index()];
        if lane.slot.is_none() {
            lane.note_arrivals(now, &mut self.noted);
        }
        &mut lane.direction
    }

    /// The direction as it was last left, since catching up could deliver frames out of turn.
    pub(crate) fn untouched(&mut self, id: DirectionId) -> &mut Direction<P> {
        &mut self.lanes[id.index()].direction
    }

    pub fn directions(&self) -> impl Iterator<Item = &Direction<P>> {
        self.lanes.iter().map(|lane| &lane.direction)
    }

    #[inline]
    fn next_hop(&mut self, node: NodeId, to: NodeId, flow: u32) -> Option<DirectionId> {
        let lanes = &self.lanes;
        self.forwarding.next_hop(node, to, flow, |link| lanes[2 * link.index()].direction.is_up())
    }

    #[inline(always)]
    fn forward(&mut self, now: Time, came_by: DirectionId, mut packet: P) -> Happening<P> {
        let Lane { far_end, far_end_forwards, .. } = self.lanes[came_by.index()];
        let via = if far_end_forwards {
            self.next_hop(far_end, packet.destination(), packet.flow())
        } else {
            None
        };
        let (cause, obstacle) = match via {
            None => (DropCause::NoRoute, Obstacle::NoRoute),
            Some(_) if !packet.spend_hop() => (DropCause::Ttl, Obstacle::Expired),
            Some(via) if packet.ip_length() > self.lanes[via.index()].direction.mtu().into() => {
                return Happening::Stuck(far_end, packet, Obstacle::TooBig(via));
            }
            Some(via) => {
                self.send(now, via, packet);
                return Happening::Nothing;
            }
        };
        self.lanes[came_by.index()].direction.revoke_delivery(&packet, cause);
        Happening::Stuck(far_end, packet, obstacle)
    }
}

impl<P: Packet> Lane<P> {
    #[inline(always)]
    fn reschedule(&mut self, deadlines: &mut Deadlines) {
        let Some(slot) = self.slot else { return };
        let due = self.direction.poll_timeout();
        if due != self.due {
            self.due = due;
            deadlines.set(slot as usize, due);
        }
    }

    /// Delivers what is due before `end`, and gives the last time at which anything was.
    #[inline(always)]
    fn note_arrivals(&mut self, end: Time, noted: &mut Vec<(Time, P)>) -> Time {
        let mut last = Time::ZERO;
        while self.direction.poll_timeout() < end {
            last = self.direction.poll_timeout();
            match self.direction.poll_delivery(last) {
                Some(packet) if packet.destination() == self.far_end => noted.push((last, packet)),
                Some(packet) => self.direction.revoke_delivery(&packet, DropCause::NoRoute),
                None => {}
            }
        }
        last
    }
}
