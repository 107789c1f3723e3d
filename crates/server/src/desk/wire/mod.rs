//! The arguments and results of the commands.

mod files;
mod history;
mod judging;

pub(crate) use self::files::*;
pub(crate) use self::history::*;
pub(crate) use self::judging::*;
