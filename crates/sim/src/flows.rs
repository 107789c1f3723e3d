//! A run of generated flows alone. With no task and no stack, the network needs no driver between
//! one deadline and the next.

use std::ops::ControlFlow;

use wiretrial_base::Time;
use wiretrial_network::{Findings, Observer, Setup, World};

use crate::{FRAME_LIMIT, SETTLE_LIMIT};

pub struct Simulated {
    pub findings: Findings,
    /// How long the run went on after the senders had stopped.
    pub settled_for: Time,
    /// When the phase ended, if that was because nothing was left to do.
    pub ended_early_at: Option<Time>,
    pub interrupted_at: Option<Time>,
    /// When it reached [`FRAME_LIMIT`].
    pub overfull_at: Option<Time>,
}

/// Runs the measured phase, then settles: for `settle`, or until the links are empty.
///
/// `watch` is told the time now and then. If it breaks, the senders stop and the run settles.
pub fn simulate(
    setup: Setup,
    settle: Option<Time>,
    observer: &mut dyn Observer,
    watch: &mut dyn FnMut(Time) -> ControlFlow<()>,
) -> Simulated {
    let mut phase_end = setup.duration;
    let (mut interrupted_at, mut overfull_at) = (None, None);
    let mut world: World = World::new(setup);
    while !world.advance(phase_end + Time(1), observer) {
        interrupted_at = watch(world.now()).is_break().then(|| world.now());
        overfull_at = (world.held_frames() > FRAME_LIMIT).then(|| world.now());
        if let Some(now) = interrupted_at.or(overfull_at) {
            world.stop_sending(now);
            phase_end = now;
            break;
        }
    }

    let limit = (phase_end + settle.unwrap_or(SETTLE_LIMIT)).min(Time::NEVER - Time(1));
    while !world.is_empty() && !world.advance(limit + Time(1), observer) {}
    let end = if settle.is_none() && world.is_empty() { world.now().max(phase_end) } else { limit };
    Simulated {
        findings: world.finish(end, observer),
        settled_for: end - phase_end,
        ended_early_at: None,
        interrupted_at,
        overfull_at,
    }
}
