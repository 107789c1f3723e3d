//! Whether a load passes, and who is to blame if it does not.

use wiretrial_base::{Diagnostic, Time};
use wiretrial_format::experiment::plan::{LoadMetric, LoadPlan, Threshold};
use wiretrial_record::catalogue::LoadCounts;
use wiretrial_record::experiment::{LoadRecord, ThresholdRecord};

use super::tally::{Tally, figures};
use super::{codes, rounded};

/// Of the requests, one in so many may be late, however long the load.
const LATE_SHARE: u64 = 20;
/// A hiccup may make half of a load late, but at least and at most so much of it.
const HICCUP: [Time; 2] = [Time::from_millis(500), Time::from_secs(1)];

pub(super) fn judge(threshold: &Threshold, record: &LoadRecord) -> ThresholdRecord {
    let (metric, op) = (threshold.metric.name(), threshold.op.name());
    let actual = record.figure(metric);
    let held = actual.is_some_and(|actual| threshold.bound().holds(actual));
    ThresholdRecord { metric: metric.into(), op: op.into(), value: threshold.value, actual, held }
}

/// The fault of a machine that was late with more than one hiccup explains.
pub(super) fn fell_behind(plan: &LoadPlan, tally: &Tally) -> Option<Diagnostic> {
    let duration = plan.shape.duration();
    let hiccup = Time(duration.0 / 2).clamp(HICCUP[0], HICCUP[1]);
    // A thread that is slow to read answers keeps `concurrency` full by itself.
    let is_strained = tally.strain > hiccup.max(Time(duration.0 / 2));
    let late = tally.late + tally.overdue + if is_strained { tally.counts.missed } else { 0 };
    let total = tally.counts.sent() + tally.counts.missed;
    let late_seconds = duration.as_secs_f64() * late as f64 / total.max(1) as f64;
    let is_lasting = late * LATE_SHARE > total && late_seconds > hiccup.as_secs_f64();
    (tally.overdue > 0 || is_lasting).then(|| {
        let reached = tally.counts.rps().map_or(0.0, f64::round);
        codes::load_behind(late, total)
            .with_detail(format!("it reached {reached} requests a second"))
    })
}

/// Why a load that ran to its end fails. `record` has its thresholds.
pub(super) fn failure(
    plan: &LoadPlan,
    record: &LoadRecord,
    tally: &mut Tally,
) -> Option<Diagnostic> {
    let on_time = LoadCounts { duration: plan.shape.duration(), ..tally.counts };
    let punctual = figures(&on_time, &mut tally.punctual_latency);
    let broken = || plan.thresholds.iter().zip(&record.thresholds).filter(|(_, it)| !it.held);
    if let Some((threshold, judged)) = broken().find(|(it, _)| !judge(it, &punctual).held) {
        return Some(threshold.place.blame(breach(judged)));
    }
    if !plan.thresholds.iter().any(|it| it.metric == LoadMetric::ErrorRate) {
        if record.ok == 0 {
            return Some(codes::load_none_succeeded(record.sent));
        }
        if let Some(concurrency) = plan.concurrency.filter(|_| record.missed > 0) {
            return Some(codes::load_missed(record.missed, concurrency));
        }
    }
    let (threshold, judged) = broken().next()?;
    let detail = format!("{}; without that lateness it does", breach(judged).message);
    let problem = codes::load_behind(tally.delayed, record.sent).with_detail(detail);
    Some(threshold.place.blame(problem))
}

fn breach(ThresholdRecord { metric, op, value, actual, .. }: &ThresholdRecord) -> Diagnostic {
    let Some(actual) = *actual else { return codes::load_no_data(metric) };
    // Rounding must not make a near miss look like the bound itself.
    let shown = Some(rounded(actual)).filter(|it| (it - value).abs() > 0.001).unwrap_or(actual);
    codes::load_threshold(metric, op, value, shown)
}
