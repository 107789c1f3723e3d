"""What stands around the device: a broker, and the backend that talks to it through that broker."""

import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.02)
    return True


@contextmanager
def running(command: list[str]) -> Iterator[None]:
    with subprocess.Popen(command, cwd=Path(__file__).parent) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def mosquitto() -> Iterator[tuple[str, int]]:
    """Gives the address of a new broker."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = address = free.getsockname()

    def is_listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    with TemporaryDirectory() as folder:
        settings = Path(folder, "mosquitto.conf")
        settings.write_text(f"listener {port} {host}\nallow_anonymous true\nlog_type error\n")
        with running(["mosquitto", "-c", str(settings)]):
            if not wait_for(is_listening, 30):
                raise TimeoutError("Mosquitto did not start")
            yield address


class Backend:
    """Has a path of its own to the broker, which no outage touches."""

    def __init__(self, broker: tuple[str, int]) -> None:
        self.readings: list[int] = []
        self._done: list[int] = []
        self._commands = 0
        heard = {"meter/readings": self.readings, "meter/done": self._done}
        self._client = client = mqtt.Client(CallbackAPIVersion.VERSION2)
        client.on_message = lambda _, __, it: heard[it.topic].append(int(it.payload))
        client.connect(*broker)
        client.subscribe([(topic, 1) for topic in heard])
        client.loop_start()

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def send_command(self) -> None:
        self._commands += 1
        self._client.publish("meter/commands", self._commands, qos=1).wait_for_publish(10)

    def missing_commands(self) -> list[int]:
        return _missing(self._done, self._commands)

    def missing_readings(self) -> list[int]:
        return _missing(self.readings, max(self.readings))


def _missing(numbers: list[int], last: int) -> list[int]:
    """QoS 1 may deliver a message twice, so only gaps count."""
    return sorted(set(range(1, last + 1)).difference(numbers))
