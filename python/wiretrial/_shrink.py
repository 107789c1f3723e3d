"""The smallest scenario that fails as a run did."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ._engine import Line
from ._job import Job, temporary_folder
from ._options import File
from ._results import BaseResult, ReportFormat
from ._results.kept import Kept
from ._results.record import Record, count, many, one, plain, text, values
from ._run import _kept, _path

if TYPE_CHECKING:
    from ._cancel import CancelToken


class DropList(Record):
    link = text()
    direction = text()
    frames = values(int)


class MissedCheck(Record):
    """`original` and `value` are `None` if the failure is that the metric has no value."""

    name = text()
    metric = text()
    bound = text()
    original = plain(float).or_none()
    value = plain(float).or_none()


class Repeats(Record):
    failed = count()
    of = count()


class Shrunk(Record):
    """Made from its JSON and the folder in which it is kept."""

    _shown = ("cause", "runs", "minimal")
    cause = text()
    """Such as `fails when frames 1 and 2 of radio/forward are lost`."""
    check = one(MissedCheck).or_none()
    lost = many(DropList)
    needs = values(str)
    notes = values(str)
    seeded = plain(bool)
    minimal = plain(bool)
    runs = count()
    repeats = one(Repeats).or_none()
    """How often the answer failed on `kernel`."""
    yaml = text("text")

    @property
    def path(self) -> Path:
        """The folder that `wiretrial report` takes."""
        return self._path

    @property
    def scenario(self) -> Path:
        """The kept file, which `run` takes."""
        return self._path / "shrunk.yaml"

    def explain(self) -> str:
        """The result as the command line shows it."""
        return Kept(self._path).explain()

    def report(self, format: ReportFormat = "md") -> str:
        return Kept(self._path).report(format)


def shrink(
    result: BaseResult | File,
    *,
    run: int | None = None,
    out: File | None = None,
    force: bool = False,
    tries: int | None = None,
    max_runs: int | None = None,
    secrets_dir: File | None = None,
    data_dir: File | None = None,
    cancel: CancelToken | None = None,
) -> Shrunk:
    """Finds the smallest scenario that fails as a kept run did, and writes it to the file `out`.

    `run` chooses one of a set, counted from 1; by default it is the first that failed.
    """
    name = _kept(result)
    data_dir = data_dir or os.environ.get("WIRETRIAL_DATA_DIR")
    if data_dir is None:
        data_dir = temporary_folder() if os.path.exists(name) else ".wiretrial"
    options = {
        "run": run,
        "out": None if out is None else _path("out", out),
        "force": force,
        "tries": tries,
        "max_runs": max_runs,
        "secrets_dir": secrets_dir,
        "data_dir": data_dir,
        "cancel": cancel,
    }
    lines: list[Line] = []
    Job("shrink", ["--", name], options).finish(lines.append)
    [line] = (it for it in lines if "cause" in it)
    return Shrunk(line, Path(line["directory"]).absolute())
