//! Whose fault it is when requests wait, and whether more connections would help.
//!
//! A backlog that this machine caused is best worked off on the connections that there are. Opening
//! one for each request that waits would cost both sides more than the requests do, and so deepen
//! the backlog. In virtual time the machine is never late, and none of this is used.

use wiretrial_base::Time;

/// At high rates, the requests that fall due within this time go out together.
pub(super) const TICK: Time = Time::from_micros(200);
/// A turn that is later than this was held up.
const HICCUP: Time = Time::from_millis(2);
/// The thread's business and the backlog's trend are judged over this time.
const WINDOW: Time = Time::from_millis(20);
/// A thread that is this busy could do no more. The rest goes to asking the system for events.
const SATURATED_PERCENT: u64 = 85;
/// So many workers are cheap enough to start at once.
const FREE_WORKERS: usize = 64;

/// What the dispatcher sees at one of its turns.
#[derive(Clone, Copy, Default)]
pub(super) struct Turn {
    pub now: Time,
    /// How long after the time that it had asked for.
    pub lateness: Time,
    /// How long the oldest request has been waiting.
    pub lag: Time,
    /// As [`Host::busy_time`](wiretrial_host::Host::busy_time).
    pub busy: Time,
}

pub(super) struct Pace {
    last: Turn,
    since_last: Time,
    window_start: Turn,
    is_saturated: bool,
    is_draining: bool,
    /// The part of the lag that is this machine's doing.
    pub own_lag: Time,
    /// For how long in all the thread was held up, or could do no more.
    pub strain: Time,
}

impl Pace {
    pub(super) fn new(start: Turn) -> Self {
        Self {
            last: start,
            since_last: Time::ZERO,
            window_start: start,
            is_saturated: false,
            is_draining: false,
            own_lag: Time::ZERO,
            strain: Time::ZERO,
        }
    }

    pub(super) fn observe(&mut self, turn: Turn) {
        let (was_held_up, start) = (turn.lateness > HICCUP, self.window_start);
        let window = turn.now - start.now;
        if window >= WINDOW {
            self.is_saturated =
                (turn.busy - start.busy).times(100) >= window.times(SATURATED_PERCENT);
            self.is_draining = turn.lag + Time(window.0 / 10) <= start.lag;
            self.window_start = turn;
        }
        if was_held_up && self.last.lag <= HICCUP {
            (self.is_draining, self.window_start) = (true, turn);
        }
        self.since_last = turn.now - self.last.now;
        let lost = match (self.is_saturated, was_held_up) {
            (true, _) => self.since_last,
            (false, true) => turn.lateness,
            (false, false) => Time::ZERO,
        };
        self.strain += lost;
        self.own_lag = (self.own_lag + lost).min(turn.lag);
        self.last = turn;
    }

    /// The backlog has outgrown our part in it, so an old hiccup no longer explains it.
    pub(super) fn blame_the_server(&mut self) {
        self.own_lag = Time::ZERO;
    }

    /// How many workers may join `workers` in this turn. Before a server that stands still, their
    /// number doubles about every 10 ms.
    pub(super) fn growth(&self, workers: usize) -> usize {
        let ticks = (self.since_last.0 / TICK.0).clamp(1, 10) as usize;
        let would_help = !self.is_saturated && !self.is_draining;
        let step = if would_help { (2 + workers / 64) * ticks } else { 0 };
        step.max(FREE_WORKERS.saturating_sub(workers))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pace after each of some turns, given as now, lateness, lag and busy time in ms.
    fn after(turns: &[[u64; 4]]) -> (u64, bool) {
        let mut pace = Pace::new(Turn::default());
        for turn in turns {
            let [now, lateness, lag, busy] = turn.map(Time::from_millis);
            pace.observe(Turn { now, lateness, lag, busy });
        }
        (pace.own_lag.as_millis(), pace.growth(100) > 0)
    }

    #[test]
    fn a_backlog_after_a_hiccup_is_ours_and_gets_no_new_connections_while_it_shrinks() {
        let hiccup = [100, 99, 99, 0];
        assert_eq!(after(&[hiccup]), (99, false));
        assert_eq!(after(&[hiccup, [120, 0, 80, 10]]), (80, false));
        assert_eq!(after(&[hiccup, [120, 0, 99, 10]]), (99, true));
    }

    #[test]
    fn a_backlog_is_the_servers_only_if_the_thread_has_time_to_spare() {
        assert_eq!(after(&[[20, 0, 15, 5], [40, 0, 30, 10]]), (0, true));
        assert_eq!(after(&[[20, 0, 15, 19], [40, 0, 30, 38]]), (30, false));
    }
}
