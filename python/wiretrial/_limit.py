"""Finding the value at which checks stop holding."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Unpack

from ._options import CommonOptions, File, check_names
from ._results import Limit
from ._run import begin

if TYPE_CHECKING:
    from ._scenario import Scenario


class LimitOptions(CommonOptions, total=False):
    """Those of `wiretrial limit`, with `_` for `-`. `None` is the same as leaving one out."""

    precision: str | float | None
    repetitions: int | None


def limit(
    scenario: Scenario | File,
    vary: str | Mapping[str, str | tuple[object, object]],
    **options: Unpack[LimitOptions],
) -> Limit:
    """Finds the value of one param at which the checks stop holding.

    `vary` is `"loss=0%..20%"` or `{"loss": ("0%", "20%")}`. Finding no limit does not raise.
    """
    check_names("limit", options, LimitOptions.__annotations__)
    [line] = begin(scenario, {**options, "vary": vary}, command="limit").finish()
    return Limit(line["path"], passed=line["passed"])
