"""What k-means, c-means, the weighted family and EM share: starts, restarts, and Dask input."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rulepeak.arrays import Data, FloatArray, IntArray
from rulepeak.clustering import BaseClusterer, Clustering, shared
from rulepeak.clustering.result import order_of_appearance
from rulepeak.distances.points import Points
from rulepeak.distances.space import Space
from rulepeak.distances.threads import parallel_map, thread_count, thread_limit
from rulepeak.distributed import is_dask, map_rows, spread
from rulepeak.errors import DataError, ParameterError
from rulepeak.parameters import check_parameters, parameter, parametrized
from rulepeak_plugins.partitioning.blocks import Block, Blocks, first_least
from rulepeak_plugins.partitioning.seeding import Seeding, draw_luck, draw_sample, seed
from rulepeak_plugins.partitioning.strips import UNWEIGHTED

Init = Seeding | Sequence[Any]

_AUTO_STARTS = 10
_ROWS_PER_CLUSTER = 256


def init(default: Seeding = "k-means++") -> Any:
    return parameter(
        default, "How to choose the first centres; or these, in the input's units.", keyword=True
    )


class Rated(NamedTuple):
    """What a model says of each row."""

    labels: IntArray
    #: Each row's part in the objective, which is to be small.
    losses: FloatArray
    memberships: FloatArray | None = None


class Model(Protocol):
    @property
    def centers(self) -> FloatArray: ...
    def rate(self, rows: FloatArray) -> Rated: ...


class Run(NamedTuple):
    """Where one start ended."""

    model: Any
    #: The run with the least is kept.
    score: float
    n_iter: int
    converged: bool

    @classmethod
    def at(cls, model: Any) -> Self:
        """A run that has yet to begin."""
        return cls(model, np.inf, 0, False)


@parametrized
class IterativeClusterer(BaseClusterer):
    """Improves a model from sums over blocks of rows, which may lie on other machines.

    Fitted on a Dask array or data frame, `labels_` and `memberships_` are lazy Dask collections.
    """

    #: Whether a model gives memberships.
    soft: ClassVar[bool] = False

    n_clusters: int = shared.n_clusters()
    init: Init = init()
    n_init: int | Literal["auto"] = parameter(
        "auto",
        "How many starts to try; the best is kept. Auto is ten, nine of them on a sample if there "
        "are many rows.",
        at_least=1,
        keyword=True,
    )
    max_iter: int = shared.max_iter(300)
    random_state: shared.Seed = shared.random_state()

    def search(self, blocks: Blocks) -> Run:
        """The algorithm itself, which calls `best_run`."""
        raise NotImplementedError

    def conclude(self, model: Any, loss: float, blocks: Blocks) -> dict[str, Any]:
        """Set the fitted attributes, and return those that have an entry for each cluster."""
        raise NotImplementedError

    def work_per_row(self, columns: int) -> int:
        return (columns + 4) * (self.n_clusters + 8)

    @property
    def keeps_order(self) -> bool:
        """Whether the user has numbered the clusters, by giving something for each."""
        return not isinstance(self.init, str)

    def sample_rows(self, columns: int) -> int:
        """How many rows are enough to tell a good start from a poor one."""
        return _ROWS_PER_CLUSTER * max(self.n_clusters, 4)

    def best_run(
        self,
        blocks: Blocks,
        run: Callable[[Blocks, FloatArray], Run],
        factors: FloatArray = UNWEIGHTED,
        resume: Callable[[Any], Run] | None = None,
    ) -> Run:
        """The best of `run(rows, centres)`, over the starts that `init` and `n_init` ask for.

        The rows are `blocks`, or a sample of them. A sample's best model then goes on with all the
        rows, through `resume` if its centres alone would not do.
        """
        k, method = self.n_clusters, self.init
        if not isinstance(method, str):
            return run(blocks, self.given_centers())
        starts = _AUTO_STARTS if isinstance(self.n_init, str) else self.n_init
        random = shared.generator(self.random_state)
        lucks = draw_luck(random, 1 if method == "subtractive" else starts, k)

        def best(rows: Blocks, lucks: FloatArray) -> Run:
            _ = rows.weights  # once, and not for each start

            def start(luck: FloatArray) -> Run:
                return run(rows, seed(rows, cast(Seeding, method), luck, factors))

            if type(rows) is not Blocks:  # the workers are busy with each start's blocks
                return _least(list(map(start, lucks)))
            whole = len(rows) > 1 and len(lucks) >= 2 * thread_count()
            return _least(list(spread(start, lucks, parallel_map if whole else map)))

        columns = len(self.space_.features.kinds)
        size = self.sample_rows(columns)
        if self.n_init == "auto" and len(lucks) > 1 and blocks.row_count >= 2 * size:
            sample = Blocks.cut(
                draw_sample(blocks, random.random(size)), self.work_per_row(columns)
            )
            with suppress(ParameterError):  # the sample may lack the rare rows that make up k
                model = best(sample, lucks[1:]).model
                resumed = resume(model) if resume else run(blocks, model.centers)
                # One start sees every row, and so finds a cluster too small for the sample.
                return _least([best(blocks, lucks[:1]), resumed])
        return best(blocks, lucks)

    def fit(self, X: Data, y: Any = None) -> Self:
        """Find the clusters of `X`, which may be a Dask array or data frame. `y` is ignored."""
        return self._fit(X, None)

    def _fit(self, X: Data, sample_weight: Any) -> Self:
        check_parameters(self)
        with thread_limit(self.n_jobs):
            if not is_dask(X):
                points = self.start(X)
                weights = _checked_weights(sample_weight, len(points))
                self.require_rows(points, self.n_clusters)
                self.finish(points, self.cluster(points, weights))
            elif sample_weight is None:
                self._fit_dask(X)
            else:
                raise ParameterError("sample_weight needs rows in memory: pass X.compute().")
        return self

    def cluster(self, points: Points, weights: FloatArray | None = None) -> Clustering:
        blocks = self._cut(points, weights)
        self._search(blocks)
        parts = blocks.map(_rate, self._model)
        labels, memberships = _joined(parts, "labels"), _joined(parts, "memberships")
        loss = sum(map(_loss, blocks.parts, parts))
        return self._clustering(blocks, loss, labels, memberships)

    def _fit_dask(self, X: Data) -> None:
        from rulepeak_plugins.partitioning.dask_blocks import open_blocks, stand_in

        points = self.start(stand_in(X))
        self.space_, blocks = open_blocks(X, self.space_, self.scale)
        self.require_rows(_Distinct(blocks), self.n_clusters)  # type: ignore[arg-type]
        self._search(blocks)
        losses, appearances = zip(*blocks.map(_summary, self._model), strict=True)
        # The clusters in the order of their first rows number them just as all labels would.
        self.finish(points, self._clustering(blocks, sum(losses), np.concatenate(appearances)))
        self.labels_ = self.predict(X)
        if self.soft:
            self.memberships_ = self._per_row(X, "memberships")

    def _search(self, blocks: Blocks) -> None:
        self._model, _, self.n_iter_, self.converged_ = self.search(blocks)
        if not self.converged_:
            self.notes_.append(f"Stopped at max_iter ({self.max_iter}), before converging.")

    def _clustering(
        self, blocks: Blocks, loss: float, labels: IntArray, memberships: Any = None
    ) -> Clustering:
        if self.soft and (
            idle := np.count_nonzero(np.bincount(labels, None, self.n_clusters) == 0)
        ):
            self.notes_.append(
                f"No row belongs most to {idle} of the {self.n_clusters} clusters: try fewer."
            )
        per_cluster = self.conclude(self._model, float(loss), blocks)
        per_cluster["_order"] = np.arange(self.n_clusters)
        self._order: IntArray
        return Clustering(
            labels,
            self._model.centers,
            memberships=memberships,
            per_cluster=per_cluster,
            ordered=self.keeps_order,
        )

    def given_centers(self) -> FloatArray:
        """`init`, where it is an array, in the space of the points."""
        try:
            centers = np.array(self.init, dtype=np.float64)
        except (ValueError, TypeError):
            centers = np.empty(0)
        if centers.ndim != 2 or len(centers) != self.n_clusters or not np.isfinite(centers).all():
            raise ParameterError(
                f"init must hold a row of numbers for each of n_clusters ({self.n_clusters})."
            )
        return self.space_.transform(centers)

    def _cut(self, points: Points, weights: FloatArray | None = None) -> Blocks:
        return Blocks.cut(points.rows, self.work_per_row(points.rows.shape[1]), weights)

    def predict(self, X: Data) -> IntArray:
        """The cluster of each new row; lazily, for a Dask array or data frame."""
        labels: IntArray = self._per_row(X, "labels")
        return labels

    def assign(self, points: Points) -> IntArray:
        labels: IntArray = _field(self._model, self._order, "labels", self._cut(points))
        return labels

    def _per_row(self, X: Data, name: str) -> Any:
        """One field of `Rated`, in the final numbering."""
        if not is_dask(X):
            with thread_limit(self.n_jobs):
                blocks = self._cut(self.points(X))
                return _field(self._model, self._order, name, blocks)
        check_is_fitted(self)
        # Only the model travels with each task: the estimator holds a label for every row.
        rate = partial(_chunk_field, self.space_, self._model, self._order, name)
        shape = (0, self.n_clusters_) if name == "memberships" else (0,)
        return map_rows(rate, X, np.empty(shape, np.intp if name == "labels" else np.float64))


class _Distinct:
    """Counts the distinct rows of blocks as `Points` does, from a few hashes of each."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = blocks
        self.enough: int | None = None

    def __len__(self) -> int:
        return int(self.blocks.weights.sum())

    def count_distinct(self, enough: int) -> int:
        # The second call, for the message, is known to find fewer than the first asked for.
        self.enough = self.enough or min(enough, 10_000 if enough == len(self) else enough)
        return len(set().union(*self.blocks.map(_hashes, self.enough)))


def _least(runs: Sequence[Run]) -> Run:
    return runs[first_least([run.score for run in runs])]


def _hashes(block: Block, enough: int) -> set[int]:
    found: set[int] = set()
    for row in block.rows:
        found.add(hash(tuple((row + 0.0).view(np.int64).tolist())))
        if len(found) == enough:
            break
    return found


def _rate(block: Block, model: Model) -> Rated:
    return model.rate(block.rows)


def _loss(block: Block, rated: Rated) -> float:
    return float((block.weights * rated.losses).sum())


def _summary(block: Block, model: Model) -> tuple[float, IntArray]:
    rated = model.rate(block.rows)
    return _loss(block, rated), order_of_appearance(rated.labels, None)


def _joined(parts: Iterable[Rated], name: str) -> Any:
    first, *others = (getattr(part, name) for part in parts)
    return np.concatenate([first, *others]) if others and first is not None else first


def _field(model: Model, order: IntArray, name: str, blocks: Blocks) -> Any:
    # The model keeps its own numbering, so that it breaks ties as it did in `fit`.
    values = _joined(blocks.map(_rate, model), name)
    if name == "labels":
        return order.argsort()[values]
    return values.take(order, axis=1) if name == "memberships" else values


def _chunk_field(space: Space, model: Model, order: IntArray, name: str, chunk: Data) -> Any:
    return _field(model, order, name, Blocks.cut(space.points(chunk).rows, 1))


def _checked_weights(sample_weight: Any, n: int) -> FloatArray | None:
    if sample_weight is None:
        return None
    weights = np.array(sample_weight, dtype=np.float64)
    if weights.shape != (n,):
        raise DataError(f"sample_weight needs a number for each of {n:,} rows: {weights.shape}.")
    if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise DataError("sample_weight must be finite, never negative, and not all zero.")
    return weights
