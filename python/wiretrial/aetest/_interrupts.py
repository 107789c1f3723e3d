"""Turns a request to stop into an exception in the script's own code, and nowhere else."""

from __future__ import annotations

import os
import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Value = TypeVar("Value")


class Interrupts:
    """Handles SIGINT, SIGTERM, and SIGURG, by which the engine passes on its own stop."""

    def __init__(self, tell_engine: Callable[[int | None], None]) -> None:
        self.stopping = False
        self._tell_engine = tell_engine
        self._in_script = False
        self._signalled = False
        try:
            self._previous = {
                number: signal.signal(number, self._handle)
                for number in (signal.SIGINT, signal.SIGTERM, signal.SIGURG)
            }
        except ValueError:  # Not the main thread, where alone signals arrive.
            self._previous = {}

    def restore(self) -> None:
        """Gives the signals back."""
        while self._previous:
            number, handler = self._previous.popitem()
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def exposed(self, function: Callable[[], Value], is_cleanup: bool = False) -> Value:
        """Calls the script's code. After a stop, only a cleanup is called."""
        before = self._in_script
        try:
            self._in_script = True
            if self.stopping and not is_cleanup:
                raise KeyboardInterrupt
            return function()
        finally:
            self._in_script = before

    def shielded(self, function: Callable[[], Value]) -> Value:
        """Calls our code from the script's. A stop meanwhile only sets `stopping`."""
        before, self._in_script = self._in_script, False
        try:
            return function()
        finally:
            self._in_script = before

    def deferred(self, function: Callable[[], Value]) -> Value:
        """As `shielded`, but a stop meanwhile interrupts the script afterwards."""
        was_stopping = self.stopping
        value = self.shielded(function)
        if self.stopping and not was_stopping and self._in_script:
            raise KeyboardInterrupt
        return value

    def _handle(self, number: int, frame: object) -> None:
        is_own = number != signal.SIGURG
        if is_own:
            if self._signalled:
                os._exit(128 + number)
            self._signalled = True
        first, self.stopping = not self.stopping, True
        self._tell_engine(number if is_own else None)
        if first and self._in_script:
            raise KeyboardInterrupt
