"""`python x.py`: starts an engine for the script that is already running."""

from __future__ import annotations

import _socket
import os
import sys

from .._binary import find_binary
from ._task import Task
from ._wire import Dismissed, Engine, flush_streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from types import FrameType, ModuleType
    from typing import Any

    from .results import TestResult


def run_attached(module: ModuleType, values: Mapping[str, object]) -> TestResult:
    """Runs the script, and sees to it that the process exits with the engine's code."""
    path = getattr(module, "__file__", None)
    if path is None:
        raise RuntimeError("aetest.main() must be called from a file")
    if os.path.abspath(sys.argv[0]) == path:
        path = sys.argv[0]
    flush_streams()
    socket, output, child = _start_engine(path)
    streams = {number: os.dup(number) for number in (1, 2)}
    for number in streams:
        os.dup2(output, number)
    os.close(output)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(line_buffering=True)

    engine = Engine(socket)
    result = failure = None
    # A script cut short has failed, and here its own exit code is the command's.
    exit_at_once = vars(os)["_exit"]
    vars(os)["_exit"] = lambda status: exit_at_once(status if engine.is_in_fork else status or 1)
    try:
        result = Task(engine, path, values).run(module, {})
    except BaseException as error:
        if engine.is_in_fork:
            raise (SystemExit(0) if isinstance(error, Dismissed) else error) from None
        failure = error
    finally:
        vars(os)["_exit"] = exit_at_once
    flush_streams()
    engine.finish(failure)
    for number, original in streams.items():
        os.dup2(original, number)
        os.close(original)

    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if result is None or code not in (0, 1):
        sys.exit(code if code >= 0 else 128 - code)
    if code:
        _exit_at_the_end(code)
    return result


def _start_engine(path: str) -> tuple[int, int, int]:
    """Returns our end of its socket, the pipe for our output, and its process."""
    binary = os.fspath(find_binary())
    ours, theirs = _socket.socketpair()
    reading, writing = os.pipe()
    os.set_inheritable(reading, True)
    words = [binary, "run", path, "--attach", str(reading), *_engine_arguments()]
    as_stdin = (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)
    child = os.posix_spawn(binary, words, os.environ, file_actions=[as_stdin])
    theirs.close()
    os.close(reading)
    return ours.detach(), writing, child


def _engine_arguments() -> list[str]:
    """The command line, less what the script's own `argparse` parsers take."""
    words = sys.argv[1:]
    argparse = sys.modules.get("argparse")
    if not words or argparse is None:
        return words
    variables = [value for frame in _frames() for value in frame.f_locals.values()]
    for parser in {each: None for each in variables if isinstance(each, argparse.ArgumentParser)}:
        # A copy without types or actions, whose effects must not happen twice.
        inert = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        for action in parser._actions:
            takes = {"action": "store_true"} if action.nargs == 0 else {"nargs": action.nargs}
            inert.add_argument(*action.option_strings or [action.dest], **takes).required = False
        words = inert.parse_known_args(words)[1]
    return words


def _exit_at_the_end(code: int) -> None:
    """Lets the lines after `aetest.main()` run, and exits with `code` when they are done.

    An `atexit` function could set the code only by `os._exit`, which loses unflushed files.
    """
    script = [frame for frame in _frames() if frame.f_globals.get("__name__") == "__main__"]
    if not script or sys.gettrace() is not None:
        sys.exit(code)
    raising = False

    def watch(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal raising
        if event == "return" and not raising:
            sys.exit(code)
        raising = event == "exception"
        return watch

    script[-1].f_trace = watch
    sys.settrace(lambda *_: None)


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(2)
    while frame is not None:
        yield frame
        frame = frame.f_back
