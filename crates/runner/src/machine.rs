//! Work on the sockets and the clock of this machine itself.

use wiretrial_base::codes::machine_host;
use wiretrial_host::Host;

use crate::Error;

/// Does `work` on the calling thread. Every socket that it opened is closed when this returns.
pub fn on_this_machine<T>(work: impl AsyncFnOnce(Host) -> T) -> Result<T, Error> {
    wiretrial_host::run(work).map_err(|error| Error::Machine(machine_host(error)))
}
