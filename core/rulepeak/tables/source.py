"""What the readers of all formats take and give."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

import attrs

from rulepeak.arrays import IntArray
from rulepeak.tables.schema import Column

if TYPE_CHECKING:
    import polars as pl


class ReadOptions(TypedDict, total=False):
    """What settles a file that can be read in two ways. None leaves it to the reader."""

    header: bool | None
    sheet: str | None
    separator: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None


@attrs.frozen(eq=False)
class Block:
    """Consecutive rows, as the file holds them, and the line of each where it has lines."""

    frame: "pl.DataFrame"
    lines: IntArray | None = None


@attrs.frozen(eq=False)
class Source:
    """An open table file."""

    #: Each column's name, or "" where it has none.
    names: Sequence[str]
    blocks: Iterator[Block]
    #: False if the file has no row of names at all.
    has_header: bool = True
    #: Whether `1.234` may well be a thousand and more, as where semicolons separate the cells.
    continental: bool = False
    #: What the file itself says of its columns.
    described: tuple[Column, ...] = ()
    notes: tuple[str, ...] = ()
