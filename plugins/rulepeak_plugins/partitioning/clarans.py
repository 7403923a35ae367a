"""Medoids by randomised search."""

import math

import numpy as np

from rulepeak.arrays import IntArray
from rulepeak.clustering import Clustering, MetricClusterer, shared
from rulepeak.distances.points import Points
from rulepeak.distances.threads import parallel_map
from rulepeak.parameters import parameter, parametrized
from rulepeak_plugins.partitioning.medoid_search import begin, partition, try_swaps

_WAY_OUT = "Lower n_clusters, or use clara."


@parametrized
class CLARANS(MetricClusterer):
    """Medoids by random swaps, judged on all rows, with no matrix of all distances.

    One pass over the rows prices a random candidate against all k medoids, so a candidate stands
    for k of the paper's neighbours. `predict` gives the nearest medoid.

    Attributes
    ----------
    medoid_indices_ : each cluster's medoid, as a row number.
    inertia_ : the sum of distances to the nearest medoid.

    References
    ----------
    Ng and Han (2002), CLARANS: a method for clustering objects for spatial data mining.

    Examples
    --------
    >>> CLARANS(2).fit([[0], [1], [2], [10], [11], [15]]).medoid_indices_.tolist()
    [1, 4]
    """

    n_clusters: int = shared.n_clusters()
    patience: int | None = parameter(
        None,
        "Stop once this many candidates fail in a row; none means 1.25% of the rows, from 250 "
        "to 500.",
        at_least=1,
    )
    n_init: int = shared.n_init(2)
    random_state: shared.Seed = shared.random_state()

    def cluster(self, points: Points) -> Clustering:
        starts = shared.generator(self.random_state).integers(2**63, size=self.n_init)
        ends = parallel_map(lambda seed: partition(points, self._search(points, seed)), starts)
        found, self.inertia_ = min(ends, key=lambda end: end[1])
        return found

    def _search(self, points: Points, seed: np.int64) -> IntArray:
        n, k = len(points), self.n_clusters
        # The paper's share has no upper bound, which would make the time quadratic.
        patience = min(n, self.patience or min(500, max(250, math.ceil(0.0125 * (n - k)))))
        # Going round one random order, no candidate is tried twice on the same medoids.
        order = np.random.default_rng(seed).permutation(n)
        search = begin(order[-k:], points.take(order[-k:]).distances(points, _WAY_OUT))
        start, failures, step = 0, 0, max(8, 2**17 // n)
        while failures < patience:
            candidates = order[start : start + step]
            distances = points.take(candidates).distances(points, _WAY_OUT)
            failures = try_swaps(search, candidates, distances, failures, patience)
            start = (start + len(candidates)) % n
        return search.medoids
