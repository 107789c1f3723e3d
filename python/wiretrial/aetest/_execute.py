"""Walks a script's containers and sections, and tells the engine how each ended."""

from __future__ import annotations

import os
from types import AsyncGeneratorType, CoroutineType, GeneratorType

from ._attempt import Attempt
from ._items import Section
from ._jumps import Jumps, fault_in
from ._marks import get_mark
from ._runs import Runs
from .loop import turns_of
from .parameters import call
from .results import Blocked, Errored, Passed, Skipped, TestResult
from .signals import Signal, result_of
from .steps import Steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from ._discover import Part
    from ._items import TestItem, TestScript
    from ._wire import Ended, Engine


class Execution:
    """One run of one script."""

    def __init__(self, engine: Engine, script: TestScript, selects: bool) -> None:
        self._engine = engine
        self._interrupts = engine.interrupts
        self._script = script
        self._path = os.path.abspath(script.module.__file__ or "")
        self._selects = selects
        self._jumps = Jumps()
        self._global_processors = getattr(script.module, "global_processors", None) or {}
        # Why the Testcases to come, and the tests to come in this Testcase, cannot run.
        self._blocked: dict[str, str] = {}
        self._container_attempt = 0
        self._cleaning_up = False
        self._has_quit = False

    def run(self, containers: list[Part]) -> None:
        self._run_all(containers, self._script)

    def _run_all(self, parts: list[Part], parent: TestItem) -> None:
        worst: TestResult | None = None
        for part in parts:
            next_turn = turns_of(part.target, part.label).__next__
            while not self._jumps.exited:
                try:
                    turn = self._interrupts.exposed(next_turn, is_cleanup=True)
                except StopIteration:
                    break
                except (Exception, Signal, KeyboardInterrupt) as error:
                    parent.result = worst = self._report(part, part.label, result_of(error)) + worst
                    break
                result = self._run_turn(part, str(turn.uid), turn.parameters, parent)
                if result is not None:
                    parent.result = worst = result + worst
                    self._script.result += result
                if self._reason_to_leave() and not self._is_cleanup(part):
                    break

    def _reason_to_leave(self) -> str | None:
        """Why only cleanups may still run."""
        if self._interrupts.stopping:
            return "interrupted"
        return "the script called sys.exit" if self._has_quit else None

    def _is_cleanup(self, part: Part) -> bool:
        return self._cleaning_up or part.kind in ("cleanup", "common_cleanup")

    def _run_turn(
        self, part: Part, uid: str, values: Mapping[str, object], parent: TestItem
    ) -> TestResult | None:
        is_container = parent is self._script
        if self._selects and not self._engine.selects(part, uid):
            return None if is_container else self._report(part, uid, Skipped.clone("not selected"))
        if (instead := self._obstacle(part)) is not None:
            return self._report(part, uid, instead)
        if (reason := get_mark(part.target, "skip")) is not None:
            result = self._report(part, uid, Skipped.clone(reason))
        else:
            result = self._run_attempts(part, uid, values, parent)

        if result.stops and part.kind in ("setup", "common_setup"):
            self._blocked["testcase" if is_container else "test"] = f"{uid} {result}"
        elif not result and part.kind == "testcase" and part.target.must_pass:
            self._blocked["testcase"] = f"{uid} had to pass"
        return result

    def _obstacle(self, part: Part) -> TestResult | None:
        """The result of a part that cannot run because of what came before."""
        passed_over = self._jumps.arrive(part.kind)
        if (reason := self._reason_to_leave()) and not self._jumps.exited:
            return None if self._is_cleanup(part) else Blocked.clone(reason)
        if part.kind in self._blocked and not self._jumps.exited:
            return Blocked.clone(self._blocked[part.kind])
        return passed_over

    def _report(self, part: Part, uid: str, result: TestResult) -> TestResult:
        self._engine.begin(part, uid)
        return self._end(result, ran=False).result

    def _end(self, own: TestResult | None, ran: bool) -> Ended:
        ended = self._engine.end(own, ran)
        if ended.block:
            self._blocked.setdefault("testcase", ended.block)
        return ended

    def _run_attempts(
        self, part: Part, uid: str, values: Mapping[str, object], parent: TestItem
    ) -> TestResult:
        jumps_before, result_before = list(self._jumps.pending), self._script.result
        number = 0
        while True:
            self._engine.begin(part, uid)
            label = f"{uid} [Retry {number}]" if number else uid
            start = self._run_container if parent is self._script else self._run_section
            own, goto = start(part, label, values, parent, number)
            if goto and (fault := fault_in(goto, part.kind)):
                own, goto = Errored.clone(fault), ()
            ended = self._end(own, ran=not self._has_quit or self._is_cleanup(part))
            if ended.again is None:
                self._jumps.take(goto, uid, ended.result)
                return ended.result
            number, self._script.result = ended.again, result_before
            self._jumps.pending, self._jumps.exited = list(jumps_before), False

    def _run_container(
        self, part: Part, uid: str, values: Mapping[str, object], parent: Any, number: int
    ) -> tuple[TestResult | None, tuple[str, ...]]:
        self._container_attempt = number
        self._cleaning_up = part.kind == "common_cleanup"
        self._blocked.pop("test", None)
        try:
            container = part.target(uid=uid, parent=parent, parameters=values)
        except (Exception, Signal) as error:
            return result_of(error), ()
        return self._attempt(
            part, container, number, Steps(), lambda _: self._run_all(part.sections, container)
        )

    def _run_section(
        self, part: Part, uid: str, values: Mapping[str, object], parent: Any, number: int
    ) -> tuple[TestResult | None, tuple[str, ...]]:
        if self._container_attempt and not self._engine.has_retry():
            number = self._container_attempt
        method = part.target.__get__(parent, type(parent))
        section = Section(method, uid, parent, values, Steps(self._engine.step))

        def body(reserved: Mapping[str, Callable[[], object]]) -> TestResult:
            self._interrupts.exposed(
                lambda: _complete(call(method, section.parameters, reserved)),
                self._is_cleanup(part),
            )
            return Passed

        return self._attempt(part, section, number, section.steps, body)

    def _attempt(
        self,
        part: Part,
        item: TestItem,
        number: int,
        steps: Steps,
        body: Callable[[Mapping[str, Callable[[], object]]], TestResult | None],
    ) -> tuple[TestResult | None, tuple[str, ...]]:
        runs = Runs(self._engine, self._path)
        reserved: dict[str, Callable[[], object]] = {
            "testscript": lambda: self._script,
            "section": lambda: item,
            "steps": lambda: steps,
            "retry": lambda: number > 0,
            "retry_count": lambda: number,
            "wiretrial": runs.runner,
        }
        attempt = Attempt(item, part.target, reserved, self._global_processors, self._engine)
        attempt.run(lambda: body(reserved))
        try:
            runs.close()
        except Exception as error:
            attempt.own = attempt.own + result_of(error)
        if isinstance(attempt.escaped, SystemExit):
            self._has_quit = True
        elif attempt.escaped is not None:
            self._interrupts.stopping = True
        return attempt.own, attempt.goto


def _complete(returned: object) -> None:
    """Keeps a section whose call ran none of its body from passing."""
    if isinstance(returned, CoroutineType):
        import asyncio

        asyncio.run(returned)
    elif isinstance(returned, (GeneratorType, AsyncGeneratorType)):
        raise TypeError("a section cannot be a generator")
