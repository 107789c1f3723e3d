//! strace lists the system calls by which a job changes the disk, and strikes at one of them. A timer
//! would hardly ever hit the microseconds between two renames.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use wiretrial_base::Stream;

const TRACED: &str =
    "trace=/^(openat|write|copy_file_range|fsync|rmdir|(mkdir|link|unlink|rename)(at2?)?)$";

/// The `nth` call with this name in its thread.
#[derive(Clone, Debug)]
pub(super) struct Call {
    pub name: String,
    pub nth: usize,
}

/// The words that run a command under strace, which leaves it its process id and its children.
pub(super) fn strace(log: &Path, expressions: &[String]) -> Vec<String> {
    let words = "strace --daemonize --follow-forks --detach-on=execve -qq -y -s0".split(' ');
    let expressions = expressions.iter().map(String::as_str).chain([TRACED]);
    let words =
        words.chain(["-o", log.to_str().unwrap()]).chain(expressions.flat_map(|it| ["-e", it]));
    words.map(str::to_owned).collect()
}

/// The calls in a `log` that change something on a disk, and whose lines pass `filter`.
pub(super) fn changes_in(log: &str, filter: impl Fn(&str) -> bool) -> Vec<Call> {
    let (mut counts, mut calls) = (BTreeMap::<_, usize>::new(), Vec::new());
    for line in log.lines() {
        let Some((head, arguments)) = line.split_once('(') else { continue };
        let [thread, name] = Vec::from_iter(head.split_whitespace())[..] else { continue };
        let nth = counts.entry((thread, name)).or_default();
        *nth += 1;
        let is_change = match name {
            "openat" => arguments.contains("O_CREAT"),
            "write" => arguments.contains("</"),
            _ => true,
        };
        if is_change && filter(line) {
            calls.push(Call { name: name.to_owned(), nth: *nth });
        }
    }
    calls
}

impl Call {
    /// Each name is as likely as another, so that the few renames are not lost among the writes.
    pub(super) fn any_of<'a>(calls: &'a [Self], chance: &mut Stream) -> &'a Self {
        let names = Vec::from_iter(BTreeSet::from_iter(calls.iter().map(|call| &call.name)));
        let name = names[chance.below(names.len() as u64) as usize];
        let named = Vec::from_iter(calls.iter().filter(|call| call.name == *name));
        named[chance.below(named.len() as u64) as usize]
    }

    pub(super) fn takes_space(&self) -> bool {
        !self.name.starts_with("unlink") && self.name != "rmdir"
    }
}
