//! What every other crate of wiretrial speaks in: units, seed streams and diagnostics.

mod diagnostic;
mod quantity;
mod seed;
mod spelling;
mod units;

pub use diagnostic::{Diagnostic, Location};
pub use quantity::{Dimension, Quantity, QuantityError};
pub use seed::{Seed, Stream, hash_name, mix};
pub use spelling::{closest, did_you_mean, quoted};
pub use units::{BitRate, Probability, Size, Time};
