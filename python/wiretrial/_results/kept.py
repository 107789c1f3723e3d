"""What the engine says of a result that is kept on disk."""

from functools import cached_property
from pathlib import Path

from .._engine import ask
from .record import Json


class Kept:
    """`repeat` is the command that made it, without the seed."""

    def __init__(self, path: Path, repeat: str | None = None) -> None:
        self.path = path
        self.repeat = repeat

    @cached_property
    def description(self) -> Json:
        """Its `text` for a terminal, that of its `verdict`, and its JUnit `properties`."""
        repeat = [f"--repeat={self.repeat}"] if self.repeat else []
        return ask(["engine", "describe", str(self.path), *repeat])[-1]

    def explain(self, part: str = "text") -> str:
        return str(self.description[part]).strip("\n")

    def report(self, format: str, *flags: str) -> str:
        return str(ask(["report", str(self.path), f"--format={format}", *flags])[-1]["text"])
