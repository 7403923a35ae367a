import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from rulepeak import KMeans
from rulepeak.errors import DataError, ParameterError
from rulepeak_plugins.partitioning.blocks import Block, Blocks
from rulepeak_plugins.partitioning.seeding import draw_luck, seed
from tests.centroids import oracles
from tests.centroids.oracles import IRIS, blobs

INITS = ["k-means++", "random", "farthest", "subtractive"]


@pytest.mark.parametrize(
    ("n", "columns", "k"), [(50, 1, 2), (700, 3, 9), (481, 8, 5), (9000, 19, 33), (300, 37, 4)]
)
@pytest.mark.parametrize("rounds", [1, 12])
def test_bounds_and_running_sums_change_nothing(n, columns, k, rounds):
    random = np.random.default_rng(n)
    X, weights = random.random((n, columns)), random.random(n) + 0.1
    model = KMeans(k, init=X[:k], max_iter=rounds, tol=0).fit(X, sample_weight=weights)
    labels, centers, _ = oracles.lloyd(X, X[:k], rounds, weights)
    assert_array_equal(model.labels_, labels)
    assert_allclose(model.cluster_centers_, centers, atol=1e-12)
    assert model.inertia_ == pytest.approx(weights @ ((X - centers[labels]) ** 2).sum(axis=1))
    assert model.score(X, sample_weight=weights) == pytest.approx(-model.inertia_)
    assert_allclose(model.transform(X) ** 2, oracles.differences(X, centers).sum(axis=2), atol=1e-9)


@pytest.mark.parametrize("init", INITS)
def test_every_start_finds_the_best_split_of_iris(init):
    assert KMeans(3, init=init).fit(IRIS).inertia_ == pytest.approx(78.8514, abs=1e-2)


def _cut(X, size):
    parts = [X[i : i + size] for i in range(0, len(X), size)]
    return Blocks([Block(part, np.ones(len(part))) for part in parts])


@pytest.mark.parametrize("init", INITS)
def test_starts_do_not_depend_on_the_blocks(init):
    X = blobs(600, 3, 6)
    (luck,) = draw_luck(np.random.default_rng(1), 1, 6)
    assert_array_equal(seed(_cut(X, 600), init, luck), seed(_cut(X, 77), init, luck))


def test_farthest_first():
    X = np.array([[0.0], [1], [4], [10]])
    assert seed(_cut(X, 3), "farthest", np.zeros((3, 1))).ravel().tolist() == [0, 10, 4]


def test_plus_plus_draws_by_squared_distance():
    X, evenly = np.array([[0.0], [1], [2], [-3]]), (np.arange(14) + 0.5) / 14
    second = [seed(_cut(X, 3), "k-means++", np.array([[0], [u]]))[1, 0] for u in evenly]
    assert second == [1] + [2] * 4 + [-3] * 9


def test_empty_clusters_start_anew():
    model = KMeans(3, init=[[0], [1e3], [1e3]]).fit([[0], [1], [10], [11], [20], [21]])
    assert sorted(model.cluster_centers_.ravel()) == [0.5, 10.5, 20.5]


def test_weights_act_as_repeated_rows():
    counts = np.arange(150) % 4
    weighted = KMeans(3, init=IRIS[1::50]).fit(IRIS, sample_weight=counts)
    repeated = KMeans(3, init=IRIS[1::50]).fit(IRIS.repeat(counts, axis=0))
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)


@pytest.mark.parametrize("init", INITS)
def test_a_row_of_no_weight_is_no_centre(init):
    X, weights = [[1e6], [0], [1], [9]], [0, 1, 1, 1]
    model = KMeans(2, init=init).fit(X, sample_weight=weights)
    assert sorted(model.cluster_centers_.ravel()) == [0.5, 9]
    with pytest.raises(ParameterError, match="3 distinct rows"):
        KMeans(4, init=init).fit(X, sample_weight=weights)


@pytest.mark.parametrize("weights", [[1, 1], [1, -1, 1], [0, 0, 0], [1, np.nan, 1]])
def test_bad_weights(weights):
    with pytest.raises(DataError, match="sample_weight"):
        KMeans(2).fit([[0], [1], [2]], sample_weight=weights)


def test_an_outlier_that_passes_through_a_cluster_leaves_no_trace():
    X = np.array([[0.001], [0.002], [0.006], [1e12], [1.5e12], [1.6e12]])
    model = KMeans(2, init=[[0.9e12], [1.6e12]], tol=0).fit(X)
    assert model.cluster_centers_[0, 0] == pytest.approx(0.003, rel=1e-12)


def test_an_outlier_does_not_end_the_rounds_early():
    X = np.append(np.linspace(0, 1, 200), 1e7)[:, None]
    model = KMeans(3, init=X[[0, 1, -1]]).fit(X)
    assert_allclose(model.cluster_centers_[:2, 0], [0.25, 0.75], atol=0.02)


@given(arrays(np.int8, (25, 2), elements=st.integers(0, 4)), st.integers(1, 25), st.data())
def test_ties_and_repeats_still_give_k_means(X, k, data):
    k = min(k, len(np.unique(X, axis=0)))
    model = KMeans(k, init=data.draw(st.sampled_from(INITS[:3])), n_init=2, tol=0).fit(X)
    means = [X[model.labels_ == c].mean(axis=0) for c in range(k)]
    assert_allclose(model.cluster_centers_, means, atol=1e-12)
    assert_array_equal(model.predict(X), model.labels_)
