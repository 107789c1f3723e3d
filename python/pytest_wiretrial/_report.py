"""The report of a test's phase that has raised an exception."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import pytest

from wiretrial import Problem, WiretrialError

if TYPE_CHECKING:
    from ._trial import Trial

# The other faults of a machine, such as a port in use or a lab that fell behind, are failures.
_BACKEND_IS_LACKING = {"machine.kernel", "machine.namespaces", "machine.system"}


def shorten(item: pytest.Item, error: BaseException) -> None:
    """Drops the library's frames from its own error, whose text says all."""
    if not isinstance(error, WiretrialError) or item.config.getoption("fulltrace", False):
        return
    entry = error.__traceback__
    while entry and entry.tb_next:
        if entry.tb_next.tb_frame.f_globals.get("__package__") == "wiretrial":
            entry.tb_next = None
        entry = entry.tb_next


def amend(
    item: pytest.Item, report: pytest.TestReport, error: BaseException, trial: Trial | None
) -> None:
    """Skips a test whose backend is lacking, and shows the runs of one that has failed."""
    if report.failed and _may_skip(item.config) and (lack := _lack_behind(error)):
        path, line, _ = item.reportinfo()
        reason = "; ".join(filter(None, (lack.message, lack.help)))
        report.outcome = "skipped"
        report.longrepr = (os.fspath(path), (line or 0) + 1, f"Skipped: {reason}")
    if trial and (report.failed or hasattr(report, "wasxfail")):
        trial.waive()
        if text := trial.describe():
            report.sections.append(("wiretrial", text))


def _may_skip(config: pytest.Config) -> bool:
    choice: str = config.getoption("wiretrial_environment")
    return choice == "skip" or (choice == "auto" and not os.environ.get("CI"))


def _lack_behind(error: BaseException) -> Problem | None:
    problems = error.problems if isinstance(error, WiretrialError) else ()
    return next((it for it in problems if it.code in _BACKEND_IS_LACKING), None)
