"""What a run, a set and an experiment's run have in common."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from .facts import Seed
from .kept import Kept
from .lazy import lazy
from .record import Json, Record, plain
from .verdict import Verdict

ReportFormat = Literal["md", "html", "junit", "svg", "json", "csv", "csv-runs"]


class BaseResult(Record):
    """The result that is kept at `path`, whose JSON is parsed when it is first needed.

    `repeat` is the command that made it, without the seed. `passed` saves parsing it for that.
    """

    _file: ClassVar[str]
    """The name of its JSON within `path`."""
    _kept: Kept
    _passed: bool | None
    seed = plain(Seed)

    def __init__(
        self, path: str | os.PathLike[str], repeat: str | None = None, passed: bool | None = None
    ) -> None:
        path = Path(path).absolute()
        # The folder may be gone, or hold another result, by the time that this is looked at.
        vars(self).update(_path=path, _kept=Kept(path, repeat), _stored=self._read(path))
        vars(self).update(_passed=passed)

    if not TYPE_CHECKING:  # To which it is the plain attribute of any record.

        @lazy
        def _data(self) -> Json:
            return json.loads(self._stored)

    def _read(self, path: Path) -> bytes:
        return (path / self._file).read_bytes()

    @lazy
    def expect(self) -> Verdict | None:
        """`None` without checks, and after an interruption."""
        stored = self._data.get("expect")
        return Verdict(stored, self._kept) if stored else None

    @property
    def passed(self) -> bool:
        """It ran to its end, nothing went wrong, and every check holds."""
        return bool(self._data["passed"]) if self._passed is None else self._passed

    @property
    def path(self) -> Path:
        """What `wiretrial report` takes: a folder, or an experiment's report."""
        return self._path

    @property
    def out_dir(self) -> Path:
        return self._path

    def explain(self) -> str:
        """The result as the command line shows it."""
        return self._kept.explain()

    def raise_for_failures(self) -> None:
        """Raises `AssertionError` unless it passed, saying why and how to repeat it."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(self._kept.explain("verdict"))

    def report(self, format: ReportFormat = "md") -> str:
        return self._kept.report(format)

    def junit_properties(self) -> list[tuple[str, str]]:
        """Its main figures, named as in a JUnit report."""
        return [(name, value) for name, value in self._kept.description["properties"]]

    def __bool__(self) -> bool:
        """`assert result` must not pass for a result that failed."""
        return self.passed

    def _repr_html_(self) -> str:
        """A frame keeps the report's styles and ids apart from the notebook's."""
        import html

        page = html.escape(self.report("html"))
        style = "width: 100%; height: 48em; border: 0; resize: vertical"
        return f'<iframe title="wiretrial report" sandbox style="{style}" srcdoc="{page}"></iframe>'
