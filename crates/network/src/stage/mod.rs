//! The parts that a link is made of. Each has its own seed stream, and none knows a clock.

mod chance;
mod delay;
mod delay_line;
mod hazards;
mod loss;
mod shaper;

pub use chance::Chance;
pub use delay::Delay;
pub use delay_line::DelayLine;
pub use hazards::Hazards;
pub use shaper::Shaper;
