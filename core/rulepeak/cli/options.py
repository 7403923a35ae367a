"""The options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from rulepeak.cli import terminal

if TYPE_CHECKING:
    from rulepeak.tables import Schema, Table

PATH = click.Path(path_type=Path)

model = click.argument("model", type=PATH)
schema = click.option("--schema", type=PATH, help="A TOML file that describes the columns.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="Set a parameter; `rulepeak plugins show NAME` lists them. May be repeated.",
)


@attrs.frozen
class DataFile:
    """The DATA argument, with the options that say how to read it."""

    path: Path

    def read(self, schema: "Schema | Path | None" = None, target: str | None = None) -> "Table":
        """Read it to learn from, and tell the user what was guessed."""
        from rulepeak.tables import Schema, read_table

        described = Schema.load(schema)
        table = read_table(self.path, attrs.evolve(described, target=target or described.target))
        terminal.say(*table.notes)
        return table


def data(command: Callable[..., None]) -> Callable[..., None]:
    """Add the DATA argument and its reading options, passed on as one `DataFile`."""

    @click.argument("data", type=PATH)
    @wraps(command)
    def with_data(data: Path, **others: Any) -> None:
        command(data=DataFile(data), **others)

    return with_data
