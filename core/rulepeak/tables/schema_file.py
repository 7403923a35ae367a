"""The schema file: TOML, read without trust."""

import tomllib
from pathlib import Path

from rulepeak import limits
from rulepeak.files import read_bytes
from rulepeak.tables.schema import Column, Level, Schema
from rulepeak.tables.spelling import spell


def read_schema(path: Path) -> Schema:
    document = tomllib.loads(read_bytes(path, limits.MAX_SCHEMA_BYTES).decode("utf-8-sig"))
    columns = []
    for name, entry in document.get("columns", {}).items():
        spellings: dict[str, list[str]] = {}
        for spelling, label in entry.pop("levels", {}).items():
            spellings.setdefault(label, []).append(spelling)
        levels = tuple(Level(label, tuple(others)) for label, others in spellings.items())
        missing = tuple(map(spell, entry.pop("missing", ())))
        columns.append(Column(name, levels=levels, missing=missing, **entry))
    return Schema(tuple(columns), document.get("target"))
