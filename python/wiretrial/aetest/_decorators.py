"""The decorators that make a method a section, skip it and retry it."""

from __future__ import annotations

from ._marks import get_mark, set_mark
from .loop import loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, overload

    from ._marks import Target


class _Section:
    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __call__(self, method: Target) -> Target:
        return set_mark(method, "kind", self._kind)


class _LoopableSection(_Section):
    def loop(self, **values: Any) -> Callable[[Target], Target]:
        """This decorator and `aetest.loop` in one."""
        return lambda method: loop(**values)(self(method))


setup = _Section("setup")
cleanup = _Section("cleanup")
test = _LoopableSection("test")
subsection = _LoopableSection("subsection")


class skip:
    """Skips a section or a container."""

    def __init__(self, reason: str) -> None:
        if callable(reason):
            raise TypeError('aetest.skip needs a reason: @aetest.skip("why")')
        self._reason: str | None = str(reason)

    def __call__(self, section: Target) -> Target:
        return section if self._reason is None else set_mark(section, "skip", self._reason)

    @classmethod
    def affix(cls, section: object, *arguments: Any, **named: Any) -> None:
        """Applies the decorator while the script runs, to a section that is still to come."""
        cls(*arguments, **named)(section)


class skipIf(skip):
    """Skips if `condition` is true."""

    def __init__(self, condition: object, reason: str) -> None:
        self._reason = str(reason) if condition else None


class skipUnless(skipIf):
    """Skips unless `condition` is true."""

    def __init__(self, condition: object, reason: str) -> None:
        super().__init__(not condition, reason)


if TYPE_CHECKING:

    @overload
    def retry(
        retries: int = ..., retry_wait: float = ..., section_results: Sequence[object] = ...
    ) -> Callable[[Target], Target]: ...
    @overload
    def retry(section: Callable[..., object], /) -> Any: ...


def retry(*positional: Any, **settings: object) -> Any:
    """`retry(retries=3, retry_wait=10, section_results=["failed"])`, also bare or positional.

    `retries` counts the attempts after the first, and `retry_wait` is in seconds.
    """
    if len(positional) == 1 and (callable(positional[0]) or get_mark(positional[0], "kind")):
        return set_mark(positional[0], "retry", settings)
    names = ("retries", "retry_wait", "section_results")
    if len(positional) > len(names):
        raise TypeError(f"aetest.retry takes only {', '.join(names)}")
    given = dict(**dict(zip(names, positional, strict=False)), **settings)
    return lambda section: set_mark(section, "retry", given)
