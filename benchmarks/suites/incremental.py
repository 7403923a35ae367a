"""BIRCH and COBWEB."""

from collections.abc import Callable

import numpy as np
from sklearn.cluster import Birch

import rulepeak as rp
from benchmarks.harness import Case, Race
from benchmarks.inputs import blobs, uniform
from rulepeak.arrays import FloatArray


def _birch(work: str, make: Callable[[], FloatArray], threshold: float, target: float = 1) -> Case:
    def prepare() -> Race:
        X = make()

        def quality(ours: FloatArray, theirs: FloatArray) -> tuple[bool, str]:
            ratio = rp.validate("sse", X, ours) / rp.validate("sse", X, theirs)
            return ratio <= 1.01, f"sum of squares {ratio:.3f} of the peer's"

        return Race(
            lambda: rp.BIRCH(8, threshold).fit_predict(X),
            lambda: Birch(n_clusters=8, threshold=threshold).fit_predict(X),
            quality,
        )

    return Case(f"BIRCH, {work}", prepare, "scikit-learn", "scikit-learn", target)


def _alone(estimator: Callable[[], object], make: Callable[[], FloatArray]) -> Callable[[], Race]:
    def prepare() -> Race:
        X = make()
        return Race(lambda: estimator().fit(X))

    return prepare


def _categories(rows: int) -> FloatArray:
    return np.digitize(blobs(rows, 20), [-5, 0, 5]).astype(np.float64)


CASES = [
    _birch("100,000 x 2", lambda: blobs(100_000, 2), 0.5, 5),
    _birch("100,000 x 16", lambda: blobs(100_000, 16), 4.0, 5),
    _birch("100,000 x 3, uniform", lambda: uniform(100_000, 3), 0.1, 5),
    _birch("30,000 x 100, float32", lambda: blobs(30_000, 100).astype(np.float32), 10.0),
    _birch("150 x 4", lambda: blobs(150, 4), 0.5),
    Case("BIRCH, 1,000,000 x 4", _alone(lambda: rp.BIRCH(8), lambda: blobs(1_000_000, 4))),
    Case("BIRCH, 10,000,000 x 4", _alone(lambda: rp.BIRCH(8), lambda: blobs(10_000_000, 4))),
    Case("COBWEB, 10,000 x 16", _alone(rp.COBWEB, lambda: blobs(10_000, 16)), seconds=5),
    Case(
        "COBWEB, 10,000 x 20 categories",
        _alone(lambda: rp.COBWEB(kinds=["nominal"] * 20), lambda: _categories(10_000)),
        seconds=5,
    ),
    Case("COBWEB, 100,000 x 4, uniform", _alone(rp.COBWEB, lambda: uniform(100_000, 4))),
]
