//! Rows of a table that sets our figures beside a peer's.

use crate::Result;

pub(crate) fn heading(peer: &str) {
    println!("| Work | wiretrial | {peer} | Ratio | Target |\n|---|---|---|---|---|");
}

pub(crate) fn beside(work: &str, unit: &str, target: &str, ours: f64, peer: Option<f64>) {
    let [peer, ratio] = peer.map_or_else(Default::default, |peer| {
        [format!("{} {unit}", digits(peer)), format!("{} ×", digits(ours / peer))]
    });
    println!("| {work} | {} {unit} | {peer} | {ratio} | {target} |", digits(ours));
}

/// A peer's figure, or else a line that says why there is none.
pub(crate) fn of_peer<T>(name: &str, figure: Result<T>) -> Option<T> {
    figure.inspect_err(|error| eprintln!("{name} is left out: {error}")).ok()
}

/// To three significant digits, or whole.
pub(crate) fn digits(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize)
}

pub(crate) fn median(times: usize, measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    median_by(times, |value| *value, measure)
}

pub(crate) fn median_by<T>(
    times: usize,
    key: fn(&T) -> f64,
    mut measure: impl FnMut() -> Result<T>,
) -> Result<T> {
    let mut values = (0..times).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    values.sort_by(|a, b| key(a).total_cmp(&key(b)));
    Ok(values.swap_remove(times / 2))
}
