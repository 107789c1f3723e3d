"""What the emulators and relays of a run counted."""

from .._emulator import EmulatorCounts
from .._relay import RelayCounts
from .facts import Failure
from .record import Record, count, many, one, plain, seconds_of_ms, text


class EmulatorResult(Record):
    node = text()
    name = text()
    protocol = text()
    local = text()
    counts = plain(lambda counts: EmulatorCounts(**counts))


class Phase(Record):
    """The time that a relay spent with one profile, counted from its opening."""

    profile = text()
    start = seconds_of_ms("from_ms")
    end = seconds_of_ms("to_ms")
    counts = plain(lambda counts: RelayCounts(**counts))


class RelayResult(Record):
    _shown = ("protocol", "listen", "target", "counts")
    node = text()
    protocol = plain(str, empty="udp")
    listen = text()
    target = text()
    counts = plain(lambda counts: RelayCounts(**counts))
    phases = many(Phase)
    earlier_phases = count()
    error = one(Failure).or_none()
