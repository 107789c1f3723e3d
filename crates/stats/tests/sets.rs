//! The set table and the judging of runs and sets, through the public interface.

use proptest::prelude::*;
use wiretrial_base::Time;
use wiretrial_stats::Outcome::{Failed, Passed, Undecided};
use wiretrial_stats::{
    Aspect, Bound, Check, CheckResult, Comparison, Confidence, Metric, Metrics, Nature,
    PartialMetric, SetTable, Statistic, TableError, Unit, allow_for_lateness, judge_run, judge_set,
};

const ONE_TO_FIVE: [f64; 5] = [3.0, 1.0, 5.0, 2.0, 4.0];
/// Stands for a run without the metric.
const ABSENT: f64 = f64::NAN;
/// Stands for a run whose workload failed.
const CUT: f64 = -1.0;

fn bound(text: &str) -> Bound {
    let (sign, number) = text.split_once(' ').unwrap();
    let comparison: Comparison = serde_json::from_value(sign.into()).unwrap();
    Bound { comparison, threshold: number.parse().unwrap(), text: text.to_owned() }
}

fn check(aspect: Aspect, text: &str) -> Check {
    Check {
        label: text.to_owned(),
        metric: "delay".to_owned(),
        unit: Unit::Seconds,
        aspect,
        bound: bound(text),
        location: None,
    }
}

fn share(each: &str) -> Aspect {
    Aspect::Share { each: bound(each) }
}

fn seconds(value: f64) -> Metric {
    let value = match value {
        CUT => Err(Metric::CUT_SHORT),
        _ if value.is_nan() => Err("no packet arrived"),
        _ => Ok(value),
    };
    Metric { unit: Unit::Seconds, nature: Nature::Magnitude, value }
}

fn run(delay: f64) -> Metrics {
    Metrics::from([("delay".to_owned(), seconds(delay))])
}

fn table(delays: &[f64]) -> SetTable {
    let mut table = SetTable::new();
    for (index, &delay) in (0..).zip(delays) {
        table.append(0, index, &run(delay)).unwrap();
    }
    table
}

fn judge_at(delays: &[f64], aspect: Aspect, text: &str, confidence: Confidence) -> CheckResult {
    judge_set(&table(delays), 0, &[check(aspect, text)], confidence).checks.remove(0)
}

fn judge(delays: &[f64], aspect: Aspect, text: &str) -> CheckResult {
    judge_at(delays, aspect, text, Confidence::default())
}

/// `quick` runs of 1 s, then `slow` runs of 9 s.
fn mix(quick: usize, slow: usize) -> Vec<f64> {
    [vec![1.0; quick], vec![9.0; slow]].concat()
}

#[test]
fn a_run_is_judged_on_its_value_checks_alone() {
    let checks = [
        check(Aspect::Value, "<= 2"),
        check(Aspect::Value, "< 2"),
        check(Aspect::Value, ">= 2"),
        check(Aspect::Value, "> 2.5"),
        check(Aspect::Mean, "< 9"),
    ];
    let verdict = judge_run(&checks, &run(2.0));
    let results: Vec<_> = verdict.checks.iter().map(|it| (it.passed, it.margin.unwrap())).collect();
    assert_eq!(results, [(true, 0.0), (false, 0.0), (true, 0.0), (false, -0.5)]);
    assert_eq!((verdict.passed, verdict.outcome), (false, Failed));
}

#[test]
fn no_data_is_never_a_pass() {
    for (metrics, note) in [
        (run(ABSENT), "no value: no packet arrived"),
        (run(f64::INFINITY), "no value: it is not a finite number"),
        (Metrics::new(), "no value: it was not measured"),
    ] {
        let result = judge_run(&[check(Aspect::Value, ">= 0")], &metrics).checks.remove(0);
        assert_eq!((result.outcome, result.actual), (Failed, None));
        assert_eq!(result.note.unwrap(), note);
    }
    assert_eq!(judge(&[], Aspect::Value, ">= 0").outcome, Failed);
    assert_eq!(judge(&[], share("< 3"), "< 0.5").outcome, Failed);
}

#[test]
fn a_run_misses_only_what_one_run_can_spoil() {
    for (aspect, text, misses) in [
        (Aspect::Value, "< 3", true),
        (Aspect::Value, "> 3", false),
        (Aspect::Max, "< 3", true),
        (Aspect::Max, "> 9", false),
        (Aspect::Min, "> 9", true),
        (Aspect::Min, "< 3", false),
        (Aspect::Mean, "< 3", false),
        (share("< 3"), ">= 0.9", true),
        (share("> 3"), ">= 0.9", false),
        (share("> 3"), "< 0.1", true),
        (share("< 3"), "< 0.1", false),
    ] {
        let check = check(aspect, text);
        assert_eq!(check.misses(&run(5.0)), misses, "{check:?}");
        assert!(check.misses(&run(ABSENT)), "{check:?}");
    }
}

#[test]
fn each_statistic_is_held_against_its_bound() {
    for (aspect, text, actual, outcome, missed, example) in [
        (Aspect::Value, "< 4", 10.0, Failed, 2, Some(2)),
        (Aspect::Value, ">= 1", 1.0, Passed, 0, None),
        (Aspect::Min, "> 1", 1.0, Failed, 1, Some(1)),
        (Aspect::Min, "< 2", 1.0, Passed, 0, None),
        (Aspect::Max, "<= 10", 10.0, Passed, 0, None),
        (Aspect::Mean, "< 4", 4.0, Failed, 0, Some(2)),
        (Aspect::Median, "< 4", 3.0, Passed, 0, None),
    ] {
        let result = judge(&[3.0, 1.0, 10.0, 2.0, 4.0], aspect, text);
        assert_eq!(
            (result.actual, result.outcome, result.runs_missed, result.example_run),
            (Some(actual), outcome, missed, example),
            "{} {text}",
            result.statistic
        );
    }
}

#[test]
fn a_metric_missing_from_one_run_fails_every_bound_but_a_share() {
    let mut delays = mix(100, 0);
    delays[7] = ABSENT;
    for aspect in [Aspect::Value, Aspect::Mean, Aspect::Median, Aspect::Min, Aspect::Ci95High] {
        let result = judge(&delays, aspect, "< 3");
        assert_eq!((result.outcome, result.runs_missed, result.example_run), (Failed, 1, Some(7)));
        assert_eq!(result.note.unwrap(), "no value in 1 of 100 runs: no packet arrived");
    }
    let result = judge(&delays, share("< 3"), ">= 0.9");
    assert_eq!((result.outcome, result.interval.unwrap().estimate), (Passed, 0.99));
}

#[test]
fn luck_does_not_pass_for_proof() {
    let at_least_90 = |quick, slow| judge(&mix(quick, slow), share("< 3"), ">= 0.9");
    let shown = at_least_90(97, 3);
    assert_eq!((shown.outcome, shown.runs_missed, shown.example_run), (Passed, 3, Some(97)));
    assert!((shown.actual.unwrap() - 0.91482394702572).abs() < 1e-12);
    assert_eq!((shown.unit, shown.each.as_deref()), (Unit::Ratio, Some("< 3")));

    // 0.025^(1/n) reaches 0.9 at n = 36.
    let lucky = at_least_90(5, 0);
    assert_eq!((lucky.outcome, lucky.passed, lucky.runs_to_settle), (Undecided, false, Some(36)));
    assert_eq!((at_least_90(35, 0).outcome, at_least_90(36, 0).outcome), (Undecided, Passed));
    // The first n at which SciPy's beta.ppf(0.025, 0.95n, 0.05n + 1) reaches 0.9.
    assert_eq!(at_least_90(19, 1).runs_to_settle, Some(142));
    assert_eq!(at_least_90(89, 11).outcome, Failed);
}

#[test]
fn a_ceiling_on_a_share_is_held_against_the_upper_end_and_no_data_counts_against_it() {
    let mut delays = mix(199, 1);
    let result = judge(&delays, share("> 3"), "< 0.05");
    assert_eq!((result.outcome, result.runs_missed, result.example_run), (Passed, 1, Some(199)));
    assert!((result.actual.unwrap() - 0.027541898457205626).abs() < 1e-12);
    delays[..20].fill(ABSENT);
    assert_eq!(judge(&delays, share("> 3"), "< 0.05").outcome, Failed);
}

#[test]
fn what_no_set_would_settle_says_why() {
    for (result, why) in [
        (judge(&mix(50, 0), share("< 3"), ">= 1"), "exactly 0% or 100%"),
        (judge(&mix(50, 0), share("> 3"), "<= 0"), "exactly 0% or 100%"),
        (judge(&mix(90, 10), share("< 3"), ">= 0.9"), "sits on the threshold"),
        (judge(&ONE_TO_FIVE, Aspect::CiHigh, "<= 3"), "sits on the threshold"),
        (judge(&ONE_TO_FIVE, Aspect::CiHigh, "< 3.001"), "more than 100000 runs"),
        (judge(&[1.0], Aspect::CiHigh, "< 3"), "one run"),
    ] {
        assert_eq!((result.outcome, result.runs_to_settle), (Undecided, None), "{result:?}");
        assert!(result.note.as_ref().unwrap().contains(why), "{result:?}");
    }
}

#[test]
fn an_interval_bound_passes_only_with_its_end_and_its_estimate() {
    // The interval is 3 ± 1.963.
    for (aspect, text, outcome) in [
        (Aspect::Ci95High, "< 5", Passed),
        (Aspect::Ci95High, "< 4.9", Undecided),
        (Aspect::Ci95High, "< 3", Failed),
        (Aspect::Ci95Low, "> 1", Passed),
        (Aspect::Ci95Low, "> 1.1", Undecided),
        (Aspect::Ci95Low, "< 3.5", Passed),
        (Aspect::Ci95Low, "< 2", Failed),
        (Aspect::Ci95High, "> 4", Failed),
    ] {
        assert_eq!(judge(&ONE_TO_FIVE, aspect, text).outcome, outcome, "{text}");
    }
    // The first n at which t(0.975, n − 1)·√2.5/√n falls below 0.5.
    assert_eq!(judge(&ONE_TO_FIVE, Aspect::Ci95High, "< 3.5").runs_to_settle, Some(41));
}

#[test]
fn ci_follows_the_sets_level_and_ci95_does_not() {
    let at_99 = Confidence { level: 0.99, ..Confidence::default() };
    assert_eq!(judge_at(&ONE_TO_FIVE, Aspect::CiHigh, "< 5", at_99).outcome, Undecided);
    assert_eq!(judge_at(&ONE_TO_FIVE, Aspect::Ci95High, "< 5", at_99).outcome, Passed);
}

#[test]
fn the_runs_that_would_settle_a_median_do_settle_it() {
    let median = Confidence { statistic: Statistic::Median, level: 0.95 };
    let judge_uniform = |runs: u64| {
        let delays: Vec<f64> = (0..runs).map(|run| (run as f64 + 0.5) / runs as f64).collect();
        judge_at(&delays, Aspect::CiHigh, "< 0.55", median)
    };
    let needed = judge_uniform(20).runs_to_settle.unwrap();
    assert_eq!(judge_uniform(needed).outcome, Passed);
    assert_eq!(judge_uniform(needed * 3 / 4).outcome, Undecided);
}

#[test]
fn a_summary_lists_values_by_index_and_pools_counts() {
    let mut table = SetTable::new();
    for (index, delay) in [(40, 4.0), (0, 3.0), (20, 5.0), (10, 1.0), (30, 2.0)] {
        let mut metrics = run(delay);
        let nature = Nature::Proportion { hits: 0, trials: 1000 };
        metrics.insert("loss".to_owned(), Metric { unit: Unit::Ratio, nature, value: Ok(0.0) });
        metrics.insert("recovery".to_owned(), seconds(if delay > 3.0 { 1.0 } else { ABSENT }));
        metrics.insert("never".to_owned(), seconds(ABSENT));
        table.append(2, index, &metrics).unwrap();
    }
    let summaries: Vec<_> = table.summaries(2, Confidence::default()).collect();
    let [delay, loss] = &summaries[..] else { panic!("{summaries:?}") };
    assert_eq!(table.indices(2).collect::<Vec<_>>(), [0, 10, 20, 30, 40]);
    assert_eq!(delay.values.to_vec(), ONE_TO_FIVE);
    assert_eq!([delay.min, delay.median, delay.mean, delay.max], [1.0, 3.0, 3.0, 5.0]);
    assert_eq!(delay.stddev, 2.5f64.sqrt());
    let none_of_5000 = 1.0 - 0.025f64.powf(1.0 / 5000.0);
    assert!((loss.interval.as_ref().unwrap().high - none_of_5000).abs() < 1e-14);
    let recovery = PartialMetric {
        name: "recovery".to_owned(),
        present_in: 2,
        cut_short_in: 0,
        of: 5,
        median: None,
    };
    assert_eq!(table.partial(2, Confidence::default()), [recovery]);
    assert_eq!((table.runs(2), table.runs(0)), (5, 0));
}

#[test]
fn a_refused_row_changes_nothing() {
    let mut table = table(&ONE_TO_FIVE);
    let before = format!("{table:?}");
    assert_eq!(table.append(0, 4, &run(9.0)), Err(TableError::Repeated { point: 0, index: 4 }));
    let ratio = Metric { unit: Unit::Ratio, ..seconds(1.0) };
    let row = Metrics::from([("new".to_owned(), seconds(1.0)), ("delay".to_owned(), ratio)]);
    let mismatched = TableError::Mismatched { metric: "delay".to_owned(), index: 5 };
    assert_eq!(table.append(0, 5, &row), Err(mismatched));
    assert_eq!(format!("{table:?}"), before);
    assert_eq!(table.append(1, 4, &run(9.0)), Ok(()));
}

fn any_run() -> impl Strategy<Value = Metrics> {
    let reasons = prop::sample::select(vec!["nothing was sent", "no packet arrived"]);
    let value = prop::result::maybe_ok_weighted(0.9, prop_oneof![Just(1.0), 0.0..4.0], reasons);
    let names = prop::sample::subsequence(vec!["a", "b", "c"], 1..=3).prop_shuffle();
    (names, value, 0.0..1.0).prop_map(|(names, value, other)| {
        let mut metrics: Metrics =
            names.into_iter().map(|name| (name.to_owned(), seconds(other))).collect();
        metrics.insert("delay".to_owned(), Metric { value, ..seconds(0.0) });
        metrics
    })
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_order_of_arrival_changes_nothing(
        rows in prop::collection::vec(any_run(), 1..12)
            .prop_flat_map(|runs| Just((0..).zip(runs).collect::<Vec<(u64, _)>>()).prop_shuffle())
    ) {
        let checks = [
            check(Aspect::Value, "> 1"),
            check(Aspect::CiHigh, "< 2"),
            check(share("< 3"), ">= 0.5"),
        ];
        let read = |rows: &[(u64, Metrics)]| {
            let mut table = SetTable::new();
            rows.iter().for_each(|(index, metrics)| table.append(0, *index, metrics).unwrap());
            let summaries: Vec<_> = table.summaries(0, Confidence::default()).collect();
            (judge_set(&table, 0, &checks, Confidence::default()), summaries, table.partial(0, Confidence::default()))
        };
        let mut in_order = rows.clone();
        in_order.sort_by_key(|(index, _)| *index);
        prop_assert_eq!(read(&rows), read(&in_order));
    }
}

#[test]
fn runs_that_were_cut_short_rank_worst_on_either_side() {
    let runs = [2.0, CUT, 1.0, CUT, 3.0];
    for (aspect, text, outcome, actual) in [
        (Aspect::Median, "<= 3", Passed, Some(3.0)),
        (Aspect::Median, "< 3", Failed, Some(3.0)),
        (Aspect::Median, ">= 2", Failed, Some(1.0)),
        (Aspect::Value, "< 9", Failed, None),
        (Aspect::Value, "> 0", Failed, None),
        (Aspect::Max, "< 9", Failed, None),
        (Aspect::Min, "> 0", Failed, None),
        (Aspect::Min, "< 2", Passed, Some(1.0)),
        (Aspect::Max, "> 2", Passed, Some(3.0)),
        (Aspect::Mean, "< 9", Undecided, None),
        (Aspect::Ci95High, "< 9", Undecided, None),
        (Aspect::CiLow, "> 0", Undecided, None),
    ] {
        let result = judge(&runs, aspect.clone(), text);
        assert_eq!((result.outcome, result.actual), (outcome, actual), "{aspect:?} {text}");
        assert_eq!(result.runs_missed, 2);
        assert!(result.note.unwrap().contains("no value in 2 of 5 runs: its workload failed"));
    }
    assert_eq!(judge(&runs, share("< 9"), ">= 1").interval.unwrap().estimate, 0.6);
}

#[test]
fn a_median_fails_when_half_the_runs_were_cut_short_or_one_is_simply_absent() {
    assert_eq!(judge(&[1.0, 1.0, CUT, CUT], Aspect::Median, "< 9").outcome, Failed);
    assert_eq!(judge(&[1.0, 1.0, 1.0, CUT, ABSENT], Aspect::Median, "< 9").outcome, Failed);
    assert_eq!(judge(&[CUT; 5], Aspect::Mean, "< 9").outcome, Failed);
}

#[test]
fn a_medians_interval_counts_runs_that_were_cut_short() {
    let median = Confidence { statistic: Statistic::Median, level: 0.95 };
    // Of 100 runs, the ends are the 40th and the 61st.
    let judge = |finished: u32, aspect, text| {
        let runs: Vec<_> =
            (1..=100).map(|run| if run <= finished { run.into() } else { CUT }).collect();
        judge_at(&runs, aspect, text, median)
    };
    assert_eq!(judge(61, Aspect::CiHigh, "< 99").actual, Some(61.0));
    assert_eq!(judge(90, Aspect::CiLow, "> 0").actual, Some(30.0));
    for open in [judge(60, Aspect::CiHigh, "< 99"), judge(60, Aspect::CiLow, "> 0")] {
        assert_eq!((open.outcome, open.actual, &open.interval), (Undecided, None, &None));
        assert!(open.runs_to_settle.is_some_and(|runs| (101..130).contains(&runs)), "{open:?}");
    }
    assert_eq!(judge(50, Aspect::CiHigh, "< 99").outcome, Failed);
    let few = judge_at(&[1.0, 1.0, 1.0, 1.0, CUT], Aspect::CiHigh, "< 9", median);
    assert_eq!(few.outcome, Undecided);
}

#[test]
fn a_time_that_was_cut_short_has_a_median_while_its_interval_is_of_finished_runs() {
    let median = |finished: u32| {
        let runs: Vec<f64> =
            (1..=100).map(|run| if run <= finished { run.into() } else { CUT }).collect();
        let median = table(&runs).partial(0, Confidence::default()).remove(0).median;
        median.map(|it| [it.low, it.estimate, it.high])
    };
    // Of a hundred values, the 40th and the 61st surround the median 96.5% of the time.
    assert_eq!(median(61), Some([40.0, 50.5, 61.0]));
    assert_eq!(median(60), None);
}

#[test]
fn a_metric_that_was_cut_short_has_no_summary() {
    let table = table(&[1.0, CUT, ABSENT, CUT, 2.0]);
    assert_eq!(table.summaries(0, Confidence::default()).count(), 0);
    let partial =
        PartialMetric { name: "delay".into(), present_in: 2, cut_short_in: 2, of: 5, median: None };
    assert_eq!(table.partial(0, Confidence::default()), [partial]);
}

#[test]
fn a_time_bound_missed_by_less_than_the_lateness_is_undecided() {
    let half_a_second = Time::from_millis(500);
    let of_run = |delay, check| {
        allow_for_lateness(half_a_second, &[check], |checks| judge_run(checks, &run(delay)))
    };
    for (delay, text, outcome) in [
        (1.0, "<= 2", Passed),
        (2.25, "<= 2", Undecided),
        (2.5, "<= 2", Failed),
        (1.75, ">= 2", Failed),
        (CUT, "<= 2", Failed),
    ] {
        assert_eq!(of_run(delay, check(Aspect::Value, text)).outcome, outcome, "{delay} {text}");
    }
    let excused = of_run(2.25, check(Aspect::Value, "< 2")).checks.remove(0);
    assert_eq!((excused.passed, excused.margin), (false, Some(-0.25)));
    assert!(excused.note.unwrap().contains("500 ms late"));
    let count = Check { unit: Unit::Number, ..check(Aspect::Value, "< 2") };
    assert_eq!(of_run(2.25, count).outcome, Failed);

    for (delay, outcome) in [(2.25, Undecided), (2.75, Failed)] {
        let table = table(&[delay; 50]);
        let checks = [
            check(Aspect::Ci95High, "< 2"),
            check(share("< 2"), ">= 0.9"),
            check(share("> 2"), "< 0.1"),
        ];
        let verdict = allow_for_lateness(half_a_second, &checks, |checks| {
            judge_set(&table, 0, checks, Confidence::default())
        });
        assert_eq!(verdict.checks.iter().map(|it| it.outcome).collect::<Vec<_>>(), [outcome; 3]);
    }
}
