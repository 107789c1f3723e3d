"""The Python that `wiretrial run` starts for a script or a job."""

from __future__ import annotations

import os
import sys

from . import _pyats
from ._task import Task
from ._wire import Engine


def main(socket: int, kind: str, path: str) -> None:
    engine = Engine(socket)
    process = os.getpid()
    _pyats.install()
    if sys.path[0] == "":
        del sys.path[0]  # `python x.py` does not import from the working folder either.
    try:
        if kind == "job":
            from ._job import run_job

            run_job(engine, path)
        else:
            Task(engine, path, {}).load_and_run("__main__")
    except BaseException as error:
        if os.getpid() != process and isinstance(error, SystemExit):
            raise
        engine.finish(error)
    else:
        engine.finish()
