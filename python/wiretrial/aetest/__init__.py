"""Test scripts made of sections, in the manner of pyATS's `aetest`, with retry."""

from __future__ import annotations

import os
import sys

from . import parameters, results, signals, steps
from ._decorators import cleanup, retry, setup, skip, skipIf, skipUnless, subsection, test
from ._items import CommonCleanup, CommonSetup, Testcase
from ._task import Task as _Task
from .loop import loop
from .processors import processors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

__all__ = [
    "CommonCleanup",
    "CommonSetup",
    "Testcase",
    "cleanup",
    "exit_cli_code",
    "loop",
    "main",
    "parameters",
    "processors",
    "results",
    "retry",
    "setup",
    "signals",
    "skip",
    "skipIf",
    "skipUnless",
    "steps",
    "subsection",
    "test",
]


def main(**values: object) -> results.TestResult:
    """Runs the script that calls it, and returns its result.

    `uids`, `groups`, `datafile` and `max_failures` are options; other values are script
    parameters. If the script does not pass, the process exits with 1 when it comes to its end.
    """
    if _Task.loading is not None:
        return _Task.loading.run_loading(values)

    if os.name == "nt":
        sys.exit("scripts run only on Linux and macOS: on Windows, use WSL 2")

    from ._attach import run_attached

    return run_attached(sys.modules["__main__"], values)


def exit_cli_code(result: results.TestResult) -> NoReturn:
    """Exits with 0 for `Passed`, `Passx` and `Skipped`, else with 1."""
    sys.exit(int(result.stops))
