"""Guesses the kinds and levels that the schema leaves open."""

from collections.abc import Mapping

import attrs
import numpy as np

from rulepeak import limits
from rulepeak.arrays import IntArray
from rulepeak.errors import DataError, suggest
from rulepeak.tables.schema import Column, Level, Schema
from rulepeak.tables.spelling import GAPS, NUMBER_GAPS, YES, fold, level_key, spell, tidy
from rulepeak.tables.table import Cells, Table


def describe(cells: Mapping[str, Cells], schema: Schema, lines: IntArray | None = None) -> Table:
    """A table of these cells, in which every column has a kind and, if it needs them, levels."""
    limits.require_at_most(len(cells), limits.MAX_COLUMNS, "columns")
    present = set(map(fold, cells))
    for column in schema.columns:
        if fold(column.name) not in present and column.name != schema.target:
            hint = suggest(column.name, cells)
            raise DataError(f"The table has no column {column.name!r}, as the schema has. {hint}")
    columns = [complete(schema.get(name) or Column(name), cells[name]) for name in cells]
    named = {column.name: stored for column, stored in zip(columns, cells.values(), strict=True)}
    return Table(Schema(tuple(columns), schema.target), named, lines=lines)


def complete(column: Column, cells: Cells) -> Column:
    """`column`, with its kind and levels taken from the cells where it has none."""
    if column.levels:
        return attrs.evolve(column, kind=column.kind or "nominal")
    if column.kind and not column.has_levels:
        return column
    if (
        column.kind is None
        and cells.spellings is None
        and not np.isin(cells.values[~np.isnan(cells.values)], (0, 1)).all()
    ):
        return attrs.evolve(column, kind="interval")
    labels = {level_key(s): tidy(s) for s in sorted(cells.distinct()[0], reverse=True)}
    keys = [key for key in labels if key not in GAPS and key not in column.missing_keys]
    numbers = [key for key in keys if isinstance(key, float)]
    if numbers and all(key in NUMBER_GAPS for key in keys if isinstance(key, str)):
        if column.kind is None and set(numbers) != {0, 1}:
            return attrs.evolve(column, kind="interval")
        keys = [*numbers]
    limits.require_at_most(len(keys), limits.MAX_LEVELS, f"levels in {column.name!r}")
    keys = sorted(keys, key=lambda key: (len(keys) == 2 and key in YES, isinstance(key, str), key))
    levels = tuple(Level(labels[key] if isinstance(key, str) else spell(key)) for key in keys)
    kind = column.kind or ("binary" if len(levels) == 2 else "nominal")
    return attrs.evolve(column, kind=kind, levels=levels)
