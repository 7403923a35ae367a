"""Kernels that measure many rows against many centres.

A strip is a (columns, WIDTH) array that holds up to `WIDTH` rows column-major, one row to a lane.
Differences are taken directly: the dot-product shortcut cancels far from the origin.
"""

import numpy as np

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.distances.jit import integer, kernel
from rulepeak.distances.lanes import (
    LANES,
    Lanes,
    if_less,
    load,
    prefetch,
    splat,
    store,
    transpose_eight,
)

#: Not a power of two, at which a strip's lines would compete for the same few places in the cache.
WIDTH = 240

#: In place of the factor of each squared difference, for plain Euclidean distances.
UNWEIGHTED = np.empty((0, 0))

#: For kernels that allocate nothing. Counting references would cost more than their work.
inner_kernel = kernel(_nrt=False, no_cpython_wrapper=True, fastmath={"contract"})
inline_kernel = kernel(_nrt=False, no_cpython_wrapper=True, fastmath={"contract"}, forceinline=True)


@kernel(no_cpython_wrapper=True)
def new_strip(lines: int) -> FloatArray:
    """Room for a strip, starting on a cache line so that no load straddles two."""
    memory = np.empty(lines * WIDTH + 8)
    start = -np.intp(memory.ctypes.data) % 64 // 8
    return memory[start : start + lines * WIDTH].reshape((lines, WIDTH))


@inner_kernel
def whole_lanes(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@inline_kernel
def gather(rows: FloatArray, picks: IntArray, count: int, strip: FloatArray) -> None:
    """Copy the first `count` picked rows into a strip. The last one fills the spare lanes."""
    columns, padded = rows.shape[1], whole_lanes(count)
    for i in range(count, padded):
        picks[i] = picks[count - 1]
    if columns < 8:
        for j in range(columns):
            for i in range(padded):
                strip[j, i] = rows[np.uintp(picks[i]), j]
        return
    for i in range(0, padded, 8):
        for j in range(0, columns, 8):
            transpose_eight(rows, picks, i, min(j, columns - 8), strip)


@inner_kernel
def pick_next(n: int, start: int, picks: IntArray) -> int:
    """Pick as many of `n` rows from `start` on as fit in a strip, and return their number."""
    count = min(WIDTH, n - start)
    for i in range(count):
        picks[i] = start + i
    return count


@inner_kernel
def gather_next(rows: FloatArray, start: int, picks: IntArray, strip: FloatArray) -> int:
    """Copy as many rows from `start` on as fit in a strip, and return their number."""
    count = pick_next(len(rows), start, picks)
    gather(rows, picks, count, strip)
    return count


@inline_kernel
def _four_squares(
    strip: FloatArray, i: int, centers: FloatArray, factors: FloatArray, first: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Squared distances to four centres, which share each load. Past the last, it is repeated."""
    last = len(centers) - 1
    a, b = centers[first], centers[min(first + 1, last)]
    c, d = centers[min(first + 2, last)], centers[min(first + 3, last)]
    to_a = to_b = to_c = to_d = splat(0.0)
    if len(factors):
        last = len(factors) - 1
        fa, fb = factors[min(first, last)], factors[min(first + 1, last)]
        fc, fd = factors[min(first + 2, last)], factors[min(first + 3, last)]
        for j in range(len(a)):
            x = load(strip, j, i)
            p, q, r, s = x - a[j], x - b[j], x - c[j], x - d[j]
            to_a, to_b = to_a + p * fa[j] * p, to_b + q * fb[j] * q
            to_c, to_d = to_c + r * fc[j] * r, to_d + s * fd[j] * s
    else:
        for j in range(len(a)):
            x = load(strip, j, i)
            p, q, r, s = x - a[j], x - b[j], x - c[j], x - d[j]
            to_a, to_b, to_c, to_d = to_a + p * p, to_b + q * q, to_c + r * r, to_d + s * s
    return to_a, to_b, to_c, to_d


@inner_kernel
def all_squares(
    strip: FloatArray,
    count: int,
    centers: FloatArray,
    factors: FloatArray,
    out: FloatArray,
    coming: FloatArray,
) -> None:
    """Set line c of `out` to the squared distances to centre c. It needs three spare lines.

    `factors` weigh the columns: a row for each centre, one for all, or `UNWEIGHTED`. Meanwhile
    the first of the `coming` rows arrive from memory.
    """
    cell, end = 0, min(WIDTH, len(coming)) * coming.shape[1]
    few = LANES * coming.shape[1] // max(1, (len(centers) + 3) // 4) + 1
    for i in range(0, count, LANES):
        for c in range(0, len(centers), 4):
            stop = min(end, cell + few)
            while cell < stop:
                prefetch(coming, 0, cell)
                cell += 8
            first, second, third, fourth = _four_squares(strip, i, centers, factors, c)
            store(out, c, i, first)
            store(out, c + 1, i, second)
            store(out, c + 2, i, third)
            store(out, c + 3, i, fourth)


@inner_kernel
def two_nearest(
    rows: FloatArray,
    picks: IntArray,
    count: int,
    centers: FloatArray,
    factors: FloatArray,
    strip: FloatArray,
    out: FloatArray,
) -> None:
    """Set `out` to the nearest centre (the first, on ties) and the two least squared distances."""
    few = LANES // ((len(centers) + 3) // 4) + 1
    for i in range(0, count, LANES):
        gather(rows, picks[i:], min(LANES, count - i), strip)
        ahead, end = i + LANES, min(count, i + 2 * LANES) if rows.shape[1] >= 8 else 0
        label, least, next_least = splat(0.0), splat(np.inf), splat(np.inf)
        for c in range(0, len(centers), 4):
            # The next rows arrive from memory, a few at a time, while these are measured.
            for row in range(ahead, min(ahead + few, end)):
                for j in range(0, rows.shape[1], 8):
                    prefetch(rows, picks[row], j)
            ahead += few
            squares = _four_squares(strip, integer(0), centers, factors, c)
            for step in range(4):
                if c + step < len(centers):
                    square = squares[step]
                    label = if_less(square, least, c + step, label)
                    loser = if_less(square, least, least, square)
                    least = if_less(square, least, square, least)
                    next_least = if_less(loser, next_least, loser, next_least)
        store(out, 0, i, label)
        store(out, 1, i, least)
        store(out, 2, i, next_least)


@inner_kernel
def put_memberships(
    shares: FloatArray,
    scales: FloatArray,
    start: int,
    count: int,
    labels: IntArray,
    memberships: FloatArray,
) -> None:
    """Write a strip's memberships, each a share times its row's scale, and the largest's place."""
    for i in range(count):
        row, label, most = memberships[start + i], 0, -1.0
        for c in range(len(row)):
            row[c] = shares[c, i] * scales[i]
            label, most = (c if shares[c, i] > most else label), max(most, shares[c, i])
        labels[start + i] = label
