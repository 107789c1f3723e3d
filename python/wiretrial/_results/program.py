"""How a user's program ran."""

from .record import Record, count, file, named, plain, seconds, text, values
from .tables import read_lines


class PrintedMetric(Record):
    """All the readings that a program printed under one name."""

    name = text()
    unit = text().or_none()
    first = plain(float)
    last = plain(float)
    min = plain(float)
    max = plain(float)
    count = count()


class Reading(Record):
    t = seconds()
    metric = text()
    value = plain(float)
    unit = text().or_none()


class Program(Record):
    _shown = ("id", "how_it_ended", "succeeded")
    id = text()
    node = text()
    run = values(str)
    started = seconds().or_none()
    ready = seconds().or_none()
    ended = seconds().or_none()
    how_it_ended = text("ended").or_none()
    """`on-its-own`, `stopped` or `killed`; `None` if it never started."""
    exit_code = count().or_none()
    exit_signal = count().or_none()
    succeeded = plain(bool)
    timed_out = plain(bool)
    stdout_file = file().or_none()
    stderr_file = file().or_none()
    stderr_tail = values(str)
    stdout_bytes = count("output.{}")
    stderr_bytes = count("output.{}")
    lines_dropped = count()
    metrics = named(PrintedMetric, "printed metric", by="name")
    metrics_file = file().or_none()
    bad_metric_lines = count()
    bad_metric_examples = values(str)

    @property
    def crashed(self) -> bool:
        """It ended by itself, with a signal or an exit code other than 0."""
        return self.how_it_ended == "on-its-own" and not self.succeeded

    def readings(self) -> tuple[Reading, ...]:
        """The first 100,000, in the order printed."""
        return tuple(map(Reading, read_lines(self.metrics_file))) if self.metrics_file else ()
