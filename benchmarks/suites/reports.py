"""The reports: the heart example from file to page, and pages on a million rows."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import rulepeak as rp
from benchmarks.harness import Case, Race
from benchmarks.inputs import blobs

HEART = Path(__file__).parents[2] / "examples" / "heart"


def _within(megabytes: float) -> Callable[[str, None], tuple[bool, str]]:
    def quality(html: str, _: None) -> tuple[bool, str]:
        size = len(html.encode()) / 1e6
        return size < megabytes, f"page of {size:.2f} MB"

    return quality


def _heart() -> Race:
    def run() -> str:
        with tempfile.TemporaryDirectory() as out:
            table = [HEART / "heart.csv", "--schema", HEART / "schema.toml"]
            command = [sys.executable, "-m", "rulepeak", "fit", *map(str, table), "--out", out]
            subprocess.run(command, check=True, capture_output=True)
            return Path(out, "report.html").read_text(encoding="utf-8")

    return Race(run, quality=_within(1.5))


def _rules(rows: int) -> Race:
    import polars as pl

    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 12))
    outcome = X[:, :4].sum(axis=1) + random.logistic(size=rows) > 1
    frame = pl.from_numpy(X).with_columns(sex=random.integers(2, size=rows), outcome=outcome)
    model = rp.fit(frame[:2000], "outcome", folds=0).rule_base
    return Race(lambda: rp.evaluate(model, frame, by="sex").to_html(), quality=_within(3))


def _clusters(rows: int) -> Race:
    found = rp.cluster(blobs(rows, 12), "kmeans", 8, n_init=1)
    return Race(lambda: rp.describe(found).to_html(), quality=_within(3))


CASES = [
    Case(
        "`rulepeak fit` on the heart example: a new process, 5 folds and the report",
        _heart,
        seconds=10,
    ),
    Case("Evaluation and report, 1,000,000 x 13, by subgroup", partial(_rules, 1_000_000)),
    Case("Rules and report for 8 clusters, 300 x 12", partial(_clusters, 300)),
    Case("Rules and report for 8 clusters, 1,000,000 x 12", partial(_clusters, 1_000_000)),
]
