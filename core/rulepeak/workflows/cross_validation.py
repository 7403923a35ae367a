"""Out-of-sample scores, with everything learned anew inside each fold."""

import warnings
from typing import Any

import attrs
import numpy as np
from sklearn import metrics
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.progress import track
from rulepeak.rules import RuleBase
from rulepeak.tables import Table
from rulepeak.tables.spelling import GAPS, fold


@attrs.frozen(eq=False)
class CrossValidation:
    """Each row's score from the one model that never saw it."""

    #: The fold, from 0, in which each row was held out.
    folds: IntArray
    #: Rows by classes of probabilities; for a regression, one column of predictions.
    scores: FloatArray
    #: Accuracy and AUC, or RMSE and R squared.
    figures: dict[str, float]

    @property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1


def patient_groups(table: Table) -> IntArray | None:
    """A number for each row, shared by rows with the same ID; None if no ID repeats."""
    for column in table.identifiers:
        keys = [fold(text) for text in table.text(column.name)]
        numbers: dict[object, int] = {}
        groups = [
            numbers.setdefault(row if key in GAPS else key, len(numbers))
            for row, key in enumerate(keys)
        ]
        if len(numbers) < len(keys):
            return np.array(groups)
    return None


def assign_folds(
    outcomes: FloatArray, classes: bool, groups: IntArray | None, n_folds: int, seed: int | None
) -> IntArray | None:
    """Each row's fold: stratified for classes, and whole groups together. None if too few rows."""
    n_folds = min(n_folds, len(outcomes) if groups is None else len(np.unique(groups)))
    if classes:
        n_folds = min(n_folds, int(np.bincount(outcomes.astype(np.intp)).max()))
    if n_folds < 2:
        return None
    if groups is None:
        splitter = StratifiedKFold if classes else KFold
    else:
        splitter = StratifiedGroupKFold if classes else GroupKFold
    folds = np.empty(len(outcomes), dtype=np.intp)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = splitter(n_folds, shuffle=True, random_state=seed).split(
            outcomes, outcomes, groups
        )
        for number, (_, held_out) in enumerate(splits):
            folds[held_out] = number
    folds = np.unique(folds, return_inverse=True)[1]  # grouping can leave a fold empty
    for number in range(folds.max() + 1):
        rest = outcomes[folds != number]
        if len(np.unique(rest) if classes else rest) < 2:
            return None
    return folds


def cross_validate(
    learner: Any, table: Table, model: RuleBase, outcomes: FloatArray, folds: IntArray
) -> CrossValidation:
    """Repeat the whole fit that gave `model`, once for each fold."""
    scores = np.zeros((len(table), len(model.classes) or 1))
    n_folds = int(folds.max()) + 1
    for number in track(range(n_folds), "Cross-validating", n_folds):
        held_out = np.flatnonzero(folds == number)
        part: RuleBase = clone(learner).fit(table.take(folds != number)).rule_base_
        found = part.score(table.take(held_out))
        if model.classes:
            # A rare class can be absent from a fold's training rows.
            columns = np.array([model.classes.index(label) for label in part.classes])
            scores[np.ix_(held_out, columns)] = found.probabilities
        else:
            scores[held_out] = found.outputs
    return CrossValidation(folds, scores, figures(model, scores, outcomes))


def figures(model: RuleBase, scores: FloatArray, outcomes: FloatArray) -> dict[str, float]:
    """Accuracy and AUC (for many classes, the mean of each against the rest), or RMSE and R²."""
    if not model.classes:
        return {
            "rmse": float(metrics.root_mean_squared_error(outcomes, scores[:, 0])),
            "r2": float(metrics.r2_score(outcomes, scores[:, 0])),
        }
    if model.task == "binary":
        right = (scores[:, model.positive] >= model.threshold) == (outcomes == model.positive)
    else:
        right = scores.argmax(axis=1) == outcomes
    areas = [metrics.roc_auc_score(outcomes == code, p) for code, p in enumerate(scores.T)]
    return {"accuracy": float(right.mean()), "auc": float(np.mean(areas))}
