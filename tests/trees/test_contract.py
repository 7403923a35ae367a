"""What holds for all the medoid methods and hierarchies."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from rulepeak import AGNES, CLARA, CLARANS, DIANA, PAM, pairwise_distances
from rulepeak.errors import DataError, LimitError, ParameterError

METHODS = {
    "pam": PAM,
    "best swap": partial(PAM, method="pam"),
    "clara": CLARA,
    "clarans": CLARANS,
    "diana": DIANA,
    **{name: partial(AGNES, linkage=name) for name in ("single", "complete", "average", "ward")},
}
each = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
X, TRUTH = make_blobs(300, centers=[[12, 0], [0, 12], [-9, -9]], random_state=0)


@pytest.mark.parametrize("method", [PAM, CLARA, CLARANS, AGNES, DIANA])
def test_scikit_learns_checks(method):
    check_estimator(method(), on_skip=None)


@each
@pytest.mark.parametrize(
    "metric", ["manhattan", "minkowski", "chebyshev", "cosine", "gower", "matching", "jaccard"]
)
def test_a_metric_gives_what_its_matrix_gives(method, metric):
    rows = X
    if metric in ("matching", "jaccard"):
        rows = (np.random.default_rng(0).random((300, 24)) < 0.4).astype(float)
    matrix = pairwise_distances(rows, metric=metric, p=3)
    before = matrix.copy()
    direct = method(5, metric=metric, p=3).fit(rows)
    given = method(5, metric="precomputed").fit(matrix)
    assert np.array_equal(direct.labels_, given.labels_)
    assert np.array_equal(direct.predict(rows[:50]), direct.labels_[:50])
    assert np.array_equal(given.predict(matrix[:50]), given.labels_[:50])
    assert np.array_equal(matrix, before)
    assert len(pickle.dumps(given)) < matrix.nbytes / 4


@each
def test_mixed_columns_with_gaps(method):
    x = np.where(np.arange(len(X)) % 20, X[:, 0], np.nan)
    frame = pl.DataFrame({"x": x, "y": X[:, 1], "kind": np.array(list("abc"))[TRUTH]})
    assert adjusted_rand_score(TRUTH, method(3, metric="gower").fit(frame).labels_) == 1
    with pytest.raises(DataError, match="gower"):
        method(3).fit(np.column_stack([x, X[:, 1]]))
    with pytest.raises(DataError, match="Rows 1 and 2"):
        method(2, metric="gower").fit([[0, np.nan], [np.nan, 1], [2, 3]])


@each
def test_awkward_tables(method):
    assert method(1).fit([[1.0, 2.0]]).labels_.tolist() == [0]
    assert not method(1).fit(np.ones((70, 2))).labels_.any()
    heaps = np.array([[0.0], [5.0]]).repeat(300, axis=0)
    assert method(2).fit(heaps).labels_.tolist() == [0] * 300 + [1] * 300
    twice = method(6).fit(np.vstack([X, X])).labels_
    assert np.array_equal(twice[:300], twice[300:])
    constant = method(6, scale="zscore").fit(np.column_stack([X, np.full(len(X), 7.0)])).labels_
    assert np.array_equal(constant, method(6, scale="zscore").fit(X).labels_)


@each
@pytest.mark.parametrize("values", [[0, 1, 2, 3], [0, 1, 3, 7], range(20)])
def test_exactly_k_whatever_the_ties(method, values):
    for k in range(1, len(values) + 1):
        assert set(method(k).fit(np.array(values)[:, None]).labels_) == set(range(k))


@each
@pytest.mark.parametrize("k", [0, 3])
def test_an_impossible_k_is_refused_with_the_number_of_distinct_rows(method, k):
    with pytest.raises(ParameterError, match="2 distinct rows"):
        method(k).fit([[0], [0], [0], [5], [5]])


@each
def test_units_origin_and_storage_do_not_change_the_answer(method):
    rows = np.round(X * 2**16)
    expected = method(7).fit(rows).labels_
    stored = (rows.astype(int), np.asfortranarray(rows, np.float32), rows.tolist())
    for same in (rows * 1e-100, rows * 1e100, rows / 2**16 + 1.7e9, *stored):
        assert np.array_equal(method(7).fit(same).labels_, expected)


@each
def test_predict_depends_on_neither_the_batch_nor_the_order_of_columns(method):
    frame = pl.DataFrame({"a": X[:, 0], "b": X[:, 1]})
    model = method(5, scale="minmax").fit(frame)
    assert np.array_equal(model.predict(frame.select("b", "a")), model.labels_)
    assert model.predict(X[:1])[0] == model.predict([X[0], [100, 100]])[0] == model.labels_[0]


@each
def test_there_is_no_hidden_state_and_threads_change_nothing(method):
    rows = np.random.default_rng(0).integers(4, size=(1500, 20)).astype(float)
    before, state = rows.copy(), np.random.get_state()[1:3]
    with ThreadPoolExecutor(2) as pool:
        one, two = pool.map(lambda jobs: method(4, n_jobs=jobs).fit(rows), (1, 2))
    assert np.array_equal(rows, before)
    np.testing.assert_equal(np.random.get_state()[1:3], state)
    rows[:] = 0
    assert np.array_equal(two.predict(before), one.labels_)
    assert np.array_equal(two.fit(before).labels_, one.labels_)


@pytest.mark.parametrize(
    "model",
    [PAM(), DIANA(), AGNES(linkage="average"), AGNES(linkage="complete"), AGNES(metric="cosine")],
    ids=str,
)
def test_a_matrix_that_would_not_fit_is_refused_before_allocating(model, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**9))
    rows = np.random.default_rng(0).random((30_000, 2))
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=r"30,000.* GB .*clara"):
            model.fit(rows)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
