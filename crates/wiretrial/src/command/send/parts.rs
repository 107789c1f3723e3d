//! The options that several protocols share.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use wiretrial_base::{Diagnostic, Time};
use wiretrial_expr::{Matcher, Mode, hex};
use wiretrial_format::experiment::fields;
use wiretrial_format::experiment::plan::Tls;
use wiretrial_protocol::http::Field;
use wiretrial_runner::Error;

use super::argument;
use crate::flags::values::quantity;

const LARGEST_FILE: u64 = 256 << 20;

#[derive(Args)]
#[group(multiple = false)]
pub(super) struct Content {
    /// The message
    #[arg(long, allow_hyphen_values = true)]
    pub text: Option<String>,

    /// The message as bytes, such as "0a ff"
    #[arg(long)]
    hex: Option<String>,
}

impl Content {
    /// `None` if neither was given.
    pub(super) fn bytes(&self) -> Result<Option<Vec<u8>>, Error> {
        let text = self.text.clone().map(|text| Ok(text.into_bytes()));
        argument("--hex", text.or(self.hex.as_deref().map(hex::parse)).transpose())
    }
}

#[derive(Args)]
#[group(multiple = false)]
pub(super) struct Expectation {
    /// Wait for an answer that contains this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    expect: Option<String>,

    /// Wait for an answer that matches this
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    expect_regex: Option<String>,

    /// Wait for any answer
    #[arg(long)]
    wait: bool,
}

impl Expectation {
    /// `None` if no answer is awaited.
    pub(super) fn matcher(&self) -> Result<Option<Matcher>, Error> {
        let (name, mode, pattern) = match (&self.expect, &self.expect_regex) {
            (Some(text), _) => ("--expect", Mode::Contains, text),
            (_, Some(regex)) => ("--expect-regex", Mode::Regex, regex),
            _ => return Ok(self.wait.then(Matcher::default)),
        };
        argument(name, fields::matcher(mode, pattern)).map(Some)
    }
}

#[derive(Args)]
pub(super) struct Headers {
    /// A header, as "Name: value"; may be repeated
    #[arg(short = 'H', long = "header", value_name = "HEADER")]
    lines: Vec<String>,
}

impl Headers {
    pub(super) fn fields(&self) -> Result<Vec<Field>, Error> {
        argument("--header", self.lines.iter().map(|line| fields::header_line(line)).collect())
    }
}

#[derive(Args)]
pub(super) struct Trust {
    /// Trust the certificates in this PEM file, beside the system's
    #[arg(long, value_name = "FILE")]
    pub ca: Option<PathBuf>,
}

impl Trust {
    pub(super) fn tls(&self) -> Result<Tls, Error> {
        let pem = self.ca.as_deref().map(|path| read("--ca", path)).transpose()?;
        Ok(Tls { ca: pem.map(Into::into) })
    }
}

/// The file that the argument `name` names.
pub(super) fn read(name: &str, path: &Path) -> Result<Vec<u8>, Error> {
    let unreadable = |error| {
        Diagnostic::new("file.unreadable", format!("cannot read {}: {error}", path.display()))
    };
    // A pipe or a device may never end.
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    let whole = read.map_err(unreadable).and_then(|length| {
        let message =
            format!("{} is larger than the limit of {} MiB", path.display(), LARGEST_FILE >> 20);
        if length as u64 > LARGEST_FILE {
            Err(Diagnostic::new("file.too-large", message))
        } else {
            Ok(bytes)
        }
    });
    argument(name, whole)
}

/// `USER:PASSWORD`, split at the first colon.
pub(super) fn login(text: &str) -> (String, String) {
    let (user, password) = text.split_once(':').unwrap_or((text, ""));
    (user.to_owned(), password.to_owned())
}

/// A bare number is milliseconds, as in an experiment's `timeout_ms`.
pub(super) fn timeout(text: &str) -> Result<Time, String> {
    let time = text.trim().parse().map(Time::from_millis).or_else(|_| quantity(text))?;
    if time == Time::ZERO { Err("it must be above zero".to_owned()) } else { Ok(time) }
}
