"""What Dask adds to a fit: two worker processes, against two threads on the same rows."""

import atexit
from functools import cache, partial
from typing import Any

import numpy as np

import rulepeak as rp
from benchmarks.harness import Case, Race
from benchmarks.inputs import uniform

ROUNDS = 10


@cache
def _client() -> Any:
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    client = Client(cluster)
    atexit.register(cluster.close)
    atexit.register(client.close)
    return client


def _chunk(number: int, rows: int) -> Any:
    return uniform(rows, 16, seed=number)


def fit(name: str, n: int, k: int, chunks: int) -> Race:
    import dask.array as da
    from dask.delayed import delayed

    client, shape = _client(), (n // chunks, 16)
    parts = [da.from_delayed(delayed(_chunk)(i, shape[0]), shape, float) for i in range(chunks)]
    spread = client.persist(da.concatenate(parts))
    X = np.concatenate([_chunk(i, shape[0]) for i in range(chunks)])
    options = {"m": 1.1} if name == "FuzzyCMeans" else {}
    model = partial(getattr(rp, name), k, init=X[:k], max_iter=ROUNDS, tol=0, **options)

    def agree(ours: Any, peer: Any) -> tuple[bool, str]:
        gap = np.abs(ours - peer).max()
        return bool(gap < 1e-9), f"centres within {gap:.0e}"

    return Race(
        lambda: model().fit(spread).cluster_centers_, lambda: model().fit(X).cluster_centers_, agree
    )


CASES = [
    Case(
        f"{name} on Dask, {n:,} x 16 in {chunks} chunks, k = {k}, {ROUNDS} rounds",
        partial(fit, name, n, k, chunks),
        "rulepeak in memory",
        "rulepeak",
    )
    for name, n, k, chunks in (
        ("KMeans", 3_000_000, 32, 2),
        ("FuzzyCMeans", 1_000_000, 8, 2),
        ("GaussianMixture", 1_000_000, 8, 2),
        ("KMeans", 30_000, 32, 2),
        ("KMeans", 30_000, 32, 50),
    )
]
