"""A relay in front of a service, for ordinary test code."""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack

from ._door import Door, Endpoint, Outage, Target, endpoint
from ._options import Duration, File, Share, check_names, flags


class RelaySettings(TypedDict, total=False):
    """Each holds for each way. `None` is as if it had never been given."""

    network: str | None
    delay: Duration | None
    jitter: Duration | None
    rate: str | None
    loss: Share | None
    duplicate: Share | None
    corrupt: Share | None
    reorder: Share | None
    reset: Share | None
    stall: Share | None


def _words(function: str, settings: RelaySettings) -> list[str]:
    check_names(function, settings, RelaySettings.__annotations__)
    return flags(settings)


@dataclass(frozen=True)
class RelayCounts:
    """Of datagrams, or of chunks of a stream, both ways together."""

    received: int
    forwarded: int
    dropped: int
    throttled: int
    duplicated: int
    corrupted: int
    reordered: int
    bytes: int
    connections: int = 0
    reset: int = 0
    stalled: int = 0
    refused: int = 0
    failed: int = 0


class Relay(Door[RelayCounts]):
    """What `relay` returns."""

    departures: tuple[str, ...]
    """How it differs from its `network`, which only a link plays exactly."""

    def __init__(self, words: list[str], settings: RelaySettings) -> None:
        super().__init__(["relay", *words, *_words("relay", settings)])
        self._settings = settings
        self.departures = tuple(self._started["departures"])

    def set(self, **changes: Unpack[RelaySettings]) -> None:
        """Changes what is named, also for open connections. An outage goes on."""
        with self._lock:
            settings = self._settings | changes
            words = _words("set", settings)
            self.departures = tuple(self._request({"type": "set", "words": words}))
            self._settings = settings

    def down(self, how: Literal["pause", "blackhole", "reset", "refuse"] | None = None) -> Outage:
        """Lets nothing through: by default TCP waits (`pause`) and UDP vanishes (`blackhole`)."""
        return self._down(how)

    def _counts_of(self, raw: Any) -> RelayCounts:
        return RelayCounts(**raw)


def relay(
    to: Target,
    *,
    udp: bool = False,
    listen: Endpoint | None = None,
    seed: int | None = None,
    frames: File | None = None,
    **settings: Unpack[RelaySettings],
) -> Relay:
    """Opens a free port, or `listen`, that leads to `to` and impairs what passes."""
    at = None if listen is None else endpoint(listen)
    options = {"to": endpoint(to), "udp": udp, "listen": at, "seed": seed, "frames": frames}
    return Relay(flags(options), settings)
