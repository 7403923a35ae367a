"""One column of a frame, array or list, as cells."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from rulepeak.arrays import IntArray
from rulepeak.errors import DataError
from rulepeak.tables.spelling import spell
from rulepeak.tables.table import Cells

if TYPE_CHECKING:
    import polars as pl

#: A float holds the whole numbers up to here. Larger ones are codes, and stay text.
_LARGEST_WHOLE = 2**53


def number_cells(numbers: Any, name: str) -> Cells:
    numbers = np.asarray(numbers)
    if numbers.dtype.kind in "iu" and numbers.max(initial=0) > _LARGEST_WHOLE:
        return text_cells(numbers.tolist())
    values = numbers.astype(np.float64, copy=False)
    if numbers.dtype.kind == "f" and np.isinf(values).any():
        raise DataError(f"Column {name!r} holds infinity, in row {np.isinf(values).argmax() + 1}.")
    return Cells(values)


def text_cells(values: Sequence[object]) -> Cells:
    """Values of any type, stored by their spellings."""
    positions: dict[object, int] = {}
    coded = [positions.setdefault(value, len(positions)) for value in values]
    return Cells(np.array(coded, dtype=np.float64), [spell(value) for value in positions])


def listed_cells(values: Sequence[object], name: str) -> Cells:
    """Numbers if all the values are numbers or None, and otherwise text."""
    if set(map(type, values)) <= {int, float, type(None)}:
        return number_cells(np.array(values, dtype=np.float64), name)
    return text_cells(values)


def _coded_cells(codes: IntArray, levels: Sequence[object], **declared: bool) -> Cells:
    spellings = [level if type(level) is str else spell(level) for level in levels]
    return Cells(np.where(codes < 0, np.nan, codes), spellings, **declared)


def pandas_cells(series: Any) -> Cells:
    if series.dtype.name == "category":
        codes, levels = series.cat.codes.to_numpy(), series.cat.categories.tolist()
        return _coded_cells(codes, levels, categorical=True, ordered=series.cat.ordered)
    if series.dtype.kind in "iuf":
        if isinstance(series.dtype, np.dtype) or not series.hasnans:
            return number_cells(series.to_numpy(), str(series.name))
        if not (series > _LARGEST_WHOLE).any() or series.dtype.kind == "f":
            return number_cells(series.to_numpy(np.float64, na_value=np.nan), str(series.name))
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):  # lists and the like
        return text_cells(list(map(spell, series)))
    return _coded_cells(codes, distinct.tolist())


def polars_cells(series: "pl.Series") -> Cells:
    import polars as pl

    dtype = series.dtype
    if dtype.is_numeric() and not (
        dtype.is_integer() and cast(int, series.max() or 0) > _LARGEST_WHOLE
    ):
        return number_cells(series.cast(pl.Float64).to_numpy(), series.name)
    if dtype == pl.Boolean:
        return Cells(series.cast(pl.Float64).to_numpy(), ["False", "True"])
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        return text_cells(list(map(spell, series.to_list())))
    declared = isinstance(dtype, pl.Enum | pl.Categorical), isinstance(dtype, pl.Enum)
    if not isinstance(dtype, pl.Enum):
        series = series.cast(pl.String)
        # Mostly a few levels, all of which the first rows show: then one pass is enough.
        first = series.head(1_000).drop_nulls().unique(maintain_order=True)
        coded = series.cast(pl.Enum(first), strict=False) if len(first) < 100 else None
        if coded is not None and coded.null_count() == series.null_count():
            return Cells(
                coded.to_physical().cast(pl.Float64).to_numpy(), first.to_list(), *declared
            )
        distinct = series.drop_nulls().unique(maintain_order=True)
        if len(distinct) == len(series):
            return Cells(np.arange(len(series), dtype=np.float64), distinct.to_list(), *declared)
        dtype = pl.Enum(distinct)
    positions = series.cast(dtype).to_physical().cast(pl.Float64).to_numpy()
    return Cells(positions, dtype.categories.to_list(), *declared)
