"""Subtractive clustering."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.clustering import BaseClusterer, Clustering, shared
from rulepeak.distances.exp import fast_exp
from rulepeak.distances.jit import kernel
from rulepeak.distances.points import Points
from rulepeak.distances.tiles import TILE, tile_buffer, tile_squares
from rulepeak.errors import ParameterError
from rulepeak.parameters import parameter, parametrized
from rulepeak.tables.scaling import Scale
from rulepeak_plugins.fuzzy.peaks import take_peaks
from rulepeak_plugins.fuzzy.potentials import exact_potentials


@parametrized
class Subtractive(BaseClusterer):
    """Subtractive clustering."""

    radius: float | Sequence[float] | Literal["auto"] = parameter(
        "auto", "A centre's reach after scaling: one number, or one for each column.", above=0
    )
    squash: float = parameter(1.25, "Potential is subtracted out to squash x radius.", above=0)
    accept_ratio: float = parameter(
        0.5, "A peak above this share of the first is a centre.", at_least=0, at_most=1
    )
    reject_ratio: float = parameter(
        0.15, "A peak below this share of the first ends the search.", at_least=0, at_most=1
    )
    scale: Scale = shared.scale("minmax")

    def cluster(self, points: Points) -> Clustering:
        if self.reject_ratio > self.accept_ratio:
            raise ParameterError("reject_ratio must not be above accept_ratio.")
        self.radius_: float | FloatArray
        if isinstance(self.radius, str):
            self.radius_ = float(np.sqrt(points.rows.var(axis=0).sum())) or 1.0
            self.notes_.append(f"Chose radius {self.radius_:.3g}.")
        elif np.ndim(self.radius):
            self.radius_ = self.space_.features.expand(self.radius, "radius")
        else:
            self.radius_ = float(np.asarray(self.radius))
        self._origin = points.rows[0].copy()
        scaled = self._in_half_radii(points)
        self.potentials_ = exact_potentials(scaled)

        def lower(center: int, left: FloatArray, gaps: FloatArray) -> None:
            _subtract(
                scaled.rows[center], scaled.tiles, left[center], self.squash**-2.0, left, gaps
            )

        peaks = take_peaks(self.potentials_, lower, self.accept_ratio, self.reject_ratio)
        self.center_indices_, self.center_potentials_ = map(np.array, zip(*peaks, strict=True))
        labels = scaled.nearest(scaled.take(self.center_indices_))[0]
        return Clustering(labels, points.rows[self.center_indices_], ordered=True)

    def assign(self, points: Points) -> IntArray:
        return self._in_half_radii(points).nearest(self._in_half_radii(Points(self.centers_)))[0]

    def _in_half_radii(self, points: Points) -> Points:
        return Points((points.rows - self._origin) * (2 / self.radius_))


@kernel(fastmath={"contract"})
def _subtract(
    center: FloatArray,
    tiles: FloatArray,
    height: float,
    decay: float,
    left: FloatArray,
    gaps: FloatArray,
) -> None:
    squares = tile_buffer()
    for t in range(len(tiles)):
        count = min(TILE, len(left) - t * TILE)
        tile_squares(center, tiles[t], count, squares)
        potentials, nearest = left[t * TILE :], gaps[t * TILE :]
        for i in range(count):
            potentials[i] -= height * fast_exp(-decay * squares[i])
            gap = 0.5 * math.sqrt(squares[i])
            nearest[i] = gap if gap < nearest[i] else nearest[i]
