"""The seven results a section can have."""

from __future__ import annotations

__all__ = ["Aborted", "Blocked", "Errored", "Failed", "Passed", "Passx", "Skipped", "TestResult"]

# From best to worst, with the numbers that pyATS gives them.
_CODES = {
    "skipped": 4,
    "passed": 1,
    "passx": 8,
    "blocked": 3,
    "failed": 0,
    "errored": 5,
    "aborted": 2,
}
_RANKS = {name: rank for rank, name in enumerate(_CODES)}


class TestResult:
    """A result. Only `Passed` and `Passx` are true, and `a + b` is the worse of the two."""

    __test__ = False

    def __init__(
        self,
        name: str,
        reason: str | None = None,
        data: object = None,
        traceback: str | None = None,
    ) -> None:
        self.name = self.value = name
        self.code = _CODES[name]
        self.reason = reason
        self.data = data
        self.traceback = traceback

    @classmethod
    def from_str(cls, name: str) -> TestResult:
        """The result of that name, in any letter case."""
        return cls(name.lower())

    def clone(self, reason: str | None = None, data: object = None) -> TestResult:
        """An equal result with this reason and data."""
        return TestResult(self.name, reason, data)

    @property
    def stops(self) -> bool:
        """Whether it is worse than `Passx`, and so stops what depends on it."""
        return _RANKS[self.name] > _RANKS["passx"]

    def __add__(self, other: TestResult | None) -> TestResult:
        return other if other is not None and _RANKS[other.name] > _RANKS[self.name] else self

    __radd__ = __add__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TestResult) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __bool__(self) -> bool:
        return self.name in ("passed", "passx")

    def __int__(self) -> int:
        return self.code

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return self.name.capitalize()


Skipped, Passed, Passx, Blocked, Failed, Errored, Aborted = map(TestResult, _CODES)
