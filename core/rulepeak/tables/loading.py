"""From a file of any format to named columns of cells."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import attrs
import numpy as np
import polars as pl

from rulepeak import limits
from rulepeak.errors import DataError, FileError
from rulepeak.tables.delimited import open_delimited
from rulepeak.tables.numbers import Typist
from rulepeak.tables.schema import Column, Schema
from rulepeak.tables.source import Block, ReadOptions, Source
from rulepeak.tables.spelling import fold
from rulepeak.tables.table import Table, require_distinct_names


def load(
    path: Path, schema: Schema, options: ReadOptions, *, scoring: bool, whole: bool
) -> Iterator[Table]:
    """The file's rows, as one table or in batches. No kind is guessed yet.

    For `scoring`, only the columns of the schema are kept.
    """
    known = {fold(name) for name in (*(c.name for c in schema.columns), schema.target) if name}
    with _opened(path) as file:
        source = open_delimited(file, known, options)
        columns, notes = _columns(source, schema, scoring)
        typist = Typist(options.get("decimal"), source.continental)
        blocks = filter(lambda block: len(block.frame), map(_without_empty_rows, source.blocks))
        empty = True
        for block in _joined(list(blocks)) if whole else blocks:
            yield _table(block, columns, typist, (*source.notes, *notes) if empty else ())
            empty = False
        if empty:
            raise DataError("The table is empty: it has a header, but no rows.")


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with io.BytesIO(sys.stdin.buffer.read()) if str(path) == "-" else path.open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise DataError(
            f"{path} is not text in a known encoding. Save it as UTF-8, or pass --encoding."
        ) from error


def _columns(source: Source, schema: Schema, scoring: bool) -> tuple[dict[int, Column], list[str]]:
    """What is known of each column that is to be kept, by its position in the file."""
    limits.require_at_most(len(source.names), limits.MAX_COLUMNS, "columns")
    given = source.names if source.has_header else _names_by_order(len(source.names), schema)
    names = [name or f"column_{number}" for number, name in enumerate(given, 1)]
    notes = []
    if not source.has_header and any(given):
        notes.append(f"Took the columns to be, in this order: {', '.join(names)}.")
    if scoring:
        schema.require_in(names, inputs_only=True)
        kept = {p: column for p, name in enumerate(names) if (column := schema.get(name))}
    else:
        kept = {p: schema.get(name) or Column(name) for p, name in enumerate(names)}
    require_distinct_names({position: names[position] for position in kept})
    return kept, notes


def _names_by_order(count: int, schema: Schema) -> Sequence[str]:
    """The schema's names for a file without any, which may lack the target or the IDs."""
    numbered = {f"column_{number}" for number in range(1, count + 1)}
    if all(column.name in numbered for column in schema.columns):
        return [""] * count
    described = [column for column in schema.columns if column is not schema.target_column]
    inputs = [column for column in described if column.kind not in ("id", "ignore")]
    for columns in (schema.columns, described, inputs):
        if len(columns) == count:
            return [column.name for column in columns]
    raise DataError(
        f"The table has {count} columns and no header, and {len(schema.columns)} are described: "
        f"{', '.join(column.name for column in schema.columns[:30])}. Give the table a header."
    )


def _without_empty_rows(block: Block) -> Block:
    frame = block.frame
    empty = pl.Series(np.ones(len(frame), dtype=bool))
    for series in frame:
        if not empty.any():
            return block
        blank = series.str.strip_chars() == "" if series.dtype == pl.String else series.is_null()
        empty &= blank.fill_null(True)
    keep = ~empty
    return Block(frame.filter(keep), None if block.lines is None else block.lines[keep.to_numpy()])


def _joined(blocks: list[Block]) -> list[Block]:
    if len(blocks) < 2:
        return blocks
    lines = [block.lines for block in blocks if block.lines is not None]
    frame = pl.concat([block.frame for block in blocks], rechunk=False)
    return [Block(frame, np.concatenate(lines) if lines else None)]


def _table(
    block: Block, columns: dict[int, Column], typist: Typist, notes: tuple[str, ...]
) -> Table:
    frame = block.frame[:, list(columns)]
    frame.columns = [column.name for column in columns.values()]
    table = Table(Schema(tuple(columns.values())), {}, notes, block.lines)
    verbatim = {column.name for column in columns.values() if column.kind in ("id", "ignore")}
    levels = {column.name for column in columns.values() if column.has_levels or column.levels}
    return attrs.evolve(table, cells=typist.cells(frame, verbatim, levels, table.place))
