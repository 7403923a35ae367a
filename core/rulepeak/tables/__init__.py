"""Tables: reading them, describing their columns, and turning them into numbers."""

from rulepeak.tables.frames import as_table, is_frame, scoring_table, with_index
from rulepeak.tables.reading import read_batches, read_cohort, read_table
from rulepeak.tables.schema import Column, Kind, Level, Schema
from rulepeak.tables.table import Cells, Table
from rulepeak.tables.writing import csv_chunks, with_identifiers

__all__ = [
    "Cells",
    "Column",
    "Kind",
    "Level",
    "Schema",
    "Table",
    "as_table",
    "csv_chunks",
    "is_frame",
    "read_batches",
    "read_cohort",
    "read_table",
    "scoring_table",
    "with_identifiers",
    "with_index",
]
