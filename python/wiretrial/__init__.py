"""Puts networked software on trial.

Names are imported when they are first used, so that a script or a test suite pays only for those.
"""

TYPE_CHECKING = False  # Importing `typing` would cost more than all the rest.
if TYPE_CHECKING:
    from ._errors import BackendError as BackendError
    from ._errors import Cancelled as Cancelled
    from ._errors import CapabilityError as CapabilityError
    from ._errors import OptionError as OptionError
    from ._errors import Problem as Problem
    from ._errors import RunError as RunError
    from ._errors import ScenarioError as ScenarioError
    from ._errors import WiretrialError as WiretrialError

_MODULES = {
    "BackendError": "_errors",
    "Cancelled": "_errors",
    "CapabilityError": "_errors",
    "OptionError": "_errors",
    "Problem": "_errors",
    "RunError": "_errors",
    "ScenarioError": "_errors",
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
