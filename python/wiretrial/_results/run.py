"""The result of one run of a scenario."""

from __future__ import annotations

from collections.abc import Iterator

from .base import BaseResult
from .counts import EmulatorResult
from .experiment import HostedExperiment
from .facts import Failure, Lab, Provenance, Reproducibility, Timing
from .network import STEP_COLUMNS, Address, Capture, Direction, Node, Queue, Route, Step
from .program import Program
from .record import count, many, named, one, table, text, values
from .tables import Table
from .tcp import Door, TcpWorkload
from .udp import UdpWorkload


class Judged(BaseResult):
    """What the records of a run and of a set both hold."""

    name = text("scenario.name")
    scenario_hash = text("scenario.hash")
    scenario_params = table(str, "param", "scenario.params")
    scenario_profiles = table(str, "link with a profile", "scenario.profiles")
    backend = text()
    failures = many(Failure)
    """What failed it apart from its checks."""
    notes = values(str)
    provenance = one(Provenance)
    lab = one(Lab).or_none()


class Result(Judged):
    """One run of a scenario. `result[id]` and iteration give its UDP workloads."""

    _file = "result.json"
    _shown = ("name", "passed", "seed", "backend", "out_dir")
    metrics = table(float, "metric")
    """Every metric that has a value, by path."""
    reproducibility = one(Reproducibility)
    digest = text()
    timing = one(Timing)
    live_links = values(str, "scenario.live_links")
    workloads = many(UdpWorkload)
    tcp = named(TcpWorkload, "TCP workload")
    programs = named(Program, "program")
    doors = named(Door, "door")
    experiments = named(HostedExperiment, "experiment")
    emulators = named(EmulatorResult, "emulator", by="node")
    steps = many(Step, "events")
    steps_omitted = count("events_omitted")
    directions = many(Direction)
    queues = many(Queue)
    captures = many(Capture)
    nodes = many(Node)
    addresses = many(Address)
    routes = many(Route)
    _udp = named(UdpWorkload, "UDP workload", key="workloads")

    def metric(self, path: str) -> float:
        return self.metrics[path]

    def steps_table(self) -> Table:
        return Table(STEP_COLUMNS, self._data["events"])

    def __getitem__(self, id: str) -> UdpWorkload:
        if id not in self._udp:
            for group in ("tcp", "programs", "doors", "experiments", "emulators"):
                if id in getattr(self, group):
                    raise KeyError(f"{id!r} is no UDP workload; it is result.{group}[{id!r}]")
        return self._udp[id]

    def __contains__(self, id: object) -> bool:
        return id in self._udp

    def __iter__(self) -> Iterator[UdpWorkload]:
        return iter(self.workloads)
