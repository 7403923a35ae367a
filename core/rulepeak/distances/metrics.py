"""The metrics, in the form that kernels take."""

from typing import Literal, NamedTuple

import numpy as np

from rulepeak.arrays import FloatArray

MetricName = Literal[
    "euclidean",
    "manhattan",
    "minkowski",
    "chebyshev",
    "cosine",
    "matching",
    "jaccard",
    "gower",
    "precomputed",
]

#: `COSINE` takes rows of unit length. `GOWER` also serves simple matching and Jaccard.
EUCLIDEAN, MANHATTAN, MINKOWSKI, CHEBYSHEV, COSINE, GOWER, PRECOMPUTED = range(7)

#: The rows of `Metric.columns`. A column adds min(|a - b| GAIN, CAP) to Gower's numerator and
#: WEIGHT to its denominator, unless a value is missing or both equal ABSENT.
GAIN, CAP, WEIGHT, ABSENT = range(4)


class Metric(NamedTuple):
    """A metric as one argument for a kernel; every metric has the same Numba type."""

    code: int = EUCLIDEAN
    #: Minkowski's power.
    p: float = 2.0
    #: Gower's description of each column.
    columns: FloatArray = np.empty((4, 0))
    #: Gower's distance for a pair with no usable column.
    undefined: float = 0.0


def minkowski(p: float) -> Metric:
    """The Minkowski metric, by a faster kernel where the power has one."""
    return Metric({1: MANHATTAN, 2: EUCLIDEAN, np.inf: CHEBYSHEV}.get(p, MINKOWSKI), float(p))


def gower(X: FloatArray, kinds: tuple[str, ...], weights: FloatArray) -> Metric:
    """Gower's metric, with the ranges of `X`, whose logratio columns are already logarithms."""
    ranged = np.array([kind in ("interval", "logratio", "ordinal") for kind in kinds])
    spread = np.fmax.reduce(X, axis=0) - np.fmin.reduce(X, axis=0)
    columns = np.empty((4, len(kinds)))
    # With a huge gain, any difference between two levels reaches the cap.
    columns[GAIN] = np.where(ranged, weights / np.where(spread > 0, spread, np.inf), 1e300)
    columns[CAP] = np.where(ranged, np.inf, weights)
    columns[WEIGHT] = weights
    columns[ABSENT] = [0.0 if kind == "asymmetric" else np.nan for kind in kinds]
    return Metric(GOWER, columns=columns)
