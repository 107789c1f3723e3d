"""Steps: the numbered parts of a section."""

from __future__ import annotations

from collections import namedtuple
from time import time_ns

from .results import Passed, TestResult
from .signals import HasResult, Signal, StepSignal, TerminateStepSignal, result_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

__all__ = ["Step", "Steps"]

StepDetail = namedtuple("StepDetail", ["index", "name", "result"])


class Steps:
    """A section's `steps` argument. One made by hand works alike, and is not reported."""

    def __init__(self, on_end: Callable[[Step], None] | None = None) -> None:
        self.children: list[Step] = []
        self.index = ""
        self._on_end = on_end
        self._own = Passed

    def start(self, name: object, continue_: bool = False, description: str = "") -> Step:
        """A step, for `with`. With `continue_`, its failure ends nothing but itself."""
        step = Step(self, str(name), continue_, description)
        self.children.append(step)
        return step

    @property
    def result(self) -> TestResult:
        """The worst so far."""
        return sum((step.result for step in self.children), self._own)

    @property
    def steps(self) -> list[Step]:
        """Every step below, in order."""
        return [step for child in self.children for step in (child, *child.steps)]

    @property
    def details(self) -> list[StepDetail]:
        """The index, name and result of every step below."""
        return [StepDetail(step.index, step.name, step.result) for step in self.steps]


class Step(Steps, HasResult):
    """One step, which can `start` steps of its own."""

    _signal = StepSignal

    def __init__(self, parent: Steps, name: str, continue_: bool, description: str) -> None:
        super().__init__()
        self.parent = parent
        self.name = name
        self.continue_ = continue_
        self.description = description
        self.index = f"{parent.index}.{len(parent.children) + 1}".lstrip(".")
        self.started_ns = time_ns()
        self.ended_ns: int | None = None

    @property
    def uid(self) -> str:
        """Its label in the tree."""
        return f"STEP {self.index}: {self.name}"

    def __repr__(self) -> str:
        return self.uid

    def __enter__(self) -> Step:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self.ended_ns = time_ns()
        if error is not None and not isinstance(error, GeneratorExit):
            self._own = result_of(error)
        if self.parent._on_end:
            self.parent._on_end(self)
        if not isinstance(error, (StepSignal, TerminateStepSignal, AssertionError)):
            return False
        goto = error.goto if isinstance(error, Signal) else ()
        if goto or (self._own.stops and not self.continue_):
            raise TerminateStepSignal(self._own.clone(self._own.reason), goto) from None
        return True
