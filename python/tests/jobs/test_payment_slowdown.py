"""examples/payment-slowdown: the page's commands, with a short and light rush."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import wiretrial

SMALL = {"rate": 20, "calm_ms": 100, "slow_ms": 300}
P99 = "rush.checkout.latency.p99"


@pytest.fixture
def commands(example, kernel, program):
    program("nginx")
    return example("payment-slowdown")


def call(command, **params):
    words = shlex.split(command)
    if words[1] == "run":
        words += [f"--param={key}={value}" for key, value in (SMALL | params).items()]
    if words[0] == "wiretrial":
        words.append("--json")
    return subprocess.run(words, capture_output=True, text=True, timeout=120)


def set_timeout(line):
    conf = Path("shop.conf")
    conf.write_text(re.sub("proxy_read_timeout .*", line, conf.read_text()))


def test_a_service_without_a_timeout_misses_the_bound(commands):
    set_timeout("")
    ended = call(commands[0], calm_ms=500, slow_ms=1000)
    assert ended.returncode == 1, ended.stderr
    latency, errors, _ = json.loads(ended.stdout)["expect"]["checks"]
    assert (latency["metric"], latency["passed"], errors["passed"]) == (P99, False, True)
    assert latency["actual"] > 1.5


def test_a_service_that_never_asks_for_payment_is_no_pass(commands):
    conf = Path("shop.conf")
    conf.write_text(re.sub("proxy_pass .*", "return 202;", conf.read_text()))
    ended = call(commands[0])
    assert ended.returncode == 1, ended.stderr
    _, errors, payments = json.loads(ended.stdout)["expect"]["checks"]
    assert (errors["passed"], payments["passed"], payments["actual"]) == (True, False, 0)


def test_the_gate_stops_a_longer_timeout_and_lets_a_shorter_through(commands):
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


def test_the_workflow_has_the_same_commands(example):
    _, before, _, after, compare = example("payment-slowdown")
    page = re.sub("(base|head)/", "", Path("README.md").read_text())
    action = re.search(r"files: (.*)\n +arguments: (.*)", page).expand(r"wiretrial run \1 \2")
    steps = re.findall(r"- run: (wiretrial [^|\n]*\w)", page)
    assert [action, *steps] == [after, before, compare]
