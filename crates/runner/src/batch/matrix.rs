//! Values of parameters, each combination of which is one run.

use std::collections::BTreeSet;
use std::path::Path;

use wiretrial_base::{Diagnostic, quoted};
use wiretrial_format::budget::Budget;
use wiretrial_format::files::Files;
use wiretrial_format::source::{Problems, Sources};
use wiretrial_format::tree::{Entry, Node, Value};
use wiretrial_format::yaml;

use crate::codes;

/// Names with their values.
pub type Combination = Vec<(String, String)>;
/// Each row once. The axis of one name has rows of one value.
type Axis = Vec<Combination>;

/// The first axis varies slowest. Without axes there is one run.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    axes: Vec<Axis>,
}

impl Matrix {
    /// `lists` are names with values between commas, and a name may come again with more. The
    /// axes of `file` follow theirs.
    pub fn new(lists: &[(String, String)], file: Option<&Path>) -> Result<Self, Vec<Diagnostic>> {
        let mut matrix = Self::default();
        for name in distinct(lists.iter().map(|(name, _)| name)) {
            let lists = lists.iter().filter(|(other, _)| other == name);
            let values = lists.flat_map(|(_, values)| values.split(',')).map(str::trim);
            let axis = axis_of(name, values.filter(|value| !value.is_empty()));
            matrix.axes.push(axis.map_err(|problem| vec![problem])?);
        }
        let from_file = Self { axes: file.map(read_file).transpose()?.unwrap_or_default() };
        if let Some(name) = matrix.names().intersection(&from_file.names()).next() {
            return Err(vec![codes::matrix_conflict(quoted(name))]);
        }
        matrix.axes.extend(from_file.axes);
        Ok(matrix)
    }

    pub(super) fn names(&self) -> BTreeSet<&str> {
        self.axes.iter().flatten().flatten().map(|(name, _)| name.as_str()).collect()
    }

    /// The matrix of a file that has only some of the names, and is not multiplied by the others.
    pub(super) fn limited_to(&self, has: impl Fn(&str) -> bool) -> Self {
        let row = |row: &Combination| row.iter().filter(|(name, _)| has(name)).cloned().collect();
        Self { axes: self.axes.iter().map(|axis| distinct(axis.iter().map(row))).collect() }
    }

    /// How many combinations there are, or `u64::MAX` if more.
    pub(crate) fn size(&self) -> u64 {
        self.axes.iter().fold(1, |size, axis| size.saturating_mul(axis.len() as u64))
    }

    pub(crate) fn combination(&self, mut index: u64) -> Combination {
        let mut rows = Vec::new();
        for axis in self.axes.iter().rev() {
            rows.push(&axis[(index % axis.len() as u64) as usize]);
            index /= axis.len() as u64;
        }
        rows.into_iter().rev().flatten().cloned().collect()
    }
}

/// `room=B2, speed=3`.
pub(crate) fn label(combination: &Combination) -> String {
    let values = combination.iter().map(|(name, value)| format!("{name}={value}"));
    values.collect::<Vec<_>>().join(", ")
}

fn distinct<T: Ord + Clone>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}

fn axis_of<'a>(name: &str, values: impl Iterator<Item = &'a str>) -> Result<Axis, Diagnostic> {
    let axis = distinct(values.map(|value| vec![(name.to_owned(), value.to_owned())]));
    if axis.is_empty() { Err(codes::matrix_empty(quoted(name))) } else { Ok(axis) }
}

fn read_file(path: &Path) -> Result<Vec<Axis>, Vec<Diagnostic>> {
    let (mut sources, mut problems) = (Sources::default(), Problems::default());
    let root = Files::open(path, false)
        .and_then(|(_, file)| {
            yaml::parse(&file, &mut sources, &mut problems, &mut Budget::default())
        })
        .map_err(|problem| vec![problem])?;
    if !problems.is_empty() {
        return Err(problems.resolve(&sources));
    }
    MatrixFile { sources }.axes(&root).map_err(|problem| vec![problem])
}

struct MatrixFile {
    sources: Sources,
}

impl MatrixFile {
    fn axes(&self, root: &Node) -> Result<Vec<Axis>, Diagnostic> {
        match &root.value {
            Value::Map(entries) if !entries.is_empty() => {
                by_name(entries).into_iter().map(|entry| self.axis(entry)).collect()
            }
            Value::List(rows) if !rows.is_empty() => {
                let rows = rows.iter().map(|row| self.row(row)).collect::<Result<Vec<_>, _>>()?;
                Ok(vec![distinct(rows.into_iter())])
            }
            _ => Err(self.expected("a map or a list with something in it", root)),
        }
    }

    fn axis(&self, Entry { key, value, .. }: &Entry) -> Result<Axis, Diagnostic> {
        let Value::List(items) = &value.value else {
            return Err(self.expected("a list of values", value));
        };
        let values = items.iter().map(|item| self.value(item)).collect::<Result<Vec<_>, _>>()?;
        axis_of(key, values.into_iter()).map_err(|problem| self.sources.place(value.span, problem))
    }

    fn row(&self, row: &Node) -> Result<Combination, Diagnostic> {
        let Value::Map(entries) = &row.value else {
            return Err(self.expected("a map from names to values", row));
        };
        let pair = |entry: &Entry| Ok((entry.key.clone(), self.value(&entry.value)?.to_owned()));
        by_name(entries).into_iter().map(pair).collect()
    }

    fn value<'a>(&self, node: &'a Node) -> Result<&'a str, Diagnostic> {
        node.text().ok_or_else(|| self.expected("text, a number or a boolean", node))
    }

    fn expected(&self, what: &str, node: &Node) -> Diagnostic {
        self.sources.place(node.span, codes::matrix_invalid(what, node.value.describe()))
    }
}

fn by_name(entries: &[Entry]) -> Vec<&Entry> {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_key(|entry| &entry.key);
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each combination as its values, or the code of the problem.
    fn runs(lists: &[&str], file: &str, names: &str) -> String {
        let lists = lists.iter().map(|list| list.split_once('=').unwrap());
        let lists: Vec<_> = lists.map(|(name, values)| (name.into(), values.into())).collect();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("matrix.json");
        std::fs::write(&path, file).unwrap();
        let matrix = match Matrix::new(&lists, (!file.is_empty()).then_some(&path)) {
            Ok(matrix) => matrix.limited_to(|name| names.contains(name)),
            Err(problems) => return problems[0].code.clone(),
        };
        let values = |index| matrix.combination(index).into_iter().map(|it| it.1).collect();
        (0..matrix.size()).map(values).collect::<Vec<String>>().join(" ")
    }

    #[test]
    fn the_first_axis_varies_slowest_and_a_name_may_come_again() {
        assert_eq!(runs(&["b=1, 2,", "a=x,y,x", "b=2,3"], "", "ab"), "1x 1y 2x 2y 3x 3y");
    }

    #[test]
    fn the_axes_of_a_file_follow_by_name_and_keep_their_text() {
        let file = r#"{ "b": [1.10, true], "a": ["x,"] }"#;
        assert_eq!(runs(&["c=p,q"], file, "abc"), "px,1.10 px,true qx,1.10 qx,true");
    }

    #[test]
    fn a_file_is_multiplied_only_by_the_names_it_has() {
        let rows = r#"[{ "a": 1, "b": 1 }, { "b": 2, "a": 1 }, { "b": 3 }]"#;
        assert_eq!(runs(&["c=p,q"], rows, "abc"), "p11 p12 p3 q11 q12 q3");
        assert_eq!(runs(&["c=p,q"], rows, "ac"), "p1 p q1 q");
        assert_eq!(runs(&["c=p,q"], rows, "c"), "p q");
    }

    #[test]
    fn what_makes_no_run_or_sets_a_name_twice_is_refused() {
        assert_eq!(runs(&["a= ,"], "", "a"), "matrix.empty");
        assert_eq!(runs(&[], r#"{ "a": [] }"#, "a"), "matrix.empty");
        assert_eq!(runs(&["a=1"], r#"[{ "a": 2 }]"#, "a"), "matrix.conflict");
        for wrong in ["[]", "{}", "3", "[3]", r#"{ "a": 1 }"#, r#"{ "a": [null] }"#] {
            assert_eq!(runs(&[], wrong, "a"), "matrix.invalid", "{wrong}");
        }
    }
}
