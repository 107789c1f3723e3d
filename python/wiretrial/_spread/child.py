"""The Python that `wiretrial run --dask ADDRESS` starts. The end of its input stops it."""

import contextlib
import json
import queue
import sys
import threading
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from .._cancel import CancelToken
from .._errors import WiretrialError
from .courier import carry
from .executors import Dask


class _Engine:
    def __init__(self) -> None:
        self.gone = CancelToken()
        self._answers = queue.SimpleQueue[bytes]()
        self._output, sys.stdout = sys.stdout, sys.stderr
        threading.Thread(target=self._listen, daemon=True).start()

    def ask(self, request: Mapping[str, object]) -> Any:
        with contextlib.suppress(OSError):
            print(json.dumps(request), file=self._output, flush=True)
        if not (answer := self._answers.get()):
            self._answers.put(answer)
            raise WiretrialError("the command has ended")
        return json.loads(answer)

    def _listen(self) -> None:
        # Python cannot shut down while a thread holds the lock of `sys.stdin`.
        with open(sys.stdin.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                self._answers.put(line)
        self._answers.put(b"")
        self.gone.cancel()


def main(address: str) -> None:
    engine = _Engine()
    distributed = import_module("distributed")  # The engine quotes our last words.
    try:
        client = distributed.Client(address)
    except Exception as error:
        detail = str(error.__cause__ or error)
        with contextlib.suppress(WiretrialError):
            engine.ask({"failed": {"cause": "unreachable", "address": address, "detail": detail}})
        return
    with client:
        carry(Dask(client), engine.ask, engine.gone)
