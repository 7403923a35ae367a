"""Choosing rows as starting centres. How the rows are cut into blocks does not change the choice.

Arthur and Vassilvitskii (2007), k-means++: the advantages of careful seeding.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import numpy as np

from rulepeak.arrays import FloatArray
from rulepeak.distances.jit import REORDER, kernel
from rulepeak.errors import ParameterError
from rulepeak_plugins.partitioning.blocks import Block, Blocks, add_up, first_least
from rulepeak_plugins.partitioning.strips import (
    UNWEIGHTED,
    WIDTH,
    all_squares,
    gather_next,
    new_strip,
)

Seeding = Literal["k-means++", "random", "farthest", "subtractive"]

_SUBTRACTIVE_ROWS = 4096


def draw_luck(random: np.random.Generator, starts: int, k: int) -> FloatArray:
    """All the random numbers of each start: for each centre, one for each candidate."""
    # At least the usual 2 + log k. With the last centre, they fill the kernel's groups of four.
    return random.random((starts, k, 4 * math.ceil((3 + math.log(k)) / 4) - 1))


def seed(
    blocks: Blocks, method: Seeding, luck: FloatArray, factors: FloatArray = UNWEIGHTED
) -> FloatArray:
    """A distinct row for each line of `luck`. `factors` may weigh the columns, all in one row."""
    blocks, k = blocks.fresh(), len(luck)
    if method == "subtractive":
        chosen = _peaks(blocks, k)
    else:
        chosen = _draw(blocks, blocks.weights, luck[: k if method == "random" else 1, 0], _weights)
        if len(chosen) > 1:
            chosen = chosen[np.sort(np.unique(chosen, axis=0, return_index=True)[1])]
    odds = None
    while len(chosen) < k:
        if method in ("farthest", "subtractive"):
            row = _farthest(blocks, chosen, factors, k)
        else:
            if odds is None:
                odds = np.array(blocks.map(_errors, chosen, chosen[:0], factors))[:, 0]
            if not odds.any():
                raise _too_few(k, len(chosen))
            candidates = _draw(blocks, odds, luck[len(chosen)], _odds, chosen, factors)
            errors = blocks.map(_errors, chosen, candidates, factors)
            best = first_least(add_up(*errors)[1:].tolist())
            row, odds = candidates[best], np.array(errors)[:, 1 + best]
        chosen = np.concatenate((chosen, row[None]))
    return chosen


def reseed(
    blocks: Blocks, centers: FloatArray, empty: Any, factors: FloatArray = UNWEIGHTED
) -> FloatArray:
    """The centres, with each that is marked `empty` moved to the row farthest from all others."""
    blocks, chosen, centers = blocks.fresh(), centers[~empty], centers.copy()
    for c in np.flatnonzero(empty):
        centers[c] = _farthest(blocks, chosen, factors, len(centers))
        chosen = np.concatenate((chosen, centers[c : c + 1]))
    return centers


def draw_sample(blocks: Blocks, luck: FloatArray) -> FloatArray:
    """A row from each of `len(luck)` stretches of equal weight. A row drawn twice is given once."""
    return _draw(blocks, blocks.weights, (np.arange(len(luck)) + luck) / len(luck), _weights)


def _too_few(k: int, distinct: int) -> ParameterError:
    return ParameterError(
        f"Cannot make {k} clusters from {distinct:,} distinct row{'s' * (distinct > 1)}, not "
        "counting what has weight 0 or differences too small to square. Set n_clusters between 1 "
        f"and {distinct:,}, or use scale='minmax'."
    )


def _peaks(blocks: Blocks, k: int) -> FloatArray:
    from rulepeak_plugins.fuzzy.subtractive import Subtractive

    sample = draw_sample(blocks, np.full(_SUBTRACTIVE_ROWS, 0.5))
    with suppress(ParameterError):  # the sample may lack the rare rows that make up k
        return sample[Subtractive(n_clusters=k).fit(sample).center_indices_]
    return sample[:1]


def _draw(
    blocks: Blocks, totals: FloatArray, luck: FloatArray, odds: Callable[..., Any], *arguments: Any
) -> FloatArray:
    """The rows, in order and once each, at these shares of the way through all blocks' `odds`."""
    if len(blocks) == 1:
        return blocks.map(_rows_at, luck, odds, *arguments)[0]
    ends = totals.cumsum()
    targets = luck * ends[-1]
    homes = np.minimum(ends.searchsorted(targets, "right"), np.flatnonzero(totals)[-1])
    shares = 1 - (ends[homes] - targets) / totals[homes]
    questions = {b: (shares[homes == b], odds, *arguments) for b in sorted(set(homes.tolist()))}
    return np.concatenate(blocks.ask(_rows_at, questions))


def _rows_at(
    block: Block, shares: FloatArray, odds: Callable[..., FloatArray], *arguments: Any
) -> FloatArray:
    hit = np.zeros(len(block.rows), dtype=np.bool_)
    _mark(odds(block, *arguments), np.sort(shares), hit)
    return block.rows.compress(hit, axis=0)


def _farthest(blocks: Blocks, chosen: FloatArray, factors: FloatArray, k: int) -> FloatArray:
    found = blocks.map(_farthest_in, chosen, factors)
    square, row = max(found, key=lambda pair: pair[0])
    if not square:
        raise _too_few(k, len(chosen))
    return row


def _farthest_in(block: Block, chosen: FloatArray, factors: FloatArray) -> tuple[float, FloatArray]:
    squares = _least(block, chosen, factors) * (block.weights > 0)
    row = squares.argmax()
    return squares[row], block.rows[row].copy()


def _weights(block: Block) -> FloatArray:
    return block.weights


def _odds(block: Block, chosen: FloatArray, factors: FloatArray) -> FloatArray:
    return block.weights * _least(block, chosen, factors)


def _least(block: Block, chosen: FloatArray, factors: FloatArray) -> FloatArray:
    """Each row's squared distance to the nearest chosen row."""
    if not block.memory or block.memory[0] < len(chosen):
        _errors(block, chosen, chosen[:0], factors)
    least: FloatArray = block.memory[1]
    return least


def _errors(
    block: Block, chosen: FloatArray, candidates: FloatArray, factors: FloatArray
) -> FloatArray:
    """The squared error about the chosen rows; then, about those and each candidate."""
    seen, least = block.memory or (0, np.full(len(block.rows), np.inf))
    block.memory = len(chosen), least
    errors = np.zeros(1 + len(candidates))
    places = np.concatenate((chosen[seen:], candidates))
    _measure(block.rows, block.weights, places, factors, least, errors)
    return errors


@kernel(fastmath=REORDER)
def _measure(
    rows: FloatArray,
    weights: FloatArray,
    places: FloatArray,
    factors: FloatArray,
    least: FloatArray,
    errors: FloatArray,
) -> None:
    """`places` holds the newly chosen rows, which lower `least`, and then the candidates."""
    strip, squares = new_strip(rows.shape[1]), new_strip(len(places) + 3)
    picks, chosen = np.empty(WIDTH, np.intp), len(places) + 1 - len(errors)
    for start in range(0, len(rows), WIDTH):
        count = gather_next(rows, start, picks, strip)
        low, weight = least[start:], weights[start:]
        all_squares(strip, count, places, factors, squares, rows[start + WIDTH :])
        for c in range(chosen):
            for i in range(count):
                low[i] = squares[c, i] if squares[c, i] < low[i] else low[i]
        for c in range(len(errors)):
            error, other = 0.0, squares[chosen + c - 1] if c else low
            for i in range(count):
                error += weight[i] * (other[i] if other[i] < low[i] else low[i])
            errors[c] += error


@kernel
def _mark(odds: FloatArray, shares: FloatArray, hit: Any) -> None:
    """Mark the row at each of these rising shares of the way through `odds`."""
    whole, last = 0.0, 0
    for i in range(len(odds)):
        whole += odds[i]
        last = i if odds[i] > 0 else last
    row, passed = 0, odds[0]
    for share in shares:
        while row < last and (passed <= share * whole or odds[row] == 0):
            row += 1
            passed += odds[row]
        hit[row] = True
