"""After a silent outage, is the MQTT client back within 30 s, with no QoS 1 message lost?"""

import shlex
import sys
import time
from contextlib import ExitStack, closing

from bench import Backend, mosquitto, running, wait_for

import wiretrial
from wiretrial import aetest
from wiretrial.aetest.steps import Steps

# Times are in seconds.
parameters = {
    "flags": "",  # for the device
    "boot": 5,  # for each attempt to hear its first reading
    "outage": 20,
    "within": 30,
    "drain": 10,  # for the backlog, once it is back
}
started = ExitStack()


class Bench(aetest.CommonSetup):
    @aetest.subsection
    def start(self, flags: str) -> None:
        broker = started.enter_context(mosquitto())
        backend = started.enter_context(closing(Backend(broker)))
        relay = started.enter_context(wiretrial.relay(broker, delay="20ms"))
        device = [sys.executable, "device.py", relay.host, str(relay.port), *shlex.split(flags)]
        started.enter_context(running(device))
        self.parent.parameters.update(backend=backend, relay=relay)

    # A slow boot is not what is on trial, so this section alone is retried.
    @aetest.retry(retries=10, retry_wait=1)
    @aetest.subsection
    def device_is_online(self, backend: Backend, boot: float) -> None:
        assert wait_for(lambda: backend.readings, boot), "no reading has come"


class SilentOutage(aetest.Testcase):
    @aetest.setup
    def cut_the_path(self, backend: Backend, relay: wiretrial.Relay, outage: float) -> None:
        backend.send_command()
        assert wait_for(lambda: not backend.missing_commands(), 10), "it takes no commands"
        with relay.down("blackhole"):
            for _ in range(20):
                backend.send_command()
                time.sleep(outage / 20)
            self.readings_before = len(backend.readings)
        self.restored = time.monotonic()
        assert relay.counts.dropped, "the device's traffic does not cross the relay"

    @aetest.test
    def is_back_in_time(self, backend: Backend, within: float) -> None:
        if not wait_for(lambda: len(backend.readings) > self.readings_before, within):
            self.failed(f"still silent {within} s after the outage", goto=["cleanup"])
        print(f"back {time.monotonic() - self.restored:.1f} s after the outage")

    @aetest.test
    def loses_nothing(self, backend: Backend, drain: float, steps: Steps) -> None:
        # Its answer comes after the whole backlog.
        backend.send_command()
        wait_for(lambda: not (backend.missing_commands() or backend.missing_readings()), drain)
        with steps.start("Every command reached the device", continue_=True):
            assert not (lost := backend.missing_commands()), f"{len(lost)} lost: {lost}"
        with steps.start("Every reading reached the backend"):
            # New readings with the old numbers would hide the gap.
            assert backend.readings.count(1) == 1, "it restarted, and counts from 1 again"
            assert not (lost := backend.missing_readings()), f"{len(lost)} lost: {lost}"


class Tidy(aetest.CommonCleanup):
    @aetest.subsection
    def stop(self) -> None:
        started.close()


if __name__ == "__main__":
    aetest.main()
