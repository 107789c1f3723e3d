"""What a load measured. Times are seconds and rates are ratios, as everywhere in Python."""

from .record import Record, count, many, plain, seconds_of_ms, table, text


class Threshold(Record):
    """`value` and `actual` are in the unit that the file uses for `metric`."""

    metric = text()
    op = text()
    value = plain(float)
    actual = plain(float).or_none()
    held = plain(bool)


class LoadBin(Record):
    """The requests that were due in one span of a load."""

    planned = count()
    sent = count()
    failed = count()
    missed = count()
    mean = seconds_of_ms().or_none()
    p95 = seconds_of_ms().or_none()


class Load(Record):
    """Latency counts from when a request was due, and no answer as the full timeout."""

    _shown = ("sent", "failed", "missed", "rps", "p50", "p99")
    planned = count()
    sent = count()
    ok = count()
    failed = count()
    missed = count()
    local = count()
    duration = seconds_of_ms()
    rps = plain(float).or_none()
    error_ratio = plain(lambda percent: float(percent) / 100, "error_rate").or_none()
    min = seconds_of_ms().or_none()
    mean = seconds_of_ms().or_none()
    p50 = seconds_of_ms().or_none()
    p90 = seconds_of_ms().or_none()
    p95 = seconds_of_ms().or_none()
    p99 = seconds_of_ms().or_none()
    max = seconds_of_ms().or_none()
    received_bytes = count()
    statuses = table(int, "status")
    """By status, such as `"204"`, or by cause, such as `"refused"`."""
    bin = plain(float, "bin_seconds")
    bins = many(LoadBin, "seconds")
    thresholds = many(Threshold)
