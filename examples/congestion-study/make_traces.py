"""Writes three synthetic traces into traces/, in Mahimahi's format.

The capacity's logarithm is an Ornstein-Uhlenbeck process: it wanders, and is drawn back to the
middle. A handover stops the link for a moment. Nothing here was measured or fitted.
"""

import math
import random
from pathlib import Path

LENGTH_MS = 120_000
MEAN_FRAMES_PER_MS = 0.5  # 6 Mbit/s
HANDOVER_MS = 60

# The deviation of the logarithm, and the mean milliseconds of a fade and between two handovers.
TRACES = {
    "still": (0.15, 4000, math.inf),
    "walking": (0.45, 2000, 15_000),
    "driving": (0.80, 700, 4000),
}


def capacities(name: str) -> list[float]:
    """One for each millisecond, in no particular unit."""
    deviation, fade_ms, between_handovers_ms = TRACES[name]
    chance = random.Random(name)
    memory = math.exp(-1 / fade_ms)
    level, stopped_until = 0.0, 0
    found = []
    for now in range(LENGTH_MS):
        level = memory * level + chance.gauss(0, deviation * math.sqrt(1 - memory**2))
        if chance.random() < 1 / between_handovers_ms:
            stopped_until = now + HANDOVER_MS
        found.append(math.exp(level) if now >= stopped_until else 0.0)
    return found


def trace(capacities: list[float]) -> str:
    """A line with the millisecond of each chance to deliver a frame."""
    scale = MEAN_FRAMES_PER_MS * LENGTH_MS / sum(capacities)
    text, credit = [], 0.0
    for now, capacity in enumerate(capacities, 1):
        frames, credit = divmod(credit + capacity * scale, 1)
        text.append(f"{now}\n" * int(frames))
    return "".join(text)


if __name__ == "__main__":
    Path("traces").mkdir(exist_ok=True)
    for name in TRACES:
        Path(f"traces/{name}.down").write_text(trace(capacities(name)))
