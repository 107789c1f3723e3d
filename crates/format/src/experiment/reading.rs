//! Reports the problems of a document: those of one stage at a time, each with node and field.

use std::sync::Arc;

use wiretrial_base::{Diagnostic, FieldName};
use wiretrial_expr::with_regex_budget;

use super::codes;
use crate::budget::check_listed_maps;
use crate::findings::Findings;
use crate::section::Written;
use crate::source::{Problems, Sources};
use crate::tree::{Node, Value};

/// A problem of one stage often causes others in the next, which are not worth showing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// The only one that keeps a document from being opened.
    Structure,
    Names,
    Fields,
    Ports,
    Graph,
    Values,
}

impl Stage {
    fn of(problem: &Diagnostic) -> Self {
        match problem.code.split_once('.').unwrap_or_default() {
            ("param", "too_large") | ("profile", "values_too_many") => Self::Structure,
            ("param", "unknown") => Self::Values,
            ("doc", "name_required") | ("param" | "profile" | "run", _) => Self::Names,
            ("impair", "wrong_protocol") | ("doc", "too_large") => Self::Fields,
            ("impair", _) | (_, "bind_taken" | "node_unknown" | "connection_unknown") => {
                Self::Ports
            }
            ("graph" | "loop", _) | ("ws", "connection_after") => Self::Graph,
            ("node" | "load" | "ws" | "emulator", _) => Self::Fields,
            ("variable" | "name" | "template" | "regex" | "hex" | "json_path" | "osc", _) => {
                Self::Values
            }
            _ => Self::Structure,
        }
    }
}

/// Reads `root`, applies the rules of its single keys, and fills in their defaults.
pub(super) fn read_checked<T: Written>(root: &Node, findings: &mut Findings) -> Option<T> {
    let mut value = T::read(root, findings)?;
    value.check(Some(root.span), findings);
    Some(value)
}

/// What a document was read from, and the problems found then that belong to a later stage.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    root: Arc<Node>,
    sources: Arc<Sources>,
    held_back: Findings,
}

impl Reading {
    /// What `read` makes of `root`, unless it finds a problem of structure.
    pub(super) fn of<T>(
        root: Node,
        sources: Arc<Sources>,
        read: impl FnOnce(&Node, &mut Findings) -> Option<T>,
    ) -> Result<(Self, T), Vec<Diagnostic>> {
        check_listed_maps(&root).map_err(|problem| vec![sources.place(root.span, problem)])?;
        let mut findings = Findings::default();
        let value = read(&root, &mut findings);
        let later = findings.iter().filter(|problem| Stage::of(problem) > Stage::Structure);
        let is_sound = later.count() == findings.len();
        let reading = Self { root: Arc::new(root), sources, held_back: findings };
        match value.filter(|_| is_sound) {
            Some(value) => Ok((reading, value)),
            None => Err(reading.report(reading.held_back.clone())),
        }
    }

    /// What `plan` makes, unless there is any problem.
    pub(super) fn plan<T>(
        &self,
        plan: impl FnOnce(&Sources, &mut Findings) -> Option<T>,
    ) -> Result<T, Vec<Diagnostic>> {
        let mut findings = self.held_back.clone();
        let planned = with_regex_budget(|| plan(&self.sources, &mut findings));
        planned.filter(|_| findings.len() == 0).ok_or_else(|| self.report(findings))
    }

    /// The problems of every stage, stage by stage.
    pub(super) fn all_problems(
        &self,
        plan: impl FnOnce(&Sources, &mut Findings),
    ) -> Vec<Diagnostic> {
        let mut findings = self.held_back.clone();
        with_regex_budget(|| plan(&self.sources, &mut findings));
        let mut problems = self.place(findings);
        problems.sort_by_key(Stage::of);
        problems
    }

    fn report(&self, mut findings: Findings) -> Vec<Diagnostic> {
        let first = findings.iter().map(Stage::of).min();
        findings.retain(|problem| Some(Stage::of(problem)) == first);
        self.place(findings)
    }

    fn place(&self, findings: Findings) -> Vec<Diagnostic> {
        let mut problems = Problems::default();
        findings.report(&self.root, &mut problems);
        let problems = problems.resolve(&self.sources).into_iter();
        problems.map(|problem| name_unit(blame(in_own_code(problem), &self.root))).collect()
    }
}

/// Gives a problem from the readers that scenarios share the code that it has in an experiment.
pub(super) fn in_own_code(problem: Diagnostic) -> Diagnostic {
    let own = match problem.code.as_str() {
        "key.other-kind" | "key.unsupported" => codes::key_unknown(),
        "json.syntax" | "file.encoding" | "key.missing" | "value.type" | "value.unknown" => {
            let at = problem.location.as_ref();
            codes::file_json_invalid(at.map_or(1, |it| it.line), at.map_or(1, |it| it.column))
        }
        _ => return problem,
    };
    Diagnostic { code: own.code, params: own.params, help: problem.help.or(own.help), ..problem }
}

/// A scenario's times have units, so people write them here too.
fn name_unit(problem: Diagnostic) -> Diagnostic {
    let key = problem.field.as_ref().map_or("", |field| &field.key);
    let is_in_ms = key == "ms" || key.ends_with("_ms");
    if is_in_ms && problem.message.contains("without a unit") {
        return problem.with_help("write milliseconds as a bare number: `1000` for one second");
    }
    problem
}

/// The param that says which item of an emulator's list a problem is in. Such a list's items are
/// too large to count as the rows of one field.
pub(super) fn locating_param(list: &str) -> Option<&'static str> {
    match list {
        "routes" | "rules" => Some("rule"),
        "responses" => Some("response"),
        "retained" => Some("retained"),
        _ => None,
    }
}

/// Fills in the node and the field from a path such as `nodes[3].request.headers[0][1]`.
fn blame(mut problem: Diagnostic, root: &Node) -> Diagnostic {
    let mut field = None::<FieldName>;
    for step in problem.path.clone().iter().flat_map(|path| path.split('.')) {
        let mut pieces = step.split(['[', ']']);
        let key = pieces.next().unwrap_or_default();
        let index = pieces.next().and_then(|index| index.parse::<usize>().ok());
        match (index, locating_param(key)) {
            (Some(index), _) if key == "nodes" && field.is_none() => {
                problem.node = problem.node.or_else(|| node_id(root, index));
            }
            // An edge is no field of the node that is blamed for it.
            _ if key == "edges" && problem.node.is_some() => break,
            (Some(index), Some(param)) => {
                problem.params.insert(param.to_owned(), (index + 1).to_string());
                field = Some(FieldName { key: key.to_owned(), index: None });
            }
            _ if key.is_empty() || field.as_ref().is_some_and(|it| it.index.is_some()) => {}
            _ => field = Some(FieldName { key: key.to_owned(), index: index.map(|it| it + 1) }),
        }
    }
    Diagnostic { field: problem.field.or(field), ..problem }
}

fn node_id(root: &Node, index: usize) -> Option<String> {
    let Value::List(nodes) = &root.get("nodes")?.value else { return None };
    nodes.get(index)?.get("id")?.text().map(str::to_owned)
}
