"""A scenario that the engine has loaded and found right."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ._engine import Line, ask
from ._options import flags

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._builder import Builder

Params = Mapping[str, object]


@dataclass(frozen=True, repr=False, eq=False)
class Scenario:
    """Made by `load`, `from_yaml` or `builder`, each of which raises `ScenarioError` if need be."""

    source: str
    """Its text as it was loaded. A later change of its file does not reach it."""
    source_name: str
    """What messages call it."""
    _base_dir: str
    _allow_outside_files: bool
    _given_params: tuple[str, ...]
    """As flags. Of two for one param the later counts."""
    _given_seed: int | None = None
    _facts: Line = field(default_factory=dict)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        allow_outside_files: bool = False,
        params: Params | None = None,
    ) -> Scenario:
        """Reads a YAML or JSON file."""
        name = os.fspath(path)
        folder = os.path.dirname(os.path.abspath(name))
        unread = cls("", name, folder, allow_outside_files, _param_flags(params))
        facts = ask(["engine", "scenario", *unread._words()])[-1]
        content = Path(name).read_bytes()
        return replace(unread, source=content.decode(json.detect_encoding(content)), _facts=facts)

    @classmethod
    def from_yaml(
        cls,
        text: str,
        *,
        name: str = "<string>",
        base_dir: str | os.PathLike[str] | None = None,
        allow_outside_files: bool = False,
        params: Params | None = None,
    ) -> Scenario:
        """Paths in `text` start from `base_dir`, by default the current folder."""
        folder = os.path.abspath(base_dir or os.curdir)
        return cls(text, name, folder, allow_outside_files, _param_flags(params))._checked()

    @staticmethod
    def builder(
        name: str,
        *,
        duration: str,
        seed: int | None = None,
        backend: str | None = None,
        allow_limited: Iterable[str] = (),
    ) -> Builder:
        from ._builder import Builder

        return Builder(
            name, duration=duration, seed=seed, backend=backend, allow_limited=allow_limited
        )

    @property
    def name(self) -> str:
        return str(self._facts["name"])

    @property
    def seed(self) -> int | None:
        """`None` if each run draws its own."""
        seed: int | None = self._facts["seed"]
        return seed

    @property
    def hash(self) -> str:
        return str(self._facts["hash"])

    @property
    def params(self) -> Mapping[str, str]:
        """The value of every param."""
        return MappingProxyType(self._facts["params"])

    @cached_property
    def data(self) -> dict[str, Any]:
        """A copy of its long form."""
        return dict(json.loads(self.to_json()))

    @property
    def expect_repetitions(self) -> int | None:
        repetitions: int | None = self._facts["repetitions"]
        return repetitions

    def needs(self) -> tuple[str, ...]:
        """The ids of the features that a backend must have to run it."""
        return tuple(self._facts["features"])

    def to_json(self) -> str:
        """Its long form, which needs no other file."""
        return str(self._facts["canonical"])

    def with_seed(self, seed: int) -> Scenario:
        return replace(self, _given_seed=seed)._checked()

    def with_params(self, **values: object) -> Scenario:
        """Params that are not named keep the values that they have now."""
        return replace(self, _given_params=self._given_params + _param_flags(values))._checked()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scenario) and self.hash == other.hash

    def __hash__(self) -> int:
        return hash(self.hash)

    def __repr__(self) -> str:
        return f"Scenario(name={self.name!r}, seed={self.seed}, params={dict(self.params)})"

    def _words(
        self,
        *,
        seed: int | None = None,
        params: Params | None = None,
        allow_outside_files: bool | None = None,
    ) -> list[str]:
        """The last words of a command about it. What is given wins over its own."""
        if allow_outside_files is None:
            allow_outside_files = self._allow_outside_files
        seed = self._given_seed if seed is None else seed
        options = {"seed": seed, "params": params, "allow_outside_files": allow_outside_files}
        return [*self._given_params, *flags(options), "--", self.source_name]

    @property
    def _has_given_seed(self) -> bool:
        return self._given_seed is not None

    @property
    def _unsaved(self) -> Mapping[str, str]:
        """The field `unsaved` of such a command."""
        return {"text": self.source, "base_dir": self._base_dir}

    def _checked(self) -> Scenario:
        facts = ask(["engine", "scenario", *self._words()], unsaved=self._unsaved)[-1]
        return replace(self, _facts=facts)


def _param_flags(params: Params | None) -> tuple[str, ...]:
    return tuple(flags({"params": params}))
