//! The flags that several commands share.

pub(crate) mod given;
pub(crate) mod inputs;
pub(crate) mod link;
pub(crate) mod loading;
pub(crate) mod server;
pub(crate) mod values;
