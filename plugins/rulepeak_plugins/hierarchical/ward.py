"""Ward's method on vectors: a chain of nearest neighbours among centroids, in linear memory."""

import numpy as np

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.distances.jit import kernel
from rulepeak.distances.tiles import TILE, as_tiles, tile_buffer, tile_squares
from rulepeak_plugins.hierarchical.dendrogram import Merges, empty_merges
from rulepeak_plugins.hierarchical.scan import FAR, first_least, move_point


def ward_merges(rows: FloatArray, sizes: FloatArray) -> Merges:
    """Merge clusters that start with these centroids and sizes."""
    pairs, costs = empty_merges(len(rows))
    # Centroids are rounded, and lose least near the origin.
    _chain(as_tiles(rows - rows[0]), sizes.copy(), 1 / sizes, pairs, costs)
    return pairs, np.sqrt(2 * costs)


@kernel
def _chain(
    tiles: FloatArray, sizes: FloatArray, inverses: FloatArray, pairs: IntArray, costs: FloatArray
) -> None:
    n = len(sizes)
    # The clusters that are left fill the first places; `names` gives a row of each.
    names, depths, chain = np.empty(n, np.intp), np.empty(n, np.intp), np.empty(n, np.intp)
    links, formed, center = np.empty(n), np.empty(n), np.empty(tiles.shape[1])
    for i in range(n):
        names[i], depths[i], formed[i] = i, -1, 0.0
    top = -1
    for step in range(n - 1):
        last = n - 1 - step
        if top < 0:
            top, chain[0], depths[0], links[0] = 0, 0, 0, FAR
        while True:
            other, cost = _nearest(tiles, inverses, last + 1, chain[top], links[top], center)
            if other < 0 or depths[other] >= 0:
                break
            top += 1
            chain[top], depths[other], links[top] = other, top, cost
        a, b = min(chain[top - 1], chain[top]), max(chain[top - 1], chain[top])
        # Rounding must not put a merge below its children.
        formed[a] = costs[step] = max(links[top], formed[a], formed[b])
        pairs[step, 0], pairs[step, 1] = names[a], names[b]
        top -= 2
        sizes[a] += sizes[b]
        inverses[a], depths[a], depths[b] = 1 / sizes[a], -1, -1
        for j in range(len(center)):
            shift = tiles[b // TILE, j, b % TILE] - tiles[a // TILE, j, a % TILE]
            tiles[a // TILE, j, a % TILE] += shift * (sizes[b] / sizes[a])
        move_point(tiles, last, b)
        names[b], depths[b], formed[b] = names[last], depths[last], formed[last]
        sizes[b], inverses[b] = sizes[last], inverses[last]
        if depths[b] >= 0:
            chain[depths[b]] = b


@kernel
def _nearest(
    tiles: FloatArray, inverses: FloatArray, left: int, own: int, least: float, center: FloatArray
) -> tuple[int, float]:
    """The cluster that adds least to the sum of squares, and how much; -1 if none is below."""
    for j in range(len(center)):
        center[j] = tiles[own // TILE, j, own % TILE]
    squares, found, inverse = tile_buffer(), -1, inverses[own]
    for start in range(0, left, TILE):
        count, others = min(TILE, left - start), inverses[start:]
        tile_squares(center, tiles[start // TILE], count, squares)
        if start <= own < start + count:
            squares[own - start] = np.inf
        # Few tiles hold a nearer cluster, and the rest need no division.
        nearer = 0
        for i in range(count):
            nearer += squares[i] < least * (inverse + others[i])
        if nearer:
            for i in range(count):
                squares[i] /= inverse + others[i]
            place = first_least(squares, count)
            if squares[place] < least:
                found, least = start + place, squares[place]
    return found, least
