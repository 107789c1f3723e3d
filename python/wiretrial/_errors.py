"""Why a call gave no result. A check that does not hold is a result, not an error."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Problem(NamedTuple):
    """One thing that is wrong. `raw` is all of it, as `--json` prints it."""

    code: str
    message: str
    help: str | None
    raw: Mapping[str, Any]

    def __str__(self) -> str:
        return self.message


class WiretrialError(Exception):
    """Its text is what the command line shows."""

    exit_code = 3

    def __init__(self, text: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(text)
        self.problems = tuple(problems)


class ScenarioError(WiretrialError):
    """A scenario, an experiment or a kept result cannot be read, or is wrong."""

    exit_code = 2


class OptionError(WiretrialError, ValueError):
    """A keyword has a bad value, or does not fit what is run."""

    exit_code = 2


class CapabilityError(WiretrialError):
    """The backend that was asked for cannot run the scenario."""

    exit_code = 2

    @property
    def refusals(self) -> tuple[Problem, ...]:
        """One for each feature that it lacks."""
        return self.problems


class BackendError(WiretrialError):
    """This machine cannot do it."""


class RunError(WiretrialError):
    """A program of the scenario could not start or become ready."""

    exit_code = 4


class Cancelled(WiretrialError):
    """The run was cancelled, and has no result."""

    exit_code = 130


_CLASSES: Mapping[str, type[WiretrialError]] = {
    "input": ScenarioError,
    "option": OptionError,
    "capability": CapabilityError,
    "machine": BackendError,
    "program": RunError,
}


def error_of(failure: Mapping[str, Any]) -> WiretrialError:
    """The exception for one of the engine's `error` lines."""
    problems = [
        Problem(raw["code"], raw["message"], raw.get("help"), raw) for raw in failure["problems"]
    ]
    return _CLASSES[failure["fault"]](failure["text"], problems)
