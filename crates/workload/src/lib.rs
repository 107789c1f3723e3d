//! TCP traffic and doors of wiretrial, written on [`Host`](wiretrial_host::Host).
//!
//! Both are set up before the measured phase, so that every listener exists when it begins:
//! [`tcp::prepare`] and [`door::open`].

pub mod door;
pub mod tcp;

use wiretrial_base::Time;

/// The wait before another try at something that may fail again at once.
const RETRY_PAUSE: Time = Time::from_millis(100);
