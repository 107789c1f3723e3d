//! TCP traffic, doors and experiments of wiretrial, written on [`Host`](wiretrial_host::Host).
//!
//! All are set up before the measured phase, so that every listener exists when it begins:
//! [`tcp::prepare`], [`door::open`], [`experiment::open`] and [`hosting::host`].

pub mod door;
pub mod experiment;
pub mod hosting;
pub mod load;
pub mod tcp;

use wiretrial_base::{Code, Time};

/// The error codes of experiments at run time.
pub const CODE_LISTS: &[&[Code]] = &[experiment::codes::CODES, load::codes::CODES];

/// The wait before another try at something that may fail again at once.
const RETRY_PAUSE: Time = Time::from_millis(100);
