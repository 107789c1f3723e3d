"""The result of a set at each combination of a matrix."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from .._options import flags
from .._options import text as typed
from .base import BaseResult
from .facts import Failure, Lab, Provenance
from .lazy import lazy
from .record import Record, count, many, named, one, plain, table, text, values
from .runset import Confidence, Measured, Metric, Shard
from .tables import Table, TidyTable
from .verdict import Check


class Axis(Record):
    """A param that varies."""

    name = text()
    numbers = values(float).or_none()
    """The values in base units, if all are quantities of one kind."""
    unit = text().or_none()
    values = values(str)
    """As they were typed."""


class Point(Measured):
    """The set of one combination."""

    _shown = ("params", "outcome", "runs")
    params = table(str, "param")
    passed = plain(bool)
    outcome = text()
    """`passed`, `failed` or `undecided`."""
    seed = count()
    runs = count()
    """Those that were finished."""
    checks = many(Check, "expect.checks")
    failures = many(Failure)
    """What failed it apart from its checks."""
    lab = one(Lab).or_none()

    def __bool__(self) -> bool:
        return self.passed


class Plot:
    """A picture, which a notebook shows."""

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def save(self, file: str | os.PathLike[str]) -> None:
        if Path(file).suffix.lower() != ".svg":
            raise ValueError(f"a plot is SVG, so {os.fspath(file)!r} must end in .svg")
        Path(file).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


class Sweep(BaseResult):
    """Sets with the same seeds, one at each point. Iteration and indexing give the points."""

    _file = "sweep.json"
    _shown = ("name", "outcome", "repetitions", "seed", "backend", "out_dir")
    name = text("scenario.name")
    backend = text()
    outcome = text()
    """The worst of the points'."""
    repetitions = count()
    """At each point."""
    interrupted = plain(bool)
    shard = one(Shard).or_none()
    """A shard has only some of the runs, and is not judged."""
    confidence = one(Confidence)
    notes = values(str)
    provenance = one(Provenance)
    axes = named(Axis, "axis", by="name")
    points = many(Point)
    """The first axis varies slowest."""

    def at(self, /, **params: object) -> Point:
        """The one point that has these values, written as they were in the matrix."""
        wanted = {self.axes[name].name: typed(value) for name, value in params.items()}
        found = self._points_by_values.get(frozenset(wanted.items())) or [
            it for it in self.points if wanted.items() <= it.params.items()
        ]
        if len(found) != 1:
            axes = {name: list(axis.values) for name, axis in self.axes.items()}
            raise KeyError(f"{len(found)} points have {wanted}; the axes are {axes}")
        return found[0]

    @lazy
    def _points_by_values(self) -> Mapping[frozenset[tuple[str, str]], list[Point]]:
        points: dict[frozenset[tuple[str, str]], list[Point]] = {}
        for point in self.points:
            points.setdefault(frozenset(point.params.items()), []).append(point)
        return points

    def metric(self, path: str) -> tuple[Metric, ...]:
        """At each point, in order."""
        return tuple(point.metric(path) for point in self.points)

    def table(self) -> Table:
        """A row for each point and metric, with its interval, as `--csv` writes."""
        return self._table("csv")

    def runs_table(self) -> Table:
        """A row for each point, metric and run."""
        return self._table("csv-runs")

    def plot(
        self,
        metric: str | None = None,
        *,
        x: str | None = None,
        y: str | None = None,
        series: str | None = None,
        facet: str | None = None,
        where: Mapping[str, object] | None = None,
        label: Mapping[str, str] | None = None,
    ) -> Plot:
        """As `wiretrial report --plot`. What is left out is chosen as in the HTML report."""
        options = {"plot": metric, "x": x, "y": y, "series": series, "facet": facet, "where": where}
        return Plot(self._kept.report("svg", *flags({**options, "label": label})))

    def __iter__(self) -> Iterator[Point]:
        return iter(self.points)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: int) -> Point:
        return self.points[index]

    def _table(self, format: str) -> Table:
        axes = [None if it.numbers else it.values for it in self.axes.values()]
        return TidyTable(self._kept.report(format), axes)
