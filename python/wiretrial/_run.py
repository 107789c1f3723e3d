"""Running to the end, replaying, and reporting."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from ._engine import Line
from ._errors import OptionError
from ._job import Job
from ._options import File, MatrixOptions, Observer, Repetitions, RunOptions, check_names, text
from ._results import (
    BaseResult,
    ExperimentResult,
    MatrixResults,
    Replay,
    ReportFormat,
    Result,
    RunSet,
    Sweep,
)
from ._results.kept import Kept

if TYPE_CHECKING:
    from ._cancel import CancelToken
    from ._scenario import Scenario

AnyResult = Result | RunSet | Sweep | ExperimentResult

_KINDS: Mapping[str, type[AnyResult]] = {
    "run": Result,
    "set": RunSet,
    "sweep": Sweep,
    "experiment": ExperimentResult,
}


@overload
def run(
    scenario: Scenario | File, *, repetitions: Repetitions, **options: Unpack[RunOptions]
) -> RunSet: ...
@overload
def run(
    scenario: Scenario | File, *, repetitions: int, **options: Unpack[MatrixOptions]
) -> Sweep: ...
@overload
def run(
    scenario: Scenario | File,
    *,
    repetitions: Repetitions | None = None,
    **options: Unpack[MatrixOptions],
) -> Any: ...
def run(
    scenario: Scenario | File,
    *,
    repetitions: Repetitions | None = None,
    **options: Unpack[MatrixOptions],
) -> AnyResult | MatrixResults:
    """Runs a scenario, an experiment or a bundled template. Failed checks do not raise.

    Gives a `RunSet` if the call or the file asks for repetitions, and otherwise a `Result` or an
    `ExperimentResult`; with a matrix, a `Sweep` in place of sets, and a list of single runs.
    Without `out` or a data folder, it is kept in a new temporary folder.
    """
    check_names("run", options, MatrixOptions.__annotations__)
    return outcome_of(begin(scenario, {**options, "repetitions": repetitions}).finish(), options)


def sweep(
    scenario: Scenario | File, *, repetitions: int, **options: Unpack[MatrixOptions]
) -> Sweep:
    """As `run`, for a set at each combination of `matrix` or `matrix_file`."""
    check_names("sweep", options, MatrixOptions.__annotations__)
    if not (options.get("matrix") or options.get("matrix_file")):
        raise OptionError("a sweep needs `matrix` or `matrix_file`")
    return run(scenario, repetitions=repetitions, **options)


def begin(
    scenario: Scenario | File,
    options: Mapping[str, Any],
    is_watched: bool = False,
    command: str = "run",
) -> Job:
    if isinstance(scenario, str | os.PathLike):
        name = text(scenario)
        if name.endswith((".py", ".tem")):
            raise OptionError(f"{name} is a script: run it with `wiretrial run` or with `python`")
        return Job(command, ["--", name], options, is_watched=is_watched)

    from ._scenario import Scenario

    if not isinstance(scenario, Scenario):
        raise TypeError(f"`scenario` cannot be of the type {type(scenario).__name__}")
    rest = dict(options)
    own = {name: rest.pop(name, None) for name in ("seed", "params", "allow_outside_files")}
    words = scenario._words(**own)
    return Job(command, words, rest, is_watched=is_watched, unsaved=scenario._unsaved)


def outcome_of(lines: Sequence[Line], options: Mapping[str, Any]) -> AnyResult | MatrixResults:
    results = [_KINDS[it["kind"]](it["path"], it["repeat"], it.get("passed")) for it in lines]
    has_matrix = options.get("matrix") is not None or options.get("matrix_file") is not None
    if has_matrix and not any(isinstance(it, Sweep) for it in results):
        return MatrixResults(results)
    [result] = results
    return result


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


def merge(
    *shards: BaseResult | File | Iterable[BaseResult | File],
    out: File | None = None,
    data_dir: File | None = None,
    junit: File | None = None,
    report: File | None = None,
    csv: File | None = None,
    observer: Observer | None = None,
    cancel: CancelToken | None = None,
) -> Any:
    """Judges the shards of a set or a sweep as one, and gives what `run` would have given.

    Each is what `run(shard=...)` gave, its folder, a folder of such folders, or a list of these.
    """
    named = [_kept(shard) for given in shards for shard in _each(given)]
    places = {"out": out, "data_dir": data_dir, "junit": junit, "report": report, "csv": csv}
    options = {**places, "observer": observer, "cancel": cancel}
    return outcome_of(Job("merge", ["--", *named], options).finish(), {})


def report(directory: BaseResult | File, format: ReportFormat = "md") -> str:
    """A kept result as Markdown, HTML, JUnit XML, SVG, JSON or CSV."""
    return Kept(Path(_kept(directory))).report(format)


def junit_properties(result: BaseResult) -> list[tuple[str, str]]:
    """Its main figures under their names in JUnit XML, as pytest's `record_property` takes them."""
    return result.junit_properties()


def _each(given: Any) -> Any:
    is_one = isinstance(given, str | os.PathLike | BaseResult) or not isinstance(given, Iterable)
    return [given] if is_one else given


def _kept(result: BaseResult | File) -> str:
    """What is no path may be a name in the history."""
    name = _path("directory", result.path if isinstance(result, BaseResult) else result)
    return os.path.abspath(name) if os.path.exists(name) else name


def _path(keyword: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"`{keyword}` cannot be of the type {type(value).__name__}")
    return text(value)
