"""What to do for `@pytest.mark.wiretrial`."""

from typing import Any, NoReturn

import pytest

from wiretrial import Runner, RunSet, Sweep

_USAGE = '@pytest.mark.wiretrial("call.yaml", seed=7)'


def run_marker(item: pytest.Item, runner: Runner) -> object:
    file, options = _read(item)
    return runner.run(file, **options)


def refuse(made: object) -> NoReturn:
    """The test has asked for a fixture that does not fit what its marker made."""
    if isinstance(made, list):
        advice = "a result for each combination: they are in `results` of the fixture wiretrial"
    elif isinstance(made, Sweep):
        advice = "a sweep: use the fixture wiretrial_sweep"
    elif isinstance(made, RunSet):
        advice = "a set of runs: use the fixture wiretrial_runs"
    else:
        advice = "one run: use the fixture wiretrial_result, or give it repetitions"
    pytest.fail(f"the marker made {advice}", pytrace=False)


def _read(item: pytest.Item) -> tuple[Any, dict[str, Any]]:
    """The file and the options of the marker that is closest to the test."""
    found = list(item.iter_markers_with_node("wiretrial"))
    if not found:
        pytest.fail(f"this fixture needs a marker on the test, such as {_USAGE}", pytrace=False)
    node, marker = found[0]
    if any(other is node for other, _ in found[1:]):
        pytest.fail(
            "a test takes one wiretrial marker: for several runs, use the fixture wiretrial",
            pytrace=False,
        )
    if len(marker.args) != 1:
        pytest.fail(f"the marker takes one file, and options by name: {_USAGE}", pytrace=False)
    return marker.args[0], dict(marker.kwargs)
