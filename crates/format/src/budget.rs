//! Bounds on the memory that a small file can take.

use wiretrial_base::Diagnostic;

use crate::codes;
use crate::tree::{Node, Value};

const VALUES: usize = 1_000_000;
const TEXT_BYTES: usize = 4 << 20;
const LISTED_MAPS: usize = 200_000;

/// What has been produced so far by copying.
#[derive(Debug, Default)]
pub struct Budget {
    values: usize,
    text_bytes: usize,
}

impl Budget {
    /// Counts a copy before it is made.
    pub fn spend(&mut self, values: usize, text_bytes: usize) -> Result<(), Diagnostic> {
        self.values += values;
        self.text_bytes += text_bytes;
        let limit = match (self.values > VALUES, self.text_bytes > TEXT_BYTES) {
            (true, _) => "1,000,000 values",
            (_, true) => "4 MiB of text",
            _ => return Ok(()),
        };
        Err(Diagnostic::new("expand.too-large", format!("the file expands to more than {limit}"))
            .with_help("look for aliases, templates or params that repeat one another"))
    }
}

/// A map that is read has room for all of its keys, so even `{}` in a list may take kilobytes.
pub(crate) fn check_listed_maps(root: &Node) -> Result<(), Diagnostic> {
    check_count(listed_maps(root))
}

/// The same for JSON without white space. What looks like such a map inside a text counts too.
pub(crate) fn check_listed_maps_of_json(json: &str) -> Result<(), Diagnostic> {
    let openings = memchr::memchr_iter(b'{', json.as_bytes());
    check_count(openings.filter(|&at| json[..at].ends_with(['[', ','])).count())
}

fn check_count(listed_maps: usize) -> Result<(), Diagnostic> {
    if listed_maps <= LISTED_MAPS { Ok(()) } else { Err(codes::file_crowded("200,000")) }
}

fn listed_maps(node: &Node) -> usize {
    let in_item =
        |item: &Node| usize::from(matches!(item.value, Value::Map(_))) + listed_maps(item);
    match &node.value {
        Value::List(items) => items.iter().map(in_item).sum(),
        Value::Map(entries) => entries.iter().map(|entry| listed_maps(&entry.value)).sum(),
        Value::Null | Value::Scalar(_) | Value::Invalid => 0,
    }
}
