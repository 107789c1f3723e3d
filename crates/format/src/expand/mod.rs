//! From a file to its tree with every param, expression, template and include worked out.

mod binding;
mod expression;
mod module;
mod param;
mod ratio;
#[cfg(test)]
mod tests;
mod text;
mod uses;

use std::collections::BTreeMap;
use std::rc::Rc;

use wiretrial_base::{Diagnostic, did_you_mean, quoted};

use self::expression::Failure;
use self::module::{Module, Template};
use self::param::Scope;
use self::text::Braces;
use crate::budget::Budget;
use crate::files::{Allowance, DOCUMENT_LIMIT, File, Files};
use crate::source::{Problems, Sources, Span, UseId};
use crate::trail::Trail;
use crate::tree::{Entry, Node, Scalar, Value};
use crate::yaml;

/// A tree ready to be given a meaning.
#[derive(Debug)]
pub struct Expanded {
    /// Without `templates`, and with the effective value of each param as text under `params`.
    /// It holds [`Value::Invalid`] only if there are `problems`.
    pub root: Node,
    pub sources: Sources,
    /// What is wrong so far, for later stages to add to.
    pub problems: Problems,
}

/// Reads and expands `file`, with the `supplied` values for its params; of two for one param the
/// later counts. A syntax error or an exceeded limit is returned alone.
pub fn expand(
    file: &File,
    files: &mut Files,
    supplied: &[(String, String)],
) -> Result<Expanded, Diagnostic> {
    let mut expander = Expander {
        files,
        scenario_name: &file.name,
        sources: Sources::default(),
        problems: Problems::default(),
        alias_copies: Budget::default(),
        produced: Budget::default(),
        included: BTreeMap::new(),
        included_size: Allowance::new("the included files", DOCUMENT_LIMIT),
        open_uses: Vec::new(),
        use_count: 0,
    };
    let mut root = expander.parse(file)?;
    if let Value::Map(entries) = root.value {
        root.value = Value::Map(expander.root(root.span, entries, supplied)?);
    }
    Ok(Expanded { root, sources: expander.sources, problems: expander.problems })
}

/// Its methods add a fault of content to `problems` and go on. An `Err` ends the expansion.
struct Expander<'a> {
    files: &'a mut Files,
    scenario_name: &'a str,
    sources: Sources,
    problems: Problems,
    alias_copies: Budget,
    produced: Budget,
    /// By file name. `None` is a file whose fault has been reported.
    included: BTreeMap<String, Option<Target>>,
    included_size: Allowance,
    /// The templates being expanded, outermost first.
    open_uses: Vec<Rc<Template>>,
    use_count: usize,
}

/// What a use names, and the file that it is written in.
type Target = (Rc<Template>, Rc<Module>);

/// What a node can see where it is expanded.
#[derive(Clone, Copy)]
struct Context<'a> {
    scope: &'a Scope,
    module: &'a Rc<Module>,
    used_at: Option<UseId>,
    braces: Braces,
}

impl Context<'_> {
    fn is_use(self, node: &Node) -> bool {
        self.braces != Braces::None && uses::is_use(node)
    }

    /// For the keys that a workload with these `entries` hands to an experiment or an emulator.
    fn of_content(self, entries: &[Entry]) -> Self {
        let text = |key| entries.iter().find(|entry| entry.key == key)?.value.text();
        let is_hosted = matches!(text("kind"), Some("experiment" | "emulator"));
        let braces = match text("verbatim") {
            _ if !is_hosted || self.braces != Braces::All => self.braces,
            Some("true") => Braces::None,
            _ => Braces::WithParams,
        };
        Self { braces, ..self }
    }
}

impl Expander<'_> {
    fn parse(&mut self, file: &File) -> Result<Node, Diagnostic> {
        yaml::parse(file, &mut self.sources, &mut self.problems, &mut self.alias_copies)
    }

    fn root(
        &mut self,
        span: Span,
        mut entries: Vec<Entry>,
        supplied: &[(String, String)],
    ) -> Result<Vec<Entry>, Diagnostic> {
        let templates = module::take(&mut entries, "templates");
        let module = Rc::new(Module::new(self.scenario_name, templates, &mut self.problems));
        let params = entries.iter().find(|entry| entry.key == "params");
        let trail = Trail::Key(&Trail::Root, "params");
        let written = params.map(|entry| entry.value.clone());
        let mut declared = module::declarations(written, trail, &mut self.problems);
        let span = params.map_or(span, |entry| entry.key_span);
        let scope = self.bind_supplied(&declared, supplied, span, trail)?;
        for (entry, param) in declared.iter_mut().zip(scope.values()) {
            entry.value.value = param.as_ref().map_or(Value::Invalid, |param| {
                Value::Scalar(Scalar { text: param.text.clone(), quoted: true })
            });
        }
        let context =
            Context { scope: &scope, module: &module, used_at: None, braces: Braces::All };
        for Entry { key, value, .. } in &mut entries {
            match key.as_str() {
                "params" => value.value = Value::Map(std::mem::take(&mut declared)),
                key => *value = self.node(value, context, Trail::Key(&Trail::Root, key))?,
            }
        }
        Ok(entries)
    }

    fn node(&mut self, node: &Node, context: Context, trail: Trail) -> Result<Node, Diagnostic> {
        let span = node.span.through(context.used_at);
        self.spend(1, 0, span)?;
        let value = match &node.value {
            Value::Null | Value::Invalid => node.value.clone(),
            Value::Map(entries) if context.is_use(node) => {
                let content = self.expand_use(entries, span, context, trail)?;
                return Ok(content.unwrap_or(Node { value: Value::Invalid, span }));
            }
            Value::Map(entries) if !self.lacks_quotes(node) => self.map(entries, context, trail)?,
            Value::List(items) => self.list(items, context, trail)?,
            Value::Map(_) | Value::Scalar(_) => {
                let scalar =
                    self.scalar(node, context.braces, context.scope, context.used_at, trail)?;
                scalar.map_or(Value::Invalid, Value::Scalar)
            }
        };
        Ok(Node { value, span })
    }

    fn map(
        &mut self,
        entries: &[Entry],
        context: Context,
        trail: Trail,
    ) -> Result<Value, Diagnostic> {
        let mut expanded = Vec::with_capacity(entries.len());
        let of_content = context.of_content(entries);
        for Entry { key, key_span, value } in entries {
            let is_content = matches!(key.as_str(), "experiment" | "emulator" | "params");
            let context = if is_content { of_content } else { context };
            let key_span = key_span.through(context.used_at);
            self.spend(0, key.len(), key_span)?;
            let value = self.node(value, context, Trail::Key(&trail, key))?;
            expanded.push(Entry { key: key.clone(), key_span, value });
        }
        Ok(Value::Map(expanded))
    }

    fn list(
        &mut self,
        items: &[Node],
        context: Context,
        trail: Trail,
    ) -> Result<Value, Diagnostic> {
        let mut expanded = Vec::with_capacity(items.len());
        for item in items {
            match self.node(item, context, Trail::Index(&trail, expanded.len()))? {
                Node { value: Value::List(spliced), .. } if context.is_use(item) => {
                    expanded.extend(spliced);
                }
                node => expanded.push(node),
            }
        }
        Ok(Value::List(expanded))
    }

    /// The scalar that `node` must be, with its expressions filled in.
    fn scalar(
        &mut self,
        node: &Node,
        braces: Braces,
        scope: &Scope,
        used_at: Option<UseId>,
        trail: Trail,
    ) -> Result<Option<Scalar>, Diagnostic> {
        let span = node.span.through(used_at);
        let Value::Scalar(scalar) = &node.value else {
            self.report_not_scalar(node, span, trail);
            return Ok(None);
        };
        self.spend(0, scalar.text.len(), span)?;
        let problem = match text::fill(scalar, braces, scope, &mut self.produced) {
            Ok(scalar) => return Ok(Some(scalar)),
            Err(Failure::Inherited) => return Ok(None),
            Err(Failure::TooLarge(problem)) => return Err(self.sources.place(span, problem)),
            Err(Failure::Problem(problem)) => problem,
            Err(Failure::Unknown(name)) => {
                let help = match used_at {
                    Some(_) => "a template sees only its own `params`: declare it there",
                    None => "declare it earlier under `params`; literal braces are `{{` and `}}`",
                };
                self.unknown("param", &name, scope.keys(), help)
            }
        };
        self.report(span, trail, problem);
        Ok(None)
    }

    /// Whether `node` is written `{x}`, which YAML reads as a map with an empty value.
    fn lacks_quotes(&self, node: &Node) -> bool {
        /// Longer than an expression, and short enough to search at every use.
        const LONGEST: usize = 300;
        let Value::Map(entries) = &node.value else { return false };
        let [Entry { value: Node { value: Value::Null, .. }, .. }] = entries[..] else {
            return false;
        };
        let written = self.sources.text(node.span);
        written.len() <= LONGEST && written.starts_with('{') && !written.contains(':')
    }

    fn report_not_scalar(&mut self, node: &Node, span: Span, trail: Trail) {
        if !self.lacks_quotes(node) {
            return module::report_type("one value", &node.value, span, trail, &mut self.problems);
        }
        let written = self.sources.text(span);
        let message = format!("{} lacks quotes, so YAML reads it as a map", quoted(written));
        let help = format!("write {}", quoted(&format!("\"{written}\"")));
        self.report(span, trail, Diagnostic::new("expression.unquoted", message).with_help(help));
    }

    /// The problem that no `noun` is called `name`.
    fn unknown<'a>(
        &self,
        noun: &str,
        name: &str,
        known: impl Iterator<Item = &'a String>,
        help: &str,
    ) -> Diagnostic {
        // Comparing every wrong name with every known one, at any length, would be quadratic.
        let worth_a_hint = !self.problems.is_full() && name.len() <= 64;
        let hint = worth_a_hint.then(|| did_you_mean(name, known.map(String::as_str))).flatten();
        Diagnostic::new(&format!("{noun}.unknown"), format!("there is no {noun} {}", quoted(name)))
            .with_help(hint.unwrap_or_else(|| help.to_owned()))
    }

    /// Counts what a use produces. What stands outside any is bounded by the size of the file.
    fn spend(&mut self, values: usize, text_bytes: usize, span: Span) -> Result<(), Diagnostic> {
        if self.open_uses.is_empty() {
            return Ok(());
        }
        self.produced.spend(values, text_bytes).map_err(|problem| self.sources.place(span, problem))
    }

    fn report(&mut self, span: Span, trail: Trail, problem: Diagnostic) {
        self.problems.add(span, trail.to_string(), problem);
    }
}
