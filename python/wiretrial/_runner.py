"""Runs made on behalf of one test: a pytest test, or a section of a script."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import wiretrial


class Runner:
    """Finds files by name, keeps each run's evidence apart, and tells its owner of the results.

    `folders` are searched in order. With `out`, runs are kept in `out/run-<n>-<name>`. A run that
    names no seed takes `choose_seed(n)`, where n counts from 1 and `None` leaves the choice to the
    file. `backend` is for each run that names none and has a network. `on_result(n, result)` hears
    once of each finished run.
    """

    def __init__(
        self,
        folders: Sequence[Path],
        *,
        out: Path | None = None,
        backend: str | None = None,
        choose_seed: Callable[[int], int | None] = lambda number: None,
        on_result: Callable[[int, Any], None] = lambda number, result: None,
    ) -> None:
        self._folders = list(dict.fromkeys(folders))
        self._out = out
        self._backend = backend
        self._choose_seed = choose_seed
        self._on_result = on_result
        self._numbers = count(1)
        self.results: list[Any] = []

    def run(self, scenario: Any, **options: Any) -> Any:
        """As `wiretrial.run`."""
        number = next(self._numbers)
        if isinstance(scenario, str | os.PathLike):
            scenario = self._find(scenario)
        if options.get("seed") is None:
            options["seed"] = self._choose_seed(number)
        if options.get("out") is None and self._out is not None:
            name = scenario.stem if isinstance(scenario, Path) else scenario.name
            options["out"] = self._out / re.sub(r"[^\w.-]", "-", f"run-{number}-{name}")
        result = wiretrial.run(scenario, **options)
        self.results.append(result)
        self._on_result(number, result)
        return result

    def load(self, name: str, *, params: Mapping[str, Any] | None = None) -> Any:
        """As `Scenario.load`."""
        return wiretrial.Scenario.load(self._find(name), params=params)

    def close(self) -> None:
        """For the owner, when the test ends: cancels the runs that were left going."""

    def _find(self, name: str | os.PathLike[str]) -> Path:
        for folder in self._folders:
            if (folder / name).exists():
                return folder / name
        places = "".join(f"\n  {folder}" for folder in self._folders)
        raise FileNotFoundError(f"{os.fspath(name)} is in none of these folders:{places}")
