"""A run's network: its layout, the steps that changed it, and what its links counted."""

from .record import NANOSECONDS, Record, count, file, many, plain, seconds, text, values
from .tables import Column


class Node(Record):
    node = text()
    role = text()
    address = text().or_none()
    address_v6 = text().or_none()


class Address(Record):
    node = text()
    link = text()
    address = text()


class Route(Record):
    node = text()
    to = text()
    link = text()
    next_hop = text()
    metric = count()
    weight = count()
    given = plain(bool)


class Step(Record):
    """A change of a link as it was applied. An event for both directions is two steps."""

    _shown = ("kind", "link", "direction", "changes", "applied")
    event = count().or_none()
    """The position in the timeline; `None` for a model's step."""
    kind = text()
    link = text()
    direction = text().or_none()
    changes = values(str)
    scheduled = seconds()
    applied = seconds()
    packet = count().or_none()
    """The first packet to meet the new state."""
    from_model = plain(bool)
    from_trace = plain(bool)
    live = plain(bool)

    @property
    def lateness(self) -> float:
        return float(self._data["applied_ns"] - self._data["scheduled_ns"]) / NANOSECONDS

    @property
    def at_barrier(self) -> bool:
        """It took effect just before a known `packet`."""
        return self.packet is not None


STEP_COLUMNS = (
    Column("event", int),
    *(Column(key, str) for key in ("kind", "link", "direction")),
    *(Column(key, int) for key in ("scheduled_ns", "applied_ns", "packet")),
    *(Column(key, bool) for key in ("from_model", "from_trace", "live")),
)


class Direction(Record):
    """The frames of one direction of a link."""

    _shown = ("link", "direction", "sent", "delivered", "dropped")
    link = text()
    direction = text()
    source = text("from")
    destination = text("to")
    sent = count()
    delivered = count()
    delivered_bytes = count()
    duplicated = count()
    corrupted = count()
    marked = count()
    overtook = count()
    dropped = count()
    lost_in_queue = count()
    dropped_listed = count()
    dropped_loss = count()
    dropped_too_big = count()
    dropped_overflow = count()
    dropped_aqm = count()
    dropped_outage = count()
    dropped_down = count()
    dropped_corrupted = count()
    dropped_no_route = count()
    dropped_ttl = count()
    dropped_unsettled = count()


class QueueSample(Record):
    at = seconds()
    packets = count()
    bytes = count()
    drops = count()
    backlog_packets = count()
    backlog_bytes = count()


class Queue(QueueSample):
    """A queue at the end of the measured phase."""

    _shown = ("link", "direction", "discipline", "packets", "drops")
    link = text()
    direction = text()
    discipline = text()
    samples = many(QueueSample)


class Capture(Record):
    link = text()
    node = text()
    file = file()
    packets = count()
    bytes = count()
    first = seconds().or_none()
    last = seconds().or_none()
