"""Runs made on behalf of one test: a pytest test, or a section of a script."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

from ._errors import Cancelled, OptionError
from ._options import File, MatrixOptions, Repetitions, RunOptions, check_names
from ._results import MatrixResults
from ._run import AnyResult, run
from ._scenario import Params, Scenario
from ._start import OnResult, Run

if TYPE_CHECKING:
    from ._async import AsyncRun
    from ._results import RunSet, Sweep

T = TypeVar("T")


class Runner:
    """Finds files by name, keeps each run's evidence apart, and tells its owner of the results.

    `folders` are searched in order. With `out`, runs are kept in `out/run-<n>-<name>`, and with
    `data_dir` in that data folder. A run that names no seed takes `choose_seed(n)`, where n counts
    from 1 and `None` leaves the choice to the file. `backend` is for each run that names none and
    has a network. `on_result(n, result)` hears once of each finished run, on a thread of the run's
    own if it was started or is async.
    """

    def __init__(
        self,
        folders: Sequence[Path],
        *,
        out: Path | None = None,
        data_dir: str | None = None,
        backend: str | None = None,
        choose_seed: Callable[[int], int | None] = lambda number: None,
        on_result: Callable[[int, AnyResult], None] = lambda number, result: None,
    ) -> None:
        self._folders = list(dict.fromkeys(folder.absolute() for folder in folders))
        self._out = out
        self._data_dir = data_dir
        self._backend = backend
        self._choose_seed = choose_seed
        self._on_result = on_result
        self._numbers = count(1)
        self._started: list[_WatchedRun] = []
        self.results: list[Any] = []
        """Those of the finished runs, in the order in which they ended."""

    @overload
    def run(
        self, scenario: Scenario | File, *, repetitions: Repetitions, **options: Unpack[RunOptions]
    ) -> RunSet: ...
    @overload
    def run(
        self, scenario: Scenario | File, *, repetitions: int, **options: Unpack[MatrixOptions]
    ) -> Sweep: ...
    @overload
    def run(
        self,
        scenario: Scenario | File,
        *,
        repetitions: Repetitions | None = None,
        **options: Unpack[MatrixOptions],
    ) -> Any: ...
    def run(
        self,
        scenario: Scenario | File,
        *,
        repetitions: Repetitions | None = None,
        **options: Unpack[MatrixOptions],
    ) -> Any:
        """As `wiretrial.run`."""
        __tracebackhide__ = True
        number, found, given = self._prepare("run", scenario, options, repetitions=repetitions)
        result = self._on_backend(given, lambda options: run(found, **options))
        self._finish(number, result)
        return result

    def start(
        self,
        scenario: Scenario | File,
        *,
        live: Iterable[str] = (),
        on_result: OnResult | None = None,
        **options: Unpack[RunOptions],
    ) -> Run:
        """As `wiretrial.start`."""
        started = self._start(*self._prepare("start", scenario, options, live=live), on_result)
        started._wait_for_beginning()
        return started

    async def run_async(
        self,
        scenario: Scenario | File,
        *,
        repetitions: Repetitions | None = None,
        **options: Unpack[MatrixOptions],
    ) -> Any:
        """As `wiretrial.run_async`."""
        from ._async import AsyncRun

        prepared = self._prepare("run_async", scenario, options, repetitions=repetitions)
        return await AsyncRun(self._start(*prepared)).result()

    def start_async(
        self,
        scenario: Scenario | File,
        *,
        live: Iterable[str] = (),
        on_result: OnResult | None = None,
        **options: Unpack[RunOptions],
    ) -> AsyncRun:
        """As `wiretrial.start_async`."""
        from ._async import AsyncRun

        prepared = self._prepare("start_async", scenario, options, live=live)
        return AsyncRun(self._start(*prepared, on_result))

    def load(
        self,
        name: File,
        *,
        allow_outside_files: bool = False,
        params: Params | None = None,
    ) -> Scenario:
        """As `Scenario.load`."""
        path = self._find(name)
        return Scenario.load(path, allow_outside_files=allow_outside_files, params=params)

    def collect(self) -> None:
        """For the owner: raises the error of a started run whose result nobody asked for."""
        for started in self._started:
            if started.done and not started.was_asked:
                with suppress(Cancelled):
                    started.result()

    def close(self) -> None:
        """For the owner, when the test ends: cancels the runs that are left, and then collects."""
        for started in self._started:
            started._tear_down()
        self.collect()

    def _prepare(
        self, function: str, scenario: Scenario | File, options: Mapping[str, Any], **more: object
    ) -> tuple[int, Scenario | File, dict[str, Any]]:
        """The run's number, what it runs, and its options with the owner's choices filled in."""
        __tracebackhide__ = True
        known = MatrixOptions if "repetitions" in more else RunOptions
        check_names(function, options, known.__annotations__)
        found = scenario if isinstance(scenario, Scenario) else self._find(scenario)
        number = next(self._numbers)
        given = {name: value for name, value in {**options, **more}.items() if value is not None}
        if "matrix_file" in given:
            given["matrix_file"] = self._find(given["matrix_file"])
        if "seed" not in given and not (isinstance(found, Scenario) and found._has_given_seed):
            given["seed"] = self._choose_seed(number)
        if self._out and not given.keys() & {"out", "data_dir"}:
            name = found.name if isinstance(found, Scenario) else found.stem
            given["out"] = self._out / re.sub(r"[^\w.-]", "-", f"run-{number}-{name[:50]}")
        if self._data_dir:
            given.setdefault("data_dir", self._data_dir)
        return number, found, given

    def _find(self, name: File) -> Path:
        __tracebackhide__ = True
        path = Path(name)
        for folder in self._folders:
            if (folder / path).is_file():
                return folder / path
        # The engine knows the bundled templates, and says why it cannot read an absolute path.
        if path.is_absolute() or os.fspath(name) == path.stem:
            return path
        places = "".join(f"\n  {folder}" for folder in self._folders)
        raise FileNotFoundError(f"{path} is in none of these folders:{places}")

    def _on_backend(self, options: dict[str, Any], begin: Callable[[dict[str, Any]], T]) -> T:
        """Only the engine can tell if a file has a network: one without refuses a backend."""
        if self._backend and "backend" not in options:
            try:
                return begin({**options, "backend": self._backend})
            except OptionError as error:
                if not any(problem.code == "option.unused" for problem in error.problems):
                    raise
        return begin(options)

    def _start(
        self,
        number: int,
        scenario: Scenario | File,
        options: dict[str, Any],
        on_result: OnResult | None = None,
    ) -> Run:
        def finish(result: AnyResult | MatrixResults) -> None:
            self._finish(number, result)
            if on_result:
                on_result(result)

        def begin(chosen: dict[str, Any]) -> Run:
            started = _WatchedRun(scenario, chosen, finish)
            self._started.append(started)
            if chosen is not options:  # The owner's backend is on trial.
                started._wait_for_beginning()
            return started

        return self._on_backend(options, begin)

    def _finish(self, number: int, outcome: AnyResult | MatrixResults) -> None:
        for result in outcome if isinstance(outcome, MatrixResults) else [outcome]:
            self.results.append(result)
            self._on_result(number, result)


class _WatchedRun(Run):
    was_asked = False

    def result(self) -> Any:
        self.was_asked = True
        return super().result()
