//! How much of a server its clients may hold, and for how long.

use std::time::Duration;

/// The default is what `wiretrial serve` has.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Those beyond it wait to be accepted.
    pub connections: u32,
    /// Event sockets, which do not count as connections. Those beyond it are refused.
    pub sockets: usize,
    /// For a request's head to come, and so also for a connection to be idle.
    pub head: Duration,
    /// For a JSON body to come.
    pub body: Duration,
    /// For the sign-in form to come, which anyone may send.
    pub form: Duration,
    /// For a listener to take the events of one moment.
    pub stall: Duration,
    /// The longest silence in the answer to a run.
    pub heartbeat: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 1024,
            sockets: 1024,
            head: Duration::from_secs(30),
            body: Duration::from_secs(300),
            form: Duration::from_secs(10),
            stall: Duration::from_secs(10),
            heartbeat: Duration::from_secs(15),
        }
    }
}
