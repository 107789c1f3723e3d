"""How a run that was made again compares with the original."""

from __future__ import annotations

from .record import Record, count, file, many, named, plain, text, values
from .run import Result


class LossDifference(Record):
    """The sequence numbers that only one of the two runs lost; at most twenty are listed."""

    id = text()
    lost_original = count()
    lost_replay = count()
    only_original = values(int)
    only_replay = values(int)
    count_only_original = count()
    count_only_replay = count()


class ProvenanceDifference(Record):
    path = text()
    recorded = text()
    other = text()


class Replay(Record):
    """Made from its JSON and the folder from which the paths in that count."""

    _shown = ("verdict", "seed", "reasons", "out_dir")
    original = file()
    out_dir = file("replay")
    seed = count()
    verdict = text("comparison.{}")
    """`reproduced`, `differs`, `not-promised` or `not-comparable`."""
    other_machine = plain(bool, "comparison.{}")
    reasons = values(str, "comparison.{}")
    provenance = many(ProvenanceDifference, "comparison.{}")
    workloads = named(LossDifference, "UDP workload", key="comparison.{}")

    @property
    def reproduced(self) -> bool:
        return self.verdict == "reproduced"

    def result(self) -> Result:
        """Of the new run."""
        return Result(self.out_dir)

    def __bool__(self) -> bool:
        return self.reproduced
