"""The checks of a run or a set, judged."""

from .kept import Kept
from .record import Json, Record, count, many, one, plain, text


class Interval(Record):
    _shown = ("statistic", "estimate", "low", "high", "level")
    statistic = text()
    estimate = plain(float)
    low = plain(float)
    high = plain(float)
    level = plain(float)
    method = text()
    runs = count()


class Check(Record):
    """One bound, judged."""

    _shown = ("metric", "statistic", "bound", "actual", "outcome")
    name = text()
    metric = text()
    statistic = text()
    """The key that the bound is written under, such as `value` or `ci95-high`."""
    unit = text()
    bound = text()
    comparison = text()
    threshold = plain(float)
    actual = plain(float).or_none()
    margin = plain(float).or_none()
    """How far `actual` is on the right side of `threshold`; negative on the wrong side."""
    passed = plain(bool)
    outcome = text()
    each = text().or_none()
    interval = one(Interval).or_none()
    runs_to_settle = count().or_none()
    runs_missed = count()
    example_run = count().or_none()
    note = text().or_none()


class Verdict(Record):
    _shown = ("outcome", "failures")
    passed = plain(bool)
    outcome = text()
    """`passed`, `failed` or `undecided`."""
    runs = count()
    checks = many(Check)
    _kept: Kept

    def __init__(self, data: Json, kept: Kept) -> None:
        vars(self).update(_data=data, _path=kept.path, _kept=kept)

    @property
    def failures(self) -> tuple[Check, ...]:
        """The checks that failed or are undecided."""
        return tuple(check for check in self.checks if not check.passed)

    def explain(self) -> str:
        """Each check with its value, and how far that is from its bound."""
        return self._kept.explain("verdict")

    def raise_for_failures(self) -> None:
        """Raises `AssertionError` unless every check holds."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(self.explain())

    def __bool__(self) -> bool:
        return self.passed
