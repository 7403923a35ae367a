"""Rows in blocks. An algorithm asks each block for a few sums, and never sees the rows."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any, Self, TypeVar

import attrs
import numpy as np

from rulepeak.arrays import FloatArray
from rulepeak.distances.jit import integer, kernel
from rulepeak.distances.lanes import LANES, if_less, least, load, splat, total
from rulepeak.distances.points import block_rows
from rulepeak.distances.threads import parallel_map
from rulepeak_plugins.partitioning.strips import WIDTH, gather_next, new_strip, whole_lanes

R = TypeVar("R")

_MOST_BLOCKS = 32


@attrs.define(eq=False)
class Block:
    rows: FloatArray
    weights: FloatArray
    #: What an algorithm keeps from one call to the next, to go faster. It may be lost at any time.
    memory: Any = None


@attrs.frozen(eq=False)
class Columns:
    """For each column, figures of the values that are present."""

    weight: FloatArray
    mean: FloatArray
    #: The sum of squared differences from the mean.
    scatter: FloatArray
    low: FloatArray
    high: FloatArray

    @classmethod
    def of(cls, block: Block) -> Self:
        figures = np.zeros((5, block.rows.shape[1]))
        _describe(block.rows, block.weights, figures)
        return cls(*figures)

    def join(self, other: Self) -> Self:
        weight, step = self.weight + other.weight, other.mean - self.mean
        share = other.weight / np.where(weight > 0, weight, 1)
        return type(self)(
            weight,
            self.mean + share * step,
            self.scatter + other.scatter + self.weight * share * step**2,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
        )

    @property
    def variance(self) -> FloatArray:
        return self.scatter / np.where(self.weight > 0, self.weight, 1)


class Blocks:
    """Blocks in memory. They are cut by size alone, so the thread count cannot change a sum."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self.parts = parts

    @staticmethod
    def cut(rows: FloatArray, work_per_row: int, weights: FloatArray | None = None) -> "Blocks":
        n = len(rows)
        weights = np.ones(n) if weights is None else weights
        count = min(_MOST_BLOCKS, -(-n // block_rows(work_per_row)))
        size = -(-n // (count + count % 2 * (count > 1)))  # an even number shares out better
        return Blocks([Block(rows[i : i + size], weights[i : i + size]) for i in range(0, n, size)])

    def __len__(self) -> int:
        return len(self.parts)

    def map(self, function: Callable[..., R], *arguments: Any) -> list[R]:
        """`function(block, *arguments)` for each block."""
        if len(self.parts) == 1:
            return [function(self.parts[0], *arguments)]
        return parallel_map(lambda block: function(block, *arguments), self.parts)

    def ask(self, function: Callable[..., R], questions: dict[int, tuple[Any, ...]]) -> list[R]:
        """`function(block, *arguments)` for some blocks, by number, each with its own arguments."""
        return parallel_map(lambda b: function(self.parts[b], *questions[b]), questions)

    def total(self, function: Callable[..., FloatArray], *arguments: Any) -> FloatArray:
        """The sum of `map`, added in a fixed order, in a new array."""
        return add_up(*self.map(function, *arguments))

    def changed(self, function: Callable[..., Block], *arguments: Any) -> "Blocks":
        """The blocks that `function` makes of these."""
        return Blocks(self.map(function, *arguments))

    def fresh(self) -> "Blocks":
        """The same rows with empty memories, for one run of an algorithm."""
        return Blocks([Block(block.rows, block.weights) for block in self.parts])

    @cached_property
    def columns(self) -> Columns:
        return reduce(Columns.join, self.map(Columns.of))

    @cached_property
    def row_count(self) -> int:
        return sum(self.map(lambda block: len(block.rows)))

    @cached_property
    def weights(self) -> FloatArray:
        """The weight of each block."""
        return np.array(self.map(lambda block: block.weights.sum()))


def add_up(first: FloatArray, *others: FloatArray) -> FloatArray:
    result = first.copy()
    for other in others:
        result += other
    return result


def first_least(scores: Sequence[float]) -> int:
    """The first score that is least but for rounding, which depends on how rows were cut."""
    least = min(scores)
    return next(i for i, score in enumerate(scores) if not score > least + 1e-11 * abs(least))


@kernel(fastmath={"contract"})
def _describe(rows: FloatArray, weights: FloatArray, figures: FloatArray) -> None:
    """Fill `figures` with the fields of `Columns`."""
    columns = rows.shape[1]
    strip, each, picks = new_strip(columns), new_strip(integer(2)), np.empty(WIDTH, np.intp)
    for j in range(columns):
        figures[3, j], figures[4, j] = np.inf, -np.inf
    for start in range(0, len(rows), WIDTH):
        count = gather_next(rows, start, picks, strip)
        for i in range(whole_lanes(count)):
            each[0, i] = weights[start + i] if i < count else 0.0
        for j in range(columns):
            present, low, high = splat(0.0), splat(figures[3, j]), splat(figures[4, j])
            for i in range(0, count, LANES):
                x = load(strip, j, i)
                present = present + if_less(x, np.inf, load(each, 0, i), 0.0)  # 0 for a gap
                low, high = if_less(x, low, x, low), if_less(high, x, x, high)
            figures[3, j], figures[4, j] = least(low), -least(0.0 - high)
            weight = total(present)
            if weight == 0:
                continue
            # Measured from the mean so far, a column far from the origin loses no digits.
            origin = figures[1, j] if figures[0, j] else figures[3, j]
            first = second = splat(0.0)
            for i in range(0, count, LANES):
                x = load(strip, j, i)
                step = if_less(x, np.inf, x - origin, 0.0)
                first, second = (
                    first + load(each, 0, i) * step,
                    second + load(each, 0, i) * step * step,
                )
            figures[0, j] += weight
            move = total(first) / figures[0, j]
            figures[1, j] = origin + move
            figures[2, j] += max(0.0, total(second) - total(first) * move)
