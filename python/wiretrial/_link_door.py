"""A link of real packets in front of a service."""

from dataclasses import dataclass
from typing import Any, Unpack

from ._door import Door, Endpoint, Outage, Target, endpoint
from ._link import steps_of
from ._options import Duration, Share, flags
from ._results.network import Direction, Step
from ._values import Changes, Side, sides_of


@dataclass(frozen=True)
class LinkCounts:
    """Ethernet frames, with TCP's acknowledgements and retransmissions. Totals are of both ways."""

    forward: Direction
    """From the clients to the service."""
    reverse: Direction

    @property
    def sent(self) -> int:
        return self.forward.sent + self.reverse.sent

    @property
    def delivered(self) -> int:
        return self.forward.delivered + self.reverse.delivered

    @property
    def dropped(self) -> int:
        return self.forward.dropped + self.reverse.dropped


class Link(Door[LinkCounts]):
    """What `link` opens."""

    def set(
        self,
        *,
        both: Side | None = None,
        forward: Side | None = None,
        reverse: Side | None = None,
        **changes: Unpack[Changes],
    ) -> tuple[Step, ...]:
        """Returns once it has been applied. A bare keyword changes both ways; `None` removes."""
        sides = sides_of(changes, both, forward, reverse)
        return steps_of(self._request, {"type": "set", "changes": sides})

    def down(self) -> Outage:
        """Pulls the cable: open connections stall until `up`, and new ones are reset."""
        return self._down(None)

    def _counts_of(self, raw: Any) -> LinkCounts:
        return LinkCounts(**{it["direction"]: Direction(it) for it in raw})


def link(
    to: Target,
    *,
    udp: bool = False,
    listen: Endpoint | None = None,
    network: str | None = None,
    delay: Duration | None = None,
    jitter: Duration | None = None,
    loss: Share | None = None,
    rate: str | None = None,
    seed: int | None = None,
) -> Link:
    """Opens a free port that leads to `to` across a link with these values each way.

    Linux's own TCP crosses it, so a lost packet costs a retransmission. It needs what the `kernel`
    backend needs.
    """
    ends = {"to": endpoint(to), "listen": None if listen is None else endpoint(listen)}
    values = {"network": network, "delay": delay, "jitter": jitter, "loss": loss, "rate": rate}
    return Link(["link", *flags({**ends, **values, "seed": seed, "udp": udp})])
