"""Each row's potential: the sum of exp(-d^2) over all rows."""

import numpy as np

from rulepeak.arrays import FloatArray
from rulepeak.distances.exp import fast_exp
from rulepeak.distances.jit import REORDER, kernel
from rulepeak.distances.points import Points, block_rows
from rulepeak.distances.threads import parallel_map
from rulepeak.distances.tiles import TILE, tile_buffer, tile_squares

_MOST_STRIPES = 16


def exact_potentials(points: Points) -> FloatArray:
    """All n^2 / 2 terms, in linear memory."""
    n, tiles = len(points), points.tiles
    # Each stripe has sums of its own, added in a fixed order whatever the thread count.
    stripes = min(_MOST_STRIPES, len(tiles), 1 + n // block_rows(n * points.cost))
    sums = np.zeros((stripes, n))
    parallel_map(lambda s: _add_stripe(points.rows, tiles, s, stripes, sums[s]), range(stripes))
    total: FloatArray = sums.sum(axis=0)
    return total


@kernel(fastmath=REORDER)
def _add_stripe(
    rows: FloatArray, tiles: FloatArray, first: int, step: int, sums: FloatArray
) -> None:
    """Add the terms between every `step`-th tile and the rows up to its end, to both sides."""
    terms, across = tile_buffer(), tile_buffer()
    for t in range(first, len(tiles), step):
        tile, start = tiles[t], t * TILE
        count = min(TILE, len(rows) - start)
        for j in range(count):
            across[j] = 0.0
        for i in range(start + count):
            tile_squares(rows[i], tile, count, terms)
            total = _exponentiate(terms, count, across)
            if i < start:
                sums[i] += total
        for j in range(count):
            sums[start + j] += across[j]


@kernel(fastmath=REORDER)
def _exponentiate(squares: FloatArray, count: int, across: FloatArray) -> float:
    total = 0.0
    for j in range(count):
        term = fast_exp(-squares[j])
        across[j] += term
        total += term
    return total
