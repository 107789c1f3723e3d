import pytest

import wiretrial

SCENARIO = """
    version: 0
    name: planted
    duration: 100ms
    topology:
      nodes: [a, b]
      links: [{ id: radio, between: [a, b], forward: { delay: 5ms, drop: [3, 8, 9, 20] } }]
    workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 800kbit, packet-size: 100b }]
    expect: { checks: [{ metric: flow.loss_runs.longest, value: "< 2" }] }
"""


def test_a_failing_result_shrinks_to_its_cause(write, tmp_path):
    failed = wiretrial.run(write("big.yaml", SCENARIO))
    shrunk = wiretrial.shrink(failed, out="small.yaml")
    assert [(it.link, it.direction, it.frames) for it in shrunk.lost] == [
        ("radio", "forward", (8, 9))
    ]
    assert (shrunk.check.value, shrunk.repeats, shrunk.minimal) == (2, None, True)
    assert (tmp_path / "small.yaml").read_text() == shrunk.yaml == shrunk.scenario.read_text()
    assert shrunk.cause in shrunk.explain()
    assert not (tmp_path / ".wiretrial").exists()

    with pytest.raises(wiretrial.WiretrialError, match="exists already"):
        wiretrial.shrink(failed, out="small.yaml")
    assert wiretrial.shrink(failed, out="small.yaml", force=True).cause == shrunk.cause
