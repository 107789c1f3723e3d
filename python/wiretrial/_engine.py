"""One command of the engine: its lines, its control requests and its end."""

import itertools
import json
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

from . import _pool
from ._errors import BackendError, OptionError, WiretrialError, error_of

Line = dict[str, Any]

_request_ids = itertools.count()


class Command:
    """Starts `wiretrial WORDS --json` on an engine. Any thread may use it.

    `fields` are further keys of the `command` line. As a context manager it stops the command on
    the way out, and waits for its end.
    """

    def __init__(
        self, words: Sequence[str], *, working_dir: _pool.Folder | None = None, **fields: object
    ) -> None:
        line = _encode({"type": "command", "words": list(words), **fields})
        self.exit_code: int | None = None
        self.error: WiretrialError | None = None
        """The first that the command reported."""
        self._pid = os.getpid()
        self._lines: deque[Line] = deque()
        self._replies: dict[int, Line] = {}
        self._changed = threading.Condition()
        self._sending = threading.RLock()
        engine = _pool.take(working_dir)
        self._engine: _pool.Engine | None = engine
        threading.Thread(target=self._read, args=(engine,), name="wiretrial", daemon=True).start()
        try:
            self._send(line)
        except BaseException:
            engine.hang_up()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pid == os.getpid():
            self.stop()
            self.wait()

    def lines(self) -> Iterator[Line]:
        """Each line as it comes, once. After the last, the command's error is raised."""
        while True:
            with self._changed:
                self._wait_for(lambda: bool(self._lines))
                if not self._lines:
                    break
                line = self._lines.popleft()
            yield line
        if self.error:
            raise self.error

    def request(self, request: Mapping[str, object]) -> Any:
        """Gives the command a control request, and returns its reply or raises its refusal."""
        number = next(_request_ids)
        self._send(_encode({"type": "control", "id": number, "request": request}))
        with self._changed:
            self._wait_for(lambda: number in self._replies)
            reply = self._replies.pop(number, None)
        if reply is None:
            raise self.error or WiretrialError("too late: it has ended")
        if "failure" in reply:
            raise error_of(reply["failure"])
        return reply["value"]

    def stop(self) -> None:
        """Asks the command to end, as Ctrl-C would. Harmless after its end."""
        self._send(b'{"type":"stop"}')

    def wait(self) -> None:
        """Until the command has ended. Its lines stay to be read."""
        with self._changed:
            self._wait_for(lambda: False)

    def _wait_for(self, is_there: Callable[[], bool]) -> None:
        if self._pid != os.getpid():
            raise WiretrialError("it belongs to the process from which this one was forked")
        self._changed.wait_for(lambda: is_there() or self.exit_code is not None)

    def _send(self, line: bytes) -> None:
        with self._sending:
            if self._engine:
                self._engine.send(line)

    def _read(self, engine: _pool.Engine) -> None:
        exit_code, last_words = None, deque[str](maxlen=100)
        for text in engine.lines():
            try:
                line = json.loads(text)
                kind = line.get("type")
            except (ValueError, AttributeError):
                last_words.append(text.decode(errors="replace"))
                continue
            if kind == "done":
                exit_code = line["exit_code"]
                break
            with self._changed:
                if kind == "error":
                    self.error = self.error or error_of(line)
                elif kind == "reply":
                    self._replies[line["id"]] = line
                else:
                    self._lines.append(line)
                self._changed.notify_all()
        with self._sending:
            self._engine = None
        if exit_code is None:
            self.error = _death(engine.close(), last_words)
            exit_code = self.error.exit_code
        else:
            _pool.give_back(engine)
            if exit_code == 0:  # A retry has made up for it.
                self.error = None
        with self._changed:
            self.exit_code = exit_code
            self._changed.notify_all()


def ask(
    words: Sequence[str], *, working_dir: _pool.Folder | None = None, **fields: object
) -> list[Line]:
    """All the lines of a command that ends by itself."""
    with Command(words, working_dir=working_dir, **fields) as command:
        return list(command.lines())


def _encode(line: Mapping[str, object]) -> bytes:
    try:
        return json.dumps(line, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as error:
        raise OptionError(f"the engine takes only Unicode and finite numbers: {error}") from None


def _death(status: int, last_words: Sequence[str]) -> BackendError:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with code {status}"
    return BackendError("\n".join([f"the wiretrial engine {how} before it was done", *last_words]))
