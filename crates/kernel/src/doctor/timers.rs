//! Measures how punctual this machine is. These checks only ever warn.

use std::hint::black_box;
use std::num::NonZero;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use wiretrial_base::Diagnostic;
use wiretrial_base::codes::machine_timers;
use wiretrial_stats::{Histogram, Quantile};

use super::probes::{PEER, cannot};
use super::{Check, Status, Subject};
use crate::Lab;

const SLOWEST_CLOCK: Duration = Duration::from_micros(1);
const MOST_OVERSLEEP: Duration = Duration::from_micros(150);
const SLOWEST_LINK_CHANGE: Duration = Duration::from_millis(2);
/// The time asked for in all the sleeps of one length.
const SLEEPING: Duration = Duration::from_millis(800);

const QUIETER: &str = "stop other work or give this machine more processors; \
    `--backend sim` does not depend on timers";

pub(super) fn run(lab: Option<&Lab>) -> Vec<Check> {
    // The pump's timers have no slack either. If that is refused, the figures show it.
    rustix::thread::set_current_timer_slack(NonZero::new(1)).ok();
    let findings = [
        (Subject("timers", "clock", "reading the clock"), clock()),
        (Subject("timers", "sleep-200us", "sleeping 200 µs"), sleeps(Duration::from_micros(200))),
        (Subject("timers", "sleep-1ms", "sleeping 1 ms"), sleeps(Duration::from_millis(1))),
        (Subject("timers", "load", "load"), load()),
    ];
    let change = lab.map(|lab| (Subject("timers", "link-change", "changing a link"), changes(lab)));
    let findings = findings.into_iter().chain(change);
    findings.map(|(subject, finding)| subject.check(Status::Warn, finding)).collect()
}

fn within(
    found: Duration,
    limit: Duration,
    detail: String,
    fix: &str,
) -> Result<String, Diagnostic> {
    if found <= limit {
        return Ok(detail);
    }
    Err(machine_timers(format!("{detail}, above {limit:?}")).with_help(fix))
}

fn clock() -> Result<String, Diagnostic> {
    const READS: u32 = 1000;
    let round = |_| {
        let start = Instant::now();
        (0..READS).for_each(|_| _ = black_box(Instant::now()));
        start.elapsed() / READS
    };
    // The best round is the one that nothing interrupted.
    let each = (0..20).map(round).min().unwrap_or_default();
    let fix = "choose `tsc` or `kvm-clock` in \
        /sys/devices/system/clocksource/clocksource0/current_clocksource";
    within(each, SLOWEST_CLOCK, format!("takes {each:?}"), fix)
}

fn sleeps(length: Duration) -> Result<String, Diagnostic> {
    let oversleep = |_| {
        let start = Instant::now();
        thread::sleep(length);
        start.elapsed().saturating_sub(length)
    };
    let count = SLEEPING.as_nanos() / length.as_nanos();
    p99_within("late by", (0..count).map(oversleep), MOST_OVERSLEEP)
}

fn changes(lab: &Lab) -> Result<String, Diagnostic> {
    let change = |index| {
        let start = Instant::now();
        lab.set_reachable(0, &[PEER], index % 2 == 1).map(|()| start.elapsed())
    };
    let times: io::Result<Vec<_>> = (0..500).map(change).collect();
    p99_within("takes", times.map_err(cannot("change a route"))?, SLOWEST_LINK_CHANGE)
}

fn p99_within(
    verb: &str,
    times: impl IntoIterator<Item = Duration>,
    limit: Duration,
) -> Result<String, Diagnostic> {
    let mut micros = Histogram::default();
    times.into_iter().for_each(|time| micros.record(time.as_micros() as u64));
    let [p50, p99] = micros.quantiles([Quantile::P50, Quantile::P99]).unwrap_or_default();
    within(
        Duration::from_micros(p99),
        limit,
        format!("{verb} {p50}µs at p50, {p99}µs at p99"),
        QUIETER,
    )
}

fn load() -> Result<String, Diagnostic> {
    let averages = fs::read_to_string("/proc/loadavg").map_err(cannot("read the load"))?;
    let processors = thread::available_parallelism().map_err(cannot("count the processors"))?;
    let last_minute = averages.split(' ').next().unwrap_or_default();
    let detail = format!("{last_minute} over the last minute; processors: {processors}");
    if last_minute.parse().is_ok_and(|load: f64| load > processors.get() as f64) {
        return Err(machine_timers(detail).with_help(QUIETER));
    }
    Ok(detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_late_wake_in_a_hundred_is_tolerated_and_two_are_not() {
        let with_late = |late| {
            let times = (0..100).map(|index| if index < late { 400 } else { 20 });
            p99_within("late by", times.map(Duration::from_micros), MOST_OVERSLEEP)
        };
        assert_eq!(with_late(1).unwrap(), "late by 20µs at p50, 20µs at p99");
        let warning = with_late(2).unwrap_err();
        assert_eq!(warning.message, "late by 20µs at p50, 400µs at p99, above 150µs");
    }
}
