"""What changed between two sets or two sweeps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from ._engine import ask
from ._errors import OptionError
from ._options import File, Share, percent
from ._results import BaseResult
from ._results.record import Json, Record, count, many, named, one, plain, table, text, values
from ._run import _kept


class MetricGate(Record):
    outcome = text()
    """`passed`, `cannot-tell` or `regressed`."""
    allowed = plain(float).or_none()
    """The tolerance, in the metric's unit."""
    at_most = plain(float).or_none()
    """The largest change for the worse that is not ruled out, in the metric's unit."""
    runs_to_settle = count().or_none()
    reason = text().or_none()


class Difference(Record):
    """The means `a` and `b` of one metric, and `b - a` with its interval from `low` to `high`."""

    _shown = ("metric", "finding", "difference", "low", "high")
    metric = text()
    unit = text().or_none()
    better = text().or_none()
    finding = text()
    """`worse`, `better`, `higher`, `lower`, `unclear`, `same` or `not-compared`."""
    a = plain(float).or_none()
    b = plain(float).or_none()
    difference = plain(float).or_none()
    low = plain(float).or_none()
    high = plain(float).or_none()
    relative = plain(float).or_none()
    constant = plain(bool)
    reason = text().or_none()
    gate = one(MetricGate).or_none()


class ComparedPoint(Record):
    _shown = ("params", "paired", "runs")
    params = table(str, "parameter")
    paired = plain(bool)
    runs = values(int)
    metrics = named(Difference, "metric", by="metric")


class Comparison(Record):
    """It prints as on a terminal. It is true unless a gate did not pass."""

    _shown = ("outcome", "level", "intervals")
    _words: Sequence[str]
    _text: str
    outcome = text("gate.{}").or_none()
    """Of the gate: `passed`, `cannot-tell` or `regressed`."""
    level = plain(float)
    intervals = count()
    level_of_each = plain(float)
    notes = values(str)
    points = many(ComparedPoint)

    def __init__(self, data: Json, words: Sequence[str], summary: str) -> None:
        super().__init__(data)
        vars(self).update(_words=words, _text=summary)

    def __getitem__(self, metric: str) -> Difference:
        """Of two sets. Sweeps have one at each of their `points`."""
        if len(self.points) > 1:
            raise KeyError(f"each point has its own {metric!r}: use `points[n].metrics`")
        return self.points[0].metrics[metric]

    def report(self, format: Literal["md", "html", "json"] = "md") -> str:
        return str(ask(["compare", f"--format={format}", *self._words])[0]["text"])

    def __bool__(self) -> bool:
        return self.outcome in (None, "passed")

    def __str__(self) -> str:
        return self._text


def compare(
    a: BaseResult | File,
    b: BaseResult | File,
    *,
    metrics: str | Sequence[str] = (),
    fail_on_regression: str | None = None,
    confidence: Share | None = None,
) -> Comparison:
    """Compares the set or sweep `b` with the earlier `a`. A regression does not raise.

    `fail_on_regression`, such as `"5%"` or `"2ms"`, makes it a gate on `metrics`.
    """
    words = [f"--metric={it}" for it in ([metrics] if isinstance(metrics, str) else metrics)]
    if fail_on_regression is not None:
        words.append(f"--fail-on-regression={fail_on_regression}")
    if confidence is not None:
        words.append(f"--confidence={percent(confidence)}")
    words += ["--", _kept(a), _kept(b)]
    summary, data = ask(["compare", *words])
    if "points" not in data:
        raise OptionError("two single runs give no interval: run each with `repetitions`")
    return Comparison(data, words, summary["text"])
