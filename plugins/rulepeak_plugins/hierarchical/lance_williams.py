"""Complete, average and Ward linkage under any metric, by a chain of nearest neighbours.

Updating a matrix's column after each merge misses the cache at every cell. Here no column is
written: a cluster's row catches up on the merges that it missed when the chain next reads it. A
single row's distances are not even computed until then, so few rows are held at once.
"""

from typing import NamedTuple

import numpy as np

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.distances.jit import kernel
from rulepeak.distances.metrics import Metric
from rulepeak.distances.points import Points
from rulepeak.distances.tiles import TILE, tile_distances
from rulepeak.limits import require_memory
from rulepeak_plugins.hierarchical.dendrogram import Merges, empty_merges
from rulepeak_plugins.hierarchical.scan import FAR, first_least

COMPLETE, AVERAGE, WARD = range(3)

_WAY_OUT = "Use birch or clara, or single linkage, or Ward's on Euclidean rows: they need none."


class _History(NamedTuple):
    """Each merge so far. The second of its pair names the new cluster."""

    pairs: IntArray
    heights: FloatArray
    #: The sizes of the two, and the first one's share of their sum.
    sizes: FloatArray
    shares: FloatArray


def matrix_merges(points: Points, linkage: int) -> Merges:
    n = len(points)
    # At most n / 2 clusters have several rows. Pages that are never used take no memory.
    held = n // 2 + 2
    require_memory(8 * held * n, f"The matrix of distances between {n:,} rows", _WAY_OUT)
    pairs, heights = empty_merges(n)
    history = _History(pairs, heights, np.empty((n, 2)), np.empty(n))
    _chain(points.metric, points.rows, points.tiles, linkage, np.empty((held, n)), history)
    return pairs, np.sqrt(heights) if linkage == WARD else heights


@kernel
def _chain(
    metric: Metric,
    rows: FloatArray,
    tiles: FloatArray,
    linkage: int,
    pool: FloatArray,
    history: _History,
) -> None:
    n = len(rows)
    # A cluster's distances are `pool[slots[cluster]]`, and take in the first `seen` merges.
    slots, seen, free = np.empty(n, np.intp), np.empty(n, np.intp), np.empty(len(pool), np.intp)
    chain, chained = np.empty(n, np.intp), np.empty(n, np.intp)
    sizes, formed, links = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        slots[i], chained[i], sizes[i], formed[i] = -1, 0, 1.0, 0.0
    for spare in range(len(pool)):
        free[spare] = len(pool) - 1 - spare
    spare, top, first, step, closing = len(pool), -1, 0, 0, False
    while step < n - 1:
        if top < 0:
            while not sizes[first]:
                first += 1
            top, chain[0], chained[first], links[0] = 0, first, 1, FAR
        own = chain[top - closing]
        if slots[own] < 0:
            if not spare:  # single rows further down the chain can be measured again
                for i in range(top - 1):
                    if sizes[chain[i]] == 1 and slots[chain[i]] >= 0:
                        free[spare], slots[chain[i]] = slots[chain[i]], -1
                        spare += 1
            spare -= 1
            slots[own], seen[own] = free[spare], 0
            _measure(metric, rows[own], tiles, linkage, pool[slots[own]])
            pool[slots[own], own] = FAR
        row = pool[slots[own]]
        _catch_up(linkage, history, seen[own], step, sizes[own], row)
        seen[own] = step
        if not closing:
            other = first_least(row, n)
            # Two rows may round one distance differently, so a loop in the chain counts as a tie.
            closing = row[other] >= links[top] or chained[other] == 1
            if not closing:
                top += 1
                chain[top], chained[other], links[top] = other, 1, row[other]
            continue
        a, b = min(own, chain[top]), max(own, chain[top])
        # Rounding must not put a merge below its children.
        formed[b] = history.heights[step] = max(links[top], formed[a], formed[b])
        history.pairs[step, 0], history.pairs[step, 1] = a, b
        history.sizes[step, 0], history.sizes[step, 1] = sizes[a], sizes[b]
        history.shares[step] = sizes[a] / (sizes[a] + sizes[b])
        _join(linkage, sizes, a, b, formed[b], pool[slots[a]], pool[slots[b]])
        sizes[a], sizes[b], chained[a], chained[b] = 0.0, sizes[a] + sizes[b], 0, 0
        free[spare], seen[b] = slots[a], step + 1
        spare, top, step, closing = spare + 1, top - 2, step + 1, False


@kernel
def _measure(
    metric: Metric, row: FloatArray, tiles: FloatArray, linkage: int, out: FloatArray
) -> None:
    for start in range(0, len(out), TILE):
        tile_distances(metric, row, tiles[start // TILE], min(TILE, len(out) - start), out[start:])
    if linkage == WARD:
        for i in range(len(out)):
            out[i] *= out[i]


@kernel
def _catch_up(
    linkage: int, history: _History, start: int, stop: int, size: float, row: FloatArray
) -> None:
    """Apply some merges to the row of a cluster that took no part in them."""
    # Unsigned indices need no test for counting from the end.
    pairs, shares = history.pairs[start:].view(np.uintp), history.shares[start:]
    heights, sizes = history.heights[start:], history.sizes[start:]
    for t in range(stop - start):
        a, b = pairs[t, 0], pairs[t, 1]
        if linkage == WARD:
            row[b] = _ward(row[a], row[b], heights[t], sizes[t, 0], sizes[t, 1], size)
        else:
            row[b] = _blend(linkage, row[a], row[b], shares[t])
        row[a] = FAR


@kernel
def _join(
    linkage: int,
    sizes: FloatArray,
    a: int,
    b: int,
    height: float,
    from_a: FloatArray,
    from_b: FloatArray,
) -> None:
    """Turn `from_b` into the distances from the union of `a` and `b`."""
    size_a, size_b = sizes[a], sizes[b]
    if linkage == WARD:
        for i in range(len(sizes)):
            joined = _ward(from_a[i], from_b[i], height, size_a, size_b, sizes[i])
            from_b[i] = joined if sizes[i] else FAR
    else:
        for i in range(len(sizes)):
            from_b[i] = _blend(linkage, from_a[i], from_b[i], size_a / (size_a + size_b))
    from_b[a] = from_b[b] = FAR


@kernel
def _blend(linkage: int, to_a: float, to_b: float, share: float) -> float:
    return max(to_a, to_b) if linkage == COMPLETE else to_b + (to_a - to_b) * share


@kernel
def _ward(
    to_a: float, to_b: float, between: float, size_a: float, size_b: float, size: float
) -> float:
    total = (size + size_a) * to_a + (size + size_b) * to_b - size * between
    return max(total / (size + size_a + size_b), 0.0)
