"""What the emulators and relays of a run counted."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .facts import Failure
from .record import Json, Record, count, many, one, plain, seconds_of_ms, text

if TYPE_CHECKING:  # Most runs have neither, and should not wait for these.
    from .._emulator import EmulatorCounts
    from .._relay import RelayCounts


def _emulator_counts(counts: Json) -> EmulatorCounts:
    from .._emulator import EmulatorCounts

    return EmulatorCounts(**counts)


def _relay_counts(counts: Json) -> RelayCounts:
    from .._relay import RelayCounts

    return RelayCounts(**counts)


class EmulatorResult(Record):
    node = text()
    name = text()
    protocol = text()
    local = text()
    counts = plain(_emulator_counts)


class Phase(Record):
    """The time that a relay spent with one profile, counted from its opening."""

    profile = text()
    start = seconds_of_ms("from_ms")
    end = seconds_of_ms("to_ms")
    counts = plain(_relay_counts)


class RelayResult(Record):
    _shown = ("protocol", "listen", "target", "counts")
    node = text()
    protocol = plain(str, empty="udp")
    listen = text()
    target = text()
    counts = plain(_relay_counts)
    phases = many(Phase)
    earlier_phases = count()
    error = one(Failure).or_none()
