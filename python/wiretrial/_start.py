"""A run that goes on while the caller does something else."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Self, Unpack

from ._engine import Line
from ._errors import Cancelled
from ._options import File, RunOptions, check_names
from ._results import MatrixResults, Result
from ._run import AnyResult, begin, outcome_of
from .events import Event, Progress, Settling, Started, from_json

if TYPE_CHECKING:
    from ._link import LiveLink
    from ._scenario import Scenario

OnResult = Callable[[Any], object]


class Run:
    """Any thread may use it. The observer and `on_result` are called on a thread of its own.

    As a context manager it waits on the way out, or cancels if an exception is on its way.
    """

    def __init__(
        self,
        scenario: Scenario | File,
        options: Mapping[str, Any],
        on_result: OnResult | None = None,
        is_watched: bool = True,
    ) -> None:
        live = options.get("live") or ()
        self._live = (live,) if isinstance(live, str) else tuple(live)
        self._job = begin(scenario, {**options, "live": self._live}, is_watched)
        self._outcome: Future[AnyResult | MatrixResults] = Future()
        self._outcome.set_running_or_notify_cancel()
        self._changed = threading.Condition()
        self._events: list[Event] = []
        self._has_begun = False
        self._clock = _Clock()
        threading.Thread(target=self._follow, args=(options, on_result), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None:
            return self._tear_down()
        try:
            self.result()
        except Cancelled:
            pass

    @property
    def done(self) -> bool:
        return self._outcome.done()

    @property
    def elapsed(self) -> float:
        """Seconds of the measured phase so far. It is never ahead of the run's own clock."""
        if self.done and not self._outcome.exception():
            result = self._outcome.result()
            if isinstance(result, Result):
                return result.timing.ended_early or result.timing.duration
        with self._changed:
            return self._clock.read()

    def wait_until(self, seconds: float) -> None:
        """Until `elapsed` is at least this, or the run has ended. Raises if it has no result."""
        with self._changed:
            while not self.done and (left := seconds - self._clock.read()) > 0:
                self._changed.wait(min(left, 3600) if self._clock.is_running else None)
        if self.done:
            self.result()

    def events(self) -> Iterator[Event]:
        """All from the first, each as soon as it happens, until the run has ended."""
        told = 0
        while True:
            with self._changed:
                while told == len(self._events) and not self.done:
                    self._changed.wait()
                fresh = self._events[told:]
            if not fresh:
                return
            told += len(fresh)
            yield from fresh

    def cancel(self) -> None:
        """Returns at once. Unless the run had ended, `result` then raises `Cancelled`."""
        self._job.cancel()

    def result(self) -> Any:
        """Waits for what `run` would give."""
        try:
            self._outcome.exception()
        except BaseException:
            self._tear_down()
            raise
        return self._outcome.result()

    def link(self, id: str) -> LiveLink:
        """One of the links that were listed in `live`."""
        from ._link import LiveLink

        if id not in self._live:
            raise ValueError(f"the link {id!r} is not live: start the run with live=[{id!r}]")
        return LiveLink(self._job.command, id)

    def _wait_for_beginning(self) -> None:
        """Raises what kept it from beginning."""
        try:
            with self._changed:
                self._changed.wait_for(lambda: self._has_begun or self.done)
        except BaseException:
            self._tear_down()
            raise
        if not self._has_begun:
            self.result()

    def _tear_down(self) -> None:
        self.cancel()
        self._outcome.exception()

    def _follow(self, options: Mapping[str, Any], on_result: OnResult | None) -> None:
        try:
            result = outcome_of(self._job.finish(self._note), options)
            if on_result:
                on_result(result)
        except BaseException as error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(result)
        with self._changed:
            self._clock.stop()
            self._changed.notify_all()

    def _note(self, line: Line) -> None:
        with self._changed:
            self._has_begun = True
            if event := from_json(line):
                self._events.append(event)
                self._clock.follow(event)
            self._changed.notify_all()


class _Clock:
    """Goes on in real time from the last time that the run has told."""

    def __init__(self) -> None:
        self._told, self._end = 0.0, 0.0
        self._told_at: float | None = None

    @property
    def is_running(self) -> bool:
        return self._told_at is not None and self.read() < self._end

    def read(self) -> float:
        since = 0.0 if self._told_at is None else time.monotonic() - self._told_at
        return min(self._told + since, self._end)

    def follow(self, event: Event) -> None:
        if isinstance(event, Started):
            self._told, self._end, self._told_at = 0.0, event.duration, time.monotonic()
        elif isinstance(event, Progress) and event.elapsed > self.read():
            self._told, self._told_at = event.elapsed, time.monotonic()
        elif isinstance(event, Settling):
            self.stop()

    def stop(self) -> None:
        self._told, self._told_at = self.read(), None


def start(
    scenario: Scenario | File,
    *,
    live: Iterable[str] = (),
    on_result: OnResult | None = None,
    **options: Unpack[RunOptions],
) -> Run:
    """As `run`, but returns once the run has begun. The links in `live` can then be changed."""
    check_names("start", options, RunOptions.__annotations__)
    run = Run(scenario, {**options, "live": live}, on_result)
    run._wait_for_beginning()
    return run
