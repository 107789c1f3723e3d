//! The flags that were given, for refusing those that fit no file and for typing the others again.

use wiretrial_base::Diagnostic;
use wiretrial_runner::{Contents, codes};

pub(crate) struct Given {
    pub name: &'static str,
    pub value: Option<String>,
    pub scope: Scope,
}

/// What a flag makes sense for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Any,
    Scenarios,
    /// Scenarios, since experiments have been given no link.
    Networks,
    Experiments,
    Sets,
    Scripts,
}

impl Given {
    pub(crate) fn valued(
        name: &'static str,
        value: Option<impl ToString>,
        scope: Scope,
    ) -> Option<Self> {
        value.map(|value| Self { name, value: Some(value.to_string()), scope })
    }

    pub(crate) fn switch(name: &'static str, is_on: bool, scope: Scope) -> Option<Self> {
        is_on.then_some(Self { name, value: None, scope })
    }

    pub(crate) fn words(self) -> impl Iterator<Item = String> {
        [self.name.to_owned()].into_iter().chain(self.value)
    }

    /// Where a file is invalid, it may be the one that the flag was meant for.
    pub(crate) fn check(&self, contents: Contents) -> Result<(), Diagnostic> {
        let name = self.name;
        let kind = match self.scope {
            _ if !contents.is_valid => return Ok(()),
            Scope::Networks if contents.has_scripts => return Ok(()),
            Scope::Scenarios | Scope::Networks if !contents.has_scenarios => "scenarios",
            _ if name == "--profile" && contents.has_manifest => return Ok(()),
            Scope::Scripts if !contents.has_scripts => "scripts",
            Scope::Experiments if !contents.has_experiments => "experiments",
            Scope::Sets if !contents.has_sets => {
                return Err(codes::option_needs_set(format_args!("`{name}`")));
            }
            _ => return Ok(()),
        };
        let message = format!("`{name}` is for {kind}, and none of these files is one");
        let help = match self.scope {
            Scope::Networks => "leave it out, or add a link, as with `--network 4g`",
            _ => "leave it out",
        };
        Err(Diagnostic::new("option.unused", message).with_help(help))
    }
}
