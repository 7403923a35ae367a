"""Users' frames and arrays, as tables."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from rulepeak.arrays import Data
from rulepeak.distances.threads import map_blocks, parallel_map, thread_limit
from rulepeak.errors import DataError, RulepeakWarning, suggest
from rulepeak.tables.guess import describe, left_out_note
from rulepeak.tables.roles import names_an_id
from rulepeak.tables.schema import Column, Schema
from rulepeak.tables.series import number_cells, pandas_cells, polars_cells, text_cells
from rulepeak.tables.spelling import fold, tidy
from rulepeak.tables.table import ROWS_FOR_THREADS, Cells, Table, require_distinct_names

__all__ = ["as_table", "is_frame", "scoring_table", "text_cells", "with_index"]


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
        if table.left_out:  # an estimator's user never sees the table
            warnings.warn(left_out_note(table.left_out), RulepeakWarning, stacklevel=2)
        return table
    cells = _array_cells(data)
    names = [column.name for column in schema.columns if column.name != schema.target]
    if len(names) != len(cells):
        names = [f"x{position}" for position in range(len(cells))]
        numbers = (n for n, c in zip(names, cells, strict=True) if c.spellings is None)
        plain = [Column(name, "interval") for name in numbers if not schema.get(name)]
        schema = Schema((*schema.columns, *plain), schema.target)
    return describe(dict(zip(names, cells, strict=True)), schema)


def with_index(data: Data) -> Data:
    """`data`, with a pandas index whose name is that of an ID moved among the columns."""
    if not nw.dependencies.is_pandas_dataframe(data):
        return data
    taken = {fold(str(name)) for name in data.columns}
    names = [
        n
        for n in data.index.names
        if isinstance(n, str) and names_an_id(n) and fold(n) not in taken
    ]
    return data.reset_index(names) if names else data


def scoring_table(data: Data, columns: Sequence[Column]) -> Table:
    """`data`, to be read as a model's `columns` say: by name or, for an array, by position."""
    if isinstance(data, Table):
        return data
    names = [column.name for column in columns]
    if is_frame(data):
        cells = list(_frame_cells(data, names).values())
    elif len(cells := _array_cells(data)) != len(names):
        raise DataError(f"The array has {len(cells)} columns, and the model takes {len(names)}.")
    return Table(Schema(tuple(columns)), dict(zip(names, cells, strict=True)))


def _frame_cells(data: Data, wanted: Sequence[str] | None = None) -> dict[str, Cells]:
    """The `wanted` columns in that order, or all."""
    pandas = nw.dependencies.is_pandas_dataframe(data)
    frame = data if pandas else nw.from_native(data, eager_only=True).to_polars()
    names = [tidy(str(name)) for name in frame.columns]
    require_distinct_names(dict(enumerate(names)))
    found = {fold(name): (name, key) for name, key in zip(names, frame.columns, strict=True)}
    for name in wanted or ():
        if fold(name) not in found:
            raise DataError(f"The table has no column {name!r}. {suggest(name, names)}")
    chosen = dict(found.values() if wanted is None else (found[fold(name)] for name in wanted))
    convert = pandas_cells if pandas else polars_cells
    with thread_limit(1 if len(frame) < ROWS_FOR_THREADS else None):
        cells = parallel_map(convert, [frame[key] for key in chosen.values()])
    return dict(zip(chosen, cells, strict=True))


def _array_cells(data: Data) -> list[Cells]:
    array = np.asarray(data)
    if not array.ndim:
        raise DataError(
            f"Expected an array, or a frame that is in memory, not {type(data).__name__}. "
            "Read a file with rulepeak.read_table."
        )
    if array.ndim != 2:
        raise DataError(f"Expected a table of rows and columns, not shape {array.shape}.")
    if array.dtype.kind in "biuf":
        return [number_cells(column, f"x{j}") for j, column in enumerate(_by_columns(array))]
    return [text_cells(column) for column in array.T.tolist()]


def _by_columns(array: NDArray[Any]) -> NDArray[Any]:
    """The transpose, with each column's cells side by side. A block at a time is much quicker."""
    if array.flags.f_contiguous:
        return array.T
    columns = np.empty(array.shape[::-1], array.dtype)

    def copy(start: int, stop: int) -> None:
        columns[:, start:stop] = array[start:stop].T

    map_blocks(copy, len(array), max(64, 2**16 // len(columns)))
    return columns
