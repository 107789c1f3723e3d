"""The result of a set of runs."""

from __future__ import annotations

from .experiment import ExperimentResult
from .lazy import lazy
from .record import Record, count, file, many, named, one, plain, seconds, text, values
from .run import Judged, Result
from .tables import Table, TidyTable
from .verdict import Interval


class Metric(Record):
    """A metric over all the runs of a set."""

    _shown = ("name", "mean", "median", "min", "max", "interval")
    name = text()
    unit = text()
    mean = plain(float)
    median = plain(float)
    min = plain(float)
    max = plain(float)
    stddev = plain(float)
    interval = one(Interval).or_none()
    """`None` if the set was stopped before its second run."""
    values = values(float)
    """One for each run, in order."""

    @property
    def low(self) -> float:
        return self._interval().low

    @property
    def high(self) -> float:
        return self._interval().high

    @property
    def ci95_low(self) -> float:
        return self._interval_of_95().low

    @property
    def ci95_high(self) -> float:
        return self._interval_of_95().high

    def _interval(self) -> Interval:
        if self.interval is None:
            raise ValueError(f"{self.name} has no interval: that takes two runs or more")
        return self.interval

    def _interval_of_95(self) -> Interval:
        interval = self._interval()
        if interval.level != 0.95:
            raise ValueError(
                f"the interval of {self.name} is at {interval.level * 100:g}%, not 95%: "
                "use `low` and `high`"
            )
        return interval


class PartialMetric(Record):
    """A metric that only some runs have."""

    name = text()
    present_in = count()
    cut_short_in = count()
    of = count()
    median = one(Interval).or_none()


class Confidence(Record):
    statistic = text()
    level = plain(float)


class RunEntry(Record):
    index = count()
    """From 0."""
    seed = count()
    passed = plain(bool)
    directory = file().or_none()
    """Its folder, or an experiment's report, if it kept one."""
    digest = text()


class CheckAtLook(Record):
    name = text()
    outcome = text()
    interval = one(Interval).or_none()


class Look(Record):
    """The bounds on intervals and shares, as they stood after so many runs."""

    runs = count()
    checks = many(CheckAtLook)


class Stopping(Record):
    """How a set chose its own size."""

    _shown = ("reason", "max_repetitions")
    reason = text().or_none()
    """`decided`, `no-chance`, `undecidable` or `max-repetitions`; `None` if it was interrupted."""
    max_repetitions = count()
    look_level = plain(float)
    """Each interval is built at this level, so that all the looks together keep the set's."""
    looks = many(Look)


class Shard(Record):
    number = count()
    """From 1."""
    of = count()


class Measured(Record):
    """What a set and a point of a sweep both hold."""

    failing_seeds = values(int)
    metrics = named(Metric, "metric", by="name")
    """Those that every run has, by path."""
    partial = named(PartialMetric, "partial metric", by="name")

    def metric(self, path: str) -> Metric:
        if part := self.partial.get(path):
            raise KeyError(
                f"only {part.present_in} of {part.of} runs have {path!r}; see partial[{path!r}]"
            )
        return self.metrics[path]


class RunSet(Judged, Measured):
    """Runs of one scenario or experiment, with seeds derived from the set's."""

    _file = "runset.json"
    _shown = ("name", "outcome", "repetitions", "seed", "backend", "out_dir")
    outcome = text()
    """`passed`, `failed` or `undecided`."""
    repetitions = count()
    interrupted = plain(bool)
    shard = one(Shard).or_none()
    """A shard has only some of the runs, and is not judged."""
    resumed = count()
    """How many of its runs an earlier call had finished."""
    stopping = one(Stopping).or_none()
    """With `repetitions="auto"`."""
    duration = seconds()
    confidence = one(Confidence)
    runs = many(RunEntry)

    def table(self) -> Table:
        """A row for each metric, with its interval, as `--csv` writes."""
        return TidyTable(self._kept.report("csv"))

    def runs_table(self) -> Table:
        """A row for each metric and run."""
        return TidyTable(self._kept.report("csv-runs"))

    @lazy
    def results(self) -> tuple[Result | ExperimentResult, ...]:
        """Of the runs that kept their files; with `keep="all"`, of every run."""
        kept = [run.directory for run in self.runs if run.directory]
        return tuple(ExperimentResult(it) if it.suffix == ".json" else Result(it) for it in kept)
