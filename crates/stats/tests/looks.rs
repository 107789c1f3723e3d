//! The stopping rule, against arithmetic and by simulation.

use std::f64::consts::{LN_2, TAU};

use wiretrial_base::{Seed, Stream};
use wiretrial_stats::Outcome::{Failed, Passed, Undecided};
use wiretrial_stats::{
    Aspect, Bound, Check, Confidence, Looks, Metric, Metrics, Nature, Outcome, SetTable, Statistic,
    Stop, Unit, Verdict, judge_set,
};

const MEAN: Confidence = Confidence { statistic: Statistic::Mean, level: 0.95 };
const MEDIAN: Confidence = Confidence { statistic: Statistic::Median, level: 0.95 };

fn bound(sign: &str, threshold: f64) -> Bound {
    Bound { comparison: serde_json::from_value(sign.into()).unwrap(), threshold, text: sign.into() }
}

fn check(aspect: Aspect, sign: &str, threshold: f64) -> [Check; 1] {
    let (label, metric, bound) = (String::new(), "x".to_owned(), bound(sign, threshold));
    [Check { label, metric, unit: Unit::Seconds, aspect, bound, location: None }]
}

fn share_below(each: f64) -> Aspect {
    Aspect::Share { each: bound("<", each) }
}

/// Runs until the rule stops. NaN stands for a run that was cut short.
fn until_stopped(
    checks: &[Check],
    looks: Looks,
    nature: Nature,
    mut draw: impl FnMut() -> f64,
) -> (Stop, Verdict, SetTable) {
    let metric = Metric { unit: Unit::Seconds, nature, value: Ok(0.0) };
    let (mut table, mut metrics) = (SetTable::new(), Metrics::from([("x".to_owned(), metric)]));
    for size in looks.sizes() {
        for index in table.runs(0)..size {
            metrics[0].value = Some(draw()).filter(|it| !it.is_nan()).ok_or(Metric::CUT_SHORT);
            table.append(0, index, &metrics).unwrap();
        }
        let verdict = looks.judge(&table, 0, checks, true);
        if let Some(stop) = looks.stop(checks, &verdict, true) {
            return (stop, verdict, table);
        }
    }
    panic!("the last look must stop");
}

#[test]
fn looks_double_from_the_least_and_end_on_the_most() {
    let sizes = |aspect, confidence, least, most| -> Vec<u64> {
        Looks::new(&check(aspect, "<", 1.0), confidence, least, most).sizes().collect()
    };
    assert_eq!(sizes(share_below(1.0), MEAN, 5, 1000), [10, 20, 40, 80, 160, 320, 640, 1000]);
    assert_eq!(sizes(Aspect::CiHigh, MEAN, 5, 1000), [30, 60, 120, 240, 480, 1000]);
    assert_eq!(sizes(Aspect::CiHigh, MEDIAN, 5, 21), [10, 21]);
    assert_eq!(sizes(Aspect::CiHigh, MEAN, 200, 500), [200, 500]);
    assert_eq!(sizes(Aspect::CiHigh, MEAN, 5, 7), [7]);
}

#[test]
fn a_clean_share_passes_at_the_first_look_that_arithmetic_allows() {
    // Eight looks leave 0.025 / 8 on each side, and 0.9⁴⁰ > 0.003125 > 0.9⁸⁰.
    let checks = check(share_below(1.0), ">=", 0.9);
    let looks = Looks::new(&checks, MEAN, 5, 1000);
    let (stop, verdict, _) = until_stopped(&checks, looks, Nature::Magnitude, || 0.0);
    assert_eq!((stop, verdict.outcome, verdict.runs), (Stop::Decided, Passed, 80));
    let interval = verdict.checks[0].interval.as_ref().unwrap();
    assert!((interval.low - 0.003_125_f64.powf(1.0 / 80.0)).abs() < 1e-12, "{interval:?}");
    assert_eq!((interval.level, verdict.checks[0].actual), (0.95, Some(interval.low)));
}

#[test]
fn an_estimate_that_misses_the_bound_decides_nothing() {
    let checks = check(Aspect::CiHigh, "<", 0.99);
    let mut values = [0.0, 2.0].into_iter().cycle();
    let looks = Looks::new(&checks, MEAN, 5, 100);
    let (stop, verdict, table) =
        until_stopped(&checks, looks, Nature::Magnitude, || values.next().unwrap());
    assert_eq!((stop, verdict.outcome, verdict.runs), (Stop::MaxRepetitions, Undecided, 100));
    assert_eq!(judge_set(&table, 0, &checks, MEAN).outcome, Failed);
}

#[test]
fn a_mean_that_no_further_run_can_give_ends_the_set() {
    let checks = check(Aspect::CiHigh, "<", 5.0);
    let mut values = [1.0, f64::NAN].into_iter().cycle();
    let looks = Looks::new(&checks, MEAN, 5, 1000);
    let (stop, verdict, _) =
        until_stopped(&checks, looks, Nature::Magnitude, || values.next().unwrap());
    assert_eq!((stop, verdict.outcome, verdict.runs), (Stop::Undecidable, Undecided, 30));
}

/// Holds how often sets pass and fail against the level. Each bound sits on the truth, so a pass
/// is that of a claim that is just false, and a failure that of one that is just true.
fn rates(
    name: &str,
    checks: [Check; 1],
    confidence: Confidence,
    nature: Nature,
    draw: fn(&mut Stream) -> f64,
) {
    let sets = std::env::var("WIRETRIAL_SIMULATED_SETS").map_or(400, |it| it.parse().unwrap());
    let mut stream = Seed(1).stream(&[name]);
    let looks = Looks::new(&checks, confidence, 5, 1000);
    let outcomes: Vec<Outcome> = (0..sets)
        .map(|_| until_stopped(&checks, looks, nature, || draw(&mut stream)).1.outcome)
        .collect();
    let [passed, failed] = [Passed, Failed].map(|outcome| {
        100.0 * outcomes.iter().filter(|it| **it == outcome).count() as f64 / f64::from(sets)
    });
    println!("{name}: passed {passed:.2}%, failed {failed:.2}%");
    // Each side of a 95% interval has 2.5%. A sample of sets may exceed that by chance.
    let allowed = 2.5 + 200.0 * (0.025 * 0.975 / f64::from(sets)).sqrt();
    assert!(passed <= allowed && failed <= allowed, "{name}: {passed}% and {failed}%");
    assert!(passed + failed > 0.0, "{name}: a rule that never decides is never wrong");
}

/// By Box and Muller.
fn normal(stream: &mut Stream) -> f64 {
    stream.exponential(2.0).sqrt() * (TAU * stream.unit()).cos()
}

fn exponential(stream: &mut Stream) -> f64 {
    stream.exponential(1.0)
}

#[test]
fn errors_on_the_mean_of_normal_values() {
    let checks = check(Aspect::Ci95High, "<", 0.0);
    rates("mean, normal", checks, MEAN, Nature::Signed, normal);
}

#[test]
fn errors_on_the_mean_of_exponential_values() {
    let checks = check(Aspect::CiHigh, "<", 1.0);
    rates("mean, exponential", checks, MEAN, Nature::Magnitude, exponential);
}

#[test]
fn errors_on_a_ceiling_over_the_lower_end() {
    let checks = check(Aspect::Ci95Low, "<", 1.0);
    rates("mean, exponential, near end", checks, MEAN, Nature::Magnitude, exponential);
}

#[test]
fn errors_on_a_median() {
    let checks = check(Aspect::CiHigh, "<", LN_2);
    rates("median, exponential", checks, MEDIAN, Nature::Magnitude, exponential);
}

#[test]
fn errors_on_a_share() {
    let checks = check(share_below(10_f64.ln()), ">", 0.9);
    rates("share of 90%", checks, MEAN, Nature::Magnitude, exponential);
}

#[test]
fn errors_on_yes_or_no() {
    let checks = check(Aspect::Ci95Low, ">", 0.5);
    rates("yes or no", checks, MEAN, Nature::YesNo, |it| f64::from(exponential(it) < LN_2));
}
