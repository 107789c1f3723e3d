"""The Python that `wiretrial run` starts for a script or a job."""

from __future__ import annotations

from . import _pyats
from ._task import Task
from ._wire import Dismissed, Engine


def main(socket: int, kind: str, path: str) -> None:
    engine = Engine(socket)
    _pyats.install()
    try:
        if kind == "job":
            from ._job import run_job

            run_job(engine, path)
        else:
            Task(engine, path, {}).load_and_run("__main__")
    except BaseException as error:
        if engine.is_in_fork and not isinstance(error, Dismissed):
            raise
        engine.finish(error)
    else:
        engine.finish()
