"""Naming, escaping and number formatting, for every format."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal

from rulepeak.rules.phrases import one_line

#: With a prefix and a suffix, a name stays within the 63 characters of C99 and PostgreSQL.
_LONGEST_NAME = 40
LINE_WIDTH = 88


class Names:
    """Gives out lower-case ASCII identifiers: never a reserved word, and never one twice."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)
        self._uses: Counter[str] = Counter()

    def take(self, text: str, prefix: str = "v") -> str:
        """An identifier that looks like `text`; `prefix` leads where no letter does."""
        letters = unicodedata.normalize("NFKD", text).casefold().replace("đ", "d")
        unaccented = "".join(c for c in letters if not unicodedata.combining(c))
        stem = "_".join(re.findall("[a-z0-9]+", unaccented))
        if not stem[:1].isalpha():
            stem = f"{prefix}_{stem}"
        name = stem = stem[:_LONGEST_NAME].rstrip("_")
        while name in self._taken:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem]}"
        self._taken.add(name)
        return name


def number(value: float) -> str:
    """A floating-point literal that reads back as `value`."""
    return repr(float(value) + 0.0)


def positional(value: float) -> str:
    """The same, with no exponent."""
    return f"{Decimal(number(value)):f}"


def python_string(text: str) -> str:
    return '"' + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in _backslashed(text)) + '"'


def javascript_string(text: str) -> str:
    """A literal that is also safe inside an HTML script element."""
    characters = (
        c if c.isprintable() and c not in "<>&" else f"\\u{{{ord(c):x}}}"
        for c in _backslashed(text)
    )
    return f'"{"".join(characters)}"'


def _backslashed(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def literal(value: object, string: Callable[[str], str]) -> str:
    """Text, a number or a list of them, as Python and JavaScript write it."""
    if isinstance(value, str):
        return string(value)
    if isinstance(value, Iterable):
        return f"[{', '.join(literal(item, string) for item in value)}]"
    return number(value) if isinstance(value, float) else str(value)


def markdown(text: str) -> str:
    """`text` on one line, with nothing that Markdown would take for markup, HTML or a link."""
    escaped = re.sub(r"[\\`*_{}\[\]#]|^[-+]|(?<=^\d)[.)]", r"\\\g<0>", one_line(text))
    return re.sub(r"[&<>|~$@]|:(?=//)|(?<=www)\.", lambda match: f"&#{ord(match[0])};", escaped)


def wrap(text: str, first: str = "", rest: str | None = None) -> str:
    """`text` in lines that start with `first`, and then with `rest` or as many spaces."""
    # A sum breaks only before a sign.
    joined = re.sub(r"(?<= [+-]) | (?=×)|(?<=×) ", "\0", one_line(text))
    lines = textwrap.fill(
        joined,
        LINE_WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return lines.replace("\0", " ") or first.rstrip()


def comment(text: str, marker: str, indent: int = 0) -> str:
    """`text` as comment lines, which nothing in it can end or prolong in any of our formats.

    Spaces part what would close a block comment, open an HTML tag or make a C trigraph, and no
    line ends in a backslash.
    """
    inert = re.sub(r"(?<=\*)(?=[/)])|(?<=[/(])(?=\*)|(?<=<)(?=[!/A-Za-z])|(?<=\?)(?=\?)", " ", text)
    lead = f"{' ' * indent}{marker} "
    return re.sub(r"(?m)\\$", r"\\.", wrap(inert, lead, lead + "  "))
