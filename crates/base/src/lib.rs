//! What every other crate of wiretrial speaks in: units, seed streams, diagnostics and attempts.

mod attempts;
mod code;
pub mod codes;
mod diagnostic;
mod quantity;
mod seed;
mod spelling;
mod units;

pub use attempts::{Backoff, RetryPolicy};
pub use code::{Code, fill_in};
pub use diagnostic::{Diagnostic, FieldName, Location, Place};
pub use quantity::{Dimension, Quantity, QuantityError};
pub use seed::{Seed, Stream, hash_name, mix};
pub use spelling::{closest, did_you_mean, quoted};
pub use units::{BitRate, Probability, Size, Time};
