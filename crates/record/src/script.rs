//! The result of a script or a job.

use serde::{Deserialize, Serialize};

use crate::Provenance;
use crate::tree::Node;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptRecord {
    pub format: String,
    pub version: u32,
    /// Of its file, without the extension.
    pub name: String,
    pub file: String,
    pub provenance: Provenance,
    pub passed: bool,
    pub interrupted: bool,
    pub tree: Node,
}

impl ScriptRecord {
    pub const FORMAT: &str = "wiretrial-script";
    pub const VERSION: u32 = 0;
}
