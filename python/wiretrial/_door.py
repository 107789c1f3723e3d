"""What an emulator, a relay and a link have in common: a port that is open until it is closed."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, Self, TypeVar

from ._engine import Command, Line
from ._errors import WiretrialError

Counts = TypeVar("Counts")


class Address(NamedTuple):
    """A pair for `socket`, which is `host:port` as text."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Outage:
    """Has begun already. In a `with`, it ends with the block."""

    def __init__(self, end: Callable[[], None]) -> None:
        self._end = end

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._end()


class Door(ABC, Generic[Counts]):
    """Is open once it is made. Any thread may use it.

    Its command prints `started`, with `listen` and `seed`, and when it is stopped `summary`, with
    `counts`. Between them it answers requests of the types `counts`, `down` (with `how`, which may
    be null) and `up`.
    """

    address: Address
    """Where clients connect."""
    seed: int
    """Given again, it repeats the random choices."""

    def __init__(self, words: Sequence[str], **fields: Any) -> None:
        self._pid = os.getpid()
        self._lock = threading.RLock()
        self._state: Line = {"type": "up"}
        self._summary: Line | None = None
        self._is_closed = False
        self._command = Command(words, **fields)
        try:
            self._started = next(it for it in self._command.lines() if it["type"] == "started")
        except BaseException:
            self._command.stop()
            raise
        host, _, port = self._started["listen"].rpartition(":")
        self.address = Address(host.strip("[]"), int(port))
        self.seed = self._started["seed"]

    def __repr__(self) -> str:
        closed = ", closed" if self._is_closed else ""
        return f"<{type(self).__name__} at {self.address}, seed {self.seed}{closed}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            self.close()
        except WiretrialError as fault:
            if error is None:
                raise
            error.add_note(f"wiretrial: {fault}")
        if isinstance(error, Exception):
            error.add_note(f"wiretrial: within {self!r}")

    @property
    def host(self) -> str:
        return self.address.host

    @property
    def port(self) -> int:
        return self.address.port

    @property
    def counts(self) -> Counts:
        """As they are now, or as they were when it closed."""
        return self._counts_of(self._read("counts"))

    def up(self) -> None:
        """Ends what `down` began."""
        self._enter({"type": "up"})

    def close(self) -> None:
        """Frees the port. Raises if this machine, not a fault that was asked for, lost traffic."""
        if self._pid != os.getpid():
            return
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
            self._command.stop()
            for line in self._command.lines():
                if line["type"] == "summary":
                    self._summary = line

    @abstractmethod
    def _counts_of(self, raw: Any) -> Counts: ...

    def _down(self, how: str | None) -> Outage:
        with self._lock:
            before = self._state
            self._enter({"type": "down", "how": how})

        def end() -> None:
            with self._lock:
                if not self._is_closed:
                    self._enter(before)

        return Outage(end)

    def _enter(self, state: Line) -> None:
        with self._lock:
            self._request(state)
            self._state = state

    def _read(self, key: str) -> Any:
        """Asks for it while the port is open, and takes it from the summary afterwards."""
        with self._lock:
            return self._summary[key] if self._summary else self._request({"type": key})

    def _request(self, request: Line) -> Any:
        with self._lock:
            if self._is_closed:
                raise self._command.error or WiretrialError(f"too late: {self.address} is closed")
            return self._command.request(request)


Endpoint = str | int | tuple[Any, ...]
"""`"host:port"`, a port of this machine, or an address as `socket` has it."""
Target = Endpoint | Door[Any]


def endpoint(given: Target) -> str:
    """As the command line takes it."""
    if isinstance(given, Door):
        return str(given.address)
    return str(Address(*given[:2]) if isinstance(given, tuple) else given)
