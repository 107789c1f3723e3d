"""examples/osc-show, with its own emulators and with devices that python-osc plays."""

import json
import re
import shlex
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_message_builder import build_msg
from pythonosc.osc_server import BlockingOSCUDPServer

CUES = 20
# In place of 20 ms, which a busy machine cannot keep to.
PATIENCE_MS = 1500


class Show:
    """A copy of the example on free ports, with fewer cues."""

    def __init__(self, commands):
        text = Path("show.json").read_text()
        with ExitStack() as probes:
            for address in set(re.findall(r"127\.0\.0\.1:910\d", text)):
                probe = probes.enter_context(socket.socket(type=socket.SOCK_DGRAM))
                probe.bind(("127.0.0.1", 0))
                text = re.sub(rf"{address}\b", f"127.0.0.1:{probe.getsockname()[1]}", text)
        self.document = json.loads(text)
        self.go = next(node for node in self.document["nodes"] if node["id"] == "go")
        assert (self.go["repeat"]["count"], self.go["reply"]["timeout_ms"]) == (500, 20)
        self.go["repeat"]["count"], self.go["reply"]["timeout_ms"] = CUES, PATIENCE_MS
        self.commands = commands

    def run(self, devices=(), meanwhile=lambda _: None):
        """The result of the page's command for the emulators, or of that for real devices."""
        Path("show.json").write_text(json.dumps(self.document))
        addresses = ",".join(device.address for device in devices)
        command = re.sub(r"devices=\S+", f"devices={addresses}", self.commands[bool(devices)])
        words = [*shlex.split(command, comments=True), "--json"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
            meanwhile(process)
            lines = map(json.loads, process.communicate()[0].splitlines())
        result = next(line for line in lines if "outcome" in line and "experiment" in line)
        assert process.returncode == {"passed": 0, "failed": 1}[result["outcome"]]
        return result


class Device:
    """Answers each GO at once, but a cue in `delays` once after each of its delays in seconds."""

    def __init__(self):
        self.heard, self.delays, self.timers = [], {}, []
        dispatcher = Dispatcher()
        dispatcher.set_default_handler(self.go, needs_reply_address=True)
        self.server = BlockingOSCUDPServer(("127.0.0.1", 0), dispatcher)
        self.address = f"127.0.0.1:{self.server.server_address[1]}"
        threading.Thread(target=self.server.serve_forever, args=[0.01]).start()

    def go(self, sender, address):
        self.heard.append(address)
        reply = (build_msg(f"/reply{address}").dgram, sender)
        for delay in self.delays.get(int(address.split("/")[2]), [0]):
            self.timers.append(threading.Timer(delay, self.server.socket.sendto, reply))
            self.timers[-1].start()

    def close(self):
        self.server.shutdown()
        for timer in self.timers:
            timer.cancel()
            timer.join()
        self.server.server_close()


@pytest.fixture
def show(example):
    return Show(example("osc-show"))


@pytest.fixture
def devices():
    three = [Device() for _ in range(3)]
    yield three
    for device in three:
        device.close()


def failure(result):
    error = result["error"]
    return error["node"], error["code"], error["params"]


def test_the_emulated_devices_pass(show):
    result = show.run()
    assert result["outcome"] == "passed"
    assert [emulator["counts"]["hits"] for emulator in result["emulators"]] == [[CUES]] * 3


def test_sound_devices_each_hear_every_cue_once(show, devices):
    assert show.run(devices)["outcome"] == "passed"
    cues = [f"/cue/{number}/go" for number in range(1, CUES + 1)]
    assert [device.heard for device in devices] == [cues] * 3


@pytest.mark.parametrize("delays", [[2 * PATIENCE_MS / 1000], []], ids=["late", "missing"])
def test_a_go_that_is_not_answered_in_time_is_named_with_its_device(show, devices, delays):
    devices[1].delays[7] = delays
    node, code, params = failure(show.run(devices))
    assert (node, code) == ("go", "wait.unanswered")
    assert (params["send"], params["targets"]) == ("7", devices[1].address)


def test_a_late_go_is_caught_though_this_machine_was_too_busy_to_see_the_time(show, devices):
    patience = PATIENCE_MS / 1000
    devices[1].delays[1] = [1.2 * patience]

    def freeze(process):
        while not devices[1].heard and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        time.sleep(1.4 * patience)
        process.send_signal(signal.SIGCONT)

    node, _, params = failure(show.run(devices, freeze))
    assert (node, params["send"]) == ("go", "1")


def test_the_real_bound_catches_a_device_that_takes_200_ms(show, devices):
    show.go["reply"]["timeout_ms"] = 20
    devices[2].delays = dict.fromkeys(range(1, CUES + 1), (0.2,))
    node, _, params = failure(show.run(devices))
    assert (node, params["ms"]) == ("go", "20")


@pytest.mark.parametrize(
    ("cue", "delay"), [(7, 0), (7, 0.1), (CUES, 0.1)], ids=["at once", "cues later", "at the end"]
)
def test_a_doubled_go_is_named_with_its_device(show, devices, cue, delay):
    devices[0].delays[cue] = [0, delay]
    node, code, params = failure(show.run(devices))
    assert (node, code) == ("no_double", "wait.too_many")
    assert (params["message"], params["sender"]) == (f"/reply/cue/{cue}/go", devices[0].address)
