//! Systems without Linux's namespaces.

use wiretrial_base::Diagnostic;

use super::LabSpec;

/// No lab can exist on this system.
pub enum Lab {}

impl Lab {
    pub fn start(_: &LabSpec) -> Result<Self, Diagnostic> {
        Err(Diagnostic::new("machine.system", "the `kernel` backend needs Linux")
            .with_help("run it in a Linux virtual machine or in WSL 2"))
    }
}
