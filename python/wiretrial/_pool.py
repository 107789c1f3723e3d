"""Engine processes. One does one command at a time, and waits here for the next."""

import atexit
import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator

from ._binary import find_binary
from ._errors import BackendError, OptionError

Folder = str | os.PathLike[str]

_MOST_IDLE = 4
_idle: list["Engine"] = []
_alive: set["Engine"] = set()
_lock = threading.Lock()


class Engine:
    """A `wiretrial engine`. It stops its command and ends when its input closes."""

    def __init__(self, folder: str, surroundings: object) -> None:
        self.surroundings = surroundings
        binary = find_binary()
        try:
            # In a group of its own, Ctrl-C reaches it only as Python sees fit.
            self.process = subprocess.Popen(
                [binary, "engine"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,  # A buffer has a lock, which a forked child could find taken.
                cwd=folder,
                process_group=None if sys.platform == "win32" else 0,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise BackendError(f"cannot start the engine {binary}: {error.strerror}") from error
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        self._unread = bytearray()
        _alive.add(self)

    def send(self, line: bytes) -> None:
        """An engine that has died is noticed by its reader."""
        rest = memoryview(line + b"\n")
        with contextlib.suppress(OSError, ValueError):
            while rest:
                rest = rest[self._input.write(rest) :]

    def lines(self) -> Iterator[bytearray]:
        """What it writes, until it ends."""
        searched = 0
        while True:
            if (end := self._unread.find(b"\n", searched)) >= 0:
                line, searched = self._unread[:end], 0
                del self._unread[: end + 1]
                yield line
            elif more := self._output.read(1 << 16):
                searched = len(self._unread)
                self._unread += more
            else:
                yield from filter(None, [self._unread])
                return

    def hang_up(self) -> None:
        self._input.close()

    def close(self) -> int:
        """Ends an engine that nobody reads from, and gives its exit status."""
        self.forsake()
        _alive.discard(self)
        return self.process.wait()

    def forsake(self) -> None:
        self._input.close()
        self._output.close()


def take(working_dir: Folder | None) -> Engine:
    """An engine that sees the folder and the environment as this process does now."""
    folder = os.path.abspath(working_dir or os.curdir)
    if not os.path.isdir(folder):
        raise OptionError(f"`working_dir` is not a folder: {folder}")
    # A folder may have been deleted and made again under its name.
    surroundings = (folder, os.stat(folder).st_ino, dict(os.environ))
    while True:
        with _lock:
            engine = next((it for it in _idle if it.surroundings == surroundings), None)
            if engine:
                _idle.remove(engine)
        if engine is None:
            return Engine(folder, surroundings)
        if engine.process.poll() is None:
            return engine
        engine.close()


def give_back(engine: Engine) -> None:
    with _lock:
        _idle.append(engine)
        oldest = _idle.pop(0) if len(_idle) > _MOST_IDLE else None
    if oldest:
        oldest.close()


@atexit.register
def _end_all() -> None:
    engines = list(_alive)
    for engine in engines:
        engine.hang_up()
    for engine in engines:
        engine.process.wait()
    for engine in _idle.copy():  # The others are closed by their readers.
        engine.close()


def _forget_all() -> None:
    """A forked child that kept the pipes would keep its parent's engines alive."""
    global _lock
    _lock = threading.Lock()
    for engine in _alive:
        engine.forsake()
        engine.process.returncode = 0  # It is not this process's to wait for.
    _alive.clear()
    _idle.clear()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_all)
