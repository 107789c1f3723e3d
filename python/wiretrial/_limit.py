"""Finding the value at which checks stop holding."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from ._options import Duration, File, Observer, Share, check_names
from ._results import Limit
from ._run import begin

if TYPE_CHECKING:
    from ._cancel import CancelToken
    from ._scenario import Scenario


class LimitOptions(TypedDict, total=False):
    """Those of `wiretrial limit`, with `_` for `-`. `None` is the same as leaving one out."""

    precision: str | float | None
    share: Share | None
    repetitions: int | None
    max_repetitions: int | None
    statistic: Literal["mean", "median"] | None
    confidence: Share | None
    jobs: int | None

    seed: int | None
    params: Mapping[str, object] | None
    allow_outside_files: bool | None
    backend: Literal["auto", "sim", "kernel"] | None
    settle: Duration | None
    working_dir: File | None

    profile: str | None
    secrets_dir: File | None
    timeout: Duration | None
    network: str | None
    delay: Duration | None
    jitter: Duration | None
    loss: Share | None
    rate: str | None

    out: File | None
    data_dir: File | None
    report: File | None
    observer: Observer | None
    cancel: CancelToken | None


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
