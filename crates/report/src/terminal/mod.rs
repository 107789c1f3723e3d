//! Output for a terminal: a screen or two, however large the record.
//!
//! The text has ANSI styles, for the caller to strip where they are not wanted, and ends with a
//! line break. Users' own control characters never reach it.

mod comparison;
mod differences;
mod experiment;
mod failures;
mod limit;
mod replay;
mod run;
mod screen;
mod set;
mod shrink;
mod sparkline;
mod sweep;
mod timeline;
mod tree;
mod workloads;

use wiretrial_base::{Diagnostic, Seed};

pub use self::comparison::comparison;
pub use self::differences::differences;
pub use self::experiment::{EventLines, emulators, experiment, experiment_title, relay_counts};
pub use self::failures::failures;
pub use self::limit::limit;
pub use self::replay::replay;
pub use self::run::{carried, run, run_verdict};
pub use self::set::{set, set_verdict};
pub use self::shrink::shrink;
pub use self::sweep::{sweep, sweep_verdict};
pub use self::tree::tree;
pub(crate) use self::tree::tree_line;
use crate::problem::Problem;

/// What the caller knows and a record does not.
#[derive(Clone, Debug)]
pub struct Context {
    /// The combination of a matrix, such as `[room=B2]`.
    pub variant: Option<String>,
    /// In columns.
    pub width: usize,
    /// Where the result is kept, if it is.
    pub folder: Option<String>,
    /// The command that made the result, without a seed: `wiretrial run call.yaml -p rtt=80ms`.
    /// Without one, the result is repeated by a replay.
    pub repeat: Option<String>,
    /// The command that replays it: `wiretrial replay DIR`.
    pub replay: String,
}

impl Context {
    /// What the verdict calls it.
    fn label(&self, name: &str) -> String {
        self.variant.as_ref().map_or(name.to_owned(), |variant| format!("{name} {variant}"))
    }

    fn repeat_with(&self, seed: Seed) -> String {
        self.repeat
            .as_ref()
            .map_or_else(|| self.replay.clone(), |run| format!("{run} --seed {seed}"))
    }
}

/// Each problem with its marked line, the uses that led there and its help.
pub fn diagnostics(diagnostics: &[Diagnostic]) -> String {
    const WIDTH: usize = 120;
    let each = diagnostics.iter().map(|it| Problem::from(it).styled(WIDTH) + "\n");
    each.collect::<Vec<_>>().join("\n")
}
