//! The HTTP API and the browser editor.
//!
//! Each of the [`COMMANDS`] is a blocking function on the one [`Workbench`], and knows nothing of
//! HTTP. What takes time becomes a job with a thread of its own, which tells every [`Listener`]
//! how it goes.

mod command;
mod desk;
mod http;
mod hub;
mod jobs;
mod workbench;

pub use command::{COMMANDS, Command};
pub use desk::report_part;
pub use http::{Entrance, Limits, News, Server, Token, openapi};
pub use hub::{Listener, Post};
pub use jobs::wire::{Event, RunRequest};
pub use jobs::{Run, RunResult};
pub use workbench::{Premises, Workbench};

pub const CODE_LISTS: &[&[wiretrial_base::Code]] =
    &[command::codes::CODES, http::codes::CODES, desk::codes::CODES, jobs::codes::CODES];
