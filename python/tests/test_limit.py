from datetime import timedelta

import pytest

import wiretrial

SLOW = """
    version: 0
    name: slow
    duration: 100ms
    params: { delay: 1ms }
    topology:
      nodes: [a, b]
      links: [{ id: wire, between: [a, b], both: { delay: "{delay}" } }]
    workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }]
    expect: { checks: [{ name: quick, metric: flow.delay.max, value: "< 30.5ms" }] }
"""


def test_a_limit_is_in_the_units_of_metrics(write):
    found = wiretrial.limit(write("slow.yaml", SLOW), {"delay": (0, timedelta(seconds=0.1))})
    assert (found.holds, found.fails, found.check, found.passed) == (0.030, 0.031, "quick", True)
    assert [point.runs for point in found.points] == [1] * found.runs
    assert "holds up to" in found.explain()
    assert "<svg" in found.report("html")


def test_no_limit_is_a_result_and_a_wrong_name_raises(write):
    path = write("slow.yaml", SLOW)
    found = wiretrial.limit(path, "delay=1s..2s")
    assert (found.shape, found.holds, bool(found)) == ("always-fails", None, False)
    with pytest.raises(wiretrial.WiretrialError, match="did you mean `delay`"):
        wiretrial.limit(path, "dela=1s..2s")
