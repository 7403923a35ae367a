"""What a release makes of its own files. `python -m tests.releases.record FOLDER` stores it."""

import json
import sys
from pathlib import Path

import attrs
import numpy as np
import pandas as pd

import rulepeak as rp


def schema_record(folder):
    table = rp.read_table(folder / "rows.csv", folder / "schema.toml")
    schema = rp.Schema.load(folder / "schema.toml")
    values = {
        c.name: table.values(c.name) for c in schema.columns if c.kind not in ("id", "ignore")
    }
    record = {
        "target": schema.target,
        "columns": [attrs.asdict(column) for column in schema.columns],
        "values": {name: np.where(np.isnan(v), None, v).tolist() for name, v in values.items()},
    }
    return json.loads(json.dumps(record))


def model_record(path):
    model = rp.RuleBase.load(path)
    scores = model.score(pd.read_csv(path.parents[1] / "rows.csv", dtype=str))
    return {
        "fingerprint": model.fingerprint,
        "outputs": scores.outputs.tolist(),
        "classes": scores.prediction.tolist() if model.classes else None,
        "rules": (scores.strongest + 1).tolist(),
        "warnings": list(map(list, scores.warnings)),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    models = {path.stem: model_record(path) for path in sorted(folder.glob("models/*.json"))}
    # Mode "x", because a release's record is never written again.
    with (folder / "expected.json").open("x", encoding="utf-8") as file:
        print(json.dumps({"schema": schema_record(folder), "models": models}, indent=1), file=file)
