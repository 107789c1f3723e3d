//! What reports say of a record, as words and tables. Each table takes the most rows that its
//! reader has room for, keeps those that matter most, and says how many it left out.

pub(crate) mod checks;
pub(crate) mod differences;
pub(crate) mod disturbances;
pub(crate) mod experiment;
pub(crate) mod lab;
pub(crate) mod limit;
pub(crate) mod load;
pub(crate) mod network;
pub(crate) mod programs;
pub(crate) mod relay;
pub(crate) mod set;
pub(crate) mod shrink;
pub(crate) mod sweep;
pub(crate) mod tcp;
pub(crate) mod udp;
pub(crate) mod underlay;
pub(crate) mod verdict;

use std::cmp::Ordering;

use wiretrial_base::Time;
use wiretrial_record::RunRecord;

use crate::{Table, number};

/// Stands for a figure that does not exist.
pub(crate) const ABSENT: &str = "–";

pub(crate) fn or_absent<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| ABSENT.to_owned(), show)
}

pub(crate) fn if_any(things: u64) -> Option<String> {
    (things > 0).then(|| number::count(things))
}

/// When the measured phase ended, unless it was interrupted.
pub(crate) fn phase_end(run: &RunRecord) -> Time {
    run.timing.ended_early_ns.unwrap_or(run.timing.duration_ns)
}

/// Where a plot in bins of this width ends: with the bin in which the phase ended.
pub(crate) fn plot_end(run: &RunRecord, bin: Time) -> Time {
    bin.times(phase_end(run).0.div_ceil(bin.0.max(1))).min(run.timing.duration_ns)
}

/// `10 s`, or `2.5 s of at most 10 s` where a program ended the run.
pub(crate) fn length(run: &RunRecord) -> String {
    let duration = number::time(run.timing.duration_ns);
    match run.timing.ended_early_ns {
        Some(end) => format!("{} of at most {duration}", number::time(end)),
        None => duration,
    }
}

/// A row's name, and its value for a workload that has one.
pub(crate) type Figure<T> = (&'static str, fn(&T) -> Option<String>);

/// Every figure that some workload has, in a column for each workload.
fn columns<T>(workloads: &[T], id: fn(&T) -> &str, figures: &[Figure<T>]) -> Table {
    let headings = ["figure"].into_iter().chain(workloads.iter().map(id));
    let mut table = Table::new(headings).numeric(1..=workloads.len());
    for (name, figure) in figures {
        let values: Vec<_> = workloads.iter().map(figure).collect();
        if values.iter().any(Option::is_some) {
            let values = values.iter().map(|value| value.as_deref().unwrap_or(ABSENT));
            table.row([*name].into_iter().chain(values));
        }
    }
    table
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
