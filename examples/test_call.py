"""Run with `pytest examples/test_call.py`."""

import pytest


@pytest.mark.wiretrial("call.yaml", seed=1)
def test_the_call_meets_the_checks_in_its_file():
    pass


def test_a_clean_link_loses_only_the_outage(wiretrial):
    runs = wiretrial.run("call.yaml", params={"loss": "0%"}, repetitions=10)
    assert runs.metric("video.loss_ratio").ci95_high < 0.02
