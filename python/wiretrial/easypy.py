"""Jobs: `wiretrial run job job.py` calls the file's `main(runtime)`, which runs scripts."""

from __future__ import annotations

import os

from .aetest._job import run_task, runtime
from .aetest.results import TestResult

__all__ = ["run", "runtime"]


def run(
    testscript: str | os.PathLike[str],
    task_id: str | None = None,
    *,
    taskid: str | None = None,
    runtime: object = None,
    **values: object,
) -> TestResult:
    """Runs a script as a task, and returns its result.

    `uids`, `groups`, `datafile` and `max_failures` are options; other values are script
    parameters. `taskid` and `runtime` are accepted as pyATS jobs pass them.
    """
    return run_task(os.fspath(testscript), {"task_id": task_id or taskid, **values})
