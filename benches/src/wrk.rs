//! wrk, the fastest HTTP client that we know of. It checks nothing.

use crate::Result;
use crate::bench::time;
use crate::server::client;

/// What wrk prints after pressing on `url` from one thread.
fn press(url: &str, connections: u32, seconds: u32) -> Result<String> {
    let options = ["-t1".to_owned(), format!("-c{connections}"), format!("-d{seconds}s")];
    let printed = time(client("wrk").args(options).args(["--latency", url]))?.succeeded()?.output;
    if printed.contains("Non-2xx") || printed.contains("Socket errors") {
        return Err(format!("some requests failed:\n{printed}").into());
    }
    Ok(printed)
}

/// The word after `label`.
fn figure<'a>(printed: &'a str, label: &str) -> Result<&'a str> {
    let mut words = printed.split_whitespace().skip_while(|word| *word != label);
    Ok(words.nth(1).ok_or(format!("wrk printed no {label}"))?)
}

/// Thousands of requests a second, over 64 connections.
pub(crate) fn rate(url: &str, seconds: u32) -> Result<f64> {
    Ok(figure(&press(url, 64, seconds)?, "Requests/sec:")?.parse::<f64>()? / 1e3)
}
