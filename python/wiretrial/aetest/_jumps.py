"""`goto`: which parts of a script are passed over."""

from __future__ import annotations

from .results import Aborted, Blocked, Passed, Skipped, TestResult

# The kinds of part at which each jump lands. `cleanup` and `next_tc` also end with their Testcase.
_LANDS_AT = {
    "cleanup": ("cleanup",),
    "next_tc": ("testcase", "common_cleanup"),
    "common_cleanup": ("common_cleanup",),
    "exit": (),
}


class Jumps:
    """The targets still to be reached, each with the result of what it passes over."""

    def __init__(self) -> None:
        self.pending: list[tuple[str, TestResult]] = []
        self.exited = False

    def take(self, targets: tuple[str, ...], uid: str, result: TestResult) -> None:
        """Puts the targets of the section `uid`, which ended as `result`, before any others."""
        passed_over = Skipped if result == Passed else Blocked
        self.pending[:0] = [
            (to, (Aborted if to == "exit" else passed_over).clone(f"{uid} jumped to {to}"))
            for to in targets
        ]

    def arrive(self, kind: str) -> TestResult | None:
        """The result of the next part, which is of this kind, if it is passed over."""
        while self.pending:
            target, result = self.pending[0]
            if kind in _LANDS_AT[target]:
                del self.pending[0]
                break
            if target == "cleanup" and kind in _LANDS_AT["next_tc"]:
                del self.pending[0]
                continue
            self.exited = target == "exit"
            return result
        return None


def fault_in(targets: tuple[str, ...], kind: str) -> str | None:
    """Why a part of this kind cannot jump to these targets."""
    allowed = [*_LANDS_AT]
    if kind in ("subsection", "common_setup", "common_cleanup"):
        allowed = ["common_cleanup", "exit"]
    for target in targets:
        if target not in allowed:
            return f"cannot goto {target!r} from here: the targets are {', '.join(allowed)}"
    return None
