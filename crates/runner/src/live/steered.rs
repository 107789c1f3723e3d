//! Live changes in a lab. They are checked on a thread of their own, since the pump cannot wait.

use std::time::{Duration, Instant};

use wiretrial_base::Time;
use wiretrial_kernel::{Remote, Site};
use wiretrial_network::{AppliedStep, Counters, Step, Topology};

use crate::Error;
use crate::steering::{Helm, Steered};

const LEAST_LEAD: Time = Time::from_millis(1);

pub(super) struct SteeredLab<'a> {
    topology: &'a Topology,
    site: &'a Site,
    remote: &'a Remote,
    origin: Instant,
    /// How far ahead of the clock a change is placed.
    lead: Time,
}

impl<'a> SteeredLab<'a> {
    pub(super) fn new(
        topology: &'a Topology,
        site: &'a Site,
        remote: &'a Remote,
        origin: Instant,
    ) -> Self {
        Self { topology, site, remote, origin, lead: LEAST_LEAD }
    }

    /// Until the helm is dismissed.
    pub(super) fn obey(mut self, helm: &Helm) -> Result<(), Error> {
        while let Some(request) = helm.next_request(Duration::MAX) {
            helm.serve(request, &mut self)?;
        }
        Ok(())
    }
}

impl Steered for SteeredLab<'_> {
    fn soonest(&mut self) -> Time {
        Time::from(self.origin.elapsed()) + self.lead
    }

    fn apply(&mut self, steps: Vec<Step>) -> Result<Option<Vec<AppliedStep>>, Error> {
        let Some(applied) = self.remote.apply(steps) else { return Ok(None) };
        self.lead = if applied.is_empty() {
            self.lead.times(2)
        } else {
            Time(self.lead.0 / 4 * 3).max(LEAST_LEAD)
        };
        for AppliedStep { step, .. } in &applied {
            self.site.follow(self.topology, step).map_err(Error::Machine)?;
        }
        Ok(Some(applied))
    }

    fn counters(&mut self) -> Option<Vec<Counters>> {
        self.remote.counters()
    }
}
