//! Differences between sets, against arithmetic and by simulation.

use wiretrial_base::{Seed, Stream};
use wiretrial_stats::{
    Better, Contrast, Finding, GateOutcome, Grain, Series, Tolerance, level_of_each,
};

const MEASURED: Grain = Grain::Step(0.0);
const TRIALS: usize = 600;
const FIVE_PERCENT: Tolerance = Tolerance::Relative(0.05);
/// The runs of each set, and whether they are paired.
const DESIGNS: [(usize, usize, bool); 6] = [
    (5, 5, true),
    (100, 100, true),
    (5, 5, false),
    (100, 100, false),
    (5, 100, false),
    (100, 5, false),
];

fn contrast(before: &[f64], after: &[f64], is_paired: bool, grain: Grain) -> Contrast {
    let series = |values: &[f64]| Series { values: values.to_vec(), has_chance: true };
    Contrast::new(series(before), series(after), is_paired, grain).unwrap()
}

#[track_caller]
fn assert_close(got: (f64, f64), expected: (f64, f64)) {
    let is_close = (got.0 - expected.0).abs() < 1e-9 && (got.1 - expected.1).abs() < 1e-9;
    assert!(is_close, "{got:?}, not {expected:?}");
}

#[test]
fn pairing_finds_a_shift_that_the_spread_would_hide() {
    let (before, after) = ([10.0, 20.0, 30.0, 40.0, 50.0], [11.0, 22.0, 33.0, 44.0, 55.0]);
    // Student's t for 4 degrees of freedom. The variances are 2.5, 250 and 302.5.
    let reach = |variance: f64| 2.7764451051977934 * (variance / 5.0).sqrt();
    let around = |reach| (3.0 - reach, 3.0 + reach);
    assert_close(contrast(&before, &after, true, MEASURED).interval(0.95), around(reach(2.5)));
    assert_close(contrast(&before, &after, false, MEASURED).interval(0.95), around(reach(552.5)));
}

#[test]
fn no_difference_in_a_few_runs_is_no_proof_of_none() {
    let unseen = 1.0 - 0.025f64.powf(1.0 / 5.0);
    for is_paired in [true, false] {
        let passed = contrast(&[1.0; 5], &[1.0; 5], is_paired, Grain::YesNo);
        assert_close(passed.interval(0.95), (-unseen, unseen));
        // 0.95^72 is the first power below 2.5%.
        let gate = passed.regression(Better::Higher, FIVE_PERCENT, 0.95);
        assert_eq!((gate.outcome, gate.runs_to_settle), (GateOutcome::CannotTell, Some(72)));
    }
    let lost = contrast(&[0.0; 5], &[0.0; 5], true, Grain::Step(0.001));
    assert_close(lost.interval(0.95), (-unseen / 1000.0, unseen / 1000.0));
    let gate = |tolerance| lost.regression(Better::Lower, tolerance, 0.95);
    assert_eq!(gate(FIVE_PERCENT).outcome, GateOutcome::CannotTell);
    assert_eq!(gate(FIVE_PERCENT).runs_to_settle, None);
    assert_eq!(gate(Tolerance::Absolute(0.001)).outcome, GateOutcome::Passed);
}

#[test]
fn without_chance_the_difference_is_exact() {
    let outcome = |before, after, better| {
        let series = |value| Series { values: vec![value; 5], has_chance: false };
        let contrast = Contrast::new(series(before), series(after), true, Grain::Step(1.0));
        contrast.unwrap().regression(better, FIVE_PERCENT, 0.95).outcome
    };
    assert_eq!(outcome(0.2, 0.2099, Better::Lower), GateOutcome::Passed);
    assert_eq!(outcome(0.2, 0.21, Better::Lower), GateOutcome::Regressed);
    assert_eq!(outcome(0.2, 0.19, Better::Higher), GateOutcome::Regressed);
    assert_eq!(outcome(-100.0, -96.0, Better::Lower), GateOutcome::Passed);
    assert_eq!(outcome(0.0, 0.0, Better::Lower), GateOutcome::Passed);
    assert_eq!(outcome(0.0, 1.0, Better::Lower), GateOutcome::Regressed);
}

/// Gives a value from a draw that is uniform in 0..1, with the mean multiplied by a factor.
type Law = fn(f64, f64) -> f64;

const LAWS: [(&str, Grain, Law); 5] = [
    ("normal", MEASURED, |draw, factor| {
        // Box and Muller's, with the angle taken from the draw's later digits.
        let angle = std::f64::consts::TAU * (draw * 65536.0).fract();
        factor * (10.0 + (-2.0 * (1.0 - draw).ln()).sqrt() * angle.cos())
    }),
    ("exponential", MEASURED, |draw, factor| -factor * (1.0 - draw).ln()),
    ("yes or no", Grain::YesNo, |draw, factor| f64::from(draw < 0.5 * factor)),
    ("rare yes", Grain::YesNo, |draw, factor| f64::from(draw < 0.05 * factor)),
    ("rare count", Grain::Step(1.0), |draw, factor| 7.0 * f64::from(draw < 0.05 * factor)),
];

/// A pair shares its draw half of the time, as runs do whose change moves some later draws.
fn simulated(
    stream: &mut Stream,
    (_, grain, law): (&str, Grain, Law),
    (n, m, is_paired): (usize, usize, bool),
    factor: f64,
) -> Contrast {
    let draws = Vec::from_iter((0..n).map(|_| stream.unit()));
    let after = (0..m).map(|run| {
        law(if is_paired && stream.unit() < 0.5 { draws[run] } else { stream.unit() }, factor)
    });
    let after = Vec::from_iter(after);
    contrast(&Vec::from_iter(draws.iter().map(|it| law(*it, 1.0))), &after, is_paired, grain)
}

/// At most 5% of the trials, give or take two standard errors of the simulation.
fn assert_seldom(what: &str, factor: f64, is_wrong: impl Fn(Contrast) -> bool) {
    for law in LAWS {
        for design in DESIGNS {
            let mut stream = Seed(1).stream(&[what, law.0]);
            let trials = (0..TRIALS).map(|_| simulated(&mut stream, law, design, factor));
            let share = trials.map(&is_wrong).filter(|it| *it).count() as f64 / TRIALS as f64;
            println!("{what}, {}, {design:?}: {share}", law.0);
            assert!(share <= 0.05 + 2.0 * (0.05 * 0.95 / TRIALS as f64).sqrt());
        }
    }
}

#[test]
fn equal_sets_are_seldom_told_apart() {
    assert_seldom("equal", 1.0, |it| {
        Finding::of(it.interval(0.95), true, None) != Finding::Unclear
    });
}

#[test]
fn a_regression_just_over_the_tolerance_seldom_passes() {
    for (what, factor, better) in
        [("rise", 1.0501, Better::Lower), ("fall", 0.9499, Better::Higher)]
    {
        assert_seldom(what, factor, |it| {
            it.regression(better, FIVE_PERCENT, 0.95).outcome == GateOutcome::Passed
        });
    }
}

#[test]
fn among_many_equal_metrics_seldom_any_is_told_apart() {
    let (mut stream, level) = (Seed(2).stream(&["many"]), level_of_each(0.95, 20));
    let wrong = (0..TRIALS).filter(|_| {
        (0..20).any(|metric| {
            let (low, high) =
                simulated(&mut stream, LAWS[metric % 2], (20, 20, false), 1.0).interval(level);
            low > 0.0 || high < 0.0
        })
    });
    assert!(wrong.count() <= TRIALS / 20);
}

#[test]
fn enough_runs_settle_the_gate_either_way() {
    let mut stream = Seed(3).stream(&["power"]);
    for (factor, expected) in [(1.0, GateOutcome::Passed), (1.1, GateOutcome::Regressed)] {
        let outcomes = (0..100).map(|_| {
            let contrast = simulated(&mut stream, LAWS[0], (100, 100, true), factor);
            contrast.regression(Better::Lower, FIVE_PERCENT, 0.95).outcome
        });
        assert!(outcomes.filter(|it| *it == expected).count() >= 95);
    }
}
