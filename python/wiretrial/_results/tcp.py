"""What is measured of a TCP workload, and of a door."""

from .figures import Rate, Recovery, Spread
from .record import Record, count, many, one, plain, seconds, text


class Transfer(Record):
    connection = count()
    started = seconds()
    established = seconds().or_none()
    done = seconds().or_none()
    bytes_sent = count()
    bytes_received = count()
    ok = plain(bool)


class Requests(Record):
    """A request without an answer counts in both spreads as its full timeout."""

    sent = count()
    answered = count()
    failed = count()
    latency = one(Spread).or_none()
    round_trip = one(Spread).or_none()
    max_wait = seconds()


class _Connections(Record):
    id = text()
    kind = text()
    connections = count()
    failed_connections = count()
    first_error = text().or_none()
    bytes_sent = count()
    bytes_received = count()


class TcpWorkload(_Connections):
    _shown = ("id", "connections", "failed_connections", "completion", "goodput")
    source = text("from")
    destination = text("to")
    congestion = text()
    start = seconds()
    window = seconds()
    completion = seconds().or_none()
    transfers = many(Transfer)
    goodput = one(Rate)
    sent_segments = count()
    retransmitted_segments = count()
    rtt = one(Spread).or_none()
    requests = one(Requests).or_none()
    recoveries = many(Recovery)
    stopped = plain(bool)
    """Its `stop` came before it had sent all that it was to send."""

    @property
    def complete(self) -> bool:
        """Every connection did all its work."""
        return self.completion is not None and not self.failed_connections and not self.stopped


class Door(_Connections):
    protocol = text()
    listen = text()
    to = text()
