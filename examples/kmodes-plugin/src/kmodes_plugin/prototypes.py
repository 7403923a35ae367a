"""k-prototypes and k-modes (Huang 1998)."""

import numpy as np

from rulepeak.arrays import BoolArray, FloatArray, IntArray
from rulepeak.clustering import BaseClusterer, Clustering, shared
from rulepeak.distances.points import Points
from rulepeak.parameters import parameter, parametrized


@parametrized
class KPrototypes(BaseClusterer):
    """A row costs its squared distance in the numbers, plus `gamma` for each unlike category.

    A gap costs nothing, and is left out of means and modes.
    """

    takes_gaps = True
    takes_codes = True

    n_clusters: int = shared.n_clusters()
    gamma: float = parameter(0.5, "The cost of one unlike category.", above=0)
    n_init: int = shared.n_init(10)
    max_iter: int = shared.max_iter(100)
    random_state: shared.Seed = shared.random_state()

    def cluster(self, points: Points) -> Clustering:
        random = shared.generator(self.random_state)
        runs = (self._run(points.rows, random) for _ in range(self.n_init))
        self.inertia_, labels, prototypes = min(runs, key=lambda run: run[0])
        return Clustering(labels, centers=prototypes)

    def assign(self, points: Points) -> IntArray:
        labels: IntArray = self._costs(points.rows, self.centers_).argmin(axis=1)
        return labels

    def _categorical(self) -> BoolArray:
        return np.array([column.has_levels for column in self.space_.features.sources])

    def _costs(self, rows: FloatArray, prototypes: FloatArray) -> FloatArray:
        differences = np.nan_to_num(rows[:, None] - prototypes)
        costs = np.where(self._categorical(), self.gamma * (differences != 0), differences**2)
        totals: FloatArray = costs.sum(axis=2)
        return totals

    def _run(
        self, rows: FloatArray, random: np.random.Generator
    ) -> tuple[float, IntArray, FloatArray]:
        prototypes = rows[[random.integers(len(rows))]]
        while len(prototypes) < self.n_clusters:  # as k-means++ starts
            odds = self._costs(rows, prototypes).min(axis=1) + 1e-12
            prototypes = np.vstack([prototypes, random.choice(rows, p=odds / odds.sum())])
        costs = self._costs(rows, prototypes)
        for _ in range(self.max_iter):
            labels = costs.argmin(axis=1)
            for number, prototype in enumerate(prototypes):
                self._update(prototype, rows[labels == number])
            costs = self._costs(rows, prototypes)
            if np.array_equal(labels, costs.argmin(axis=1)):
                break
        return float(costs.min(axis=1).sum()), costs.argmin(axis=1), prototypes

    def _update(self, prototype: FloatArray, members: FloatArray) -> None:
        for j, categorical in enumerate(self._categorical()):
            if len(known := members[~np.isnan(members[:, j]), j]):
                values, counts = np.unique(known, return_counts=True)
                prototype[j] = values[counts.argmax()] if categorical else known.mean()


@parametrized
class KModes(KPrototypes):
    """k-prototypes with every column, numbers too, taken as a category."""

    gamma: float = parameter(1.0, "The cost of one unlike value.", above=0)

    def _categorical(self) -> BoolArray:
        return np.ones(len(self.space_.features.sources), dtype=bool)
