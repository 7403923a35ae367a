"""What holds for all seven clusterers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import check_estimator

import rulepeak as rp
from rulepeak.errors import DataError, ParameterError
from tests.centroids.oracles import IRIS, blobs

ITERATIVE = [rp.KMeans, rp.WeightedKMeans, rp.EWKM, rp.FKMUE, rp.FuzzyCMeans, rp.GaussianMixture]
each_method = pytest.mark.parametrize("method", [*ITERATIVE, rp.SOM])


@each_method
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks(method):
    model = method(3) if method is rp.SOM else method(3, n_init=2)
    reason = "Starts and numbering follow the order of the rows, which the check shuffles."
    check_estimator(
        model, expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason}
    )


@each_method
def test_far_from_the_origin(method):
    assert method(2).fit_predict(np.array([[0], [1], [10], [11]]) + 1.7e9).tolist() == [0, 0, 1, 1]
    X = (blobs(500, 9, 4, spread=3) * 64).round() / 64
    near, far = method(4).fit(X), method(4).fit(X + 1.7e9)
    assert_array_equal(near.labels_, far.labels_)
    assert_allclose(near.cluster_centers_, far.cluster_centers_ - 1.7e9, atol=1e-4)


@each_method
@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_units_do_not_change_the_labels(method, unit):
    assert_array_equal(method(3).fit_predict(IRIS * unit), method(3).fit_predict(IRIS))


@each_method
def test_values_too_small_to_square(method):
    with pytest.raises(ParameterError, match="minmax"):
        method(3, scale="none").fit(IRIS * 1e-200)
    assert method(3, scale="minmax").fit(IRIS * 1e-200).n_clusters_ == 3


@each_method
def test_an_impossible_k(method):
    X = [[0], [0], [0], [5], [5]]
    for k in (0, 3):
        with pytest.raises(ParameterError, match="2 distinct rows"):
            method(k).fit(X)
    assert method(2).fit_predict(X).tolist() == [0, 0, 0, 1, 1]
    assert method(1).fit_predict(X).tolist() == [0] * 5
    assert method(1).fit([[4, 2]]).cluster_centers_.tolist() == [[4, 2]]
    assert method(4).fit_predict([[0], [1], [3], [7]]).tolist() == [0, 1, 2, 3]


@each_method
def test_ten_blobs_from_thirty_seeds(method):
    X, truth = blobs(300, 4, 10, seed=2, spread=0.4), np.arange(300) % 10
    for seed in range(30):
        assert_array_equal(method(10, random_state=seed).fit_predict(X), truth)


@each_method
def test_the_thread_count_changes_nothing(method):
    X = blobs(30_000, 12, 6, spread=4)
    options = {"max_iter": 5} | ({} if method is rp.SOM else {"n_init": 4})
    one, two = (method(6, n_jobs=n, **options).fit(X) for n in (1, 2))
    assert_array_equal(one.cluster_centers_, two.cluster_centers_)
    assert_array_equal(one.predict(X), two.labels_)


@each_method
def test_new_rows_are_matched_by_name_and_scaled_as_at_fit(method):
    frame = pd.DataFrame(IRIS, columns=list("abcd"))
    model = method(3, scale="zscore").fit(frame)
    assert_array_equal(model.predict(frame[list("dcba")][100:]), model.labels_[100:])
    assert_allclose(model.cluster_centers_[0], IRIS[:50].mean(axis=0), atol=0.1)


@each_method
def test_gaps_are_refused_with_the_way_out(method):
    X = np.where(np.eye(150, 4), np.nan, IRIS)
    if method is rp.GaussianMixture:
        assert method(3).fit(X).labels_[:4].tolist() == [0] * 4
    else:
        with pytest.raises(DataError, match="em algorithm"):
            method(3).fit(X)


@pytest.mark.parametrize("method", ITERATIVE)
def test_given_centres(method):
    model = method(3, init=IRIS[::-50], scale="minmax").fit(IRIS)
    assert model.labels_[0] == 2
    assert method(3, init=[IRIS[0]] * 2 + [IRIS[99]]).fit(IRIS).labels_.max() == 2
    assert len(set(method(3, init=[IRIS[0]] * 3).fit_predict(IRIS))) == 3
    for init in (IRIS[:2], IRIS[:3, :2], [[1], [1, 2], [3]], [["a"] * 4] * 3, "best", [1, 2, 3]):
        with pytest.raises(ParameterError, match=r"init|Centres"):
            method(3, init=init).fit(IRIS)


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize("init", ["k-means++", "random", "farthest", "subtractive"])
def test_every_kind_of_start(method, init):
    assert_array_equal(method(3, init=init).fit_predict(blobs(90, 5, 3)), np.arange(90) % 3)


@pytest.mark.parametrize("method", ITERATIVE)
def test_starts_on_a_sample_find_ten_blobs(method):
    X, truth = blobs(6000, 4, 10, seed=2, spread=0.4), np.arange(6000) % 10
    for seed in range(5):
        assert_array_equal(method(10, random_state=seed).fit_predict(X), truth)


@pytest.mark.parametrize("method", ITERATIVE)
def test_a_cluster_too_small_for_the_sample_is_found(method):
    X = np.vstack([blobs(30_000, 3, 2), np.full((2, 3), 1e4)])
    assert np.bincount(method(3, scale="none").fit_predict(X)).tolist() == [15_000, 15_000, 2]
    X = np.vstack([np.zeros((30_000, 1)), [[1], [2]]])
    assert np.bincount(method(3).fit_predict(X)).tolist() == [30_000, 1, 1]


def test_the_default_starts_are_never_worse_than_one():
    for seed in range(10):
        X = blobs(5000, 3, 12, seed=seed, spread=2)
        assert rp.KMeans(6).fit(X).inertia_ <= rp.KMeans(6, n_init=1).fit(X).inertia_
