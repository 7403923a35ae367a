"""Types the cells of a file: numbers in any local form become numbers, and the rest stays text."""

from collections.abc import Callable, Collection

import attrs
import numpy as np
import polars as pl

from rulepeak.errors import DataError
from rulepeak.tables.spelling import NUMBER_GAPS
from rulepeak.tables.table import Cells

_SPACES = "'’ \u00a0\u202f\u2009"
_OTHER = {".": ",", ",": "."}
#: Whole numbers that are really codes: a float would lose their zeros or their last digits.
_CODE = r"^(0[0-9]+|[0-9]{16,})$"


def _pattern(mark: str) -> str:
    """A number with this decimal mark."""
    grouped = f"[1-9][0-9]{{0,2}}([{_OTHER[mark]}{_SPACES}][0-9]{{3}})+"
    return f"^[+−-]?(([0-9]+|{grouped})([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]+)?$"


def text_column(text: pl.Series) -> Cells:
    spellings = text.drop_nulls().unique(maintain_order=True)
    if len(spellings) == len(text):
        return Cells(np.arange(len(text), dtype=np.float64), spellings.to_list())
    positions = text.cast(pl.Enum(spellings)).to_physical().cast(pl.Float64)
    return Cells(positions.to_numpy(), spellings.to_list())


@attrs.define
class Typist:
    """Types one file, block by block, and remembers which decimal marks the file has shown."""

    decimal: str | None
    continental: bool
    _marks: set[str] = attrs.field(factory=set)

    def cells(
        self,
        frame: pl.DataFrame,
        verbatim: Collection[str],
        levels: Collection[str],
        place: Callable[[int], str],
    ) -> dict[str, Cells]:
        """The frame's columns. `verbatim` ones stay as they are, and `levels` keep their words."""
        texts = [n for n, dtype in frame.schema.items() if dtype == pl.String and n not in verbatim]
        frame = self._with_points(frame, texts, place)
        return {
            series.name: text_column(series.cast(pl.String).str.strip_chars())
            if series.name in verbatim
            else _typed(series, series.name in levels)
            for series in frame
        }

    def _with_points(
        self, frame: pl.DataFrame, names: list[str], place: Callable[[int], str]
    ) -> pl.DataFrame:
        """The frame with its numbers respelt plainly: a decimal point, and no grouping."""
        forms = {}
        for name in names:
            text = frame[name].str.strip_chars()
            fits = {mark: text.str.contains(_pattern(mark)).fill_null(False) for mark in _OTHER}
            if 2 * (fits["."] | fits[","]).sum() >= (~_is_gap(text)).sum():
                shown = {mark for mark in fits if (fits[mark] & ~fits[_OTHER[mark]]).any()}
                forms[name] = (text, fits, shown)
                self._marks |= shown
        respelt = []
        for name, (text, fits, shown) in forms.items():
            doubtful = fits["."] & fits[","] & text.str.contains("[.,]")
            mark = self.decimal or self._mark(text, doubtful, shown, place)
            plain = text.str.replace_all(f"[{_OTHER[mark]}{_SPACES}]", "")
            plain = plain.str.replace_many([",", "−"], [".", "-"])
            if (wrong := fits[_OTHER[mark]] & ~fits[mark]).any():
                row = wrong.arg_true()[0]
                raise DataError(
                    f"Column {name!r} has {text[row]!r} on {place(row)}, where the decimal mark "
                    f"is {mark!r}. Correct the cell, or pass --decimal."
                )
            respelt.append(plain.zip_with(fits[mark], text))
        return frame.with_columns(respelt)

    def _mark(
        self, text: pl.Series, doubtful: pl.Series, shown: set[str], place: Callable[[int], str]
    ) -> str:
        """A column's decimal mark: the one that it shows, or else the one that the file shows."""
        if len(marks := shown or self._marks) == 1:
            return next(iter(marks))
        if not self.continental and "," not in marks:
            doubtful &= text.str.contains(",")
        if not doubtful.any():
            commas = text.str.contains(",").sum() > text.str.contains(".", literal=True).sum()
            return "," if commas else "."
        row = doubtful.arg_true()[0]
        raise DataError(
            f"Column {text.name!r} has {text[row]!r} on {place(row)}, where the mark may be a "
            "decimal mark or may separate thousands. Pass --decimal . or --decimal , to say "
            "which is the decimal mark."
        )


def _is_gap(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().is_in(list(NUMBER_GAPS)).fill_null(True)


def _typed(series: pl.Series, keep_words: bool) -> Cells:
    numbers = series.cast(pl.Float64, strict=False)
    others = series.filter(~numbers.is_finite().fill_null(False)).drop_nulls()
    if keep_words or len(others) == len(series) or not _is_gap(others.unique()).all():
        return text_column(series)
    return text_column(series) if series.str.contains(_CODE).any() else Cells(numbers.to_numpy())
