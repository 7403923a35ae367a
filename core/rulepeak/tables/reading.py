"""The one reader of table files."""

import csv
from pathlib import Path

from rulepeak.tables.frames import text_cells
from rulepeak.tables.guess import describe
from rulepeak.tables.schema import Schema
from rulepeak.tables.table import Table


def read_table(source: str | Path, schema: Schema | str | Path | None = None) -> Table:
    """Read a file, guessing the kinds that the schema leaves open."""
    with Path(source).open(encoding="utf-8-sig", newline="") as file:
        columns = list(zip(*csv.reader(file), strict=True))
    return describe({column[0]: text_cells(column[1:]) for column in columns}, Schema.load(schema))
