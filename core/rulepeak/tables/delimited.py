"""CSV and its relatives, read in blocks of text cells.

The `csv` module says what a file means. polars parses the blocks on which the two cannot differ.
"""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO, TextIO

import attrs
import numpy as np
import polars as pl
from charset_normalizer import from_bytes

from rulepeak import limits
from rulepeak.errors import DataError, LimitError
from rulepeak.tables.header import HEAD_ROWS, Row, find_header
from rulepeak.tables.source import Block, ReadOptions, Source

BLOCK_SIZE = 2**23

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1258"]
#: The rarer a sign is within cells, the earlier it stands.
_SEPARATORS = "\t;|,"


def open_delimited(file: BinaryIO, known: Collection[str], options: ReadOptions) -> Source:
    text = _decode(file, options.get("encoding"))
    start = _read_block(text)
    separator = options.get("separator") or _find_separator(start)
    head = list(islice(_rows(io.StringIO(start), text, separator, 1), HEAD_ROWS))
    header = find_header(head, known, options.get("header"))
    first = next((row for row in head if row.line > header.last_line), None)
    # Some programs end each row of data, but not the header, with a separator.
    width = max(len(header.names), len(first.cells) if first else 0)
    body = _Body(separator, header.names, width, options.get("header") is not False)
    return Source(
        header.names,
        body.blocks(
            start.split("\n", header.last_line)[header.last_line :], text, header.last_line
        ),
        has_header=body.has_header,
        continental=separator == ";",
        notes=header.notes,
    )


def _decode(file: BinaryIO, encoding: str | None) -> TextIO:
    if not encoding:
        sample = file.read(BLOCK_SIZE) + file.readline(BLOCK_SIZE)
        file.seek(0)
        match = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0).best()
        encoding = match.encoding if match else "utf_8"
    return io.TextIOWrapper(file, encoding)


def _read_block(text: TextIO) -> str:
    return (text.read(BLOCK_SIZE) + text.readline(BLOCK_SIZE)).removeprefix("\ufeff")


def _find_separator(start: str) -> str:
    """The sign that cuts most rows into the same number of cells."""
    lines = [line for line in islice(io.StringIO(start), HEAD_ROWS) if line.strip()]
    agreeing = dict.fromkeys(_SEPARATORS, 0)
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            widths = Counter(
                map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True))
            )
            agreeing[separator] = max((n for width, n in widths.items() if width > 1), default=0)
    if not (most := max(agreeing.values())):
        return ","
    return next(separator for separator, n in agreeing.items() if n > 0.8 * most)


def _rows(lines: Iterable[str], rest: Iterable[str], separator: str, line: int) -> Iterator[Row]:
    """The non-empty rows that start in `lines`. A quoted cell may run on into `rest`."""
    lines = iter(lines)
    for first in lines:
        try:
            reader = csv.reader([first, ""], delimiter=separator, skipinitialspace=True)
            cells = next(reader)
            if reader.line_num > 1:
                # Strictly, since a quote that is never closed would swallow the rows below.
                more = chain([first], lines, rest)
                reader = csv.reader(more, delimiter=separator, skipinitialspace=True, strict=True)
                cells = next(reader)
        except csv.Error as error:
            if reader.line_num == 1 and "limit" in str(error):
                raise _long_cell(line) from error
            raise DataError(
                f'A quote (") on line {line} is not closed properly. Close it, or remove it.'
            ) from error
        if "".join(cells).strip():
            yield Row(cells, line, line + reader.line_num - 1)
        line += reader.line_num


def _long_cell(line: int) -> LimitError:
    return LimitError(
        f"A cell on line {line} is longer than the limit of {limits.MAX_CELL_LENGTH:,} characters."
    )


@attrs.frozen
class _Body:
    """The rows below the header."""

    separator: str
    names: list[str]
    width: int
    has_header: bool

    def blocks(self, start: list[str], text: TextIO, line: int) -> Iterator[Block]:
        for block in chain(start, iter(lambda: _read_block(text), "")):
            count = block.count("\n")
            if (frame := self._parse_regular(block)) is not None:
                yield Block(frame, np.arange(line + 1, line + 1 + len(frame)))
                line += count
                continue
            rows = list(_rows(io.StringIO(block), text, self.separator, line + 1))
            line = max(line + count, rows[-1].last_line if rows else 0)
            yield self._block(rows)

    def _schema(self, width: int) -> dict[str, type[pl.String]]:
        return {str(position): pl.String for position in range(width)}

    def _parse_regular(self, block: str) -> pl.DataFrame | None:
        """The block's cells, if each line is one row of the right length."""
        data, separator = block.rstrip("\n").encode(), self.separator
        quoted = b'"' in data
        if not data or (quoted and b' "' in data):
            return None
        try:
            frame = pl.read_csv(
                data, has_header=False, separator=separator, schema=self._schema(self.width)
            )
        except pl.exceptions.PolarsError:
            return None
        codes = np.frombuffer(data, np.uint8)
        separators = np.count_nonzero(codes == ord(separator))
        if quoted:
            inside = frame.select(pl.all().str.count_matches(separator, literal=True).sum())
            separators -= sum(inside.row(0))
        # polars refuses a long row but pads a short one, which this count reveals.
        if (
            separators != len(frame) * (self.width - 1)
            or np.count_nonzero(codes == ord("\n")) != len(frame) - 1
            or any(frame[:, extra].count() for extra in range(len(self.names), self.width))
        ):
            return None
        return frame[:, : len(self.names)]

    def _block(self, rows: list[Row]) -> Block:
        width = len(self.names)
        named = max((p for p, name in enumerate(self.names, 1) if name), default=width)
        for row in rows:
            if (
                len(row.cells) not in (named, width, self.width)
                or "".join(row.cells[width:]).strip()
            ):
                raise DataError(
                    f"The row on line {row.line} has {len(row.cells)} cells, and the "
                    f"{'header' if self.has_header else 'first row'} has {width}. Correct the row, "
                    f"and quote any cell that holds {self.separator!r}; or, if another sign "
                    "separates the cells, pass --separator."
                )
        cells = [[*row.cells, *[""] * (width - len(row.cells))][:width] for row in rows]
        frame = pl.DataFrame(cells, self._schema(width), orient="row")
        return Block(frame, np.array([row.line for row in rows], dtype=np.int64))
