//! The critical values that intervals are built from. Every `level` is two-sided.

use std::cell::Cell;

use crate::beta::{Beta, logistic};

/// The chance that is left on each side.
fn tail(level: f64) -> f64 {
    (1.0 - level) / 2.0
}

/// The `t` for which Student's distribution lies in `−t..t` with chance `level`.
pub(crate) fn student(degrees: u64, level: f64) -> f64 {
    thread_local! {
        /// Every metric of a set, and every point of a sweep, asks the same question.
        static LAST: Cell<Option<((u64, f64), f64)>> = const { Cell::new(None) };
    }
    let known = LAST.get().filter(|(question, _)| *question == (degrees, level));
    let t = known.map_or_else(|| solve_student(degrees, level), |(_, t)| t);
    LAST.set(Some(((degrees, level), t)));
    t
}

fn solve_student(degrees: u64, level: f64) -> f64 {
    // If u is the log-odds of Beta(ν/2, ν/2), then √ν·sinh(u/2) has Student's distribution.
    let degrees = degrees as f64;
    let log_odds = Beta { a: degrees / 2.0, b: degrees / 2.0 }.quantile(tail(level));
    degrees.sqrt() * libm::sinh(log_odds.abs() / 2.0)
}

/// The Clopper-Pearson interval. The counts need not be whole, so that they can be projected.
pub(crate) fn clopper_pearson(hits: f64, misses: f64, level: f64) -> (f64, f64) {
    let lowest_log_odds = |these: f64, others: f64| {
        if these > 0.0 {
            Beta { a: these, b: others + 1.0 }.quantile(tail(level))
        } else {
            f64::NEG_INFINITY
        }
    };
    (logistic(lowest_log_odds(hits, misses)), logistic(-lowest_log_odds(misses, hits)))
}

/// The largest k for which the k-th smallest and the k-th largest of `runs` values surround the
/// median with at least the chance `level`. There is none if even the extremes do not.
pub(crate) fn median_rank(runs: u64, level: f64) -> Option<u64> {
    // A level such as 93.75% is met exactly by five runs; rounding must not decide that.
    let allowed = tail(level) * (1.0 + 1e-12);
    let too_narrow = |rank: u64| {
        // The chance that fewer than `rank` values fall below the median.
        Beta { a: (runs - rank + 1) as f64, b: rank as f64 }.chance_below(0.0) > allowed
    };
    let rank = first_that(1, runs / 2, too_narrow).map_or(runs / 2, |rank| rank - 1);
    (rank > 0).then_some(rank)
}

/// How common an event can be and still be missed by all of `runs` runs: one that happens in
/// this share of runs would show at least once with chance `level`.
pub fn could_have_missed(runs: u64, level: f64) -> f64 {
    -libm::expm1(libm::log1p(-level) / runs as f64)
}

/// The first number of `low..=high` that `holds`, given that all later ones hold too.
pub(crate) fn first_that(mut low: u64, high: u64, holds: impl Fn(u64) -> bool) -> Option<u64> {
    let mut first = high + 1;
    while low < first {
        let middle = low.midpoint(first);
        if holds(middle) {
            first = middle;
        } else {
            low = middle + 1;
        }
    }
    (first <= high).then_some(first)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn students_t_matches_scipy() {
        // scipy.stats.t.isf((1 - level) / 2, degrees)
        for (degrees, level, expected) in [
            (1, 0.95, 12.706204736174694),
            (1, 0.999999, 636619.7723487513),
            (2, 0.5, 0.8164965809277261),
            (4, 0.95, 2.7764451051977934),
            (4, 0.999999999999, 1565.092170884186),
            (9, 0.99, 3.249835541592126),
            (29, 0.95, 2.045229642132703),
            (59, 0.8, 1.2960657251220526),
            (999, 0.01, 0.012536606896950006),
            (99999, 0.95, 1.9599877077718442),
            (99999, 0.999999999, 6.109995619623377),
        ] {
            let t = student(degrees, level);
            assert!((t / expected - 1.0).abs() < 1e-10, "{degrees} at {level}: {t}");
        }
    }

    #[test]
    fn clopper_pearson_matches_scipy() {
        // scipy.stats.beta.ppf(tail, k, n - k + 1) and beta.isf(tail, k + 1, n - k)
        for (hits, trials, level, low, high) in [
            (0.0, 5.0, 0.95, 0.0, 0.5218237501049814),
            (5.0, 5.0, 0.95, 0.47817624989501856, 1.0),
            (1.0, 2.0, 0.5, 0.13397459621556135, 0.8660254037844387),
            (97.0, 100.0, 0.95, 0.91482394702572, 0.9937700284616936),
            (3.0, 1000.0, 0.999999, 1.4489150964910945e-05, 0.021937562897391363),
            (50000.0, 100000.0, 0.95, 0.4968960624918004, 0.5031039375081996),
            (10000000.0, 1000000000.0, 0.99, 0.009991897173096462, 0.010008107488801361),
            (0.0, 10000000000000.0, 0.95, 0.0, 3.688879454113255e-13),
            (1.0, 10000000000000.0, 0.95, 2.5317807984289864e-15, 5.571643390937625e-13),
            (7.0, 10000000000000.0, 0.999999999, 1.6179818037738003e-14, 3.866989732636269e-12),
            (100000000000.0, 10000000000000.0, 0.95, 0.009999938331717998, 0.010000061669018886),
            (5000000000000.0, 10000000000000.0, 0.999, 0.4999994797219936, 0.5000005202780065),
        ] {
            let ends = clopper_pearson(hits, trials - hits, level);
            let close = |got: f64, expected: f64| (got - expected).abs() <= 1e-10 * expected;
            assert!(close(ends.0, low) && close(ends.1, high), "{hits} of {trials}: {ends:?}");
        }
    }

    #[test]
    fn median_ranks_match_scipy() {
        // How many k below n / 2 have scipy.stats.binom.cdf(k, n, 0.5) <= tail.
        for (runs, level, rank) in [
            (2, 0.4, 1),
            (5, 0.95, 0),
            (5, 0.9375, 1),
            (6, 0.95, 1),
            (7, 0.99, 0),
            (8, 0.99, 1),
            (10, 0.95, 2),
            (30, 0.95, 10),
            (100, 0.95, 40),
            (101, 0.01, 50),
            (1000, 0.999999, 423),
            (100000, 0.95, 49690),
        ] {
            assert_eq!(median_rank(runs, level).unwrap_or(0), rank, "{runs} at {level}");
        }
    }

    #[test]
    fn what_could_be_missed_follows_the_rule_of_three() {
        assert!((could_have_missed(1, 0.95) - 0.95).abs() < 1e-15);
        assert!(((1.0 - could_have_missed(5, 0.99)).powi(5) - 0.01).abs() < 1e-15);
        assert!((could_have_missed(1000, 0.95) - 0.003).abs() < 1e-5);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn clopper_pearson_surrounds_the_share_and_widens_with_the_level(
            hits in 0.0..15.0, misses in 0.0..15.0, nines in 0.01..14.0,
        ) {
            let [hits, misses] = [hits, misses].map(|digits| 10f64.powf(digits).floor());
            let share = hits / (hits + misses);
            let narrow = clopper_pearson(hits, misses, 1.0 - 0.1f64.powf(nines));
            let wide = clopper_pearson(hits, misses, 1.0 - 0.1f64.powf(nines + 1.0));
            let ends = [0.0, wide.0, narrow.0, share, narrow.1, wide.1, 1.0];
            prop_assert!(ends.is_sorted(), "{ends:?}");
        }
    }
}
