"""The loop of k-means and of its attribute-weighted kin."""

from collections.abc import Callable

import attrs
import numpy as np

from rulepeak.arrays import FloatArray
from rulepeak.errors import ParameterError
from rulepeak_plugins.partitioning.assignment import (
    COUNT,
    MOMENTS,
    WEIGHT,
    cluster_sums,
    nearest,
)
from rulepeak_plugins.partitioning.blocks import Blocks
from rulepeak_plugins.partitioning.iterative import Rated, Run
from rulepeak_plugins.partitioning.seeding import reseed
from rulepeak_plugins.partitioning.strips import UNWEIGHTED


@attrs.frozen(eq=False)
class Means:
    """A row belongs to the centre with the least sum of factor x squared difference."""

    centers: FloatArray
    factors: FloatArray = UNWEIGHTED
    #: The column weights from which the factors came.
    weights: FloatArray = UNWEIGHTED

    def rate(self, rows: FloatArray) -> Rated:
        return Rated(*nearest(rows, self.centers, self.factors)[:2])


def lloyd(
    blocks: Blocks,
    start: Means,
    max_iter: int,
    least_move: float = 0.0,
    reweigh: Callable[[FloatArray, FloatArray], Means] | None = None,
    score: Callable[[Means, FloatArray], float] = lambda _, squares: float(squares.sum()),
) -> Run:
    """Assign rows and take means, until no row moves or the centres' squared move is small.

    `reweigh` and `score` are given each cluster's sum of squared differences in each column.
    """
    blocks, squares = blocks.fresh(), MOMENTS + start.centers.shape[1]
    model, sums = _assign(blocks, start, start)
    n_iter, converged, members = 0, False, b""
    while n_iter < max_iter and not converged:
        n_iter += 1
        steps = sums[:, MOMENTS:squares] / sums[:, WEIGHT:MOMENTS]
        if reweigh is None:
            moved = Means(model.centers + steps, model.factors, model.weights)
        else:
            scatter = sums[:, squares:] - steps * sums[:, MOMENTS:squares]
            moved = reweigh(model.centers + steps, scatter)
        if members == (members := sums[:, :WEIGHT].tobytes()):
            # No row has moved, so this last step only mends the rounding of the one before.
            model, converged = moved, True
        else:
            model, sums = _assign(blocks, moved, start)
            if model is moved:
                move = np.vdot(steps, steps) if least_move else np.inf
                converged = bool(move < least_move and move < _most_move(sums, squares))
            else:
                members = b""
    return Run(model, score(model, sums[:, squares:]), n_iter, converged)


def _most_move(sums: FloatArray, squares: int) -> float:
    """A move above this matters to the clusters, even if outliers make it a tiny share of all."""
    return float(0.01 * sums[:, squares:].mean(axis=1).sum() / sums[:, WEIGHT].sum())


def _assign(blocks: Blocks, model: Means, start: Means) -> tuple[Means, FloatArray]:
    """Each cluster's sums, after starting any empty cluster anew on the farthest row."""
    sums = blocks.total(cluster_sums, model.centers, model.factors)
    # A new centre can take all the rows of an old one, but keeps the row that it stands on.
    for _ in model.centers:
        if sums[:, COUNT].all():
            break
        empty = sums[:, COUNT] == 0
        factors, weights, common = model.factors, model.weights, UNWEIGHTED
        if len(factors):
            factors = np.where(empty[:, None], start.factors, factors)
            weights = np.where(empty[:, None], start.weights, weights)
            common = start.factors.mean(axis=0, keepdims=True)
        model = Means(reseed(blocks, model.centers, empty, common), factors, weights)
        sums = blocks.total(cluster_sums, model.centers, model.factors)
    if not sums[:, COUNT].all():
        raise ParameterError(
            "A cluster stays empty, because weights of 0 hide the differences between rows. "
            "Use fewer clusters, or more even weights."
        )
    return model, sums
