"""The two kinds of executor, behind one face."""

import concurrent.futures
import os
import sys
from collections.abc import Sequence
from typing import Any, Protocol

from .._cancel import CancelToken
from .._errors import OptionError
from .worker import Outcome, run_shard


class Future(Protocol):
    def add_done_callback(self, call: Any, /) -> object: ...
    def result(self) -> Outcome: ...


class DaskClient(Protocol):
    """A `distributed.Client`, which need not be installed."""

    def nthreads(self) -> Any: ...
    def map(self, *arguments: Any, **keywords: Any) -> list[Any]: ...
    def cancel(self, *arguments: Any, **keywords: Any) -> Any: ...


Executor = concurrent.futures.Executor | DaskClient


class Standard:
    def __init__(self, executor: concurrent.futures.Executor) -> None:
        self._executor = executor
        self._futures: list[concurrent.futures.Future[Outcome]] = []
        # It reaches threads. Other processes get a copy, and finish their shard.
        self._unwanted = CancelToken()

    def threads(self) -> int:
        """An `Executor` does not tell."""
        return os.cpu_count() or 1

    def submit(self, shards: Sequence[str], task: str, files: bytes) -> Sequence[Future]:
        for shard in shards:
            self._futures.append(self._executor.submit(_run, shard, task, files, self._unwanted))
        return self._futures

    def cancel(self) -> None:
        for future in self._futures:
            future.cancel()
        self._unwanted.cancel()


class Dask:
    def __init__(self, client: DaskClient) -> None:
        self._client = client
        self._futures: list[Future] = []

    def threads(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def submit(self, shards: Sequence[str], task: str, files: bytes) -> Sequence[Future]:
        # A local function travels by value, so the scheduler needs no wiretrial, and a worker
        # without one can say so.
        def wiretrial(shard: str, task: str, files: bytes) -> object:
            from importlib import import_module

            return import_module("wiretrial._spread.executors").run_on_dask(shard, task, files)

        self._futures = self._client.map(wiretrial, shards, task=task, files=files, pure=False)
        return self._futures

    def cancel(self) -> None:
        self._client.cancel(self._futures)


def workers_of(executor: object) -> Standard | Dask:
    if isinstance(executor, concurrent.futures.Executor):
        return Standard(executor)
    if (distributed := sys.modules.get("distributed")) and isinstance(executor, distributed.Client):
        if executor.asynchronous:
            raise OptionError("`executor` cannot be an asynchronous Client")
        return Dask(executor)
    raise OptionError(
        f"`executor` takes a Dask Client or a concurrent.futures.Executor, not {executor!r}"
    )


def _run(shard: str, task: str, files: bytes, unwanted: CancelToken) -> Outcome:
    return run_shard(shard, task, files, lambda: unwanted.cancelled)


def run_on_dask(shard: str, task: str, files: bytes) -> Outcome:
    """Dask only marks a running task as cancelled. It clears the folder of a worker that died."""
    worker = sys.modules["distributed"].get_worker()
    own = worker.state.tasks[worker.get_current_task()]
    return run_shard(shard, task, files, lambda: own.state == "cancelled", worker.local_directory)
