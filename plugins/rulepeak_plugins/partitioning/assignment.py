"""Sending each row of a block to its nearest centre, and adding up each cluster's rows.

Between rounds a block remembers its labels, its sums and Hamerly's two bounds. Only the rows whose
bounds overlap are measured again, and only those that move change the sums.

Hamerly (2010), Making k-means even faster.
"""

import math
from typing import Any

import numpy as np

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.distances.jit import integer, kernel
from rulepeak.distances.lanes import LANES, load, sqrt, store
from rulepeak_plugins.partitioning.blocks import Block
from rulepeak_plugins.partitioning.strips import (
    WIDTH,
    inline_kernel,
    inner_kernel,
    new_strip,
    pick_next,
    two_nearest,
)

#: A cluster's sums: how many of its rows have any weight; a checksum of which they are; their
#: weight; then for each column the differences from the centre, and then the squares of those.
COUNT, CHECKSUM, WEIGHT, MOMENTS = range(4)

#: Sums are taken afresh once their squares have fallen this far, and so lost as many digits.
_WORN = 1e-4
_ROUNDING = 1 + 1e-12


def cluster_sums(block: Block, centers: FloatArray, factors: FloatArray) -> FloatArray:
    """A row of sums for each cluster. The block overwrites it in the next round."""
    if fresh := block.memory is None:
        n, (k, columns) = len(block.rows), centers.shape
        block.memory = (
            np.empty(n, dtype=np.uint32),
            np.empty((2, n)),
            np.zeros((k, MOMENTS + 2 * columns)),
            np.zeros(k),
            centers,
            factors,
        )
    memory = block.memory
    if _reassign(block.rows, block.weights, centers, factors, fresh, *memory):
        block.memory = None
        return cluster_sums(block, centers, factors)
    block.memory = (*memory[:4], centers, factors)
    sums: FloatArray = memory[2]
    return sums


def last_labels(block: Block) -> IntArray:
    """Each row's cluster, straight after `cluster_sums`."""
    labels: IntArray = block.memory[0]
    return labels


def nearest(
    rows: FloatArray, centers: FloatArray, factors: FloatArray
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Each row's nearest centre, and its squared distances to that and to the next."""
    labels, squares = np.empty(len(rows), dtype=np.intp), np.empty((2, len(rows)))
    _nearest(rows, centers, factors, labels, squares)
    return labels, squares[0], squares[1]


@kernel
def _nearest(
    rows: FloatArray, centers: FloatArray, factors: FloatArray, labels: IntArray, out: FloatArray
) -> None:
    strip, found = new_strip(rows.shape[1]), new_strip(integer(3))
    picks = np.empty(WIDTH, np.intp)
    for start in range(0, len(rows), WIDTH):
        count = pick_next(len(rows), start, picks)
        two_nearest(rows, picks, count, centers, factors, strip, found)
        for i in range(count):
            row = np.uintp(start + i)
            labels[row], out[0, row], out[1, row] = int(found[0, i]), found[1, i], found[2, i]


@kernel
def _reassign(
    rows: FloatArray,
    weights: FloatArray,
    centers: FloatArray,
    factors: FloatArray,
    fresh: bool,
    labels: IntArray,
    bounds: FloatArray,
    sums: FloatArray,
    peaks: FloatArray,
    old_centers: FloatArray,
    old_factors: FloatArray,
) -> bool:
    """Bring the labels, bounds and sums up to date, and say whether the sums are worn."""
    strip, found = new_strip(rows.shape[1]), new_strip(integer(3))
    picks, drift = np.empty(WIDTH, np.intp), np.empty(4 * len(centers))
    _follow(old_centers, centers, sums)
    _measure_drift(old_centers, old_factors, centers, factors, drift)
    _raise_peaks(sums, peaks)
    start = integer(0)
    while start < len(rows):
        if fresh:
            count = pick_next(len(rows), start, picks)
            start += count
        else:
            start, count = _pick_doubtful(labels, bounds, drift, start, picks)
        two_nearest(rows, picks, count, centers, factors, strip, found)
        for i in range(0, count, LANES):
            store(found, 1, i, sqrt(load(found, 1, i)))
            store(found, 2, i, sqrt(load(found, 2, i)))
        for i in range(count):
            row, label = np.uintp(picks[i]), np.uint32(found[0, i])
            bounds[0, row], bounds[1, row] = found[1, i], found[2, i]
            if fresh or label != labels[row]:
                if not fresh:
                    _add(rows, row, -weights[row], centers, labels[row], sums)
                _add(rows, row, weights[row], centers, label, sums)
                labels[row] = label
    return _raise_peaks(sums, peaks)


@inner_kernel
def _pick_doubtful(
    labels: IntArray, bounds: FloatArray, drift: FloatArray, start: int, picks: IntArray
) -> tuple[int, int]:
    """Loosen bounds from `start` on until a strip's worth overlap. Return the end and count."""
    row, count, end = np.uintp(start), np.uintp(0), np.uintp(len(labels))
    one, two, three = np.uintp(1), np.uintp(2), np.uintp(3)
    upper, lower = bounds[0], bounds[1]
    while row < end and count < np.uintp(WIDTH):
        at = np.uintp(4 * labels[row])
        high = (upper[row] + drift[at]) * drift[at + one]
        low = (lower[row] - drift[at + two]) * drift[at + three]
        upper[row], lower[row], picks[count] = high, low, row
        count += np.uintp(not high < low)
        row += one
    return integer(row), integer(count)


@inner_kernel
def _measure_drift(
    old_centers: FloatArray,
    old_factors: FloatArray,
    centers: FloatArray,
    factors: FloatArray,
    drift: FloatArray,
) -> None:
    """For each centre: its move, the most its distances stretch, and the worst of the others."""
    farthest, next_farthest, shrink = 0.0, 0.0, 1.0
    for c in range(len(centers)):
        square, stretch = 0.0, 1.0
        for j in range(centers.shape[1]):
            step = (centers[c, j] - old_centers[c, j]) ** 2
            if len(factors):
                old, new = old_factors[c, j], factors[c, j]
                step *= old
                if old != new:
                    stretch, shrink = max(stretch, new / old), min(shrink, new / old)
            square += step
        move = math.sqrt(square)
        drift[4 * c], drift[4 * c + 1] = move, math.sqrt(stretch) * _ROUNDING
        farthest, next_farthest = max(farthest, move), max(next_farthest, min(farthest, move))
    for c in range(len(centers)):
        drift[4 * c + 2] = next_farthest if drift[4 * c] == farthest else farthest
        drift[4 * c + 3] = math.sqrt(shrink)


@inner_kernel
def _follow(old_centers: FloatArray, centers: FloatArray, sums: FloatArray) -> None:
    """Restate the sums about the new centres."""
    columns = centers.shape[1]
    for c in range(len(centers)):
        first, second, weight = sums[c, MOMENTS:], sums[c, MOMENTS + columns :], sums[c, WEIGHT]
        for j in range(columns):
            step = centers[c, j] - old_centers[c, j]
            second[j] += step * (weight * step - 2 * first[j])
            first[j] -= weight * step


@inner_kernel
def _raise_peaks(sums: FloatArray, peaks: FloatArray) -> bool:
    """Note each cluster's largest sum of squares so far, and say whether any is now far below."""
    worn = False
    for c in range(len(sums)):
        square = 0.0
        for j in range((sums.shape[1] + MOMENTS) // 2, sums.shape[1]):
            square += sums[c, j]
        if sums[c, COUNT] == 0:
            square = peaks[c] = 0.0
            for j in range(sums.shape[1]):
                sums[c, j] = 0.0
        worn |= square < _WORN * peaks[c]
        peaks[c] = max(peaks[c], square)
    return worn


@inline_kernel
def _add(
    rows: FloatArray, row: Any, weight: float, centers: FloatArray, c: Any, sums: FloatArray
) -> None:
    """Add a row to a cluster's sums; with a negative weight, take it out."""
    columns, sign = rows.shape[1], int(weight > 0) - int(weight < 0)
    mixed = (np.uint64(row) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    sums[c, COUNT] += sign
    sums[c, CHECKSUM] += sign * np.int64(mixed >> np.uint64(38))
    sums[c, WEIGHT] += weight
    whole = columns - columns % LANES
    for j in range(0, whole, LANES):
        steps = load(rows, row, j) - load(centers, c, j)
        at, square_at = MOMENTS + j, MOMENTS + columns + j
        store(sums, c, at, load(sums, c, at) + weight * steps)
        store(sums, c, square_at, load(sums, c, square_at) + weight * steps * steps)
    x, center = rows[row, whole:], centers[c, whole:]
    first, second = sums[c, MOMENTS + whole :], sums[c, MOMENTS + columns + whole :]
    for j in range(columns % LANES):
        step = x[j] - center[j]
        first[j] += weight * step
        second[j] += weight * step * step
