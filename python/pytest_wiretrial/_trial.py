"""What one test has run, and what pytest is to make of it."""

from pathlib import Path

import pytest

from wiretrial._errors import WiretrialError
from wiretrial._run import AnyResult, junit_properties
from wiretrial._runner import Runner


class Trial:
    def __init__(self, item: pytest.Item, out: Path) -> None:
        config = item.config
        self._item = item
        # The test may do as it likes with the runner's own list.
        self._results: list[AnyResult] = []
        self._judged = 0
        self.runner = Runner(
            [item.path.parent, *config.getini("wiretrial_scenarios"), config.rootpath],
            out=out,
            backend=config.getoption("wiretrial_backend"),
            choose_seed=lambda number: config.getoption("wiretrial_seed"),
            on_result=self._record,
        )

    def judge(self) -> None:
        """Fails the test for the runs that did not pass, each once."""
        self.runner.collect()
        failures = []
        for result in self._take_unjudged():
            try:
                result.raise_for_failures()
            except AssertionError as failure:
                # pytest's summary shows the first line, and the verdict is the last.
                evidence, _, verdict = str(failure).rstrip().rpartition("\n")
                failures.append(f"{verdict.removeprefix('FAILED ')}\n\n{evidence}")
        if failures:
            pytest.fail("\n\n".join(failures), pytrace=False)

    def waive(self) -> None:
        """The test has failed already, so its runs so far must not fail it again."""
        self._take_unjudged()

    def describe(self) -> str:
        """Every run's figures, seed and folder."""
        return "\n\n".join(map(_explain, self._results))

    def _take_unjudged(self) -> list[AnyResult]:
        results = self._results[self._judged :]
        self._judged += len(results)
        return results

    def _record(self, number: int, result: AnyResult) -> None:
        self._results.append(result)
        if self._item.config.getoption("xmlpath", None):
            self._item.user_properties.extend(junit_properties(result))


def _explain(result: AnyResult) -> str:
    """An exception while a report is made would end the whole session."""
    try:
        return result.explain().rstrip()
    except (WiretrialError, OSError) as error:
        return str(error)
