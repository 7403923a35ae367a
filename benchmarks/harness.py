"""How a benchmark is declared and timed.

A suite is a module of `benchmarks.suites` whose `CASES` lists its `Case`s.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import attrs


@attrs.frozen
class Race:
    """Two ways to do one job, on inputs that are already made."""

    ours: Callable[[], Any]
    #: None where no peer does the job.
    peer: Callable[[], Any] | None = None
    #: From our result and the peer's: whether ours is as good, and the evidence in a few words.
    quality: Callable[[Any, Any], tuple[bool, str]] | None = None


@attrs.frozen
class Case:
    """One row of the performance table."""

    work: str
    #: Makes the inputs; it is not timed.
    prepare: Callable[[], Race]
    peer: str = ""
    #: The distribution whose version the table gives for the peer.
    package: str = ""
    #: The least ratio of the peer's time to ours that the project aims for.
    target: float | None = None


@attrs.frozen
class Timing:
    ours: float
    peer: float | None
    ratios: list[float]
    fair: bool
    quality: str


def _timed(job: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def run(race: Race, seconds: float = 2.0) -> Timing:
    """Time both sides in turn, warm, for about `seconds` and at least twice."""
    sides = [race.ours] if race.peer is None else [race.ours, race.peer]
    first = [_timed(side) for side in sides]
    results = [result for _, result in first] + [None]
    fair, quality = race.quality(*results[:2]) if race.quality else (True, "")
    # Beside a peer that takes this long, its own warming up is negligible.
    slow_peer = len(first) == 2 and first[1][0] > 5
    del results[:]
    peer_time, first = first[-1][0], []
    rounds: list[list[float]] = []
    while len(rounds) < 2 or (sum(map(sum, rounds)) < seconds and len(rounds) < 25):
        if slow_peer:
            rounds.append([_timed(race.ours)[0], peer_time])
        else:
            rounds.append([_timed(side)[0] for side in sides])
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    if race.peer is None:
        return Timing(medians[0], None, [], fair, quality)
    return Timing(medians[0], medians[1], [peer / ours for ours, peer in rounds], fair, quality)
