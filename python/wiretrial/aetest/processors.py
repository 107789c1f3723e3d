"""Processors: functions that run before, after or around a section."""

from __future__ import annotations

from ._marks import get_mark, set_mark
from .results import Passed
from .signals import HasResult, ProcessorSignal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from ._items import TestItem
    from ._marks import Target

    Function = Callable[..., Any]

__all__ = ["BaseContextProcessor", "processors"]


class Processor(HasResult):
    """A processor's `processor` argument. Its result rolls up into the section's."""

    _signal = ProcessorSignal

    def __init__(self, section: TestItem) -> None:
        self.section = self.parent = section
        self.parameters = section.parameters
        self.result = Passed


class BaseContextProcessor(Processor):
    """The base of a processor with `__enter__` and `__exit__`."""

    def __enter__(self) -> object:
        return None

    def __exit__(self, exc_type: Any, exc_value: Any, exc_traceback: Any) -> bool | None:
        return None


class processors:
    """`processors(*contexts, pre=[], post=[], exception=[])`, on a section or a container."""

    def __init__(
        self,
        *context: Function,
        pre: Iterable[Function] = (),
        post: Iterable[Function] = (),
        exception: Iterable[Function] = (),
    ) -> None:
        self._stages = {
            "context": list(context),
            "pre": list(pre),
            "post": list(post),
            "exception": list(exception),
        }

    def __call__(self, section: Target) -> Target:
        added = {name: new + self.get(section, name) for name, new in self._stages.items()}
        return set_mark(section, "processors", added)

    @classmethod
    def pre(cls, *functions: Function) -> processors:
        """Run before. One that returns `False` or `(False, reason)` skips the section."""
        return cls(pre=functions)

    @classmethod
    def post(cls, *functions: Function) -> processors:
        """Run after, and may change the result."""
        return cls(post=functions)

    @classmethod
    def exception(cls, *functions: Function) -> processors:
        """Take `exc_type`, `exc_value` and `exc_traceback`. Returning `True` swallows the error."""
        return cls(exception=functions)

    @staticmethod
    def context(generator: Function) -> Function:
        """Makes a context processor of a generator, whose `yield` stands for the section."""
        from contextlib import contextmanager

        return contextmanager(generator)

    @staticmethod
    def report(function: Target) -> Target:
        """Accepted from pyATS scripts. A processor has no line of its own in the tree."""
        return function

    noreport = report

    @staticmethod
    def get(section: object, type_: str) -> list[Function]:
        """The section's own processors of one stage, such as `"pre"`."""
        return list((get_mark(section, "processors") or {}).get(type_, ()))

    @classmethod
    def add(cls, section: object, context: Iterable[Function] = (), **stages: Any) -> None:
        """Adds processors while the script runs."""
        cls(*context, **stages)(section)

    @classmethod
    def affix(cls, section: object, context: Iterable[Function] = (), **stages: Any) -> None:
        """Replaces the section's processors while the script runs."""
        cls.add(set_mark(section, "processors", None), context, **stages)
