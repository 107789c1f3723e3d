"""examples/congestion-study: the page's commands, with short downloads."""

import csv
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest


@pytest.fixture
def commands(example):
    return example("congestion-study")


def follow(commands):
    small = "\n".join(commands).replace("run study.yaml", "run study.yaml -p duration=2s")
    return subprocess.run(["sh", "-ec", small], capture_output=True, text=True, timeout=300)


def test_the_study_gives_intervals_and_plots(commands):
    ended = follow(commands)
    assert ended.returncode == 0, ended.stderr
    with Path("study.csv").open() as file:
        rows = [it for it in csv.DictReader(file) if it["metric"] == "download.rtt.p95"]
    assert [it["runs"] for it in rows] == ["30"] * 18
    intervals = {
        (it["cc"], it["trace"], float(it["buffer"])): (float(it["low"]), float(it["high"]))
        for it in rows
    }
    for (cc, trace, _), (low, high) in intervals.items():
        assert 0.05 < low < high
        assert intervals[cc, trace, 15e3][1] < intervals[cc, trace, 240e3][0]

    for name, title in [("goodput", "Goodput"), ("delay", "Round trip, 95th percentile")]:
        plot = ElementTree.parse(f"{name}.svg").getroot()
        assert len(plot.findall(".//*[@class='span']")) == 18
        assert {title, "CUBIC", "Reno", "Driving", "60 kB"} <= set(plot.itertext())


def test_a_damaged_trace_is_named_before_anything_runs(commands):
    make_traces, *rest = commands
    ended = follow([make_traces, "echo 7 >> traces/driving.down", *rest])
    assert ended.returncode == 2
    assert "driving.down" in ended.stderr
    assert not Path("study").exists()
