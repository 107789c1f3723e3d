//! wrk, the fastest HTTP client that we know of. It checks nothing.

use crate::Result;
use crate::bench::{Timed, time};
use crate::server::client;

/// Presses on `url` from one thread.
fn press(url: &str, connections: u32, seconds: u32) -> Result<Timed> {
    let options = ["-t1".to_owned(), format!("-c{connections}"), format!("-d{seconds}s")];
    let timed = time(client("wrk").args(options).args(["--latency", url]))?.succeeded()?;
    let printed = &timed.output;
    if printed.contains("Non-2xx") || printed.contains("Socket errors") {
        return Err(format!("some requests failed:\n{printed}").into());
    }
    Ok(timed)
}

/// The word after `label`.
fn figure<'a>(printed: &'a str, label: &str) -> Result<&'a str> {
    let mut words = printed.split_whitespace().skip_while(|word| *word != label);
    Ok(words.nth(1).ok_or(format!("wrk printed no {label}"))?)
}

/// Thousands of requests a second, over 64 connections.
pub(crate) fn rate(url: &str, seconds: u32) -> Result<f64> {
    Ok(figure(&press(url, 64, seconds)?.output, "Requests/sec:")?.parse::<f64>()? / 1e3)
}

/// As [`rate`], but for each second that wrk spent on a core.
pub(crate) fn efficiency(url: &str, seconds: u32) -> Result<f64> {
    let timed = press(url, 64, seconds)?;
    let (before, _) = timed.output.split_once(" requests in").ok_or("wrk printed no count")?;
    let requests: f64 = before.split_whitespace().last().unwrap_or_default().parse()?;
    Ok(requests / timed.busy_seconds / 1e3)
}

/// The median on one connection, in microseconds.
pub(crate) fn latency(url: &str) -> Result<f64> {
    let printed = press(url, 1, 2)?.output;
    Ok(figure(&printed, "50%")?.strip_suffix("us").ok_or("the median is too long")?.parse()?)
}
