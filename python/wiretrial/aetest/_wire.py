"""The conversation with a script's engine, which `crates/runner/src/script/wire.rs` defines."""

from __future__ import annotations

import json
import os
import sys
from _thread import RLock

from ._interrupts import Interrupts
from ._marks import get_mark
from .loop import known_labels
from .results import TestResult
from .signals import describe, format_traceback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from ._discover import Part
    from .steps import Step

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class Dismissed(BaseException):
    """The engine has gone, or has refused to go on and said why. Nothing more may run."""


class Ended:
    """What the engine makes of an attempt."""

    def __init__(self, answer: Mapping[str, Any]) -> None:
        self.result = TestResult(answer["result"])
        self.again: int | None = answer.get("again")
        self.block: str | None = answer.get("block")


class Engine:
    """Owns the socket, and the process's signals while it is open."""

    def __init__(self, socket: int) -> None:
        os.set_inheritable(socket, False)
        self._socket: int | None = socket
        self._process = os.getpid()
        self._received = b""
        self._waiting: list[dict[str, object]] = []
        self._writing = False
        self._turn = RLock()
        self.run_options: dict[str, Any] = {}
        self.interrupts = Interrupts(self._interrupted)
        # A forked child must neither speak for the script nor keep the engine waiting.
        os.register_at_fork(after_in_child=self._hang_up)

    @property
    def is_in_fork(self) -> bool:
        """Whether this is a child that the script forked, whose exit is its own affair."""
        return os.getpid() != self._process

    def job(self) -> None:
        self._ask({"type": "job"})

    def open(self, path: str, options: Mapping[str, Any]) -> dict[str, Any]:
        """Starts a task. The answer has `datafile`, `parameters` and `selects`."""
        message: dict[str, object] = {"type": "open", "path": path}
        for name, value in options.items():
            if name in ("uids", "groups"):
                words = value if isinstance(value, (list, tuple, set)) else [value]
                message[name] = [str(word) for word in words]
            else:
                message[name] = int(value) if name == "max_failures" else str(value)
        opened = self._ask(message)
        self.run_options = {name: opened.get(name) for name in ("data_dir", "backend")}
        os.environ[opened["mark"]] = "1"
        return opened

    def outline(self, containers: list[Part]) -> list[dict[str, object]]:
        """What `start` tells of the script. Making it may raise the script's own errors."""
        return [
            {
                **_outline(part),
                "uids": known_labels(part.target, part.label),
                "kind": part.kind,
                "groups": part.groups,
                "sections": [_outline(section) for section in part.sections],
            }
            for part in containers
        ]

    def start(self, outline: list[dict[str, object]]) -> None:
        """Returns when it is this script's turn."""
        self._ask({"type": "outline", "containers": outline})

    def broken(self, path: str, message: str, traceback: str | None = None) -> None:
        self._tell({"type": "broken", "path": path, "message": message, "traceback": traceback})

    def selects(self, part: Part, uid: str) -> bool:
        question = {"type": "select", "kind": part.kind, "uid": uid, "groups": part.groups}
        return bool(self._ask(question)["selected"])

    def begin(self, part: Part, uid: str) -> None:
        retry = _retry(part)
        self._tell({"type": "begin", "kind": part.kind, "uid": uid, "name": part.name, **retry})

    def has_retry(self) -> bool:
        """Whether what was begun last has a retry of its own."""
        return bool(self._ask({"type": "has_retry"})["has_retry"])

    def end(self, own: TestResult | None, ran: bool) -> Ended:
        """Ends what was begun last. Returns after the wait, if there is to be another attempt."""
        flush_streams()
        return Ended(self._ask({**_end(own), "ran": ran}))

    def step(self, step: Step) -> None:
        """Reports an outermost step whole, so that steps in several threads cannot interleave."""
        self._waiting.extend(_step(step))

    def seed(self) -> tuple[int | None, int]:
        """The seed for the next run, if it is fixed, and a ticket for `ran`."""
        answer = self._ask({"type": "seed"})
        return answer["seed"], answer["ticket"]

    def ran(self, ticket: int | None, path: str) -> None:
        self._tell({"type": "ran", "ticket": ticket, "path": path})

    def close(self) -> TestResult:
        return TestResult(self._ask({"type": "close"})["result"])

    def finish(self, error: BaseException | None = None) -> None:
        """The last word. `error` is what ended the script early."""
        message: dict[str, object] = {"type": "finish"}
        if error is not None and not isinstance(error, (Dismissed, KeyboardInterrupt)):
            message.update(error=describe(error), traceback=format_traceback(error))
        try:
            self._tell(message)
        except Dismissed:
            pass
        self._hang_up()

    def _hang_up(self) -> None:
        if self._socket is not None:
            os.close(self._socket)
            self._socket = None
            self._turn = RLock()
            self.interrupts.restore()

    def _interrupted(self, signal: int | None) -> None:
        self._waiting.append({"type": "interrupted", "signal": signal})
        try:
            if not self._writing:
                self._flush()
        except Dismissed:  # Raised from a handler, it could come anywhere. The next message tells.
            pass

    def _tell(self, message: dict[str, object]) -> None:
        with self._turn:
            self._waiting.append(message)
            self._flush()

    def _flush(self) -> None:
        if self._socket is None:
            raise Dismissed
        self._writing = True
        try:
            while count := len(self._waiting):
                text = "".join([_encode(message) + "\n" for message in self._waiting[:count]])
                del self._waiting[:count]
                rest = memoryview(text.encode(errors="replace"))
                while rest:
                    rest = rest[os.write(self._socket, rest) :]
        except OSError:
            raise Dismissed from None
        finally:
            self._writing = False

    def _ask(self, message: dict[str, Any]) -> dict[str, Any]:
        with self._turn:
            self._tell(message)
            answer: dict[str, Any] = json.loads(self._read_line())
        if "error" in answer:
            raise Dismissed
        if answer.get("stop"):
            self.interrupts.stopping = True
        return answer

    def _read_line(self) -> str:
        chunks = [self._received]
        while b"\n" not in chunks[-1]:
            try:
                chunks.append(b"" if self._socket is None else os.read(self._socket, 1 << 16))
            except OSError:
                raise Dismissed from None
            if not chunks[-1]:
                raise Dismissed
        line, _, self._received = b"".join(chunks).partition(b"\n")
        return line.decode()


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (AttributeError, OSError, ValueError):
            pass  # The script has closed or replaced it.


def _outline(part: Part) -> dict[str, object]:
    return {"name": part.name, **_retry(part)}


def _retry(part: Part) -> dict[str, object]:
    settings = get_mark(part.target, "retry")
    return {} if settings is None else {"retry": _plain(settings)}


def _end(own: TestResult | None) -> dict[str, object]:
    message: dict[str, object] = {"type": "end"}
    if own is not None:
        message["result"] = own.name
        if own.reason is not None:
            message["reason"] = str(own.reason)
        if own.traceback:
            message["traceback"] = own.traceback
        if own.data is not None:
            message["data"] = _plain(own.data if isinstance(own.data, dict) else {"data": own.data})
    return message


def _step(step: Step) -> list[dict[str, object]]:
    return [
        {"type": "begin", "kind": "step", "uid": step.uid, "at": step.started_ns},
        *(line for child in step.children if child.ended_ns for line in _step(child)),
        {**_end(step._own), "at": step.ended_ns},
    ]


def _plain(value: object, within: tuple[int, ...] = ()) -> object:
    """`value` in JSON's types. What JSON cannot hold, or nests too deep for it, becomes text."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, (int, float)) and abs(value) < 1e308:
        return value
    if len(within) < 32 and id(value) not in within:
        within = (*within, id(value))
        if isinstance(value, dict):
            return {str(key): _plain(each, within) for key, each in value.items()}
        if isinstance(value, (list, tuple, set, frozenset)):
            return [_plain(each, within) for each in value]
    return str(value)
