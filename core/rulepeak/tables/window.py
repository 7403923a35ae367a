"""A text file as UTF-8 bytes, as much of it at a time as is asked for."""

import codecs
from collections.abc import Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from rulepeak import limits
from rulepeak.errors import ParameterError

PIECE_BYTES = 2**19

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1258"]


def as_utf8(pieces: Iterator[bytes], encoding: str | None, notes: list[str]) -> Iterator[bytes]:
    """The pieces of a file in UTF-8. ASCII is that already, and says nothing of the encoding."""
    if not encoding:
        for piece in pieces:
            if not piece.isascii():
                break
            yield piece
        else:
            return
        from charset_normalizer import from_bytes

        sample = piece + next(pieces, b"")
        pieces = chain([sample], pieces)
        matches = from_bytes(_accented_cells(sample), cp_isolation=_ENCODINGS, threshold=np.inf)
        ranked = [match.encoding for match in matches]
        # Any bytes are cp1252, but they are valid UTF-8 only by design.
        encoding = "utf_8" if "utf_8" in ranked or not ranked else ranked[0]
        if not encoding.startswith("utf"):
            notes.append(f"Read the text as {encoding}. If accents look wrong, pass --encoding.")
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise ParameterError(f"There is no encoding {encoding!r}. Try utf-8 or cp1258.") from None
    if codecs.lookup(encoding).name == "utf-8":
        yield from pieces
    else:
        yield from map(str.encode, codecs.iterdecode(pieces, encoding))


def _accented_cells(sample: bytes) -> bytes:
    """What tells of the encoding, which a table's many digits would drown."""
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return sample[:2]
    cells = sample.translate(bytes.maketrans(b",;|\t\r", b"\n" * 5)).split(b"\n")
    whole = cells[:-1] if len(sample) >= 2 * PIECE_BYTES else cells
    return b" ".join([cell for cell in dict.fromkeys(whole) if not cell.isascii()][:200])


class Window:
    """The bytes that have been read and not yet used."""

    def __init__(self, pieces: Iterator[bytes], expected: int) -> None:
        self._pieces = pieces
        self._expected = expected
        self._buffer = np.empty(0, np.uint8)
        self._start = self._end_of_lines = self._end = 0
        self.exhausted = False

    def lines(self, size: int | None) -> NDArray[np.uint8]:
        """Whole lines, at least `size` bytes of them if there are as many; None asks for all."""
        while not self.exhausted and (size is None or self._end_of_lines - self._start < size):
            piece = next(self._pieces, None)
            if piece is None:
                piece, self.exhausted = b"\n", True
            if self._end + len(piece) > len(self._buffer):
                self._make_room(len(piece), self._expected if size is None else size)
            # A last CR may be the first half of a line end.
            if last := 1 + max(lf := piece.rfind(b"\n"), piece.rfind(b"\r", lf + 1, -1)):
                self._end_of_lines = self._end + last
            self._buffer[self._end : self._end + len(piece)] = np.frombuffer(piece, np.uint8)
            self._end += len(piece)
            unfinished = self._end - self._end_of_lines
            limits.require_at_most(unfinished, limits.MAX_LINE_BYTES, "bytes in a line")
        return self._buffer[self._start : self._end_of_lines]

    def use(self, size: int) -> None:
        self._start += size

    def _make_room(self, more: int, wanted: int) -> None:
        kept = self._buffer[self._start : self._end]
        size = len(kept) + more
        size = (wanted if wanted > size else 2 * size) + 4 * PIECE_BYTES
        limits.require_at_most(len(kept), limits.MAX_TEXT_BYTES, "bytes to hold at once")
        if size > len(self._buffer):
            limits.require_memory(size, "Reading the table", limits.FEWER_ROWS)
            self._buffer = np.empty(size, np.uint8)
        self._buffer[: len(kept)] = kept
        self._start, self._end_of_lines, self._end = 0, self._end_of_lines - self._start, len(kept)
