"""The results of a matrix."""

from typing import Any


class MatrixResults(list[Any]):
    """One for each combination. The first param varies slowest."""

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self)

    def raise_for_failures(self) -> None:
        """Raises `AssertionError` for the first that did not pass."""
        __tracebackhide__ = True
        for result in self:
            result.raise_for_failures()

    def __bool__(self) -> bool:
        """`assert results` must not pass if one of them failed."""
        return self.passed
