"""Answers pyATS's imports with our modules. The rest of an installed `pyats` is left alone."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

_OURS = {
    "aetest": "aetest",
    "aetest.loop": "aetest.loop",
    "aetest.parameters": "aetest.parameters",
    "aetest.processors": "aetest.processors",
    "aetest.processors.bases": "aetest.processors",
    "aetest.signals": "aetest.signals",
    "aetest.steps": "aetest.steps",
    "aetest.steps.implementation": "aetest.steps",
    "aetest.base": "aetest._items",
    "aetest.commons": "aetest._items",
    "aetest.script": "aetest._items",
    "aetest.testcase": "aetest._items",
    "easypy": "easypy",
    "results": "aetest.results",
    "results.result": "aetest.results",
}


class _Finder:
    """Makes `pyats`, with the installed one's folders if there is one."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "pyats":
            return None
        spec = ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        if installed := PathFinder.find_spec(name):
            spec.submodule_search_locations = list(installed.submodule_search_locations or ())
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, pyats: ModuleType) -> None:
        for theirs, ours in _OURS.items():
            module = sys.modules[f"pyats.{theirs}"] = import_module(f"wiretrial.{ours}")
            if "." not in theirs:
                setattr(pyats, theirs, module)


def install() -> None:
    finder = _Finder()
    if "pyats" in sys.modules:
        finder.exec_module(sys.modules["pyats"])
    else:
        sys.meta_path.insert(0, finder)
