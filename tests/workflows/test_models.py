import pandas as pd
import pytest

import rulepeak as rp


def test_a_result_an_estimator_and_a_path_stand_for_their_rules(tmp_path):
    frame = pd.DataFrame({"age": [30, 35, 35, 40, 60, 65, 65, 70], "ill": [0] * 4 + [1] * 4})
    result = rp.fit(frame, "ill", folds=0)
    estimator = rp.TSKClassifier().fit(frame[["age"]], frame["ill"])
    result.rule_base.save(path := tmp_path / "model.json")
    for model in result, path, str(path):
        assert rp.export(model, "text") == rp.export(result.rule_base, "text")
    assert rp.export(estimator, "text") == rp.export(estimator.rule_base_, "text")


def test_an_unfitted_estimator_is_refused_by_name():
    with pytest.raises(rp.RulepeakError, match="TSKClassifier holds no rules"):
        rp.export(rp.TSKClassifier(), "text")
