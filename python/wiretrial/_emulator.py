"""A mock of a service or a device, for ordinary test code."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ._door import Door, Endpoint, Outage, endpoint
from ._engine import Line
from ._errors import OptionError, WiretrialError
from ._options import Duration, File, flags

_SCHEMES = {"websocket": "ws"}


@dataclass(frozen=True)
class EmulatorCounts:
    """Of requests. `hits` has one number for each route or rule, in order."""

    total: int
    unmatched: int
    failed: int
    down: int
    hits: list[int]
    missed: int = 0
    refused: int = 0


@dataclass(frozen=True)
class HttpRequest:
    """Names of headers are in lower case. `body` is the first 64 KiB, as text."""

    method: str
    path: str
    params: Mapping[str, str]
    query: Mapping[str, str]
    headers: Mapping[str, str]
    body: str
    json: Any
    truncated: bool = False


@dataclass(frozen=True)
class Exchange:
    """One request and what became of it. Times are in seconds."""

    time: float
    client: str
    request: str
    """In up to 120 characters, such as `GET /orders/7`."""
    http: HttpRequest | None
    rule: int | None
    """The route or rule that took it, from 1."""
    reply: str
    """In a few words; empty if nothing was sent."""
    status: int | None
    fault: str | None
    down: bool
    delay: float
    error: str | None


def _exchange(raw: Line) -> Exchange:
    http = raw["http"]
    return Exchange(
        time=raw["ts"] / 1000,
        client=raw["from"],
        request=raw["request"],
        http=http and HttpRequest(**{key: http[key] for key in http if key != "from"}),
        rule=raw["rule"],
        reply=raw["reply"],
        status=raw.get("status"),
        fault=raw.get("fault"),
        down=raw.get("down", False),
        delay=raw["ms"] / 1000,
        error=raw.get("error", {}).get("message"),
    )


class Emulator(Door[EmulatorCounts]):
    """What `emulate` returns."""

    protocol: str
    url: str
    """Such as `http://127.0.0.1:40123` or `ws://127.0.0.1:40123`, with no slash at its end."""

    def __init__(self, words: list[str]) -> None:
        super().__init__(["emulate", *words])
        self.protocol = self._started["protocol"]
        self.url = f"{_SCHEMES.get(self.protocol, self.protocol)}://{self.address}"
        self._exchanges: list[Exchange] = []
        self._omitted = 0
        self._has_all = False

    @property
    def exchanges(self) -> list[Exchange]:
        """All so far, oldest first. Raises if there were too many to keep."""
        with self._lock:
            if not self._has_all:
                news = self._read("exchanges")
                self._exchanges += map(_exchange, news["kept"])
                self._omitted += news["omitted"]
                self._has_all = self._is_closed
            if self._omitted:
                raise WiretrialError(
                    f"{self._omitted} exchanges were not kept: read them sooner, or use `counts`"
                )
            return list(self._exchanges)

    def set(self, *, delay: Duration | None) -> None:
        """Adds `delay`, such as `"200ms"`, to that of every answer from now on."""
        self._request({"type": "set", "words": flags({"delay": delay})})

    def down(self, how: Literal["unavailable", "reset", "timeout"] | None = None) -> Outage:
        """Answers by no rule. Only HTTP has a choice of `how`, and by default answers 503."""
        return self._down(how)

    def _counts_of(self, raw: Any) -> EmulatorCounts:
        return EmulatorCounts(**raw)


def emulate(
    source: File | Mapping[str, Any] | None = None,
    /,
    name: str | None = None,
    *,
    params: Mapping[str, object] | None = None,
    bind: Endpoint = 0,
    seed: int | None = None,
    delay: Duration | None = None,
    **keys: object,
) -> Emulator:
    """Serves the emulator of a file, a template or a mapping, or the one that `keys` describe.

    `name` chooses among several. It listens on a free port of loopback, unless `bind` is given.
    """
    at = endpoint(bind)
    words = flags({"name": name, "params": params, "bind": at, "seed": seed, "delay": delay})
    if source is None or isinstance(source, Mapping):
        return Emulator([*words, f"--inline={json.dumps({**(source or {}), **keys})}"])
    if keys:
        raise OptionError(f"`{next(iter(keys))}` cannot be given with a file, but `params` can")
    return Emulator([*words, "--", os.fspath(source)])
