"""examples/mqtt-reconnect: the page's commands, with a short outage."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def run(example, program, monkeypatch):
    """Runs the page's nth command, and gives its exit code and its sections by label."""
    program("mosquitto")
    monkeypatch.setenv("WIRETRIAL_PYTHON", sys.executable)
    commands = example("mqtt-reconnect")

    def sections(node):
        for child in node["children"]:
            yield child["uid"], child
            yield from sections(child)

    def run(nth, *values):
        # The sound device then notices the outage in 2 s, and not in 10.
        words = shlex.split(commands[nth].replace("--clean", "--keepalive 1 --clean"))
        words += [f"--param={value}" for value in ("outage=1", "boot=30", *values)]
        ended = subprocess.run([*words, "--json"], capture_output=True, timeout=120)
        return ended.returncode, dict(sections(json.loads(ended.stdout.splitlines()[-1])))

    return run


def test_a_sound_device_passes_though_it_boots_late(run):
    device = Path("device.py")
    device.write_text("import time\ntime.sleep(0.9)\n" + device.read_text())
    code, found = run(0, "flags=--keepalive 1", "boot=0")
    assert (code, found["SilentOutage"]["result"]) == (0, "PASSED"), found
    assert found["device_is_online"]["result"] == "FAILED"
    assert found["common_setup"]["result"] == "PASSX"
    assert "<flakyFailure" in Path("junit.xml").read_text()


def test_a_long_keepalive_is_not_back_in_time(run):
    code, found = run(1, "within=2")
    assert (code, found["is_back_in_time"]["reason"]) == (1, "still silent 2 s after the outage")
    assert found["stop"]["result"] == "PASSED"


def test_a_clean_session_is_back_in_time_but_loses_commands(run):
    code, found = run(2, "drain=1")
    assert (code, found["is_back_in_time"]["result"]) == (1, "PASSED"), found
    assert " lost: [2, 3, " in found["STEP 1: Every command reached the device"]["reason"]


def test_a_device_that_restarts_cannot_hide_the_readings_that_it_lost(run):
    device = Path("device.py")
    restart = "client.on_disconnect = lambda *_: os.execv(sys.executable, sys.orig_argv)\n"
    text = device.read_text().replace("client.loop_start()", restart + "client.loop_start()")
    device.write_text("import os, sys\n" + text)
    code, found = run(0, "flags=--keepalive 1")
    assert code == 1, found
    assert "restarted" in found["STEP 2: Every reading reached the backend"]["reason"]
