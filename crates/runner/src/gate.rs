//! Decides how many labs of a set run at once. A lab mostly waits, so many fit on a core: the
//! first runs alone until its use of the processor is known, and one that falls behind among
//! others halves the number. It grows back while labs keep up, since the cause may have been a
//! moment's work of another program.
//!
//! Among others a lab costs up to half as much, since it seldom has to wake an idle core. So the
//! first crowd is measured too, and may then double.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use wiretrial_base::Time;
use wiretrial_record::LabHealth;

use crate::Control;

pub(crate) const MOST_LABS: usize = 128;
/// The share of all cores that labs may use. The rest keeps their wake-ups prompt.
const LOAD: f64 = 0.6;
/// Labs are measured over this, once their last workload has had as long to get going.
const MEASURED: Duration = Duration::from_millis(300);
/// Labs that start apart do not all go through slow start together.
const SPACING: Duration = Duration::from_millis(10);
/// A lab whose deliveries are later than this, one time in a hundred, had too much company.
const CROWDED_LATENESS: Time = Time::from_millis(3);

/// How a lab bore its company.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strain {
    None,
    Late,
    Invalid,
}

impl Strain {
    pub(crate) fn of(lab: &LabHealth) -> Self {
        match lab.lateness_ns {
            _ if !lab.valid => Self::Invalid,
            Some(lateness) if lateness.p99 > CROWDED_LATENESS => Self::Late,
            _ => Self::None,
        }
    }
}

pub(crate) struct Gate {
    /// When the last workload of a run starts.
    last_start: Duration,
    state: Mutex<State>,
    /// Held by the one that is next to go in.
    turn: Mutex<()>,
}

struct State {
    running: usize,
    most: usize,
    /// What `most` may grow back to.
    ceiling: usize,
    /// The labs that have kept up since `most` last changed.
    punctual: usize,
    /// How often `most` may still be raised by measuring.
    measurements: u32,
    /// Rises with each halving, so that labs that suffered together halve it once.
    era: u32,
}

/// A lab's place. Dropping it lets the next one in.
pub(crate) struct Pass<'a> {
    gate: &'a Gate,
    era: u32,
    /// Other labs may run beside it.
    pub shared: bool,
}

impl Gate {
    /// `most` is the caller's own choice, if there is one.
    pub(crate) fn new(most: Option<usize>, last_start: Duration) -> Self {
        Self {
            last_start,
            state: Mutex::new(State {
                running: 0,
                most: most.unwrap_or(1),
                ceiling: most.unwrap_or(1),
                punctual: 0,
                measurements: if most.is_some() { 0 } else { 2 },
                era: 0,
            }),
            turn: Mutex::new(()),
        }
    }

    /// Waits for a place; `None` if the set is stopped first.
    pub(crate) fn enter(&self, control: &Control) -> Option<Pass<'_>> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        while !control.is_stopped() {
            let mut state = self.state();
            if state.running < state.most {
                state.running += 1;
                let pass = Pass {
                    gate: self,
                    era: state.era,
                    shared: state.most > 1 || state.measurements > 0,
                };
                let is_crowded = state.running > 1;
                drop(state);
                sleep(if is_crowded { SPACING } else { Duration::ZERO });
                return Some(pass);
            }
            let (labs, may_measure) = (state.running, state.measurements > 0);
            drop(state);
            if !may_measure {
                sleep(SPACING);
                continue;
            }
            let fitting = (labs as f64 * LOAD / self.peak_load(labs, control)) as usize;
            let mut state = self.state();
            if let Some(left) = state.measurements.checked_sub(1) {
                (state.most, state.measurements) =
                    (fitting.clamp(labs, if left > 0 { MOST_LABS } else { 2 * labs }), left);
                state.ceiling = state.most;
            }
        }
        None
    }

    /// The share of all cores that the running `labs` use: the higher of that while the last one
    /// gets going and that afterwards. It looks no further than the end of any of them.
    fn peak_load(&self, labs: usize, control: &Control) -> f64 {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
        let goes_on = || self.state().running == labs && !control.is_stopped();
        let load_over = |time: Duration| {
            let (start, used) = (Instant::now(), ProcessTime::now());
            sleep(SPACING);
            while start.elapsed() < time && goes_on() {
                sleep(SPACING);
            }
            used.elapsed().as_secs_f64() / start.elapsed().as_secs_f64() / cores
        };
        load_over(self.last_start + MEASURED).max(load_over(MEASURED))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pass<'_> {
    pub(crate) fn report(&self, strain: Strain) {
        let mut state = self.gate.state();
        if state.era == self.era && strain == Strain::None {
            state.punctual += 1;
            if state.punctual >= state.most {
                (state.most, state.punctual) = (state.ceiling.min(state.most + 1), 0);
            }
        } else if state.era == self.era {
            state.era += 1;
            state.most = (state.most.min(state.running) / 2).max(1);
            (state.measurements, state.punctual) = (0, 0);
        }
        // An invalid lab may end the set, so that crowd is not tried again.
        if strain == Strain::Invalid {
            state.ceiling = state.most;
        }
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.gate.state().running -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many labs may run after a crowd of four has met `strain`, and then after each of eight
    /// that keep up.
    fn recovery(strain: Strain) -> Vec<usize> {
        let (gate, control) = (Gate::new(Some(4), Duration::ZERO), Control::default());
        let crowd = [(); 4].map(|()| gate.enter(&control).unwrap());
        crowd.into_iter().for_each(|pass| pass.report(strain));
        let halved = gate.state().most;
        let later = (0..8).map(|_| {
            gate.enter(&control).unwrap().report(Strain::None);
            gate.state().most
        });
        [halved].into_iter().chain(later).collect()
    }

    #[test]
    fn a_late_crowd_is_halved_once_and_grows_back_unless_it_was_invalid() {
        assert_eq!(recovery(Strain::Late), [2, 2, 3, 3, 3, 4, 4, 4, 4]);
        assert_eq!(recovery(Strain::Invalid), [2; 9]);
    }
}
