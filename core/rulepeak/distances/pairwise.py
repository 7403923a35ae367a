"""The matrix of distances between rows."""

from collections.abc import Sequence

import numpy as np

from rulepeak.arrays import Data, FloatArray
from rulepeak.distances.metrics import MetricName
from rulepeak.distances.space import Space
from rulepeak.tables import Kind
from rulepeak.tables.scaling import Scale


def pairwise_distances(
    X: Data,
    Y: Data | None = None,
    metric: MetricName = "euclidean",
    *,
    kinds: Sequence[Kind] | None = None,
    weights: Sequence[float] | None = None,
    scale: Scale = "none",
    p: float = 2.0,
) -> FloatArray:
    """The distance from each row of `X` to each row of `Y`, or of `X` itself.

    Scalings, levels and Gower's ranges are learned from `X` alone. A Gower pair with no usable
    column is NaN.

    Examples
    --------
    >>> pairwise_distances([[20, 0], [30, 1], [40, 1]], metric="gower")[0].tolist()
    [0.0, 0.75, 1.0]
    """
    space, points = Space.fit(
        X, metric, scale=scale, kinds=kinds, weights=weights, p=p, undefined=True
    )
    way_out = "Measure a part of the rows at a time."
    if Y is None:
        matrix: FloatArray = points.matrix(way_out)
        np.fill_diagonal(matrix, 0.0)
        return matrix
    if metric == "precomputed":
        return np.array(space.points(Y).rows.T)
    return points.distances(space.points(Y), way_out)
