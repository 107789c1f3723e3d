"""The forms for asyncio. Cancelling the task cancels the run, which is torn down first."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Generator, Iterable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack, overload

from ._errors import Cancelled
from ._options import File, MatrixOptions, Repetitions, RunOptions, check_names
from ._start import OnResult, Run

if TYPE_CHECKING:
    from ._link import LiveLink
    from ._results import RunSet, Sweep
    from ._scenario import Scenario
    from .events import Event

T = TypeVar("T")


class AsyncRun:
    """A `Run` whose waits are awaited. `await` or `async with` waits until it has begun."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        await self._wait(self._run._wait_for_beginning)
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None:
            return await self._tear_down()
        try:
            await self.result()
        except Cancelled:
            pass

    @property
    def done(self) -> bool:
        return self._run.done

    @property
    def elapsed(self) -> float:
        return self._run.elapsed

    async def wait_until(self, seconds: float) -> None:
        await self._wait(lambda: self._run.wait_until(seconds))

    async def events(self) -> AsyncIterator[Event]:
        events = self._run.events()
        while event := await self._wait(lambda: next(events, None)):
            yield event

    def cancel(self) -> None:
        self._run.cancel()

    async def result(self) -> Any:
        return await self._wait(self._run.result)

    def link(self, id: str) -> LiveLink:
        """Its changes are not awaited: they return as soon as they are applied."""
        return self._run.link(id)

    async def _wait(self, block: Callable[[], T]) -> T:
        try:
            return await _on_a_thread(block)
        except asyncio.CancelledError:
            await self._tear_down()
            raise

    async def _tear_down(self) -> None:
        await _on_a_thread(self._run._tear_down)


def _on_a_thread(block: Callable[[], T]) -> asyncio.Future[T]:
    """The loop's own few threads would all be taken by as many long runs."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def call() -> None:
        try:
            outcome.set_result(block())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return asyncio.wrap_future(outcome)


@overload
async def run_async(
    scenario: Scenario | File, *, repetitions: Repetitions, **options: Unpack[RunOptions]
) -> RunSet: ...
@overload
async def run_async(
    scenario: Scenario | File, *, repetitions: int, **options: Unpack[MatrixOptions]
) -> Sweep: ...
@overload
async def run_async(
    scenario: Scenario | File,
    *,
    repetitions: Repetitions | None = None,
    **options: Unpack[MatrixOptions],
) -> Any: ...
async def run_async(
    scenario: Scenario | File,
    *,
    repetitions: Repetitions | None = None,
    **options: Unpack[MatrixOptions],
) -> Any:
    """As `run`. The observer is called on another thread."""
    check_names("run_async", options, MatrixOptions.__annotations__)
    run = Run(scenario, {**options, "repetitions": repetitions}, is_watched=False)
    return await AsyncRun(run).result()


def start_async(
    scenario: Scenario | File,
    *,
    live: Iterable[str] = (),
    on_result: OnResult | None = None,
    **options: Unpack[RunOptions],
) -> AsyncRun:
    """As `start`: `run = await start_async(...)`, or `async with start_async(...) as run`."""
    check_names("start_async", options, RunOptions.__annotations__)
    return AsyncRun(Run(scenario, {**options, "live": live}, on_result))
