"""A link of a run that is going on."""

from collections.abc import Callable
from typing import Any, Unpack

from ._engine import Command, Line
from ._errors import OptionError, ScenarioError, WiretrialError
from ._results.network import Step
from ._values import Changes, Side, sides_of


class ChangeError(ScenarioError, OptionError):
    """A change would not be valid in a file. The link stays as it was."""


class LiveLink:
    """Each change returns once it has been applied, and enters the result's `scenario.json`."""

    def __init__(self, command: Command, id: str) -> None:
        self._command = command
        self.id = id

    def __repr__(self) -> str:
        return f"<LiveLink {self.id}>"

    def set(
        self,
        *,
        both: Side | None = None,
        forward: Side | None = None,
        reverse: Side | None = None,
        **changes: Unpack[Changes],
    ) -> tuple[Step, ...]:
        """Gives a step for each direction. A bare keyword changes both, and `None` removes."""
        return self._change(set=sides_of(changes, both, forward, reverse))

    def down(self) -> Step:
        """Discards the frames on the link, and makes routes fail over."""
        [step] = self._change(down=True)
        return step

    def up(self) -> Step:
        [step] = self._change(up=True)
        return step

    def _change(self, **action: object) -> tuple[Step, ...]:
        return steps_of(self._command.request, {"link": self.id, **action})


def steps_of(ask: Callable[[Line], Any], request: Line) -> tuple[Step, ...]:
    try:
        return tuple(Step(step) for step in ask(request))
    except (OptionError, ScenarioError) as error:
        kind = WiretrialError if error.problems[0].code == "live.late" else ChangeError
        raise kind(str(error), error.problems) from None
