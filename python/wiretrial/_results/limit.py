"""The result of `limit`."""

from .base import BaseResult
from .record import Record, count, many, plain, text, values
from .verdict import Check


class LimitPoint(Record):
    """One value that was tried."""

    _shown = ("value", "outcome", "runs")
    value = plain(float)
    outcome = text()
    """`passed`, `failed` or `undecided`."""
    runs = count()
    runs_passed = count()
    checks = many(Check)
    text = plain(str)
    """The value as a file or `params` would have it."""


class Limit(BaseResult):
    """Values are in `unit`. It has `passed` if one limit was found, or the whole range holds."""

    _file = "limit.json"
    _shown = ("parameter", "shape", "holds", "fails", "check")
    parameter = text()
    unit = text()
    shape = text()
    """`holds-below`, `holds-above`, `not-monotonic`, `always-holds`, `always-fails` or
    `undecided`."""
    holds = plain(float).or_none()
    fails = plain(float).or_none()
    check = text().or_none()
    """The one that breaks first."""
    precision = plain(float)
    runs = count()
    points = many(LimitPoint)
    notes = values(str)
