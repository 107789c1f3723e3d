//! Notices when the pump, not the network, is what limits the traffic.

use wiretrial_base::{BitRate, Time};
use wiretrial_network::{DirectionId, Topology};

use super::stage::Stage;

const WINDOW: Time = Time::from_millis(250);
/// The pump is at its limit when it rests for less of a window than this.
const RESTING: f64 = 0.15;
/// A link is the limit when it carries this much of its rate.
const FULL: f64 = 0.9;
/// One window may be a hiccup of the machine, which lateness shows.
const WINDOWS_IN_A_ROW: u32 = 2;

/// The best that the pump did while it was the limit.
#[derive(Clone, Copy, Debug)]
pub struct Saturation {
    pub direction: DirectionId,
    pub reached: BitRate,
    /// The rate that the traffic was promised; absent on links without one.
    pub promised: Option<BitRate>,
}

#[derive(Default)]
pub(super) struct Strain {
    window_start: Time,
    rested: Time,
    /// By direction, as the window began.
    delivered_bytes: Vec<u64>,
    in_a_row: u32,
    pub saturation: Option<Saturation>,
}

impl Strain {
    pub(super) fn rest(&mut self, time: Time) {
        self.rested += time;
    }

    /// Says whether a window ended. `now` is on the pump's clock.
    pub(super) fn review(&mut self, now: Time, topology: &Topology, stage: &mut Stage) -> bool {
        let length = now - self.window_start;
        if length < WINDOW {
            return false;
        }
        let resting = std::mem::take(&mut self.rested).as_secs_f64() / length.as_secs_f64();
        self.window_start = now;
        self.delivered_bytes.resize(2 * topology.links().len(), 0);
        let load = |(id, before): (DirectionId, &mut u64)| {
            let direction = stage.world.network().direction(stage.now, id);
            let delivered = direction.counters(stage.now).delivered_bytes;
            let bytes = delivered.saturating_sub(std::mem::replace(before, delivered));
            Saturation {
                direction: id,
                reached: BitRate((bytes as f64 * 8.0 / length.as_secs_f64()) as u64),
                promised: direction.rate(),
            }
        };
        let loads: Vec<_> =
            topology.direction_ids().zip(&mut self.delivered_bytes).map(load).collect();
        let limit = held_back(&loads).filter(|_| resting < RESTING);
        self.in_a_row = if limit.is_some() { self.in_a_row + 1 } else { 0 };
        if self.in_a_row >= WINDOWS_IN_A_ROW {
            self.saturation = self
                .saturation
                .into_iter()
                .chain(limit)
                .max_by_key(|it| (it.promised.is_some(), it.reached));
        }
        true
    }
}

/// The slowest of the directions that carry the bulk of the traffic, unless one of them is full.
fn held_back(loads: &[Saturation]) -> Option<Saturation> {
    let most = loads.iter().map(|load| load.reached).max().filter(|most| most.0 > 0)?;
    let busy = || loads.iter().filter(|load| load.reached.0 >= most.0 / 2);
    let is_full = |load: &Saturation| {
        load.promised.is_some_and(|rate| load.reached.0 as f64 >= FULL * rate.0 as f64)
    };
    busy()
        .min_by_key(|load| load.promised.unwrap_or(BitRate(u64::MAX)))
        .copied()
        .filter(|_| !busy().any(is_full))
}
