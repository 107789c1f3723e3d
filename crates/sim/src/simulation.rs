//! Tasks, their nodes' stacks and the network, under one clock.
//!
//! In each instant the network goes first, then the stacks' timers, and then the tasks, until none
//! of them has more to do. Only then does the clock jump to the next deadline.

use std::cell::RefCell;
use std::rc::Rc;

use wiretrial_base::{Diagnostic, Time};
use wiretrial_network::{
    Cargo, Complaint, DirectionId, Findings, Handover, NoObserver, NodeId, Observer, Obstacle,
    Setup, TcpBuffers, Topology, World,
};

use crate::executor::{Executor, Task};
use crate::node::Node;
use crate::packet::{Carried, IpPacket};
use crate::stack::{Ip, Paths, Stacks};
use crate::stall::{SpinWatch, stuck};

/// How many steps [`Simulation::advance`] takes before it returns.
const STEPS_AT_ONCE: usize = 4096;

/// A network whose nodes run tasks. Dropping it drops them.
pub struct Simulation<'a> {
    topology: &'a Topology,
    world: World<'a, Carried>,
    executor: Tasks,
    stacks: Rc<RefCell<Stacks>>,
    /// The network's, when the stacks were last told which links are up.
    route_epoch: Option<u32>,
    spin_watch: SpinWatch,
}

struct Tasks(Rc<Executor>);

impl Drop for Tasks {
    fn drop(&mut self) {
        self.0.cancel_all();
    }
}

impl<'a> Simulation<'a> {
    pub fn new(setup: Setup<'a>, buffers: TcpBuffers) -> Self {
        let topology = setup.topology;
        Self {
            topology,
            world: World::new(Setup { driver_sends: true, ..setup }),
            executor: Tasks(Rc::default()),
            stacks: Rc::new(RefCell::new(Stacks::new(Paths::new(topology.clone()), buffers))),
            route_epoch: None,
            spin_watch: SpinWatch::default(),
        }
    }

    pub fn node(&self, id: NodeId) -> Node {
        Node { id, executor: self.executor.0.clone(), stacks: self.stacks.clone() }
    }

    pub fn now(&self) -> Time {
        self.executor.0.now()
    }

    /// Starts work that belongs to no one node.
    pub fn spawn<F: Future + 'static>(&self, work: F) -> Task<F::Output> {
        self.executor.0.spawn((std::any::type_name::<F>(), None), work)
    }

    /// Runs until `work` is done, however long that takes.
    ///
    /// Fails with `sim.spinning` or `sim.stuck` if it never will be.
    pub fn block_on<F: Future + 'static>(&mut self, work: F) -> Result<F::Output, Diagnostic> {
        let task = self.spawn(work);
        loop {
            self.advance(Time::NEVER, &mut NoObserver, |_| task.is_finished())?;
            if let Some(outcome) = task.take_outcome() {
                return Ok(outcome);
            }
        }
    }

    /// Runs until the instant `end` is over or `is_done`, and says whether either came true. It
    /// returns after a bounded amount of work, so that the caller can report progress or stop.
    ///
    /// Fails with `sim.spinning`, or with `sim.stuck` if `end` is never and no task can wake.
    pub fn advance(
        &mut self,
        end: Time,
        observer: &mut dyn Observer,
        mut is_done: impl FnMut(&Self) -> bool,
    ) -> Result<bool, Diagnostic> {
        self.move_to(self.now(), observer);
        for _ in 0..STEPS_AT_ONCE {
            let executor = &self.executor.0;
            if executor.has_woken() {
                self.spin_watch.run_round(executor, self.topology)?;
                self.send_all();
            }
            let now = self.now();
            let own = self.executor.0.poll_timeout().min(self.stacks.borrow().poll_timeout());
            let next =
                if self.executor.0.has_woken() { now } else { own.min(self.world.poll_timeout()) };
            if is_done(self) || (now >= end && next > now) {
                return Ok(true);
            }
            let is_over =
                next == Time::NEVER || (own == Time::NEVER && next > now && self.is_quiet());
            if end == Time::NEVER && is_over {
                return Err(stuck(now, &self.executor.0.task_names(), self.topology));
            }
            if !self.move_to(next.min(end).max(now), observer) {
                break;
            }
        }
        Ok(false)
    }

    /// Whether no frame is on any link, and no generated flow has more to send.
    pub fn is_quiet(&self) -> bool {
        self.world.is_idle() && self.world.is_empty()
    }

    /// How many frames were lately on the links.
    pub fn held_frames(&self) -> u64 {
        self.world.held_frames()
    }

    /// For live steps and counters. Time moves only through [`Self::advance`].
    pub fn world(&mut self) -> &mut World<'a, impl Cargo + use<>> {
        &mut self.world
    }

    /// No generated flow sends any more.
    pub fn stop_sending(&mut self) {
        self.world.stop_sending(self.now());
    }

    /// Ends the run. Frames that are still on a link are lost.
    pub fn finish(self, observer: &mut dyn Observer) -> Findings {
        let now = self.now();
        self.world.finish(now, observer)
    }

    /// Does all that is due at `now` but for the tasks' turns. Says whether the network did its
    /// part without a pause, which it makes after much work.
    #[inline]
    fn move_to(&mut self, now: Time, observer: &mut dyn Observer) -> bool {
        let mut was_brief = true;
        while !self.world.advance(now + Time(1), observer) {
            was_brief = false;
        }
        self.executor.0.advance(now);
        let stacks = &mut *self.stacks.borrow_mut();
        let network = self.world.network();
        if self.route_epoch.replace(network.route_epoch()) != Some(network.route_epoch()) {
            stacks.ip.paths.is_up = network.directions().step_by(2).map(|it| it.is_up()).collect();
        }
        while let Some(Handover { node, packet, obstacle, .. }) = self.world.poll_handover() {
            let Carried::Sent(packet) = packet else { continue };
            let ip = &mut stacks.ip;
            match obstacle {
                None => stacks.handle_packet(now, packet),
                Some(Obstacle::NoRoute) => ip.complain(now, node, packet, Complaint::NoRoute),
                Some(Obstacle::Expired) => ip.complain(now, node, packet, Complaint::Expired),
                Some(Obstacle::TooBig(via)) => put_on_link(&mut self.world, now, via, packet, ip),
            }
        }
        stacks.handle_timeout(now);
        send_all(&mut self.world, now, &mut stacks.ip);
        was_brief
    }

    fn send_all(&mut self) {
        let now = self.now();
        send_all(&mut self.world, now, &mut self.stacks.borrow_mut().ip);
    }
}

#[inline]
fn send_all(world: &mut World<Carried>, now: Time, ip: &mut Ip) {
    while let Some(packet) = ip.outbox.pop_front() {
        let node = packet.envelope.from;
        match world.exit(node, packet.envelope.owner, packet.envelope.flow) {
            Some(via) => put_on_link(world, now, via, packet, ip),
            None => ip.complain(now, node, packet, Complaint::NoRoute),
        }
    }
}

/// The link also gets a packet that is too big for it, and so counts its loss.
#[inline]
fn put_on_link(
    world: &mut World<Carried>,
    now: Time,
    via: DirectionId,
    packet: Box<IpPacket>,
    ip: &mut Ip,
) {
    let mtu = ip.paths.topology.link(via.link()).mtu;
    if packet.length > mtu.into() {
        let node = ip.paths.topology.near_end(via);
        ip.complain(now, node, packet.clone(), Complaint::TooBig { mtu });
    }
    world.network().send(now, via, Carried::Sent(packet));
}
