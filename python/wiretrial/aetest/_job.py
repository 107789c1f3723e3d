"""A job: a file whose `main` runs scripts as tasks, one after another."""

from __future__ import annotations

import os
import sys
from types import SimpleNamespace

from ._task import Task, load, module_name, report_broken
from ._wire import Dismissed, Engine
from .parameters import call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from .results import TestResult


class Runtime:
    """What a job's `main` is given: `job.name`, `job.file`, and the working `directory`."""

    def __init__(self) -> None:
        self.job = SimpleNamespace(name=None, file=None)
        self.directory = os.getcwd()
        self.testbed: object = None
        self._engine: Engine | None = None


runtime = Runtime()


def run_job(engine: Engine, path: str) -> None:
    runtime.job.file = os.path.abspath(path)
    runtime.job.name = os.path.splitext(os.path.basename(path))[0]
    try:
        module = engine.interrupts.exposed(lambda: load(path, module_name(path)))
    except (Exception, SystemExit) as error:
        report_broken(engine, path, error)
        return
    if not callable(getattr(module, "main", None)):
        engine.broken(path, "a job needs a function main(runtime)")
        return
    engine.job()
    runtime._engine = engine
    engine.interrupts.exposed(lambda: call(module.main, {}, {"runtime": lambda: runtime}))


def run_task(path: str, values: Mapping[str, object]) -> TestResult:
    engine = runtime._engine
    if engine is None:
        raise RuntimeError("run() belongs in the main() of a job: wiretrial run job FILE")
    if engine.interrupts.stopping:
        raise Dismissed
    if not os.path.exists(path):
        path = os.path.join(os.path.dirname(runtime.job.file), path)
    if runtime.testbed is not None:
        values = {"testbed": runtime.testbed, **values}

    folder, search_path, loaded = os.getcwd(), list(sys.path), set(sys.modules)
    beside = os.path.dirname(os.path.realpath(path))
    name = module_name(path)
    task = Task(engine, path, values)
    try:
        return engine.interrupts.shielded(lambda: task.load_and_run(name))
    finally:
        os.chdir(folder)
        sys.path[:] = search_path
        # The next task gets fresh classes, and its own neighbours of the same names.
        for new in set(sys.modules) - loaded:
            file = getattr(sys.modules[new], "__file__", None) or ""
            if new == name or file.startswith(os.path.join(beside, new.partition(".")[0])):
                del sys.modules[new]
