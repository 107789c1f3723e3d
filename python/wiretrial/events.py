"""What a run tells its observer. Times are seconds.

One run of a scenario tells, in this order: `Provisioned`, `ReceiversReady`, `Started`, then
`Progress` and `StepDone` as they happen, `Settling`, `Collecting`, `TearingDown` and `Finished`.
A set tells `RepetitionStarted` and `RepetitionFinished` for each of its runs, and then `Finished`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

__all__ = [
    "Collecting",
    "DoorOpened",
    "Event",
    "Finished",
    "Progress",
    "Provisioned",
    "ReceiversReady",
    "RepetitionFinished",
    "RepetitionStarted",
    "Settling",
    "Started",
    "StepDone",
    "TearingDown",
]


@dataclass(frozen=True)
class Event:
    """The base of all events."""


@dataclass(frozen=True)
class RepetitionStarted(Event):
    """`index` counts from 0. Runs that go in parallel start and finish in any order."""

    index: int
    total: int


@dataclass(frozen=True)
class RepetitionFinished(Event):
    index: int
    total: int
    seed: int
    passed: bool


@dataclass(frozen=True)
class Provisioned(Event):
    """The network is built, with so many nodes and links."""

    nodes: int
    links: int


@dataclass(frozen=True)
class ReceiversReady(Event):
    """So many UDP and TCP workloads, emulators, doors and programs with `ready` can receive."""

    count: int


@dataclass(frozen=True)
class DoorOpened(Event):
    """A `forward` or an `expose` listens at `address`."""

    id: str
    address: str


@dataclass(frozen=True)
class Started(Event):
    """The measured phase has begun, and the run's clock with it."""

    duration: float


@dataclass(frozen=True)
class Progress(Event):
    """On the run's own clock."""

    elapsed: float
    total: float


@dataclass(frozen=True)
class StepDone(Event):
    """A step of the timeline's event at the position `event` has been applied."""

    event: int
    lateness: float


@dataclass(frozen=True)
class Settling(Event):
    """The phase is over, and what is still on its way gets at most `wait`."""

    wait: float


@dataclass(frozen=True)
class Collecting(Event):
    """The measurements are being gathered."""


@dataclass(frozen=True)
class TearingDown(Event):
    """The network is being taken apart."""


@dataclass(frozen=True)
class Finished(Event):
    """The result is written."""


_READERS: dict[str, Callable[[Mapping[str, Any]], Event]] = {
    "repetition-started": lambda it: RepetitionStarted(it["index"], it["total"]),
    "repetition-finished": lambda it: RepetitionFinished(
        it["index"], it["total"], it["seed"], it["passed"]
    ),
    "provisioned": lambda it: Provisioned(it["nodes"], it["links"]),
    "receivers-ready": lambda it: ReceiversReady(it["count"]),
    "door-opened": lambda it: DoorOpened(it["id"], it["address"]),
    "started": lambda it: Started(it["duration_ns"] / 1e9),
    "progress": lambda it: Progress(it["elapsed_ns"] / 1e9, it["total_ns"] / 1e9),
    "step-done": lambda it: StepDone(it["index"], it["lateness_ns"] / 1e9),
    "settling": lambda it: Settling(it["wait_ns"] / 1e9),
    "collecting": lambda _: Collecting(),
    "tearing-down": lambda _: TearingDown(),
    "finished": lambda _: Finished(),
}


def from_json(line: Mapping[str, Any]) -> Event | None:
    """The event in a line of `wiretrial run --events`, if it holds one."""
    read = _READERS.get(line.get("event", ""))
    return read(line) if read else None
