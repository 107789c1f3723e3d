"""Loops: one section or Testcase for each turn."""

from __future__ import annotations

from collections import namedtuple
from itertools import tee, zip_longest

from ._marks import get_mark, set_mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from ._marks import Target

__all__ = ["DefaultLooper", "Iteration", "loop"]

Iteration = namedtuple("Iteration", ["uid", "parameters"])

_ENDED = object()


class DefaultLooper:
    """Takes one value from each source a turn, and only when that turn comes."""

    def __init__(
        self,
        loopee: Any,
        uids: Any = None,
        args: Iterable[str] = (),
        argvs: Any = None,
        filler: object = None,
        **values: Any,
    ) -> None:
        if bool(args) != (argvs is not None):
            raise TypeError("aetest.loop takes args and argvs together")
        self.loopee = loopee
        self._args = tuple(args)
        self._filler = filler
        self._names = tuple(values)
        self._has_uids = uids is not None
        self._sources = [() if each is None else each for each in (uids, argvs)]
        self._sources += values.values()

    @property
    def is_fixed(self) -> bool:
        """Whether its turns can be listed without running any of the script."""
        return all(isinstance(each, (list, tuple, range, str, dict, set)) for each in self._sources)

    def __iter__(self) -> Iterator[Iteration]:
        return self.turns(self.loopee.__name__)

    def turns(self, label: str) -> Iterator[Iteration]:
        """The turns of something labelled `label`."""
        uids, *sources = map(self._values, range(len(self._sources)))
        rows = zip_longest(*sources, fillvalue=_ENDED)
        if not self._has_uids:
            for row in rows:
                values = self._parameters(*row)
                pairs = ",".join(f"{name}={_show(values[name])}" for name in sorted(values))
                yield Iteration(f"{label}[{pairs}]", values)
        for uid in uids:
            yield Iteration(uid, self._parameters(*next(rows, [_ENDED] * len(sources))))

    def _values(self, index: int) -> Iterator[Any]:
        source = self._sources[index]
        if callable(source) and not hasattr(source, "__iter__"):
            source = source()
        elif hasattr(source, "__next__"):
            # A retried Testcase must see the same turns, not a spent iterator.
            self._sources[index], source = tee(source)
        return iter(source)

    def _parameters(self, argv: Any, *row: object) -> dict[str, object]:
        values = dict.fromkeys(self._args + self._names, self._filler)
        if argv is not _ENDED:
            values.update(zip(self._args, argv, strict=False))
        values.update(pair for pair in zip(self._names, row, strict=True) if pair[1] is not _ENDED)
        return values


def _show(value: object) -> str:
    name = getattr(value, "__name__", None) if callable(value) else None
    text = f"{name}()" if name else str(value)
    return "".join("_" if letter.isspace() else letter for letter in text)


class loop:
    """`loop(a=[…], b=[…])`, or with `args=` and `argvs=`; also `uids=`, `filler=`, `generator=`."""

    def __init__(self, generator: Callable[..., object] = DefaultLooper, **values: Any) -> None:
        self._generator = generator
        self._values = values

    def __call__(self, target: Target) -> Target:
        return set_mark(target, "loop", self._generator(loopee=target, **self._values))

    @classmethod
    def mark(cls, target: object, /, **values: Any) -> None:
        """Applies the decorator while the script runs, to a section that is still to come."""
        cls(**values)(target)


def turns_of(target: object, label: str) -> Iterator[Iteration]:
    """A single turn, unless `target` loops."""
    looper = get_mark(target, "loop")
    if looper is None:
        yield Iteration(label, {})
    elif type(looper) is DefaultLooper:
        yield from looper.turns(label)
    else:
        for uid, parameters in looper:
            yield Iteration(uid, dict(parameters))


def known_labels(target: object, label: str) -> list[str]:
    """The labels of the turns, as far as they are known before the script runs."""
    looper = get_mark(target, "loop")
    if type(looper) is DefaultLooper and looper.is_fixed:
        return [str(turn.uid) for turn in looper.turns(label)]
    return [label]
