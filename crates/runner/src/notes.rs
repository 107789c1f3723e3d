//! Sentences on what a reader of a result might miss or misread.

use wiretrial_format::Plan;
use wiretrial_network::{Counters, DirectionId, Extremes};
use wiretrial_record::Stopping;
use wiretrial_stats::{Stop, could_have_missed};

/// Below this many runs, a set says what it could have missed.
const FEW_RUNS: u64 = 30;

/// `counters` are by direction.
pub(crate) fn on_links(plan: &Plan, counters: &[Counters]) -> Vec<String> {
    let topology = &plan.topology;
    let extremes = Extremes::of(topology, &plan.timeline);
    let tally = |count: &dyn Fn(DirectionId, &Counters) -> u64| {
        let counted: Vec<_> = topology
            .direction_ids()
            .zip(counters)
            .map(|(id, counters)| (count(id, counters), id))
            .filter(|(count, _)| *count > 0)
            .collect();
        let (_, worst) = counted.iter().max()?;
        let others = if counted.len() > 1 { " and elsewhere" } else { "" };
        let total: u64 = counted.iter().map(|(count, _)| count).sum();
        let frames = if total == 1 { "frame" } else { "frames" };
        Some(format!(
            "{total} {frames} on {}/{}{others}",
            topology.link(worst.link()).name,
            worst.side()
        ))
    };
    let overtook = tally(&|id, counters| {
        if counters.overtook > 0 && extremes[id.index()].jitter_reorders {
            counters.overtook
        } else {
            0
        }
    });
    let unsettled = tally(&|_, counters| counters.dropped_unsettled);
    let notes = [
        overtook.map(|frames| format!("{frames} overtook others. Jitter does that, unless it has `keep-order: true`.")),
        unsettled.map(|frames| format!("{frames} had not arrived when the run ended, which counts as loss. `--settle` sets how long a run waits.")),
    ];
    notes.into_iter().flatten().collect()
}

/// Why a set that chose its own size stopped.
pub(crate) fn on_stopping(stopping: &Stopping) -> Option<String> {
    let why = match stopping.reason? {
        Stop::Decided => "every bound on an interval or a share was decided",
        Stop::NoChance => "more would be the same, so the estimates are exact",
        Stop::Undecidable => "no further run can give the mean of runs that were cut short",
        Stop::MaxRepetitions => "`--max-repetitions` allows no more",
    };
    let widened = match stopping.reason? {
        Stop::NoChance => "",
        _ => " Intervals are widened to allow for looking at them as the set grew.",
    };
    Some(format!("Stopped at {} runs: {why}.{widened}", stopping.looks.last()?.runs))
}

pub(crate) fn on_set(runs: u64, runs_differ: bool, level: f64) -> Option<String> {
    match runs {
        0 => None,
        _ if !runs_differ => {
            Some(format!("Nothing was drawn at random, so these {runs} runs are all one run."))
        }
        FEW_RUNS.. => None,
        _ => Some(format!(
            "{runs} runs could have missed something that happens in up to {:.0}% of runs.",
            100.0 * could_have_missed(runs, level)
        )),
    }
}
