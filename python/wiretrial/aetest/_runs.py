"""A section's `wiretrial` argument, whose runs are listed under the section."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._results import BaseResult
    from .._runner import Runner
    from ._wire import Engine


class Runs:
    """Those of one attempt. Files are looked up beside `script`, then in the working folder."""

    def __init__(self, engine: Engine, script: str) -> None:
        self._engine = engine
        self._script = script
        self._runner: Runner | None = None
        self._tickets: dict[int, int] = {}

    def runner(self) -> Runner:
        if self._runner is None:
            from pathlib import Path

            from .._runner import Runner

            folders = [Path(self._script).parent, Path.cwd()]
            self._runner = Runner(
                folders,
                choose_seed=self._choose_seed,
                on_result=self._report,
                **self._engine.run_options,
            )
        return self._runner

    def close(self) -> None:
        if self._runner is not None:
            self._runner.close()

    def _choose_seed(self, number: int) -> int | None:
        seed, self._tickets[number] = self._engine.interrupts.deferred(self._engine.seed)
        return seed

    def _report(self, number: int, result: BaseResult) -> None:
        ticket = self._tickets.get(number)
        self._engine.interrupts.deferred(lambda: self._engine.ran(ticket, str(result.path)))
