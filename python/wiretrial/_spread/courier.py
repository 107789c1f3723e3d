"""Submits the shards that the engine orders, and hands it each result as it comes."""

import contextlib
import json
import queue
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .._cancel import CancelToken
from .._errors import WiretrialError
from . import parcel
from .executors import Dask, Future, Standard
from .worker import Failure

Ask = Callable[[Mapping[str, object]], Any]
"""Gives the engine's answer, or raises `WiretrialError` if the command has ended."""


def carry(workers: Standard | Dask, ask: Ask, stop: CancelToken) -> None:
    """Until all is done, something fails or it is stopped. What is left is then cancelled."""
    with contextlib.suppress(WiretrialError):
        try:
            failure = _carry(workers, ask, stop)
        except WiretrialError:
            raise
        except ModuleNotFoundError as error:
            failure = {"cause": "version", "detail": f"no module {error.name}"}
        except Exception as error:
            failure = {"cause": "lost", "detail": f"{type(error).__name__}: {error}"}
        finally:
            # A cluster that is gone has nothing left to cancel.
            with contextlib.suppress(Exception):
                workers.cancel()
        if failure:
            ask({"failed": failure})


def _carry(workers: Standard | Dask, ask: Ask, stop: CancelToken) -> Failure | None:
    order = ask({"ready": workers.threads()})
    files, folder = parcel.of_order(order)
    task = {key: order[key] for key in ("version", "words", "unsaved")} | {"folder": folder}
    done = queue.SimpleQueue[Future | None]()
    for submitted in workers.submit(order["shards"], json.dumps(task), files):
        submitted.add_done_callback(done.put)
    with stop._calling(lambda: done.put(None)):
        for _ in order["shards"]:
            if (future := done.get()) is None:
                break
            if not isinstance(outcome := future.result(), bytes):
                return outcome
            with tempfile.TemporaryDirectory(prefix="wiretrial-") as shard:
                parcel.unpack(outcome, shard)
                ask({"finished": shard})
    return None


@contextlib.contextmanager
def carrying(workers: Standard | Dask, ask: Ask) -> Iterator[None]:
    """Carries on another thread meanwhile. The command must have ended when this is left."""
    stop = CancelToken()
    thread = threading.Thread(target=carry, args=(workers, ask, stop), name="wiretrial")
    thread.start()
    try:
        yield
    finally:
        stop.cancel()
        thread.join()
