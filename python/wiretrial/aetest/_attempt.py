"""One attempt at a section or a container, with its processors around it."""

from __future__ import annotations

from ._items import Section
from ._marks import get_mark
from ._wire import Dismissed, Engine
from .parameters import call
from .processors import Processor, processors
from .results import Blocked, Passed, Skipped, TestResult
from .signals import ProcessorSignal, ResultSignal, Signal, result_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from ._items import TestItem
    from .processors import Function


class Attempt:
    """After `run`, `own` is the result apart from the children's, if there is one."""

    def __init__(
        self,
        item: TestItem,
        target: object,
        reserved: Mapping[str, Callable[[], object]],
        global_processors: Mapping[str, Any],
        engine: Engine,
    ) -> None:
        self.own: TestResult | None = None
        self.goto: tuple[str, ...] = ()
        self.escaped: BaseException | None = None
        self._item = item
        self._target = target
        self._reserved = reserved
        self._global = global_processors
        self._engine = engine
        self._of_processors: TestResult | None = None

    def run(self, body: Callable[[], TestResult | None]) -> None:
        """`body` returns its own result, or raises."""
        try:
            around = (self._target, self._item.parent)
            if self._global or any(get_mark(each, "processors") for each in around):
                self._run_processed(body)
            else:
                self.own = body()
        except Dismissed:
            raise
        except BaseException as error:
            if self._engine.is_in_fork:
                raise
            self._ended_by(error)
        if self._of_processors is not None:
            self.own = self._of_processors + self.own

    def _ended_by(self, error: BaseException) -> None:
        self.own = self._item.result = result_of(error)
        if isinstance(error, Signal):
            self.goto = error.goto or self.goto
        elif isinstance(error, (SystemExit, KeyboardInterrupt)):
            self.escaped = error

    def _run_processed(self, body: Callable[[], TestResult | None]) -> None:
        entered: list[Any] = []
        raised: Exception | None = None
        try:
            self._before(entered)
            try:
                self.own = body()
            except Signal as signal:
                self._ended_by(signal)
            except Exception as error:
                raised = error
        finally:
            swallowed = self._leave(entered, raised)
        if raised is not None:
            if self._handle(raised) or swallowed:
                self.own = Passed
            else:
                self._ended_by(raised)
        if isinstance(self._item, Section):
            self._item.result += self._item.steps.result
        self._after()

    def _before(self, entered: list[Any]) -> None:
        try:
            for factory in self._stage("context"):
                is_class = isinstance(factory, type) and issubclass(factory, Processor)
                context = factory(self._item) if is_class else self._call(factory)
                verdict = self._call(context.__enter__)
                entered.append(context)
                _skip_on(verdict)
            for function in self._stage("pre"):
                _skip_on(self._call(function))
        except AssertionError as error:
            failure = result_of(error)
            blocked = TestResult(Blocked.name, failure.reason, traceback=failure.traceback)
            raise ResultSignal(blocked) from None

    def _leave(self, entered: list[Any], error: Exception | None) -> bool:
        details = (type(error), error, error.__traceback__) if error else (None, None, None)
        swallowed = False
        for context in entered:
            try:
                swallowed |= bool(context.__exit__(*details))
            except ProcessorSignal as signal:
                self._roll_up(signal)
        return swallowed

    def _handle(self, error: Exception) -> bool:
        details = {
            "exc_type": lambda: type(error),
            "exc_value": lambda: error,
            "exc_traceback": lambda: error.__traceback__,
        }
        functions = self._stage("exception")
        if isinstance(self._item, Section):
            functions += processors.get(self._item.parent, "exception")
        verdicts = [self._call(function, **details) for function in functions]
        return any(verdict is True for verdict in verdicts)

    def _after(self) -> None:
        for function in self._stage("post"):
            try:
                self._call(function)
            except ResultSignal as signal:
                self._ended_by(signal)
            except (AssertionError, Signal) as error:
                self._roll_up(error)

    def _stage(self, name: str) -> list[Function]:
        return [*self._global.get(name, ()), *processors.get(self._target, name)]

    def _call(self, function: Function, **more: Callable[[], object]) -> Any:
        reserved = {**self._reserved, "processor": lambda: Processor(self._item), **more}
        try:
            return self._engine.interrupts.exposed(
                lambda: call(function, self._item.parameters, reserved), is_cleanup=True
            )
        except ProcessorSignal as signal:
            self._roll_up(signal)
            return None

    def _roll_up(self, error: BaseException) -> None:
        self._of_processors = result_of(error) + self._of_processors
        self._item.result += self._of_processors
        if isinstance(error, Signal):
            self.goto = error.goto or self.goto


def _skip_on(verdict: object) -> None:
    go, reason = verdict if isinstance(verdict, tuple) and len(verdict) == 2 else (verdict, None)
    if go is False:
        raise ResultSignal(Skipped.clone(reason or "a pre-processor returned False"))
