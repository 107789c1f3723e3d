"""Groups of figures that several kinds of workload share. Times are seconds."""

from .record import Record, count, plain, seconds, text, values


class BriefSpread(Record):
    mean = seconds()
    p50 = seconds()
    p95 = seconds()
    p99 = seconds()
    max = seconds()


class Spread(BriefSpread):
    _shown = ("min", "mean", "p50", "p95", "p99", "max")
    min = seconds()
    p90 = seconds()
    p999 = seconds()


class Recovery(Record):
    """How long a workload took to get back to its level after a step."""

    _shown = ("kind", "link", "start", "time")
    event = count().or_none()
    kind = text()
    link = text()
    direction = text().or_none()
    basis = text()
    start = seconds("from_ns")
    disturbance = seconds()
    baseline = plain(float).or_none()
    level = plain(float).or_none()
    baseline_bins = count()
    window_bins = count()
    fraction = plain(float)
    recovered_at = seconds().or_none()
    time = seconds().or_none()
    reason = text().or_none()
    """Why there is no `time`."""

    @property
    def recovered(self) -> bool:
        return self.time is not None


class Rate(Record):
    """Payload in bits per second: on the whole, and in each `bin` of time."""

    _shown = ("mean",)
    mean = plain(float, "mean_bits_per_second").or_none()
    bin = seconds()
    bits_per_second = values(int)
