//! What an experiment tells and leaves behind: step events, its report, emulators' counts and
//! captured frames.
//!
//! `ts` and the keys that end in `_ms` are Unix milliseconds. Reading tolerates missing and unknown
//! keys, so reports of versions 1 to 6 open, whoever wrote them.

mod compare;
mod emulator;
mod frame;
mod load;
pub mod message;
mod read;
mod relay;
mod report;
mod step;
mod timeline;

pub use compare::{Change, Compared, Comparison, LoadComparison};
pub use emulator::{EmulatorCounts, EmulatorRecord, Exchange};
pub use frame::{Direction, Frame, Protocol, Publish};
pub use load::{LatencyBand, LoadBin, LoadRecord, ThresholdRecord};
pub use message::Message;
pub use read::read_report;
pub use relay::{ImpairmentRecord, Phase, RelayCounts};
pub use report::{ExperimentRecord, Latency, LoadSummary, NodeRecord, RunOutcome, Summary};
pub use step::{StepEvent, StepState};
pub use timeline::{Bar, Ending, Entry, Lane, LaneRecord, Log, NodeRun, Timeline};
