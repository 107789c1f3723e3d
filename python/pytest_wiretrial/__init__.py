"""The pytest plugin.

pytest loads this module for every suite, so it imports `wiretrial` only for a test that uses it.
PYTEST_DONT_REWRITE: it has no assertions to explain.
"""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from wiretrial import ExperimentResult, Result, Runner, RunSet, Sweep

    from ._trial import Trial

__all__ = ["Runner"]

_TRIAL: pytest.StashKey[Trial] = pytest.StashKey()


def __getattr__(name: str) -> object:
    if name != "Runner":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from wiretrial import Runner

    return Runner


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("wiretrial")
    group.addoption(
        "--wiretrial-backend",
        choices=("auto", "sim", "kernel"),
        help="the backend of every run whose test names none",
    )
    group.addoption(
        "--wiretrial-seed",
        type=int,
        metavar="N",
        help="the seed of every run whose test names none",
    )
    group.addoption(
        "--wiretrial-environment",
        choices=("auto", "skip", "fail"),
        default="auto",
        help="what a test does if this machine lacks its backend; "
        "auto (the default) fails when CI is set, and skips otherwise",
    )
    parser.addini(
        "wiretrial_scenarios",
        "folders with scenarios and experiments, relative to this file",
        type="paths",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "wiretrial(file, **options): run a scenario or an experiment, with the options of "
        "wiretrial.run, for the fixture wiretrial_result, wiretrial_runs or wiretrial_sweep",
    )


@pytest.fixture(name="wiretrial")
def _runner(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Runner]:
    """Runs scenarios and experiments. A run that does not pass fails the test."""
    from ._trial import Trial

    trial = request.node.stash[_TRIAL] = Trial(request.node, tmp_path / "wiretrial")
    yield trial.runner
    # pytest keeps every item to the end of the session, and results can be large.
    del request.node.stash[_TRIAL]
    trial.runner.close()
    # Other fixtures may have made runs as they ended.
    trial.judge()


@pytest.fixture
def _wiretrial_marked(request: pytest.FixtureRequest, wiretrial: Runner) -> object:
    from ._marker import run_marker

    return run_marker(request.node, wiretrial)


@pytest.fixture
def wiretrial_result(_wiretrial_marked: object) -> Result | ExperimentResult:
    """The result of the one run that the test's `wiretrial` marker asks for."""
    from wiretrial import ExperimentResult, Result

    from ._marker import refuse

    if not isinstance(_wiretrial_marked, Result | ExperimentResult):
        refuse(_wiretrial_marked)
    return _wiretrial_marked


@pytest.fixture
def wiretrial_runs(_wiretrial_marked: object) -> RunSet:
    """The set of runs that the test's `wiretrial` marker asks for."""
    from wiretrial import RunSet

    from ._marker import refuse

    if not isinstance(_wiretrial_marked, RunSet):
        refuse(_wiretrial_marked)
    return _wiretrial_marked


@pytest.fixture
def wiretrial_sweep(_wiretrial_marked: object) -> Sweep:
    """The sweep that the test's `wiretrial` marker asks for, with a matrix and repetitions."""
    from wiretrial import Sweep

    from ._marker import refuse

    if not isinstance(_wiretrial_marked, Sweep):
        refuse(_wiretrial_marked)
    return _wiretrial_marked


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    # A marked test that asks for no fixture must not pass without its run.
    if isinstance(item, pytest.Function) and item.get_closest_marker("wiretrial"):
        item.fixturenames = [*item.fixturenames, "_wiretrial_marked"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    yield
    if trial := item.stash.get(_TRIAL, None):
        trial.judge()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    if call.excinfo is None or "wiretrial._errors" not in sys.modules:
        return (yield)
    from ._report import amend, shorten

    shorten(item, call.excinfo.value)
    report = yield
    amend(item, report, call.excinfo.value, item.stash.get(_TRIAL, None))
    return report
