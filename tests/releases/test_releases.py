"""Files saved by each release must keep their meaning. Add a folder for a release; edit none."""

import json
from pathlib import Path

import numpy as np
import pytest

import rulepeak as rp
from tests.releases.record import model_record, schema_record

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))


def holds(found, stored):
    """Whether all that was stored is still there. A later release may add fields."""
    if isinstance(stored, dict):
        return all(key in found and holds(found[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    return found == stored


def test_the_first_release_is_kept():
    assert "0.1.0" in [folder.name for folder in RELEASES]


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_releases_files_open_whole_and_score_the_same(folder):
    expected = json.loads((folder / "expected.json").read_bytes())
    assert holds(schema_record(folder), expected["schema"])
    paths = {path.stem: path for path in folder.glob("models/*.json")}
    assert paths.keys() == expected["models"].keys()
    for name, stored in expected["models"].items():
        saved = json.loads(paths[name].read_bytes())
        del saved["version"]
        assert holds(json.loads(rp.RuleBase.load(paths[name]).to_json()), saved), name
        found = model_record(paths[name])
        np.testing.assert_allclose(
            found.pop("outputs"), stored.pop("outputs"), rtol=1e-12, err_msg=name
        )
        assert found == stored, name
