"""What the Python benchmarks share."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class Contender:
    name: str
    items: int
    turn: Callable[[], Any]


Group = Callable[[], list[Contender]]


def require(condition: object, what: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {what}")


def random_ids(first: int, count: int) -> NDArray[np.int64]:
    """Distinct indexes give distinct values that look random."""
    mixed = np.arange(first + 1, first + count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((mixed ^ mixed >> np.uint64(31)).view(np.int64))


def short(count: int) -> str:
    return f"{count // 10**6}M" if count >= 10**6 else f"{count // 1000}K"


def measure(name: str, contenders: list[Contender], smoke: bool) -> Iterator[dict[str, object]]:
    """A ratio is the median of the rounds' own ratios, so that slow drift cancels.

    Every other round runs backwards, since what one contender frees changes the time of the next.
    """
    rounds: list[list[float]] = []
    deadline = time.monotonic() + 0.7
    while not rounds or not smoke and (len(rounds) < 6 or time.monotonic() < deadline):
        rounds.append([0.0] * len(contenders))
        for index, contender in list(enumerate(contenders))[:: 1 if len(rounds) % 2 else -1]:
            start = time.perf_counter_ns()
            contender.turn()
            rounds[-1][index] = (time.perf_counter_ns() - start) / contender.items
    for index, contender in enumerate(contenders):
        median = statistics.median(times[index] for times in rounds)
        ratio = statistics.median(times[index] / times[0] for times in rounds)
        lead = f"  {contenders[0].name} is {ratio:.2f} times as fast" if index else ""
        print(f"  {contender.name:46} {median:12.2f} ns{lead}", flush=True)
        yield {
            "name": f"{name}/{contender.name}",
            "label": contender.name,
            "real_time": median,
            "time_unit": "ns",
            "ratio": ratio,
            "rounds": len(rounds),
        }
