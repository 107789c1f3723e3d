//! One world on the pump's clock, and the part of IP that real frames need around it: finding
//! their destination, fragmenting them, and answering for the nodes that have no kernel.

use std::collections::VecDeque;
use std::net::IpAddr;

use wiretrial_base::Time;
use wiretrial_network::{
    Complaint, DirectionId, Family, Findings, Handover, NodeId, Observer, Obstacle, Owner, Packet,
    Setup, Topology, World,
};

use super::Wiring;
use super::cargo::{Carried, Holdings, RealFrame};
use super::headers::RawFrame;
use super::icmp;

/// A frame for a node's kernel, and when it is due there on the pump's clock.
pub(super) type Delivery = (Time, Box<RealFrame>);

pub(super) struct Stage<'a> {
    pub world: World<'a, Carried>,
    /// The pump's time at which the world's is zero.
    pub zero: Time,
    /// The world's time, up to which everything is done.
    pub now: Time,
    topology: &'a Topology,
    wiring: &'a Wiring,
    holdings: Holdings,
}

impl<'a> Stage<'a> {
    pub(super) fn new(setup: Setup<'a>, wiring: &'a Wiring, holdings: Holdings) -> Self {
        Self {
            topology: setup.topology,
            world: World::new(setup),
            zero: Time::ZERO,
            now: Time::ZERO,
            wiring,
            holdings,
        }
    }

    /// Does all that is due by the pump's time `to`.
    pub(super) fn advance(
        &mut self,
        to: Time,
        observer: &mut dyn Observer,
        deliveries: &mut VecDeque<Delivery>,
    ) {
        let to = self.now.max(to - self.zero);
        loop {
            // A real frame may call for an answer, which must leave at that frame's time.
            let next = if self.holdings.bytes() > 0 { self.world.poll_timeout() } else { to };
            self.now = next.clamp(self.now, to);
            while !self.world.advance(self.now + Time(1), observer) {}
            self.hand_over(deliveries);
            if self.now == to && self.world.poll_timeout() > to {
                return;
            }
        }
    }

    fn hand_over(&mut self, deliveries: &mut VecDeque<Delivery>) {
        while let Some(Handover { at, node, packet, obstacle }) = self.world.poll_handover() {
            let Carried::Real(frame) = packet else { continue };
            match obstacle {
                None if self.wiring.has_kernel(node) => {
                    // Datagrams that are due together cost their receiver's kernel less as one.
                    let last = deliveries.back_mut().filter(|_| self.wiring.joins_datagrams);
                    if !last.is_some_and(|(_, last)| last.absorb(&frame)) {
                        deliveries.push_back((self.zero + at, frame));
                    }
                }
                None => self.reply(node, icmp::answer(&frame.raw), deliveries),
                Some(Obstacle::NoRoute) => {
                    self.complain(node, &frame.raw, Complaint::NoRoute, deliveries)
                }
                Some(Obstacle::Expired) => {
                    self.complain(node, &frame.raw, Complaint::Expired, deliveries)
                }
                Some(Obstacle::TooBig(via)) => self.put_on_link(via, frame, deliveries),
            }
        }
    }

    /// When it next has something to do, on the pump's clock.
    pub(super) fn poll_timeout(&self) -> Time {
        self.zero + self.world.poll_timeout()
    }

    /// Sends a frame from `node`, at the time that was last advanced to.
    pub(super) fn send(
        &mut self,
        node: NodeId,
        raw: RawFrame,
        deliveries: &mut VecDeque<Delivery>,
    ) {
        let address = raw.addresses()[1];
        let far = self.wiring.far_loopback.filter(|_| address.is_loopback());
        let Some(owner) = self.topology.owner(address).or(far.map(Owner::Node)) else {
            return self.complain(node, &raw, Complaint::NoSuchHost, deliveries);
        };
        let destination = self.topology.node_of(owner);
        let frame = RealFrame::new(raw, destination, self.now, &self.holdings);
        if destination == node {
            return deliveries
                .extend(self.wiring.has_kernel(node).then_some((self.zero + self.now, frame)));
        }
        match self.world.exit(node, owner, frame.flow) {
            Some(via) => self.put_on_link(via, frame, deliveries),
            None => self.complain(node, &frame.raw, Complaint::NoRoute, deliveries),
        }
    }

    /// Whether a link holds a generated frame, or a real one that was sent before `time`.
    pub(super) fn holds_older_than(&mut self, time: Time) -> bool {
        let mut found = false;
        for direction in self.world.network().directions() {
            direction.visit(&mut |packet| {
                found |= !matches!(packet, Carried::Real(real) if real.sent_at >= time)
            });
        }
        found
    }

    pub(super) fn finish(self, observer: &mut dyn Observer) -> Findings {
        self.world.finish(self.now, observer)
    }

    fn put_on_link(
        &mut self,
        via: DirectionId,
        frame: Box<RealFrame>,
        deliveries: &mut VecDeque<Delivery>,
    ) {
        let mtu = self.topology.link(via.link()).mtu;
        let packet = Carried::Real(frame);
        if packet.ip_length() <= mtu.into() {
            return self.world.network().send(self.now, via, packet);
        }
        for (index, part) in packet.split().enumerate() {
            match &part {
                Carried::Real(real) if part.ip_length() > mtu.into() && real.raw.may_fragment() => {
                    for fragment in real.raw.clone().fragments(mtu) {
                        self.world.network().send(self.now, via, real.part(fragment));
                    }
                    continue;
                }
                Carried::Real(real) if index == 0 => self.complain(
                    self.topology.near_end(via),
                    &real.raw,
                    Complaint::TooBig { mtu },
                    deliveries,
                ),
                _ => {}
            }
            self.world.network().send(self.now, via, part);
        }
    }

    fn complain(
        &mut self,
        node: NodeId,
        about: &RawFrame,
        complaint: Complaint,
        deliveries: &mut VecDeque<Delivery>,
    ) {
        let error =
            icmp::error(self.speaking_address(node, about.addresses()[0]), about, complaint);
        self.reply(node, error, deliveries);
    }

    fn reply(
        &mut self,
        node: NodeId,
        answer: Option<RawFrame>,
        deliveries: &mut VecDeque<Delivery>,
    ) {
        if let Some(answer) = answer {
            self.send(node, answer, deliveries);
        }
    }

    /// The address from which `node` tells `sender` something. A kernel discards what comes from
    /// outside with its own address, so to itself a node speaks as its neighbour.
    fn speaking_address(&self, node: NodeId, sender: IpAddr) -> IpAddr {
        let is_own =
            self.topology.owner(sender).is_some_and(|it| self.topology.node_of(it) == node);
        let neighbour = self.topology.exits(node).first().filter(|_| is_own);
        neighbour.map_or(node.address(Family::of(sender)), |exit| {
            exit.opposite().address(Family::of(sender))
        })
    }
}
