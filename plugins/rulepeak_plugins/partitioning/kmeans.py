"""k-means."""

from typing import Any, Self

import numpy as np

from rulepeak.arrays import Data
from rulepeak.clustering import BaseClusterer, Clustering, shared
from rulepeak.distances.points import Points
from rulepeak.parameters import parametrized


@parametrized
class KMeans(BaseClusterer):
    """Lloyd's k-means, from k-means++ starts."""

    n_clusters: int = shared.n_clusters()
    n_init: int = shared.n_init(10)
    max_iter: int = shared.max_iter(300)
    random_state: shared.Seed = shared.random_state()

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        self._weights = sample_weight
        return super().fit(X)

    def cluster(self, points: Points) -> Clustering:
        random, rows = shared.generator(self.random_state), points.rows
        weights = np.ones(len(rows)) if self._weights is None else np.asarray(self._weights, float)
        runs = []
        for _ in range(self.n_init):
            centers, odds = rows[:0], weights
            for _ in range(self.n_clusters):
                centers = np.vstack([centers, rows[random.choice(len(rows), p=odds / odds.sum())]])
                labels, distances = points.nearest(Points(centers))
                odds = weights * distances**2
            for iteration in range(1, self.max_iter + 1):  # noqa: B007
                for c in np.unique(labels):
                    centers[c] = np.average(rows[labels == c], 0, weights[labels == c])
                previous, (labels, distances) = labels, points.nearest(Points(centers))
                if np.array_equal(previous, labels):
                    break
            runs.append((float(weights @ distances**2), iteration, labels, centers))
        self.inertia_, self.n_iter_, labels, centers = min(runs, key=lambda run: run[0])
        return Clustering(labels, centers)
