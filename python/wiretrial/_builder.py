"""Writes a scenario in Python. The engine checks it, as it would a file."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Self, Unpack

from ._keywords import BulkKeys, CheckKeys, EventKeys, LinkKeys, RandomUdpKeys, RequestKeys, UdpKeys
from ._scenario import Scenario
from ._values import Changes, given, sides_of

_SIDES = ("both", "forward", "reverse")


class Builder:
    """Each method adds to the scenario and returns the builder. Quantities are strings."""

    def __init__(
        self,
        name: str,
        *,
        duration: str,
        seed: int | None = None,
        backend: str | None = None,
        allow_limited: Iterable[str] = (),
    ) -> None:
        top = {"version": 0, "name": name, "duration": duration, "seed": seed, "backend": backend}
        self._document = given({**top, "allow_limited": list(allow_limited) or None})

    def nodes(self, *names: str) -> Self:
        for name in names:
            self.node(name)
        return self

    def node(self, id: str, role: str | None = None) -> Self:
        return self._add("topology.nodes", given({"id": id, "role": role}))

    def link(self, id: str, first: str, second: str, **keys: Unpack[LinkKeys]) -> Self:
        """From `first` to `second` is forward. An impairment by itself is for both directions."""
        rest = given(keys)
        bare = _take(rest, [*Changes.__annotations__, "queue"])
        if bare:
            for side in ["forward", "reverse"] if rest.keys() & _SIDES[1:] else ["both"]:
                rest[side] = bare | rest.get(side, {})
        return self._add("topology.links", {"id": id, "between": [first, second], **rest})

    def routing(self, mode: str = "auto", ecmp: bool | None = None) -> Self:
        return self._set("topology", routing=mode, ecmp=ecmp)

    def ip(self, family: str) -> Self:
        """`v4`, `v6` or `dual`."""
        return self._set("topology", ip=family)

    def route(
        self, node: str, to: str, via: str, *, metric: int | None = None, weight: int | None = None
    ) -> Self:
        route = {"node": node, "to": to, "via": via, "metric": metric, "weight": weight}
        return self._add("topology.routes", given(route))

    def udp_cbr(
        self,
        id: str,
        source: str,
        destination: str,
        *,
        rate: str,
        packet_size: str,
        **keys: Unpack[UdpKeys],
    ) -> Self:
        shape = {"rate": rate, "packet_size": packet_size}
        return self._traffic(id, "udp-cbr", source, destination, {**shape, **keys})

    def udp_poisson(
        self,
        id: str,
        source: str,
        destination: str,
        *,
        rate: str,
        packet_size: str,
        **keys: Unpack[UdpKeys],
    ) -> Self:
        shape = {"rate": rate, "packet_size": packet_size}
        return self._traffic(id, "udp-poisson", source, destination, {**shape, **keys})

    def udp_onoff(
        self,
        id: str,
        source: str,
        destination: str,
        *,
        rate: str,
        packet_size: str,
        on: str,
        off: str,
        **keys: Unpack[RandomUdpKeys],
    ) -> Self:
        shape = {"rate": rate, "packet_size": packet_size, "on": on, "off": off}
        return self._traffic(id, "udp-onoff", source, destination, {**shape, **keys})

    def udp_bursty(
        self,
        id: str,
        source: str,
        destination: str,
        *,
        packet_size: str,
        burst_packets: int,
        gap: str,
        pause: str,
        **keys: Unpack[RandomUdpKeys],
    ) -> Self:
        burst = {"burst_packets": burst_packets, "gap": gap, "pause": pause}
        shape = {"packet_size": packet_size, **burst}
        return self._traffic(id, "udp-bursty", source, destination, {**shape, **keys})

    def tcp_bulk(self, id: str, source: str, destination: str, **keys: Unpack[BulkKeys]) -> Self:
        return self._traffic(id, "tcp-bulk", source, destination, keys)

    def request_response(
        self,
        id: str,
        source: str,
        destination: str,
        *,
        request: str,
        response: str,
        **keys: Unpack[RequestKeys],
    ) -> Self:
        shape = {"request": request, "response": response}
        return self._traffic(id, "request-response", source, destination, {**shape, **keys})

    def workload(self, id: str, kind: str, **keys: object) -> Self:
        """A workload of any kind, such as `command` or `experiment`, with the keys of the file."""
        return self._add("workloads", given({"id": id, "kind": kind, **keys}))

    def until(self, workload: str) -> Self:
        """Ends the run when that program or experiment ends."""
        self._document["until"] = workload
        return self

    def event(self, at: str, link: str, **keys: Unpack[EventKeys]) -> Self:
        """An impairment by itself changes both directions, and `None` removes one."""
        rest: dict[str, Any] = dict(keys)
        bare = _take(rest, Changes.__annotations__)
        sides = sides_of(bare, *(rest.pop(side, None) for side in _SIDES))
        return self._add("timeline", given({"at": at, "link": link, "set": sides or None} | rest))

    def expect(
        self,
        metric: str,
        *,
        repetitions: int | None = None,
        statistic: str | None = None,
        confidence: str | None = None,
        **keys: Unpack[CheckKeys],
    ) -> Self:
        """Adds a check. The three named keywords are the whole scenario's."""
        self._set("expect", repetitions=repetitions, statistic=statistic, confidence=confidence)
        return self._add("expect.checks", given({"metric": metric, **keys}))

    def measure(
        self,
        *,
        bin: str | None = None,
        recovery_basis: str | None = None,
        recovery_baseline_bins: int | None = None,
        recovery_window_bins: int | None = None,
        recovery_fraction: str | None = None,
        capture: str | Iterable[str] | None = None,
        packets: bool | None = None,
    ) -> Self:
        self._set("measure.series", bin=bin)
        self._set(
            "measure.recovery",
            basis=recovery_basis,
            baseline_bins=recovery_baseline_bins,
            window_bins=recovery_window_bins,
            fraction=recovery_fraction,
        )
        links = [capture] if isinstance(capture, str) else capture
        return self._set("measure", capture=links, packets=packets)

    def build(self, *, base_dir: str | os.PathLike[str] | None = None) -> Scenario:
        """Paths start from `base_dir`, by default the current folder."""
        text = json.dumps(self._document, indent=2, ensure_ascii=False, default=os.fspath)
        return Scenario.from_yaml(text, name="<builder>", base_dir=base_dir)

    def __repr__(self) -> str:
        return f"Builder({self._document})"

    def _traffic(
        self, id: str, kind: str, source: str, destination: str, keys: Mapping[str, object]
    ) -> Self:
        return self.workload(id, kind, from_=source, to=destination, **keys)

    def _add(self, path: str, item: Mapping[str, object]) -> Self:
        *outer, key = path.split(".")
        self._section(outer).setdefault(key, []).append(item)
        return self

    def _set(self, path: str, **keys: object) -> Self:
        if values := given(keys):
            self._section(path.split(".")).update(values)
        return self

    def _section(self, keys: list[str]) -> dict[str, Any]:
        section = self._document
        for key in keys:
            section = section.setdefault(key, {})
        return section


def _take(keys: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: keys.pop(name) for name in names if name in keys}
