"""What the emulators and relays of a run counted."""

from .facts import Failure
from .record import Record, count, many, one, plain, seconds_of_ms, text, values


class EmulatorCounts(Record):
    total = count()
    hits = values(int)
    """For each route or rule, in order."""
    unmatched = count()
    failed = count()
    down = count()
    missed = count()
    refused = count()


class EmulatorResult(Record):
    node = text()
    name = text()
    protocol = text()
    local = text()
    counts = one(EmulatorCounts)


class RelayCounts(Record):
    """Datagrams or chunks, of both directions."""

    received = count()
    forwarded = count()
    bytes = count()
    connections = count()
    dropped = count()
    throttled = count()
    duplicated = count()
    corrupted = count()
    reordered = count()
    reset = count()
    stalled = count()
    refused = count()
    failed = count()


class Phase(Record):
    """The time that a relay spent with one profile, counted from its opening."""

    profile = text()
    start = seconds_of_ms("from_ms")
    end = seconds_of_ms("to_ms")
    counts = one(RelayCounts)


class RelayResult(Record):
    _shown = ("protocol", "listen", "target", "counts")
    node = text()
    protocol = plain(str, empty="udp")
    listen = text()
    target = text()
    counts = one(RelayCounts)
    phases = many(Phase)
    earlier_phases = count()
    error = one(Failure).or_none()
