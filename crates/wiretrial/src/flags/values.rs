//! Parsers for the values of flags.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::str::FromStr;

use wiretrial_base::{Probability, QuantityError, Time};
use wiretrial_format::document::Loopback;

pub(crate) fn param(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, such as `rtt=80ms`")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

pub(crate) fn folder(path: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(path)).filter(|path| path.is_dir()).ok_or("there is no such folder")
}

/// An address to listen on, where a bare port is one of loopback.
pub(crate) fn listen(text: &str) -> Result<SocketAddr, &'static str> {
    let loopback = |_| text.parse().map(|Loopback(address)| address);
    (text.trim().parse().or_else(loopback))
        .map_err(|_| "write a port, or an IP address and a port, such as `9010` or `0.0.0.0:9010`")
}

/// A duration, in which a bare number counts seconds.
pub(crate) fn seconds(text: &str) -> Result<Time, String> {
    if text.trim().parse::<f64>().is_ok() { quantity(&format!("{text}s")) } else { quantity(text) }
}

pub(crate) fn quantity<T: FromStr<Err = QuantityError>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|QuantityError { message, help }| {
        help.into_iter().fold(message, |message, help| format!("{message}; {help}"))
    })
}

/// The sign may be left out, unless the number could be a ratio.
pub(crate) fn percent(text: &str) -> Result<Probability, String> {
    match text.trim().parse::<f64>() {
        Ok(number) if number > 0.0 && number <= 1.0 => Err(format!(
            "it could be a ratio or a percentage; write {}% or {number}%",
            (number * 1e8).round() / 1e6
        )),
        Ok(_) => quantity(&format!("{text}%")),
        Err(_) => quantity(text),
    }
}
