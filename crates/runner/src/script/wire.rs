//! What a script's Python and its engine say to each other: JSON lines on a Unix socket.
//!
//! # Meeting
//!
//! - `wiretrial run x.py` starts `python -u -c …`, which calls
//!   `wiretrial.aetest._child.main(socket: int, kind: "script" | "job", path: str)` with `sys.argv`
//!   set to `[path]`. Its stdout and stderr are one pipe to the engine, and its stdin is the user's.
//! - `python x.py ARGS` starts `wiretrial run x.py --attach FD ARGS`, whose *stdin* is the socket and
//!   which inherits stdout, stderr and `FD`, the reading end of a pipe. Python then puts the writing
//!   end in place of its own stdout and stderr. After `finish`, or when the socket ends early (bad
//!   flags, `--help`), it puts them back, waits for the engine and exits with its code.
//!
//! Python flushes its streams before each `end` that is answered. Whenever the socket ends, it runs
//! nothing more and leaves without a word.
//!
//! # Order
//!
//! ```text
//! script:  TASK finish                     TASK:  open outline NODE* close
//! job:     job TASK* finish                NODE:  begin has_retry? (NODE | seed | ran)* end
//! ```
//!
//! `broken` may take the place of `open`, `outline` or `job`. The answer to a script's `outline`, or
//! to `job`, comes when all the command's files are checked and its turn has come. Any question may be
//! answered with `{"error": text}`, which the engine shows: Python then sends `finish`.
//!
//! # Signals
//!
//! The first of SIGINT, SIGTERM, SIGURG (by which the engine passes on its own stop) or an answer with
//! `stop` stops the script: the section under way ends as `aborted`, and only cleanups run. Later
//! SIGURGs change nothing. For each signal Python sends `interrupted`, also while it waits for an
//! answer, and the engine repeats SIGURG until that comes. At its second SIGINT or SIGTERM Python
//! exits at once with 128 + the signal.

use std::path::PathBuf;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use wiretrial_record::tree::Status;

/// A line from Python, such as `{"type":"begin","kind":"test","uid":"ping"}`.
#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Message {
    /// The job file is imported and has a `main`. Answered by `{}`.
    Job,
    /// Answered by [`Opened`].
    Open(Open),
    /// The script is imported and the datafile applied. Answered by `{}`.
    Outline { containers: Vec<Container> },
    /// The file cannot be imported, or breaks a rule of structure. Not answered. A job then goes on
    /// without that task, or sends `finish`.
    Broken { path: PathBuf, message: String, traceback: Option<String> },
    /// Whether `--uids` and `--groups` leave in what would begin next. Only asked if
    /// [`Opened::selects`]. Answered by `{"selected": bool}`. Python leaves out a container that is
    /// not, and reports such a section as skipped.
    Select {
        kind: Part,
        uid: String,
        #[serde(default)]
        groups: Vec<String>,
    },
    /// Each attempt has its own `begin` and `end`, as has whatever is skipped or blocked. Not answered.
    Begin(Begin),
    /// Whether what was begun last has a retry of its own, from its decorator or from `--retry`.
    /// Answered by `{"has_retry": bool}`.
    HasRetry,
    /// Ends what was begun last. Answered by [`Ended`], unless it is a step.
    End(End),
    /// A run is about to be made. Answered by `{"seed": n | null, "ticket": k}`; null leaves it open.
    Seed,
    /// A run has ended, and `path` is its result folder or its report. It goes under the innermost
    /// open node, and rolls up. Not answered.
    Ran { ticket: Option<usize>, path: PathBuf },
    /// Ends the task. Answered by `{"result": "passed"}`.
    Close,
    /// Python has got this signal or, without one, our SIGURG. Not answered.
    Interrupted { signal: Option<u8> },
    /// The last line. `error` tells why it came early: `sys.exit`, or an exception in a job's `main`.
    /// Whatever is still open then ends as errored. Not answered.
    Finish { error: Option<String>, traceback: Option<String> },
}

/// A task, with the options given to `aetest.main` or a job's `run`. The command line's win.
#[derive(Debug, Deserialize)]
pub(super) struct Open {
    pub path: PathBuf,
    pub task_id: Option<String>,
    pub datafile: Option<PathBuf>,
    /// Names, or one expression.
    #[serde(default)]
    pub uids: Vec<String>,
    #[serde(default)]
    pub groups: Vec<String>,
    pub max_failures: Option<u32>,
}

#[derive(Debug, Serialize)]
pub(super) struct Opened {
    /// `parameters`, `testcases`, `common_setup` and `common_cleanup`, each a map and each present.
    pub datafile: Map<String, Value>,
    /// Those of `-p`, which win over all others of the script.
    pub parameters: Map<String, Value>,
    pub selects: bool,
    /// Where the runs that sections make are kept, and their backend unless they name one.
    pub data_dir: Option<String>,
    pub backend: Option<String>,
    /// The variable that is 1 in the processes that the script starts, so that they can be ended.
    pub mark: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Container {
    pub kind: Part,
    /// Of the class.
    pub name: String,
    /// Its label, or one for each turn of a loop, as far as they are known before it runs.
    pub uids: Vec<String>,
    #[serde(default)]
    pub groups: Vec<String>,
    pub retry: Option<Decorator>,
    pub sections: Vec<Section>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Section {
    /// Of the method.
    pub name: String,
    pub retry: Option<Decorator>,
}

/// The arguments given to `@aetest.retry`, by name and unchecked: `{}` if it is bare.
pub(super) type Decorator = Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part {
    CommonSetup,
    Testcase,
    CommonCleanup,
    Subsection,
    Setup,
    Test,
    Cleanup,
    Step,
}

#[derive(Debug, Deserialize)]
pub(super) struct Begin {
    pub kind: Part,
    /// The label without ` [Retry n]`; of a step, `STEP 1.2: name`.
    pub uid: String,
    /// Of the class or method, if it is not `uid`.
    pub name: Option<String>,
    pub retry: Option<Decorator>,
    /// `time.time_ns()`. With it, a step's lines may wait in a buffer; a section's `begin` may not.
    pub at: Option<u64>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct End {
    /// Its own, such as `"failed"`, into which the engine rolls its children's. Without one it has
    /// just theirs, or passes if there are none.
    #[serde(default, deserialize_with = "status")]
    pub result: Option<Status>,
    pub reason: Option<String>,
    pub traceback: Option<String>,
    pub data: Option<Map<String, Value>>,
    /// False for what was skipped or blocked without being run, or called `sys.exit`. It is never
    /// retried.
    #[serde(default = "yes")]
    pub ran: bool,
    pub at: Option<u64>,
}

#[derive(Debug, Serialize)]
pub(super) struct Ended {
    /// Rolled up, in small letters.
    pub result: String,
    /// Begin it again, as retry number `again`. The engine has already waited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub again: Option<usize>,
    /// `--max-failures` is reached: the reason with which later Testcases are blocked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<String>,
    /// The command is being stopped.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stop: bool,
}

fn yes() -> bool {
    true
}

pub(super) fn word(result: Status) -> String {
    result.to_string().to_lowercase()
}

fn status<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Status>, D::Error> {
    let read = |word: String| Status::deserialize(Value::from(word.to_uppercase()));
    Option::deserialize(from)?.map(read).transpose().map_err(D::Error::custom)
}
