"""What is measured of a UDP workload."""

from __future__ import annotations

from .figures import BriefSpread, Rate, Recovery, Spread
from .record import Record, count, file, many, one, plain, seconds, text, values
from .tables import Column, PacketTable, Table, read_lines


class Extent(Record):
    """By how many arrivals reordered packets were overtaken."""

    mean = plain(float)
    p50 = count()
    p95 = count()
    p99 = count()
    max = count()


class Reordering(Record):
    extent = one(Extent)
    late_time = one(BriefSpread)


class InterarrivalJitter(Record):
    """As in RFC 3550."""

    last = seconds()
    mean = seconds()
    max = seconds()


class LossRunCount(Record):
    length = count()
    runs = count()


class LossRuns(Record):
    """Stretches of packets that were lost one after another."""

    _shown = ("runs", "longest", "mean")
    runs = count()
    longest = count()
    mean = plain(float)
    histogram = many(LossRunCount)
    first = values(lambda ends: range(ends[0], ends[1] + 1))
    """The sequence numbers of each of the first thousand."""
    digest = text()


class Echo(Record):
    received = count()
    lost = count()
    loss_ratio = plain(float).or_none()
    refused = count()
    round_trip = one(Spread).or_none()


class WorkloadPath(Record):
    nodes = values(str)
    links = values(str)
    shared = plain(bool)


class ByArrival(Record):
    received = count()
    bits = count()
    delay = one(BriefSpread).or_none()


class BySend(ByArrival):
    sent = count()
    lost = count()
    delivered_ratio = plain(float).or_none()


class Bin(Record):
    bin = count()
    start = seconds()
    by_send = one(BySend)
    by_arrival = one(ByArrival)


def _series_columns(side: str, *counts: str) -> list[Column]:
    delays = [f"delay.{figure}_ns" for figure in ("mean", "p50", "p95", "p99", "max")]
    return [Column(f"{side}.{key}", int) for key in (*counts, *delays)]


_SERIES_COLUMNS = (
    Column("workload", str),
    Column("bin", int),
    Column("start_ns", int),
    *_series_columns("by_send", "sent", "received", "lost", "bits"),
    Column("by_send.delivered_ratio", float),
    *_series_columns("by_arrival", "received", "bits"),
)


class Series(Record):
    """A workload's figures over time, which are in a file of their own."""

    _shown = ("bin", "bins")
    bin = seconds()
    bins = count()
    file = file()

    def read(self) -> tuple[Bin, ...]:
        return tuple(map(Bin, read_lines(self.file)))

    def table(self) -> Table:
        return Table(_SERIES_COLUMNS, self.file)


class UdpWorkload(Record):
    _shown = ("id", "sent", "received", "loss_ratio", "delay")
    id = text()
    kind = text()
    source = text("from")
    destination = text("to")
    from_address = text()
    to_address = text()
    path = one(WorkloadPath)
    rate_bits_per_second = plain(float)
    packet_size_bytes = count()
    frames_per_packet = count()
    start = seconds()
    duration = seconds()
    sent = count()
    received = count()
    received_bytes = count()
    lost = count()
    loss_ratio = plain(float).or_none()
    refused = count()
    duplicates = count()
    reordered = count()
    corrupted = count()
    corrupted_seq = values(int)
    reordering = one(Reordering).or_none()
    jitter = one(InterarrivalJitter).or_none()
    delay = one(Spread).or_none()
    loss_runs = one(LossRuns)
    throughput = one(Rate)
    echo = one(Echo).or_none()
    series = one(Series)
    recoveries = many(Recovery)
    packets_file = file().or_none()

    @property
    def delivery_ratio(self) -> float | None:
        return self.received / self.sent if self.sent else None

    def packets_table(self) -> Table:
        """A row for each arrival or loss, with times counted from the first send."""
        if self.packets_file is None:
            raise ValueError(f"the packets of {self.id!r} were not kept: run with packets=True")
        return PacketTable(self.packets_file, self.id)
