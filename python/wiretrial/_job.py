"""A command that makes results: `run`, `merge` or `replay`."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ._cancel import CancelToken
from ._engine import Command, Line
from ._errors import Cancelled, OptionError
from ._options import File, flags


class Job:
    """Starts `wiretrial NAME FLAGS LAST_WORDS`. `finish` must follow."""

    def __init__(
        self,
        name: str,
        last_words: Sequence[str],
        options: Mapping[str, Any],
        *,
        is_watched: bool = False,
        working_dir: File | None = None,
        **fields: object,
    ) -> None:
        options = dict(options)
        self._observer = options.pop("observer", None)
        self._token = options.pop("cancel", None) or CancelToken()
        if not (self._observer is None or callable(self._observer)):
            raise OptionError(f"`observer` takes a function, not {self._observer!r}")
        if not isinstance(self._token, CancelToken):
            raise OptionError(f"`cancel` takes a CancelToken, not {self._token!r}")
        if self._token.cancelled:
            raise Cancelled("the run was cancelled before it began")
        if options.get("resume") is True and not _has_place(options):
            raise OptionError("`resume` needs the `out` or the `data_dir` of the earlier call")
        self._is_cancelled = False
        self._carrying = _carrier(options.get("executor"))
        words = [name, *flags({**options, "events": is_watched or self._observer is not None})]
        self._keeps_first = options.get("flaky") == "fail"
        self._temporary = None if _has_place(options) else temporary_folder()
        words += flags({"out": self._temporary})
        try:
            self.command = Command([*words, *last_words], working_dir=working_dir, **fields)
        except BaseException:
            self._discard()
            raise

    def cancel(self) -> None:
        if self.command.exit_code is None:
            self._is_cancelled = True
            self.command.stop()

    def finish(self, watch: Callable[[Line], None] = lambda line: None) -> list[Line]:
        """A line for each result. However this ends, the command has ended.

        Of several attempts it is the last or, if being flaky is a failure, the first.
        """
        results: dict[object, Line] = {}
        try:
            with self._carrying(self.command), self.command, self._token._calling(self.cancel):
                for line in self.command.lines():
                    watch(line)
                    if "event" in line:
                        self._tell(line)
                    elif line.get("type") == "kept" or "comparison" in line:
                        keep = results.setdefault if self._keeps_first else results.__setitem__
                        keep(line.get("entry"), line)
            if self._is_cancelled or self._token.cancelled:
                raise Cancelled("the run was cancelled")
        except BaseException as error:
            left = [line["path"] for line in results.values() if line.get("path")]
            if left and error is self.command.error:
                error.add_note(f"what the run left is in {left[-1]}")
            else:
                self._discard()
            raise
        return list(results.values())

    def _discard(self) -> None:
        if self._temporary:
            import shutil

            shutil.rmtree(self._temporary, ignore_errors=True)

    def _tell(self, line: Line) -> None:
        from .events import from_json

        if self._observer is not None and (event := from_json(line)):
            self._observer(event)


def temporary_folder() -> str:
    import tempfile

    return tempfile.mkdtemp(prefix="wiretrial-")


def _carrier(executor: object) -> Callable[[Command], AbstractContextManager[object]]:
    if executor is None:
        return nullcontext

    from ._spread.courier import carrying
    from ._spread.executors import workers_of

    workers = workers_of(executor)
    return lambda command: carrying(workers, command.request)


def _has_place(options: Mapping[str, Any]) -> bool:
    places = options.get("out"), options.get("data_dir"), os.environ.get("WIRETRIAL_DATA_DIR")
    return any(place is not None for place in places)
