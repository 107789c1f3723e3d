//! Keeps link models from asking for more steps than a run can get through.

use wiretrial_base::Time;
use wiretrial_network::{LinkModel, ModelKind, State, TraceData};

use crate::findings::Findings;
use crate::source::Span;

const MOST_STATE_CHANGES: u64 = 10_000_000;
const MOST_TRACE_ROWS: u64 = 1_000_000_000;
/// A Markov model's pace is taken over this many visits, so that a few brief states between long
/// ones do not count against it.
const VISITS: u32 = 64;

/// What the models of all links so far play in one run.
#[derive(Default)]
pub(super) struct Playback {
    state_changes: f64,
    trace_rows: f64,
}

impl Playback {
    /// Blames only the model that passes a limit.
    pub(super) fn add(
        &mut self,
        model: &LinkModel,
        duration: Time,
        span: Option<Span>,
        findings: &mut Findings,
    ) {
        let (total, most, what, help) = match model.kind {
            ModelKind::Trace { .. } => {
                (&mut self.trace_rows, MOST_TRACE_ROWS, "rows of traces", "use a coarser trace")
            }
            _ => (
                &mut self.state_changes,
                MOST_STATE_CHANGES,
                "changes of state",
                "make the states last longer",
            ),
        };
        let was_within = *total <= most as f64;
        *total += steps(&model.kind, duration - model.begin);
        if was_within && *total > most as f64 {
            let message = format!("with this model, a run would play over {most} {what}");
            findings
                .add(span, "limit.steps", message)
                .help(format!("{help}, or shorten `duration`"));
        }
    }
}

fn steps(kind: &ModelKind, playing: Time) -> f64 {
    let in_passes = |steps: usize, period_ns: f64, repeat: bool| {
        let passes = playing.0 as f64 / period_ns;
        steps as f64 * if repeat { passes } else { passes.min(1.0) }
    };
    match kind {
        ModelKind::Periodic { states, repeat } => {
            in_passes(states.len(), states.iter().map(|state| state.stay.0 as f64).sum(), *repeat)
        }
        ModelKind::Markov { states, .. } => playing.0 as f64 / shortest_mean_stay_ns(states),
        ModelKind::Trace { traces, repeat } => {
            let rows = traces.iter().flatten().map(|trace| match &trace.data {
                TraceData::Rows { rows, period } => in_passes(rows.len(), period.0 as f64, *repeat),
                // Only those that carry a frame are looked at.
                TraceData::Opportunities(_) => 0.0,
            });
            rows.sum()
        }
    }
}

/// The mean stay of the next visits, from the state where that is shortest. The mean of the whole
/// chain would overlook a fast loop that is seldom entered and never left.
fn shortest_mean_stay_ns(states: &[State]) -> f64 {
    let mut time_ahead = vec![0.0; states.len()];
    for _ in 0..VISITS {
        let from = |state: &State| {
            let later =
                state.successors.iter().map(|(to, chance)| chance.as_f64() * time_ahead[*to]);
            state.stay.0 as f64 + later.sum::<f64>()
        };
        time_ahead = states.iter().map(from).collect();
    }
    time_ahead.into_iter().fold(f64::INFINITY, f64::min) / f64::from(VISITS)
}
