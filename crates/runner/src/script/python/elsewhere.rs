//! Scripts need a Unix socket and signals.

use std::convert::Infallible;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use serde::Serialize;

use super::Heard;
use crate::Error;
use crate::script::codes;

pub fn guard_script_if_asked() {}

pub(in crate::script) struct Python(Infallible);

impl Python {
    pub(in crate::script) fn start(_kind: &str, _path: &Path) -> Result<Self, Error> {
        Self::attach(0)
    }

    pub(in crate::script) fn attach(_output: i32) -> Result<Self, Error> {
        Err(Error::Machine(codes::script_system()))
    }

    pub(in crate::script) fn name(&self) -> &str {
        match self.0 {}
    }

    pub(in crate::script) fn mark(&self) -> &str {
        match self.0 {}
    }

    pub(in crate::script) fn spare_offspring(&mut self) {}

    pub(in crate::script) fn listen(&mut self, _: Duration, _: &mut dyn FnMut(&[u8])) -> Heard {
        match self.0 {}
    }

    pub(in crate::script) fn drain(&mut self, _: &mut dyn FnMut(&[u8])) -> bool {
        match self.0 {}
    }

    pub(in crate::script) fn answer(&mut self, _: &impl Serialize) {}

    pub(in crate::script) fn interrupt(&self) {}

    pub(in crate::script) fn end(&mut self, _: &mut dyn FnMut(&[u8])) -> Option<ExitStatus> {
        match self.0 {}
    }
}
