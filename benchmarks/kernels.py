"""First-run compile times, and how much of the processor the main kernels use.

`python -m benchmarks.kernels [compile | rates] [-k TEXT]` prints Markdown tables.
"""

import os

# These pin OpenBLAS to an older processor's kernels, which would lower the peak.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import subprocess
import sys
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
from threadpoolctl import threadpool_limits

import rulepeak as rp
from benchmarks.inputs import blobs, uniform
from rulepeak.distances.threads import thread_count, thread_limit
from rulepeak.registry import default_registry
from rulepeak.specs import ClustererSpec

MOST_SECONDS = 5
_GAPS = "em, with gaps"


def first_use(name: str) -> float:
    """The processor seconds that a first use takes beyond a second, imports aside."""
    X = blobs(300, 3)
    labels = (X[:, 0] > 0).astype(int)
    if name == _GAPS:
        X[::10, 0] = np.nan
    if name == "silhouette":
        job = partial(rp.validate, name, X=X, labels=labels)
    else:
        plugin = name.partition(",")[0]
        find = partial(default_registry().find, ClustererSpec)
        model = rp.TSKClassifier() if name == "rules" else find(plugin).create()
        job = partial(lambda: model.fit(X, labels).predict(X))
    first, second = timeit.repeat(job, timer=time.process_time, number=1, repeat=2)
    return first - second


def _compile_row(name: str) -> str:
    code = f"from benchmarks.kernels import first_use; print(first_use({name!r}))"
    with TemporaryDirectory() as empty:
        settings = {"NUMBA_CACHE_DIR": empty, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | settings)
    seconds = float(printed)
    figure = f"{seconds:.1f} s"
    return f"| {name} | {figure if seconds <= MOST_SECONDS else f'**{figure}**'} |"


def compile_times(keyword: str) -> Iterator[str]:
    plugins = default_registry().plugins(ClustererSpec)
    own = [p.spec.name for p in plugins if str(p.spec.target).startswith("rulepeak_plugins.")]
    yield f"| First use, with an empty cache | Processor time (aim: {MOST_SECONDS} s) |\n|---|--:|"
    names = [name for name in (*own, _GAPS, "silhouette", "rules") if keyword in name]
    with ThreadPoolExecutor(thread_count()) as pool:
        yield from pool.map(_compile_row, names)


def _jobs() -> Iterator[tuple[str, float, Callable[[], Any]]]:
    """Each kernel's work, the operations that its definition needs, and a public call that runs it.

    A squared distance counts two operations a column, as a dot product does. Differences, roots
    and exponentials count for nothing.
    """
    n, d, k, rounds = 100_000, 32, 64, 10
    X = uniform(n, d)
    shape, start = f"{n:,} x {d}", {"init": X[:k], "max_iter": 1}
    means = rp.KMeans(k, **start).fit(X)
    yield f"Nearest centre, {shape}, k = {k}", 2 * n * d * k, partial(means.predict, X)
    # Distances and weighted means, in each round and in the test for merged centres; then rating.
    fuzzy = rp.FuzzyCMeans(k, m=2, init=X[:k], max_iter=rounds, tol=0)
    yield f"c-means, {shape}, k = {k}", (4 * rounds + 6) * n * d * k, partial(fuzzy.fit, X)
    # A triangular product for the density, and a triangle of products for the covariance.
    mixture = rp.GaussianMixture(8, init=X[:8], max_iter=rounds, tol=0)
    yield (
        f"EM, full, {shape}, k = 8",
        (2 * rounds + 1) * n * 8 * d * (d + 2),
        partial(mixture.fit, X),
    )
    for rows in (uniform(20_000, 13), uniform(10_000, 100)):
        n, d = rows.shape
        shape, pairs, labels = f"{n:,} x {d}", n * (n - 1) / 2, np.arange(n) % 8
        peaks = rp.Subtractive(n_clusters=1, radius=1.0)
        yield f"Potentials, {shape}", 2 * pairs * d, partial(peaks.fit, rows)
        silhouette = partial(rp.validate, "silhouette", X=rows, labels=labels)
        yield f"Silhouette, {shape}", 2 * pairs * d, silhouette


def _seconds(job: Callable[[], Any], threads: int) -> float:
    with (
        thread_limit(threads),
        threadpool_limits(threads),
        warnings.catch_warnings(action="ignore"),
    ):
        return min(timeit.repeat(job, number=1, repeat=4))


def rates(keyword: str) -> Iterator[str]:
    """The peak is the rate of BLAS on a large product of double-precision matrices."""
    side = 2048
    matrices = uniform(side, side), uniform(side, side, seed=1), np.empty((side, side))
    jobs = [job for job in _jobs() if keyword in job[0].lower()]
    jobs.insert(0, (f"Peak: BLAS, {side:,} square", 2 * side**3, partial(np.matmul, *matrices)))
    yield "| Kernel | GFLOP/s on one core | Share of the peak | Gain from a second core |"
    yield "|---|--:|--:|--:|"
    peak = 0.0
    for work, operations, job in jobs:
        one, two = _seconds(job, 1), _seconds(job, 2)
        rate = operations / one / 1e9
        peak = peak or rate
        yield f"| {work} | {rate:.0f} | {rate / peak:.0%} | {one / two:.2f}x |"


TABLES = {"compile": compile_times, "rates": rates}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(TABLES)), metavar="[TABLE]...")
@click.option("-k", "keyword", default="", help="Only the rows whose work holds this text.")
def main(names: tuple[str, ...], keyword: str) -> None:
    """Print the named tables, or both. The machine should be idle."""
    for name in names or TABLES:
        for line in TABLES[name](keyword.lower()):
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
