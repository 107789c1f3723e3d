//! Replaces `use: <template>` and `include: <path>` by the content they name.

use std::rc::Rc;

use wiretrial_base::{Diagnostic, quoted};

use super::binding::{Argument, Arguments};
use super::module::{self, Module, Template};
use super::param::Param;
use super::text::Braces;
use super::{Context, Expander, Target};
use crate::files::DOCUMENT_LIMIT;
use crate::source::Span;
use crate::trail::Trail;
use crate::tree::{Entry, Node, Value};

const DEEPEST: usize = 8;
const MOST_USES: usize = 10_000;

pub(super) fn is_use(node: &Node) -> bool {
    node.get("use").or_else(|| node.get("include")).is_some()
}

impl Expander<'_> {
    /// The content that the use written as `entries` at `span` stands for.
    pub(super) fn expand_use(
        &mut self,
        entries: &[Entry],
        span: Span,
        context: Context,
        trail: Trail,
    ) -> Result<Option<Node>, Diagnostic> {
        self.use_count += 1;
        if self.use_count > MOST_USES {
            let message = "templates and included files are used more than 10,000 times";
            return Err(self.sources.place(span, Diagnostic::new("use.too-many", message)));
        }
        let mut target = None;
        let mut arguments = Some(Arguments::new());
        for entry in entries {
            let key_span = entry.key_span.through(context.used_at);
            self.spend(1, entry.key.len(), key_span)?;
            let trail = Trail::Key(&trail, &entry.key);
            match entry.key.as_str() {
                "with" => arguments = self.arguments(&entry.value, context, trail)?,
                "use" | "include" if target.is_none() => {
                    target = Some(self.target(entry, context, trail)?);
                }
                key => {
                    let message = format!("{} cannot stand in a use", quoted(key));
                    let help = "a use has `use` or `include`, and passes values under `with`";
                    self.report(
                        key_span,
                        trail,
                        Diagnostic::new("use.key", message).with_help(help),
                    );
                }
            }
        }
        let (Some((template, module)), Some(arguments)) = (target.flatten(), arguments) else {
            return Ok(None);
        };
        if let Some(problem) = self.refuse_entry(&template) {
            self.report(span, trail, problem);
            return Ok(None);
        }
        let id = self.sources.add_use(span);
        self.open_uses.push(Rc::clone(&template));
        let with = Trail::Key(&trail, "with");
        let scope = self.bind(&template.params, arguments, Some((span, id)), with)?;
        let inner = Context { scope: &scope, module: &module, used_at: Some(id), ..context };
        let content = self.node(&template.content, inner, trail)?;
        self.open_uses.pop();
        Ok(Some(content))
    }

    fn refuse_entry(&self, template: &Rc<Template>) -> Option<Diagnostic> {
        if self.open_uses.iter().any(|open| Rc::ptr_eq(open, template)) {
            return Some(cycle());
        }
        (self.open_uses.len() == DEEPEST).then(|| {
            let message = format!("templates and included files nest more than {DEEPEST} deep");
            Diagnostic::new("use.too-deep", message)
        })
    }

    fn arguments<'a>(
        &mut self,
        with: &'a Node,
        Context { scope, used_at, .. }: Context,
        trail: Trail,
    ) -> Result<Option<Arguments<'a>>, Diagnostic> {
        let entries = match &with.value {
            Value::Map(entries) => &entries[..],
            Value::Null => &[],
            other => {
                let span = with.span.through(used_at);
                module::report_type("a map", other, span, trail, &mut self.problems);
                return Ok(None);
            }
        };
        let mut arguments = Arguments::new();
        for Entry { key, key_span, value } in entries {
            let span = key_span.through(used_at);
            self.spend(1, key.len(), span)?;
            let value = self.scalar(value, Braces::All, scope, used_at, Trail::Key(&trail, key))?;
            arguments.insert(key, Argument { value: value.map(Param::new), span });
        }
        Ok(Some(arguments))
    }

    /// What the entry `use` or `include` names.
    fn target(
        &mut self,
        entry: &Entry,
        Context { scope, module, used_at, .. }: Context,
        trail: Trail,
    ) -> Result<Option<Target>, Diagnostic> {
        let Some(name) = self.scalar(&entry.value, Braces::All, scope, used_at, trail)? else {
            return Ok(None);
        };
        let span = entry.value.span.through(used_at);
        if entry.key == "include" {
            return self.include(&name.text, module, span, trail);
        }
        let Some(template) = module.templates.get(&name.text) else {
            let help = "define it under `templates` in this file";
            let problem = self.unknown("template", &name.text, module.templates.keys(), help);
            self.report(span, trail, problem);
            return Ok(None);
        };
        Ok(template.clone().map(|template| (template, Rc::clone(module))))
    }

    fn include(
        &mut self,
        path: &str,
        from: &Module,
        span: Span,
        trail: Trail,
    ) -> Result<Option<Target>, Diagnostic> {
        let read = self.files.read_beside(&from.file_name, path, DOCUMENT_LIMIT);
        let Ok(file) = read.map_err(|problem| self.report(span, trail, problem)) else {
            return Ok(None);
        };
        if file.name == self.scenario_name {
            self.report(span, trail, cycle());
            return Ok(None);
        }
        if let Some(known) = self.included.get(&file.name) {
            return Ok(known.clone());
        }
        let known_problems = self.problems.len();
        let spent = self.included_size.spend(path, file.bytes.len() as u64);
        let mut root = spent
            .and_then(|()| self.parse(&file))
            .map_err(|problem| self.sources.place(span, problem))?;
        let templates = match &mut root.value {
            Value::Map(entries) => module::take(entries, "templates"),
            _ => None,
        };
        let module = Module::new(&file.name, templates, &mut self.problems);
        let keys = ["params", "templates", "content"];
        let template = Template::new(root, &keys, Trail::Root, &mut self.problems);
        self.problems.attribute(known_problems, self.sources.add_use(span));
        let target = template.map(|template| (Rc::new(template), Rc::new(module)));
        self.included.insert(file.name.clone(), target.clone());
        Ok(target)
    }
}

fn cycle() -> Diagnostic {
    Diagnostic::new("use.cycle", "this use leads back to itself")
        .with_help("a template or file cannot use itself, even through others")
}
