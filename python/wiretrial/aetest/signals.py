"""How a result method ends its section, and what an exception means for a result."""

from __future__ import annotations

import os

from .results import Aborted, Errored, Failed, TestResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import NoReturn, Protocol

    class _ResultMethod(Protocol):
        def __call__(
            self,
            reason: object = None,
            goto: Iterable[str] | None = None,
            from_exception: BaseException | None = None,
            data: Mapping[str, object] | None = None,
        ) -> NoReturn: ...


class Signal(BaseException):
    """Carries a result up the stack, past `except Exception`."""

    def __init__(self, result: TestResult, goto: tuple[str, ...] = ()) -> None:
        super().__init__(result, goto)
        self.result = result
        self.goto = goto


class ResultSignal(Signal):
    """Ends a section."""


class StepSignal(Signal):
    """Ends a step."""


class TerminateStepSignal(Signal):
    """A step went wrong: ends what is around it, up to a step with `continue_`."""


class ProcessorSignal(Signal):
    """Ends a processor."""


class _Ends:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, item: HasResult | None, owner: type[HasResult]) -> _ResultMethod:
        def end(
            reason: object = None,
            goto: Iterable[str] | None = None,
            from_exception: BaseException | None = None,
            data: Mapping[str, object] | None = None,
        ) -> NoReturn:
            result = TestResult(self._name, None if reason is None else str(reason), data)
            if from_exception is not None:
                result.traceback = format_traceback(from_exception)
            raise owner._signal(result, (goto,) if isinstance(goto, str) else tuple(goto or ()))

        return end


class HasResult:
    """The result methods. Each takes `reason`, `goto`, `from_exception` and `data`."""

    _signal: type[Signal] = ResultSignal

    passed = _Ends()
    failed = _Ends()
    errored = _Ends()
    skipped = _Ends()
    blocked = _Ends()
    aborted = _Ends()
    passx = _Ends()


def result_of(error: BaseException) -> TestResult:
    """The result of whatever `error` ended."""
    if isinstance(error, Signal):
        return error.result
    if isinstance(error, KeyboardInterrupt):
        return Aborted.clone("interrupted")
    result = (Failed if isinstance(error, AssertionError) else Errored).clone(describe(error))
    traceback = format_traceback(error)
    if traceback.strip() != result.reason:  # A missing argument has no frame in the script.
        result.traceback = traceback
    return result


def describe(error: BaseException) -> str:
    """The error's type and message."""
    if isinstance(error, SystemExit):
        return f"the script called sys.exit({'' if error.code is None else repr(error.code)})"
    try:
        message = str(error)
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def format_traceback(error: BaseException) -> str:
    """The traceback, without the frames of this package."""
    from traceback import TracebackException

    report = TracebackException.from_exception(error)
    ours = os.path.dirname(__file__)
    report.stack[:] = [frame for frame in report.stack if os.path.dirname(frame.filename) != ours]
    return "".join(report.format())
