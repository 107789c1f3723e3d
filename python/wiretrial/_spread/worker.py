"""What a worker does: one shard, in a folder of its own."""

import json
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._engine import Command, ask
from .._errors import WiretrialError
from . import parcel

Failure = dict[str, Any]
Outcome = bytes | Failure
"""The shard's folder, or why there is none."""

GLANCE = 0.1
"""The seconds between two looks at whether the work is still wanted."""


def run_shard(
    shard: str,
    task: str,
    files: bytes,
    is_unwanted: Callable[[], bool] = bool,
    scratch: str | None = None,
) -> Outcome:
    """`task` is JSON, so that no executor looks into it."""
    order = json.loads(task)
    try:
        if (version := ask(["version"])[-1]["version"]) != order["version"]:
            return {"cause": "version", "detail": f"wiretrial {version}"}
        with tempfile.TemporaryDirectory(prefix="wiretrial-", dir=scratch) as name:
            root, out = Path(name, "files"), Path(name, "out")
            parcel.unpack(files, root)
            folder = root / order["folder"]
            words = ["run", f"--shard={shard}", f"--out={out}", *order["words"]]
            _follow(Command(words, working_dir=folder, unsaved=order["unsaved"]), is_unwanted)
            return parcel.of_folder(out)
    except WiretrialError as error:
        if not error.problems:
            return {"cause": "lost", "detail": str(error)}
        problems = [problem.raw for problem in error.problems]
        return {"cause": "refused", "exit_code": error.exit_code, "problems": problems}


def _follow(command: Command, is_unwanted: Callable[[], bool]) -> None:
    has_ended = threading.Event()

    def watch() -> None:
        while not has_ended.wait(GLANCE):
            if is_unwanted():
                command.stop()

    threading.Thread(target=watch, name="wiretrial", daemon=True).start()
    try:
        with command:
            for _ in command.lines():
                pass
    finally:
        has_ended.set()
