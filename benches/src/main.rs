//! Times the release binary as a whole process, beside its peers, and prints Markdown tables.

mod bench;
mod sim;

use std::error::Error;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    sim::run(&bench::Bench::new()?)
}
