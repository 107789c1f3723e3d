//! A set or sweep whose shards are made by the workers of a Python executor, such as Dask's.
//!
//! Python only carries: it makes [`Call`]s and we answer them. Each shard that comes back goes into
//! the journal, so the result is judged, kept and resumed as if its runs had been made here.

pub(crate) mod codes;
mod dask;
mod dispatch;
mod luggage;
mod order;

pub use self::dispatch::{Call, Dispatch, Failure, Message};
pub(crate) use self::luggage::Luggage;
pub use self::order::{Order, from_here};
