//! The flags that say how a file is read.

use std::path::Path;

use clap::Args;
use wiretrial_base::Diagnostic;
use wiretrial_format::{LoadOptions, Scenario};

use super::values::param;
use crate::console::Console;

/// How a file is read.
#[derive(Args)]
pub(crate) struct Loading {
    /// Give a param a value; may be repeated
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = param)]
    params: Vec<(String, String)>,

    /// Let a file read files outside its own folder
    #[arg(long)]
    pub allow_outside_files: bool,
}

impl Loading {
    pub(crate) fn load(&self, file: &Path, console: &Console) -> Result<Scenario, Vec<Diagnostic>> {
        match console.unsaved() {
            Some(unsaved) => unsaved.load(file, &self.options()),
            None => Scenario::load(file, &self.options()),
        }
    }

    pub(crate) fn options(&self) -> LoadOptions {
        LoadOptions { params: self.params.clone(), allow_outside_files: self.allow_outside_files }
    }

    pub(crate) fn is_given(&self) -> bool {
        !self.params.is_empty() || self.allow_outside_files
    }
}
