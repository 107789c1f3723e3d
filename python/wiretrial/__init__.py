"""Puts networked software on trial.

Names are imported when they are first used, so that a script or a test suite pays only for those.
"""

TYPE_CHECKING = False  # Importing `typing` would cost more than all the rest.
if TYPE_CHECKING:
    from ._builder import Builder as Builder
    from ._errors import BackendError as BackendError
    from ._errors import Cancelled as Cancelled
    from ._errors import CapabilityError as CapabilityError
    from ._errors import OptionError as OptionError
    from ._errors import Problem as Problem
    from ._errors import RunError as RunError
    from ._errors import ScenarioError as ScenarioError
    from ._errors import WiretrialError as WiretrialError
    from ._results import BaseResult as BaseResult
    from ._results import ExperimentResult as ExperimentResult
    from ._results import Metric as Metric
    from ._results import Replay as Replay
    from ._results import Result as Result
    from ._results import RunSet as RunSet
    from ._results import Table as Table
    from ._results import Verdict as Verdict
    from ._scenario import Scenario as Scenario
    from ._values import Impairments as Impairments
    from ._values import Jitter as Jitter
    from ._values import Loss as Loss
    from ._values import Reorder as Reorder

_MODULES = {
    "BackendError": "_errors",
    "BaseResult": "_results",
    "Builder": "_builder",
    "Cancelled": "_errors",
    "CapabilityError": "_errors",
    "ExperimentResult": "_results",
    "Impairments": "_values",
    "Jitter": "_values",
    "Loss": "_values",
    "Metric": "_results",
    "OptionError": "_errors",
    "Problem": "_errors",
    "Reorder": "_values",
    "Replay": "_results",
    "Result": "_results",
    "RunError": "_errors",
    "RunSet": "_results",
    "Scenario": "_scenario",
    "ScenarioError": "_errors",
    "Table": "_results",
    "Verdict": "_results",
    "WiretrialError": "_errors",
}

if not TYPE_CHECKING:  # A type checker would otherwise accept any name.
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f".{_MODULES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
