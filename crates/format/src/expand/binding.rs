//! Gives each declared param its value: the one passed in, or else its default.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use wiretrial_base::{Diagnostic, quoted};

use super::param::{Param, Scope};
use super::text::Braces;
use super::{Expander, text};
use crate::source::{Span, UseId};
use crate::trail::Trail;
use crate::tree::{Entry, Scalar, Value};

/// A value passed in for a param.
pub(super) struct Argument {
    /// `None` if its fault has been reported.
    pub(super) value: Option<Param>,
    pub(super) span: Span,
}

pub(super) type Arguments<'a> = IndexMap<&'a str, Argument>;

impl Expander<'_> {
    /// The scope of the scenario itself. The caller's values have no place in the file, so their
    /// faults are shown at the param's declaration, or else at `section`.
    pub(super) fn bind_supplied(
        &mut self,
        declared: &[Entry],
        supplied: &[(String, String)],
        section: Span,
        trail: Trail,
    ) -> Result<Scope, Diagnostic> {
        let mut arguments = Arguments::new();
        for (name, text) in supplied {
            let declaration = declared.iter().find(|entry| entry.key == *name);
            let span = declaration.map_or(section, |entry| entry.key_span);
            let value = if text::holds_expression(text) {
                let message =
                    format!("the supplied value {} looks like an expression", quoted(text));
                let problem = Diagnostic::new("param.expression", message)
                    .with_help("supplied values are not evaluated: pass the result");
                self.report(span, Trail::Key(&trail, name), problem);
                None
            } else {
                Some(Param::new(Scalar { text: text.clone(), quoted: false }))
            };
            arguments.insert(name, Argument { value, span });
        }
        self.bind(declared, arguments, None, trail)
    }

    /// A scope with one entry for each of `declared`, in order. `used` is the use of a template.
    pub(super) fn bind(
        &mut self,
        declared: &[Entry],
        mut arguments: Arguments,
        used: Option<(Span, UseId)>,
        trail: Trail,
    ) -> Result<Scope, Diagnostic> {
        let used_at = used.map(|(_, id)| id);
        let names: BTreeSet<_> = declared.iter().map(|entry| entry.key.as_str()).collect();
        for (name, argument) in arguments.iter().filter(|(name, _)| !names.contains(*name)) {
            let known = declared.iter().map(|entry| &entry.key);
            let help = "only what is declared under `params` can be given a value";
            let problem = self.unknown("param", name, known, help);
            self.report(argument.span, Trail::Key(&trail, name), problem);
        }
        let mut scope = Scope::with_capacity(declared.len());
        for Entry { key: name, key_span, value: default } in declared {
            self.spend(1, name.len(), key_span.through(used_at))?;
            let trail = Trail::Key(&trail, name);
            let value = match (arguments.swap_remove(name.as_str()), &default.value) {
                (None, Value::Null) => {
                    let (span, help) = match used {
                        Some((span, _)) => (span, format!("add `with: {{ {name}: … }}`")),
                        None => (*key_span, format!("pass `--param {name}=…`, or write a default")),
                    };
                    let message = format!("the param `{name}` needs a value");
                    self.report(
                        span,
                        trail,
                        Diagnostic::new("param.missing", message).with_help(help),
                    );
                    None
                }
                (Some(argument), Value::Null) => argument.value,
                (Some(argument), Value::Scalar(written)) => {
                    self.spend(0, written.text.len(), argument.span)?;
                    self.replace_default(name, written, argument, &scope, trail)
                }
                _ => self.scalar(default, Braces::All, &scope, used_at, trail)?.map(Param::new),
            };
            scope.insert(name.clone(), value);
        }
        Ok(scope)
    }

    fn replace_default(
        &mut self,
        name: &str,
        default: &Scalar,
        Argument { value, span }: Argument,
        scope: &Scope,
        trail: Trail,
    ) -> Option<Param> {
        // A default that other values make inexact is no fault while it is not used.
        let Ok(default) = text::fill(default, Braces::All, scope, &mut self.produced) else {
            return value;
        };
        let checked = value?.replacing(Param::new(default).kind, name);
        checked.map_err(|problem| self.report(span, trail, problem)).ok()
    }
}
