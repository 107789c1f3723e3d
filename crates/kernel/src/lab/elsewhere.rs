//! Systems without Linux's namespaces.

use wiretrial_base::Diagnostic;

use super::LabSpec;

/// No lab can exist on this system.
pub enum Lab {}

impl Lab {
    pub fn start(_: &LabSpec) -> Result<Self, Diagnostic> {
        Err(wiretrial_base::codes::machine_system())
    }
}
