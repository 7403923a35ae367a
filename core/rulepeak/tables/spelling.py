"""When two spellings mean the same name, level, number or gap."""

import math
import re
import unicodedata
from functools import lru_cache

#: Folded spellings of a gap, in any column.
GAPS = frozenset({"", "?", "-", ".", "n/a", "#n/a", "nan", "null", "<na>"})
#: Among numbers these are gaps too; among words they may be a region or a symptom.
NUMBER_GAPS = GAPS | {"na", "none", "missing", "unknown"}
#: Folded spellings of the level that means presence.
YES = frozenset({"1", "yes", "y", "true", "t", "positive", "pos", "present", "có", "dương tính"})

NUMBER = re.compile(r"[+-]?([0-9]+\.[0-9]*|[0-9]+|\.[0-9]+)([eE][+-]?[0-9]+)?")


def tidy(text: str) -> str:
    """`text` with composed accents, and no spare spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(maxsize=1024)  # names and levels come up again and again
def fold(text: str) -> str:
    """The form in which names are compared."""
    return tidy(text).lower()


def parse_number(text: str) -> float | None:
    """The finite number that `text` spells, if it does."""
    text = text.strip()
    if NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return None


def spell_number(number: float) -> str:
    """The shortest spelling that reads back as `number`: `1`, not `1.0`."""
    return repr(float(number) + 0.0).removesuffix(".0")


def spell(value: object) -> str:
    """A cell of any type, as a file would hold it."""
    if isinstance(value, float):
        return spell_number(value)
    return "" if value is None else str(value)


def level_key(text: str) -> str | float:
    """The form in which levels are compared: `1` is `1.0`, and `Nam ` is `nam`."""
    number = parse_number(text)
    return fold(text) if number is None else number
