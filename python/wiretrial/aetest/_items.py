"""What a script sees of itself: the script, its containers and their sections."""

from __future__ import annotations

from collections import ChainMap

from .results import Passed
from .signals import HasResult
from .steps import Steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from types import ModuleType
    from typing import Any


class TestItem(HasResult):
    """Has a `uid`, a `result` so far, and `parameters` that fall back on its `parent`'s."""

    __test__ = False

    uid: str
    description: str
    parameters: Any

    def __init__(
        self,
        uid: str | None = None,
        parent: TestItem | None = None,
        parameters: Mapping[str, object] | None = None,
    ) -> None:
        self.uid = type(self).__name__ if uid is None else uid
        self.parent: Any = parent
        self.result = Passed
        own = {**getattr(self, "parameters", {}), **(parameters or {})}
        self.parameters = ChainMap(own) if parent is None else parent.parameters.new_child(own)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.uid}>"


class TestScript(TestItem):
    """The `testscript` argument, and the `parent` of every container."""

    def __init__(self, module: ModuleType, parameters: Mapping[str, object]) -> None:
        super().__init__(module.__name__, None, parameters)
        self.module = module
        self.name = self.uid
        self.description = module.__doc__ or ""


class TestContainer(TestItem):
    """A class whose methods are sections."""

    groups: Sequence[str] = ()

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        for name, default in (("name", self.uid), ("description", type(self).__doc__ or "")):
            if not hasattr(self, name):
                setattr(self, name, default)


class CommonSetup(TestContainer):
    """Runs first. If it goes wrong, every Testcase is blocked."""


class Testcase(TestContainer):
    """At most one setup, any number of tests, at most one cleanup."""

    must_pass = False


class CommonCleanup(TestContainer):
    """Runs last, whatever went wrong before."""


class Section(TestItem):
    """The `section` argument: one attempt at one method."""

    def __init__(
        self,
        function: Callable[..., object],
        uid: str,
        parent: TestContainer,
        parameters: Mapping[str, object],
        steps: Steps,
    ) -> None:
        super().__init__(uid, parent, parameters)
        self.function = function
        self.name = uid
        self.description = function.__doc__ or ""
        self.steps = steps
