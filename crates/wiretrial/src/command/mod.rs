//! One module for each command.

pub(crate) mod compare;
pub(crate) mod doctor;
pub(crate) mod emulate;
pub(crate) mod exec;
pub(crate) mod expand;
pub(crate) mod init;
mod kept;
pub(crate) mod limit;
pub(crate) mod link;
pub(crate) mod merge;
pub(crate) mod nodes;
pub(crate) mod reference;
pub(crate) mod relay;
pub(crate) mod replay;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod runs;
pub(crate) mod secret;
pub(crate) mod send;
pub(crate) mod serve;
pub(crate) mod show;
pub(crate) mod shrink;
pub(crate) mod templates;
pub(crate) mod validate;

/// How a command ended. An error has not been shown yet.
pub(crate) type Outcome = Result<crate::exit::Exit, wiretrial_runner::Error>;
