"""Users' frames and arrays, as tables."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from rulepeak.arrays import Data, FloatArray
from rulepeak.errors import DataError, RulepeakWarning, suggest
from rulepeak.tables.guess import LEFT_OUT, describe
from rulepeak.tables.schema import Column, Schema
from rulepeak.tables.spelling import fold, spell
from rulepeak.tables.table import Cells, Table


def is_frame(data: Data) -> bool:
    return not isinstance(data, np.ndarray) and nw.dependencies.is_into_dataframe(data)


def as_table(data: Data, schema: Schema | str | Path | None = None) -> Table:
    """A frame or array as a table. A frame's kinds are guessed where the schema is silent.

    An array's columns are named by the schema's order, or else x0, x1, ..., and hold numbers.
    """
    if isinstance(data, Table):
        return data if schema is None else describe(data.cells, Schema.load(schema), data.lines)
    schema = Schema.load(schema)
    if is_frame(data):
        table = describe(_frame_cells(data), schema)
        for note in table.notes:
            if note.startswith(LEFT_OUT):  # an estimator's user never sees the table
                warnings.warn(note, RulepeakWarning, stacklevel=2)
        return table
    cells = _array_cells(data)
    names = [column.name for column in schema.columns if column.name != schema.target]
    if len(names) != len(cells):
        names = [f"x{position}" for position in range(len(cells))]
        numbers = (n for n, c in zip(names, cells, strict=True) if c.spellings is None)
        plain = [Column(name, "interval") for name in numbers if not schema.get(name)]
        schema = Schema((*schema.columns, *plain), schema.target)
    return describe(dict(zip(names, cells, strict=True)), schema)


def scoring_table(data: Data, columns: Sequence[Column]) -> Table:
    """`data`, to be read as a model's `columns` say: by name or, for an array, by position."""
    if isinstance(data, Table):
        return data
    names = [column.name for column in columns]
    if is_frame(data):
        found = {fold(name): cells for name, cells in _frame_cells(data, names).items()}
        cells = [found[fold(name)] for name in names]
    elif len(cells := _array_cells(data)) != len(names):
        raise DataError(f"The array has {len(cells)} columns, and the model takes {len(names)}.")
    return Table(Schema(tuple(columns)), dict(zip(names, cells, strict=True)))


def _frame_cells(data: Data, wanted: Sequence[str] | None = None) -> dict[str, Cells]:
    frame = nw.from_native(data, eager_only=True)
    series = {fold(str(column.name)): column for column in frame.iter_columns()}
    if len(series) < len(frame.columns):
        raise DataError("Two columns have the same name, but for letter case or spaces.")
    for name in wanted or ():
        if fold(name) not in series:
            hint = suggest(name, map(str, frame.columns))
            raise DataError(f"The table has no column {name!r}. {hint}")
    chosen = series.values() if wanted is None else (series[fold(name)] for name in wanted)
    return {str(column.name): _series_cells(column) for column in chosen}


def _series_cells(series: nw.Series[Any]) -> Cells:
    if series.dtype.is_numeric():
        return _number_cells(series.cast(nw.Float64).to_numpy(), str(series.name))
    values = np.where(series.is_null().to_numpy(), np.array(None), series.to_numpy()).tolist()
    if series.dtype.is_temporal():
        return text_cells(series.cast(nw.String).to_list())
    if series.dtype in (nw.Categorical, nw.Enum) and nw.is_ordered_categorical(series):
        order = [spell(level) for level in series.cat.get_categories().to_list()]
        codes = {spelling: float(code) for code, spelling in enumerate(order)}
        return Cells(np.array([codes.get(spell(v), np.nan) for v in values]), order, ordered=True)
    return text_cells(values)


def _array_cells(data: Data) -> list[Cells]:
    array = np.asarray(data)
    if array.ndim != 2:
        raise DataError(f"Expected a table of rows and columns, not shape {array.shape}.")
    if array.dtype.kind in "biuf":
        return [_number_cells(column, f"x{j}") for j, column in enumerate(array.T)]
    return [text_cells(column) for column in array.T.tolist()]


def _number_cells(numbers: Any, name: str) -> Cells:
    values: FloatArray = np.asarray(numbers, dtype=np.float64)
    if np.isinf(values).any():
        raise DataError(f"Column {name!r} holds infinity, in row {np.isinf(values).argmax() + 1}.")
    return Cells(values)


def text_cells(values: Sequence[object]) -> Cells:
    """Values of any type, stored by their spellings."""
    positions: dict[object, int] = {}
    coded = [positions.setdefault(value, len(positions)) for value in values]
    return Cells(np.array(coded, dtype=np.float64), [spell(value) for value in positions])
