"""One run of an experiment, by itself or on a node of a scenario."""

from __future__ import annotations

import json
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from .base import BaseResult
from .counts import EmulatorResult, RelayResult
from .facts import Failure, Lab
from .lazy import lazy
from .load import Load
from .network import Direction
from .record import (
    Json,
    Named,
    Record,
    count,
    many,
    named,
    one,
    plain,
    seconds,
    table,
    text,
)
from .tables import Column, Table


class Latency(Record):
    samples = count()
    min = seconds("{}")
    mean = seconds("{}")
    p50 = seconds("{}")
    p90 = seconds("{}")
    p95 = seconds("{}")
    p99 = seconds("{}")
    max = seconds("{}")


class ExperimentNode(Record):
    _shown = ("id", "type", "executions", "attempts", "failures")
    id = text()
    type = text()
    label = text()
    executions = count()
    attempts = count()
    failures = count()
    latency = one(Latency, "{}_ns").or_none()
    load = one(Load).or_none()


class ExperimentStep(Record):
    """One thing that happened at one node."""

    _shown = ("at", "node_id", "state", "detail", "error")
    at = seconds()
    node_id = text()
    state = text()
    """`running`, `passed`, `failed`, `retry`, `repeating` or `load`."""
    detail = text()
    vars = table(lambda value: value, "variable")
    """Those that the step wrote."""
    error = one(Failure).or_none()


_STEP_COLUMNS = (
    Column("at_ns", int),
    *(Column(key, str) for key in ("node_id", "state", "detail", "error.code", "error.message")),
)


class ExperimentResult(BaseResult):
    """One run of an experiment. Its `path` is its report."""

    _shown = ("name", "outcome", "seed", "error", "path")
    name = text("experiment")
    outcome = text()
    """`passed`, `failed` or `stopped`."""
    error = one(Failure).or_none()
    """The first failure."""
    elapsed = seconds()
    profile = text().or_none()
    params = table(str, "param")
    nodes = named(ExperimentNode, "node")
    emulators = named(EmulatorResult, "emulator", by="node")
    relays = named(RelayResult, "relay", by="node", key="impairments")
    metrics = table(float, "metric")
    """Every metric that has a value, by path."""
    backend = plain(str, "link.{}", "host")
    directions = many(Direction, "link.{}")
    """Of the link that it ran behind, if any."""
    lab = one(Lab, "link.{}").or_none()

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    @property
    def out_dir(self) -> Path:
        return self._path.parent

    def metric(self, path: str) -> float:
        return self.metrics[path]

    @lazy
    def loads(self) -> Mapping[str, Load]:
        """What each node's last load measured."""
        return Named("load", {id: node.load for id, node in self.nodes.items() if node.load})

    @lazy
    def steps(self) -> tuple[ExperimentStep, ...]:
        """Every step event, in order."""
        return tuple(map(ExperimentStep, self._steps))

    @lazy
    def vars(self) -> Mapping[str, Any]:
        """The value that was last written to each variable, with secrets masked."""
        written = (step.get("vars", {}) for step in self._steps)
        return Named("variable", {name: it[name] for it in written for name in it})

    def steps_table(self) -> Table:
        return Table(_STEP_COLUMNS, self._steps)

    @lazy
    def _steps(self) -> list[Json]:
        return list(json.loads(self._path.read_bytes())["steps"])

    def _read(self, path: Path) -> bytes:
        """All but the steps, which come last and may be millions."""
        with path.open("rb") as lines:
            head = b"".join(takewhile(lambda line: line != b'  "steps": [\n', lines))
        return head.removesuffix(b",\n") + b"}" if head.endswith(b",\n") else head


class HostedExperiment(Record):
    """An experiment that ran on one of a scenario's nodes."""

    _shown = ("id", "node", "result")
    id = text()
    node = text()
    start = seconds()
    """When the clock of its steps read zero."""

    @lazy
    def result(self) -> ExperimentResult:
        return ExperimentResult(self._path / self._data["steps"])
