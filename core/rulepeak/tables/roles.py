"""Recognises the columns that describe no feature of a row: IDs, names, dates and free text."""

import enum
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rulepeak.arrays import FloatArray


class Role(enum.Enum):
    """Why a column is no input, in the words that the user is told."""

    ID = "an ID"
    CODE = "the ID of a group"
    RUNNING = "a running number"
    NAME = "names"
    DATE = "dates or times"
    TEXT = "free text"
    CONSTANT = "always the same"
    EMPTY = "empty"
    UNNAMED = "has no name"


#: In fewer rows than this, any column may count up, or never repeat, by chance.
_ENOUGH_ROWS = 15
#: More distinct values than this are no longer a few groups.
FEW = 20
#: Below this, a number is neither a spreadsheet's count of days nor a Unix time.
_FIRST_DAY = 5_000

_SUBJECT = (
    "(patient|pat|pt|subject|subj|participant|person|case|record|sample|customer|client|user"
    "|student|bn|benh nhan|nguoi benh|benh an|ho so|y te|hs|ba)"
)
_ID_NAME = re.compile(
    rf"{_SUBJECT} ?(id|no|nr|num|number|code|code number|key)|(id|ma|ma so|so) ?{_SUBJECT}"
    "|id|id (no|number)|identifier|[pu]id|[ug]uid|mrn|ssn|usubjid|ma|ma so|cccd|cmnd"
    "|medical record number|nhs number"
)
_COUNTER_NAME = re.compile(
    rf"{_SUBJECT}|stt|tt|so thu tu|no|nr|number|index|idx|row|row ?(no|number|names?)|unnamed 0"
    "|serial( no| number)?|(tele)?phone( number)?|sdt|(so )?dien thoai"
)
_CODE_NAME = re.compile(r".+ (id|uuid)|(id|ma) .+")
_NAME_NAME = re.compile(r"(.+ |first|last|sur|full|vor|nach)?name|(ho (va )?)?ten( .+)?|ho|nom")
_DATE_NAME = re.compile(r"\b(date|dob|datum|ngay|timestamp)\b")

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.] ?\d{{1,2}}[-/.] ?\d{{1,4}}|\d{{4}}-\d\d|\d\d?/\d{{4}}"
    rf"|\d\d?[-. ]*{_MONTH}[-., ]*\d{{2,4}}|{_MONTH}[-. ]+(\d\d?,? )?\d{{2,4}})"
    rf"([ t,]+{_TIME})?|{_TIME}"
)
_SERIAL = re.compile(r"\S*\d\S*")
_STEM = re.compile(r"[^\W0]+\S*0\S*|0\S*[^\W0]\S*")
_HASH = re.compile("[0-9a-f-]{8,}")
_PADDED = re.compile(r"0\d{2,}|\d{16,}")


@lru_cache(maxsize=256)
def _words(name: str) -> str:
    """A name in plain lower-case words: `PatientID` and `Mã_BN` give `patient id` and `ma bn`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("đ", "d")
    letters = unicodedata.normalize("NFD", spaced).encode("ascii", "ignore").decode()
    return " ".join(re.findall("[a-z0-9]+", letters))


def _role_by_name(name: str, distinct: int, rows: int) -> Role | None:
    words = _words(name)
    if _ID_NAME.fullmatch(words):
        return Role.ID
    many = distinct > FEW or 2 * distinct > rows
    if _CODE_NAME.fullmatch(words):
        return Role.ID if many else Role.CODE
    if re.fullmatch(_SUBJECT, words) and distinct > 2:
        return Role.ID
    return None


def plainly_measured(name: str, sample: Sequence[float]) -> bool:
    """Whether a few of a column's numbers already show that `role_of_numbers` would find none."""
    if any(number % 1 for number in sample):
        return True
    repeats = len(set(sample)) < len(sample) and min(sample) <= _FIRST_DAY
    return repeats and _role_by_name(name, 3, 3) is None


def role_of_numbers(name: str, numbers: FloatArray) -> Role | None:
    """The role of a column with these numbers, its gaps left out; None for a measurement."""
    rows, words = len(numbers), _words(name)
    if (numbers != np.floor(numbers)).any():
        return None
    low, high = numbers.min(), numbers.max()
    if low >= 19000101 and high <= 21001231 and _are_dates(numbers):
        return Role.DATE
    if _DATE_NAME.search(words) and low > _FIRST_DAY:
        return Role.DATE
    rising = (numbers[1:] > numbers[:-1]).all()
    distinct = rows if rising else 1 + np.count_nonzero(np.diff(np.sort(numbers)))
    if (role := _role_by_name(name, int(distinct), rows)) or distinct < rows:
        return role
    if _COUNTER_NAME.fullmatch(words):
        return Role.RUNNING
    if rows < _ENOUGH_ROWS:
        return None
    # Rows may have been shuffled, or some of them deleted.
    if high - low < rows * (1.5 if rising else 1.1):
        return Role.RUNNING
    return Role.ID if low >= 1e6 and len(f"{low:.0f}") == len(f"{high:.0f}") else None


def _are_dates(numbers: FloatArray) -> bool:
    month, day = numbers // 100 % 100, numbers % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def role_of_codes(name: str, sample: Sequence[str], distinct: int, rows: int) -> Role | None:
    """The role that a text column's name or form gives away, whether or not it holds numbers."""
    if role := _role_by_name(name, distinct, rows):
        return role
    if 2 * sum(bool(_DATE.fullmatch(text)) for text in sample) > len(sample):
        return Role.DATE
    many = distinct > FEW or 2 * distinct > rows
    if many and any(map(_PADDED.fullmatch, sample)) and all(map(_SERIAL.fullmatch, sample)):
        return Role.ID
    return None


def role_of_words(name: str, sample: Sequence[str], distinct: int, rows: int) -> Role | None:
    """The role of a column of words, from a `sample` of its distinct folded spellings."""
    if _NAME_NAME.fullmatch(_words(name)) and (distinct > FEW or 4 * distinct > rows):
        return Role.NAME
    if distinct == 1 and rows >= _ENOUGH_ROWS:
        return Role.CONSTANT
    rarely_repeats = 2 * distinct > rows
    if rarely_repeats and sum(text.count(" ") for text in sample) >= 4 * len(sample):
        return Role.TEXT
    varied = rarely_repeats and distinct >= _ENOUGH_ROWS - 5
    # Serial numbers differ in their digits alone, and hashes are long.
    stems = {re.sub("[0-9]+", "0", text) for text in sample}
    serial = (len(stems) <= 3 and all(map(_STEM.fullmatch, stems))) or all(
        map(_HASH.fullmatch, sample)
    )
    if serial and (varied or distinct > FEW):
        return Role.ID
    if varied and distinct == rows and not any(" " in text for text in sample):
        return Role.ID
    return Role.TEXT if varied or distinct > 5 * FEW else None
