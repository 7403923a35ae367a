"""What the tests of tables share."""

import csv
import os
import subprocess
import sys
from pathlib import Path

from hypothesis import settings

from rulepeak.tables.spelling import fold, parse_number

SAVED = Path(__file__).parent / "saved"
CLEAN = SAVED / "clean.csv"


def clean_rows():
    with CLEAN.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def typed_rows():
    """The clean table as a spreadsheet holds it: the IDs as text, and numbers as numbers."""
    return [
        [row[0], *(parse_number(cell) or cell or None for cell in row[1:])] for row in clean_rows()
    ]


def meaning(table):
    """All that a model can take from a table."""
    return [
        (
            fold(column.name),
            column.kind,
            list(map(fold, column.labels)),
            table.text(column.name)
            if column.kind == "id"
            else list(map(repr, table.values(column).tolist())),
        )
        for column in table.schema.columns
    ]


def fuzzing(examples):
    """A short seeded run, or with RULEPEAK_FUZZ=N a fresh one that is N times as long."""
    times = int(os.environ.get("RULEPEAK_FUZZ", 0))
    return settings(max_examples=examples * (times or 1), derandomize=not times)


def python(code, *arguments, **options):
    """Run a program in a new interpreter."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
