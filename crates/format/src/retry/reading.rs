//! The keys of retry settings, read from a tree whichever form they came in.

use wiretrial_base::{Diagnostic, Time, closest, quoted};
use wiretrial_record::tree::{Kind, Status};

use super::{Limits, Retry, RetrySettings, codes, hinted};
use crate::budget::Budget;
use crate::files::File;
use crate::source::{Problems, Sources, Span};
use crate::tree::{Entry, Node, Value};
use crate::yaml;

const KEYS: [&str; 5] = ["retries", "retry_wait", "section_results", "sections", "testcases"];
const DECORATOR_KEYS: &[&str] = KEYS.split_at(3).0;
const ENTRY_KEYS: &[&str] = KEYS.split_at(2).0;

const SECTIONS: [(&str, Kind); 5] = [
    ("testcase", Kind::Testcase),
    ("subsection", Kind::Subsection),
    ("setupsection", Kind::Setup),
    ("testsection", Kind::Test),
    ("cleanupsection", Kind::Cleanup),
];

/// Every attempt is kept, so their number is bounded.
const MOST_RETRIES: u32 = 10_000;
const LONGEST_WAIT: Time = Time::from_secs(24 * 3600);

/// A problem, and where it is written.
type Fault = (Span, Diagnostic);

/// Settings as written, before they have a meaning.
pub(super) struct Written {
    pub(super) root: Node,
    /// Of a file or a text, in which problems can be marked.
    pub(super) sources: Option<Sources>,
}

impl Written {
    pub(super) fn parse(file: &File) -> Result<Self, Diagnostic> {
        let (mut sources, mut problems) = (Sources::default(), Problems::default());
        let root = yaml::parse(file, &mut sources, &mut problems, &mut Budget::default())?;
        match problems.resolve(&sources).into_iter().next() {
            Some(problem) => Err(problem),
            None => Ok(Self { root, sources: Some(sources) }),
        }
    }
}

/// Whether `key` is that of a setting, or a slip for one.
pub(super) fn resembles_key(key: &str) -> bool {
    closest(key, KEYS).is_some()
}

impl Retry {
    /// From a decorator's arguments, as a JSON object. What it leaves out has its default.
    pub fn of_decorator(arguments: &serde_json::Value) -> Result<Self, Diagnostic> {
        let written = Written::parse(&File::new("retry", arguments.to_string()))?;
        let mut settings = RetrySettings::default();
        settings.read(&written.root, DECORATOR_KEYS).map_err(|(_, problem)| problem)?;
        Ok(settings.retry)
    }
}

impl RetrySettings {
    /// Sets what is written, and leaves the rest.
    pub(super) fn apply(&mut self, written: &Written) -> Result<(), Diagnostic> {
        self.read(&written.root, &KEYS).map_err(|(span, problem)| match &written.sources {
            Some(sources) => sources.place(span, problem),
            None => problem,
        })
    }

    fn read(&mut self, root: &Node, keys: &[&str]) -> Result<(), Fault> {
        for entry in entries("--retry", root)? {
            match known_key(entry, keys)? {
                "retries" => self.retry.retries = retries(entry)?,
                "retry_wait" => self.retry.wait = wait(entry)?,
                "sections" => self.sections = Some(choices(entry, &SECTIONS)?),
                "section_results" => {
                    let names = Status::ALL.map(|it| (it.to_string().to_lowercase(), it));
                    self.retry.results = choices(entry, &names)?;
                }
                _ => {
                    for Entry { key, value, .. } in entries(&entry.key, &entry.value)? {
                        self.testcases.insert(key.clone(), limits(key, value)?);
                    }
                }
            }
        }
        Ok(())
    }
}

fn limits(name: &str, node: &Node) -> Result<Limits, Fault> {
    let mut limits = Limits::default();
    for entry in entries(name, node)? {
        match known_key(entry, ENTRY_KEYS)? {
            "retries" => limits.retries = Some(retries(entry)?),
            _ => limits.wait = Some(wait(entry)?),
        }
    }
    Ok(limits)
}

fn entries<'a>(key: &str, node: &'a Node) -> Result<&'a [Entry], Fault> {
    match &node.value {
        Value::Map(entries) => Ok(entries),
        Value::Null => Ok(&[]),
        _ => Err(wrong(key, "a map, in YAML or JSON", node)),
    }
}

fn known_key<'a>(entry: &'a Entry, keys: &[&str]) -> Result<&'a str, Fault> {
    let key = if entry.key == "section_result" { "section_results" } else { &entry.key };
    if keys.contains(&key) {
        return Ok(key);
    }
    let problem = codes::retry_key(quoted(&entry.key), listed(keys.iter().copied()));
    Err((entry.key_span, hinted(problem, key, keys.iter().copied())))
}

fn retries(Entry { key, value, .. }: &Entry) -> Result<u32, Fault> {
    (value.text().and_then(|text| text.parse().ok()).filter(|&count| count <= MOST_RETRIES))
        .ok_or_else(|| wrong(key, &format!("a whole number from 0 to {MOST_RETRIES}"), value))
}

/// Seconds, or a time with its unit.
fn wait(Entry { key, value, .. }: &Entry) -> Result<Time, Fault> {
    let time = |text: &str| match text.parse::<f64>() {
        // A script's arithmetic, such as 1 / 3, has more digits than a time may.
        Ok(seconds) => format!("{seconds:.9}s").parse().ok(),
        Err(_) => text.parse().ok(),
    };
    (value.text().and_then(time).filter(|&time| time <= LONGEST_WAIT))
        .ok_or_else(|| wrong(key, "seconds, from 0 to a day", value))
}

/// A list of names, or names with commas between them, in any letter case.
fn choices<T: Clone>(entry: &Entry, all: &[(impl AsRef<str>, T)]) -> Result<Vec<T>, Fault> {
    let names = || all.iter().map(|(name, _)| name.as_ref());
    let expected = format!("any of {}", listed(names()));
    let items = match &entry.value.value {
        Value::List(items) => items,
        _ => std::slice::from_ref(&entry.value),
    };
    let mut chosen = Vec::new();
    for item in items {
        let text = item.text().ok_or_else(|| wrong(&entry.key, &expected, item))?;
        for typed in text.split(',').map(str::trim) {
            let found = all.iter().find(|(name, _)| name.as_ref().eq_ignore_ascii_case(typed));
            let (_, choice) = found.ok_or_else(|| {
                let problem = codes::retry_value(quoted(&entry.key), &expected, quoted(typed));
                (item.span, hinted(problem, typed, names()))
            })?;
            chosen.push(choice.clone());
        }
    }
    Ok(chosen)
}

fn wrong(key: &str, expected: &str, found: &Node) -> Fault {
    (found.span, codes::retry_value(quoted(key), expected, found.value.describe()))
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(names.map(quoted)).join(", ")
}
