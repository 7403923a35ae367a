import numpy as np
import pytest
from kmodes_plugin.prototypes import KModes, KPrototypes

import rulepeak as rp
from rulepeak.testing import check_plugin


@pytest.mark.parametrize("name", ["kmodes", "kprototypes", "c_index", "dot"])
def test_it_keeps_the_protocol(name):
    check_plugin(name)


def test_kmodes_counts_unlike_values():
    rows = np.array([list(row) for row in ["aaa", "aab", "aaa", "ccc", "cbc", "ccc"]])
    found = KModes(2).fit(rows)
    assert (found.labels_.tolist(), found.inertia_) == ([0, 0, 0, 1, 1, 1], 2)


def test_gamma_weighs_categories_against_numbers():
    rows = np.array([[0, "a"], [0.2, "b"], [2, "a"], [2.2, "b"]], dtype=object)
    assert KPrototypes(2, gamma=0.1).fit_predict(rows).tolist() == [0, 0, 1, 1]
    assert KPrototypes(2, gamma=50).fit_predict(rows).tolist() == [0, 1, 0, 1]


def test_the_c_index_of_a_worked_case():
    # The distances are 1, 1, 9, 10, 10 and 11; those within the clusters are 10 and 10.
    X = [[0], [1], [10], [11]]
    assert rp.validate("c_index", X=X, labels=[0, 1, 0, 1]) == pytest.approx(18 / 19)
