"""Taking peaks one by one, each lowering the potential around it."""

from collections.abc import Callable, Iterator

import numpy as np

from rulepeak.arrays import FloatArray

#: Potentials this close, relative to the first peak, are tied: their sums differ only by rounding.
_TIE = 1e-12


def take_peaks(
    potentials: FloatArray,
    lower: Callable[[int, FloatArray, FloatArray], None],
    accept_ratio: float,
    reject_ratio: float,
) -> Iterator[tuple[int, float]]:
    """Yield each centre and its potential when taken, by Chiu's rule.

    `lower(centre, left, gaps)` subtracts a centre's share from the potentials that are left, and
    brings each candidate's distance to its nearest centre, in radii, up to date.
    """
    left, gaps = potentials.copy(), np.full(len(potentials), np.inf)
    first = float(left.max())
    while True:
        peak = _highest(left, first)
        if left[peak] <= max(accept_ratio, _TIE) * first and np.isfinite(gaps[0]):
            # Passing over a row changes no other, so all that would be are passed over at once.
            left[(left + first * gaps < first) & (left <= accept_ratio * first)] = 0.0
            peak = _highest(left, first)
            if left[peak] < reject_ratio * first or left[peak] <= _TIE * first:
                return
        yield peak, float(left[peak])
        lower(peak, left, gaps)
        left[peak] = 0.0


def _highest(left: FloatArray, first: float) -> int:
    return int((left >= left.max() - _TIE * first).argmax())
