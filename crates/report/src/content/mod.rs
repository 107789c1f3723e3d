//! What reports say of a record, as words and tables. Each table takes the most rows that its
//! reader has room for, keeps those that matter most, and says how many it left out.

pub(crate) mod checks;
pub(crate) mod network;
pub(crate) mod set;
pub(crate) mod udp;
pub(crate) mod verdict;

use std::cmp::Ordering;

/// Stands for a figure that does not exist.
pub(crate) const ABSENT: &str = "–";

pub(crate) fn or_absent<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| ABSENT.to_owned(), show)
}

/// All of `items` in their own order if they are at most `limit`; else the worst, worst first.
pub(crate) fn worst<T, K: PartialOrd>(
    items: impl IntoIterator<Item = T>,
    limit: usize,
    badness: impl Fn(&T) -> K,
) -> Vec<T> {
    let items: Vec<_> = items.into_iter().collect();
    if items.len() <= limit { items } else { worst_first(items, badness).take(limit).collect() }
}

pub(crate) fn worst_first<T, K: PartialOrd>(
    items: impl IntoIterator<Item = T>,
    badness: impl Fn(&T) -> K,
) -> impl Iterator<Item = T> {
    let mut ranked: Vec<_> = items.into_iter().map(|item| (badness(&item), item)).collect();
    ranked.sort_by(|one, other| other.0.partial_cmp(&one.0).unwrap_or(Ordering::Equal));
    ranked.into_iter().map(|(_, item)| item)
}
