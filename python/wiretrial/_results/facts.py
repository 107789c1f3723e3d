"""What every kind of result says about how it came to be."""

from __future__ import annotations

from typing import Self

from .record import Frozen, Json, Record, count, one, plain, seconds, table, text, values


class Seed(Frozen, int):
    """The seed of a result. It is an `int`, so `seed=result.seed` repeats a run."""

    _facts: Json

    def __new__(cls, stored: Json | int) -> Self:
        facts = {"value": stored} if isinstance(stored, int) else stored
        seed = super().__new__(cls, facts["value"])
        vars(seed).update(_facts=facts)
        return seed

    @property
    def value(self) -> int:
        return int(self)

    @property
    def drawn(self) -> bool | None:
        """Nobody gave one. An experiment's report does not say."""
        return self._facts.get("drawn")

    @property
    def used(self) -> bool | None:
        """Something was drawn from it. An experiment's report does not say."""
        return self._facts.get("used")

    @property
    def loss_reproducible(self) -> bool:
        """It is promised to lose the same packets again."""
        return bool(self._facts.get("loss_reproducible"))

    @property
    def not_reproducible_because(self) -> tuple[str, ...]:
        return tuple(self._facts.get("not_reproducible_because", ()))


class Failure(Record):
    """What failed a run or a step, apart from its checks."""

    _shown = ("code", "message")
    code = text()
    message = text()
    help = text().or_none()
    detail = text().or_none()
    """What the system or a library said."""
    node = text().or_none()
    path = text().or_none()
    file = text().or_none()
    line = count().or_none()
    column = count().or_none()
    params = table(str, "param")
    quoted = values(str)
    """The last lines of a program's standard error."""

    def __str__(self) -> str:
        return self.message


class Provenance(Record):
    wiretrial = text()
    started_at = text()
    backend = text()
    platform = text()
    cpus = count()


class Reproducibility(Record):
    kind = text("class")
    """`exact` or `statistical`."""
    because = values(str)

    @property
    def exact(self) -> bool:
        return self.kind == "exact"


class Timing(Record):
    duration = seconds()
    settle = seconds()
    settle_fixed = plain(bool)
    interrupted = seconds().or_none()
    ended_early = seconds().or_none()


class Lateness(Record):
    p50 = seconds("{}")
    p99 = seconds("{}")
    max = seconds("{}")


class Lab(Record):
    """How well the lab kept up with a run in real time."""

    valid = plain(bool)
    cause = text().or_none()
    dropped = count()
    lateness = one(Lateness, "{}_ns").or_none()
    earlier_tries = values(str)
    tcp_buffer_bytes = count()
