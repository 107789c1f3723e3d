"""The optional keywords of the builder's methods: the file's keys, with `_` for `-`."""

from collections.abc import Mapping
from typing import Any, TypedDict

from ._values import Changes, Side


class Sides(Changes, total=False):
    """An impairment by itself is for both directions."""

    both: Side | None
    forward: Side | None
    reverse: Side | None


class LinkKeys(Sides, total=False):
    queue: Mapping[str, Any] | None
    cost: int
    mtu: int
    profile: str
    model: Mapping[str, Any]


class EventKeys(Sides, total=False):
    outage: str
    direction: str
    down: bool
    up: bool
    every: str
    until: str
    count: int


class TrafficKeys(TypedDict, total=False):
    start: str | None
    stop: str | None
    ip: str


class UdpKeys(TrafficKeys, total=False):
    echo: bool
    dont_fragment: bool
    udp_checksum: bool


class RandomUdpKeys(UdpKeys, total=False):
    distribution: str


class TcpKeys(TrafficKeys, total=False):
    connections: int
    cc: str


class BulkKeys(TcpKeys, total=False):
    bytes: str


class RequestKeys(TcpKeys, total=False):
    interval: str
    timeout: str


class CheckKeys(TypedDict, total=False):
    name: str
    value: str
    share: str
    mean: str
    median: str
    min: str
    max: str
    ci_low: str
    ci_high: str
    ci95_low: str
    ci95_high: str
    from_: str
    to: str
