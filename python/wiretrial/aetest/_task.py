"""Loads one script and runs it as a task."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from ._discover import StructureError, discover, script_parameters
from ._execute import Execution
from ._items import TestScript
from ._wire import Dismissed, Engine
from .results import Errored, TestResult
from .signals import describe, format_traceback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_OPTIONS = ("task_id", "datafile", "uids", "groups", "max_failures")


class Task:
    """`values` are options and script parameters. They win over those given to `aetest.main`."""

    # The task whose file is being executed, and which `aetest.main` therefore starts.
    loading: Task | None = None

    def __init__(self, engine: Engine, path: str, values: Mapping[str, object]) -> None:
        self._engine = engine
        self._path = path
        self._values = values
        self._name = "__main__"
        self._result: TestResult | None = None

    def load_and_run(self, name: str) -> TestResult:
        """Executes the file as the module `name`, and runs it unless it calls `aetest.main`."""
        outer, Task.loading, self._name = Task.loading, self, name
        try:
            module = self._engine.interrupts.exposed(lambda: load(self._path, name))
        except (Dismissed, KeyboardInterrupt):
            raise
        except BaseException as error:
            if self._engine.is_in_fork:
                raise
            if self._result is None:
                return report_broken(self._engine, self._path, error)
            # Scripts commonly exit with the result they got, which is already reported.
            if not isinstance(error, SystemExit) or (error.code and self._result):
                raise
            return self._result
        finally:
            Task.loading = outer
        return self.run(module, {}) if self._result is None else self._result

    def run_loading(self, defaults: Mapping[str, object]) -> TestResult:
        """Runs the module that is being executed."""
        return self.run(sys.modules[self._name], defaults)

    def run(self, module: ModuleType, defaults: Mapping[str, object]) -> TestResult:
        if self._result is not None:
            raise RuntimeError("aetest.main() was called twice; a job runs several tasks")
        values = {**defaults, **self._values}
        self._result = self._engine.interrupts.shielded(lambda: self._run(module, values))
        return self._result

    def _run(self, module: ModuleType, values: dict[str, object]) -> TestResult:
        given = {name: values.pop(name, None) for name in _OPTIONS}
        options = {name: value for name, value in given.items() if value is not None}
        opened = self._engine.open(self._path, options)
        datafile = opened["datafile"]
        try:
            containers = discover(module, datafile)
            outline = self._engine.outline(containers)
            own = script_parameters(module)
        except Exception as error:
            return report_broken(self._engine, self._path, error)
        script = TestScript(module, own | datafile["parameters"] | values | opened["parameters"])
        self._engine.start(outline)
        _show_logging()
        Execution(self._engine, script, opened["selects"]).run(containers)
        return self._engine.close()


def load(path: str, name: str) -> ModuleType:
    """Executes a file as the module `name`, able to import the files beside it."""
    path = os.path.abspath(path)
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    exec(code, vars(module))
    return module


def module_name(path: str) -> str:
    """The file's own name, unless that would replace a module in use."""
    name = os.path.splitext(os.path.basename(path))[0]
    while name in sys.modules or name in sys.stdlib_module_names:
        name += "_"
    return name


def report_broken(engine: Engine, path: str, error: BaseException) -> TestResult:
    if isinstance(error, StructureError):
        engine.broken(path, str(error))
    else:
        engine.broken(path, describe(error), format_traceback(error))
    return Errored


def _show_logging() -> None:
    """Scripts log at INFO and expect to see it. A script's own configuration stands."""
    if logging := sys.modules.get("logging"):
        logging.basicConfig(level=logging.INFO, format="%(levelname)s %(name)s: %(message)s")
