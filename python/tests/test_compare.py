"""`wiretrial.compare`. The manual's page has its main use."""

import pytest

import wiretrial


def test_a_comparison_prints_reports_and_refuses():
    a, b = (wiretrial.run("empty", repetitions=5, seed=seed) for seed in (1, 2))
    gate = wiretrial.compare(a, b, metrics="passed", fail_on_regression="5%", confidence=0.9)
    # 0.95^59 is the first power below 5%.
    assert (bool(gate), gate["passed"].gate.runs_to_settle) == (False, 59)
    assert "CANNOT TELL" in str(gate) and gate.report("html").startswith("<!DOCTYPE html>")
    assert wiretrial.compare(a.path, b.path).outcome is None
    with pytest.raises(wiretrial.WiretrialError, match="did you mean `passed`"):
        wiretrial.compare(a, b, metrics=["pased"])
