"""Whether this machine can run the `kernel` backend."""

from dataclasses import dataclass, field
from typing import Literal

from ._engine import ask
from ._options import flags


@dataclass(frozen=True)
class DoctorCheck:
    section: str
    id: str
    status: Literal["ok", "info", "warn", "fail"]
    title: str
    detail: str
    fix: str | None = None


@dataclass(frozen=True)
class DoctorReport:
    ok: bool
    checks: tuple[DoctorCheck, ...] = field(repr=False)
    _text: str = field(repr=False)

    @property
    def problems(self) -> tuple[DoctorCheck, ...]:
        """The checks that failed."""
        return tuple(check for check in self.checks if check.status == "fail")

    def explain(self) -> str:
        """A line for each check, with a fix where one is needed."""
        return self._text

    def __bool__(self) -> bool:
        return self.ok


def doctor(*, timers: bool = False) -> DoctorReport:
    """With `timers` it also measures how punctual this machine is, which takes about 2 seconds."""
    [line] = ask(["doctor", *flags({"timers": timers})])
    checks = tuple(DoctorCheck(**check) for check in line["checks"])
    return DoctorReport(line["ok"], checks, line["text"])
