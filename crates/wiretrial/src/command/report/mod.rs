//! `wiretrial report`.

mod format;
mod plot;
mod target;

use std::io::{self, BufRead, Cursor, Write};
use std::path::PathBuf;

use clap::Args;
use wiretrial_runner::{Store, Stored, write_atomically};

pub(super) use self::format::{Format, json, no_format, no_table, not_rendered, tree};
use self::plot::PlotFlags;
use self::target::check_picture_name;
pub(super) use self::target::check_target;
use super::Outcome;
use crate::console::Console;
use crate::exit::Exit;

#[derive(Args)]
pub(crate) struct Report {
    /// A result's folder, an experiment's report, its name in the history, or `last`
    #[arg(default_value = "last")]
    result: PathBuf,

    /// The kind of report [default: as the name of --out says, else md]
    #[arg(long)]
    format: Option<Format>,

    /// Write it here, not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten, next_help_heading = "One plot of a sweep")]
    plot: PlotFlags,
}

impl Report {
    pub(crate) fn execute(&self, console: &Console, store: &Store) -> Outcome {
        self.out.as_deref().map(check_target).transpose()?;
        let usual = match console.json {
            _ if self.plot.is_given() => Format::Svg,
            true => Format::Json,
            false => Format::Md,
        };
        let format = self.format.or(self.out.as_deref().and_then(Format::of_file)).unwrap_or(usual);
        if let Some(out) = self.out.as_deref().filter(|_| format == Format::Svg) {
            check_picture_name(out)?;
        }
        let mut content = match store.find(&self.result)? {
            stored if self.plot.is_given() => {
                Box::new(Cursor::new(self.plot.render(&stored, format)?))
            }
            Stored::Folder(kept) => Box::new(Cursor::new(format.render(&kept.record)?)),
            Stored::Limit(limit, _) => Box::new(Cursor::new(format.render_limit(&limit)?)),
            Stored::Shrink(record, _) => Box::new(Cursor::new(format.render_shrink(&record)?)),
            Stored::Script(record, _) => {
                Box::new(Cursor::new(format.render_script(&record, store)?))
            }
            // A copy would pass on a damaged report.
            Stored::Report(report) if format == Format::Json => {
                report.read(drop).and_then(|_| format.render_report(&report))?
            }
            Stored::Report(report) => format.render_report(&report)?,
        };
        match &self.out {
            Some(path) => write_atomically(path, content)?,
            None if console.caller.is_some() => {
                let text = io::read_to_string(content).map_err(not_rendered)?;
                console.emit_json(&serde_json::json!({ "type": "text", "text": text }));
            }
            // A line break in JSON is never inside a value.
            None if format == Format::Json => console.emit_with(|out| {
                content.split(b'\n').try_for_each(|line| out.write_all(line?.trim_ascii()))?;
                out.write_all(b"\n")
            }),
            None => console.emit_with(|out| io::copy(&mut content, out).map(drop)),
        }
        Ok(Exit::Passed)
    }
}
