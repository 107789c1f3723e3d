//! Every direction of a topology under one schedule, with routers forwarding between them.

use wiretrial_base::{Seed, Time, hash_name, mix};

use crate::deadlines::Deadlines;
use crate::forwarding::Forwarding;
use crate::{Action, Direction, DirectionId, DropCause, NodeId, Packet, Role, Step, Topology};

/// The driver sends, sets timers and applies steps, and in between calls [`poll`](Self::poll).
/// Its times never decrease.
pub struct Network<'a, P> {
    topology: &'a Topology,
    lanes: Vec<Lane<P>>,
    forwarding: Forwarding<'a>,
    /// The directions, then the driver's timers.
    deadlines: Deadlines,
}

struct Lane<P> {
    /// The deadline that the schedule has for it.
    scheduled: Time,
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
    /// A frame was forwarded or lost, or a direction woke early.
    Nothing,
}

impl<'a, P: Packet> Network<'a, P> {
    /// The driver gets a timer for each of `timer_names`.
    pub fn new<'n>(
        topology: &'a Topology,
        seed: Seed,
        timer_names: impl Iterator<Item = &'n str>,
    ) -> Self {
        let lane = |id: DirectionId| {
            let (link, side, far_end) = (topology.link(id.link()), id.side(), topology.far_end(id));
            let seed = seed.within(&["link", &link.name, side.name()]);
            let direction = Direction::new(
                &link.impairments[side.index()],
                link.queues[side.index()].unwrap_or_default(),
                link.mtu,
                seed,
            );
            Lane {
                scheduled: Time::NEVER,
                far_end,
                far_end_forwards: topology.node(far_end).role == Role::Router,
                direction,
            }
        };
        let direction_salts = topology
            .direction_ids()
            .map(|id| hash_name(&topology.link(id.link()).name) ^ (1 + id.side() as u64));
        let salts = direction_salts.chain(timer_names.map(hash_name)).map(mix).collect();
        Self {
            topology,
            lanes: topology.direction_ids().map(lane).collect(),
            forwarding: Forwarding::new(topology),
            deadlines: Deadlines::new(salts),
        }
    }

    /// The direction that `node` sends a flow's packets for `to` into, and its MTU.
    #[inline]
    pub fn route(&mut self, node: NodeId, to: NodeId, flow: u32) -> Option<(DirectionId, u16)> {
        let lanes = &self.lanes;
        let via = self
            .forwarding
            .next_hop(node, to, flow, |link| lanes[2 * link.index()].direction.is_up())?;
        Some((via, lanes[via.index()].direction.mtu()))
    }

    #[inline]
    pub fn send(&mut self, now: Time, via: DirectionId, packet: P) {
        self.lanes[via.index()].direction.handle_packet(now, packet);
        self.reschedule(via);
    }

    /// [`Time::NEVER`] turns the timer off.
    #[inline]
    pub fn set_timer(&mut self, timer: usize, at: Time) {
        self.deadlines.set(self.lanes.len() + timer, at);
    }

    pub fn apply(&mut self, step: &Step) {
        for id in step.directions() {
            self.lanes[id.index()].direction.handle_action(step.at, &step.action);
            self.reschedule(id);
        }
        if matches!(step.action, Action::Down | Action::Up) {
            self.forwarding.forget();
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
        let Some(lane) = self.lanes.get_mut(slot) else {
            return Happening::Timer(slot - self.lanes.len());
        };
        let (id, node) = (DirectionId(slot as u16), lane.far_end);
        let delivery = lane.direction.poll_delivery(now);
        self.reschedule(id);
        let Some(packet) = delivery else { return Happening::Nothing };
        tap(id, &packet);
        if packet.destination() == node {
            return Happening::Arrived(packet);
        }
        self.forward(now, id, packet);
        Happening::Nothing
    }

    /// For its counters and its queue.
    pub fn direction(&mut self, id: DirectionId) -> &mut Direction<P> {
        &mut self.lanes[id.index()].direction
    }

    pub fn directions(&self) -> impl Iterator<Item = &Direction<P>> {
        self.lanes.iter().map(|lane| &lane.direction)
    }

    pub fn topology(&self) -> &'a Topology {
        self.topology
    }

    fn forward(&mut self, now: Time, came_by: DirectionId, mut packet: P) {
        let Lane { far_end, far_end_forwards, .. } = self.lanes[came_by.index()];
        let route = far_end_forwards
            .then(|| self.route(far_end, packet.destination(), packet.flow()))
            .flatten();
        let cause = match route {
            Some((via, _)) if packet.spend_hop() => return self.send(now, via, packet),
            Some(_) => DropCause::Ttl,
            None => DropCause::NoRoute,
        };
        self.direction(came_by).revoke_delivery(&packet, cause);
    }

    #[inline(always)]
    fn reschedule(&mut self, id: DirectionId) {
        let lane = &mut self.lanes[id.index()];
        let due = lane.direction.poll_timeout();
        if due != lane.scheduled {
            lane.scheduled = due;
            self.deadlines.set(id.index(), due);
        }
    }
}
