"""What holds for every clusterer that is built on neighbours."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from rulepeak import DBSCAN, DENCLUE, OPTICS, ROCK, Chameleon, pairwise_distances

each = pytest.mark.parametrize("method", [DBSCAN, OPTICS, DENCLUE, ROCK, Chameleon])
by_distance = pytest.mark.parametrize("method", [DBSCAN, OPTICS, ROCK, Chameleon])
X, TRUTH = make_blobs(300, centers=[[12, 0], [0, 12], [-9, -9]], random_state=0)


@each
def test_scikit_learns_checks(method):
    check_estimator(method(), on_skip=None)


@each
def test_defaults_find_plain_clusters_and_say_what_was_chosen(method):
    model = method().fit(X)
    assert adjusted_rand_score(TRUTH, model.labels_) > 0.9
    assert any(note.startswith("Chose") for note in model.notes_)
    assert np.array_equal(model.predict(X), model.labels_)
    assert model.predict([[900, 900]]).tolist() == [-1]


@by_distance
@pytest.mark.parametrize("metric", ["manhattan", "minkowski", "chebyshev", "cosine", "gower"])
def test_a_metric_gives_what_its_matrix_gives(method, metric):
    matrix = pairwise_distances(X, metric=metric, p=3)
    direct, given = method(metric=metric, p=3).fit(X), method(metric="precomputed").fit(matrix)
    assert adjusted_rand_score(direct.labels_, given.labels_) > 0.99
    assert np.array_equal(given.predict(matrix[:50]), given.labels_[:50])
    assert len(pickle.dumps(given)) < matrix.nbytes / 4


@by_distance
def test_mixed_columns_with_gaps(method):
    x = np.where(np.arange(len(X)) % 20, X[:, 0], np.nan)
    frame = pl.DataFrame({"x": x, "y": X[:, 1], "kind": np.array(list("abc"))[TRUTH]})
    assert adjusted_rand_score(TRUTH, method(metric="gower").fit(frame).labels_) > 0.85


@each
def test_awkward_tables(method):
    assert method().fit([[1.0, 2.0]]).labels_.tolist() in ([0], [-1])
    assert not method().fit(np.ones((70, 2))).labels_.any()
    heaps = np.array([[0.0], [5.0]]).repeat(40, axis=0)
    assert method().fit(heaps).labels_.tolist() == [0] * 40 + [1] * 40
    twice = method().fit(np.vstack([X, X])).labels_
    assert np.array_equal(twice[:300], twice[300:])
    constant = method().fit(np.column_stack([X, np.full(len(X), 7.0)])).labels_
    assert adjusted_rand_score(constant, method().fit(X).labels_) > 0.98


@each
def test_units_origin_and_row_order_do_not_change_the_answer(method):
    expected = method().fit(X).labels_
    for moved in (X * 1e-5, X + 1.7e9):
        assert np.array_equal(method().fit(moved).labels_, expected)
    # ROCK's counts of links often tie, and the first pair wins.
    least = 0.95 if method is ROCK else 1
    assert adjusted_rand_score(method().fit(X[::-1]).labels_[::-1], expected) >= least


@each
def test_predict_depends_on_neither_the_batch_nor_the_order_of_columns(method):
    frame = pl.DataFrame({"a": X[:, 0], "b": X[:, 1]})
    model = method(scale="minmax").fit(frame)
    assert np.array_equal(model.predict(frame.select("b", "a")), model.labels_)
    assert model.predict(X[:1])[0] == model.predict([X[0], [100, 100]])[0] == model.labels_[0]


@each
def test_threads_change_nothing_and_the_input_is_not_kept(method):
    rows = make_blobs(2500, 12, random_state=1)[0]
    before = rows.copy()
    model = method(n_jobs=2).fit(rows)
    assert np.array_equal(rows, before)
    rows[:] = 0
    assert np.array_equal(model.predict(before), method(n_jobs=1).fit(before).labels_)


@each
def test_defaults_part_groups_that_touch(method):
    rows, truth = make_blobs(600, centers=np.eye(2, 8) * 4.2, random_state=0)
    labels = method().fit(rows).labels_
    assert (labels >= 0).mean() > 0.5
    assert adjusted_rand_score(truth[labels >= 0], labels[labels >= 0]) > 0.8


@pytest.mark.parametrize("method", [DBSCAN, OPTICS, DENCLUE])
@pytest.mark.parametrize("columns", [2, 8])
def test_defaults_leave_one_blob_whole(method, columns):
    labels = method().fit(np.random.default_rng(0).normal(size=(600, columns))).labels_
    assert np.bincount(labels[labels >= 0]).max() > 0.85 * len(labels)
