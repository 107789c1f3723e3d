"""Keywords, and the words of the command line that they stand for. The engine judges the values."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Union

from ._errors import OptionError

# `datetime` and `decimal` are imported where a value needs them, which spares a first run.
if TYPE_CHECKING:
    from datetime import timedelta

    from ._cancel import CancelToken
    from ._spread.executors import Executor
    from .events import Event

File = str | os.PathLike[str]
Duration = Union[float, str, "timedelta"]
"""A number counts seconds; text has a unit, such as `"40ms"`."""
Share = float | str
"""A number is from 0 to 1; text is as on the command line, such as `"2%"`."""
Repetitions = int | Literal["auto"]
"""`"auto"` runs until every bound on an interval or a share is decided."""
Observer = Callable[["Event"], object]


class CommonOptions(TypedDict, total=False):
    """Those that `wiretrial run` and `wiretrial limit` both take."""

    seed: int | None
    params: Mapping[str, object] | None
    allow_outside_files: bool | None
    backend: Literal["auto", "sim", "kernel"] | None
    settle: Duration | None
    working_dir: File | None

    profile: str | None
    secrets_dir: File | None
    timeout: Duration | None
    network: str | None
    delay: Duration | None
    jitter: Duration | None
    loss: Share | None
    rate: str | None

    max_repetitions: int | None
    share: Share | None
    statistic: Literal["mean", "median"] | None
    confidence: Share | None
    jobs: int | None

    out: File | None
    data_dir: File | None
    report: File | None
    observer: Observer | None
    cancel: "CancelToken | None"


class RunOptions(CommonOptions, total=False):
    """Those of `wiretrial run`, with `_` for `-`. `None` is the same as leaving one out."""

    server: str | None
    token_file: File | None

    keep: Literal["failing", "all"] | None
    shard: str | tuple[int, int] | None
    """Such as `"2/8"` or `(2, 8)`."""
    resume: bool | None
    executor: "Executor | None"

    bin: Duration | None
    recovery_basis: Literal["send", "arrival"] | None
    recovery_baseline: int | None
    recovery_window: int | None
    recovery_fraction: Share | None
    capture: bool | str | Iterable[str] | None
    packets: bool | None

    retry: bool | File | Mapping[str, object] | None
    flaky: Literal["pass", "fail"] | None
    fail_fast: bool | None

    junit: File | None
    csv: File | None
    frames: File | None


class MatrixOptions(RunOptions, total=False):
    """With either, a run is made for every combination of values of params."""

    matrix: Mapping[str, Iterable[object]] | None
    matrix_file: File | None


def flags(options: Mapping[str, Any]) -> list[str]:
    """Each value is joined to its flag, so that none can pass for another flag."""
    words = []
    for name, value in options.items():
        if value is None:
            continue
        flag = "--param" if name == "params" else "--" + name.replace("_", "-")
        try:
            texts = _WRITERS.get(name, _single(text))(value)
        except TypeError as error:
            raise OptionError(f"`{name}` cannot be {value!r}: {error}") from None
        words += [flag if it is None else f"{flag}={it}" for it in texts]
    return words


def check_names(function: str, given: Iterable[str], known: Iterable[str]) -> None:
    """Refuses an unknown keyword as Python does where there is no `**`."""
    for name in sorted(set(given).difference(known)):
        from difflib import get_close_matches

        hint = "".join(f". Did you mean {it!r}?" for it in get_close_matches(name, known, 1))
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{hint}")


def text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, float):
        return _decimal(value)
    if isinstance(value, str | Real):
        return str(value)

    from datetime import timedelta
    from decimal import Decimal

    if isinstance(value, timedelta):
        return seconds(value.total_seconds())
    if isinstance(value, Decimal):
        return str(value)
    raise TypeError("it takes text or a number")


def seconds(value: Any) -> str:
    return _decimal(round(value, 9)) + "s" if _is_number(value) else text(value)


def percent(value: Any) -> str:
    if not _is_number(value):
        return text(value)
    if not 0 <= value <= 1:
        raise TypeError('a number must be from 0 to 1; a percentage is text, such as "2%"')
    return _decimal(round(value * 100, 10)) + "%"


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _decimal(number: Any) -> str:
    """Without an exponent."""
    from decimal import Decimal

    return f"{Decimal(repr(float(number))):f}"


_Texts = list[str | None]
"""A flag's value for each time that it is given."""


def _single(write: Callable[[Any], str]) -> Callable[[Any], _Texts]:
    return lambda value: [write(value)]


def _switch(value: object) -> _Texts:
    if not isinstance(value, bool):
        raise TypeError("it takes True or False")
    return [None] * value


def _params(values: object) -> _Texts:
    if not isinstance(values, Mapping):
        raise TypeError("it takes values by name")
    return [f"{name}={text(value)}" for name, value in values.items()]


def _matrix(lists: object) -> _Texts:
    if not isinstance(lists, Mapping) or any(isinstance(it, str) for it in lists.values()):
        raise TypeError("it takes lists of values by name")
    texts = {name: [text(value) for value in values] for name, values in lists.items()}
    if any("," in value for values in texts.values() for value in values):
        raise TypeError("a value with a comma needs `matrix_file`")
    return [f"{name}={','.join(values)}" for name, values in texts.items()]


def _ranges(ranges: object) -> _Texts:
    if not isinstance(ranges, Mapping):
        return [text(ranges)]
    ends = {name: [it] if isinstance(it, str) else it for name, it in ranges.items()}
    return [f"{name}={'..'.join(map(text, it))}" for name, it in ends.items()]


def _names(names: Any) -> _Texts:
    return [names] if isinstance(names, str) else [text(name) for name in names]


def _shard(shard: object) -> _Texts:
    return ["/".join(map(text, shard)) if isinstance(shard, tuple) else text(shard)]


def _capture(links: object) -> _Texts:
    return _names(["all"] * links if isinstance(links, bool) else links)


def _retry(settings: object) -> _Texts:
    if isinstance(settings, bool):
        return _switch(settings)
    if isinstance(settings, Mapping):
        return [json.dumps(dict(settings), default=text)]
    return [text(settings)]


_WRITERS: Mapping[str, Callable[[Any], _Texts]] = {
    **dict.fromkeys(("settle", "timeout", "delay", "jitter", "bin"), _single(seconds)),
    **dict.fromkeys(("loss", "share", "confidence", "recovery_fraction"), _single(percent)),
    **dict.fromkeys(("duplicate", "corrupt", "reorder", "reset", "stall"), _single(percent)),
    **dict.fromkeys(("allow_outside_files", "packets", "fail_fast", "events", "timers"), _switch),
    **dict.fromkeys(("udp", "resume", "force"), _switch),
    "executor": lambda _: [None],
    "shard": _shard,
    "params": _params,
    "where": _params,
    "label": _params,
    "matrix": _matrix,
    "vary": _ranges,
    "capture": _capture,
    "live": _names,
    "retry": _retry,
}
