//! Virtual time held back to the wall clock, so that a caller can change links as the run goes.
//!
//! Where the run pauses changes nothing in it, so its replay needs no pauses.

use std::time::{Duration, Instant};

use wiretrial_base::{Diagnostic, Time};
use wiretrial_network::{AppliedStep, Counters, Step};

use crate::Error;
use crate::steering::{Helm, Steered};

/// How far virtual time may be behind while nothing is asked.
const TICK: Duration = Duration::from_millis(10);

/// The measured phase of a run in virtual time.
pub(crate) trait Phase {
    /// Runs until the instant `end` is over, and says whether the phase may go on.
    fn advance(&mut self, end: Time) -> Result<bool, Diagnostic>;
    fn add_steps(&mut self, steps: Vec<Step>);
    fn live_steps(&mut self, at: Time) -> Vec<AppliedStep>;
    fn counters(&mut self, now: Time) -> Vec<Counters>;
}

/// Runs `phase` to its end: at once, or with a `helm` as the wall clock goes from `origin`.
pub(crate) fn run(
    phase: &mut dyn Phase,
    duration: Time,
    origin: Instant,
    helm: Option<&Helm>,
) -> Result<(), Error> {
    let Some(helm) = helm else { return Ok(phase.advance(duration).map(drop)?) };
    let mut paced = Paced { phase, now: Time::ZERO, goes_on: true };
    while paced.goes_on && paced.now < duration {
        let request = helm.next_request(TICK);
        paced.advance(Time::from(origin.elapsed()).min(duration))?;
        request.map(|request| helm.serve(request, &mut paced)).transpose()?;
    }
    Ok(())
}

struct Paced<'a> {
    phase: &'a mut dyn Phase,
    now: Time,
    goes_on: bool,
}

impl Paced<'_> {
    fn advance(&mut self, to: Time) -> Result<(), Diagnostic> {
        self.now = self.now.max(to);
        self.goes_on = self.phase.advance(self.now)?;
        Ok(())
    }
}

impl Steered for Paced<'_> {
    /// The clock stands still while a change is checked.
    fn soonest(&mut self) -> Time {
        if self.goes_on { self.now + Time(1) } else { Time::NEVER }
    }

    fn apply(&mut self, steps: Vec<Step>) -> Result<Option<Vec<AppliedStep>>, Error> {
        self.phase.add_steps(steps);
        self.advance(self.now + Time(1))?;
        Ok(Some(self.phase.live_steps(self.now)).filter(|steps| !steps.is_empty()))
    }

    fn counters(&mut self) -> Option<Vec<Counters>> {
        self.goes_on.then(|| self.phase.counters(self.now))
    }
}
