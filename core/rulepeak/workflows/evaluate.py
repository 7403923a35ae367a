"""Judges finished rules on a cohort."""

from pathlib import Path

import attrs
import narwhals.stable.v2 as nw
import numpy as np

from rulepeak.arrays import Data, FloatArray
from rulepeak.errors import DataError, ParameterError
from rulepeak.rules import RuleBase
from rulepeak.rules.cohort import read_outcomes
from rulepeak.tables import Column, Schema, Table, is_frame, scoring_table, with_index
from rulepeak.tables.spelling import fold
from rulepeak.workflows.cross_validation import patient_groups
from rulepeak.workflows.evaluation import Basis, Evaluation, assess
from rulepeak.workflows.models import Model, as_rule_base
from rulepeak.workflows.performance import Scored, score_matrix
from rulepeak.workflows.respelling import respelt
from rulepeak.workflows.subgroups import split_by


def evaluate(
    rule_base: Model,
    data: Data,
    *,
    by: str | None = None,
    threshold: float | None = None,
    schema: Schema | str | Path | None = None,
) -> Evaluation:
    """How `rule_base` does on a frame or table that holds its inputs and its target.

    `by` names a column whose subgroups are judged too; `schema` may describe that column, and
    give the cohort's own spellings of levels and gaps.
    `threshold` replaces the model's own.
    """
    model = with_threshold(as_rule_base(rule_base), threshold)
    table, outcomes, dropped = labelled_rows(model, data, by, schema)
    scored = Scored(model, score_matrix(model.score(table)), outcomes, patient_groups(table))
    basis: Basis = "training" if was_learned_from(model, table, outcomes) else "cohort"
    evaluation = assess(table, scored, basis, split_by(table, by) if by else None)
    options = {"by": by, "threshold": threshold}
    return attrs.evolve(evaluation, dropped=dropped, options=given_options(**options))


def given_options(**options: object) -> dict[str, str]:
    return {name: str(value) for name, value in options.items() if value not in (None, "")}


def with_threshold(model: RuleBase, threshold: float | None) -> RuleBase:
    if threshold is None:
        return model
    if model.task != "binary":
        has = f"has {len(model.classes)}" if model.classes else "is a number"
        raise ParameterError(f"A threshold needs two classes, and {model.target.name!r} {has}.")
    if not 0 <= threshold <= 1:
        raise ParameterError(f"threshold must be a probability from 0 to 1, not {threshold}.")
    return attrs.evolve(model, threshold=float(threshold))


def cohort_schema(
    model: RuleBase, by: str | None = None, declared: Schema | str | Path | None = None
) -> Schema:
    """How to read a cohort: the model's columns and `by`, in the order of a declared schema."""
    own, declared = model.schema, Schema.load(declared)
    spare = [c if c.kind == "id" else Column(c.name, "ignore") for c in declared.columns]
    columns = {fold(column.name): column for column in spare}
    columns |= {fold(c.name): c for c in own.columns if c.kind != "ignore" or not spare}
    if by and ((known := columns.get(fold(by))) is None or known.kind == "ignore"):
        described = declared.get(by) or Column(by, "ignore")
        columns[fold(by)] = attrs.evolve(
            described, kind=None if described.kind == "ignore" else described.kind
        )
    return Schema(tuple(columns.values()), own.target)


def labelled_rows(
    model: RuleBase, data: Data, by: str | None, declared: Schema | str | Path | None
) -> tuple[Table, FloatArray, dict[str, int]]:
    """The rows that have a target, their outcomes, and the count of those that have none."""
    schema = cohort_schema(model, by, declared)
    table = respelt(_as_cohort(with_index(data), schema), model, Schema.load(declared))
    if not table.schema.get(model.target.name):
        raise DataError(
            f"The table has no column {model.target.name!r}, so the scores cannot be checked. "
            "To score rows whose outcome is unknown, use `predict`."
        )
    try:
        outcomes = read_outcomes(table, model.target)
    except DataError as error:
        if not model.classes:
            raise
        raise DataError(
            f"{error} Give a schema that maps this spelling to a class under the column's "
            "`levels`, or lists it under `missing`."
        ) from error
    known = ~np.isnan(outcomes)
    if known.sum() < 2:
        raise DataError(f"Fewer than two rows have a value of {model.target.name!r}.")
    if known.all():
        return table, outcomes, {}
    return table.take(known), outcomes[known], {"target": int((~known).sum())}


def _as_cohort(data: Data, schema: Schema) -> Table:
    """The columns of `data` that `schema` has, described as it says."""
    if isinstance(data, Table):
        names = list(data.cells)
    elif is_frame(data):
        names = list(map(str, nw.from_native(data, eager_only=True).columns))
    else:
        raise DataError(
            f"Expected a frame or table with named columns, not {type(data).__name__}. "
            "Read a file with rulepeak.read_table."
        )
    schema.require_in(names, inputs_only=True)
    present = [c for name in names if (c := schema.get(name)) and c.kind != "ignore"]
    table = scoring_table(data, present)
    columns, cells = [], {}
    for column in present:
        own = table.column(column.name)
        columns.append(column if column.kind or column.levels else own)
        cells[columns[-1].name] = table.cells[own.name]
    return Table(Schema(tuple(columns), schema.target), cells, lines=table.lines)


def was_learned_from(model: RuleBase, table: Table, outcomes: FloatArray) -> bool:
    """Whether these rows give the very counts that the rules recorded in training."""
    strongest = model.score(table).strongest
    for number, rule in enumerate(model.rules):
        own = outcomes[strongest == number]
        if rule.support is None or rule.support.rows != len(own):
            return False
        if model.classes:
            counts = np.bincount(own.astype(np.intp), minlength=len(model.classes))
            if tuple(counts.tolist()) != rule.support.class_counts:
                return False
    return True
