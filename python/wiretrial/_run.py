"""Running to the end, replaying, and reporting."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from ._engine import Line
from ._errors import OptionError
from ._job import Job
from ._options import File, Observer, RunOptions, check_names, flags, text
from ._results import BaseResult, ExperimentResult, Replay, ReportFormat, Result, RunSet
from ._results.kept import Kept
from ._scenario import Scenario

if TYPE_CHECKING:
    from ._cancel import CancelToken

AnyResult = Result | RunSet | ExperimentResult
Matrix = Mapping[str, Iterable[object]]

_KINDS: Mapping[str, type[AnyResult]] = {
    "run": Result,
    "set": RunSet,
    "experiment": ExperimentResult,
}


@overload
def run(
    scenario: Scenario | File, *, repetitions: int, **options: Unpack[RunOptions]
) -> RunSet: ...
@overload
def run(
    scenario: Scenario | File, *, repetitions: int | None = None, **options: Unpack[RunOptions]
) -> Any: ...
def run(
    scenario: Scenario | File, *, repetitions: int | None = None, **options: Unpack[RunOptions]
) -> AnyResult:
    """Runs a scenario, an experiment or a bundled template. Failed checks do not raise.

    Gives a `RunSet` if the call or the file asks for repetitions, and otherwise a `Result` or an
    `ExperimentResult`. Without `out` or a data folder, it is kept in a new temporary folder.
    """
    check_names("run", options, RunOptions.__annotations__)
    [result] = results_of(begin(scenario, {**options, "repetitions": repetitions}).finish())
    return result


def run_matrix(
    scenario: Scenario | File,
    matrix: Matrix | File,
    *,
    repetitions: int | None = None,
    **options: Unpack[RunOptions],
) -> list[Any]:
    """As `run`, for every combination of these values of params. The first varies slowest."""
    check_names("run_matrix", options, RunOptions.__annotations__)
    name = "matrix_file" if isinstance(matrix, str | os.PathLike) else "matrix"
    job = begin(scenario, {**options, "repetitions": repetitions, name: matrix})
    return results_of(job.finish())


def begin(scenario: Scenario | File, options: Mapping[str, Any], is_watched: bool = False) -> Job:
    if isinstance(scenario, Scenario):
        words = scenario._words(seed=options.get("seed"))
        words[-2:-2] = flags({"params": options.get("params")})  # Of two values the later counts.
        rest = {**options, "seed": None, "params": None}
        return Job("run", words, rest, is_watched=is_watched, unsaved=scenario._unsaved)
    name = _path("scenario", scenario)
    if name.endswith((".py", ".tem")):
        raise OptionError(f"{name} is a script: run it with `wiretrial run` or with `python`")
    return Job("run", ["--", name], options, is_watched=is_watched)


def results_of(lines: Sequence[Line]) -> list[AnyResult]:
    return [_KINDS[it["kind"]](it["path"], it["repeat"], it.get("passed")) for it in lines]


def replay(
    directory: BaseResult | File,
    *,
    run: int | None = None,
    out: File | None = None,
    observer: Observer | None = None,
    cancel: CancelToken | None = None,
    working_dir: File | None = None,
) -> Replay:
    """Makes a kept run again, and compares the two. `run` chooses one of a set, counted from 1."""
    out = None if out is None else os.path.abspath(_path("out", out))
    options = {"run": run, "out": out, "observer": observer, "cancel": cancel}
    [line] = Job("replay", ["--", _kept(directory)], options, working_dir=working_dir).finish()
    return Replay(line, Path(working_dir or "").absolute())


def report(directory: BaseResult | File, format: ReportFormat = "md") -> str:
    """A kept result as Markdown, HTML, JUnit XML, SVG or JSON."""
    return Kept(Path(_kept(directory)), None).report(format)


def junit_properties(result: BaseResult) -> list[tuple[str, str]]:
    """Its main figures under their names in JUnit XML, as pytest's `record_property` takes them."""
    return result.junit_properties()


def _kept(result: BaseResult | File) -> str:
    """What is no path may be a name in the history."""
    name = _path("directory", result.path if isinstance(result, BaseResult) else result)
    return os.path.abspath(name) if os.path.exists(name) else name


def _path(keyword: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"`{keyword}` cannot be of the type {type(value).__name__}")
    return text(value)
