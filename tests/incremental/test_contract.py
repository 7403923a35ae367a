import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import rulepeak as rp

BOTH = pytest.mark.parametrize("kind", [rp.BIRCH, rp.COBWEB])


@parametrize_with_checks([rp.BIRCH(), rp.COBWEB()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@BOTH
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1.7e9), (1e-5, 0)])
def test_units_and_origin_do_not_change_the_clusters(kind, scale, shift):
    X = np.array([[0, 5], [1, 5], [10, 5], [11, 5]]) * scale + shift
    assert kind(2).fit_predict(X).tolist() == [0, 0, 1, 1]


@BOTH
@pytest.mark.parametrize(("values", "k"), [([0, 1, 3, 7], 4), ([4], 1), ([0, 0, 0, 5, 5], 2)])
def test_there_are_exactly_k_clusters(kind, values, k):
    assert set(kind(k).fit_predict(np.array(values)[:, None])) == set(range(k))


@BOTH
def test_an_impossible_k_gives_the_number_of_distinct_rows(kind):
    with pytest.raises(rp.RulepeakError, match="2 distinct rows"):
        kind(3).fit([[0], [0], [0], [5], [5]])
