"""Puts networked software on trial.

Names are imported when they are first used, so that a script or a test suite pays only for those.
PYTEST_DONT_REWRITE: pytest would otherwise warn if this was imported before it started.
"""

TYPE_CHECKING = False  # Importing `typing` would cost more than all the rest.
if TYPE_CHECKING:
    from . import events as events
    from ._async import AsyncRun as AsyncRun
    from ._async import run_async as run_async
    from ._async import start_async as start_async
    from ._builder import Builder as Builder
    from ._cancel import CancelToken as CancelToken
    from ._compare import Comparison as Comparison
    from ._compare import Difference as Difference
    from ._compare import compare as compare
    from ._doctor import DoctorCheck as DoctorCheck
    from ._doctor import DoctorReport as DoctorReport
    from ._doctor import doctor as doctor
    from ._door import Address as Address
    from ._emulator import Emulator as Emulator
    from ._emulator import EmulatorCounts as EmulatorCounts
    from ._emulator import Exchange as Exchange
    from ._emulator import HttpRequest as HttpRequest
    from ._emulator import emulate as emulate
    from ._errors import BackendError as BackendError
    from ._errors import Cancelled as Cancelled
    from ._errors import CapabilityError as CapabilityError
    from ._errors import OptionError as OptionError
    from ._errors import Problem as Problem
    from ._errors import RunError as RunError
    from ._errors import ScenarioError as ScenarioError
    from ._errors import WiretrialError as WiretrialError
    from ._limit import limit as limit
    from ._link import LiveLink as LiveLink
    from ._link_door import Link as Link
    from ._link_door import LinkCounts as LinkCounts
    from ._link_door import link as link
    from ._options import RunOptions as RunOptions
    from ._relay import Relay as Relay
    from ._relay import RelayCounts as RelayCounts
    from ._relay import relay as relay
    from ._results import BaseResult as BaseResult
    from ._results import ExperimentResult as ExperimentResult
    from ._results import Limit as Limit
    from ._results import MatrixResults as MatrixResults
    from ._results import Metric as Metric
    from ._results import Replay as Replay
    from ._results import Result as Result
    from ._results import RunSet as RunSet
    from ._results import Sweep as Sweep
    from ._results import Table as Table
    from ._results import Verdict as Verdict
    from ._run import junit_properties as junit_properties
    from ._run import merge as merge
    from ._run import replay as replay
    from ._run import report as report
    from ._run import run as run
    from ._run import sweep as sweep
    from ._runner import Runner as Runner
    from ._scenario import Scenario as Scenario
    from ._shrink import Shrunk as Shrunk
    from ._shrink import shrink as shrink
    from ._start import Run as Run
    from ._start import start as start
    from ._values import Impairments as Impairments
    from ._values import Jitter as Jitter
    from ._values import Loss as Loss
    from ._values import Reorder as Reorder

_MODULES = {
    "Address": "_door",
    "AsyncRun": "_async",
    "BackendError": "_errors",
    "BaseResult": "_results",
    "Builder": "_builder",
    "CancelToken": "_cancel",
    "Cancelled": "_errors",
    "CapabilityError": "_errors",
    "Comparison": "_compare",
    "Difference": "_compare",
    "DoctorCheck": "_doctor",
    "DoctorReport": "_doctor",
    "Emulator": "_emulator",
    "EmulatorCounts": "_emulator",
    "Exchange": "_emulator",
    "ExperimentResult": "_results",
    "HttpRequest": "_emulator",
    "Impairments": "_values",
    "Jitter": "_values",
    "Limit": "_results",
    "limit": "_limit",
    "Link": "_link_door",
    "LinkCounts": "_link_door",
    "LiveLink": "_link",
    "link": "_link_door",
    "Loss": "_values",
    "MatrixResults": "_results",
    "Metric": "_results",
    "OptionError": "_errors",
    "Problem": "_errors",
    "Relay": "_relay",
    "RelayCounts": "_relay",
    "Reorder": "_values",
    "Replay": "_results",
    "Result": "_results",
    "Run": "_start",
    "RunError": "_errors",
    "RunOptions": "_options",
    "RunSet": "_results",
    "Sweep": "_results",
    "Runner": "_runner",
    "Scenario": "_scenario",
    "ScenarioError": "_errors",
    "Shrunk": "_shrink",
    "Table": "_results",
    "Verdict": "_results",
    "WiretrialError": "_errors",
    "compare": "_compare",
    "doctor": "_doctor",
    "emulate": "_emulator",
    "junit_properties": "_run",
    "relay": "_relay",
    "merge": "_run",
    "replay": "_run",
    "report": "_run",
    "run": "_run",
    "sweep": "_run",
    "run_async": "_async",
    "shrink": "_shrink",
    "start": "_start",
    "start_async": "_async",
}

if not TYPE_CHECKING:  # A type checker would otherwise accept any name.
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name == "events":
            return import_module(".events", __name__)
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f".{_MODULES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
