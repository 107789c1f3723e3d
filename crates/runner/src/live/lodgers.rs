//! The thread on which the experiments and emulators run.
//!
//! They listen before the phase, and may be spoken to then. So they have a clock of their own, which
//! unlike that of the other traffic is not set back when the phase begins.

use std::sync::OnceLock;
use std::sync::mpsc::Sender;
use std::time::Instant;

use wiretrial_base::Time;
use wiretrial_format::Plan;
use wiretrial_host::Signal;
use wiretrial_kernel::Site;
use wiretrial_workload::hosting::Control;

use super::traffic::hosts_of;
use crate::hosted::{Hosted, Lodging};
use crate::{Error, on_this_machine};

/// What the conductor and this thread tell each other.
#[derive(Default)]
pub(super) struct Lodgers {
    pub control: Control,
    origin: OnceLock<Instant>,
    /// Raised also when there will be no phase.
    begun: Signal,
}

impl Lodgers {
    /// Listens, tells `ready` so, and runs until [`Self::close`].
    pub(super) fn run(
        &self,
        plan: &Plan,
        site: &Site,
        lodging: Lodging,
        ready: Sender<()>,
    ) -> Result<Hosted, Error> {
        on_this_machine(async |machine| {
            let zero = Instant::now();
            machine.set_zero(zero);
            let origin = async {
                ready.send(()).ok();
                self.begun.raised().await;
                Time::from(*self.origin.get_or_init(Instant::now) - zero)
            };
            lodging.host(hosts_of(site, &machine, &site.names), plan, origin, &self.control).await
        })?
    }

    pub(super) fn begin(&self, origin: Instant) {
        self.origin.get_or_init(|| origin);
        self.begun.raise();
    }

    pub(super) fn close(&self) {
        [&self.control.stop, &self.begun, &self.control.close].into_iter().for_each(Signal::raise);
    }
}
