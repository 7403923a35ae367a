"""The one reader of table files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

import attrs

from rulepeak.tables.guess import describe
from rulepeak.tables.schema import Schema
from rulepeak.tables.source import ReadOptions
from rulepeak.tables.table import Table


def read_table(
    source: str | Path, schema: Schema | str | Path | None = None, **options: Unpack[ReadOptions]
) -> Table:
    """Read a file, guessing the kinds that the schema leaves open.

    `source` is a path, or "-" for standard input. The result's `notes` say what was guessed and
    what was left out. The options are those of the command line: `header`, `sheet`, `separator`,
    `decimal` and `encoding`.
    """
    schema = Schema.load(schema)
    (raw,) = _load(source, schema, options, scoring=False, whole=True)
    table = describe(raw.cells, schema, raw.lines)
    return attrs.evolve(table, notes=raw.notes + table.notes)


def read_cohort(source: str | Path, schema: Schema, **options: Unpack[ReadOptions]) -> Table:
    """Read a file by a model's `schema`, guessing nothing. The IDs and target may be absent."""
    (table,) = _load(source, schema, options, scoring=True, whole=True)
    return attrs.evolve(table, schema=Schema(table.schema.columns, schema.target))


def read_batches(
    source: str | Path, schema: Schema, **options: Unpack[ReadOptions]
) -> Iterator[Table]:
    """The rows of `read_cohort`, a batch at a time, so that the file need not fit in memory."""
    return _load(source, schema, options, scoring=True, whole=False)


def _load(
    source: str | Path, schema: Schema, options: ReadOptions, *, scoring: bool, whole: bool
) -> Iterator[Table]:
    from rulepeak.tables.loading import load  # work on arrays never needs polars

    return load(Path(source), schema, options, scoring=scoring, whole=whole)
