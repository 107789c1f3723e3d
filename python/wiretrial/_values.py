"""Values for the builder and for live links, and how they are written in a scenario."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict


@dataclass(frozen=True)
class Jitter:
    amount: str
    distribution: str = "uniform"
    keep_order: bool | None = None


@dataclass(frozen=True)
class Loss:
    """Each frame is lost with the chance `p`, such as `"1%"`."""

    p: str


@dataclass(frozen=True)
class Reorder:
    share: str
    gap: int | None = None


@dataclass(frozen=True)
class Impairments:
    """Of one direction of a link. A mapping holds the keys of the file."""

    delay: str | None = None
    jitter: Jitter | str | Mapping[str, Any] | None = None
    loss: Loss | str | Mapping[str, Any] | None = None
    rate: str | None = None
    reorder: Reorder | str | Mapping[str, Any] | None = None
    duplicate: str | None = None
    corrupt: str | None = None
    queue: Mapping[str, Any] | None = None
    drop: Sequence[int] | None = None


class Changes(TypedDict, total=False):
    """Impairments as keywords. Where they change a link, `None` removes one."""

    delay: str | None
    jitter: Jitter | str | Mapping[str, Any] | None
    loss: Loss | str | Mapping[str, Any] | None
    rate: str | None
    reorder: Reorder | str | Mapping[str, Any] | None
    duplicate: str | None
    corrupt: str | None
    drop: Sequence[int] | None


Side = Impairments | Mapping[str, Any]

# Their keys are the user's own names, and their content is not ours to spell.
_VERBATIM = frozenset({"env", "params", "to", "experiment", "emulator"})


def written(value: object) -> Any:
    """As JSON for a scenario: keys with `-` for `_`, and the classes above as mappings."""
    if isinstance(value, Loss):
        return {"model": "random", "p": value.p}
    if isinstance(value, Jitter | Reorder | Impairments):
        return given(vars(value))
    if isinstance(value, Mapping):
        return {
            str(key).rstrip("_").replace("_", "-"): it if key in _VERBATIM else written(it)
            for key, it in value.items()
        }
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(written, value))
    return value


def given(keywords: Mapping[str, object]) -> dict[str, Any]:
    """As `written`, without those that are `None`."""
    return dict(written({key: value for key, value in keywords.items() if value is not None}))


def sides_of(
    bare: Mapping[str, object], both: Side | None, forward: Side | None, reverse: Side | None
) -> dict[str, Any]:
    """The `set` of an event."""
    named = {"forward": forward, "reverse": reverse, "both": both}
    sides = {name: written(side) for name, side in named.items() if side is not None}
    if bare:
        sides["both"] = {**written(bare), **sides.get("both", {})}
    return sides
