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

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._builder import Builder

Params = Mapping[str, str | int | float | bool]


@dataclass(frozen=True, repr=False)
class Scenario:
    """Made by `load`, `from_yaml` or `builder`, each of which raises `ScenarioError` if need be."""

    source: str
    """Its text as it was loaded. A later change of its file does not reach it."""
    source_name: str
    """What messages call it."""
    _base_dir: str
    _allow_outside_files: bool
    _given_params: tuple[tuple[str, str], ...]
    _given_seed: int | None = None
    _facts: Line = field(default_factory=dict, compare=False)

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
        unread = cls("", name, folder, allow_outside_files, _as_text(params))
        facts = ask(["engine", "scenario", *unread._words()])[-1]
        return replace(unread, source=Path(name).read_text("utf-8-sig"), _facts=facts)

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
        return cls(text, name, folder, allow_outside_files, _as_text(params))._checked()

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

    def with_params(self, **values: str | int | float | bool) -> Scenario:
        """Params that are not named keep the values that they have now."""
        return replace(self, _given_params=self._params_with(values))._checked()

    def __repr__(self) -> str:
        return f"Scenario(name={self.name!r}, seed={self.seed}, params={dict(self.params)})"

    def _words(self, *, params: Params | None = None, seed: int | None = None) -> list[str]:
        """The last words of a command about it. The arguments win over its own values."""
        seed = self._given_seed if seed is None else seed
        return [
            *(f"--param={name}={value}" for name, value in self._params_with(params)),
            *([] if seed is None else [f"--seed={seed}"]),
            *(["--allow-outside-files"] if self._allow_outside_files else []),
            "--",
            self.source_name,
        ]

    @property
    def _unsaved(self) -> Mapping[str, str]:
        """The field `unsaved` of such a command."""
        return {"text": self.source, "base_dir": self._base_dir}

    def _params_with(self, more: Params | None) -> tuple[tuple[str, str], ...]:
        return tuple(dict(self._given_params + _as_text(more)).items())

    def _checked(self) -> Scenario:
        facts = ask(["engine", "scenario", *self._words()], unsaved=self._unsaved)[-1]
        return replace(self, _facts=facts)


def _as_text(params: Params | None) -> tuple[tuple[str, str], ...]:
    return tuple(
        (name, json.dumps(value) if isinstance(value, bool) else str(value))
        for name, value in (params or {}).items()
    )
