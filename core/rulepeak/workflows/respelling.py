"""Puts a cohort's own codes into the spellings that a model knows."""

import attrs

from rulepeak.rules import RuleBase
from rulepeak.tables import Cells, Column, Schema, Table
from rulepeak.tables.spelling import level_key


def respelt(table: Table, model: RuleBase, declared: Schema) -> Table:
    """`table`, with the `levels` and `missing` of its own schema applied to the model's columns."""
    cells = dict(table.cells)
    for column in (model.target, *(input_.column for input_ in model.inputs)):
        own, stored = declared.get(column.name), table.schema.get(column.name)
        if not own or not stored or not (own.levels or own.missing):
            continue
        if column.is_numeric:
            missing = (*column.missing, *own.missing)
            cells[stored.name] = Cells(table.values(attrs.evolve(column, missing=missing)))
        else:
            spellings, positions = cells[stored.name].distinct()
            values = positions.astype(float)
            values[positions < 0] = float("nan")
            cells[stored.name] = Cells(values, [_respelt(text, own, column) for text in spellings])
    return attrs.evolve(table, cells=cells)


def _respelt(text: str, own: Column, known: Column) -> str:
    if (key := level_key(text)) in own.missing_keys:
        return ""
    if key in own.codes:
        label = level_key(own.labels[own.codes[key]])
        for level in known.levels:
            if level_key(level.label) == label:
                # Not the label, which may also be another level's spelling.
                return next(iter(level.spellings), level.label)
        if label != key and label in known.codes:
            return own.labels[own.codes[key]]
    return text
