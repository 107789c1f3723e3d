//! Decides how many labs of a set run at once. A lab mostly waits, so many fit on a core: the
//! first runs alone until its use of the processor is known, and one that falls behind among
//! others halves the number.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

use crate::Control;

pub(crate) const MOST_LABS: usize = 128;
/// The share of all cores that labs may use. The rest keeps their wake-ups prompt.
const LOAD: f64 = 0.6;
/// The first lab is measured over this, once its last workload has had as long to get going.
const MEASURED: Duration = Duration::from_millis(400);
/// Labs that start apart do not all go through slow start together.
const SPACING: Duration = Duration::from_millis(10);

pub(crate) struct Gate {
    /// When the last workload of a run starts.
    last_start: Duration,
    state: Mutex<State>,
    /// Held by the one that is next to go in.
    turn: Mutex<()>,
}

struct State {
    running: usize,
    /// Absent until the first lab is measured.
    most: Option<usize>,
    /// When the first lab went in, by the wall and by the processor.
    first: Option<(Instant, ProcessTime)>,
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
            state: Mutex::new(State { running: 0, most, first: None, era: 0 }),
            turn: Mutex::new(()),
        }
    }

    /// Waits for a place; `None` if the set is stopped first.
    pub(crate) fn enter(&self, control: &Control) -> Option<Pass<'_>> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let first = {
            let state = self.state();
            state.first.filter(|_| state.most.is_none())
        };
        if let Some(first) = first {
            let most = self.measure(first, control);
            self.state().most = Some(most);
        }
        while !control.is_stopped() {
            let mut state = self.state();
            if state.running < state.most.unwrap_or(1) {
                state.running += 1;
                state.first.get_or_insert_with(|| (Instant::now(), ProcessTime::now()));
                let (pass, is_crowded) = (
                    Pass { gate: self, era: state.era, shared: state.most != Some(1) },
                    state.running > 1,
                );
                drop(state);
                sleep(if is_crowded { SPACING } else { Duration::ZERO });
                return Some(pass);
            }
            drop(state);
            sleep(SPACING);
        }
        None
    }

    /// How many labs like the first one fit.
    fn measure(&self, (began, mut used): (Instant, ProcessTime), control: &Control) -> usize {
        let runs_until = |time: Duration| {
            while began.elapsed() < time && self.state().running > 0 && !control.is_stopped() {
                sleep(SPACING);
            }
            began.elapsed() >= time
        };
        let mut since = began;
        // A lab that is over sooner is measured as a whole.
        let whole = |used: ProcessTime, since: Instant| {
            used.elapsed().as_secs_f64() / since.elapsed().as_secs_f64()
        };
        let mut cores_used = 0.0_f64;
        for end in [self.last_start + MEASURED, self.last_start + 2 * MEASURED] {
            let goes_on = runs_until(end);
            cores_used = cores_used.max(whole(used, since));
            (used, since) = (ProcessTime::now(), Instant::now());
            if !goes_on {
                break;
            }
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
        ((LOAD * cores / cores_used) as usize).clamp(1, MOST_LABS)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pass<'_> {
    /// This lab fell behind.
    pub(crate) fn complain(&self) {
        let mut state = self.gate.state();
        if state.era == self.era {
            state.era += 1;
            state.most = state.most.map(|most| (most.min(state.running) / 2).max(1));
        }
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.gate.state().running -= 1;
    }
}
