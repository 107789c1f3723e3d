"""Finds a script's containers and sections, in the order they run."""

from __future__ import annotations

from ._items import CommonCleanup, CommonSetup, Testcase, TestContainer
from ._marks import get_mark
from .parameters import Parametrized

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import ModuleType
    from typing import Any

_CONTAINERS = {"common_setup": CommonSetup, "testcase": Testcase, "common_cleanup": CommonCleanup}


class StructureError(Exception):
    """The script breaks a rule of structure."""


class Part:
    """A container or a section: its kind, its name in the script, and the class or function."""

    def __init__(self, kind: str, name: str, target: Any) -> None:
        self.kind = kind
        self.name = name
        self.target = target
        self.sections: list[Part] = []
        if get_mark(target, "loop") is not None and kind not in ("testcase", "test", "subsection"):
            raise StructureError(f"{name} cannot loop: only Testcases, tests and subsections can")
        if get_mark(target, "retry") is not None and kind in ("common_setup", "common_cleanup"):
            raise StructureError(f"{name} cannot be retried: put @aetest.retry on its subsections")

    @property
    def label(self) -> str:
        if self.kind == "testcase":
            uid = getattr(self.target, "uid", None)
            is_looped = get_mark(self.target, "loop") is not None
            return self.name if uid is None or is_looped else str(uid)
        return self.kind if self.kind in _CONTAINERS else self.name

    @property
    def groups(self) -> list[str]:
        groups = getattr(self.target, "groups", None) or ()
        return [groups] if isinstance(groups, str) else [str(group) for group in groups]


def discover(module: ModuleType, datafile: Mapping[str, Any]) -> list[Part]:
    """The containers that `module` itself defines, with the datafile applied to them."""
    classes = {
        value: name
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, TestContainer)
        if value.__module__ == module.__name__ and not name.startswith("_")
    }
    containers = []
    for kind, base in _CONTAINERS.items():
        found = [Part(kind, each.__name__, each) for each in classes if issubclass(each, base)]
        if kind != "testcase":
            _at_most_one(found, f"a script has at most one {base.__name__}")
        containers += found
    for container in containers:
        container.sections = _sections(container)
    _apply(datafile, containers)
    return containers


def script_parameters(module: ModuleType) -> dict[str, object]:
    """The module's `parameters`, and its parametrized functions."""
    functions = {k: v for k, v in vars(module).items() if isinstance(v, Parametrized)}
    declared = getattr(module, "parameters", {})
    return {**(declared if hasattr(declared, "keys") else {}), **functions}


def _sections(container: Part) -> list[Part]:
    members: dict[str, object] = dict.fromkeys(_names(container.target))
    for ancestor in reversed(container.target.__mro__):
        members.update(vars(ancestor))
    kinds = ("setup", "test", "cleanup") if container.kind == "testcase" else ("subsection",)
    found: dict[str, list[Part]] = {kind: [] for kind in kinds}
    for name, member in members.items():
        kind = get_mark(member, "kind")
        if not isinstance(kind, str) or name.startswith("_"):
            continue
        if kind not in found:
            allowed = ", ".join(f"@aetest.{kind}" for kind in kinds)
            raise StructureError(
                f"{container.name}.{name} is an @aetest.{kind}, but its class takes only {allowed}"
            )
        found[kind].append(Part(kind, name, member))
    for kind in ("setup", "cleanup"):
        _at_most_one(found.get(kind, []), f"{container.name} may have only one {kind}")
    return [section for sections in found.values() for section in sections]


def _names(owner: type) -> list[str]:
    """Those of the bases, from left to right, and then the class's own."""
    return [*(name for base in owner.__bases__ for name in _names(base)), *vars(owner)]


def _at_most_one(parts: list[Part], rule: str) -> None:
    if len(parts) > 1:
        raise StructureError(f"{rule}, but there are {' and '.join(part.name for part in parts)}")


def _apply(datafile: Mapping[str, Any], containers: list[Part]) -> None:
    testcases = {part.name: part for part in containers if part.kind == "testcase"}
    for name, entry in datafile["testcases"].items():
        if name not in testcases:
            raise StructureError(f"the datafile has testcases.{name}, but there is no such class")
        _set_attributes(testcases[name].target, entry or {})
    for part in containers:
        if part.kind != "testcase":
            _set_attributes(part.target, datafile[part.kind])


def _set_attributes(container: type, entry: Mapping[str, Any]) -> None:
    for key, value in entry.items():
        if key == "parameters":
            value = {**getattr(container, key, {}), **(value or {})}
        setattr(container, key, value)
