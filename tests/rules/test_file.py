import json

import attrs
import pytest

from rulepeak.errors import ModelError
from rulepeak.rules import RuleBase
from tests.rules.test_evaluator import AGE, PAIN, RISK


def test_a_saved_model_loads_whole(tmp_path):
    RISK.save(tmp_path / "model.json")
    loaded = RuleBase.load(tmp_path / "model.json")
    assert (loaded, loaded.fingerprint) == (RISK, RISK.fingerprint)


def test_the_fingerprint_follows_scores_and_decisions_but_not_wording():
    def with_age(**changes):
        return attrs.evolve(RISK, inputs=(attrs.evolve(AGE, **changes), PAIN))

    changed = [
        RISK,
        attrs.evolve(RISK, threshold=0.4),
        attrs.evolve(RISK, positive=0),
        attrs.evolve(RISK, rules=RISK.rules[:1]),
        with_age(fill=56),
        with_age(column=attrs.evolve(AGE.column, missing=())),
    ]
    assert len({model.fingerprint for model in changed}) == len(changed)
    assert with_age(column=attrs.evolve(AGE.column, label="Age")).fingerprint == RISK.fingerprint


def test_an_edited_model_is_not_taken_for_the_reviewed_one(tmp_path):
    document = json.loads(RISK.to_json())
    document["rules"][0]["then"][0]["constant"] = 0.8
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(ModelError, match="no longer match its fingerprint"):
        RuleBase.load(tmp_path / "model.json")
