//! What a person is told about `--resume`.

use std::env;

use wiretrial_report::{Tone, number, printable};
use wiretrial_runner::Record;

use crate::console::command_line;

/// What was taken over, and how to go on.
pub(super) fn advice(record: &Record, was_asked: bool) -> String {
    let Some(head) = record.head() else { return String::new() };
    let taken = was_asked.then(|| match head.resumed {
        0 => "there was nothing to resume, so it began anew".to_owned(),
        resumed => format!("resumed with {} already finished", number::counted(resumed, "run")),
    });
    let next = head.interrupted.then(|| {
        let mut words: Vec<_> = env::args_os().skip(1).map(|it| it.display().to_string()).collect();
        let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.splice(end..end, (!was_asked).then(|| "--resume".to_owned()));
        format!("to go on: {}", printable(&command_line(&words)))
    });
    let taken = taken.map(|line| Tone::Faint.paint(&line));
    taken.into_iter().chain(next).map(|line| line + "\n").collect()
}
