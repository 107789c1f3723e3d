"""`repetitions="auto"`."""

import pytest

import wiretrial


@pytest.fixture
def claim(lossy):
    checks = 'repetitions: 5\n  checks: [{ metric: flow.loss_ratio, ci95-high: "< 20%" }]\n'
    lossy.write_text(lossy.read_text().split("checks:")[0] + checks)
    return lossy


def test_a_set_says_why_it_stopped(claim):
    runs = wiretrial.run(claim, repetitions="auto", max_repetitions=120, seed=1)
    assert (runs.passed, runs.repetitions, runs.stopping.reason) == (True, 30, "decided")
    # Looks at 30, 60 and 120 runs, each with half its part of 5% since the bound is on a mean.
    assert runs.stopping.look_level == pytest.approx(1 - 0.05 / 6)
    [look] = runs.stopping.looks
    assert look.checks[0].interval.high == runs.metric("flow.loss_ratio").ci95_high
    assert wiretrial.run(claim).stopping is None


def test_the_marker_takes_it(claim, pytester):
    pytester.makepyfile(f"""
        import pytest

        @pytest.mark.wiretrial({str(claim)!r}, repetitions="auto", max_repetitions=50)
        def test_claim(wiretrial_runs):
            assert wiretrial_runs.stopping.max_repetitions == 50
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
