"""Cancelling runs from elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class CancelToken:
    """Cancels every run that is given it, also later. Any thread or signal handler may use it."""

    # It has no lock, since a signal handler could find that taken by the code it interrupts.
    def __init__(self) -> None:
        self._is_cancelled = False
        self._stops: list[Callable[[], None]] = []

    @property
    def cancelled(self) -> bool:
        return self._is_cancelled

    def cancel(self) -> None:
        """Returns at once. Each of the runs is torn down, and then raises `Cancelled`."""
        self._is_cancelled = True
        for stop in self._stops.copy():
            stop()

    @contextmanager
    def _calling(self, stop: Callable[[], None]) -> Iterator[None]:
        self._stops.append(stop)
        try:
            if self._is_cancelled:
                stop()
            yield
        finally:
            self._stops.remove(stop)
