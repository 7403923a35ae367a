import numpy as np
import pytest
from sklearn.cluster import KMeans

import rulepeak as rp

ROWS = np.random.default_rng(0).normal(size=(20, 2))


def test_an_instance_in_a_spec_is_pointed_to_defaults():
    with pytest.raises(rp.RulepeakError, match="defaults="):
        rp.ClustererSpec("mine", "Three means.", KMeans(3))


def test_an_instance_in_place_of_a_name_is_pointed_to_the_registry():
    with pytest.raises(rp.RulepeakError, match="registry="):
        rp.cluster(ROWS, KMeans(3))


def test_an_index_with_no_value_names_the_way_out():
    registry = rp.Registry.installed()
    registry.register(
        rp.ValidatorSpec("none", "No value.", lambda _: np.nan, needs=(), higher_is_better=True)
    )
    with pytest.raises(rp.RulepeakError, match=r"no value for any k\. Give one k"):
        rp.cluster(ROWS, "kmeans", [2, 3], index="none", registry=registry)
