"""What the sections share: settings, timing, and the form of their results."""

import operator
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

Call = Callable[[], Any]

_TURN_SECONDS = 0.03


@dataclass(frozen=True)
class Settings:
    threads: int
    workers: int
    rounds: int


@dataclass(frozen=True)
class Headline:
    """A panel of the plot."""

    title: str
    unit: str
    values: Mapping[str, float]


@dataclass
class Table:
    title: str
    note: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)
    headlines: list[Headline] = field(default_factory=list)


def race(calls: Mapping[str, Call], rounds: int) -> dict[str, float]:
    """Each call's time in microseconds, from rounds in which they take turns.

    The first call's is its median. The machine's speed drifts, so each other's is that median times
    the median ratio of the two calls within a round.
    """
    repeats = {name: _repeats_in_a_turn(call) for name, call in calls.items()}
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            call()  # brings its data back into the cache
            times[name].append(_seconds(call, repeats[name]) / repeats[name] * 1e6)
    first = next(iter(times.values()))
    return {
        name: statistics.median(first) * statistics.median(map(operator.truediv, own, first))
        for name, own in times.items()
    }


def _seconds(call: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return time.perf_counter() - start


def _repeats_in_a_turn(call: Call) -> int:
    call()
    return max(1, round(_TURN_SECONDS / min(_seconds(call, 1), _seconds(call, 1))))


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def ratio(theirs: float, ours: float) -> str:
    text = f"{number(theirs / ours)}×"
    return f"**{text}**" if theirs < ours else text
