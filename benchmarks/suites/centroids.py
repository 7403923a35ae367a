"""k-means and its weighted kin, c-means, EM and SOM."""

import warnings
from functools import partial
from typing import Any

import numpy as np

import rulepeak as rp
from benchmarks.harness import Case, Race
from benchmarks.inputs import blobs, uniform
from rulepeak.arrays import FloatArray

ROUNDS = 20


def _rows(kind: str, n: int, columns: int, k: int) -> FloatArray:
    return uniform(n, columns) if kind == "uniform" else blobs(n, columns, k)


def _no_more(name: str, ours: float, peer: float, slack: float = 1e-6) -> tuple[bool, str]:
    return ours <= peer + slack * abs(peer), f"{name} {ours:.7g} against {peer:.7g}"


def _stored(X: FloatArray, form: str) -> Any:
    if form == "frame":
        import pandas

        return pandas.DataFrame(X).add_prefix("x")
    return {"float32": partial(X.astype, np.float32), "Fortran": partial(X.copy, "F")}[form]()


def kmeans(kind: str, n: int, columns: int, k: int, form: str = "") -> Race:
    from sklearn.cluster import KMeans

    X = _rows(kind, n, columns, k)
    options = {"init": X[:k].copy(), "n_init": 1, "max_iter": ROUNDS, "tol": 0}
    data = _stored(X, form) if form else X
    return Race(
        lambda: rp.KMeans(k, **options).fit(data).inertia_,
        lambda: KMeans(k, **options).fit(data).inertia_,
        partial(_no_more, "inertia", slack=1e-3 if form == "float32" else 1e-6),
    )


def kmeans_restarts(kind: str, n: int, columns: int, k: int, starts: int) -> Race:
    from sklearn.cluster import KMeans

    X = _rows(kind, n, columns, k)
    return Race(
        lambda: rp.KMeans(k, n_init=starts).fit(X).inertia_,
        lambda: KMeans(k, n_init=starts, random_state=0).fit(X).inertia_,
        partial(_no_more, "inertia", slack=2e-3),
    )


def defaults(method: str, kind: str, n: int, columns: int, k: int) -> Race:
    """Our ten starts against scikit-learn's one."""
    from sklearn.cluster import KMeans
    from sklearn.mixture import GaussianMixture

    X = _rows(kind, n, columns, k)
    peer = {"KMeans": KMeans, "GaussianMixture": GaussianMixture}[method](k, random_state=0)
    return Race(
        lambda: getattr(rp, method)(k).fit(X),
        lambda: peer.fit(X),
        lambda a, b: _no_more("loss", -a.score(X), -b.score(X), 5e-3),
    )


def weighted(name: str, kind: str, n: int, columns: int, k: int) -> Race:
    X = _rows(kind, n, columns, k)
    options = {"init": X[:k].copy(), "scale": "none"}
    ours = getattr(rp, name)(k, max_iter=ROUNDS, **options)
    plain = rp.KMeans(k, max_iter=ROUNDS, tol=0, **options)
    ours.max_iter = plain.max_iter = min(ours.fit(X).n_iter_, plain.fit(X).n_iter_)
    return Race(
        lambda: ours.fit(X).n_iter_,
        lambda: plain.fit(X).n_iter_,
        lambda a, b: (a == b, f"{a} rounds against {b}"),
    )


def cmeans(kind: str, n: int, columns: int, k: int) -> Race:
    from skfuzzy.cluster import cmeans

    X = _rows(kind, n, columns, k)
    start = X[:k] + 0.01

    def squares(centers: FloatArray) -> FloatArray:
        return np.array([((X - center) ** 2).sum(axis=1) for center in centers])

    def objective(centers: FloatArray) -> float:
        return float((1 / (1 / squares(centers)).sum(axis=0)).sum())

    memberships = 1 / squares(start)
    memberships /= memberships.sum(axis=0)
    model = rp.FuzzyCMeans(k, m=2, init=start, max_iter=ROUNDS, tol=0)

    def ours() -> FloatArray:
        with warnings.catch_warnings(action="ignore"):  # centres merge on uniform rows
            return np.asarray(model.fit(X).cluster_centers_)

    return Race(
        ours,
        lambda: cmeans(X.T, k, 2, 0, ROUNDS, init=memberships)[0],
        lambda a, b: _no_more("objective", objective(a), objective(b)),
    )


def em(kind: str, n: int, columns: int, k: int, covariance: str = "full", rounds: int = 10) -> Race:
    from sklearn.mixture import GaussianMixture

    X = _rows(kind, n, columns, k)
    one = 1 / X.var(axis=0) if covariance == "diag" else np.diag(1 / X.var(axis=0))
    options = {
        "covariance_type": covariance,
        "weights_init": np.full(k, 1 / k),
        "precisions_init": one if covariance == "tied" else np.array([one] * k),
        "max_iter": rounds,
        "tol": 0,
    }
    peer = GaussianMixture(k, means_init=X[:k], init_params="random_from_data", **options)
    ours = rp.GaussianMixture(k, init=X[:k], reg_covar=1e-6 / X.var(axis=0).mean(), **options)

    def fit_peer() -> Any:
        with warnings.catch_warnings(action="ignore"):  # that it has not converged
            return peer.fit(X)

    return Race(
        lambda: ours.fit(X),
        fit_peer,
        lambda a, b: _no_more("mean loss", -a.score(X), -b.score(X), 1e-4),
    )


def som(kind: str, n: int, columns: int, side: int) -> Race:
    from minisom import MiniSom

    X = _rows(kind, n, columns, 8)

    def peer() -> Any:
        # One pass over the rows, or 1,000 steps. Ours ends narrow enough to match its error.
        model = MiniSom(side, side, columns, random_seed=0)
        model.pca_weights_init(X)
        model.train(X, max(n, 1000), random_order=True)
        return model

    return Race(
        lambda: rp.SOM(grid=(side, side), final_width=0.25).fit(X).quantization_error_,
        peer,
        lambda a, b: _no_more("quantisation error", a, b.quantization_error(X), 1e-3),
    )


def _case(title: str, race: Any, peer: str, target: float, *shape: Any, more: Any = ()) -> Case:
    kind, n, columns, k = shape
    count = f"{k} x {k} units" if race is som else f"k = {k}"
    work = f"{title}, {n:,} x {columns} {kind}, {count}"
    package = {"rulepeak kmeans": "rulepeak"}.get(peer, peer)
    return Case(work, partial(race, *shape, *more), peer, package, target)


_KINDS = ("clustered", "uniform")
_SKLEARN = "scikit-learn"

CASES = [
    *(
        _case("k-means", kmeans, _SKLEARN, target, kind, n, columns, 32)
        for n, columns in ((500_000, 16), (500_000, 2), (100_000, 100))
        for kind, target in zip(_KINDS, (2, 1.2), strict=True)
    ),
    _case("k-means", kmeans, _SKLEARN, 2, "clustered", 3_000_000, 8, 8),
    _case("k-means", kmeans, _SKLEARN, 1, "clustered", 150, 4, 3),
    *(
        _case(f"k-means ({form})", kmeans, _SKLEARN, 1, "uniform", 30_000, 50, 16, more=[form])
        for form in ("float32", "Fortran", "frame")
    ),
    *(
        _case("k-means, 10 k-means++ starts", kmeans_restarts, _SKLEARN, 1, *shape, more=[10])
        for shape in (("clustered", 30_000, 16, 8), ("uniform", 150, 4, 3))
    ),
    *(
        _case(f"{name}, defaults (10 starts to 1)", partial(defaults, name), _SKLEARN, 1, *shape)
        for name in ("KMeans", "GaussianMixture")
        for shape in (
            ("clustered", 100_000, 16, 8),
            ("uniform", 30_000, 4, 8),
            ("uniform", 300, 4, 3),
        )
    ),
    *(
        _case(name, partial(weighted, name), "rulepeak kmeans", 0.5, *shape)
        for name, shape in (
            ("EWKM", ("clustered", 500_000, 16, 32)),
            ("EWKM", ("uniform", 500_000, 16, 32)),
            ("FKMUE", ("clustered", 100_000, 100, 32)),
            ("WeightedKMeans", ("clustered", 500_000, 2, 32)),
            ("WeightedKMeans", ("uniform", 100_000, 100, 32)),
            ("EWKM", ("uniform", 150, 4, 3)),
        )
    ),
    *(
        _case("c-means", cmeans, "scikit-fuzzy", target, *shape)
        for target, shape in (
            (10, ("clustered", 100_000, 16, 8)),
            (10, ("uniform", 100_000, 16, 8)),
            (10, ("clustered", 100_000, 2, 8)),
            (10, ("uniform", 30_000, 100, 8)),
            (1, ("clustered", 150, 4, 3)),
        )
    ),
    *(
        _case(f"EM, {covariance}", em, _SKLEARN, target, *shape, more=[covariance])
        for covariance, target, shape in (
            ("full", 5, ("clustered", 100_000, 16, 8)),
            ("full", 5, ("uniform", 100_000, 16, 8)),
            ("full", 5, ("clustered", 100_000, 2, 8)),
            ("full", 2, ("uniform", 10_000, 100, 8)),
            ("tied", 2, ("clustered", 30_000, 16, 8)),
            ("diag", 2, ("uniform", 30_000, 100, 8)),
            ("full", 1, ("clustered", 150, 4, 3)),
        )
    ),
    *(
        _case("SOM", som, "minisom", target, *shape)
        for target, shape in (
            (10, ("clustered", 30_000, 16, 29)),
            (10, ("uniform", 10_000, 2, 22)),
            (10, ("uniform", 5_000, 100, 19)),
            (1, ("clustered", 150, 4, 8)),
        )
    ),
]
