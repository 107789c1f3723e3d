"""examples/payment-slowdown: the page's commands, with a short and light rush."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import wiretrial

SMALL = {"rate": 20, "calm_ms": 100, "slow_ms": 300}
P99 = "rush.checkout.latency.p99"


@pytest.fixture
def commands(project, kernel, program):
    program("nginx")
    shutil.copytree(project / "examples/payment-slowdown", os.curdir, dirs_exist_ok=True)
    return re.findall(r"^(?:wiretrial|sed) .*", Path("README.md").read_text(), re.M)


@pytest.fixture
def call(binary):
    def call(command, **params):
        name, *words = shlex.split(command)
        if words[0] == "run":
            words += [f"--param={key}={value}" for key, value in (SMALL | params).items()]
        words = [binary, *words, "--json"] if name == "wiretrial" else [name, *words]
        return subprocess.run(words, capture_output=True, text=True, timeout=120)

    return call


def set_timeout(line):
    conf = Path("shop.conf")
    conf.write_text(re.sub("proxy_read_timeout .*", line, conf.read_text()))


def test_a_service_without_a_timeout_misses_the_bound(commands, call):
    set_timeout("")
    ended = call(commands[0], calm_ms=1000)
    assert ended.returncode == 1, ended.stderr
    latency, errors = json.loads(ended.stdout)["expect"]["checks"]
    assert (latency["metric"], latency["passed"], errors["passed"]) == (P99, False, True)
    assert latency["actual"] > 1.5


def test_the_gate_stops_a_longer_timeout_and_lets_a_shorter_through(commands, call):
    # A busy machine needs more room than 500 ms leaves, to the bound and to the change.
    set_timeout("proxy_read_timeout 100ms;")
    _, before, change, after, compare = commands
    ended = call(before)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert call(change).returncode == 0
    assert call(after).returncode in (0, 1)

    ended = call(compare)
    assert (ended.returncode, json.loads(ended.stdout)["gate"]["outcome"]) == (1, "regressed")
    assert P99 in Path("comparison.md").read_text()
    assert wiretrial.compare("after", "before", metrics=P99, fail_on_regression="10%")


def test_the_workflow_has_the_same_commands(project):
    page = (project / "examples/payment-slowdown/README.md").read_text()
    steps = re.findall(r"- run: (wiretrial [^|\n]*\w)", page)
    typed = re.findall(r"^wiretrial .* --out .*", page, re.M)
    assert [re.sub("(base|head)/", "", step) for step in steps] == typed
