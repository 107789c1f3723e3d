//! The link in virtual time.

use std::cell::Cell;
use std::rc::Rc;

use wiretrial_base::Time;
use wiretrial_format::Plan;
use wiretrial_host::{Host, Tunnel};
use wiretrial_network::{Findings, Observer, Reach, Setup};
use wiretrial_sim::Simulation;

use super::{ENDS, Performance, Performed, perform, span};
use crate::Error;

pub(super) fn run(
    plan: &Plan,
    setup: Setup,
    observer: &mut dyn Observer,
    performance: Performance,
) -> Result<(Option<Performed>, Findings), Error> {
    let buffers = Reach::between(&plan.topology, &plan.timeline, &ENDS).tcp_buffers();
    let mut simulation = Simulation::new(setup, buffers);
    let is_empty = Rc::new(Cell::new(true));
    let seen = is_empty.clone();
    let span = span(plan, |node| Host::simulated(simulation.node(node)), move || seen.get());
    let attendant = performance.attendant.clone();
    let task = simulation.spawn(perform(Tunnel::new(span, None), performance));
    loop {
        let is_done = |simulation: &Simulation| {
            is_empty.set(simulation.is_quiet());
            task.is_finished()
        };
        simulation.advance(Time::NEVER, observer, is_done)?;
        if let Some(performed) = task.take_outcome() {
            return Ok((performed?, simulation.finish(observer)));
        }
        attendant.glance();
    }
}
